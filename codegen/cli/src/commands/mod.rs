//! The subcommands, one a file.

mod check;
mod completions;
mod decode;
mod demo;
mod diff;
mod docs;
mod encode;
mod generate;
mod json_schema;
mod query;
mod relay;
mod release;
mod train;
mod translate;

use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::__private::{Disk, Lock, load};
use sendtable_schema::Schema;

use crate::failure::{Failure, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Check),
    Generate(generate::Generate),
    Decode(decode::Decode),
    Encode(encode::Encode),
    Translate(translate::Translate),
    Diff(diff::Diff),
    Release(release::Release),
    Train(train::Train),
    Docs(docs::Docs),
    Demo(demo::Demo),
    Relay(relay::Relay),
    Query(query::Query),
    JsonSchema(json_schema::JsonSchema),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, out: &mut dyn Write) -> Result {
        match self {
            Self::Check(command) => command.run(out),
            Self::Generate(command) => command.run(out),
            Self::Decode(command) => command.run(out),
            Self::Encode(command) => command.run(out),
            Self::Translate(command) => command.run(out),
            Self::Diff(command) => command.run(out),
            Self::Release(command) => command.run(out),
            Self::Train(command) => command.run(out),
            Self::Docs(command) => command.run(out),
            Self::Demo(command) => command.run(out),
            Self::Relay(command) => command.run(out),
            Self::Query(command) => command.run(out),
            Self::JsonSchema(command) => command.run(out),
            Self::Completions(command) => command.run(out),
        }
    }
}

/// One version of a protocol.
#[derive(clap::Args)]
struct Version {
    /// The schema file
    schema: PathBuf,
    /// Use this version from the lock instead of today's
    #[arg(long, value_name = "VERSION")]
    released: Option<u32>,
}

impl Version {
    fn load(&self) -> Result<Schema> {
        let current = load(&self.schema, &Disk)?.schema;
        let Some(version) = self.released else { return Ok(current) };
        let Lock { path, released, .. } = Lock::beside(&self.schema, &Disk)?;
        let found = released.into_iter().find(|schema| schema.version == version);
        found
            .ok_or_else(|| Failure::Usage(format!("{} holds no version {version}", path.display())))
    }
}
