//! As much of HTTP/3 (RFC 9114) as one WebTransport session of datagrams needs, with no IO.
//!
//! ```text
//! one-way stream  its type; on the control stream, then frames, starting with SETTINGS
//! request stream  frames: HEADERS with a CONNECT, then anything until it ends with the session
//! frame           type, length, payload
//! datagram        a quarter of the request stream's id, then one sendtable datagram
//! ```
//!
//! Types, lengths and ids are QUIC's variable-length integers.

use std::collections::BTreeMap;

use quinn_proto::VarInt;
use quinn_proto::coding::Codec;

use super::closure::Closure;
use super::qpack::Request;
use crate::MAX_DATAGRAM_BYTES;
use crate::os::origins::Origins;

/// The longest frame that is kept until it is whole. Others are skipped as they come.
pub(crate) const MAX_FRAME_BYTES: usize = 8192;

/// A client may open one two-way stream, and this is its id.
pub(crate) const REQUEST_STREAM: u64 = 0;

/// What comes before each datagram of that stream's session.
pub(super) const DATAGRAM_PREFIX: u8 = 0;

/// A HEADERS frame with `:status` 200, and the draft's name, which older browsers ask for.
pub(super) const ACCEPTED: &[u8] =
    b"\x01\x29\0\0\xd9\x27\x15sec-webtransport-http3-draft\x07draft02";

/// A HEADERS frame with `:status` 403.
pub(super) const FORBIDDEN: &[u8] = b"\x01\x04\0\0\xff\x05";

const CONTROL_STREAM: u64 = 0;
const PUSH_STREAM: u64 = 1;

const DATA: u64 = 0;
const HEADERS: u64 = 1;
const SETTINGS: u64 = 4;

const MAX_FIELD_SECTION_SIZE: u32 = 0x06;
const ENABLE_CONNECT_PROTOCOL: u32 = 0x08;

/// In RFC 9297, and in its drafts.
const ENABLE_DATAGRAMS: [u32; 2] = [0x33, 0xFF_D277];

/// Browsers speak different drafts: 2, 4, 7 and 13. A value of 1 offers one session in each.
const ENABLE_WEBTRANSPORT: [u32; 4] = [0x2B60_3742, 0x2B60_3743, 0xC671_706A, 0x14E9_CD29];

/// All that the server writes on its control stream.
pub(super) fn control_stream() -> Vec<u8> {
    let switches =
        [&[ENABLE_CONNECT_PROTOCOL][..], &ENABLE_DATAGRAMS, &ENABLE_WEBTRANSPORT].concat();
    let mut settings = Vec::new();
    let pairs = switches.into_iter().map(|id| [id, 1]);
    for number in pairs.chain([[MAX_FIELD_SECTION_SIZE, MAX_FRAME_BYTES as u32]]).flatten() {
        VarInt::from_u32(number).encode(&mut settings);
    }
    let mut bytes = vec![CONTROL_STREAM as u8, SETTINGS as u8];
    VarInt::from_u32(settings.len() as u32).encode(&mut bytes);
    [bytes, settings].concat()
}

/// What a client has said so far.
#[derive(Default)]
pub(crate) struct Http3 {
    /// QUIC limits how many are open.
    streams: BTreeMap<u64, StreamReader>,
    has_control_stream: bool,
    has_settings: bool,
    has_request: bool,
}

struct StreamReader {
    role: Role,
    /// The start of a type, of a frame's header, or of a frame that is kept.
    unread: Vec<u8>,
    /// What is left of a frame that is of no interest.
    skip_bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// A one-way stream whose type has yet to come.
    Undecided,
    Control,
    Request,
    /// QPACK's streams, and those that a page opens.
    Ignored,
}

impl Http3 {
    /// Whether the client has asked for a session, and may have it.
    pub fn is_open(&self) -> bool {
        self.has_settings && self.has_request
    }

