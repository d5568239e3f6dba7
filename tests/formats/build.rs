//! Generates the protocol of the recorded match.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("fixtures/showcase.toml")
}
