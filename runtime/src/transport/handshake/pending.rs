//! A client that has been welcomed and has no place yet.

use std::time::Duration;

use super::join::{JoinBody, MAX_JOIN_BYTES};
use super::packets;
use super::resumption::TicketId;
use crate::Time;
use crate::transport::close_reason::CloseReason;
use crate::transport::control::{ControlPacket, piece_count, piece_range};
use crate::transport::packet::ClientNonce;
use crate::transport::session::HandshakeResult;
use crate::transport::{ConnectionId, Refusal, Reject};

/// A pending connection that has been silent for this long is forgotten.
const SILENCE: Duration = Duration::from_secs(5);

/// After this long, an unfinished handshake gives way to a new one when the table is full, and
/// loses the place that it was promised.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct PendingConnection {
    pub handshake: HandshakeResult,
    pub nonce: ClientNonce,
    /// Rises with each handshake that the server begins.
    pub serial: u64,
    /// Whether it has shown that it receives at its address, by a cookie or by a sealed packet.
    pub(super) is_proven: bool,
    pub(super) is_promised: bool,
    /// The ticket that its keys rest on, until it has shown that it has them.
    pub(super) claimed_ticket: Option<TicketId>,
    /// The session that it has resumed.
    pub resumes: Option<u64>,
    /// The messages that came with its credential.
    pub early_messages: Vec<Vec<u8>>,
    /// When the present stage began.
    since: Time,
    last_heard: Time,
    stage: HandshakeStage,
    pub(super) is_reply_due: bool,
}

enum HandshakeStage {
    /// Has been sent the welcome with this body, and has not yet sent its whole join.
    Welcomed {
        welcome: Vec<u8>,
        welcomes_sent: u32,
        join: Option<Pieces>,
    },
    /// Waits for the game.
    Asking {
        credential: Vec<u8>,
    },
    Refused {
        close_reason: Vec<u8>,
    },
}

struct Pieces {
    bytes: Vec<u8>,
    /// One bit for each piece that has yet to come.
    missing: u32,
}

impl PendingConnection {
    pub(super) fn new(
        now: Time,
        handshake: HandshakeResult,
        nonce: ClientNonce,
        serial: u64,
        welcome: Vec<u8>,
    ) -> Self {
        let stage = HandshakeStage::Welcomed { welcome, welcomes_sent: 0, join: None };
        Self {
            handshake,
            nonce,
            serial,
            is_proven: false,
            is_promised: false,
            claimed_ticket: None,
            resumes: None,
            early_messages: Vec::new(),
            since: now,
            last_heard: now,
            stage,
            is_reply_due: false,
        }
    }

