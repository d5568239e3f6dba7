//! Generates the protocol's types from its schema.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("../../schemas/arena.toml")?;
    // Only a test includes this. The game serves version 1 from the lock alone.
    sendtable_codegen::compile("tests/arena_v1.toml")
}
