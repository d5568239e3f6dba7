//! The server's side of the handshake.
//!
//! ```text
//! hello               ->
//!                     <-  challenge, or refusal      no state and no public-key work so far
//! hello with cookie   ->
//!                     <-  welcome                    a pending connection, in a bounded table
//! join (credential)   ->
//!                     <-  wait, accept or refuse
//! ```

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sendtable_schema::Side;

use super::cookie::CookieJar;
use super::offer::{Choice, Offer};
use super::packets::{
    self, BadHello, CHALLENGE_BYTES, FORGOTTEN_BYTES, HELLO_FORMAT, Hello, SessionParams,
};
use super::pending::PendingConnection;
use super::replies::ReplyQueue;
use crate::Time;
use crate::transport::control::PacketProtection;
use crate::transport::crypto::Entropy;
use crate::transport::crypto::Keys;
use crate::transport::crypto::noise;
use crate::transport::packet::ClientNonce;
use crate::transport::session::{HandshakeResult, Tally};
use crate::transport::{Address, ConnectionId, Refusal, Reject, SecretKey, Transmit};

const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

/// What the listener must know about the established sessions.
pub(crate) trait Sessions {
    /// Whether a client at `address` may find a place, and so is worth a handshake.
    fn has_room_for(&self, address: &Address) -> bool;
    fn has_session(&self, address: &Address, nonce: &ClientNonce) -> bool;
    fn uses(&self, id: ConnectionId) -> bool;
}

pub(crate) struct ListenerConfig {
    /// `None` switches encryption off.
    pub key: Option<SecretKey>,
    pub offer: Offer,
    pub max_pending: usize,
    pub admission_timeout: Duration,
}

pub(crate) struct Listener {
    config: ListenerConfig,
    pub entropy: Entropy,
    cookies: CookieJar,
    replies: ReplyQueue,
    pending_connections: BTreeMap<ConnectionId, Box<PendingConnection>>,
    /// Pending connections with a reply due.
    due: VecDeque<ConnectionId>,
    /// Pending connections of whom the game has yet to hear.
    unreported: VecDeque<ConnectionId>,
    next_serial: u64,
    next_sweep: Time,
    /// How many handshakes have cost state and public-key work.
    pub handshakes: u64,
    pub refusals: u64,
}

impl Listener {
    pub fn new(config: ListenerConfig, mut entropy: Entropy) -> Self {
        Self {
            config,
            cookies: CookieJar::new(&mut entropy),
            replies: ReplyQueue::new(entropy.u64()),
            entropy,
            pending_connections: BTreeMap::new(),
            due: VecDeque::new(),
            unreported: VecDeque::new(),
            next_serial: 0,
            next_sweep: Time::ZERO,
            handshakes: 0,
            refusals: 0,
        }
    }

    pub fn pending_count(&self) -> usize {
        self.pending_connections.len()
    }

    /// Whether a client at `address` waits for the game's decision.
    pub fn is_asked_by(&self, address: &Address) -> bool {
        self.pending_connections.values().any(|a| a.is_asking() && a.handshake.address == *address)
    }

    pub fn handle_hello(
        &mut self,
        now: Time,
        from: Address,
        datagram: &[u8],
        sessions: &impl Sessions,
    ) -> Result<(), Reject> {
        let hello = match Hello::read(datagram) {
            Ok(hello) => hello,
            Err(BadHello::Malformed) => return Err(Reject::Malformed),
            Err(BadHello::OtherFormat(nonce)) => {
                let format = HELLO_FORMAT.into();
                let refusal = Refusal::OtherFormat { oldest: format, newest: format };
                return self.refuse_hello(from, &nonce, &refusal);
            }
        };
        if sessions.has_session(&from, &hello.nonce) {
            return Err(Reject::Replayed);
        }
        let choice = match self.screen(&hello, &from, sessions) {
            Ok(choice) => choice,
            Err(refusal) => return self.refuse_hello(from, &hello.nonce, &refusal),
        };
        let subject = &datagram[..hello.prologue.len() + hello.ephemeral.len()];
        if let Err(cookie) = self.cookies.check(now, &from, subject, &hello.cookie.0) {
            return self.reply(from, |out| packets::write_challenge(&hello.nonce, &cookie, out));
        }

        let mut known = self.pending_connections.iter_mut();
        let id = match known.find(|(_, a)| a.nonce == hello.nonce && a.handshake.address == from) {
            Some((&id, pending)) => {
                pending.handshake.received.add(datagram.len());
                id
            }
            None => {
                self.make_room(now, &from)?;
                let id = self.unused_id(sessions);
                self.welcome(now, from, &hello, id, choice, datagram.len())
                    .ok_or(Reject::Malformed)?;
                id
            }
        };
        self.owe_reply(id);
        Ok(())
    }

