fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("schemas/plain.toml")?;
    sendtable_codegen::compile("schemas/converted.toml")?;
    sendtable_codegen::compile("schemas/locked.toml")
}
