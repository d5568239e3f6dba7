//! The datagrams that test a path. They share a socket with the game's packets.
//!
//! ```text
//! FE 53 54 50, kind u8, token u128
//! ```
//!
//! All have one length, so an answer is never larger than what caused it.

/// No packet of sendtable starts with `FE`, and no server query goes on like this.
const MAGIC: [u8; 4] = *b"\xFESTP";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From a client to a host, which answers it.
    Ping,
    Pong,
    /// From a host to a client, to open the host's NAT. The client pings where it came from.
    Knock,
    /// From the master's second port to a host.
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    pub kind: Kind,
    /// A secret that went through the master, so that a stranger cannot make the probe.
    pub token: u128,
}

impl Probe {
    pub fn parse(datagram: &[u8]) -> Option<Self> {
        let (&kind, token) = datagram.strip_prefix(&MAGIC)?.split_first()?;
        let kinds = [Kind::Ping, Kind::Pong, Kind::Knock, Kind::Check];
        let token = u128::from_le_bytes(token.try_into().ok()?);
        Some(Self { kind: *kinds.get(usize::from(kind))?, token })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        [&MAGIC[..], &[self.kind as u8], &self.token.to_le_bytes()].concat()
    }
}
