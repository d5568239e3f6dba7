//! A listener's pending connections, and the order in which it answers and reports them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::pending::PendingConnection;
use crate::Time;
use crate::transport::{Address, ConnectionId, Reject};

#[derive(Default)]
pub(super) struct PendingTable {
    entries: BTreeMap<ConnectionId, Box<PendingConnection>>,
    /// Those with a reply due.
    due: VecDeque<ConnectionId>,
    /// Those of whom the game has yet to hear.
    unreported: VecDeque<ConnectionId>,
}

impl PendingTable {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn contains(&self, id: ConnectionId) -> bool {
        self.entries.contains_key(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &PendingConnection> {
        self.entries.values().map(Box::as_ref)
    }

    pub fn get(&self, id: ConnectionId) -> Option<&PendingConnection> {
        self.entries.get(&id).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut PendingConnection> {
        self.entries.get_mut(&id).map(Box::as_mut)
    }

    /// The one with this id, if it is at this address.
    pub fn at(&mut self, id: ConnectionId, address: Address) -> Option<&mut PendingConnection> {
        self.get_mut(id).filter(|pending| pending.handshake.address == address)
    }

    pub fn find_mut(
        &mut self,
        is_wanted: impl Fn(&PendingConnection) -> bool,
    ) -> Option<&mut PendingConnection> {
        self.entries.values_mut().map(Box::as_mut).find(|pending| is_wanted(pending))
    }

    /// How many places on the server are being kept for them.
    pub fn held_places(&self, now: Time) -> usize {
        self.iter().filter(|pending| pending.holds_place(now)).count()
    }

    pub fn insert(&mut self, pending: PendingConnection) -> ConnectionId {
        let id = pending.id();
        self.entries.insert(id, Box::new(pending));
        id
    }

    /// Its id stays in the queues until the next [`Self::retain`].
    pub fn remove(&mut self, id: ConnectionId) -> Option<Box<PendingConnection>> {
        self.entries.remove(&id)
    }

    pub fn retain(&mut self, keep: impl Fn(&PendingConnection) -> bool) {
        self.entries.retain(|_, pending| keep(pending));
        self.due.retain(|id| self.entries.contains_key(id));
        self.unreported.retain(|id| self.entries.contains_key(id));
    }

    /// In a full table, drops an entry that lingers, or else one of the host that holds the most,
    /// so that no host can keep another out. An unproven address counts for no host.
    pub fn make_room(
        &mut self,
        now: Time,
        newcomer: &Address,
        capacity: usize,
    ) -> Result<(), Reject> {
        if self.len() < capacity {
            return Ok(());
        }
        let origin = |pending: &PendingConnection| pending.handshake.address.origin();
        let mut shares = BTreeMap::from([(newcomer.origin(), 1)]);
        for pending in self.iter() {
            *shares.entry(origin(pending)).or_insert(0) += usize::from(pending.is_proven);
        }
        let loser = self
            .iter()
            .filter(|it| it.is_lingering(now) || shares[&origin(it)] > shares[&newcomer.origin()])
            .max_by_key(|it| (it.is_lingering(now), shares[&origin(it)], Reverse(it.serial)));
        let serial = loser.ok_or(Reject::Overloaded)?.serial;
        self.retain(|pending| pending.serial != serial);
        Ok(())
    }

    pub fn owe_reply(&mut self, id: ConnectionId) {
        if let Some(pending) = self.entries.get_mut(&id)
            && !std::mem::replace(&mut pending.is_reply_due, true)
        {
            self.due.push_back(id);
        }
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn next_due(&mut self) -> Option<ConnectionId> {
        self.due.pop_front()
    }

    pub fn report(&mut self, id: ConnectionId) {
        self.unreported.push_back(id);
    }

    pub fn cancel_report(&mut self, id: ConnectionId) {
        self.unreported.retain(|&other| other != id);
    }

    #[inline]
    pub fn next_unreported(&mut self) -> Option<ConnectionId> {
        self.unreported.pop_front()
    }
}
