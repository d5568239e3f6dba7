//! All of a carrier's connections: accepting, routing and closing them.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

use quinn_proto::{ConnectionError, ConnectionHandle, DatagramEvent, Incoming};

use super::budget::HandshakeBudget;
use super::closure::Closure;
use super::connection::{Connection, Ending};
use super::outbox::Outbox;
use super::{WebTransportStats, quic};
use crate::endpoint::SteadyClock;
use crate::os::ServerCertificate;
use crate::os::origins::Origins;
use crate::os::waiting::{self, DEFAULT_HANDSHAKE_TIMEOUT, DEFAULT_MAX_WAITING, SWEEP_INTERVAL};
use crate::{Address, Endpoint, StreamState, Time, Udp};

pub(super) struct Listener {
    pub outbox: Outbox,
    pub origins: Origins,
    pub handshake_timeout: Duration,
    pub max_waiting: usize,
    quic: quinn_proto::Endpoint,
    connections: HashMap<ConnectionHandle, Connection>,
    handles: HashMap<Address, ConnectionHandle>,
    budget: HandshakeBudget,
    stats: WebTransportStats,
    /// What [`Time::ZERO`] is to quinn, which is run on the caller's clock.
    epoch: Instant,
    clock: SteadyClock,
    latest: Instant,
    next_sweep: Instant,
}

impl Listener {
    pub fn new(udp: Udp, certificate: &ServerCertificate) -> io::Result<Self> {
        let epoch = Instant::now();
        Ok(Self {
            outbox: Outbox { udp, buffer: Vec::new() },
            origins: Origins::default(),
            handshake_timeout: DEFAULT_HANDSHAKE_TIMEOUT,
            max_waiting: DEFAULT_MAX_WAITING,
            quic: quic::endpoint(certificate)?,
            connections: HashMap::new(),
            handles: HashMap::new(),
            budget: HandshakeBudget::default(),
            stats: WebTransportStats::default(),
            epoch,
            clock: SteadyClock::default(),
            latest: epoch,
            next_sweep: epoch,
        })
    }

    pub fn stats(&self) -> WebTransportStats {
        WebTransportStats { open: self.connections.len(), ..self.stats }
    }

    pub fn contains(&self, address: Address) -> bool {
        self.handles.contains_key(&address)
    }

    pub fn handle_packet(
        &mut self,
        from: Address,
        packet: &[u8],
        endpoint: &mut dyn Endpoint,
        now: Time,
    ) {
        let Some(remote) = from.socket_addr() else { return };
        let (instant, buffer) = (self.instant(now), &mut self.outbox.buffer);
        match self.quic.handle(instant, remote, from.local_ip(), None, packet.into(), buffer) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                if let Some(connection) = self.connections.get_mut(&handle) {
                    connection.quic.handle_event(event);
                    self.advance(handle, endpoint, now);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.consider(incoming, endpoint, now),
            Some(DatagramEvent::Response(transmit)) => self.outbox.queue(&transmit),
            None => {}
        }
    }

    pub fn handle_timers(&mut self, endpoint: &mut dyn Endpoint, now: Time) {
        let instant = self.instant(now);
        let mut woken = Vec::new();
        for (&handle, connection) in &mut self.connections {
            if connection.quic.poll_timeout().is_some_and(|at| at <= instant) {
                connection.quic.handle_timeout(instant);
                woken.push(handle);
            }
        }
        woken.into_iter().for_each(|handle| self.advance(handle, endpoint, now));
        if instant >= self.next_sweep {
            self.next_sweep = instant + SWEEP_INTERVAL;
            self.sweep(endpoint, now);
        }
    }