    /// Takes a control packet whose id belongs to no session, and returns whether it completed a
    /// credential.
    pub fn handle_join(
        &mut self,
        now: Time,
        from: Address,
        id: ConnectionId,
        datagram: &mut [u8],
    ) -> Result<bool, Reject> {
        let pending = self.pending_connections.get_mut(&id);
        let Some(pending) = pending.filter(|pending| pending.handshake.address == from) else {
            if datagram.len() > FORGOTTEN_BYTES {
                self.reply(from, |out| packets::write_forgotten(id, out))?;
            }
            return Err(Reject::UnknownSession);
        };
        let is_complete = pending.read_join(now, datagram)?;
        if !pending.is_welcomed() {
            self.owe_reply(id);
        }
        Ok(is_complete)
    }

    /// Puts a pending connection in line for [`Self::poll_pending`].
    pub fn report(&mut self, id: ConnectionId) {
        self.unreported.push_back(id);
    }

    #[inline]
    pub fn poll_pending(&mut self) -> Option<&mut PendingConnection> {
        let id = self.unreported.pop_front()?;
        self.pending(id)
    }

    /// A pending connection that waits for a decision.
    pub fn pending(&mut self, id: ConnectionId) -> Option<&mut PendingConnection> {
        self.pending_connections.get_mut(&id).map(Box::as_mut).filter(|pending| pending.is_asking())
    }

    /// The pending connection with this serial number, if it waits for a decision.
    pub fn find(&self, serial: u64) -> Option<ConnectionId> {
        let mut all = self.pending_connections.iter();
        all.find(|(_, pending)| pending.serial == serial && pending.is_asking()).map(|(&id, _)| id)
    }

    /// Hands a pending connection over. Earlier handshakes from its address are dropped, so that one of
    /// their packets, arriving late, cannot replace the newer session.
    pub fn take(&mut self, id: ConnectionId) -> Option<Box<PendingConnection>> {
        let taken = self.pending_connections.remove(&id)?;
        self.retain(|other| {
            other.handshake.address != taken.handshake.address || other.serial > taken.serial
        });
        Some(taken)
    }

    pub fn refuse(&mut self, id: ConnectionId, refusal: &Refusal) {
        if let Some(pending) = self.pending(id) {
            tracing::debug!(address = %pending.handshake.address, %refusal, "refused a client");
            pending.refuse(refusal);
            self.refusals += 1;
            self.unreported.retain(|&other| other != id);
            self.owe_reply(id);
        }
    }

    #[inline]
    pub fn poll_transmit(&mut self, now: Time, out: &mut [u8]) -> Option<Transmit> {
        if self.pending_connections.is_empty() && self.replies.is_empty() {
            return None;
        }
        if now >= self.next_sweep {
            self.sweep(now);
        }
        let Some(id) = self.due.pop_front() else { return self.replies.pop(out) };
        let pending = self.pending_connections.get_mut(&id)?;
        Some(Transmit { to: pending.handshake.address, len: pending.write_reply(out) })
    }

    pub fn has_replies(&self) -> bool {
        !self.replies.is_empty() || !self.due.is_empty()
    }

    pub fn next_deadline(&self) -> Option<Time> {
        if self.has_replies() {
            return Some(Time::ZERO);
        }
        (!self.pending_connections.is_empty()).then_some(self.next_sweep)
    }

