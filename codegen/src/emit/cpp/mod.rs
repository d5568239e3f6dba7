//! C++17: structs of standard types, and handlers over the templates of `sendtable.hpp`.

mod protocol;
mod types;

use std::collections::{HashMap, HashSet};

use sendtable_schema::Schema;

use super::common::code::Code;
use super::common::declared::{self, Declared};
use super::common::literals::Primitive;
use super::common::names::{Scope, is_one_of, pascal};
use super::common::select;

/// What generated code declares or inherits, and the names in this case that system headers define.
const RESERVED: &str =
    "Client ClientHandler ClientHooks Protocol Server ServerHandler ServerHooks I";

/// A name for an enumerator or a type. Only macros are all capitals, as `E_O_F` would become.
fn type_name(name: &str) -> String {
    let name = pascal(name);
    let is_capitals = name.len() > 1 && !name.contains(char::is_lowercase);
    if is_capitals { format!("{}{}", &name[..1], name[1..].to_lowercase()) } else { name }
}

struct Emitter<'a> {
    schema: &'a Schema,
    code: Code,
    namespace: String,
    scope: Scope,
    /// By the name of a declaration, or by `Entity.` for the enum of its fields.
    types: HashMap<String, String>,
    /// The specialisations that tell the runtime each struct's fields.
    layouts: Vec<String>,
    /// The types that must be ordered.
    keys: HashSet<&'a str>,
}

pub(super) fn source(schema: &Schema, embedded: &[u8]) -> String {
    let (all, mut scope) =
        (declared::in_order(schema), Scope::new(|name| is_one_of(RESERVED, name)));
    let types = declared::claim_type_names(schema, &all, &mut scope, type_name);
    let mut emitter = Emitter {
        schema,
        code: Code::new("  "),
        namespace: Scope::new(|name| name == "I").claim(&type_name(&schema.name)),
        scope,
        types,
        layouts: Vec::new(),
        keys: select::types_in_keys(schema),
    };

    emitter.code.line("#pragma once\n\n#include <tuple>\n\n#include <sendtable.hpp>\n");
    emitter.code.comment(schema.doc.as_deref(), "");
    emitter.in_namespace(&emitter.namespace.clone(), |emitter| {
        emitter.constants();
        emitter.markers();
        all.iter().for_each(|&declared: &Declared<'_>| emitter.define(declared));
        emitter.protocol(embedded);
    });
    emitter.in_namespace("sendtable::detail", Emitter::traits);
    emitter.in_namespace(&emitter.namespace.clone(), Emitter::handlers);
    emitter.code.finish()
}

impl Emitter<'_> {
    fn in_namespace(&mut self, name: &str, contents: impl FnOnce(&mut Self)) {
        self.code.verbatim(&format!("namespace {name} {{\n"));
        contents(self);
        self.code.verbatim(&format!("}} // namespace {name}\n"));
    }

    fn constants(&mut self) {
        for constant in &self.schema.constants {
            let (ty, value) = Primitive::of(constant).in_c();
            let ty = if ty.ends_with("_t") { format!("std::{ty}") } else { ty };
            let name = self.scope.claim(&format!("k{}", pascal(&constant.name)));
            self.code.comment(constant.doc.as_deref(), "");
            self.code.line(format_args!("inline constexpr {ty} {name} = {value};\n"));
        }
    }

    /// The types that ids can name before they are defined.
    fn markers(&mut self) {
        for table in &self.schema.tables {
            self.code.comment(table.doc.as_deref(), "A string table.");
            self.code.line(format_args!("struct {} {{}};\n", self.types[&table.name]));
        }
        for entity in &self.schema.entities {
            self.code.line(format_args!("struct {};\n", self.types[&entity.name]));
        }
    }
}
