//! The server's table of peers, and the generational handles into it.

use std::collections::{BTreeMap, HashMap, VecDeque};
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
    /// Whether a client may ask for a seat while the server is full.
    holds_seats: bool,
    /// The slots that are kept for peers that have left, and until when.
    held: BTreeMap<PeerSlot, (PeerId, Time)>,
    /// No held seat expires earlier.
    next_expiry: Time,
}

impl Slots {
    pub(super) fn new(max_peers: usize, holds_seats: bool) -> Self {
        Self {
            holds_seats,
            held: BTreeMap::new(),
            next_expiry: NEVER,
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

    /// Whether a new player would find a place.
    pub(super) fn has_free_place(&self) -> bool {
        self.free_places() > 0
    }

    /// Whether a client at `address` would find a place. It may take its own old one, which
    /// is that of its address or of the peer that it `resumes`.
    pub(super) fn has_place_for(&self, address: &Address, resumes: Option<PeerId>) -> bool {
        let replaces = || {
            self.peer_at(address).is_some_and(|peer| !peer.is_gone())
                || resumes.is_some_and(|peer| self.is_present(peer))
        };
        self.has_free_place() || (self.present + self.held.len() < self.capacity() && replaces())
    }

    /// Whether a peer has yet to leave, whether or not the game knows of it.
    pub(super) fn is_present(&self, id: PeerId) -> bool {
        self.at(id.slot()).is_some_and(|peer| peer.id == id && !peer.is_gone())
    }

    /// The peer that has a slot, or for which it is held.
    pub fn seat_holder(&self, slot: PeerSlot) -> Option<PeerId> {
        self.at(slot).map(|peer| peer.id).or_else(|| Some(self.held.get(&slot)?.0))
    }

    pub fn is_seat_held(&self, id: PeerId) -> bool {
        self.held.get(&id.slot()).is_some_and(|&(holder, _)| holder == id)
    }

    /// Keeps the slot of a peer that is gone. Its connection says its last from another, if there is one.
    pub(super) fn hold_seat(&mut self, id: PeerId, until: Time) {
        self.ready.retain(|&slot| slot != id.slot());
        if let Some(mut peer) = self.take(id.slot()).filter(|peer| !peer.is_finished())
            && let Some(spare) = self.unused_slot()
        {
            (peer.id, peer.is_queued) = (PeerId { slot: spare.0, generation: 0 }, false);
            self.by_address.entry(peer.session.address).or_insert(spare);
            self.put(spare, peer);
        }
        self.held.insert(id.slot(), (id, until));
        self.next_expiry = self.next_expiry.min(until);
    }

    pub(super) fn release_seat(&mut self, slot: PeerSlot) {
        self.free.extend(self.held.remove(&slot).map(|_| slot));
    }

    #[inline]
    pub(super) fn expired_seat(&mut self, now: Time) -> Option<PeerId> {
        if now < self.next_expiry {
            return None;
        }
        let first = self.held.values().copied().min_by_key(|&(_, until)| until);
        self.next_expiry = first.map_or(NEVER, |(_, until)| until);
        first.filter(|&(_, until)| until <= now).map(|(id, _)| id)
    }

    /// Every slot's peer, with the time at which it next needs a transmit poll.
    #[cfg(feature = "parallel")]
    pub(super) fn with_wake_times(
        &mut self,
    ) -> impl DoubleEndedIterator<Item = (Option<&mut Peer>, &mut Time)> + ExactSizeIterator {
        self.peers.iter_mut().map(Option::as_deref_mut).zip(&mut self.wake)
    }

    fn unused_slot(&mut self) -> Option<PeerSlot> {
        if self.free.is_empty() && self.len() < self.capacity() {
            self.free.push(PeerSlot::at(self.len()));
            self.peers.push(None);
            self.generations.push(0);
            self.wake.push(NEVER);
        }
        self.free.pop()
    }

    fn put(&mut self, slot: PeerSlot, peer: Box<Peer>) {
        self.by_id.insert(peer.session.protection.id, slot);
        self.peers[slot.index()] = Some(peer);
        self.wake[slot.index()] = Time::ZERO;
    }

    fn take(&mut self, slot: PeerSlot) -> Option<Box<Peer>> {
        let peer = self.peers[slot.index()].take()?;
        self.by_id.remove(&peer.session.protection.id);
        self.forget_address(&peer.session.address, slot);
        self.wake[slot.index()] = NEVER;
        Some(peer)
    }

    /// Adds a peer, in a held `seat` or else where [`Self::has_place_for`] has found room.
    pub(super) fn insert(
        &mut self,
        seat: Option<PeerSlot>,
        make: impl FnOnce(PeerId) -> Peer,
    ) -> PeerId {
        let slot = seat.inspect(|seat| _ = self.held.remove(seat)).or_else(|| self.unused_slot());
        let slot = slot.unwrap_or_else(|| {
            let lingerer = self.iter().find(|peer| peer.is_gone()).map(|peer| peer.id.slot());
            let slot = lingerer.expect("fewer peers are present than there are slots");
            self.take(slot);
            slot
        });
        self.generations[slot.index()] = self.generations[slot.index()].wrapping_add(1);
        let id = PeerId { slot: slot.0, generation: self.generations[slot.index()] };
        let peer = make(id);
        self.by_address.insert(peer.session.address, slot);
        self.put(slot, Box::new(peer));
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
        if self.take(slot).is_some() {
            self.free.push(slot);
        }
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
        self.holds_seats || self.has_place_for(address, None)
    }

    fn free_places(&self) -> usize {
        self.max_peers.saturating_sub(self.present + self.held.len())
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
