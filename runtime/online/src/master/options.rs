//! The command line.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::{Parser, value_parser};

/// Lists sendtable servers, and introduces players to hosts behind NATs.
#[derive(Parser)]
#[command(name = "sendtable-master", version)]
pub struct Options {
    /// The UDP address for hosts and players. `[::]:27900` admits other machines
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:27900")]
    pub listen: String,

    /// The TCP address for /servers, /healthz and /metrics
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:27980")]
    pub http: String,

    /// The secret key, as 64 hexadecimal digits or 32 random bytes. Games pin its public half, which is printed
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,

    /// Admit only hosts that have one of the tokens in this file, one to a line. `#` starts a comment line
    #[arg(long, value_name = "FILE")]
    pub tokens_file: Option<PathBuf>,

    /// Share the list with other instances through Valkey or Redis: redis://[:PASSWORD@]HOST[:PORT]
    #[arg(long, value_name = "URL")]
    pub store: Option<String>,

    /// The public address of a TURN server, for players who find no direct path
    #[arg(long, value_name = "ADDR", requires = "turn_secret_file")]
    pub turn: Option<String>,

    /// The TURN server's static-auth-secret
    #[arg(long, value_name = "FILE", requires = "turn")]
    pub turn_secret_file: Option<PathBuf>,

    /// Another IP address that the TURN server relays from. May be repeated
    #[arg(long, value_name = "IP", requires = "turn")]
    pub turn_relay: Vec<IpAddr>,

    /// How long TURN credentials can open an allocation
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "turn")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub turn_lifetime: u32,

    /// Also answer Valve's master query on this UDP address
    #[arg(long, value_name = "ADDR")]
    pub valve: Option<String>,

    /// Where the probes that check a host's address leave from [default: any port of --listen]
    #[arg(long, value_name = "ADDR")]
    pub probe_from: Option<String>,

    /// The most servers in the list, those of other instances included
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=60_000))]
    pub max_servers: u32,

    /// The most servers from one IPv4 address or IPv6 /64
    #[arg(long, value_name = "N", default_value_t = 64)]
    #[arg(value_parser = value_parser!(u32).range(1..=60_000))]
    pub max_per_address: u32,

    /// Pages and joins a second for one address. 0 lifts that limit, for use behind a proxy
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u32).range(..=1_000_000))]
    pub max_requests: u32,

    /// How long a silent host stays listed
    #[arg(long, value_name = "SECONDS", default_value_t = 15)]
    #[arg(value_parser = value_parser!(u32).range(1..=3600))]
    pub timeout: u32,
}
