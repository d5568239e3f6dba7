fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("game.toml")
}
