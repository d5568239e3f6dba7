//! Generates the three versions of the soak's protocol.

fn main() -> Result<(), sendtable_codegen::Error> {
    ["schemas/v1.toml", "schemas/v2.toml", "schemas/v3.toml"]
        .iter()
        .try_for_each(sendtable_codegen::compile)
}
