//! The packets that travel before there are keys.
//!
//! ```text
//! hello      D3 "STH", format u16, nonce [16],                        <- the same in every format
//!            encrypted u8, protocol u64, count u8, offered [u64; count],
//!            ephemeral key [32], cookie [20], extensions, zeros up to 256 bytes in all, checksum u32
//! extensions flags u8; with flag 2, a ticket's id [16] and Noise's tag [16]
//! refusal    D4 "STR", nonce [16], code u8, low u32, high u32         <- the same in every format
//! challenge  81, nonce [16], cookie [20], checksum u32
//! welcome    82, connection id u32, nonce [16], params (inside Noise's reply), checksum u32
//! forgotten  83, connection id u32
//! inquiry    86, connection id u32, nonce [16]
//! reset      87, connection id u32, token [16]
//! params     connection id u32, choice u64; from format 2 on, flags u8 and a reset token [16]
//! ```
//!
//! The checksum is the CRC32C of all before it.

use super::cookie::Cookie;
use super::offer::Offer;
use super::reset::ResetToken;
use super::resumption::TicketId;
use crate::connection::{ByteReader, concat};
use crate::transport::Refusal;
use crate::transport::packet::{ClientNonce, ConnectionId, PacketKind};

/// The layout of the hello itself. It stays 1 whatever [packet format](super::offer) a client would
/// like, so that a server of the first release can read it.
pub(super) const HELLO_FORMAT: u16 = 1;

const HELLO_MAGIC: [u8; 4] = [PacketKind::Hello as u8, b'S', b'T', b'H'];
const REFUSAL_MAGIC: [u8; 4] = [PacketKind::Refusal as u8, b'S', b'T', b'R'];

/// Shorter hellos get no answer, so that no answer is longer than its cause.
pub(super) const MIN_HELLO_BYTES: usize = 256;
pub(super) const CHALLENGE_BYTES: usize = 41;
pub(super) const FORGOTTEN_BYTES: usize = 5;

pub(super) struct Hello<'a> {
    pub nonce: ClientNonce,
    pub is_encrypted: bool,
    pub protocol: u64,
    /// Fingerprints and format tags.
    pub offered: &'a [[u8; 8]],
    pub prologue: &'a [u8],
    pub ephemeral: [u8; 32],
    pub cookie: Cookie,
    pub extensions: HelloExtensions,
}

/// What a hello asks of a server of format 2. To one of format 1 it is padding.
#[derive(Clone, Copy, Default)]
pub(super) struct HelloExtensions {
    /// Whether the client would act on a [promise](SessionTerms::is_promised).
    pub takes_promise: bool,
    /// The ticket of the session to resume, and the rest of Noise's first message for that.
    pub resumption: Option<(TicketId, [u8; 16])>,
}

impl HelloExtensions {
    fn write(self, out: &mut [u8]) -> usize {
        let flags = [u8::from(self.takes_promise) | u8::from(self.resumption.is_some()) << 1];
        match self.resumption {
            Some((id, tag)) => concat(out, &[&flags, &id.0, &tag]),
            None => concat(out, &[&flags]),
        }
    }

    fn read(mut padding: ByteReader<'_>) -> Self {
        let flags = padding.u8().unwrap_or(0);
        let resumption = padding.array().map(TicketId).zip(padding.array());
        Self { takes_promise: flags & 1 != 0, resumption: resumption.filter(|_| flags & 2 != 0) }
    }
}

pub(super) enum BadHello {
    Malformed,
    OtherFormat(ClientNonce),
}

impl<'a> Hello<'a> {
    /// A hello up to its ephemeral key. It is also the Noise prologue, which binds the offer.
    pub fn prologue(nonce: &ClientNonce, is_encrypted: bool, offer: &Offer) -> Vec<u8> {
        let mut bytes = [&HELLO_MAGIC[..], &HELLO_FORMAT.to_le_bytes(), &nonce.0].concat();
        bytes.push(is_encrypted.into());
        bytes.extend(offer.protocol.to_le_bytes());
        bytes.push(offer.entries().count() as u8);
        bytes.extend(offer.entries().flat_map(u64::to_le_bytes));
        bytes
    }

    pub fn write(
        prologue: &[u8],
        ephemeral: &[u8; 32],
        cookie: &Cookie,
        extensions: HelloExtensions,
        out: &mut [u8],
    ) -> usize {
        let end = concat(out, &[prologue, ephemeral, &cookie.0]);
        let end = end + extensions.write(&mut out[end..]);
        let padded = end.max(MIN_HELLO_BYTES - 4);
        out[end..padded].fill(0);
        append_checksum(out, padded)
    }

    pub fn read(datagram: &'a [u8]) -> Result<Self, BadHello> {
        let mut fields = ByteReader(datagram);
        match (fields.array(), fields.u16(), fields.array().map(ClientNonce)) {
            _ if datagram.len() < MIN_HELLO_BYTES => Err(BadHello::Malformed),
            (Some(HELLO_MAGIC), Some(HELLO_FORMAT), Some(nonce)) => {
                Self::read_rest(datagram, nonce, fields).ok_or(BadHello::Malformed)
            }
            (Some(HELLO_MAGIC), _, Some(nonce)) => Err(BadHello::OtherFormat(nonce)),
            _ => Err(BadHello::Malformed),
        }
    }

