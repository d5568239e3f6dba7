//! Parts of the master's messages, for seeds.

use std::net::SocketAddr;

use sendtable::Codec;
use sendtable_online::fuzzing::wire::{Details, Interfaces, Tokens};

pub const TOKENS: Tokens = Tokens { ping: 1, pong: 2, knock: 3 };

/// Since UDP is in memory, no address is ever sent to.
pub fn at(address: &str) -> SocketAddr {
    address.parse().unwrap()
}

pub fn details() -> Details {
    Details {
        game: "Arena".into(),
        version: 2,
        oldest_version: 1,
        key: Some([7; 32]),
        name: "Friday\nfrags".into(),
        map: "foundry".into(),
        players: 1,
        max_players: 8,
        join_url: Some("https://example.com/".into()),
        properties: [("mode".into(), "duel".into())].into(),
    }
}

pub fn interfaces() -> Interfaces {
    Interfaces { lan: vec![at("10.0.0.2:27015")], ipv6: vec![at("[2001:db8::2]:27015")] }
}

pub fn encode(message: impl Codec) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes).unwrap();
    bytes
}
