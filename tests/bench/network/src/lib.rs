//! Each library behind one trait, and the simulated game that the network benchmarks play on it.

pub mod enet;
pub mod game;
pub mod kcp;
pub mod ours;
pub mod quinn;
pub mod renet;
mod rival;

use std::time::Duration;

use sendtable::Time;

pub const TICK: Duration = Duration::from_nanos(16_666_667);

/// The sizes of the messages. A message's first byte stands for its id, and is zero.
pub const STATE_BYTES: usize = 100;
pub const ACTION_BYTES: usize = 40;
pub const SMALL_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unreliable,
    Ordered,
    /// A piece of a download, of any length.
    Bulk,
}

/// One end of a connection.
pub trait End {
    /// Comes before the other calls at each new time.
    fn advance(&mut self, now: Time);

    /// Returns how many bytes it took, which is all of them unless they are bulk.
    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize;

    /// Runs a tick of whatever it does beside the messages. It may give the age of the entity
    /// states that it holds.
    fn tick(&mut self) -> Option<Duration> {
        None
    }

    fn transmit(&mut self, out: impl FnMut(&[u8]));

    fn handle(&mut self, datagram: &mut [u8]);

    /// Hands over what has arrived. Messages come without their first byte.
    fn poll(&mut self, take: impl FnMut(Kind, &[u8]));

    /// When it wants service, if it can say.
    fn deadline(&mut self) -> Option<Time> {
        None
    }

    fn is_connected(&self) -> bool;
}

/// A library with its settings.
pub trait Subject {
    type Server: End;
    type Client: End;

    /// Two ends that will connect once they exchange datagrams.
    fn pair(&self, seed: u64) -> (Self::Server, Self::Client);
}

/// The value that 99 in 100 are at or below, in milliseconds.
pub fn p99_ms(samples: &mut [Duration]) -> f64 {
    samples.sort_unstable();
    let rank = (samples.len() * 99).div_ceil(100);
    samples.get(rank.wrapping_sub(1)).map_or(f64::NAN, |sample| sample.as_secs_f64() * 1e3)
}
