//! C11: the flat structs themselves, their ids, and typed calls.

mod calls;
mod types;

use std::collections::HashMap;

use sendtable_schema::Schema;

use super::common::code::Code;
use super::common::declared;
use super::common::literals::Primitive;
use super::common::names::{Scope, is_c_word, is_one_of, snake};

/// First words that would put generated names among those of the library or of the C language.
const TAKEN_PREFIXES: &str =
    "sendtable size ptrdiff sig wchar wint static thread exit seek flt dbl clock timer";

struct Emitter<'a> {
    schema: &'a Schema,
    code: Code,
    prefix: String,
    /// C has one scope for all of a file's names.
    scope: Scope,
    /// The C type of each declaration, and of each list, map and optional by a description of it.
    types: HashMap<String, String>,
}

pub(super) fn source(schema: &Schema, embedded: &[u8]) -> String {
    let prefix = snake(&schema.name);
    let first = prefix.split('_').next().unwrap_or_default();
    let is_integer = ["int", "uint"].iter().any(|stem| {
        first.strip_prefix(stem).is_some_and(|rest| {
            ["ptr", "max"].contains(&rest) || rest.chars().all(|c| c.is_ascii_digit())
        })
    });
    let is_taken = is_integer || is_one_of(TAKEN_PREFIXES, first);
    let prefix = if is_taken { format!("net_{prefix}") } else { prefix };
    let (code, scope) = (Code::new("  "), Scope::new(is_c_word));
    let mut emitter = Emitter { schema, code, prefix, scope, types: HashMap::new() };

    let all = declared::in_order(schema);
    let wanted: Vec<_> = all.iter().map(|it| emitter.prefixed(&snake(it.name()))).collect();
    let names = emitter.scope.claim_all(wanted);
    emitter.types.extend(all.iter().map(|it| it.name().to_owned()).zip(names));

    let guard = emitter.constant("sendtable_h");
    emitter.code.line(format_args!("#ifndef {guard}\n#define {guard}\n\n#include <sendtable.h>\n"));
    emitter.constants();
    all.into_iter().for_each(|declared| emitter.define(declared));
    emitter.protocol(embedded);
    emitter.calls();
    emitter.code.line("#endif");
    emitter.code.finish()
}

impl Emitter<'_> {
    fn prefixed(&self, name: &str) -> String {
        format!("{}_{name}", self.prefix)
    }

    /// A new name for a type or a function.
    fn global(&mut self, name: &str) -> String {
        self.scope.claim(&self.prefixed(name))
    }

    /// Defines a macro for a number, and returns its name.
    fn define_constant(&mut self, name: &str, value: impl std::fmt::Display) -> String {
        let name = self.constant(name);
        self.code.line(format_args!("#define {name} {value}"));
        name
    }

    fn constant(&mut self, name: &str) -> String {
        self.scope.claim(&self.prefixed(name).to_uppercase())
    }

    fn constants(&mut self) {
        for constant in &self.schema.constants {
            let (ty, value) = Primitive::of(constant).in_c();
            self.code.comment(constant.doc.as_deref(), "");
            self.define_constant(&snake(&constant.name), format_args!("(({ty}){value})\n"));
        }
    }

    fn protocol(&mut self, embedded: &[u8]) {
        self.code.comment(None, "The version of the protocol.");
        self.define_constant("version", format_args!("{}\n", self.schema.version));
        let name = self.global("protocol");
        let ours = "The protocol, for `sendtable_server_new` and `sendtable_client_new`.";
        self.code.comment(self.schema.doc.as_deref(), ours);
        self.code.line(format_args!("static inline sendtable_bytes {name}(void) {{"));
        self.code.line("static const uint8_t bytes[] = {");
        self.code.bytes(embedded);
        self.code.line("};\nconst sendtable_bytes all = {bytes, sizeof bytes};\nreturn all;\n}\n");
    }
}
