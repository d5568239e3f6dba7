//! A strategy game in the terminal. README.md says which file shows what.

mod bot;
mod chart;
mod client;
mod rules;
mod run;
mod screen;
mod server;
#[cfg(test)]
mod tests;

mod protocol {
    sendtable::include_protocol!("armada");
}

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Two fleets hunt each other in a fog.
#[derive(Parser)]
struct Options {
    /// How many bots play besides you
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(..i64::from(rules::MAX_PLAYERS)))]
    bots: u8,
    /// Where your server listens
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Joins another's server instead
    #[arg(long, value_name = "ADDR", conflicts_with = "listen")]
    join: Option<String>,
    /// Stops after this long
    #[arg(long)]
    seconds: Option<u32>,
}

fn main() -> ExitCode {
    if let Err(error) = run::play(&Options::parse()) {
        // The cause may be a server's text, which must not be able to steer the terminal.
        eprintln!("error: {}", error.to_string().replace(char::is_control, "\u{FFFD}"));
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
