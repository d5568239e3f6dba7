//! The four ways to run. Sockets, files, threads and the clock are all in this module.

mod fleet;
mod host;
mod online;
mod play;
mod replay;
mod seat;
mod summary;
mod web;

use std::fs::File;
use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sendtable::sim::Conditions;
use sendtable::{Ticker, Time};
use sendtable_online::{JoinCode, MasterAddress};

use self::host::Host;
pub use self::replay::replay;
use self::seat::Seat;
use crate::options::{Crew, Options};
use crate::{Result, say};

/// How long to wait for a goodbye to be acknowledged.
const FAREWELL: Duration = Duration::from_secs(2);

/// Set by a signal, so that a run can say goodbye and finish its demo.
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A server and bots on a thread of their own, and the player on this one.
pub fn local(options: &Options) -> Result<()> {
    catch_interrupts()?;
    let host = Host::bind("127.0.0.1:0", Conditions::default(), options)?;
    let address = host.address().to_string();
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let bots = options.crew();
        let (is_over, address) = (&is_over, &address);
        let hosting = scope.spawn(move || host.run(bots, |_| is_over.load(Ordering::Relaxed)));
        let played = {
            // The scope waits for the server, which must therefore stop after a panic too.
            let _stop = SetOnDrop(is_over);
            Seat::connect(address, &options.name, options.conditions())
                .and_then(|seat| play::play(seat, address, Crew::default(), None, options))
        };
        hosting.join().expect("the server panicked").and(played)
    })
}

pub fn serve(address: &str, options: &Options) -> Result<()> {
    // In a fleet, SIGTERM drains the server instead.
    if !options.is_in_fleet() {
        catch_interrupts()?;
    }
    let host = Host::bind(address, options.conditions(), options)?;
    say(&format!("listening on {}", host.address()));
    host.join_url.iter().for_each(|url| say(&format!("browsers join at {url}")));
    let limit = Limit::new(options.seconds);
    host.run(options.crew(), |now| limit.is_reached(now))
}

pub fn join(address: &str, options: &Options) -> Result<()> {
    if address.parse::<JoinCode>().is_ok() {
        return Err(format!("{address} is a join code, which needs --master").into());
    }
    catch_interrupts()?;
    let seat = Seat::connect(address, &options.name, options.conditions())?;
    play::play(seat, address, options.crew(), options.record.as_deref(), options)
}

/// Joins the game with this code, or one that the player picks from the master's list.
pub fn join_through(master: &MasterAddress, code: Option<&str>, options: &Options) -> Result<()> {
    let code = code.map_or_else(|| online::pick(master), |code| Ok(Some(code.parse()?)))?;
    let Some(code) = code else { return Ok(()) };
    let route = online::reach(master, code)?;
    catch_interrupts()?;
    let client = route.connect(crate::client::config())?;
    let seat = Seat::new(client, route, &options.name, options.conditions())?;
    play::play(seat, &code.to_string(), Crew::default(), options.record.as_deref(), options)
}

/// A time limit, which an interrupt cuts short.
struct Limit(Option<Time>);

impl Limit {
    fn new(duration: Option<Duration>) -> Self {
        Self(duration.map(|duration| Ticker::now() + duration))
    }

    fn is_reached(&self, now: Time) -> bool {
        IS_INTERRUPTED.load(Ordering::Relaxed) || self.0.is_some_and(|end| now >= end)
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn catch_interrupts() -> Result<()> {
    Ok(ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed))?)
}

/// Where this machine reaches one of its own sockets.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    address
}

fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

fn create_demo(path: &Path) -> Result<File> {
    Ok(File::create(path).map_err(|error| format!("cannot create {}: {error}", path.display()))?)
}

fn demo_failure(error: std::io::Error) -> String {
    format!("cannot write the demo: {error}")
}
