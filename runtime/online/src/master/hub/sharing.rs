//! The hub's side of the store.

use std::sync::Arc;
use std::time::Duration;

use super::{Hub, Role};
use crate::common::wire::Code;
use crate::master::directory::{InstanceId, Record, Registration};
use crate::master::store::{Message, Signal, Store};

const HOSTS_PER_MESSAGE: usize = 64;

impl Hub {
    /// Takes what other instances have sent, and repeats this one's hosts when that is due.
    pub(super) fn share(&mut self) {
        let Some(messages) = self.store.as_ref().map(Store::receive) else { return };
        for (instance, message) in messages {
            match message {
                Message::Hello => self.repeat_at = self.now,
                Message::Hosts { hosts, lease } => {
                    let (mut directory, expires_at) =
                        (self.directory.write(), Some(self.now + lease));
                    for host in hosts {
                        if directory.len() < self.max_servers
                            || directory.get(host.listed.code).is_some()
                        {
                            let registration = Arc::new(host);
                            directory.put(Record { registration, instance, expires_at });
                        }
                    }
                }
                Message::Gone(code) => self.directory.write().remove(code, instance),
                Message::Signal(signal) => _ = self.deliver(signal),
            }
        }
        if self.now >= self.repeat_at {
            self.repeat_at = self.now + self.lease() / 3;
            let hosts = self.sessions.values().filter_map(|session| match &session.role {
                Role::Host(host) => Some(&*host.registration),
                _ => None,
            });
            for some in hosts.collect::<Vec<_>>().chunks(HOSTS_PER_MESSAGE) {
                self.announce(some.iter().copied().cloned().collect());
            }
        }
    }

    /// How long other instances believe this one. Even if the store loses the news of a host's
    /// death, its listing ends within twice the timeout.
    fn lease(&self) -> Duration {
        self.timeout * 3 / 4
    }

    pub(super) fn announce(&self, hosts: Vec<Registration>) {
        if let Some(store) = &self.store {
            store.send(None, Message::Hosts { hosts, lease: self.lease() });
        }
    }

    /// The hosts of an instance that stops stay listed by the others while they move over.
    pub(super) fn announce_gone(&self, code: Code) {
        if let Some(store) = self.store.as_ref().filter(|_| !self.is_stopping) {
            store.send(None, Message::Gone(code));
        }
    }

    pub(super) fn signal(&mut self, to: InstanceId, signal: Signal) {
        if to == self.id {
            self.deliver(signal);
        } else if let Some(store) = &self.store {
            store.send(Some(to), Message::Signal(signal));
        }
    }
}