    /// Forgets the pending connections for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(&PendingConnection) -> bool) {
        self.pending_connections.retain(|_, pending| keep(pending));
        self.due.retain(|id| self.pending_connections.contains_key(id));
        self.unreported.retain(|id| self.pending_connections.contains_key(id));
    }

    /// The checks that need no state. A lasting mismatch is reported before a passing one.
    fn screen(
        &self,
        hello: &Hello<'_>,
        from: &Address,
        sessions: &impl Sessions,
    ) -> Result<Choice, Refusal> {
        let choice = self.config.offer.choose(hello)?;
        match (hello.is_encrypted, self.config.key.is_some()) {
            (false, true) => Err(Refusal::EncryptionRequired),
            (true, false) => Err(Refusal::EncryptionUnavailable),
            _ if !sessions.has_room_for(from) => Err(Refusal::Full),
            _ => Ok(choice),
        }
    }

    fn refuse_hello(
        &mut self,
        to: Address,
        nonce: &ClientNonce,
        refusal: &Refusal,
    ) -> Result<(), Reject> {
        tracing::trace!(address = %to, %refusal, "refused a hello");
        self.refusals += 1;
        self.reply(to, |out| packets::write_refusal(nonce, refusal, out))
    }

    fn reply(&mut self, to: Address, write: impl FnOnce(&mut [u8]) -> usize) -> Result<(), Reject> {
        if self.replies.push(to, write) { Ok(()) } else { Err(Reject::Overloaded) }
    }

    fn owe_reply(&mut self, id: ConnectionId) {
        if let Some(pending) = self.pending_connections.get_mut(&id)
            && !std::mem::replace(&mut pending.is_reply_due, true)
        {
            self.due.push_back(id);
        }
    }

    /// In a full table, drops an entry that lingers, or else one of the host that holds the most,
    /// so that no host can keep another out.
    fn make_room(&mut self, now: Time, newcomer: &Address) -> Result<(), Reject> {
        if self.pending_connections.len() < self.config.max_pending {
            return Ok(());
        }
        let origin = |pending: &PendingConnection| pending.handshake.address.origin();
        let mut shares = BTreeMap::from([(newcomer.origin(), 1)]);
        for pending in self.pending_connections.values() {
            *shares.entry(origin(pending)).or_insert(0_usize) += 1;
        }
        let loser = self
            .pending_connections
            .values()
            .filter(|a| a.is_lingering(now) || shares[&origin(a)] > shares[&newcomer.origin()])
            .max_by_key(|a| (a.is_lingering(now), shares[&origin(a)], std::cmp::Reverse(a.serial)));
        let serial = loser.ok_or(Reject::Overloaded)?.serial;
        self.retain(|pending| pending.serial != serial);
        Ok(())
    }

    fn unused_id(&mut self, sessions: &impl Sessions) -> ConnectionId {
        loop {
            let id = ConnectionId::from_bytes(self.entropy.bytes());
            if !sessions.uses(id) && !self.pending_connections.contains_key(&id) {
                return id;
            }
        }
    }

    fn welcome(
        &mut self,
        now: Time,
        address: Address,
        hello: &Hello<'_>,
        id: ConnectionId,
        choice: Choice,
        hello_bytes: usize,
    ) -> Option<()> {
        self.handshakes += 1;
        let (mut welcome, payload) =
            (Vec::new(), SessionParams { id, choice: choice.to_bits() }.to_bytes());
        let keys = if let Some(key) = &self.config.key {
            let Hello { prologue, ephemeral, .. } = hello;
            noise::respond(key, prologue, ephemeral, &payload, &mut self.entropy, &mut welcome)?
        } else {
            welcome.extend(payload);
            Keys::checked(&hello.nonce, id, Side::Server)
        };
        // The cookie proves an earlier hello and its challenge, which were counted for nobody.
        let (mut sent, mut received) = (Tally::default(), Tally::default());
        sent.add(CHALLENGE_BYTES);
        received.add(hello_bytes);
        received.add(hello_bytes);
        let protection = PacketProtection::new(id, keys);
        let handshake =
            HandshakeResult { protection, address, choice, round_trip: None, sent, received };
        let pending =
            PendingConnection::new(now, handshake, hello.nonce, self.next_serial, welcome);
        self.next_serial += 1;
        self.pending_connections.insert(id, Box::new(pending));
        Some(())
    }

    fn sweep(&mut self, now: Time) {
        self.next_sweep = now + SWEEP_INTERVAL;
        let limit = self.config.admission_timeout;
        self.retain(|pending| !pending.has_expired(now, limit));
        let overdue = self.pending_connections.iter().filter(|(_, a)| a.is_overdue(now, limit));
        for id in overdue.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.refuse(id, &Refusal::Undecided);
        }
    }
}
