//! How fast to send, in what sizes, and what to make of acks and of their absence.

mod acks;
mod congestion;
mod detection;
mod history;
mod loss;
mod mtu;
mod pacer;
mod rtt;

pub(super) use acks::{Acks, LONGEST_DELAY};
pub(super) use congestion::Congestion;
pub(super) use history::{Fate, History, Piece, Sent};
pub(super) use loss::LossRate;
pub(super) use mtu::{Mtu, SMALLEST_DATAGRAM_BYTES};
pub(super) use pacer::{Bucket, LOWEST_RATE_CAP};
pub(super) use rtt::Rtt;
