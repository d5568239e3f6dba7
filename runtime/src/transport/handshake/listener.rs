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
//!
//! A hello of format 2 needs no cookie while a budget for such handshakes lasts. Its address is then
//! unproven until its join, so until that it gets one welcome for each hello and nothing else happens.

use std::time::Duration;

use super::cookie::CookieJar;
use super::offer::{Choice, Offer};
use super::packets::{
    self, BadHello, CHALLENGE_BYTES, FORGOTTEN_BYTES, HELLO_FORMAT, Hello, SessionParams,
    SessionTerms,
};
use super::pending::PendingConnection;
use super::pending_table::PendingTable;
use super::replies::ReplyQueue;
use super::reset::ResetKey;
use super::resumption::{Ticket, Tickets};
use super::welcome::Welcome;
use crate::Time;
use crate::connection::PacketFormat;
use crate::transport::control::PacketProtection;
use crate::transport::crypto::Entropy;
use crate::transport::data_header::DataHeader;
use crate::transport::packet::{ClientNonce, PacketKind};
use crate::transport::session::{HandshakeResult, Tally};
use crate::transport::{Address, ConnectionId, Refusal, Reject, SecretKey, Transmit};

const SWEEP_INTERVAL: Duration = Duration::from_millis(250);
/// Hellos with no cookie get a handshake this often, and this many at once.
const UNPROVEN_INTERVAL: Duration = Duration::from_millis(10);
const UNPROVEN_BURST: u32 = 16;

/// What the listener must know about the established sessions.
pub(crate) trait Sessions {
    /// Whether a client at `address` may find a place, and so is worth a handshake.
    fn has_room_for(&self, address: &Address) -> bool;
    fn free_places(&self) -> usize;
    fn has_session(&self, address: &Address, nonce: &ClientNonce) -> bool;
    fn uses(&self, id: ConnectionId) -> bool;
}

pub(crate) struct ListenerConfig {
    /// `None` switches encryption off.
    pub key: Option<SecretKey>,
    /// Whether it would be the same after a restart.
    pub has_lasting_key: bool,
    /// Whether anyone may join while there is room, so that a welcome can promise a place.
    pub is_open: bool,
    pub always_challenges: bool,
    /// How many sessions that have ended can be resumed.
    pub max_ended_tickets: usize,
    pub offer: Offer,
    pub max_pending: usize,
    pub admission_timeout: Duration,
}

pub(crate) struct Listener {
    config: ListenerConfig,
    pub entropy: Entropy,
    cookies: CookieJar,
    replies: ReplyQueue,
    reset_key: ResetKey,
    pub tickets: Tickets,
    /// When the unproven handshakes so far will have been paid for.
    unproven_paid_at: Time,
    table: PendingTable,
    next_serial: u64,
    next_sweep: Time,
    /// How many handshakes have cost state and public-key work.
    pub handshakes: u64,
    pub refusals: u64,
}

impl Listener {
    pub fn new(config: ListenerConfig, mut entropy: Entropy) -> Self {
        Self {
            reset_key: ResetKey::new(config.key.as_ref()),
            tickets: Tickets::new(config.max_ended_tickets),
            unproven_paid_at: Time::ZERO,
            config,
            cookies: CookieJar::new(&mut entropy),
            replies: ReplyQueue::new(entropy.u64()),
            entropy,
            table: PendingTable::default(),
            next_serial: 0,
            next_sweep: Time::ZERO,
            handshakes: 0,
            refusals: 0,
        }
    }

    pub fn pending_count(&self) -> usize {
        self.table.len()
    }

    /// Whether a client at `address` waits for the game's decision, or has been promised a place.
    pub fn is_asked_by(&self, address: &Address) -> bool {
        self.table.iter().any(|it| it.needs_stream() && it.handshake.address == *address)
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
        let choice = match self.screen(now, &hello, &from, sessions) {
            Ok(choice) => choice,
            Err(refusal) => return self.refuse_hello(from, &hello.nonce, &refusal),
        };
        let subject = &datagram[..hello.prologue.len() + hello.ephemeral.len()];
        let proof = self.cookies.check(now, &from, subject, &hello.cookie.0);
        if let Err(cookie) = proof
            && !(choice.format >= PacketFormat::V2 && self.take_unproven_turn(now))
        {
            return self.reply(from, |out| packets::write_challenge(&hello.nonce, &cookie, out));
        }

        let known =
            self.table.find_mut(|it| it.nonce == hello.nonce && it.handshake.address == from);
        let id = match known {
            Some(pending) => {
                pending.handshake.received.add(datagram.len());
                pending.is_proven |= proof.is_ok();
                pending.id()
            }
            None => {
                self.table.make_room(now, &from, self.config.max_pending)?;
                let mut pending =
                    self.welcome(now, from, &hello, choice, sessions).ok_or(Reject::Malformed)?;
                let HandshakeResult { sent, received, .. } = &mut pending.handshake;
                received.add(datagram.len());
                if proof.is_ok() {
                    // The cookie proves an earlier hello and its challenge, which were counted for nobody.
                    received.add(datagram.len());
                    sent.add(CHALLENGE_BYTES);
                    pending.is_proven = true;
                }
                self.table.insert(pending)
            }
        };
        self.table.owe_reply(id);
        Ok(())
    }

