//! The queues of each channel, and the choice among them.
//!
//! A reliable channel is a byte stream of messages, each behind its length. That makes
//! fragmentation, merging and resending in a different size one and the same thing.

mod inbox;
mod keys;
mod latest;
mod layout;
mod reassembly;
mod receiver;
mod scheduler;
mod sender;
mod unreliable;

use sendtable_schema::Delivery;

pub(super) use self::inbox::Inbox;
pub(crate) use self::keys::KeySpec;
use self::latest::LatestValues;
pub(crate) use self::layout::{
    ChannelLayout, ChannelSpec, DisplayNames, MAX_INTERNAL_BYTES, MessageKeys, Route,
};
pub(super) use self::layout::{ChannelOwner, ChannelParams};
pub(super) use self::reassembly::Reassembler;
pub(super) use self::receiver::Receiver;
pub(super) use self::scheduler::{Backlog, Channels};
pub(super) use self::sender::Sender;
use self::unreliable::UnreliableQueue;
use super::clock::Nanos;
use super::frame::FrameWriter;
use super::recovery::PacketHistory;
use super::replicator::{DependencyState, DependencyToken, Replicator};
use super::stats::StatsCounters;

/// The packet being built, and what a channel needs in order to add to it.
pub(super) struct PacketBuilder<'a> {
    pub out: FrameWriter<'a>,
    pub now: Nanos,
    pub number: u64,
    /// How many more packets should repeat a small reliable message; `None` on a stream.
    pub copies: Option<u8>,
    /// It holds something that the peer must ack.
    pub has_content: bool,
    pub history: &'a mut PacketHistory,
    pub counters: &'a mut StatsCounters,
    pub replicator: &'a mut dyn Replicator,
}

impl PacketBuilder<'_> {
    fn dependency_state(&mut self, dependency: DependencyToken) -> DependencyState {
        self.replicator.dependency_state(dependency, self.number)
    }
}

/// The sending half of a channel.
enum Outgoing {
    Unreliable(UnreliableQueue),
    Reliable(Sender),
    Latest(Sender, LatestValues),
}

impl Outgoing {
    fn new(channel: usize, spec: &ChannelParams) -> Self {
        match spec.delivery {
            Delivery::Unreliable | Delivery::Sequenced => {
                Self::Unreliable(UnreliableQueue::default())
            }
            Delivery::Unordered | Delivery::Ordered => Self::Reliable(Sender::new(channel, spec)),
            Delivery::Latest => Self::Latest(Sender::new(channel, spec), LatestValues::default()),
        }
    }

    #[inline]
    fn sender(&self) -> Option<&Sender> {
        match self {
            Self::Unreliable(_) => None,
            Self::Reliable(sender) | Self::Latest(sender, _) => Some(sender),
        }
    }

    #[inline]
    fn sender_mut(&mut self) -> Option<&mut Sender> {
        match self {
            Self::Unreliable(_) => None,
            Self::Reliable(sender) | Self::Latest(sender, _) => Some(sender),
        }
    }

    /// The bytes that could leave now.
    #[inline]
    fn ready_bytes(&self) -> usize {
        match self {
            Self::Unreliable(queue) => queue.ready_bytes(),
            Self::Reliable(sender) => sender.ready_bytes(),
            Self::Latest(sender, latest) => latest.ready_bytes(sender),
        }
    }

    /// The bytes that are unsent or unacknowledged.
    #[inline]
    fn queued_bytes(&self) -> usize {
        match self {
            Self::Unreliable(queue) => queue.ready_bytes(),
            Self::Reliable(sender) => sender.queued_bytes(),
            Self::Latest(sender, latest) => sender.queued_bytes() + latest.waiting_bytes(),
        }
    }
}
