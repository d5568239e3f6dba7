//! Generates the Source protocol.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("../../schemas/source.toml")
}
