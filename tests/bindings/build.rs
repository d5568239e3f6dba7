//! Generates the Rust side of the conformance scenario, in both versions.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("schemas/conformance.toml")?;
    sendtable_codegen::compile("schemas/behind.toml")
}
