//! How fast a connection may send.
//!
//! A [`Controller`] hears of acks and losses, and answers with an [`Allowance`]. The connection
//! enforces that with its pacer and its count of bytes in flight, and knows nothing else of it.

mod contest;
mod delay;
mod drain;
mod goodput;
mod loss;
mod pacer;
mod rate;

pub(super) use self::pacer::{MIN_RATE_CAP, TokenBucket};
use self::rate::RateController;
use super::clock::{Nanos, SECOND};
use crate::Time;

/// What IPv4 and UDP add to a datagram. Rates count it, since on a slow link it is a large share.
pub(super) const IP_HEADER_BYTES: usize = 28;

/// In seconds. Most games read and write their sockets no more often.
const TICK: f32 = 1.0 / 60.0;

/// What one ack says about the path.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feedback {
    pub now: Nanos,
    /// The same on the endpoint's clock, which its other connections share.
    pub time: Time,
    /// When the newest packet that it acks was sent.
    pub sent_at: Nanos,
    /// That packet's round trip, less the time for which the peer held the ack.
    pub rtt: Nanos,
    /// What it acks for the first time.
    pub acked_bytes: u32,
    pub acked_packets: u32,
    /// The time since the ack before, or since a packet left with nothing in flight.
    pub gap: Nanos,
    /// All that the connection has sent, acks included.
    pub sent_bytes: u64,
    /// How much longer than its round trip a packet usually waits for its ack.
    pub ack_wait: Nanos,
    /// When the allowance last left something waiting.
    pub choked_at: Option<Nanos>,
}

/// What a connection may send.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub bytes_per_second: f32,
    /// The most bytes in flight.
    pub window: usize,
    /// The largest datagram that would not hold up the game's next one for long.
    pub datagram_bytes: usize,
}

impl Allowance {
    /// How long these bytes take at the pacing rate.
    #[inline]
    pub fn pace(&self, bytes: usize) -> Nanos {
        (bytes as f32 * SECOND as f32 / self.bytes_per_second) as Nanos
    }
}

/// A congestion control algorithm.
pub(super) trait Controller: Send + Sync {
    fn on_ack(&mut self, feedback: &Feedback);

    /// A packet that left at `sent_at` has been overtaken for so long that it counts as lost.
    fn on_loss(&mut self, now: Nanos, sent_at: Nanos);

    fn allowance(&self) -> Allowance;
}

/// The controller for a path of which only a rough round trip is known.
pub(super) fn controller(round_trip: Nanos) -> Box<dyn Controller> {
    Box::new(RateController::new(round_trip))
}

fn seconds(span: Nanos) -> f32 {
    span as f32 / SECOND as f32
}
