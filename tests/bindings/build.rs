//! Generates the Rust side of the conformance scenario in both versions, and of `web-host`.

fn main() -> Result<(), sendtable_codegen::Error> {
    [
        "schemas/conformance.toml",
        "schemas/behind.toml",
        "wasm/crowd.toml",
        "../../schemas/arena.toml",
    ]
    .into_iter()
    .try_for_each(sendtable_codegen::compile)
}
