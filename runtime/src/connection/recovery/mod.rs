//! In what sizes to send, and what to make of acks and of their absence.

mod acks;
mod detection;
mod history;
mod loss;
mod mtu;
mod rtt;

pub(super) use acks::{Acks, MAX_ACK_DELAY};
pub(super) use history::{PacketHistory, PacketStatus, SentFrame, SentPacket};
pub(super) use loss::LossRate;
pub(super) use mtu::{MIN_DATAGRAM_BYTES, Mtu};
pub(super) use rtt::Rtt;
