//! C# 9: structs, their conversion to the flat form, and a server and a client with handlers.
//!
//! Every type is named from `global::`, since a schema may declare one called `System` or `Size`.

mod codec;
mod endpoints;
mod types;

use std::collections::{HashMap, HashSet};

use sendtable_schema::Schema;

use super::common::code::{Code, doc_lines};
use super::common::literals::Primitive;
use super::common::names::{Scope, is_one_of, pascal};
use super::common::{declared, select};

/// What generated code declares beside the schema's types.
const GENERATED: &str = "Client Constants FlatCodec IClientHandler IServerHandler Protocol Server";
/// What every struct inherits.
const INHERITED: &str =
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";
const RUNTIME: &str = "global::Sendtable";

struct Emitter<'a> {
    schema: &'a Schema,
    code: Code,
    namespace: String,
    scope: Scope,
    /// By the name of a declaration, of `Enum.Variant`, or of `Enum.` for the enum of its kinds.
    types: HashMap<String, String>,
    /// The names of each struct's fields, by the same keys.
    members: HashMap<String, Vec<String>>,
    /// The types that must be comparable.
    keys: HashSet<&'a str>,
    codec: codec::Codec,
}

pub(super) fn source(schema: &Schema, embedded: &[u8]) -> String {
    let all = declared::in_order(schema);
    let mut scope = Scope::new(|name| is_one_of(GENERATED, name) || is_one_of(INHERITED, name));
    let types = declared::claim_type_names(schema, &all, &mut scope, pascal);
    let mut emitter = Emitter {
        schema,
        code: Code::new("    "),
        namespace: Scope::new(|name| is_one_of("Sendtable System", name))
            .claim(&pascal(&schema.name)),
        scope,
        types,
        members: HashMap::new(),
        keys: select::types_in_keys(schema),
        codec: codec::Codec::default(),
    };
    emitter.code.line(format_args!("#nullable enable\n\nnamespace {}\n{{", emitter.namespace));
    emitter.constants();
    all.into_iter().for_each(|declared| emitter.define(declared));
    emitter.endpoints(embedded);
    emitter.codec_class();
    emitter.code.line("}");
    emitter.code.finish()
}

/// The names of the members of the type `holder`, which none of them may share.
fn member_names<'n>(holder: &[&str], names: impl Iterator<Item = &'n String>) -> Vec<String> {
    let mut scope = Scope::new(|name| is_one_of(INHERITED, name));
    holder.iter().for_each(|name| _ = scope.claim(name));
    scope.claim_all(names.map(|name| pascal(name)))
}

impl Emitter<'_> {
    /// A type that generated code declares.
    fn qualify(&self, name: &str) -> String {
        format!("global::{}.{name}", self.namespace)
    }

    /// A type of the schema, by its key in `types`.
    fn declared(&self, key: &str) -> String {
        self.qualify(&self.types[key])
    }

    /// An XML doc comment: the schema's text, if any, and then ours.
    fn summary(&mut self, user: Option<&str>, ours: &str) {
        let escape = |line: String| {
            let line = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            line.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        };
        match &doc_lines(user, ours).into_iter().map(escape).collect::<Vec<_>>()[..] {
            [] => self.code.verbatim("/// <summary>Declared in the schema.</summary>"),
            [line] => self.code.verbatim(&format!("/// <summary>{line}</summary>")),
            lines => {
                self.code.verbatim("/// <summary>");
                lines.iter().for_each(|line| self.code.verbatim(format!("/// {line}").trim_end()));
                self.code.verbatim("/// </summary>");
            }
        }
    }

    fn constants(&mut self) {
        let constants = &self.schema.constants;
        self.summary(None, "The schema's constants.");
        self.code.line("public static class Constants\n{");
        let names = member_names(&["Constants"], constants.iter().map(|it| &it.name));
        for (constant, name) in constants.iter().zip(names) {
            let (ty, value) = match Primitive::of(constant) {
                Primitive::Integer(integer, value) => (types::integer(integer), value.to_string()),
                Primitive::Single(value) => ("float", format!("{value:?}f")),
                Primitive::Double(value) => ("double", format!("{value:?}")),
            };
            self.summary(constant.doc.as_deref(), "");
            self.code.line(format_args!("public const {ty} {name} = {value};"));
        }
        self.code.line("}\n");
    }
}
