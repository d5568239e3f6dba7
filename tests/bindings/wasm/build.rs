//! Generates the protocol that `web-host` serves.

fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile("crowd.toml")
}
