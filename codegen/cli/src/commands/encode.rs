//! `sendtable encode`.

use std::io::Write;

use sendtable_schema::dynamic::encode_message;
use sendtable_schema::tree::{Data, Node};
use sendtable_schema::{Message, Schema, Value, hex, quoted};

use super::Version;
use crate::failure::Result;
use crate::items::{self, Blank};
use crate::json;

const FORM: &str = r#"expected {"message":"Name","fields":{...}}"#;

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
    let item = json::parse(json).map_err(|error| format!("invalid JSON: {error}"))?;
    let (Data::Map(pairs), Some(Node { data: Data::Text(name), .. })) =
        (&item.data, item.get("message"))
    else {
        return Err(FORM.into());
    };
    let is_extra = |(at, key): &(usize, &str)| {
        !matches!(*key, "message" | "fields")
            || pairs[..*at].iter().any(|earlier| earlier.key == *key)
    };
    if let Some((_, key)) = pairs.iter().map(|pair| pair.key.as_str()).enumerate().find(is_extra) {
        return Err(format!("the key {} is unknown or repeated; {FORM}", quoted(key)));
    }
    let message = message(schema, name)?;
    let none = Data::Map(Vec::new()).into();
    let values =
        Value::fields_from_tree(item.get("fields").unwrap_or(&none), &message.record.fields)
            .map_err(|error| format!("in `{name}`: {error}"))?;
    let mut bytes = Vec::new();
    encode_message(schema, message, &values, &mut bytes).map_err(|error| error.to_string())?;
    Ok(hex(&bytes))
}

fn message<'a>(schema: &'a Schema, name: &str) -> std::result::Result<&'a Message, String> {
    let found = schema.messages.binary_search_by(|message| message.record.name.as_str().cmp(name));
    found.map(|at| &schema.messages[at]).map_err(|_| {
        let names = schema.messages.iter().map(|message| message.record.name.as_str());
        let help = sendtable_schema::nearest(name, names).map_or_else(
            || "`sendtable check` lists them".into(),
            |near| format!("did you mean `{near}`?"),
        );
        format!("there is no message {}; {help}", quoted(name))
    })
}
