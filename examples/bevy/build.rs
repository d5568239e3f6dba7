//! Generates the protocol's types from its schema.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("space.toml")
}
