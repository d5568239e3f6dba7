//! Compiles the protocols that the targets speak.

fn main() -> Result<(), sendtable_codegen::Error> {
    [
        "wide.toml",
        "../codec/schemas/everything.toml",
        "../runtime/schemas/skirmish.toml",
        "../versions/releases/v1.toml",
        "../versions/releases/v3.toml",
    ]
    .into_iter()
    .try_for_each(sendtable_codegen::compile)
}
