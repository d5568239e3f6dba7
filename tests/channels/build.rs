//! Generates the protocols that the tests speak.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    sendtable_codegen::compile("lanes.toml")?;

    let mut crowd = String::from("[protocol]\nname = \"Crowd\"\n");
    for index in 0..255 {
        let delivery = ["ordered", "unordered", "latest", "sequenced", "unreliable"][index % 5];
        writeln!(crowd, "[channel.C{index:03}]\ndelivery = \"{delivery}\"")?;
        writeln!(crowd, "[message.M{index:03}]\nfrom = \"server\"\nchannel = \"C{index:03}\"")?;
    }
    let path = Path::new(&env::var("OUT_DIR")?).join("crowd.toml");
    if fs::read_to_string(&path).ok().as_ref() != Some(&crowd) {
        fs::write(&path, crowd)?;
    }
    Ok(sendtable_codegen::compile(path)?)
}
