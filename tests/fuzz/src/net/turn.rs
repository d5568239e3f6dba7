//! The hostile end of a TURN allocation, written from RFC 8489 and RFC 8656.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};

use ring::hmac;
use sendtable_online::fuzzing::wire::Turn;

pub const SERVER: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 3478));

/// Flags for [`TurnServer::reply`]. The bits above them count back through the client's requests.
pub const SIGNED: u8 = 1;
pub const FLAG_BITS: u8 = 1;

const COOKIE: [u8; 4] = [0x21, 0x12, 0xA4, 0x42];
/// The MD5 of `user:realm:password`.
const KEY: [u8; 16] = 0xebbc_0ff9_a121_dbb6_789b_be5f_8217_4fa0_u128.to_be_bytes();

pub fn credentials() -> Turn {
    Turn { address: SERVER, user: "user".into(), password: "password".into() }
}

#[derive(Default)]
pub struct TurnServer {
    transactions: Vec<[u8; 12]>,
}

impl TurnServer {
    pub fn hear(&mut self, datagram: &[u8]) {
        if let [0, ..0x10, _, _, _, _, _, _, rest @ ..] = datagram {
            self.transactions.extend(rest.first_chunk());
        }
    }

    /// `message` is a type in 16 bits, and then attributes as a type in 16 bits, a length in 8 and
    /// a value.
    pub fn reply(&self, flags: u8, message: &[u8]) -> Vec<u8> {
        let (kind, mut rest) = message.split_first_chunk().unwrap_or((&[0; 2], &[]));
        let request = self.transactions.iter().nth_back(usize::from(flags >> FLAG_BITS));
        let mut bytes = [&kind[..], &[0, 0], &COOKIE, request.unwrap_or(&[0; 12])].concat();
        while let Some(&[high, low, len]) = rest.split_off(..3) {
            // The longest lengths repeat a byte, to pass the limits of texts.
            let value = match len.checked_sub(250) {
                Some(more) => vec![b'a'; 255 * (1 + usize::from(more))],
                None => rest.split_off(..rest.len().min(len.into())).unwrap().to_vec(),
            };
            bytes.extend([&[high, low], &(value.len() as u16).to_be_bytes()[..], &value].concat());
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        let is_signed = flags & SIGNED != 0;
        let len = (bytes.len() - 20 + if is_signed { 24 } else { 0 }) as u16;
        bytes[2..4].copy_from_slice(&len.to_be_bytes());
        if is_signed {
            let tag =
                hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &KEY), &bytes);
            bytes.extend([&[0, 8, 0, 20], tag.as_ref()].concat());
        }
        bytes.truncate(sendtable::MAX_DATAGRAM_BYTES);
        bytes
    }
}

fn attribute(kind: u8, value: &[u8]) -> Vec<u8> {
    [&[0, kind, value.len() as u8], value].concat()
}

fn address(kind: u8, address: SocketAddr) -> Vec<u8> {
    let SocketAddr::V4(address) = address else { panic!("only IPv4 is needed") };
    let ip = (address.ip().to_bits() ^ u32::from_be_bytes(COOKIE)).to_be_bytes();
    attribute(kind, &[&[0, 1], &(address.port() ^ 0x2112).to_be_bytes()[..], &ip].concat())
}

/// An error that names the realm and a nonce: 401 for a first request, or 438 for a stale nonce.
pub fn challenge(method: u8, code: u8) -> Vec<u8> {
    let attributes = [(9, &[0, 0, 4, code][..]), (0x14, b"realm"), (0x15, &[b'n', code])];
    [vec![1, 0x10 | method], attributes.map(|(kind, it)| attribute(kind, it)).concat()].concat()
}

/// The success of any method. 3 allocates, 4 refreshes, 8 permits and 9 binds a channel.
pub fn success(method: u8) -> Vec<u8> {
    let (relayed, lifetime) = (SocketAddr::new(SERVER.ip(), 50_000), 600_u32.to_be_bytes());
    let attributes = match method {
        3 => [address(0x16, relayed), address(0x20, relayed), attribute(0x0D, &lifetime)].concat(),
        4 => attribute(0x0D, &lifetime),
        _ => Vec::new(),
    };
    [vec![1, method], attributes].concat()
}

pub fn data(from: SocketAddr, bytes: &[u8]) -> Vec<u8> {
    [vec![0, 0x17], address(0x12, from), attribute(0x13, bytes)].concat()
}
