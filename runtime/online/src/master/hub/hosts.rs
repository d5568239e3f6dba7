//! Registration, and the check of a host's address.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use sendtable::PeerId;

use super::{Hub, Outcome, Role};
use crate::common::net::{Prober, UNPROVEN_PROBES, is_global_ipv6, is_private, random_token};
use crate::common::probe::Kind;
use crate::common::wire::{Listed, Refusal, Register, Registered};
use crate::master::directory::{Record, Registration};
use crate::master::limits::{Bucket, Origin, Rate};

/// Twice what the library sends.
const UPDATE_RATE: Rate = Rate { interval: Duration::from_millis(500), burst: 20 };

pub struct HostSession {
    pub registration: Arc<Registration>,
    /// Introductions that it has yet to answer.
    pub unanswered: u32,
    claimed: Option<SocketAddr>,
    /// The claimed address, while it has had too many probes to be checked.
    postponed: Option<SocketAddr>,
    check: Option<Check>,
    updates: Bucket,
}

/// Only a host that receives at `address` can learn the token and return it in its own session.
struct Check {
    token: u128,
    address: SocketAddr,
}

impl Hub {
    pub(super) fn register(
        &mut self,
        peer: PeerId,
        source: SocketAddr,
        register: Register,
        token: u128,
    ) -> Outcome {
        if !self.secrets.admits(&register.token) {
            return Err(Refusal::Token);
        }
        let code = self.secrets.code_for(&register.secret);
        let directory = self.directory.read();
        // A host that comes back takes the place of its own record.
        let former = directory.get(code).map(|record| Origin::of(record.registration.source.ip()));
        if former.is_none() && directory.len() >= self.max_servers {
            return Err(Refusal::Full);
        }
        if former != Some(Origin::of(source.ip()))
            && directory.count_from(source.ip()) >= self.max_per_address
        {
            return Err(Refusal::AddressFull);
        }
        drop(directory);
        if let Some(old) = self.hosts.insert(code, peer) {
            self.dismiss(old, "the host has a newer session");
        }

        let details = register.details.into_plain();
        let registration = Arc::new(Registration {
            listed: Listed { code, address: source, is_direct: false, details },
            is_listed: register.is_listed,
            source,
            epoch: register.epoch,
        });
        if let Some(session) = self.sessions.get_mut(&peer) {
            session.role = Role::Host(HostSession {
                registration: Arc::clone(&registration),
                unanswered: 0,
                claimed: register.public_address,
                postponed: None,
                check: None,
                updates: Bucket::default(),
            });
        }
        self.metrics.registrations.count();
        self.send(peer, &Registered { code, address: source, is_direct: false });
        self.publish(registration);
        self.start_check(peer, token);
        Ok(())
    }

    /// The registration token and the secret count only in a session's first registration.
    pub(super) fn update(&mut self, peer: PeerId, register: Register, token: u128) -> Outcome {
        let now = self.now;
        let Some(host) = self.host_mut(peer) else { return Ok(()) };
        if !host.updates.take(UPDATE_RATE, now) {
            return Err(Refusal::TooFast);
        }
        let registration = Arc::make_mut(&mut host.registration);
        registration.listed.details = register.details.into_plain();
        registration.is_listed = register.is_listed;
        let registration = Arc::clone(&host.registration);
        if std::mem::replace(&mut host.claimed, register.public_address) != host.claimed {
            self.start_check(peer, token);
        }
        self.publish(registration);
        Ok(())
    }

    /// Probes the address that the host claims, or else that of its session.
    fn start_check(&mut self, peer: PeerId, token: u128) -> Option<()> {
        let host = self.host_mut(peer)?;
        let (claimed, source) = (host.claimed, host.registration.source);
        let claimed = claimed.filter(|it| is_in_reach(it.ip(), source.ip()));
        let allowed = claimed.filter(|&it| self.may_probe(it, source));
        self.host_mut(peer)?.postponed = claimed.filter(|_| allowed.is_none());
        self.probe(peer, allowed.unwrap_or(source), token)
    }

    /// The pods of one node all claim its address, and after a restart all at once.
    pub(super) fn start_postponed_checks(&mut self) -> io::Result<()> {
        let mut allowed = Vec::new();
        for (&peer, session) in &mut self.sessions {
            if let Role::Host(host) = &mut session.role
                && let Some(address) =
                    host.postponed.take_if(|it| self.unproven.take(it.ip(), self.now))
            {
                allowed.push((peer, address));
            }
        }
        for (peer, address) in allowed {
            self.probe(peer, address, random_token()?);
        }
        Ok(())
    }

    fn probe(&mut self, peer: PeerId, address: SocketAddr, token: u128) -> Option<()> {
        self.host_mut(peer)?.check = Some(Check { token, address });
        self.checks.push(Prober::new(address, Kind::Check, token, UNPROVEN_PROBES));
        Some(())
    }

    pub(super) fn checked(&mut self, peer: PeerId, token: u128) -> Outcome {
        let Some(host) = self.host_mut(peer) else { return Ok(()) };
        let Some(Check { address, .. }) = host.check.take_if(|check| check.token == token) else {
            return Ok(());
        };
        let listed = &mut Arc::make_mut(&mut host.registration).listed;
        (listed.address, listed.is_direct) = (address, true);
        let registration = Arc::clone(&host.registration);
        if Origin::of(address.ip()) != Origin::of(registration.source.ip()) {
            self.unproven.give_back(address.ip());
        }
        self.checks.retain(|prober| prober.probe.token != token);
        self.send(peer, &Registered { code: registration.listed.code, address, is_direct: true });
        self.publish(registration);
        Ok(())
    }

    pub(super) fn unregister(&mut self, peer: PeerId, host: &HostSession) {
        let code = host.registration.listed.code;
        if self.hosts.get(&code) == Some(&peer) {
            self.hosts.remove(&code);
            self.directory.write().remove(code, self.id);
            self.announce_gone(code);
        }
    }

    pub(super) fn host_mut(&mut self, peer: PeerId) -> Option<&mut HostSession> {
        match &mut self.sessions.get_mut(&peer)?.role {
            Role::Host(host) => Some(host),
            _ => None,
        }
    }

    /// Whether a peer at `source` may have an address of its choice probed.
    pub(super) fn may_probe(&mut self, claimed: SocketAddr, source: SocketAddr) -> bool {
        let (claimed, source) = (claimed.ip(), source.ip());
        is_in_reach(claimed, source)
            && (Origin::of(claimed) == Origin::of(source) || self.unproven.take(claimed, self.now))
    }

    fn publish(&mut self, registration: Arc<Registration>) {
        self.announce(vec![Registration::clone(&registration)]);
        self.directory.write().put(Record { registration, instance: self.id, expires_at: None });
    }
}

/// Only someone inside the master's own network may name an address there.
fn is_in_reach(claimed: IpAddr, source: IpAddr) -> bool {
    is_public(claimed)
        || (is_private(claimed) && !is_public(source))
        || (claimed.is_loopback() && source.is_loopback())
}

fn is_public(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(v4) => {
            (1..224).contains(&v4.octets()[0])
                && !(is_private(ip) || v4.is_loopback() || v4.is_link_local())
        }
        IpAddr::V6(_) => is_global_ipv6(ip),
    }
}