    /// Takes the next bytes of a stream.
    pub fn read(&mut self, id: u64, bytes: &[u8], origins: &Origins) -> Result<(), Closure> {
        let role = if id == REQUEST_STREAM { Role::Request } else { Role::Undecided };
        let new = || StreamReader { role, unread: Vec::new(), skip_bytes: 0 };
        let mut stream = self.streams.remove(&id).unwrap_or_else(new);
        let mut unread = std::mem::take(&mut stream.unread);
        unread.extend(bytes);
        let mut rest = &unread[..];
        while let Some(after) = self.read_item(&mut stream, rest, origins)? {
            rest = after;
        }
        stream.unread = rest.to_vec();
        self.streams.insert(id, stream);
        Ok(())
    }

    /// Takes the end of a stream, or its reset.
    pub fn end(&mut self, id: u64) -> Result<(), Closure> {
        match self.streams.remove(&id).map(|stream| stream.role) {
            _ if id == REQUEST_STREAM => Err(Closure::ENDED),
            Some(Role::Control) => Err(Closure::CLOSED_STREAM),
            _ => Ok(()),
        }
    }

    /// The sendtable datagram in a QUIC datagram, if it belongs to an open session.
    pub fn payload<'a>(&self, mut datagram: &'a [u8]) -> Result<Option<&'a [u8]>, Closure> {
        let session = varint(&mut datagram).ok_or(Closure::BAD_DATAGRAM)?;
        if datagram.len() > MAX_DATAGRAM_BYTES {
            return Err(Closure::LONG_DATAGRAM);
        }
        let is_ours = self.is_open() && session == u64::from(DATAGRAM_PREFIX);
        Ok((is_ours && !datagram.is_empty()).then_some(datagram))
    }

    /// Reads one thing from the start of `bytes`, if it is all there, and returns what follows it.
    fn read_item<'a>(
        &mut self,
        stream: &mut StreamReader,
        mut bytes: &'a [u8],
        origins: &Origins,
    ) -> Result<Option<&'a [u8]>, Closure> {
        if bytes.is_empty() {
            return Ok(None);
        } else if stream.role == Role::Ignored {
            return Ok(Some(&[]));
        } else if stream.skip_bytes > 0 {
            let skipped = stream.skip_bytes.min(bytes.len() as u64);
            stream.skip_bytes -= skipped;
            return Ok(Some(&bytes[skipped as usize..]));
        }
        let Some(kind) = varint(&mut bytes) else { return Ok(None) };
        if stream.role == Role::Undecided {
            stream.role = match kind {
                CONTROL_STREAM if !self.has_control_stream => Role::Control,
                CONTROL_STREAM | PUSH_STREAM => return Err(Closure::EXTRA_STREAM),
                _ => Role::Ignored,
            };
            self.has_control_stream |= stream.role == Role::Control;
            return Ok(Some(bytes));
        }
        let Some(len) = varint(&mut bytes) else { return Ok(None) };
        if !self.is_kept(stream.role, kind)? {
            stream.skip_bytes = len;
            return Ok(Some(bytes));
        } else if len > MAX_FRAME_BYTES as u64 {
            return Err(Closure::LONG_FRAME);
        }
        let Some((payload, rest)) = bytes.split_at_checked(len as usize) else { return Ok(None) };
        if kind == SETTINGS {
            check_settings(payload)?;
            self.has_settings = true;
        } else {
            check_request(payload, origins)?;
            self.has_request = true;
        }
        Ok(Some(rest))
    }

    /// Whether a frame of this type is read, or else skipped.
    fn is_kept(&self, role: Role, kind: u64) -> Result<bool, Closure> {
        match (role, kind) {
            (Role::Control, SETTINGS) if !self.has_settings => Ok(true),
            (Role::Control, _) if !self.has_settings => Err(Closure::NO_SETTINGS),
            (Role::Request, HEADERS) if !self.has_request => Ok(true),
            // These hold capsules. The one that closes a session is followed by the stream's end.
            (Role::Request, DATA) if self.has_request => Ok(false),
            (_, DATA | HEADERS | SETTINGS) => Err(Closure::UNEXPECTED_FRAME),
            _ => Ok(false),
        }
    }

    /// How many bytes wait for the rest of their frame, on the stream with the most.
    #[cfg(any(test, sendtable_fuzzing))]
    pub fn most_unread_bytes(&self) -> usize {
        self.streams.values().map(|stream| stream.unread.len()).max().unwrap_or(0)
    }
}