    pub fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        let instant = self.instant(now);
        let connection = self.handles.get(&to).and_then(|handle| self.connections.get_mut(handle));
        let Some(connection) = connection else { return StreamState::Closed };
        let is_taken = connection.transmit(datagram, &mut self.outbox, instant);
        self.stats.send_errors += u64::from(!is_taken);
        StreamState::Ready
    }

    /// Queues the packets that no datagram has taken along: acks, handshakes and resends.
    pub fn flush(&mut self, now: Time) {
        let instant = self.instant(now);
        for connection in self.connections.values_mut().filter(|connection| connection.may_send) {
            connection.flush(&mut self.outbox, instant);
        }
    }

    /// Tells every peer that the carrier is going away.
    pub fn close_all(&mut self) {
        let instant = self.latest;
        self.handles.clear();
        for (_, connection) in self.connections.drain() {
            connection.close(&Closure::ENDED.into(), &mut self.quic, &mut self.outbox, instant);
        }
    }

    fn instant(&mut self, now: Time) -> Instant {
        self.latest = self.latest.max(self.epoch + (self.clock.advance(now) - Time::ZERO));
        self.latest
    }

    fn advance(&mut self, handle: ConnectionHandle, endpoint: &mut dyn Endpoint, now: Time) {
        let Some(connection) = self.connections.get_mut(&handle) else { return };
        let deliver = |from, datagram: &mut [u8]| endpoint.handle_datagram(now, from, datagram);
        if let Err(ending) = connection.advance(&mut self.quic, &self.origins, deliver) {
            self.close(handle, ending, endpoint, now);
        }
    }

    /// Addresses that may be forged get at most half of the waiting places, and evict nobody.
    fn consider(&mut self, incoming: Incoming, endpoint: &mut dyn Endpoint, now: Time) {
        let from = Address::webtransport(incoming.remote_address());
        if incoming.remote_address_validated() {
            if self.budget.take_validated(from) {
                return self.accept(incoming, endpoint, now);
            }
            // Its client sends it again.
            self.stats.deferred += 1;
            return self.quic.ignore(incoming);
        }
        if self.budget.take_unvalidated() && self.waiting(endpoint).len() < self.max_waiting / 2 {
            return self.accept(incoming, endpoint, now);
        }
        self.stats.retries += 1;
        match self.quic.retry(incoming, &mut self.outbox.buffer) {
            Ok(transmit) => self.outbox.queue(&transmit),
            Err(error) => self.quic.ignore(error.into_incoming()),
        }
    }

    fn accept(&mut self, incoming: Incoming, endpoint: &mut dyn Endpoint, now: Time) {
        let (from, instant) = (Address::webtransport(incoming.remote_address()), self.instant(now));
        let (handle, quic) =
            match self.quic.accept(incoming, instant, &mut self.outbox.buffer, None) {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::debug!(%from, error = ?error.cause, "a QUIC handshake failed");
                    self.stats.malformed += 1;
                    return error.response.iter().for_each(|transmit| self.outbox.queue(transmit));
                }
            };
        self.stats.opened += 1;
        let address = from.with_serial(self.stats.opened);
        self.handles.insert(address, handle);
        self.connections.insert(handle, Connection::new(address, handle, quic));
        self.advance(handle, endpoint, now);
        let evicted = waiting::eviction_candidate(&self.waiting(endpoint), self.max_waiting);
        if let Some(&evicted) = evicted.and_then(|address| self.handles.get(&address)) {
            self.close(evicted, Closure::EVICTED.into(), endpoint, now);
        }
    }

    fn waiting(&mut self, endpoint: &dyn Endpoint) -> Vec<Address> {
        let if_waiting = |Connection { idle, address, .. }: &mut Connection| {
            idle.recheck(|| endpoint.uses(*address)).then_some(*address)
        };
        self.connections.values_mut().filter_map(if_waiting).collect()
    }

    fn sweep(&mut self, endpoint: &mut dyn Endpoint, now: Time) {
        self.budget = HandshakeBudget::default();
        let mut overdue = Vec::new();
        for (&handle, connection) in &mut self.connections {
            if connection.idle.sweep(endpoint.uses(connection.address), self.handshake_timeout) {
                overdue.push(handle);
            }
        }
        for handle in overdue {
            self.close(handle, Closure::UNUSED.into(), endpoint, now);
        }
    }

    fn close(
        &mut self,
        handle: ConnectionHandle,
        ending: Ending,
        endpoint: &mut dyn Endpoint,
        now: Time,
    ) {
        let Some(connection) = self.connections.remove(&handle) else { return };
        let (address, instant) = (connection.address, self.instant(now));
        tracing::debug!(%address, ?ending, "a WebTransport connection is over");
        match ending {
            Ending::Closed(Closure::ENDED) => {}
            Ending::Closed(Closure::UNUSED | Closure::EVICTED) => self.stats.unfinished += 1,
            Ending::Closed(Closure::FORBIDDEN) => self.stats.forbidden += 1,
            Ending::Closed(_) | Ending::Lost(ConnectionError::TransportError(_)) => {
                self.stats.malformed += 1;
            }
            Ending::Lost(_) => {}
        }
        self.handles.remove(&address);
        connection.close(&ending, &mut self.quic, &mut self.outbox, instant);
        endpoint.handle_stream(address, StreamState::Closed);
    }
}
