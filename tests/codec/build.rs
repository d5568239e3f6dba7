//! Compiles the test schemas, one of which is too regular to write by hand.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

/// A message for each bit offset, which puts every range that is easy to get wrong there.
fn offsets() -> String {
    let mut text = String::from(
        "[protocol]\nname = \"Offsets\"\nid_bits = 8\n\
         derive = [\"serde::Serialize\", \"serde::Deserialize\"]\n\
         [channel.Events]\ndelivery = \"ordered\"\n\
         [struct.Ends]\nfields = [\n\
         { name = \"signed\", type = \"i64\" },\n\
         { name = \"unsigned\", type = \"u64\" },\n\
         { name = \"bounded\", type = \"i64\", min = -9223372036854775808 },\n\
         { name = \"five\", type = \"u8\", min = 5, max = 5 },\n\
         { name = \"byte\", type = \"u16\", max = 255 },\n\
         { name = \"more\", type = \"u16\", max = 256 },\n]\n",
    );
    for offset in 1..=64 {
        let message = format!("[message.At{offset:02}]\nfrom = \"client\"\nchannel = \"Events\"");
        let lead = format!("{{ name = \"lead\", type = \"u{offset}\" }}");
        let ends = "{ name = \"ends\", type = \"Ends\" }";
        writeln!(text, "{message}\nfields = [{lead}, {ends}]").expect("a string takes any text");
    }
    text
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(env::var("OUT_DIR")?).join("offsets.toml");
    let text = offsets();
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        fs::write(&path, text)?;
    }
    let generated = sendtable_codegen::Builder::new().generate(&path)?;
    fs::write(path.with_extension("sendtable.rs"), generated)?;
    for name in ["awkward", "blending", "cases", "everything", "lobby", "market"] {
        sendtable_codegen::compile(format!("schemas/{name}.toml"))?;
    }
    let sharing =
        sendtable_codegen::Builder::new().types_from("schemas/common.toml", "crate::market");
    Ok(sharing.compile("schemas/dungeon.toml")?)
}