    pub(super) fn id(&self) -> ConnectionId {
        self.handshake.protection.id
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.stage, HandshakeStage::Asking { .. })
    }

    pub(super) fn is_welcomed(&self) -> bool {
        matches!(self.stage, HandshakeStage::Welcomed { .. })
    }

    /// Whether a place is being kept for it.
    pub(super) fn holds_place(&self, now: Time) -> bool {
        self.is_promised && self.is_welcomed() && now - self.since < GRACE
    }

    /// Whether closing its stream would cost it a place or a decision.
    pub(super) fn needs_stream(&self) -> bool {
        self.is_asking() || (self.is_promised && self.is_welcomed())
    }

    /// Takes a data packet that has overtaken the join of a client that was promised a place, and
    /// returns whether it stands in for that.
    pub(super) fn read_data(&mut self, now: Time, datagram: &[u8]) -> bool {
        let is_join = self.is_promised && self.is_welcomed() && self.handshake.recognises(datagram);
        if is_join {
            self.note_reply(now);
            self.ask(now, Vec::new());
        }
        is_join
    }

    /// Notes a genuine packet.
    fn note_reply(&mut self, now: Time) {
        if matches!(self.stage, HandshakeStage::Welcomed { welcomes_sent: 1, join: None, .. }) {
            self.handshake.round_trip = Some(now - self.since);
        }
        (self.last_heard, self.is_proven) = (now, true);
    }

    fn ask(&mut self, now: Time, credential: Vec<u8>) {
        (self.stage, self.since) = (HandshakeStage::Asking { credential }, now);
    }

    /// Gives the credential away, once.
    pub fn take_credential(&mut self) -> Option<Vec<u8>> {
        let HandshakeStage::Asking { credential } = &mut self.stage else { return None };
        Some(std::mem::take(credential))
    }

    /// Takes a join packet, and returns whether it completed the join.
    pub(super) fn read_join(&mut self, now: Time, datagram: &mut [u8]) -> Result<bool, Reject> {
        self.handshake.received.add(datagram.len());
        let ControlPacket::Join { total_bytes, number, piece } =
            self.handshake.protection.read(datagram).ok_or(Reject::Forged)?
        else {
            return Err(Reject::Malformed);
        };
        let (total, number) = (usize::from(total_bytes), usize::from(number));
        if total > MAX_JOIN_BYTES
            || number >= piece_count(total)
            || piece.len() != piece_range(total, number).len()
        {
            return Err(Reject::Malformed);
        }
        self.note_reply(now);
        let HandshakeStage::Welcomed { join, .. } = &mut self.stage else {
            return Ok(false);
        };
        let pieces = join.get_or_insert_with(|| Pieces {
            bytes: vec![0; total],
            missing: (1 << piece_count(total)) - 1,
        });
        if pieces.bytes.len() != total {
            return Err(Reject::Malformed);
        }
        pieces.bytes[piece_range(total, number)].copy_from_slice(piece);
        pieces.missing &= !(1 << number);
        if pieces.missing != 0 {
            return Ok(false);
        }
        let (credential, messages) =
            JoinBody::read(self.handshake.choice.format, &pieces.bytes).ok_or(Reject::Malformed)?;
        self.early_messages = messages;
        self.ask(now, credential);
        Ok(true)
    }

    pub(super) fn refuse(&mut self, refusal: &Refusal) {
        self.stage =
            HandshakeStage::Refused { close_reason: CloseReason::Refusal(refusal).to_bytes() };
    }

    /// Writes what the client should hear at this stage.
    pub(super) fn write_reply(&mut self, out: &mut [u8]) -> usize {
        let protection = &mut self.handshake.protection;
        let len = match &mut self.stage {
            HandshakeStage::Welcomed { welcome, welcomes_sent, .. } => {
                *welcomes_sent = welcomes_sent.saturating_add(1);
                packets::write_welcome(protection.id, &self.nonce, welcome, out)
            }
            HandshakeStage::Asking { .. } => protection.write(ControlPacket::Wait, out),
            HandshakeStage::Refused { close_reason } => {
                protection.write(ControlPacket::Refuse(close_reason), out)
            }
        };
        self.handshake.sent.add(len);
        self.is_reply_due = false;
        len
    }

    /// Whether the game has left the pending connection waiting for longer than `limit`.
    pub(super) fn is_overdue(&self, now: Time, limit: Duration) -> bool {
        self.is_asking() && now - self.since >= limit
    }

    /// Only one that waits for the game can keep its entry by talking.
    pub(super) fn has_expired(&self, now: Time, admission_timeout: Duration) -> bool {
        let lifetime = match self.stage {
            HandshakeStage::Welcomed { .. } => SILENCE,
            HandshakeStage::Asking { .. } => Duration::MAX,
            HandshakeStage::Refused { .. } => admission_timeout.saturating_add(SILENCE),
        };
        now - self.last_heard >= SILENCE || now - self.since >= lifetime
    }

    /// Whether a newcomer deserves the entry more.
    pub(super) fn is_lingering(&self, now: Time) -> bool {
        !self.is_asking() && now - self.since >= GRACE
    }
}
