//! Generates the tests' protocols.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    sendtable_codegen::compile("game.toml")?;

    let mut wide = String::from("[protocol]\nname = \"Wide\"\n");
    for count in [65, 300] {
        writeln!(wide, "[entity.Fields{count}]\nderive = [\"Default\"]\nfields = [")?;
        for field in 0..count {
            writeln!(wide, "{{ name = \"f{field}\", type = \"u16\" }},")?;
        }
        wide.push_str("]\n");
    }
    let path = Path::new(&std::env::var("OUT_DIR")?).join("wide.toml");
    if std::fs::read_to_string(&path).ok().as_ref() != Some(&wide) {
        std::fs::write(&path, wide)?;
    }
    Ok(sendtable_codegen::compile(path)?)
}