    /// Takes a data packet whose id belongs to no session, and returns whether it stands in for a
    /// join.
    pub fn handle_data(
        &mut self,
        now: Time,
        from: Address,
        id: ConnectionId,
        datagram: &[u8],
    ) -> bool {
        if let Some(pending) = self.table.at(id, from) {
            let is_join = pending.read_data(now, datagram);
            self.check_ticket(id);
            return is_join;
        }
        if DataHeader::of(datagram)
            .is_some_and(|it| it.format() >= PacketFormat::V2 && datagram.len() > it.len())
        {
            _ = self.reply(from, |out| packets::write_forgotten(id, out));
        }
        false
    }

    /// Proves to a client that its session is forgotten, if it is.
    pub fn handle_inquiry(
        &mut self,
        from: Address,
        datagram: &[u8],
        sessions: &impl Sessions,
    ) -> Result<(), Reject> {
        let (id, nonce) = ConnectionId::of_datagram(datagram)
            .zip(packets::read_inquiry_or_reset(datagram))
            .ok_or(Reject::Malformed)?;
        if sessions.uses(id) || self.table.contains(id) {
            return Err(Reject::Replayed);
        }
        let token = self.reset_key.token(id, &ClientNonce(nonce));
        self.reply(from, |out| {
            packets::write_inquiry_or_reset(PacketKind::Reset, id, &token.0, out)
        })
    }

    /// Takes a control packet whose id belongs to no session, and returns whether it completed a
    /// join.
    pub fn handle_join(
        &mut self,
        now: Time,
        from: Address,
        id: ConnectionId,
        datagram: &mut [u8],
    ) -> Result<bool, Reject> {
        let Some(pending) = self.table.at(id, from) else {
            if datagram.len() > FORGOTTEN_BYTES {
                self.reply(from, |out| packets::write_forgotten(id, out))?;
            }
            return Err(Reject::UnknownSession);
        };
        let is_complete = pending.read_join(now, datagram)?;
        if !pending.is_welcomed() {
            self.table.owe_reply(id);
        }
        self.check_ticket(id);
        Ok(is_complete)
    }

    /// Whether all of the `free_places` are kept for others than this client.
    pub fn is_held_back(&self, now: Time, id: ConnectionId, free_places: usize) -> bool {
        let is_promised = self.table.get(id).is_some_and(|it| it.is_promised);
        !is_promised && (1..=self.table.held_places(now)).contains(&free_places)
    }

    /// Puts a pending connection in line for [`Self::poll_pending`].
    pub fn report(&mut self, id: ConnectionId) {
        self.table.report(id);
    }

    #[inline]
    pub fn poll_pending(&mut self) -> Option<&mut PendingConnection> {
        let id = self.table.next_unreported()?;
        self.pending(id)
    }

    /// A pending connection that waits for a decision.
    pub fn pending(&mut self, id: ConnectionId) -> Option<&mut PendingConnection> {
        self.table.get_mut(id).filter(|pending| pending.is_asking())
    }

    /// The pending connection with this serial number, if it waits for a decision.
    pub fn find(&self, serial: u64) -> Option<ConnectionId> {
        self.table
            .iter()
            .find(|it| it.serial == serial && it.is_asking())
            .map(PendingConnection::id)
    }

