//! The hostile end of a connection, written from docs/wire/packets.md. No datagram leaves the process.

pub mod frames;
mod seal;
mod session;
pub mod turn;

use std::time::Duration;

use sendtable::{Address, Endpoint, MAX_DATAGRAM_BYTES, Time, Transmit};

pub use seal::{Seal, checksummed, data_header_len, format_of};
pub use session::{Scene, Session};

pub const TICK: Duration = Duration::from_nanos(16_666_667);
/// More than any window or queue lets out at once.
const MAX_BURST: usize = 10_000;

/// One of a few ports on a few hosts, by UDP or TCP.
pub fn address(number: u8) -> Address {
    let socket = ([127, 0, 0, 1 + (number & 1)], 1000 + u16::from(number >> 1 & 1)).into();
    if number & 4 == 0 { Address::udp(socket) } else { Address::tcp(socket) }
}

/// One tick for zero, and otherwise from 30 µs to a minute.
pub fn wait(argument: u8) -> Duration {
    match argument {
        0 => TICK,
        _ => Duration::from_secs_f64(30e-6 * 2_f64.powf(f64::from(argument) / 12.0)),
    }
}

/// All that an endpoint has to send, which must come to an end.
pub fn drain(endpoint: &mut dyn Endpoint, now: Time) -> Vec<(Address, Vec<u8>)> {
    let (mut sent, mut buffer) = (Vec::new(), [0; MAX_DATAGRAM_BYTES]);
    while let Some(transmit) = endpoint.poll_transmit(now, &mut buffer) {
        sent.push((transmit.to, buffer[..transmit.len].to_vec()));
        assert!(sent.len() < MAX_BURST, "it never stops sending");
    }
    assert!(endpoint.next_deadline().is_none_or(|at| at > now), "its driver would spin");
    sent
}

/// An endpoint that takes any datagram and sends none.
pub struct Nobody;

impl Endpoint for Nobody {
    fn handle_datagram(&mut self, _: Time, _: Address, _: &mut [u8]) {}

    fn poll_transmit(&mut self, _: Time, _: &mut [u8]) -> Option<Transmit> {
        None
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }
}
