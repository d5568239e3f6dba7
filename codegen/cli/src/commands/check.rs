//! `sendtable check`.

use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::__private::Project;
use sendtable_schema::{Schema, Size};

use crate::failure::{Result, say};
use crate::{sizes, table};

/// Report every mistake in a schema, or else each message's id and size
#[derive(clap::Args)]
pub struct Check {
    /// The schema file
    schema: PathBuf,
}

impl Check {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let project = Project::open(&self.schema)?;
        for warning in project.warnings() {
            say("warning", &warning);
        }
        let (schema, current) = (project.schema(), project.versions.current());
        writeln!(
            out,
            "{} version {}, fingerprint {:016x}",
            schema.name, current.version, current.fingerprint
        )?;
        if let Some(model) = &schema.coder_model {
            let trained = schema.entities.iter().filter(|entity| model.kind(entity).is_some());
            let names: Vec<_> = trained.map(|entity| entity.name.as_str()).collect();
            writeln!(
                out,
                "has a model for {}",
                if names.is_empty() { "nothing".into() } else { names.join(", ") }
            )?;
        }
        for old in &project.versions.served()[1..] {
            writeln!(
                out,
                "also serves version {}, fingerprint {:016x}",
                old.version, old.fingerprint
            )?;
        }
        table::write(
            out,
            ["message", "id", "from", "channel", "min bytes", "max bytes", "bits"],
            messages(schema),
        )?;
        table::write(out, ["state", "kind", "min bytes", "max bytes", "bits"], states(schema))
    }
}

fn size_cells(size: Size) -> [String; 3] {
    [size.min_bytes().to_string(), size.max_bytes().to_string(), sizes::bits(size)]
}

fn messages(schema: &Schema) -> Vec<[String; 7]> {
    let mut messages: Vec<_> = schema.messages.iter().collect();
    messages.sort_by_key(|message| (message.id, message.from.name()));
    let rows = messages.into_iter().map(|message| {
        let [least, greatest, bits] = size_cells(sizes::of_message(schema, message));
        let (name, channel) =
            (message.record.name.clone(), schema.channels[message.channel].name.clone());
        [name, message.id.to_string(), message.from.name().into(), channel, least, greatest, bits]
    });
    rows.collect()
}

fn states(schema: &Schema) -> Vec<[String; 5]> {
    let entities = schema.entities.iter().map(|record| (record, "entity"));
    let rows = entities.chain(schema.input.iter().map(|record| (record, "input"))).map(
        |(record, kind)| {
            let [least, greatest, bits] = size_cells(Size::of_fields(&record.fields, 0));
            [record.name.clone(), kind.into(), least, greatest, bits]
        },
    );
    rows.collect()
}
