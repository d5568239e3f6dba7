//! TypeScript: a client's types, their conversion to the flat form, and its handler.
//!
//! What a schema declares starts with a capital, and what the file keeps to itself does not.

mod client;
mod codec;
mod types;

use std::collections::HashMap;

use heck::ToLowerCamelCase;
use sendtable_schema::flat::Platform;
use sendtable_schema::{Record, Schema, Versions};

use super::common::code::{Code, doc_lines};
use super::common::declared;
use super::common::literals::Primitive;
use super::common::names::{Scope, is_one_of, pascal, snake};

const WASM: Platform = Platform::WASM;

/// What generated code declares or uses beside the schema's types, and what linters protect.
const RESERVED: &str = "Client ClientHandler Infinity Map NaN Promise Record Set URL Uint8Array";

struct Emitter<'a> {
    schema: &'a Schema,
    code: Code,
    /// By the name of a declaration or a table.
    types: HashMap<String, String>,
    codec: codec::Codec,
}

pub(super) fn source(versions: &Versions, embedded: &[u8]) -> String {
    let schema = &*versions.current().schema;
    let oldest = versions.served().last().map_or(schema.version, |served| served.version);
    let all = declared::in_order(schema);
    let mut scope = Scope::new(|name| is_one_of(RESERVED, name));
    let types = declared::claim_type_names(schema, &all, &mut scope, pascal);
    let mut emitter =
        Emitter { schema, code: Code::new("  "), types, codec: codec::Codec::default() };
    emitter.code.line("import type * as st from \"sendtable\";");
    emitter.code.line("import * as gen from \"sendtable/generated\";\n");
    emitter.constants(&mut scope);
    all.into_iter().for_each(|declared| emitter.define(declared));
    emitter.handler();

    // The values that stand for types decide which codecs exist, and come after them.
    let mut code = std::mem::replace(&mut emitter.code, Code::new("  "));
    emitter.client(oldest, embedded);
    emitter.codec.functions.iter().for_each(|function| code.line(format_args!("{function}\n")));
    code.finish() + &emitter.code.finish()
}

/// The properties for a record's fields. A variant has `kind` beside them.
fn properties(record: &Record, is_variant: bool) -> Vec<String> {
    let mut scope = Scope::new(|_| false);
    if is_variant {
        scope.claim("kind");
    }
    scope.claim_all(record.fields.iter().map(|field| snake(&field.name).to_lower_camel_case()))
}

/// A string literal. Names are identifiers, so they need no escapes.
fn quoted(name: &str) -> String {
    format!("\"{name}\"")
}

impl Emitter<'_> {
    /// A JSDoc comment: the schema's text, if any, and then ours. No `@` in it is a tag.
    fn comment(&mut self, user: Option<&str>, ours: &str) {
        let escape = |line: String| {
            let line = line.replace("*/", "*\\/").replace('@', "\\@");
            line.replace(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'), " ")
        };
        match &doc_lines(user, ours).into_iter().map(escape).collect::<Vec<_>>()[..] {
            [] => {}
            [line] => self.code.verbatim(&format!("/** {line} */")),
            lines => {
                self.code.verbatim("/**");
                lines.iter().for_each(|line| self.code.verbatim(format!(" * {line}").trim_end()));
                self.code.verbatim(" */");
            }
        }
    }

    fn constants(&mut self, scope: &mut Scope) {
        let constants = &self.schema.constants;
        let names = scope.claim_all(constants.iter().map(|it| snake(&it.name).to_uppercase()));
        for (constant, name) in constants.iter().zip(names) {
            let value = match Primitive::of(constant) {
                Primitive::Integer(_, value) if value.abs() >> 53 != 0 => format!("{value}n"),
                Primitive::Integer(_, value) => value.to_string(),
                Primitive::Single(value) => format!("{:?}", f64::from(value)),
                Primitive::Double(value) => format!("{value:?}"),
            };
            self.comment(constant.doc.as_deref(), "");
            self.code.line(format_args!("export const {name} = {value};\n"));
        }
    }
}
