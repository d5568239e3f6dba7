//! `sendtable encode`.

use std::io::Write;

use sendtable_schema::dynamic::encode_message;
use sendtable_schema::{Schema, hex};

use super::Version;
use crate::failure::Result;
use crate::items::{self, Blank};
use crate::json_form::Named;

/// Print the bytes of a message given as JSON, in hex
#[derive(clap::Args)]
pub struct Encode {
    #[command(flatten)]
    version: Version,
    /// As {"message":"Say","fields":{"text":"hi"}}; without this, one a line from standard input
    json: Option<String>,
}

impl Encode {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let schema = self.version.load()?;
        items::convert(self.json.as_deref(), Blank::Nothing, out, |json| encode(&schema, json))
    }
}

fn encode(schema: &Schema, json: &str) -> std::result::Result<String, String> {
    let records = schema.messages.iter().map(|message| &*message.record);
    let (position, values) = Named::parse(json, &["message"])?.resolve(records)?;
    let mut bytes = Vec::new();
    encode_message(schema, &schema.messages[position], &values, &mut bytes)
        .map_err(|error| error.to_string())?;
    Ok(hex(&bytes))
}
