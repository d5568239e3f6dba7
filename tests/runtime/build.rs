//! Generates the protocols that the tests speak.

use std::error::Error;
use std::fmt::{self, Write};
use std::path::Path;
use std::{env, fs};

const SCHEMAS: &[&str] = &[
    "schemas/crowded.toml",
    "schemas/fog.toml",
    "schemas/galaxy.toml",
    "schemas/game.toml",
    "schemas/deliveries.toml",
    "schemas/orbit.toml",
    "schemas/ping.toml",
    "schemas/probe.toml",
    "schemas/probe_next.toml",
    "schemas/rewrite.toml",
    "schemas/shop.toml",
    "schemas/skirmish.toml",
    "schemas/talk.toml",
    "schemas/timeline.toml",
    "schemas/vast.toml",
    "schemas/world.toml",
    "../formats/fixtures/convoy.toml",
    "../formats/fixtures/showcase.toml",
    "../versions/fleet/fleet1.toml",
    "../versions/fleet/fleet2.toml",
    "../versions/fleet/fleet3.toml",
    "../versions/releases/v1.toml",
    "../versions/releases/v2.toml",
    "../versions/releases/v3.toml",
    "../../examples/chat/chat.toml",
    "../../schemas/source.toml",
];

fn main() -> Result<(), Box<dyn Error>> {
    SCHEMAS.iter().try_for_each(sendtable_codegen::compile)?;
    for (name, text) in [("crowd.toml", crowd()?), ("wide.toml", wide()?)] {
        let path = Path::new(&env::var("OUT_DIR")?).join(name);
        fs::write(&path, text)?;
        // Cargo watches the file, and would build everything again if it were newer than this run.
        fs::File::options().write(true).open(&path)?.set_modified(std::time::UNIX_EPOCH)?;
        sendtable_codegen::compile(path)?;
    }
    Ok(())
}

/// A schema with the most channels that one may have, and a message on each.
fn crowd() -> Result<String, fmt::Error> {
    let mut text = String::from("[protocol]\nname = \"Crowd\"\n");
    for index in 0..255 {
        let delivery = ["ordered", "unordered", "latest", "sequenced", "unreliable"][index % 5];
        writeln!(text, "[channel.C{index:03}]\ndelivery = \"{delivery}\"")?;
        writeln!(text, "[message.M{index:03}]\nfrom = \"server\"\nchannel = \"C{index:03}\"")?;
    }
    Ok(text)
}

/// A schema whose entities have more than 64 and more than 256 fields.
fn wide() -> Result<String, fmt::Error> {
    let mut text = String::from("[protocol]\nname = \"Wide\"\n");
    for count in [65, 300] {
        writeln!(text, "[entity.Fields{count}]\nderive = [\"Default\"]\nfields = [")?;
        for field in 0..count {
            writeln!(text, "{{ name = \"f{field}\", type = \"u16\" }},")?;
        }
        text.push_str("]\n");
    }
    Ok(text)
}
