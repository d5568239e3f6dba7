//! Pages of the list, and the steps of a join.

use std::net::SocketAddr;

use sendtable::PeerId;

use super::{Hub, Outcome, Role, VISIT};
use crate::common::net::{is_global_ipv6, is_private};
use crate::common::wire::{
    Code, Found, Interfaces, Introduce, Join, Knock, Listed, PAGE_SERVERS, Page, Ready, Refusal,
};
use crate::master::directory::InstanceId;
use crate::master::limits::Origin;
use crate::master::store::Signal;

/// Pages must leave time for the hosts' packets.
const PAGES_PER_TICK: usize = 16;

/// Each session may hold a page that it does not read, and 50 of the largest listings take 121 kB.
const PAGE_BYTES: usize = 16 << 10;

/// A session that is joining a game.
pub struct Caller {
    /// Its instance's id above 64 random bits, so that any instance can route the host's answer.
    pub id: u128,
    code: Code,
    host_instance: InstanceId,
    is_answered: bool,
    has_probed: bool,
    has_relayed: bool,
}

impl Hub {
    /// A request over its address's rate waits for a later tick.
    pub(super) fn serve_lists(&mut self) {
        let mut served = 0;
        for _ in 0..self.lists.len() {
            let Some((peer, list)) = self.lists.pop_front_if(|_| served < PAGES_PER_TICK) else {
                break;
            };
            let session = self.sessions.get_mut(&peer);
            let Some(session) = session.filter(|it| matches!(it.role, Role::WaitingForPage)) else {
                continue;
            };
            if !self.requests.take(session.address.ip(), self.now) {
                self.lists.push_back((peer, list));
                continue;
            }
            session.role = Role::Visitor;
            let page = self.directory.read().page(&list.filter, list.after, PAGE_SERVERS as usize);
            let mut bytes = 0;
            let fitting = page.servers.iter().map(|it| &it.listed).take_while(|listed| {
                bytes += most_bytes(listed);
                bytes <= PAGE_BYTES
            });
            let servers: Vec<_> = fitting.cloned().collect();
            let is_cut = servers.len() < page.servers.len();
            let next = if is_cut { servers.last().map(|last| last.code) } else { page.next };
            self.send(peer, &Page { servers, next });
            self.metrics.pages.count();
            served += 1;
        }
    }

    pub(super) fn join(
        &mut self,
        peer: PeerId,
        address: SocketAddr,
        Join { code, tokens, ipv6 }: Join,
        serial: u64,
    ) -> Outcome {
        if !self.requests.take(address.ip(), self.now) {
            return Err(Refusal::TooFast);
        }
        let host_instance = self.directory.read().get(code).ok_or(Refusal::UnknownCode)?.instance;
        let id = u128::from(self.id) << 64 | u128::from(serial);
        if let Some(session) = self.sessions.get_mut(&peer) {
            let [is_answered, has_probed, has_relayed] = [false; 3];
            let caller = Caller { id, code, host_instance, is_answered, has_probed, has_relayed };
            (session.role, session.leave_at) = (Role::Caller(caller), self.now + VISIT);
        }
        self.callers.insert(id, peer);
        let ipv6 = ipv6.filter(|&it| is_global_ipv6(it.ip()) && self.may_probe(it, address));
        self.metrics.introductions.count();
        let introduce = Introduce { caller: id, tokens, address, ipv6 };
        self.signal(host_instance, Signal::Introduce(code, introduce));
        Ok(())
    }

    pub(super) fn ready(&mut self, peer: PeerId, Ready { caller, interfaces }: Ready) -> Outcome {
        let Some(host) = self.host_mut(peer) else { return Ok(()) };
        host.unanswered = host.unanswered.checked_sub(1).ok_or(Refusal::TooFast)?;
        let (code, source) = (host.registration.listed.code, host.registration.source);
        self.signal(
            (caller >> 64) as InstanceId,
            Signal::Ready { code, caller, source, interfaces },
        );
        Ok(())
    }

    pub(super) fn probing(&mut self, peer: PeerId, relayed: Option<SocketAddr>) -> Outcome {
        if let Some(relayed) = relayed {
            let turn = self.secrets.turn.as_ref();
            turn.filter(|turn| turn.relays_from(relayed.ip())).ok_or(Refusal::UnknownRelay)?;
            self.metrics.relayed.count();
        }
        let Some(caller) = self.caller_mut(peer) else { return Ok(()) };
        let step = if relayed.is_some() { &mut caller.has_relayed } else { &mut caller.has_probed };
        if std::mem::replace(step, true) {
            return Err(Refusal::TooFast);
        }
        let (instance, code, caller) = (caller.host_instance, caller.code, caller.id);
        self.signal(instance, Signal::Knock(code, Knock { caller, relayed }));
        Ok(())
    }

    /// Passes a signal to the session on this instance that it is for.
    pub(super) fn deliver(&mut self, signal: Signal) -> Option<()> {
        match signal {
            Signal::Introduce(code, introduce) => {
                let peer = *self.hosts.get(&code)?;
                let host = self.host_mut(peer)?;
                host.unanswered = host.unanswered.saturating_add(1);
                self.send(peer, &introduce);
            }
            Signal::Knock(code, knock) => self.send(*self.hosts.get(&code)?, &knock),
            Signal::Ready { code, caller, source, interfaces } => {
                let peer = *self.callers.get(&caller)?;
                let caller =
                    self.caller_mut(peer).filter(|it| it.code == code && !it.is_answered)?;
                caller.is_answered = true;
                let found =
                    self.found(code, self.sessions.get(&peer)?.address, source, interfaces)?;
                self.send(peer, &found);
            }
        }
        Some(())
    }

    fn found(
        &self,
        code: Code,
        client: SocketAddr,
        host: SocketAddr,
        mut interfaces: Interfaces,
    ) -> Option<Found> {
        // A host's private addresses are of use, and of concern, only to those behind its NAT.
        let is_neighbour = Origin::of(client.ip()) == Origin::of(host.ip())
            || (is_private(client.ip()) && is_private(host.ip()));
        interfaces.lan.retain(|it| is_neighbour && is_private(it.ip()));
        interfaces.ipv6.retain(|it| is_global_ipv6(it.ip()));
        let directory = self.directory.read();
        let listed = &directory.get(code)?.registration.listed;
        Some(Found {
            key: listed.details.key,
            address: host,
            direct: listed.is_direct.then_some(listed.address),
            interfaces,
            turn: self.secrets.turn.as_ref().map(|turn| turn.credentials(client.ip())),
        })
    }

    fn caller_mut(&mut self, peer: PeerId) -> Option<&mut Caller> {
        match &mut self.sessions.get_mut(&peer)?.role {
            Role::Caller(caller) => Some(caller),
            _ => None,
        }
    }
}

/// A bound on what a server takes in a page: its texts, and room for the rest.
fn most_bytes(Listed { details, .. }: &Listed) -> usize {
    let properties = details.properties.iter().flat_map(|(key, value)| [key, value]);
    let texts = [&details.game, &details.name, &details.map].into_iter().chain(properties);
    128 + texts.chain(&details.join_url).map(String::len).sum::<usize>()
}
