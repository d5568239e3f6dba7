//! `sendtable translate`.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::__private::{Disk, Lock, load, shown_path};
use sendtable_schema::dynamic::{decode_fields, decode_message, encode_fields, encode_message};
use sendtable_schema::{Audience, Schema, Side, TranslateError, Translator, compare};

use crate::failure::{Failure, Result};
use crate::items::{self, Blank};
use crate::json_form::{self, Named};

/// Print what another version sees of a message, an entity or the input, given as JSON
#[derive(clap::Args)]
pub struct Translate {
    /// The schema file
    schema: PathBuf,
    /// The version that the JSON is in: the schema's own, or one in its lock
    #[arg(long, value_name = "VERSION")]
    from: u32,
    /// The version to translate it to
    #[arg(long, value_name = "VERSION")]
    to: u32,
    /// Show an entity as those see it who are neither its owner nor its team
    #[arg(long)]
    public: bool,
    /// As {"message":"Say","fields":{"text":"hi"}}, or with "entity" or "input"; without this, one a
    /// line from standard input
    json: Option<String>,
}

impl Translate {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let (current, lock) =
            (load(&self.schema, &Disk)?.schema, Lock::beside(&self.schema, &Disk)?);
        let find = |version: u32| {
            let found =
                [&current].into_iter().chain(&lock.released).find(|it| it.version == version);
            let (schema, lock) = (shown_path(&self.schema), shown_path(&lock.path));
            found.ok_or_else(|| {
                Failure::Usage(format!("neither {schema} nor {lock} holds version {version}"))
            })
        };
        let (from, to) = (find(self.from)?, find(self.to)?);
        let (old, new) = if self.from < self.to { (from, to) } else { (to, from) };
        let comparison = compare(old, &lock.between(old, new), new);
        let Some(translation) = comparison.translation else {
            let (old, new) = (old.version, new.version);
            let causes = comparison.report.only_breaking().changes.into_iter();
            let causes: Vec<_> = causes.map(|it| format!("{}: {}", it.place, it.what)).collect();
            return Err(Failure::Finding(format!(
                "versions {old} and {new} cannot be translated: {}",
                causes.join("; ")
            )));
        };
        let translator = if self.from < self.to { &translation.up } else { &translation.down };
        let audience = if self.public { Audience::Others } else { Audience::Owner };
        let route = Route { from, to, translator, audience };
        items::convert(self.json.as_deref(), Blank::Nothing, out, |json| {
            route.translate(json).map_err(|it| it.to_string())
        })
    }
}

struct Route<'a> {
    from: &'a Schema,
    to: &'a Schema,
    translator: &'a Translator,
    audience: Audience,
}

impl Route<'_> {
    fn translate(&self, json: &str) -> std::result::Result<String, Box<dyn Error>> {
        let Self { from, to, translator, audience } = *self;
        let item = Named::parse(json, &["message", "entity", "input"])?;
        let failed = |error: TranslateError| {
            format!("`{}` does not reach version {}: {error}", item.name, to.version)
        };
        let (mut source, mut target) = (Vec::new(), Vec::new());
        if item.noun == "message" {
            let (position, values) = item.resolve(from.messages.iter().map(|it| &*it.record))?;
            let message = &from.messages[position];
            let sender =
                if message.from.includes(Side::Client) { Side::Client } else { Side::Server };
            encode_message(from, message, &values, &mut source)?;
            translator.message(sender, &source, &mut target).map_err(failed)?;
            let (message, values) = decode_message(to, sender, &target)?;
            return Ok(json_form::line(item.noun, &message.record, &values));
        }

        let is_entity = item.noun == "entity";
        let [sources, targets] =
            [from, to].map(|it| if is_entity { &it.entities[..] } else { it.input.as_slice() });
        let (position, values) = item.resolve(sources.iter().map(|it| &**it))?;
        encode_fields(&sources[position].fields, &values, &mut source)?;
        let translated = if is_entity {
            translator
                .entity(position, audience, &source, &mut target)
                .map(|()| translator.entity_kind(position))
        } else {
            translator.input(&source, &mut target).map(|()| None)
        };
        let record = &targets[translated.map_err(failed)?.unwrap_or(0)];
        Ok(json_form::line(item.noun, record, &decode_fields(&record.fields, &target)?))
    }
}
