//! Generates the protocol's types from its schema.

use std::path::Path;

fn main() -> Result<(), sendtable_codegen::Error> {
    // `cargo package` takes the folder along through a link, which a checkout on Windows may lack.
    let folder = if Path::new("schemas").is_dir() { "schemas" } else { "../../schemas" };
    sendtable_codegen::compile(format!("{folder}/arena.toml"))?;
    // Only the old bots use this. The server knows version 1 from the lock alone.
    sendtable_codegen::compile("arena_v1.toml")
}
