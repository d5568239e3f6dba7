//! What a connection reports about itself.

use std::sync::Arc;
use std::time::Duration;

use crate::Time;

/// A snapshot of one connection. Counts run from its start; bytes are UDP payloads, so add 28 a
/// packet for IPv4 and UDP, or 48 for IPv6.
///
/// ```
/// # fn show(stats: sendtable::ConnectionStats) {
/// println!("{:?} round trip, {:.0}% lost", stats.round_trip, 100.0 * stats.loss);
/// for channel in &stats.channels {
///     println!("{}: {} bytes, {} drops", channel.name, channel.sent.bytes, channel.drops.total());
/// }
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// The smoothed round trip, without the time for which the peer held its acks.
    pub round_trip: Duration,
    /// The round trip's mean deviation.
    pub jitter: Duration,
    /// The share of about the last 128 sent packets that was lost, from 0 to 1.
    pub loss: f32,
    /// The share of the peer's last 64 packets that has not arrived.
    pub received_loss: f32,
    /// The share of the last 64 sent packets that left data behind for lack of bandwidth.
    pub choke: f32,
    /// Packets and bytes sent, the handshake included.
    pub sent: Traffic,
    /// Packets and bytes received, the handshake included.
    pub received: Traffic,
    /// Sent packets that were given up for lost.
    pub lost_packets: u64,
    /// Reliable bytes sent again after a loss.
    pub resent_bytes: u64,
    /// Reliable bytes sent again as a precaution.
    pub redundant_bytes: u64,
    /// Bytes of entities, tables, inputs and clock sent.
    pub sent_state_bytes: u64,
    /// Bytes of entities, tables, inputs and clock received.
    pub received_state_bytes: u64,
    /// Bytes of transfers sent, not counting resends.
    pub sent_transfer_bytes: u64,
    /// Bytes of transfers received.
    pub received_transfer_bytes: u64,
    /// The largest datagram that the path is known to carry.
    pub datagram_bytes: usize,
    /// What may be sent.
    pub budget: Budget,
    /// What was dropped, on any channel or none.
    pub drops: Drops,
    /// Every channel of the connection's protocol version, by index.
    pub channels: Vec<ChannelStats>,
    /// The message types that have been sent, by rising id.
    pub sent_messages: Vec<MessageStats>,
    /// The message types that have been received, by rising id.
    pub received_messages: Vec<MessageStats>,
    /// The last 64 packets sent, oldest first, for a net graph.
    pub sent_packets: Vec<PacketSample>,
    /// The peer's last 64 packets, oldest first. One that has not arrived has no bytes.
    pub received_packets: Vec<PacketSample>,
}

/// A number of packets or messages, and their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many.
    pub count: u64,
    /// Their size in all.
    pub bytes: u64,
}

impl Traffic {
    #[inline]
    pub(in crate::connection) fn add(&mut self, bytes: usize) {
        self.count += 1;
        self.bytes += bytes as u64;
    }
}

/// How much a connection can take, for a game that adapts what it sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The rate that congestion control and the rate cap allow now. It rises only when it is
    /// used, so a light game sees less than its path could carry.
    pub bytes_per_second: u64,
    /// Bytes of messages that could leave but are waiting for bandwidth or the next send.
    pub queued_bytes: usize,
    /// Bytes of packets that are neither acknowledged nor lost.
    pub in_flight_bytes: usize,
}

/// The traffic of one channel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChannelStats {
    /// Its name in the connection's protocol version.
    pub name: Arc<str>,
    /// Messages that a send accepted, including any dropped later.
    pub sent: Traffic,
    /// Messages received for the game.
    pub received: Traffic,
    /// Bytes sent again after a loss.
    pub resent_bytes: u64,
    /// Bytes sent again as a precaution.
    pub redundant_bytes: u64,
    /// Bytes that are unsent or unacknowledged now.
    pub queued_bytes: usize,
    /// Messages dropped at this end.
    pub drops: Drops,
}

/// The traffic of one message type in one direction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MessageStats {
    /// Its name in the connection's protocol version.
    pub name: Arc<str>,
    /// Its id in that version.
    pub id: u32,
    /// The index of its channel.
    pub channel: u8,
    /// How many there were, and their encoded bytes.
    pub traffic: Traffic,
}

/// One bar of a net graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketSample {
    /// The packet's number in its direction.
    pub number: u64,
    /// When it was sent or received, or seen to be missing, to a tenth of a millisecond.
    pub time: Time,
    /// Its whole size.
    pub bytes: usize,
    /// The part that was messages and transfers, with their framing.
    pub message_bytes: usize,
    /// The part that was the state frame: entities, tables, inputs and clock.
    pub state_bytes: usize,
    /// Data was left waiting behind it for lack of bandwidth.
    pub is_choked: bool,
    /// What became of it.
    pub outcome: PacketOutcome,
}

/// What became of a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PacketOutcome {
    /// It is too early to say.
    #[default]
    Unknown,
    /// It arrived.
    Arrived,
    /// Later packets arrived and it did not.
    Lost,
}

/// Why a message or packet was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DropReason {
    /// An unreliable message waited too long for bandwidth.
    Stale,
    /// An unreliable broadcast found this peer's queue full.
    QueueFull,
    /// An unreliable message named an entity or entry that the peer could not have had yet.
    Unresolved,
    /// A `latest` message was replaced by a newer one before it left.
    Superseded,
    /// A `sequenced` or `latest` message arrived after a newer one of its type.
    OutOfOrder,
    /// A fragment of an unreliable message never arrived.
    Incomplete,
    /// An unreliable message arrived while 1 MiB of them was waiting for the game.
    Unread,
    /// A message's bytes were not a valid value of its type.
    Undecodable,
    /// A message had no counterpart in this side's version.
    Untranslatable,
    /// A packet failed its authentication or checksum.
    BadPacket,
    /// A packet was a duplicate, or too old to tell.
    Replayed,
    /// A reply came for a call that had already ended, or was never made.
    Unasked,
}

const DROP_REASONS: [DropReason; 12] = [
    DropReason::Stale,
    DropReason::QueueFull,
    DropReason::Unresolved,
    DropReason::Superseded,
    DropReason::OutOfOrder,
    DropReason::Incomplete,
    DropReason::Unread,
    DropReason::Undecodable,
    DropReason::Untranslatable,
    DropReason::BadPacket,
    DropReason::Replayed,
    DropReason::Unasked,
];

/// Counts of drops by reason.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Drops([u64; DROP_REASONS.len()]);

impl Drops {
    /// The count for one reason.
    pub fn get(&self, reason: DropReason) -> u64 {
        self.0[reason as usize]
    }

    /// The count for all reasons.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The reasons that have occurred, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (DropReason, u64)> + use<> {
        DROP_REASONS.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }

    pub(super) fn add(&mut self, reason: DropReason) {
        self.0[reason as usize] += 1;
    }
}

impl std::fmt::Debug for Drops {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
