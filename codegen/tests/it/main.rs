//! The schema language, from text to the model and back.

mod bounds;
mod export;
mod model;
mod spellings;

use sendtable_codegen::__private::parse;
use sendtable_schema::tree::Node;
use sendtable_schema::{Detail, Schema};

const EVERYTHING: &str = include_str!("../everything.toml");
const HEAD: &str = "protocol.name = \"Test\"\nchannel.Events.delivery = \"ordered\"\n";

/// A schema of these declarations, with a channel `Events`.
fn schema(declarations: &str) -> Schema {
    parse(&format!("{HEAD}{declarations}")).unwrap()
}

/// The report on these declarations.
fn mistakes(declarations: &str) -> String {
    parse(&format!("{HEAD}{declarations}")).map(|_| ()).unwrap_err().to_string()
}

fn tree(schema: &Schema) -> Node {
    sendtable_schema::export(schema, Detail::Full)
}
