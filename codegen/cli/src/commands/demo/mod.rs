//! `sendtable demo`.

mod dump;
mod info;
mod profile;
mod scan;

use std::io::Write;

use crate::failure::Result;

/// Read a recording, with no game code
#[derive(clap::Args)]
pub struct Demo {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Info(info::Info),
    Dump(dump::Dump),
    Profile(profile::Profile),
}

impl Demo {
    pub fn run(self, out: &mut dyn Write) -> Result {
        match self.command {
            Command::Info(command) => command.run(out),
            Command::Dump(command) => command.run(out),
            Command::Profile(command) => command.run(out),
        }
    }
}