    fn read_rest(
        datagram: &'a [u8],
        nonce: ClientNonce,
        mut fields: ByteReader<'a>,
    ) -> Option<Self> {
        strip_checksum(datagram)?;
        let is_encrypted = fields.u8().filter(|&flag| flag <= 1)? == 1;
        let protocol = fields.u64()?;
        let count = usize::from(fields.u8()?);
        let (offered, _) = fields.slice(count * 8)?.as_chunks();
        let prologue = &datagram[..datagram.len() - fields.0.len()];
        let (ephemeral, cookie) = (fields.array()?, Cookie(fields.array()?));
        let extensions =
            HelloExtensions::read(ByteReader(&fields.0[..fields.0.len().saturating_sub(4)]));
        Some(Self {
            nonce,
            is_encrypted,
            protocol,
            offered,
            prologue,
            ephemeral,
            cookie,
            extensions,
        })
    }
}

pub(super) fn write_refusal(nonce: &ClientNonce, refusal: &Refusal, out: &mut [u8]) -> usize {
    concat(out, &[&REFUSAL_MAGIC, &nonce.0, &refusal.to_bytes()])
}

pub(super) fn read_refusal(datagram: &[u8], nonce: &ClientNonce) -> Option<Refusal> {
    let body = datagram.strip_prefix(&REFUSAL_MAGIC)?.strip_prefix(&nonce.0)?;
    Refusal::from_bytes(body)
}

pub(super) fn write_challenge(nonce: &ClientNonce, cookie: &Cookie, out: &mut [u8]) -> usize {
    let end = concat(out, &[&[PacketKind::Challenge as u8], &nonce.0, &cookie.0]);
    append_checksum(out, end)
}

pub(super) fn read_challenge(datagram: &[u8], nonce: &ClientNonce) -> Option<Cookie> {
    let cookie = strip_checksum(datagram)?.get(1..)?.strip_prefix(&nonce.0)?;
    cookie.try_into().ok().map(Cookie)
}

pub(super) fn write_forgotten(id: ConnectionId, out: &mut [u8]) -> usize {
    concat(out, &[&[PacketKind::Forgotten as u8], &id.to_bytes()])
}

/// Writes an inquiry or a reset, which have one length so that neither amplifies.
pub(super) fn write_inquiry_or_reset(
    kind: PacketKind,
    id: ConnectionId,
    bytes: &[u8; 16],
    out: &mut [u8],
) -> usize {
    concat(out, &[&[kind as u8], &id.to_bytes(), bytes])
}

/// The nonce of an inquiry, or the token of a reset.
pub(super) fn read_inquiry_or_reset(datagram: &[u8]) -> Option<[u8; 16]> {
    datagram.get(5..)?.try_into().ok()
}

pub(super) fn write_welcome(
    id: ConnectionId,
    nonce: &ClientNonce,
    body: &[u8],
    out: &mut [u8],
) -> usize {
    let end = concat(out, &[&[PacketKind::Welcome as u8], &id.to_bytes(), &nonce.0, body]);
    append_checksum(out, end)
}

/// The welcome's body: the session's parameters, or Noise's reply around them.
pub(super) fn read_welcome<'a>(datagram: &'a [u8], nonce: &ClientNonce) -> Option<&'a [u8]> {
    strip_checksum(datagram)?.get(5..)?.strip_prefix(&nonce.0)
}

/// What the server decides for a session.
#[derive(Clone, Copy)]
pub(super) struct SessionParams {
    pub id: ConnectionId,
    /// The version and the packet format, as [`Choice::to_bits`](super::offer::Choice::to_bits) has them.
    pub choice: u64,
    /// From format 2 on.
    pub terms: Option<SessionTerms>,
}

#[derive(Clone, Copy)]
pub(super) struct SessionTerms {
    /// Whether a place is kept for the client, which then need not wait for an acceptance.
    pub is_promised: bool,
    /// Whether the server would have the same key after a restart.
    pub has_lasting_key: bool,
    pub reset_token: ResetToken,
}

impl SessionParams {
    /// The length of the body of a welcome that resumes: Noise's key and tag, and format 2's params.
    pub const RESUMED_BODY_BYTES: usize = 48 + 29;

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = [&self.id.to_bytes()[..], &self.choice.to_le_bytes()].concat();
        if let Some(terms) = self.terms {
            bytes.push(u8::from(terms.is_promised) | u8::from(terms.has_lasting_key) << 1);
            bytes.extend(terms.reset_token.0);
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = ByteReader(bytes);
        let (id, choice) = (ConnectionId::from_bytes(fields.array()?), fields.u64()?);
        let terms = match fields.u8() {
            Some(flags) => Some(SessionTerms {
                is_promised: flags & 1 != 0,
                has_lasting_key: flags & 2 != 0,
                reset_token: ResetToken(fields.array()?),
            }),
            None => None,
        };
        fields.0.is_empty().then_some(Self { id, choice, terms })
    }
}

fn append_checksum(out: &mut [u8], end: usize) -> usize {
    let checksum = crc32c::crc32c(&out[..end]);
    end + concat(&mut out[end..], &[&checksum.to_le_bytes()])
}

fn strip_checksum(datagram: &[u8]) -> Option<&[u8]> {
    let (packet, checksum) = datagram.split_last_chunk()?;
    (crc32c::crc32c(packet) == u32::from_le_bytes(*checksum)).then_some(packet)
}
