fn main() -> Result<(), sendtable_codegen::Error> {
    for schema in ["hl2dm.toml", "rocket_league.toml", "strings.toml"] {
        sendtable_codegen::compile(schema)?;
    }
    Ok(())
}
