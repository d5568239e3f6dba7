//! The `sendtable` command.

mod commands;
mod failure;
mod git;
mod items;
mod json;
mod json_form;
mod output;
mod samples;
mod sizes;
mod table;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

/// Checks, generates, compares and decodes sendtable protocols
#[derive(Parser)]
#[command(name = "sendtable", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXIT_STATUS: &str = "Exit status: 0 for success; 1 for a finding (a bad schema, a breaking \
    change, bytes or a value that do not fit); 2 for a wrong call or an unreadable file.";

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut out = BufWriter::new(io::stdout().lock());
    let result = command.run(&mut out);
    let flushed = out.flush().map_err(failure::Failure::from);
    result.and(flushed).map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
