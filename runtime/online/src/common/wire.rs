//! The types of `schemas/master.toml`.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

pub use generated::*;

mod generated {
    sendtable::include_protocol!("master");
}

impl From<SocketAddr> for Socket {
    fn from(address: SocketAddr) -> Self {
        let ip = match address.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        Self { ip: ip.to_bits(), port: address.port() }
    }
}

impl From<Socket> for SocketAddr {
    fn from(socket: Socket) -> Self {
        Self::new(Ipv6Addr::from_bits(socket.ip).to_canonical(), socket.port)
    }
}

/// A listing's URL has the rules of a redirect's.
pub fn is_join_url(url: &str) -> bool {
    sendtable::Redirect::to(SocketAddr::from(([0; 4], 0))).with_url(url).is_ok()
}

#[cfg(any(feature = "join", feature = "master"))]
impl Details {
    /// Replaces the characters that steer a terminal, break a line or reverse the text around them.
    /// No text grows, so it still fits the schema. A URL such as `javascript:` is dropped.
    pub fn into_plain(self) -> Self {
        let plain = |text: String| {
            let steers = |character: char| {
                character.is_control()
                    || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
            };
            text.replace(steers, "?")
        };
        let properties = self.properties.into_iter().map(|(key, value)| (plain(key), plain(value)));
        Self {
            game: plain(self.game),
            name: plain(self.name),
            map: plain(self.map),
            join_url: self.join_url.filter(|url| is_join_url(url)),
            properties: properties.collect(),
            ..self
        }
    }
}

#[cfg(any(feature = "join", feature = "master"))]
impl Filter {
    pub const ANY: Self =
        Self { game: None, version: None, oldest_version: None, map: None, free: 0 };
}
