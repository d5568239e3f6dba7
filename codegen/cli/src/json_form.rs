//! One message, entity or input as JSON: `{"message":"Say","fields":{"text":"hi"}}`.

use sendtable_schema::tree::{Data, Node};
use sendtable_schema::{Record, Value, nearest, quoted};

use crate::json;

/// An item whose name is yet to be looked up.
pub struct Named {
    /// The key that holds its name, such as `message`.
    pub noun: &'static str,
    pub name: String,
    fields: Node,
}

impl Named {
    /// Reads an item that is one of `nouns`.
    pub fn parse(text: &str, nouns: &[&'static str]) -> Result<Self, String> {
        let forms: Vec<_> =
            nouns.iter().map(|it| format!(r#"{{"{it}":"Name","fields":{{...}}}}"#)).collect();
        let expected = format!("expected {}", forms.join(" or "));
        let item = json::parse(text).map_err(|error| format!("invalid JSON: {error}"))?;
        let named = nouns.iter().find_map(|&noun| Some((noun, &item.get(noun)?.data)));
        let (Data::Map(pairs), Some((noun, Data::Text(name)))) = (&item.data, named) else {
            return Err(expected);
        };
        let is_extra = |(at, key): &(usize, &str)| {
            ![noun, "fields"].contains(key)
                || pairs[..*at].iter().any(|earlier| earlier.key == *key)
        };
        if let Some((_, key)) =
            pairs.iter().map(|pair| pair.key.as_str()).enumerate().find(is_extra)
        {
            return Err(format!("the key {} is unknown or repeated; {expected}", quoted(key)));
        }
        let fields = item.get("fields").cloned().unwrap_or_else(|| Data::Map(Vec::new()).into());
        Ok(Self { noun, name: name.clone(), fields })
    }

    /// Its position among `records`, and the values of its fields.
    pub fn resolve<'a>(
        &self,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) -> Result<(usize, Vec<Value>), String> {
        let Self { noun, name, fields } = self;
        let Some((position, record)) = records.clone().enumerate().find(|(_, it)| it.name == *name)
        else {
            let help = nearest(name, records.map(|it| it.name.as_str())).map_or_else(
                || "`sendtable check` lists them".into(),
                |near| format!("did you mean `{near}`?"),
            );
            return Err(format!("there is no {noun} {}; {help}", quoted(name)));
        };
        let values = Value::fields_from_tree(fields, &record.fields);
        Ok((position, values.map_err(|error| format!("in `{name}`: {error}"))?))
    }
}

/// The same form, on one line.
pub fn line(noun: &str, record: &Record, values: &[Value]) -> String {
    let fields = Value::fields_to_tree(values, &record.fields);
    format!(r#"{{"{noun}":"{}","fields":{}}}"#, record.name, json::line(&json::Json(&fields)))
}
