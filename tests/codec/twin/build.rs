//! Generates code that reaches the runtime through a re-export.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::Builder::new()
        .crate_path("crate::engine::net")
        .derive("serde::Serialize")
        .compile("reexported.toml")
}
