//! Compiles the protocols that the tests record and relay.

fn main() -> Result<(), sendtable_codegen::Error> {
    let schemas = [
        "schemas/skirmish.toml",
        "schemas/talk.toml",
        "schemas/rewrite.toml",
        "schemas/vast.toml",
        "../versions/releases/v1.toml",
        "../versions/releases/v3.toml",
    ];
    schemas.into_iter().try_for_each(sendtable_codegen::compile)
}
