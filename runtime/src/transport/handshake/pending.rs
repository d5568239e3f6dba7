//! A client that has answered the challenge and has no place yet.

use std::time::Duration;

use super::packets;
use crate::Time;
use crate::transport::close_reason::Farewell;
use crate::transport::control::{Control, MAX_CREDENTIAL_BYTES, piece_count, piece_range};
use crate::transport::packet::ClientNonce;
use crate::transport::session::Agreement;
use crate::transport::{Refusal, Reject};

/// An applicant that has been silent for this long is forgotten.
const SILENCE: Duration = Duration::from_secs(5);

/// After this long, an unfinished handshake gives way to a new one when the table is full.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct Applicant {
    pub agreement: Agreement,
    pub nonce: ClientNonce,
    /// Rises with each handshake that the server begins.
    pub serial: u64,
    /// When the present stage began.
    since: Time,
    last_heard: Time,
    stage: Stage,
    pub(super) is_reply_due: bool,
}

enum Stage {
    /// Has been sent the welcome with this body, and has not yet shown its whole credential.
    Greeted {
        welcome: Vec<u8>,
        welcomes_sent: u32,
        credential: Option<Pieces>,
    },
    /// Waits for the game.
    Asking {
        credential: Vec<u8>,
    },
    Refused {
        farewell: Vec<u8>,
    },
}

struct Pieces {
    bytes: Vec<u8>,
    /// One bit for each piece that has yet to come.
    missing: u32,
}

impl Applicant {
    pub(super) fn new(
        now: Time,
        agreement: Agreement,
        nonce: ClientNonce,
        serial: u64,
        welcome: Vec<u8>,
    ) -> Self {
        let stage = Stage::Greeted { welcome, welcomes_sent: 0, credential: None };
        Self { agreement, nonce, serial, since: now, last_heard: now, stage, is_reply_due: false }
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.stage, Stage::Asking { .. })
    }

    pub(super) fn is_greeted(&self) -> bool {
        matches!(self.stage, Stage::Greeted { .. })
    }

    /// Gives the credential away, once.
    pub fn take_credential(&mut self) -> Option<Vec<u8>> {
        let Stage::Asking { credential } = &mut self.stage else { return None };
        Some(std::mem::take(credential))
    }

    /// Takes a join packet, and returns whether it completed the credential.
    pub(super) fn read_join(&mut self, now: Time, datagram: &mut [u8]) -> Result<bool, Reject> {
        self.agreement.received.add(datagram.len());
        let Control::Join { total_bytes, number, piece } =
            self.agreement.seal.read(datagram).ok_or(Reject::Forged)?
        else {
            return Err(Reject::Malformed);
        };
        let (total, number) = (usize::from(total_bytes), usize::from(number));
        if total > MAX_CREDENTIAL_BYTES
            || number >= piece_count(total)
            || piece.len() != piece_range(total, number).len()
        {
            return Err(Reject::Malformed);
        }
        self.last_heard = now;
        let Stage::Greeted { credential, welcomes_sent, .. } = &mut self.stage else {
            return Ok(false);
        };
        if credential.is_none() && *welcomes_sent == 1 {
            self.agreement.round_trip = Some(now - self.since);
        }
        let pieces = credential.get_or_insert_with(|| Pieces {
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
        self.stage = Stage::Asking { credential: std::mem::take(&mut pieces.bytes) };
        self.since = now;
        Ok(true)
    }

    pub(super) fn refuse(&mut self, refusal: &Refusal) {
        self.stage = Stage::Refused { farewell: Farewell::Refusal(refusal).to_bytes() };
    }

    /// Writes what the client should hear at this stage.
    pub(super) fn write_reply(&mut self, out: &mut [u8]) -> usize {
        let seal = &mut self.agreement.seal;
        let len = match &mut self.stage {
            Stage::Greeted { welcome, welcomes_sent, .. } => {
                *welcomes_sent = welcomes_sent.saturating_add(1);
                packets::write_welcome(seal.id, &self.nonce, welcome, out)
            }
            Stage::Asking { .. } => seal.write(Control::Wait, out),
            Stage::Refused { farewell } => seal.write(Control::Refuse(farewell), out),
        };
        self.agreement.sent.add(len);
        self.is_reply_due = false;
        len
    }

    /// Whether the game has left the applicant waiting for longer than `limit`.
    pub(super) fn is_overdue(&self, now: Time, limit: Duration) -> bool {
        self.is_asking() && now - self.since >= limit
    }

    /// Only one that waits for the game can keep its entry by talking.
    pub(super) fn has_expired(&self, now: Time, admission_timeout: Duration) -> bool {
        let lifetime = match self.stage {
            Stage::Greeted { .. } => SILENCE,
            Stage::Asking { .. } => Duration::MAX,
            Stage::Refused { .. } => admission_timeout.saturating_add(SILENCE),
        };
        now - self.last_heard >= SILENCE || now - self.since >= lifetime
    }

    /// Whether a newcomer deserves the entry more.
    pub(super) fn is_lingering(&self, now: Time) -> bool {
        !self.is_asking() && now - self.since >= GRACE
    }
}
