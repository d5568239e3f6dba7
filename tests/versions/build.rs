//! Compiles each release from its own schema and lock, and the chat example's schema.

fn main() -> Result<(), sendtable_codegen::Error> {
    ["releases/v1.toml", "releases/v2.toml", "releases/v3.toml", "../../examples/chat/chat.toml"]
        .into_iter()
        .try_for_each(sendtable_codegen::compile)
}
