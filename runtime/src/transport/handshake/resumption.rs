//! Resuming a session: what a client keeps for that, and what its server does.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use crate::Time;
use crate::connection::ByteReader;
use crate::transport::PublicKey;
use crate::transport::crypto::MacKey;

const TOKEN_FORMAT: u8 = 1;

/// The secret with which one session can be resumed, once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket(pub(super) [u8; 32]);

/// What a hello names a [`Ticket`] by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TicketId(pub(super) [u8; 16]);

impl Ticket {
    pub(super) fn id(&self) -> TicketId {
        TicketId(MacKey::new(&self.0).sign(&[b"ticket"]))
    }
}

/// Proof that its holder was the client of one session, for [`Client::resume`](crate::Client::resume).
///
/// It works once, and only on the running server that had the session. Keep it as secret as a
/// credential.
#[derive(Clone, PartialEq, Eq)]
pub struct ResumeToken {
    pub(super) server_key: PublicKey,
    pub(super) ticket: Ticket,
}

impl ResumeToken {
    /// The token as bytes, for a game that resumes after its own restart.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&[TOKEN_FORMAT][..], &self.server_key.to_bytes(), &self.ticket.0].concat()
    }

    /// The token that [`Self::to_bytes`] gave, or `None` for any other length or format.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = ByteReader(bytes.strip_prefix(&[TOKEN_FORMAT])?);
        let token = Self {
            server_key: PublicKey::from_bytes(fields.array()?),
            ticket: Ticket(fields.array()?),
        };
        fields.0.is_empty().then_some(token)
    }
}

impl fmt::Debug for ResumeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResumeToken").field("server_key", &self.server_key).finish_non_exhaustive()
    }
}

/// The tickets that a server would take.
pub(crate) struct Tickets {
    entries: HashMap<TicketId, IssuedTicket>,
    by_session: HashMap<u64, TicketId>,
    /// The sessions that have ended, oldest first.
    ended: VecDeque<u64>,
    max_ended: usize,
}

struct IssuedTicket {
    ticket: Ticket,
    /// The server's name for the session.
    session: u64,
    expires: Option<Time>,
}

impl Tickets {
    pub(super) fn new(max_ended: usize) -> Self {
        Self {
            entries: HashMap::new(),
            by_session: HashMap::new(),
            ended: VecDeque::new(),
            max_ended,
        }
    }

    /// Its session must be passed to [`Self::expire`] or [`Self::revoke`] when it ends.
    pub fn issue(&mut self, ticket: Ticket, session: u64) {
        self.by_session.insert(session, ticket.id());
        self.entries.insert(ticket.id(), IssuedTicket { ticket, session, expires: None });
    }

    pub fn expire(&mut self, session: u64, at: Time) {
        let id = self.by_session.get(&session);
        let Some(entry) = id.and_then(|id| self.entries.get_mut(id)) else { return };
        entry.expires = Some(at);
        self.ended.push_back(session);
        if self.ended.len() > self.max_ended
            && let Some(oldest) = self.ended.pop_front()
        {
            self.revoke(oldest);
        }
    }

    /// Returns whether the session still had a ticket.
    pub fn revoke(&mut self, session: u64) -> bool {
        self.by_session.remove(&session).and_then(|id| self.entries.remove(&id)).is_some()
    }

    pub(super) fn session(&self, id: TicketId) -> Option<u64> {
        Some(self.entries.get(&id)?.session)
    }

    pub(super) fn get(&self, now: Time, id: TicketId) -> Option<Ticket> {
        Some(self.entries.get(&id).filter(|entry| entry.expires.is_none_or(|at| now < at))?.ticket)
    }
}