fn check_settings(mut settings: &[u8]) -> Result<(), Closure> {
    let mut takes_datagrams = false;
    while !settings.is_empty() {
        let (id, value) =
            varint(&mut settings).zip(varint(&mut settings)).ok_or(Closure::BAD_SETTINGS)?;
        takes_datagrams |= value == 1 && ENABLE_DATAGRAMS.map(u64::from).contains(&id);
    }
    if takes_datagrams { Ok(()) } else { Err(Closure::NO_DATAGRAMS) }
}

fn check_request(section: &[u8], origins: &Origins) -> Result<(), Closure> {
    let Request { method, protocol, origin } =
        Request::read(section).ok_or(Closure::BAD_HEADERS)?;
    if method.as_deref() != Some(b"CONNECT") || protocol.as_deref() != Some(b"webtransport") {
        Err(Closure::NOT_WEBTRANSPORT)
    } else if origin.is_some_and(|origin| !origins.allows(&origin)) {
        Err(Closure::FORBIDDEN)
    } else {
        Ok(())
    }
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    VarInt::decode(bytes).ok().map(VarInt::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Settings, and then a frame of a reserved type.
    const CONTROL: &[u8] = b"\0\x04\x02\x33\x01\x21\x02ab";

    /// A frame of a reserved type, the request, and a capsule.
    const REQUEST: &[u8] =
        b"\x21\x01a\x01\x1b\0\0\xcf\x27\x02:protocol\x0cwebtransport\0\x02\x17\0";

    #[test]
    fn a_session_opens_however_its_streams_are_split_and_interleaved() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut http = Http3::default();
            let mut streams = [(2, CONTROL), (REQUEST_STREAM, REQUEST), (6, b"\x40\x54\0page")];
            assert_eq!(http.payload(b"\0early"), Ok(None));
            while streams.iter().any(|(_, rest)| !rest.is_empty()) {
                let (id, rest) = &mut streams[rng.usize(..3)];
                let piece = rest.split_off(..rng.usize(..5).min(rest.len())).unwrap();
                http.read(*id, piece, &Origins::default()).unwrap();
            }
            assert_eq!((http.end(6), http.most_unread_bytes()), (Ok(()), 0));
            assert_eq!(http.payload(b"\0ours"), Ok(Some(&b"ours"[..])));
            assert_eq!(http.payload(b"\x01another's"), Ok(None));
        }
    }

    #[test]
    fn a_skipped_frame_of_any_length_is_not_kept() {
        let (mut http, origins) = (Http3::default(), Origins::default());
        http.read(REQUEST_STREAM, &[&[0x21][..], &[0xFF; 8]].concat(), &origins).unwrap();
        http.read(REQUEST_STREAM, &vec![1; 100_000], &origins).unwrap();
        assert_eq!(http.most_unread_bytes(), 0);
    }

    #[test]
    fn a_datagram_over_the_limit_closes_the_connection() {
        let datagram = [0; 2 + MAX_DATAGRAM_BYTES];
        assert_eq!(Http3::default().payload(&datagram), Err(Closure::LONG_DATAGRAM));
        assert_eq!(Http3::default().payload(&datagram[1..]), Ok(None));
    }

    #[test]
    fn each_answer_is_one_well_formed_frame() {
        for answer in [ACCEPTED, FORBIDDEN] {
            assert_eq!(usize::from(answer[1]), answer.len() - 2);
            assert!(Request::read(&answer[2..]).is_some());
        }
    }
}
