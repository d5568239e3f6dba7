//! The server's table of peers, and the generational handles into it.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::hash::{BuildHasherDefault, Hasher};

use super::peer::Peer;
use crate::Time;
use crate::replication::PeerSlot;
use crate::transport::{Address, ClientNonce, ConnectionId, Sessions};

/// The wake time of a slot that needs nothing.
pub(super) const NEVER: Time = Time::from_nanos(u64::MAX);

/// Names one session on a server. Once that has ended the handle reaches nobody, even when
/// another client has taken its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId {
    slot: u32,
    generation: u32,
}

impl PeerId {
    /// The reverse of `u64::from`.
    #[doc(hidden)]
    pub fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }

    /// Small and dense: below twice `max_peers`.
    #[inline]
    pub(super) fn slot(self) -> PeerSlot {
        PeerSlot(self.slot)
    }
}

impl From<PeerId> for u64 {
    fn from(peer: PeerId) -> Self {
        u64::from(peer.generation) << 32 | u64::from(peer.slot)
    }
}

impl fmt::Display for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot, self.generation)
    }
}

impl fmt::Debug for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PeerId({self})")
    }
}

pub(super) struct Slots {
    max_peers: usize,
    peers: Vec<Option<Box<Peer>>>,
    generations: Vec<u32>,
    /// When each slot next needs a transmit poll. Kept apart, so that a sweep reads little memory.
    pub(super) wake: Vec<Time>,
    free: Vec<PeerSlot>,
    by_id: HashMap<ConnectionId, PeerSlot, BuildHasherDefault<IdHasher>>,
    by_address: HashMap<Address, PeerSlot>,
    /// The peers whose `Disconnected` the game has yet to see.
    present: usize,
    /// The slots that may have events, each at most once.
    pub(super) ready: VecDeque<PeerSlot>,
}

impl Slots {
    pub(super) fn new(max_peers: usize) -> Self {
        Self {
            max_peers,
            peers: Vec::new(),
            generations: Vec::new(),
            wake: Vec::new(),
            free: Vec::new(),
            by_id: HashMap::default(),
            by_address: HashMap::new(),
            present: 0,
            ready: VecDeque::new(),
        }
    }

    /// One more than the highest slot ever used.
    #[inline]
    pub fn len(&self) -> usize {
        self.peers.len()
    }

    pub fn all(&self) -> impl Iterator<Item = PeerSlot> + use<> {
        (0..self.len()).map(PeerSlot::at)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Peer> {
        self.peers.iter().flatten().map(Box::as_ref)
    }

    #[inline]
    pub fn at(&self, slot: PeerSlot) -> Option<&Peer> {
        self.peers.get(slot.index())?.as_deref()
    }

    /// Also has the slot polled for packets, since the caller may give it something to send.
    #[inline]
    pub fn at_mut(&mut self, slot: PeerSlot) -> Option<&mut Peer> {
        let peer = self.peers.get_mut(slot.index())?.as_deref_mut()?;
        self.wake[slot.index()] = Time::ZERO;
        Some(peer)
    }

    /// A peer that the game knows, up to its `Disconnected` event.
    #[inline]
    pub fn get(&self, id: PeerId) -> Option<&Peer> {
        self.at(id.slot()).filter(|peer| peer.id == id && peer.is_known())
    }

    #[inline]
    pub fn get_mut(&mut self, id: PeerId) -> Option<&mut Peer> {
        self.at_mut(id.slot()).filter(|peer| peer.id == id && peer.is_known())
    }

    /// Has every peer polled for packets.
    pub fn wake_all(&mut self) {
        self.wake.fill(Time::ZERO);
    }

    #[inline]
    pub(super) fn with_id(&self, id: ConnectionId) -> Option<PeerSlot> {
        self.by_id.get(&id).copied()
    }

    pub(super) fn with_address(&self, address: &Address) -> Option<PeerSlot> {
        self.by_address.get(address).copied()
    }

    /// Puts the slot in line for `poll_event` if it has anything to report.
    #[inline]
    pub fn notice(&mut self, slot: PeerSlot) {
        if let Some(Some(peer)) = self.peers.get_mut(slot.index())
            && !peer.is_queued
            && peer.has_event()
        {
            peer.is_queued = true;
            self.ready.push_back(slot);
        }
    }

    /// Adds a peer. There must be room, as [`Sessions::has_room_for`] tells.
    pub(super) fn insert(&mut self, make: impl FnOnce(PeerId) -> Peer) -> PeerId {
        if self.free.is_empty() && self.len() >= self.capacity() {
            let lingerer = self.iter().find(|peer| peer.is_gone()).map(|peer| peer.id.slot());
            self.remove(lingerer.expect("fewer peers are present than there are slots"));
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.peers.push(None);
            self.generations.push(0);
            self.wake.push(NEVER);
            PeerSlot::at(self.len() - 1)
        });
        self.generations[slot.index()] = self.generations[slot.index()].wrapping_add(1);
        let id = PeerId { slot: slot.0, generation: self.generations[slot.index()] };
        let peer = make(id);
        self.by_id.insert(peer.session.protection.id, slot);
        self.by_address.insert(peer.session.address, slot);
        self.peers[slot.index()] = Some(Box::new(peer));
        self.wake[slot.index()] = Time::ZERO;
        self.present += 1;
        self.notice(slot);
        id
    }

    /// Records that the game has seen a `Disconnected` event.
    pub(super) fn count_departure(&mut self) {
        self.present -= 1;
    }

    /// Frees the slot of a peer that is gone.
    pub(super) fn remove(&mut self, slot: PeerSlot) {
        let Some(peer) = self.peers[slot.index()].take() else { return };
        self.by_id.remove(&peer.session.protection.id);
        self.forget_address(&peer.session.address, slot);
        self.wake[slot.index()] = NEVER;
        self.free.push(slot);
    }

    pub(super) fn record_move(&mut self, slot: PeerSlot, from: &Address, to: Address) {
        self.forget_address(from, slot);
        self.by_address.insert(to, slot);
    }

    fn forget_address(&mut self, address: &Address, slot: PeerSlot) {
        if self.with_address(address) == Some(slot) {
            self.by_address.remove(address);
        }
    }

    fn capacity(&self) -> usize {
        self.max_peers * 2
    }

    fn peer_at(&self, address: &Address) -> Option<&Peer> {
        self.at(self.with_address(address)?)
    }
}

impl Sessions for Slots {
    fn has_room_for(&self, address: &Address) -> bool {
        let replaces = || self.peer_at(address).is_some_and(|peer| !peer.is_gone());
        self.present < self.max_peers || (self.present < self.capacity() && replaces())
    }

    fn has_session(&self, address: &Address, nonce: &ClientNonce) -> bool {
        self.peer_at(address).is_some_and(|peer| peer.nonce == *nonce)
    }

    fn uses(&self, id: ConnectionId) -> bool {
        self.by_id.contains_key(&id)
    }
}

/// The server draws connection ids at random, so nobody can make them collide, and one
/// multiplication to spread them over 64 bits is hash enough.
#[derive(Default)]
struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    #[inline]
    fn write_u32(&mut self, id: u32) {
        self.0 = (self.0 ^ u64::from(id)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
