//! The client's half of hole punching: it pings every address at once, and the first pong wins.

use std::net::SocketAddr;
use std::time::Duration;

use sendtable::{PublicKey, Time};

use super::line::{Line, Peer};
use super::relay::{Relay, RelayState};
use super::{JoinError, Path};
use crate::MasterError;
use crate::common::net::{PROVEN_PROBES, Prober, UNPROVEN_PROBES, is_global_ipv6, is_private};
use crate::common::probe::{Kind, Probe};
use crate::common::wire::{Found, Probing, Tokens};

/// The direct paths' head start, so that most joins cost the relay nothing.
const RELAY_AFTER: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(6);

/// How many of the host's knocks are answered with a ping.
const MAX_ANSWERS: u32 = 32;

pub struct Winner {
    pub peer: Peer,
    pub path: Path,
    pub key: Option<PublicKey>,
}

pub struct Race {
    found: Found,
    tokens: Tokens,
    probers: Vec<Prober>,
    started_at: Time,
    /// Where knocks have come from. Behind a symmetric NAT, that is no address that the master saw.
    knocks: Vec<Peer>,
    answers: u32,
    pong: Option<Peer>,
    has_told_relay: bool,
    master_error: Option<MasterError>,
}

impl Race {
    pub fn start(found: Found, tokens: Tokens, line: &mut Line, now: Time) -> Self {
        let lan = found.interfaces.lan.iter().filter(|it| is_private(it.ip()));
        let ipv6 = found.interfaces.ipv6.iter().filter(|it| is_global_ipv6(it.ip()));
        let claimed = lan.chain(ipv6).map(|&to| (to, UNPROVEN_PROBES));
        let proven = found.direct.filter(|&it| it != found.address).into_iter();
        let proven = proven.chain([found.address]).map(|to| (to, PROVEN_PROBES));
        let ping = |(to, limit)| Prober::new(to, Kind::Ping, tokens.ping, limit);
        let probers = claimed.chain(proven).map(ping).collect();
        // It leaves behind the first pings, which are buffered before the session's next packet.
        line.link.send(&Probing { relayed: None });
        Self {
            found,
            tokens,
            probers,
            started_at: now,
            knocks: Vec::new(),
            answers: 0,
            pong: None,
            has_told_relay: false,
            master_error: None,
        }
    }

    pub fn handle_probe(&mut self, from: Peer, Probe { kind, token }: Probe) {
        if kind == Kind::Pong && token == self.tokens.pong {
            // Of those that arrive in one frame, the best path wins.
            let both = self.pong.into_iter().chain([from]);
            self.pong = both.min_by_key(|&peer| self.path_to(peer) as u8);
        } else if kind == Kind::Knock && token == self.tokens.knock && self.answers < MAX_ANSWERS {
            self.answers += 1;
            self.knocks.push(from);
        }
    }

    /// The direct paths can still win.
    pub fn lose_master(&mut self, error: MasterError) {
        self.master_error = Some(error);
    }

    pub fn poll(&mut self, line: &mut Line, now: Time) -> Result<Option<Winner>, JoinError> {
        if let Some(peer) = self.pong {
            let key = self.found.key.map(PublicKey::from_bytes);
            return Ok(Some(Winner { peer, path: self.path_to(peer), key }));
        }
        let relay = line.relay.as_ref().map(|relay| relay.state);
        if now - self.started_at >= TIMEOUT {
            return Err(match (relay, self.master_error.take()) {
                (None, _) if self.found.turn.is_none() => JoinError::NoRelay,
                (Some(RelayState::Allocating | RelayState::Refused), _) => JoinError::RelayRefused,
                (Some(RelayState::Open(_)), Some(error)) => error.into(),
                (Some(RelayState::Open(_)), None) => JoinError::HostUnreachable,
                _ => JoinError::RelaySilent,
            });
        }
        self.probers.retain_mut(|prober| prober.poll(&mut line.udp, now));
        for peer in self.knocks.drain(..) {
            line.send(peer, &Probe { kind: Kind::Ping, token: self.tokens.ping }.to_bytes(), now);
        }
        match (relay, &self.found.turn) {
            (None, Some(turn)) if now - self.started_at >= RELAY_AFTER => {
                let host = self.found.address.ip();
                line.relay = Some(Relay::allocate(turn, line.udp.local_addr(), host));
            }
            (Some(RelayState::Open(relayed)), _) if !self.has_told_relay => {
                self.has_told_relay = true;
                line.link.send(&Probing { relayed: Some(relayed) });
            }
            _ => {}
        }
        Ok(None)
    }

    fn path_to(&self, peer: Peer) -> Path {
        let Peer::Direct(address) = peer else { return Path::Relay };
        let is_lan = |address: &SocketAddr| self.found.interfaces.lan.contains(address);
        match address.socket_addr() {
            Some(address) if is_lan(&address) => Path::Lan,
            Some(SocketAddr::V6(_)) => Path::Ipv6,
            address if address == self.found.direct => Path::Public,
            _ => Path::Punched,
        }
    }
}
