//! A top-down shooter in the terminal. README.md says which file shows what.

mod bot;
mod client;
mod map;
mod old_bot;
mod options;
mod rules;
mod run;
mod server;
#[cfg(test)]
mod tests;
mod ui;

mod protocol {
    sendtable::include_protocol!("arena");
}

mod protocol_v1 {
    sendtable::include_protocol!("arena_v1");
}

use std::io::Write;
use std::process::ExitCode;

use crate::options::{Mode, Options};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let options = Options::from_command_line();
    let outcome = match &options.mode {
        None => run::local(&options),
        Some(Mode::Server { bind, .. }) => run::serve(bind, &options),
        Some(Mode::Client { target, master }) => match master.address() {
            Some(master) => run::join_through(&master, target.as_deref(), &options),
            None => run::join(target.as_deref().unwrap_or_default(), &options),
        },
        Some(Mode::Play { file }) => run::replay(file, &options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Prints a line. A reader that has gone away is no reason to end a game.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(line));
}

/// Text from the network must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}
