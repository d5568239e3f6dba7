//! The packets of Valve's master query.
//!
//! ```text
//! request  31, region u8, the last "ip:port" seen, 00, a filter such as "\gamedir\arena", 00
//! reply    FF FF FF FF 66 0A, then an IPv4 address and a big-endian port for each server
//! ```
//!
//! The first request has seen `0.0.0.0:0`, and that address also follows the last server.

use std::net::{Ipv4Addr, SocketAddrV4};

/// As many as Valve's own replies hold.
pub const MAX_ADDRESSES: usize = 231;

const NOWHERE: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0);

/// A request. Its region, and the filters that are not here, are ignored.
#[derive(Debug, PartialEq, Eq)]
pub struct Query<'a> {
    pub after: SocketAddrV4,
    pub game: Option<&'a str>,
    pub map: Option<&'a str>,
    pub wants_room: bool,
    pub wants_players: Option<bool>,
}

impl<'a> Query<'a> {
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let [0x31, _region, texts @ ..] = datagram else { return None };
        let mut texts = texts.split(|&byte| byte == 0).map(str::from_utf8);
        let after = texts.next()?.ok()?.parse().ok()?;
        let mut query =
            Self { after, game: None, map: None, wants_room: false, wants_players: None };
        let mut words = texts.next()?.ok()?.split('\\').skip(1);
        while let Some(pair) = words.next().zip(words.next()) {
            match pair {
                ("gamedir", game) => query.game = Some(game),
                ("map", map) => query.map = Some(map),
                // Valve's names say what is left out.
                ("full", "1") => query.wants_room = true,
                ("empty", "1") => query.wants_players = Some(true),
                ("noplayers", "1") => query.wants_players = Some(false),
                _ => {}
            }
        }
        Some(query)
    }

    /// The reply, given the addresses of all servers that pass the filter, in any order.
    pub fn reply(&self, addresses: impl Iterator<Item = SocketAddrV4>) -> Vec<u8> {
        let mut addresses: Vec<_> = addresses.filter(|&address| address > self.after).collect();
        addresses.sort_unstable();
        addresses.dedup();
        let mut reply = b"\xFF\xFF\xFF\xFF\x66\x0A".to_vec();
        for address in addresses.into_iter().chain([NOWHERE]).take(MAX_ADDRESSES) {
            reply.extend(address.ip().octets());
            reply.extend(address.port().to_be_bytes());
        }
        reply
    }
}
