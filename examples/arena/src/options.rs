//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::ArgPredicate;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};
use sendtable::PublicKey;
use sendtable::sim::Conditions;
use sendtable_online::MasterAddress;

use crate::server::MAX_PLAYERS;

const TITLE: &str = "sendtable arena";
const LOCAL_BOTS: u8 = 5;
const MAX_BOTS: u8 = MAX_PLAYERS - 1;

/// A top-down shooter in the terminal.
///
/// With no subcommand it starts a server, bots and your client on loopback. Without a terminal a
/// bot flies your ship for a few seconds, and a summary is printed.
#[derive(Parser)]
#[command(name = "arena")]
pub struct Options {
    #[command(subcommand)]
    pub mode: Option<Mode>,

    /// How many bots join [default: 5, or 0 with a subcommand]
    #[arg(long, global = true, value_name = "N")]
    #[arg(value_parser = value_parser!(u8).range(..i64::from(MAX_PLAYERS)))]
    bots: Option<u8>,

    /// How many more bots join that were built from version 1 of the protocol
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u8).range(..i64::from(MAX_PLAYERS)))]
    old_bots: u8,

    /// Milliseconds added to your round trip, or with `server` to everyone's
    #[arg(long, global = true, value_name = "MS", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u16).range(..=2000))]
    lag: u16,

    /// The percentage of those packets lost, in each direction
    #[arg(long, global = true, value_name = "PERCENT", default_value_t = 0.0)]
    #[arg(value_parser = percentage)]
    loss: f64,

    /// Stop after this long
    #[arg(long, global = true, value_parser = seconds)]
    pub seconds: Option<Duration>,

    /// Write a demo: of the whole match, or with `client` of what you saw
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Your name
    #[arg(long, global = true, default_value = "you")]
    pub name: String,

    /// The time between map changes
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub round: u32,
}

/// How many bots of each version join.
#[derive(Clone, Copy, Default)]
pub struct Crew {
    pub current: u8,
    pub old: u8,
}

#[derive(Subcommand)]
pub enum Mode {
    /// Run a server, which also answers server queries
    Server {
        /// Where to listen. `[::]:27015` admits other machines, and is the default with --master
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:27015")]
        #[arg(default_value_if("master", ArgPredicate::IsPresent, "[::]:27015"))]
        bind: String,

        /// Run as a game server of an Agones fleet
        #[arg(long)]
        agones: bool,

        /// Take browsers too: by WebSocket on the same port, and WebTransport on the next
        #[arg(long)]
        web: bool,

        #[command(flatten)]
        master: MasterFlags,

        #[command(flatten)]
        announcement: Announcement,
    },
    /// Join a server
    Client {
        /// The server's host and port. With --master, a join code, or nothing to pick from a list
        #[arg(value_name = "ADDR|CODE", required_unless_present = "master")]
        target: Option<String>,

        #[command(flatten)]
        master: MasterFlags,
    },
    /// Watch a demo
    Play {
        /// A file that `--record` wrote
        file: PathBuf,
    },
}

#[derive(Args)]
pub struct MasterFlags {
    /// The host and port of a master server
    #[arg(long, value_name = "ADDR")]
    master: Option<MasterAddress>,

    /// The master's public key, to pin
    #[arg(long, value_name = "KEY", requires = "master")]
    master_key: Option<PublicKey>,
}

impl MasterFlags {
    pub fn address(&self) -> Option<MasterAddress> {
        Some(self.master_key.into_iter().fold(self.master.clone()?, MasterAddress::with_key))
    }
}

/// How a server presents itself.
#[derive(Args)]
pub struct Announcement {
    /// The server's name in lists
    #[arg(long, value_name = "TEXT", default_value = TITLE)]
    pub title: String,

    /// Stay out of the master's list, so that players need the join code
    #[arg(long, requires = "master")]
    pub unlisted: bool,

    /// The registration token, for a master that wants one
    #[arg(long, requires = "master")]
    pub token: Option<String>,

    /// Where the list sends browsers [default: http:// with the listed address]
    #[arg(long, value_name = "URL", requires = "master", requires = "web")]
    pub join_url: Option<String>,
}

impl Options {
    /// Exits with a message if the arguments are wrong.
    pub fn from_command_line() -> Self {
        let matches = Self::command().get_matches();
        let client = matches.subcommand_matches("client");
        let has_master = client.is_some_and(|client| client.contains_id("master"));
        let unused: &[_] = match matches.subcommand_name() {
            Some("server") => &["name"],
            // Bots need an address to dial.
            Some("client") if has_master => &["round", "bots", "old_bots"],
            Some("client") => &["round"],
            Some("play") => &["bots", "old_bots", "lag", "loss", "record", "name", "round"],
            _ => &[],
        };
        let is_given = |flag: &&&str| matches.value_source(flag) == Some(ValueSource::CommandLine);
        if let Some(flag) = unused.iter().find(is_given) {
            let text = format!("--{} does not apply to this subcommand", flag.replace('_', "-"));
            Self::command().error(ErrorKind::ArgumentConflict, text).exit();
        }
        let options = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if options.crew().current + options.old_bots > MAX_BOTS {
            let text = format!("--bots and --old-bots can add up to at most {MAX_BOTS}");
            Self::command().error(ErrorKind::ArgumentConflict, text).exit();
        }
        options
    }

    pub fn has_web(&self) -> bool {
        matches!(self.mode, Some(Mode::Server { web: true, .. }))
    }

    pub fn crew(&self) -> Crew {
        let usual = if self.mode.is_none() { LOCAL_BOTS.min(MAX_BOTS - self.old_bots) } else { 0 };
        Crew { current: self.bots.unwrap_or(usual), old: self.old_bots }
    }

    pub fn title(&self) -> &str {
        match &self.mode {
            Some(Mode::Server { announcement, .. }) => &announcement.title,
            _ => TITLE,
        }
    }

    /// The master that a server registers with, and how.
    pub fn registration(&self) -> Option<(MasterAddress, &Announcement)> {
        let Some(Mode::Server { master, announcement, .. }) = &self.mode else { return None };
        Some((master.address()?, announcement))
    }

    pub fn is_in_fleet(&self) -> bool {
        matches!(self.mode, Some(Mode::Server { agones: true, .. }))
    }

    /// What `--lag` and `--loss` ask of each direction.
    pub fn conditions(&self) -> Conditions {
        let delay = Duration::from_millis(self.lag.into()) / 2;
        Conditions::default().delay(delay).loss(self.loss / 100.0)
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..100.0).contains(number))
        .ok_or("expected a number from 0 to below 100")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number above 0")
}
