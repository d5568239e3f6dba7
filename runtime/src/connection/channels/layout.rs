//! The channels of one protocol version, and which message travels on which.

use std::collections::BTreeMap;
use std::sync::Arc;

use sendtable_schema::Delivery;

use super::keys::{Key, KeySpec};
use crate::connection::replicator::InternalChannel;

/// The largest message on one of the replicator's channels.
pub(crate) const MAX_INTERNAL_BYTES: usize = 1 << 20;

/// How many internal channels follow the game's: the replicator's two, then the two of transfers.
const INTERNAL_CHANNELS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ChannelSpec {
    pub delivery: Delivery,
    pub priority: u8,
    pub max_size: usize,
}

/// A message type and its channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub id: u32,
    pub channel: u8,
}

/// An encoded message of the game's, and how it travels.
#[derive(Clone, Copy)]
pub(in crate::connection) struct Routed<'a> {
    pub route: Route,
    pub key: Option<Key>,
    pub bytes: &'a [u8],
}

/// The message types that have a key, by id.
#[derive(Debug, Default)]
pub(crate) struct MessageKeys {
    pub outgoing: BTreeMap<u32, KeySpec>,
    pub incoming: BTreeMap<u32, KeySpec>,
}

/// What the statistics call things: channels by index, and message types by id.
#[derive(Debug, Default)]
pub(crate) struct DisplayNames {
    pub channels: Vec<Arc<str>>,
    pub outgoing: BTreeMap<u32, Arc<str>>,
    pub incoming: BTreeMap<u32, Arc<str>>,
}

/// Whose messages a channel carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::connection) enum ChannelOwner {
    Game,
    Replicator(InternalChannel),
    TransferControl,
    TransferData,
}

/// A channel of the game's or one of the library's own.
#[derive(Clone, Copy, Debug)]
pub(in crate::connection) struct ChannelParams {
    pub owner: ChannelOwner,
    pub delivery: Delivery,
    pub max_size: usize,
    /// The channel's share of a full link, relative to the other busy channels.
    pub weight: u32,
}

impl ChannelParams {
    pub fn is_reliable(&self) -> bool {
        self.delivery.is_reliable()
    }

    /// How far the sender may run ahead of what the receiver has consumed. Both sides derive it,
    /// so it is part of the wire format.
    pub fn window(&self) -> u64 {
        let spare = if self.owner == ChannelOwner::TransferData { 1 << 20 } else { 1 << 17 };
        self.max_size as u64 + spare
    }
}

/// What one side of a connection needs to know of the protocol.
#[derive(Debug)]
pub(crate) struct ChannelLayout {
    pub(in crate::connection) channels: Vec<ChannelParams>,
    pub(in crate::connection) largest_unreliable: usize,
    pub(in crate::connection) names: DisplayNames,
    keys: MessageKeys,
    id_bits: u32,
    outgoing: Vec<Route>,
    incoming: Vec<Route>,
}

impl ChannelLayout {
    pub fn new(
        specs: &[ChannelSpec],
        id_bits: u32,
        outgoing: &[Route],
        incoming: &[Route],
    ) -> Self {
        let game = specs.iter().map(|spec| ChannelParams {
            owner: ChannelOwner::Game,
            delivery: spec.delivery,
            max_size: spec.max_size.min(u32::MAX as usize),
            weight: 2 * u32::from(spec.priority).max(1),
        });
        let internal: [_; INTERNAL_CHANNELS] = [
            (ChannelOwner::Replicator(InternalChannel::ToServer), MAX_INTERNAL_BYTES, 16),
            (ChannelOwner::Replicator(InternalChannel::ToClient), MAX_INTERNAL_BYTES, 4),
            (ChannelOwner::TransferControl, 1024, 4),
            (ChannelOwner::TransferData, 8192, 1),
        ];
        let internal = internal.map(|(owner, max_size, weight)| ChannelParams {
            owner,
            delivery: Delivery::Ordered,
            max_size,
            weight,
        });
        let channels: Vec<_> = game.chain(internal).collect();
        let unreliable = channels.iter().filter(|channel| !channel.is_reliable());
        let sorted = |routes: &[Route]| {
            let mut routes = routes.to_vec();
            routes.retain(|route| usize::from(route.channel) < specs.len());
            routes.sort_by_key(|route| route.id);
            routes
        };
        Self {
            largest_unreliable: unreliable.map(|channel| channel.max_size).max().unwrap_or(0),
            channels,
            names: DisplayNames::default(),
            keys: MessageKeys::default(),
            id_bits: id_bits.min(32),
            outgoing: sorted(outgoing),
            incoming: sorted(incoming),
        }
    }

    pub fn named(self, names: DisplayNames) -> Self {
        Self { names, ..self }
    }

    pub fn keyed(self, keys: MessageKeys) -> Self {
        Self { keys, ..self }
    }

    pub(in crate::connection) fn game_channel_count(&self) -> usize {
        self.channels.len() - INTERNAL_CHANNELS
    }

    pub(in crate::connection) fn replicator_channel(&self, channel: InternalChannel) -> usize {
        self.game_channel_count() + channel as usize
    }

    pub(in crate::connection) fn transfer_control_channel(&self) -> usize {
        self.channels.len() - 2
    }

    pub(in crate::connection) fn transfer_data_channel(&self) -> usize {
        self.channels.len() - 1
    }

    #[inline]
    pub(in crate::connection) fn outgoing<'a>(&self, message: &'a [u8]) -> Option<Routed<'a>> {
        self.route(&self.outgoing, &self.keys.outgoing, message)
    }

    #[inline]
    pub(in crate::connection) fn incoming<'a>(&self, message: &'a [u8]) -> Option<Routed<'a>> {
        self.route(&self.incoming, &self.keys.incoming, message)
    }

    #[inline]
    fn route<'a>(
        &self,
        routes: &[Route],
        keys: &BTreeMap<u32, KeySpec>,
        bytes: &'a [u8],
    ) -> Option<Routed<'a>> {
        let route = find(routes, self.id(bytes)?)?;
        Some(Routed {
            route,
            key: keys.get(&route.id).map(|it| it.read(bytes, self.id_bits)),
            bytes,
        })
    }

    #[inline]
    fn id(&self, message: &[u8]) -> Option<u32> {
        let word = match message.first_chunk() {
            Some(bytes) => u64::from(u32::from_le_bytes(*bytes)),
            None if message.len() * 8 < self.id_bits as usize => return None,
            None => message.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        Some((word & ((1 << self.id_bits) - 1)) as u32)
    }
}

#[inline]
fn find(routes: &[Route], id: u32) -> Option<Route> {
    // Ids are dense unless the schema pins them.
    match routes.get(id as usize) {
        Some(route) if route.id == id => Some(*route),
        _ => routes.binary_search_by_key(&id, |route| route.id).ok().map(|index| routes[index]),
    }
}
