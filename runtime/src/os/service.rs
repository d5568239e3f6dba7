//! A thread that drives an endpoint's carrier, whatever the game's thread is doing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use super::Ticker;
use crate::carrier::Carrier;
use crate::typed::{Driven, Serviceable, sealed};

const INTERVAL: Duration = Duration::from_millis(1);

/// For how many rounds packets wait while the game is making calls, so that one tick's messages
/// still share a packet.
const MAX_HELD_ROUNDS: u32 = 4;

/// What a close may take beyond its linger: the repeats of its last packet.
const CLOSE_GRACE: Duration = Duration::from_secs(3);

/// A thread that owns a server's or a client's carrier. Acks, resends and keep-alives go on while
/// the game's thread stalls.
///
/// The game goes on using its [`Server`](crate::Server) or [`Client`](crate::Client) as before,
/// without the calls to `receive` and `send`, and takes its times from [`Ticker`].
/// Handlers run only where the game polls. The two
/// threads share the connections' own bounded queues: reliable messages that the game does not read
/// make their sender wait, and a send that finds no room is
/// [`SendError::Full`](crate::SendError::Full).
///
/// ```no_run
/// use sendtable::{Protocol, Server, ServerConfig, Service, Ticker, Udp};
///
/// # fn run<Arena: Protocol>() -> Result<(), Box<dyn std::error::Error>> {
/// let mut server = Server::<Arena>::new(ServerConfig::default())?;
/// let mut service = Service::spawn(&mut server, Udp::bind("[::]:27015")?)?;
/// let mut ticker = Ticker::new(60);
/// for _ in 0..3600 {
///     let now = ticker.wait();
///     while let Some(event) = server.poll_event() { /* ... */ }
///     server.end_tick(now);
///     service.flush()?;
/// }
/// service.shutdown("the match is over")?;
/// # Ok(())
/// # }
/// ```
///
/// Dropping it stops the thread at once, and leaves the connections as they are.
#[must_use = "dropping a service stops its thread"]
pub struct Service {
    thread: Option<JoinHandle<io::Result<()>>>,
    commands: Arc<Commands>,
}

#[derive(Default)]
struct Commands {
    flush: AtomicBool,
    stop: AtomicBool,
    /// Set to have every connection closed with this reason.
    shutdown: OnceLock<String>,
}

impl Service {
    /// Starts a thread that drives `carrier` for `endpoint`, about once a millisecond.
    ///
    /// Fails if the system starts no thread, or if another service drives the endpoint.
    pub fn spawn(
        endpoint: &mut impl Serviceable,
        mut carrier: impl Carrier + Send + 'static,
    ) -> io::Result<Self> {
        let sealed::Handle(mut endpoint) = endpoint.share().ok_or_else(|| {
            io::Error::new(io::ErrorKind::AlreadyExists, "another service drives this endpoint")
        })?;
        let commands = Arc::new(Commands::default());
        let thread = thread::Builder::new().name("sendtable".to_owned()).spawn({
            let commands = Arc::clone(&commands);
            move || run(endpoint.as_mut(), &mut carrier, &commands)
        })?;
        Ok(Self { thread: Some(thread), commands })
    }

    /// Has what is queued sent at once, where it would otherwise wait a millisecond or two for the
    /// game to queue more. Call it at the end of a tick. On Windows the thread cannot be woken early,
    /// and sends in its next round.
    ///
    /// An error means that the carrier has failed and the thread has ended.
    pub fn flush(&mut self) -> io::Result<()> {
        if let Some(thread) = self.thread.as_ref().filter(|thread| !thread.is_finished()) {
            self.commands.flush.store(true, Ordering::Release);
            thread.thread().unpark();
            return Ok(());
        }
        self.join().and(Err(io::Error::other("the service thread has ended")))
    }

    /// Closes every connection with `reason`, blocks until the peers have their reliable messages
    /// or the [linger](crate::ConnectionConfig::close_linger) has run out, and ends the thread.
    pub fn shutdown(mut self, reason: &str) -> io::Result<()> {
        self.commands.shutdown.get_or_init(|| reason.to_owned());
        self.join()
    }

    fn join(&mut self) -> io::Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        thread.join().unwrap_or_else(|_| Err(io::Error::other("the service thread panicked")))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.commands.stop.store(true, Ordering::Release);
        if let Err(error) = self.join() {
            tracing::warn!(%error, "the service thread had failed");
        }
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}

fn run(
    endpoint: &mut dyn Driven,
    carrier: &mut dyn Carrier,
    commands: &Commands,
) -> io::Result<()> {
    let (mut held_rounds, mut give_up_at) = (0, None);
    while !commands.stop.load(Ordering::Acquire) {
        let now = Ticker::now();
        carrier.receive(endpoint, now)?;
        // This is repeated so that whoever finishes a handshake meanwhile is told too.
        if let Some(reason) = commands.shutdown.get() {
            let linger = endpoint.close_all(reason);
            give_up_at.get_or_insert(now + linger + CLOSE_GRACE);
        }
        let is_urgent = commands.flush.swap(false, Ordering::Acquire) || give_up_at.is_some();
        if endpoint.take_activity() && !is_urgent && held_rounds < MAX_HELD_ROUNDS {
            held_rounds += 1;
        } else {
            held_rounds = 0;
            carrier.send(endpoint, Ticker::now())?;
        }
        if give_up_at.is_some_and(|at| now >= at || endpoint.is_drained()) {
            break;
        }
        // On Windows a park ends on the system's 15.6 ms tick, and only a sleep is precise.
        if cfg!(windows) { thread::sleep(INTERVAL) } else { thread::park_timeout(INTERVAL) }
    }
    Ok(())
}
