//! Asking one server, and waiting for its answer.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use crate::a2s::exchange::{Exchange, ExchangeStep};
use crate::a2s::wire::{self, Topic};
use crate::a2s::{Info, Player, QueryError};

/// A request is sent this many times within the timeout.
const TRIES: u32 = 3;

/// Room for any datagram, since some servers never split a reply.
pub(super) const RECEIVE_BYTES: usize = 65_535;

fn socket_error(error: io::Error) -> QueryError {
    match error.kind() {
        ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => QueryError::NotListening,
        _ => QueryError::Io(error),
    }
}

/// Asks any A2S server what a browser lists, and blocks for up to `timeout`.
///
/// ```no_run
/// let address = "127.0.0.1:27015".parse()?;
/// let info = sendtable::query::info(address, std::time::Duration::from_secs(2))?;
/// println!("{:?}: {} of {}", info.name, info.players, info.max_players);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn info(server: SocketAddr, timeout: Duration) -> Result<Info, QueryError> {
    wire::read_info(&ask(server, Topic::Info, timeout)?).ok_or(QueryError::Malformed)
}

/// Asks any A2S server for its players, and blocks for up to `timeout`.
pub fn players(server: SocketAddr, timeout: Duration) -> Result<Vec<Player>, QueryError> {
    wire::read_players(&ask(server, Topic::Players, timeout)?).ok_or(QueryError::Malformed)
}

/// Asks any A2S server for its rules, and blocks for up to `timeout`.
pub fn rules(server: SocketAddr, timeout: Duration) -> Result<Vec<(String, String)>, QueryError> {
    wire::read_rules(&ask(server, Topic::Rules, timeout)?).ok_or(QueryError::Malformed)
}

fn ask(server: SocketAddr, topic: Topic, timeout: Duration) -> Result<Vec<u8>, QueryError> {
    let any: IpAddr =
        if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).map_err(QueryError::Io)?;
    socket.connect(server).map_err(QueryError::Io)?;

    let (mut exchange, mut buffer) = (Exchange::new(topic), vec![0; RECEIVE_BYTES]);
    let (start, mut ask_at) = (Instant::now(), Duration::ZERO);
    loop {
        let elapsed = start.elapsed();
        if elapsed >= timeout {
            return Err(QueryError::NoAnswer);
        }
        if elapsed >= ask_at {
            socket.send(&exchange.request()).map_err(socket_error)?;
            ask_at = elapsed.saturating_add(timeout / TRIES);
        }
        let wait = (ask_at.min(timeout) - elapsed).max(Duration::from_millis(1));
        socket.set_read_timeout(Some(wait)).map_err(QueryError::Io)?;
        match socket.recv(&mut buffer) {
            Ok(len) => match exchange.handle_datagram(&buffer[..len])? {
                ExchangeStep::Wait => {}
                ExchangeStep::Ask => ask_at = Duration::ZERO,
                ExchangeStep::Done(body) => return Ok(body),
            },
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted => {}
                _ => return Err(socket_error(error)),
            },
        }
    }
}
