//! `sendtable decode`.

use std::io::Write;

use sendtable_schema::dynamic::decode_message;
use sendtable_schema::{Schema, Side, Value, parse_hex, quoted};

use super::Version;
use crate::failure::Result;
use crate::items::{self, Blank};
use crate::json::{self, Json};

/// Print a message's bytes as JSON
#[derive(clap::Args)]
pub struct Decode {
    #[command(flatten)]
    version: Version,
    /// Who sent it
    #[arg(long)]
    from: Sender,
    /// The bytes in hex; without this, one message a line from standard input
    hex: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sender {
    Client,
    Server,
}

#[derive(serde::Serialize)]
struct Decoded<'a> {
    message: &'a str,
    fields: Json<'a>,
}

impl Decode {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let schema = self.version.load()?;
        let side = match self.from {
            Sender::Client => Side::Client,
            Sender::Server => Side::Server,
        };
        // A side's only message, with no fields, takes no bytes.
        let blank =
            if decode_message(&schema, side, &[]).is_ok() { Blank::Item } else { Blank::Nothing };
        items::convert(self.hex.as_deref(), blank, out, |hex| decode(&schema, side, hex))
    }
}

fn decode(schema: &Schema, side: Side, hex: &str) -> std::result::Result<String, String> {
    let bytes = bytes(hex)?;
    let (message, values) =
        decode_message(schema, side, &bytes).map_err(|error| error.to_string())?;
    let fields = Value::fields_to_tree(&values, &message.record.fields);
    Ok(json::line(&Decoded { message: &message.record.name, fields: Json(&fields) }))
}

/// Reads hex as debuggers and packet captures print it.
fn bytes(hex: &str) -> std::result::Result<Vec<u8>, String> {
    let group = |group: &str| {
        let digits = group.strip_prefix("0x").unwrap_or(group);
        parse_hex(digits).ok_or_else(|| {
            match digits.matches(|c: char| !c.is_ascii_hexdigit()).next() {
                Some(other) => format!("{} is not a hex digit", quoted(other)),
                None => format!(
                    "{} has an odd number of hex digits; each byte takes two",
                    quoted(group)
                ),
            }
        })
    };
    let groups = hex.split(|c: char| c.is_whitespace() || matches!(c, ':' | ','));
    Ok(groups.map(group).collect::<std::result::Result<Vec<_>, _>>()?.concat())
}