    /// Hands a pending connection over. Earlier handshakes from its address are dropped, so that one of
    /// their packets, arriving late, cannot replace the newer session.
    pub fn take(&mut self, id: ConnectionId) -> Option<Box<PendingConnection>> {
        let taken = self.table.remove(id)?;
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
            self.table.cancel_report(id);
            self.table.owe_reply(id);
        }
    }

    #[inline]
    pub fn poll_transmit(&mut self, now: Time, out: &mut [u8]) -> Option<Transmit> {
        if self.table.is_empty() && self.replies.is_empty() {
            return None;
        }
        if now >= self.next_sweep {
            self.sweep(now);
        }
        let Some(id) = self.table.next_due() else { return self.replies.pop(out) };
        let pending = self.table.get_mut(id)?;
        Some(Transmit { to: pending.handshake.address, len: pending.write_reply(out) })
    }

    pub fn has_replies(&self) -> bool {
        !self.replies.is_empty() || self.table.has_due()
    }

    pub fn next_deadline(&self) -> Option<Time> {
        if self.has_replies() {
            return Some(Time::ZERO);
        }
        (!self.table.is_empty()).then_some(self.next_sweep)
    }

    /// Forgets the pending connections for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(&PendingConnection) -> bool) {
        self.table.retain(keep);
    }

    /// Finds whom a client resumes, once its join is complete. The ticket lasts until it is admitted.
    fn check_ticket(&mut self, id: ConnectionId) {
        if let Some(pending) = self.table.get_mut(id).filter(|it| it.is_asking())
            && let Some(ticket) = pending.claimed_ticket.take()
        {
            pending.resumes = self.tickets.session(ticket);
        }
    }

    fn ticket_of(&self, now: Time, hello: &Hello<'_>, choice: Choice) -> Option<Ticket> {
        let (id, _) = hello.extensions.resumption.filter(|_| choice.format >= PacketFormat::V2)?;
        self.tickets.get(now, id)
    }

    /// Whether a hello may go without a cookie. Such handshakes get half of the table, and push
    /// nobody out of it.
    fn take_unproven_turn(&mut self, now: Time) -> bool {
        let paid_at = self.unproven_paid_at.max(now) + UNPROVEN_INTERVAL;
        let has_turn = !self.config.always_challenges
            && paid_at <= now + UNPROVEN_INTERVAL * UNPROVEN_BURST
            && self.table.len() < self.config.max_pending / 2;
        if has_turn {
            self.unproven_paid_at = paid_at;
        }
        has_turn
    }

    /// The checks that need no state. A lasting mismatch is reported before a passing one.
    fn screen(
        &self,
        now: Time,
        hello: &Hello<'_>,
        from: &Address,
        sessions: &impl Sessions,
    ) -> Result<Choice, Refusal> {
        let choice = self.config.offer.choose(hello)?;
        match (hello.is_encrypted, self.config.key.is_some()) {
            (false, true) => Err(Refusal::EncryptionRequired),
            (true, false) => Err(Refusal::EncryptionUnavailable),
            // The session that it resumes may be what fills the server.
            _ if !sessions.has_room_for(from) && self.ticket_of(now, hello, choice).is_none() => {
                Err(Refusal::Full)
            }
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

    fn unused_id(&mut self, sessions: &impl Sessions) -> ConnectionId {
        loop {
            let id = ConnectionId::from_bytes(self.entropy.bytes());
            if !sessions.uses(id) && !self.table.contains(id) {
                return id;
            }
        }
    }

    fn welcome(
        &mut self,
        now: Time,
        address: Address,
        hello: &Hello<'_>,
        choice: Choice,
        sessions: &impl Sessions,
    ) -> Option<PendingConnection> {
        self.handshakes += 1;
        let id = self.unused_id(sessions);
        // Forged hellos can hold half of the free places, and none against a client that waits.
        let is_promised = hello.extensions.takes_promise
            && self.config.is_open
            && choice.format >= PacketFormat::V2
            && 2 * (self.table.held_places(now) + 1) <= sessions.free_places()
            && !self.table.iter().any(|pending| pending.is_asking());
        let terms = (choice.format >= PacketFormat::V2).then(|| SessionTerms {
            is_promised,
            has_lasting_key: self.config.has_lasting_key,
            reset_token: self.reset_key.token(id, &hello.nonce),
        });
        let (params, ticket) = (
            SessionParams { id, choice: choice.to_bits(), terms },
            self.ticket_of(now, hello, choice),
        );
        let Welcome { body, keys, ticket, resumes } = Welcome::new(
            hello,
            choice,
            params,
            self.config.key.as_ref(),
            ticket,
            &mut self.entropy,
        )?;

        let (protection, [sent, received]) =
            (PacketProtection::new(id, keys), [Tally::default(); 2]);
        let handshake = HandshakeResult {
            protection,
            address,
            choice,
            ticket,
            round_trip: None,
            sent,
            received,
        };
        let mut pending =
            PendingConnection::new(now, handshake, hello.nonce, self.next_serial, body);
        (pending.is_promised, pending.claimed_ticket) = (is_promised, resumes);
        self.next_serial += 1;
        Some(pending)
    }

    fn sweep(&mut self, now: Time) {
        self.next_sweep = now + SWEEP_INTERVAL;
        let limit = self.config.admission_timeout;
        self.retain(|pending| !pending.has_expired(now, limit));
        let overdue = self.table.iter().filter(|pending| pending.is_overdue(now, limit));
        for id in overdue.map(PendingConnection::id).collect::<Vec<_>>() {
            self.refuse(id, &Refusal::Undecided);
        }
    }
}
