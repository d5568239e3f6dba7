//! The `sendtable-master` program. Its command line is supported, and these items are not.
//!
//! One thread runs the `Hub`, which serves the sessions and is the only one to change the
//! `Directory`. HTTP has a thread that reads it, and the store has two.

mod directory;
#[cfg(sendtable_fuzzing)]
pub(crate) mod fuzzing;
mod http;
mod hub;
mod limits;
mod metrics;
mod options;
mod secrets;
mod store;
mod valve;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Parser;
use sendtable::{Ticker, Udp};
use signal_hook::consts::{SIGINT, SIGTERM};

use self::directory::SharedDirectory;
use self::hub::Hub;
use self::metrics::Metrics;
use self::options::Options;
use self::valve::Valve;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const TICK_RATE: u32 = 100;

/// How long a stopping master waits for its hosts to acknowledge that.
const FAREWELL: Duration = Duration::from_secs(2);

/// Runs a master with the process's arguments until a signal comes.
pub fn main() -> ExitCode {
    let options = Options::parse();
    let run = || {
        let is_stopping = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_stopping))?;
        }
        Instance::bind(&options)?.run(&is_stopping)
    };
    if let Err(error) = run() {
        let _ = writeln!(io::stderr(), "error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// A master that has its sockets.
pub struct Instance {
    hub: Hub,
    valve: Option<Valve>,
    metrics: Arc<Metrics>,
}

impl Instance {
    /// Takes a command line, with the program's name first.
    pub fn from_arguments<T: Into<OsString> + Clone>(
        all: impl IntoIterator<Item = T>,
    ) -> Result<Self> {
        Self::bind(&Options::try_parse_from(all)?)
    }

    fn bind(options: &Options) -> Result<Self> {
        let (directory, metrics) = (SharedDirectory::default(), Arc::new(Metrics::default()));
        let listener = TcpListener::bind(&options.http)
            .map_err(|error| format!("--http {}: {error}", options.http))?;
        let valve = options.valve.as_deref().map(|address| bind("--valve", address)).transpose()?;
        let hub = Hub::new(options, directory.clone(), Arc::clone(&metrics))?;

        log(&format!("listening on {}", hub.address()));
        log(&format!("http on {}", listener.local_addr()?));
        if let Some(valve) = &valve {
            log(&format!("valve queries on {}", valve.local_addr()));
        }
        if let Some(key) = hub.lasting_key() {
            log(&format!("public key {key}"));
        }
        http::spawn(listener, options.max_requests, directory.clone(), Arc::clone(&metrics))?;
        let valve = valve.map(|udp| Valve::new(udp, directory, Arc::clone(&metrics)));
        Ok(Self { hub, valve, metrics })
    }

    /// Where hosts and clients reach it.
    pub fn address(&self) -> SocketAddr {
        self.hub.address()
    }

    /// Serves until `is_stopping`, and then sends its hosts to another instance.
    pub fn run(mut self, is_stopping: &AtomicBool) -> Result<()> {
        let mut ticker = Ticker::new(TICK_RATE);
        while !is_stopping.load(Ordering::Relaxed) {
            let now = ticker.wait();
            self.hub.tick(now)?;
            self.valve.as_mut().map(|valve| valve.tick(now)).transpose()?;
            self.metrics.set_ticked(Some(now));
        }
        log("stopping");
        self.metrics.set_ticked(None);
        self.hub.stop();
        let deadline = Ticker::now() + FAREWELL;
        while !self.hub.is_drained() && Ticker::now() < deadline {
            self.hub.tick(ticker.wait())?;
        }
        Ok(())
    }
}

fn bind(flag: &str, address: &str) -> Result<Udp> {
    Ok(Udp::bind(address).map_err(|error| format!("{flag} {address}: {error}"))?)
}

/// Prints a line. No text of a peer's is ever logged, and a closed pipe is no reason to stop.
fn log(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
