//! How fast to send, in what sizes, and what to make of acks and of their absence.

mod acks;
mod congestion;
mod detection;
mod history;
mod loss;
mod mtu;
mod pacer;
mod rtt;

pub(super) use acks::{Acks, MAX_ACK_DELAY};
pub(super) use congestion::Congestion;
pub(super) use history::{PacketHistory, PacketStatus, SentFrame, SentPacket};
pub(super) use loss::LossRate;
pub(super) use mtu::{MIN_DATAGRAM_BYTES, Mtu};
pub(super) use pacer::{MIN_RATE_CAP, TokenBucket};
pub(super) use rtt::Rtt;
