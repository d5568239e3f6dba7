//! `sendtable relay`.

use std::io::{self, Write};
use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sendtable::{
    Carrier, ClientConfig, Encryption, PublicKey, RelayConfig, RelayEvent, SecretKey, ServerConfig,
    Ticker, Udp, UpstreamLoss,
};
use sendtable_codegen::__private::Project;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure::{Failure, Result, say};

/// Several to each of a server's ticks, so that those leave at an even pace.
const UPDATES_PER_SECOND: u32 = 250;

/// Join a server as one client, and pass the match on to many spectators
#[derive(clap::Args)]
pub struct Relay {
    /// The schema file. Every version that it serves is spoken on both sides
    schema: PathBuf,
    /// The server, or another relay
    #[arg(long, value_name = "ADDR")]
    upstream: String,
    /// Where spectators connect, such as `[::]:27020`
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// Hold everything back for this long
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = seconds)]
    delay: Duration,
    /// The most spectators at once
    #[arg(long, value_name = "COUNT", default_value_t = 1024)]
    max_spectators: usize,
    /// What to show the server in order to be admitted
    #[arg(long, value_name = "TEXT")]
    credential: Option<String>,
    /// The same as a file's exact bytes, which keeps it out of the process list
    #[arg(long, value_name = "FILE", conflicts_with = "credential")]
    credential_file: Option<PathBuf>,
    /// Join only a server that has this public key
    #[arg(long, value_name = "KEY")]
    server_key: Option<PublicKey>,
    /// The relay's own secret key, as 32 random bytes. Without it, each run has a new one
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Switch encryption off on both sides, for a game that has it off
    #[arg(long, conflicts_with_all = ["server_key", "key_file"])]
    no_encryption: bool,
}

impl Relay {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let versions = Arc::new(Project::open(&self.schema)?.versions);
        let mut relay = sendtable::Relay::with_versions(versions, self.config()?)
            .map_err(|error| Failure::Usage(error.to_string()))?;
        let mut down = Udp::bind(&self.listen).map_err(failed("listen on", &self.listen))?;
        let (mut up, addresses) = dial(&self.upstream).map_err(failed("reach", &self.upstream))?;
        relay.connect_any(addresses);
        let is_interrupted = interruption().map_err(failed("handle", "signals"))?;

        // The match goes on if nobody reads the log.
        let mut log = |text: String| _ = writeln!(out, "{text}").and_then(|()| out.flush());
        let key = relay.public_key().map(|key| format!(" with key {key}"));
        log(format!("listening on {}{}", down.local_addr(), key.unwrap_or_default()));
        let (mut ticker, mut loss) = (Ticker::new(UPDATES_PER_SECOND), None);
        while !relay.is_finished() {
            let now = ticker.wait();
            up.receive(relay.upstream(), now).map_err(failed("reach", &self.upstream))?;
            down.receive(relay.downstream(), now).map_err(failed("listen on", &self.listen))?;
            if is_interrupted.load(Ordering::Relaxed) {
                relay.close();
            }
            relay.update(now);
            while let Some(event) = relay.poll_event() {
                match event {
                    RelayEvent::UpstreamConnected => log(format!("joined {}", self.upstream)),
                    RelayEvent::UpstreamLost(UpstreamLoss::Closed) => log("closing".into()),
                    RelayEvent::UpstreamLost(why) => {
                        say("error", &format!("lost {}: {why}", self.upstream));
                        loss = Some(Failure::Reported);
                    }
                    RelayEvent::SpectatorConnected { peer } => {
                        log(format!("spectator {peer} joined"))
                    }
                    RelayEvent::SpectatorDisconnected { peer, reason } => {
                        log(format!("spectator {peer} left: {reason}"))
                    }
                    _ => {}
                }
            }
            up.send(relay.upstream(), now).map_err(failed("reach", &self.upstream))?;
            down.send(relay.downstream(), now).map_err(failed("listen on", &self.listen))?;
        }
        loss.map_or(Ok(()), Err)
    }

    fn config(&self) -> Result<RelayConfig> {
        let encryption = if self.no_encryption { Encryption::Off } else { Encryption::On };
        let credential = match &self.credential_file {
            Some(path) => read(path)?,
            None => self.credential.clone().unwrap_or_default().into_bytes(),
        };
        let mut upstream = ClientConfig::default().encryption(encryption).credential(credential);
        if let Some(key) = self.server_key {
            upstream = upstream.server_key(key);
        }
        let mut downstream =
            ServerConfig::default().encryption(encryption).max_peers(self.max_spectators);
        if let Some(path) = &self.key_file {
            let bytes = read(path)?.try_into().map_err(|bytes: Vec<u8>| {
                Failure::Usage(format!(
                    "{} has {} bytes, and a key has 32",
                    path.display(),
                    bytes.len()
                ))
            })?;
            downstream = downstream.key(SecretKey::from_bytes(bytes));
        }
        Ok(RelayConfig::default().upstream(upstream).downstream(downstream).delay(self.delay))
    }
}

/// A socket, and those of a server's addresses that it can reach.
fn dial(server: &str) -> io::Result<(Udp, Vec<SocketAddr>)> {
    let socket = Udp::bind((Ipv6Addr::UNSPECIFIED, 0))?;
    let addresses: Vec<_> =
        server.to_socket_addrs()?.filter(|&to| socket.carries(to.into())).collect();
    if addresses.is_empty() {
        Err(io::ErrorKind::NetworkUnreachable.into())
    } else {
        Ok((socket, addresses))
    }
}

/// A flag that the first signal sets, so that goodbyes can be said. The second ends the process.
fn interruption() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))?;
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, zero or more")
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(failed("read", &path.to_string_lossy()))
}

fn failed(verb: &str, object: &str) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::Usage(format!("cannot {verb} {object}: {error}"))
}
