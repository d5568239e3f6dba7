//! `sendtable demo dump`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use sendtable::__tools::demo::{DemoEvent, Item};
use sendtable::EntityId;
use sendtable_schema::dynamic::{self, decode_fields, decode_message};
use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{Schema, Side, Value, hex, nearest, quoted};

use super::scan::{Scan, Ticks};
use crate::failure::{Failure, Result};
use crate::json::{self, Json};

/// What `--type` calls the events of a level. No declared name starts with a small letter.
const LEVEL: &str = "level";

/// Print a demo's events as JSON, one a line
#[derive(clap::Args)]
pub struct Dump {
    /// The demo
    file: PathBuf,
    #[command(flatten)]
    ticks: Ticks,
    /// Print only these messages, entities or tables, or `level`
    #[arg(long = "type", value_name = "NAME", value_delimiter = ',')]
    types: Vec<String>,
}

impl Dump {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let mut scan = Scan::open(&self.file, self.ticks)?;
        let schema = scan.demo.schema();
        self.types.iter().try_for_each(|name| check_type(&schema, name))?;
        if io::stdout().is_terminal() {
            scan.hide_progress();
        }
        let mut written = Ok(());
        while written.is_ok() {
            let frame = scan.next_frame(|item| {
                let name = type_name(&schema, item.event);
                let is_wanted = self.types.is_empty() || self.types.iter().any(|each| each == name);
                if is_wanted && written.is_ok() {
                    written = writeln!(out, "{}", json::line(&Json(&line(&schema, name, item))));
                }
            });
            if frame.is_none() {
                break;
            }
        }
        written.and_then(|()| out.flush())?;
        scan.finish()
    }
}

fn check_type(schema: &Schema, name: &str) -> Result {
    let records = schema.messages.iter().map(|message| &message.record).chain(&schema.entities);
    let tables = schema.tables.iter().map(|table| table.name.as_str());
    let names = records.map(|record| record.name.as_str()).chain(tables).chain([LEVEL]);
    if names.clone().any(|known| known == name) {
        return Ok(());
    }
    let hint = nearest(name, names).map(|near| format!("; did you mean `{near}`?"));
    let (name, hint) = (quoted(name), hint.unwrap_or_default());
    Err(Failure::Usage(format!("the demo's schema has no message, entity or table {name}{hint}")))
}

fn type_name<'a>(schema: &'a Schema, event: DemoEvent<'_>) -> &'a str {
    match event {
        DemoEvent::Level { .. } | DemoEvent::Loaded | DemoEvent::Synced => LEVEL,
        DemoEvent::Entry { table, .. } => &schema.tables[table].name,
        DemoEvent::Spawn { kind, .. }
        | DemoEvent::Change { kind, .. }
        | DemoEvent::Despawn { kind, .. }
        | DemoEvent::Hide { kind, .. } => &schema.entities[kind].name,
        DemoEvent::Message(bytes) => {
            let message = schema.message_id(bytes).and_then(|id| schema.message(Side::Server, id));
            message.map_or("", |message| &message.record.name)
        }
    }
}

fn line(schema: &Schema, name: &str, item: Item<'_>) -> Node {
    let state = |kind: usize, bytes| {
        let fields = &schema.entities[kind].fields;
        let tree =
            decode_fields(fields, bytes).map(|values| Value::fields_to_tree(&values, fields));
        decoded("fields", tree, bytes)
    };
    let (event, details) = match item.event {
        DemoEvent::Level { number, name } => {
            ("level", vec![int("number", number), text("name", name)])
        }
        DemoEvent::Loaded => ("loaded", Vec::new()),
        DemoEvent::Synced => ("synced", Vec::new()),
        DemoEvent::Entry { table, index, text: entry, data } => {
            let mut details = vec![int("index", index), text("text", entry)];
            if let fields @ [field] = schema.tables[table].data_fields() {
                let tree = decode_fields(fields, data).map(|values| values[0].to_tree(&field.ty));
                details.push(decoded("data", tree, data));
            }
            ("entry", details)
        }
        DemoEvent::Spawn { id, kind, fields } => ("spawn", vec![entity(id), state(kind, fields)]),
        DemoEvent::Change { id, kind, fields, changed } => {
            let name = |&field: &usize| {
                Data::Text(schema.entities[kind].fields[field].name.clone()).into()
            };
            let changed = Pair::new("changed", Data::List(changed.iter().map(name).collect()));
            ("change", vec![entity(id), changed, state(kind, fields)])
        }
        DemoEvent::Despawn { id, .. } => ("despawn", vec![entity(id)]),
        DemoEvent::Hide { id, .. } => ("hide", vec![entity(id)]),
        DemoEvent::Message(bytes) => {
            let tree = decode_message(schema, Side::Server, bytes)
                .map(|(message, values)| Value::fields_to_tree(&values, &message.record.fields));
            ("message", vec![decoded("fields", tree, bytes)])
        }
    };
    let head = [int("tick", item.tick), text("event", event), text("type", name)];
    Data::Map(head.into_iter().chain(details).collect()).into()
}

/// A value, or else why its bytes are none.
fn decoded(key: &str, tree: std::result::Result<Node, dynamic::Error>, bytes: &[u8]) -> Pair {
    tree.map(|tree| Pair::new(key, tree)).unwrap_or_else(|error| {
        let why = vec![text("error", &error.to_string()), text("hex", &hex(bytes))];
        Pair::new("invalid", Data::Map(why))
    })
}

/// The form that a `ref` field has.
fn entity(id: EntityId) -> Pair {
    let (slot, generation) = sendtable::__tools::demo::id_parts(id);
    Pair::new("id", Data::Map(vec![int("slot", slot), int("generation", generation)]))
}

fn int(key: &str, number: impl Into<i128>) -> Pair {
    Pair::new(key, Data::Int(number.into()))
}

fn text(key: &str, text: &str) -> Pair {
    Pair::new(key, Data::Text(text.into()))
}
