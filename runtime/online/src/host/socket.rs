//! The game's socket, with the master's session and the probes taken out of its traffic.

use std::net::SocketAddr;
use std::time::Duration;
use std::{fmt, io};

use sendtable::{Address, Carrier, Endpoint, StreamState, Time, Udp};

use super::introductions::Introductions;
use super::{Host, HostStatus};
use crate::JoinCode;
use crate::common::interfaces::InterfaceSearch;
use crate::common::link::{Link, LinkEvent};
use crate::common::net;
use crate::common::probe::{Kind, Probe};
use crate::common::wire::{Checked, FromServer, Interfaces, Ready, Registered};

const UPDATE_INTERVAL: Duration = Duration::from_secs(1);
const INTERFACES_INTERVAL: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(8);

/// Anyone can send what looks like a check, so only this many are passed on at once, and then one
/// in each interval.
const CHECK_BURST: u32 = 16;
const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The [`Carrier`] of a registered server. Each `receive` also serves the registration.
///
/// Dropping it tells the master that the game is over.
pub struct HostSocket {
    udp: Udp,
    link: Link,
    host: Host,
    phase: Phase,
    retry_after: Duration,
    /// When a whole burst of checks may be passed on again.
    checks_free_at: Time,
    introductions: Introductions,
    interfaces: Interfaces,
    search: InterfaceSearch,
    searched_at: Option<Time>,
    now: Time,
}

#[derive(Clone, Copy)]
enum Phase {
    Waiting { until: Time },
    Dialing,
    Connected { update_at: Time },
    Stopped,
}

impl HostSocket {
    pub(super) fn new(udp: Udp, link: Link, host: Host) -> Self {
        Self {
            search: InterfaceSearch::start(udp.local_addr()),
            udp,
            link,
            host,
            phase: Phase::Waiting { until: Time::ZERO },
            retry_after: FIRST_RETRY,
            checks_free_at: Time::ZERO,
            introductions: Introductions::default(),
            interfaces: Interfaces { lan: Vec::new(), ipv6: Vec::new() },
            searched_at: None,
            now: Time::ZERO,
        }
    }

    /// The address that the socket is bound to.
    pub fn local_addr(&self) -> SocketAddr {
        self.udp.local_addr()
    }

    fn handle_event(&mut self, event: LinkEvent, now: Time) -> io::Result<()> {
        match event {
            _ if matches!(self.phase, Phase::Stopped) => {}
            LinkEvent::Connected => {
                let mut shared = self.host.lock();
                shared.register.epoch = shared.register.epoch.saturating_add(1);
                shared.is_changed = true;
                self.phase = Phase::Connected { update_at: now };
            }
            LinkEvent::Ended(error) => {
                self.host.set_status(HostStatus::Retrying(error));
                // At random, so that the hosts of a master that has restarted come back by turns.
                self.phase = Phase::Waiting { until: now + self.retry_after.mul_f64(jitter()) };
                self.retry_after = LONGEST_RETRY.min(self.retry_after * 2);
            }
            LinkEvent::Message(FromServer::Registered(Registered { code, address, is_direct })) => {
                let code = JoinCode(code);
                self.host.set_status(HostStatus::Registered { code, address, is_direct });
                self.retry_after = FIRST_RETRY;
            }
            LinkEvent::Message(FromServer::Introduce(introduce)) => {
                let caller = introduce.caller;
                self.introductions.open(introduce, &mut self.udp, now)?;
                self.link.send(&Ready { caller, interfaces: self.interfaces.clone() });
            }
            LinkEvent::Message(FromServer::Knock(knock)) => self.introductions.knock(&knock),
            LinkEvent::Message(_) => {}
        }
        Ok(())
    }

    fn run_timers(&mut self, now: Time) {
        let mut shared = self.host.lock();
        match &mut self.phase {
            Phase::Stopped => {}
            _ if shared.status == HostStatus::Stopped => {
                self.link.close();
                self.phase = Phase::Stopped;
            }
            Phase::Waiting { until } if now >= *until => {
                self.link.dial();
                self.phase = Phase::Dialing;
            }
            Phase::Connected { update_at } if shared.is_changed && now >= *update_at => {
                self.link.send(&shared.register);
                shared.is_changed = false;
                *update_at = now + UPDATE_INTERVAL;
            }
            _ => {}
        }
    }

    fn refresh_interfaces(&mut self, now: Time) {
        if let Some(interfaces) = self.search.poll() {
            (self.interfaces, self.searched_at) = (interfaces, Some(now));
        } else if self.searched_at.take_if(|at| now - *at >= INTERFACES_INTERVAL).is_some() {
            self.search = InterfaceSearch::start(self.udp.local_addr());
        }
    }
}

fn jitter() -> f64 {
    0.5 + fastrand::f64() / 2.0
}

impl Carrier for HostSocket {
    fn carries(&self, to: Address) -> bool {
        self.udp.carries(to)
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.now = now;
        net::receive(&mut self.udp, now, |from, datagram| match Probe::parse(datagram) {
            Some(Probe { kind: Kind::Ping, token }) => self.introductions.handle_ping(from, token),
            Some(Probe { kind: Kind::Check, token }) => {
                let free_at = self.checks_free_at.max(now) + CHECK_INTERVAL;
                if matches!(self.phase, Phase::Connected { .. })
                    && free_at - now <= CHECK_INTERVAL * CHECK_BURST
                {
                    self.checks_free_at = free_at;
                    self.link.send(&Checked { token });
                }
            }
            Some(_) => {}
            None if self.link.handle_datagram(now, from, datagram) => {}
            None => endpoint.handle_datagram(now, from, datagram),
        })?;
        self.refresh_interfaces(now);
        while let Some(event) = self.link.poll_event(&self.udp) {
            self.handle_event(event, now)?;
        }
        self.run_timers(now);
        self.introductions.transmit(&mut self.udp, now);
        self.link.transmit(&mut self.udp, now)
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        self.udp.transmit(to, datagram, now)
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.udp.flush(endpoint, now)
    }
}

impl Drop for HostSocket {
    fn drop(&mut self) {
        self.host.stop();
        self.link.close();
        // If this one packet is lost, the master's timeout ends the listing.
        let _ = self.link.transmit(&mut self.udp, self.now);
    }
}

impl fmt::Debug for HostSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HostSocket").field(&self.local_addr()).finish()
    }
}
