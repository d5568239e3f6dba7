//! `sendtable json-schema`.

use std::io::Write;

use sendtable_schema::keys::{self, Key, Section, Shape};
use serde_json::{Map, Value, json};

use crate::failure::Result;
use crate::output::Output;

/// Print a JSON Schema of the schema language, for editors to complete and validate with
#[derive(clap::Args)]
pub struct JsonSchema {
    #[command(flatten)]
    output: Output,
}

impl JsonSchema {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let mut root = section(&keys::FILE);
        root["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        root["title"] = json!("sendtable schema");
        root["x-tombi-toml-version"] = json!("v1.1.0");
        self.output.write(&format!("{root:#}\n"), out)
    }
}

fn section(section: &Section) -> Value {
    let properties: Map<_, _> = section.keys().map(|it| (it.name.into(), key(it))).collect();
    let required: Vec<_> =
        section.keys().filter(|key| key.required.is_some()).map(|key| key.name).collect();
    let table = json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    match section.shorthand().and_then(|name| section.key(name)) {
        Some(short) => json!({ "anyOf": [key(short), table] }),
        None => table,
    }
}

fn key(key: &Key) -> Value {
    let mut schema = match key.shape {
        Shape::Bool => json!({ "type": "boolean" }),
        Shape::Int(min, max) => {
            or_constants(json!({ "type": "integer", "minimum": min, "maximum": max }))
        }
        Shape::Number => or_constants(json!({ "type": "number" })),
        Shape::Expressions => json!({
            "type": "object",
            "additionalProperties": { "type": ["string", "number", "boolean"] },
        }),
        Shape::Text => json!({ "type": "string" }),
        Shape::Type => type_name(),
        Shape::Word(words) => json!({ "enum": words }),
        Shape::Texts => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
        // Tombi warns of every key that a schema does not expressly allow.
        Shape::Value => json!({ "additionalProperties": true }),
        Shape::Values => json!({ "type": "object", "additionalProperties": true }),
        Shape::One(inner) => section(inner),
        Shape::Named(inner) => json!({
            "type": "object",
            "propertyNames": { "pattern": "^[A-Z][A-Za-z0-9_]*$" },
            "additionalProperties": section(inner),
        }),
        Shape::Array(inner) => json!({ "type": "array", "items": section(inner) }),
    };
    schema["description"] = json!(key.doc);
    schema
}

/// An expression has a constant's name or an operator, which a number in quotes lacks.
fn or_constants(number: Value) -> Value {
    json!({ "anyOf": [number, { "type": "string", "pattern": r"(^|[^0-9A-Za-z])[A-Z]|[0-9)]\s*[-+*/%<>&|^,]" }] })
}

/// The words are what an editor offers; the pattern admits the rest.
fn type_name() -> Value {
    let usual = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"];
    let words: Vec<_> = keys::TYPE_WORDS.iter().chain(&usual).collect();
    let pattern = r"^(u1|[ui]([2-9]|[1-5][0-9]|6[0-4])|(ref|entry)<\s*\w+\s*>|[A-Z]\w*)$";
    json!({ "anyOf": [{ "enum": words }, { "type": "string", "pattern": pattern }] })
}
