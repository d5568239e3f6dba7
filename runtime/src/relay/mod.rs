//! The spectator relay: a client whose session is replayed, after a delay, into a server.

mod config;
mod delay;
mod event;
mod mirror;
mod queue;

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use config::RelayConfig;
use delay::DelayedClock;
pub use event::{RelayEvent, UpstreamLoss};
use mirror::Mirror;
use queue::DelayQueue;
use sendtable_schema::Versions;

use crate::endpoint::{ClientEndpoint, ServerEndpoint, SteadyClock};
use crate::replication::Observers;
use crate::sync::lock;
use crate::{
    AcceptError, Address, ClientEvent, ConfigError, Endpoint, PeerId, Protocol, PublicKey,
    RequestId, ServerEvent, Tick, Time, Timeline,
};

/// When the upstream's clock stands still for this many ticks' time, the relay goes on without it:
/// it lets spectators join, and passes on what came late.
const STALL_TICKS: f64 = 3.0;

/// How long spectators have to get the last state, which a goodbye does not wait for.
const LAST_STATE: Duration = Duration::from_secs(1);

/// Joins a server as one client, and passes what it gets on to any number of ordinary clients.
///
/// Like a server it does no IO, but it has two [`Endpoint`]s, each for a socket of its own.
///
/// ```no_run
/// use std::net::SocketAddr;
/// use std::time::Duration;
/// use sendtable::{ClientConfig, Protocol, Relay, RelayConfig, Ticker, Udp};
///
/// # fn run<Arena: Protocol>(server: SocketAddr) -> Result<(), Box<dyn std::error::Error>> {
/// let config = RelayConfig::default()
///     .upstream(ClientConfig::default().credential("let the relay in"))
///     .delay(Duration::from_secs(30));
/// let mut relay = Relay::new::<Arena>(config)?;
/// relay.connect(server);
/// let (mut up, mut down) = (Udp::bind("[::]:0")?, Udp::bind("[::]:27020")?);
/// let mut ticker = Ticker::new(240);
/// while !relay.is_finished() {
///     let now = ticker.wait();
///     up.receive(relay.upstream(), now)?;
///     down.receive(relay.downstream(), now)?;
///     relay.update(now);
///     while let Some(event) = relay.poll_event() {
///         println!("{event:?}");
///     }
///     up.send(relay.upstream(), now)?;
///     down.send(relay.downstream(), now)?;
/// }
/// # Ok(())
/// # }
/// ```
pub struct Relay {
    client: ClientEndpoint,
    server: ServerEndpoint,
    queue: Arc<Mutex<DelayQueue>>,
    mirror: Mirror,
    delay: Duration,
    max_delayed_bytes: usize,
    clock: SteadyClock,
    upstream_clock: DelayedClock,
    loss: Option<UpstreamLoss>,
    lost_at: Option<Time>,
    /// What spectators have been told, once they have had everything.
    close_reason: Option<String>,
    notices: VecDeque<RelayEvent>,
}

impl Relay {
    /// A relay for every version that `P` serves, on both sides. It is not connected.
    pub fn new<P: Protocol>(config: RelayConfig) -> Result<Self, ConfigError> {
        Self::with_versions(P::versions()?, config)
    }

    #[doc(hidden)]
    pub fn with_versions(
        versions: Arc<Versions>,
        config: RelayConfig,
    ) -> Result<Self, ConfigError> {
        let RelayConfig { upstream, downstream, delay, max_delayed_bytes } = config;
        ConfigError::unless(max_delayed_bytes > 0, "`max_delayed_bytes` must be above zero")?;
        let upstream =
            upstream.auto_ready(true).timeline(Timeline::Arrival).max_extrapolation(Duration::ZERO);
        let mut client = ClientEndpoint::new(Arc::clone(&versions), upstream)?;
        let server = ServerEndpoint::new(versions, downstream)?;
        let queue =
            Arc::new(Mutex::new(DelayQueue::new(server.observed_version(), max_delayed_bytes)));
        client.add_observers(Observers::of(&queue));
        Ok(Self {
            mirror: Mirror::new(&server),
            client,
            server,
            queue,
            delay,
            max_delayed_bytes,
            clock: SteadyClock::default(),
            upstream_clock: DelayedClock::default(),
            loss: None,
            lost_at: None,
            close_reason: None,
            notices: VecDeque::new(),
        })
    }

    /// Starts joining a server, or another relay. A relay serves one session, so this does nothing
    /// after the first time.
    pub fn connect(&mut self, address: impl Into<Address>) {
        self.connect_any([address]);
    }

    /// [Connects](Self::connect) to whichever of one server's addresses answers first.
    pub fn connect_any(&mut self, addresses: impl IntoIterator<Item = impl Into<Address>>) {
        if self.client.state() == crate::ClientState::Disconnected && self.loss.is_none() {
            self.client.connect_any(addresses.into_iter().map(Into::into).collect());
        }
    }

    /// The side that faces the server.
    pub fn upstream(&mut self) -> &mut dyn Endpoint {
        &mut self.client
    }

    /// The side that faces the spectators.
    pub fn downstream(&mut self) -> &mut dyn Endpoint {
        &mut self.server
    }

    /// Passes on whatever is due. Call it between receiving and sending, at the server's tick rate
    /// or, for the steadiest snapshots, a few times as often.
    pub fn update(&mut self, time: Time) {
        let now = self.clock.advance(time);
        self.poll_upstream();
        self.client.notify_time(time);
        let queue = Arc::clone(&self.queue);
        let mut queue = lock(&queue);
        queue.stamp(now);
        let is_passed_on = !queue.has_begun || self.pass_on(&mut queue, time, now);
        let (has_overflowed, is_empty) = (queue.has_overflowed, queue.bytes() == 0);
        drop(queue);
        if has_overflowed || !is_passed_on {
            self.lose(UpstreamLoss::Overflow);
        }
        if (self.has_outlasted_upstream(now) && is_empty) || !is_passed_on {
            self.close_spectators();
        }
    }

    /// The next event. Poll until `None` after each [`update`](Self::update): a spectator gets
    /// nothing before its event has been taken. What spectators send is dropped.
    pub fn poll_event(&mut self) -> Option<RelayEvent> {
        self.notices.pop_front().or_else(|| {
            loop {
                match self.server.poll_event(|_| Some(()))? {
                    ServerEvent::JoinRequested(request) => {
                        return Some(RelayEvent::JoinRequested(request));
                    }
                    ServerEvent::Connected { peer } => {
                        match &self.close_reason {
                            Some(close_reason) => self.server.disconnect(peer, close_reason),
                            None => self.mirror.greet(&mut self.server, peer),
                        }
                        return Some(RelayEvent::SpectatorConnected { peer });
                    }
                    ServerEvent::Disconnected { peer, reason } => {
                        return Some(RelayEvent::SpectatorDisconnected { peer, reason });
                    }
                    _ => {}
                }
            }
        })
    }

    /// Gives a waiting spectator a place.
    pub fn accept(&mut self, request: RequestId) -> Result<PeerId, AcceptError> {
        self.server.accept(request)
    }

    /// Turns a waiting spectator away.
    pub fn refuse(&mut self, request: RequestId, reason: &str) {
        self.server.refuse(request, reason);
    }

    /// Sends one spectator away.
    pub fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.server.disconnect(peer, reason);
    }

    /// Leaves the server and disconnects the spectators, without waiting for what is delayed.
    pub fn close(&mut self) {
        self.lose(UpstreamLoss::Closed);
        self.close_spectators();
    }

    /// The spectators.
    pub fn spectators(&self) -> Vec<PeerId> {
        self.server.peers().collect()
    }

    /// Where a spectator is.
    pub fn spectator_address(&self, peer: PeerId) -> Option<Address> {
        self.server.peer_address(peer)
    }

    /// The key that spectators can pin, unless encryption is off.
    pub fn public_key(&self) -> Option<PublicKey> {
        self.server.public_key()
    }

    /// Whether the upstream is lost and every goodbye has been said.
    pub fn is_finished(&self) -> bool {
        self.close_reason.is_some() && self.server.is_drained() && self.client.is_drained()
    }

    /// The queue has what these events say. Only their polling is needed.
    fn poll_upstream(&mut self) {
        while let Some(event) = self.client.poll_event(|_| Some(())) {
            match event {
                ClientEvent::Connected => self.notices.push_back(RelayEvent::UpstreamConnected),
                ClientEvent::Disconnected(reason) => self.lose(UpstreamLoss::Disconnected(reason)),
                // Another server's ticks and ids mean nothing to those who have seen this one's.
                ClientEvent::Redirected { .. } if self.mirror.ended_at.is_some() => {
                    self.lose(UpstreamLoss::Redirected);
                }
                ClientEvent::Redirected { .. } => {
                    let queue =
                        DelayQueue::new(self.server.observed_version(), self.max_delayed_bytes);
                    self.queue = Arc::new(Mutex::new(queue));
                    self.upstream_clock = DelayedClock::default();
                    self.mirror = Mirror::new(&self.server);
                    self.client.add_observers(Observers::of(&self.queue));
                }
                _ => {}
            }
        }
    }

    /// Returns whether the mirror could take it. `time` is the caller's, and `now` the relay's own.
    fn pass_on(&mut self, queue: &mut DelayQueue, time: Time, now: Time) -> bool {
        let ticks = |duration: Duration| duration.as_secs_f64() * f64::from(queue.tick_rate);
        // A tick may come in several packets, late and out of order. By the time that a client
        // would display it, it is whole.
        if self.loss.is_none() {
            let displayed = self.client.begin_frame(time).display_time;
            let is_clock_running = self.client.has_clock() && self.client.tick_rate().is_some();
            let tick = if is_clock_running { displayed } else { queue.tick() as f64 };
            self.upstream_clock.record(now, tick, self.delay);
        }
        let due = self.upstream_clock.read(now, self.delay, queue.tick_rate);
        let due = due.map_or(0, |tick| tick as u64);
        let is_stalled = self.mirror.ended_at.is_none_or(|at| ticks(now - at) >= STALL_TICKS);
        let is_overdue =
            |arrived| now - arrived >= self.delay.saturating_add(Duration::from_secs(1));
        self.server.set_tick_rate(queue.tick_rate);

        let mut has_any = self.mirror.ended_at.is_some();
        let is_due =
            |tick, arrived| (tick <= due && now - arrived >= self.delay) || is_overdue(arrived);
        while let Some(frame) = queue.pop(is_due) {
            if self.close_reason.is_none()
                && self.mirror.apply(&frame, &mut self.server, now).is_err()
            {
                return false;
            }
            has_any = true;
        }
        if has_any && due >= self.server.tick().0 {
            self.mirror.end_tick(&mut self.server, now);
            if due >= self.server.tick().0 {
                self.server.skip_to_tick(Tick(due));
                self.mirror.end_tick(&mut self.server, now);
            }
        } else if has_any && is_stalled && self.mirror.ended_at != Some(now) {
            self.mirror.stand_still(&mut self.server, now);
        }
        true
    }

    /// The loss is delayed like all else, so that spectators also get the pause before it.
    fn has_outlasted_upstream(&mut self, now: Time) -> bool {
        if self.loss.is_none() {
            return false;
        }
        let lost_at = *self.lost_at.get_or_insert(now);
        let grace = if self.client.has_clock() { LAST_STATE } else { Duration::ZERO };
        self.mirror.ended_at.is_none() || now - lost_at >= self.delay.saturating_add(grace)
    }

    fn lose(&mut self, loss: UpstreamLoss) {
        if self.loss.is_none() {
            self.client.disconnect(&loss.to_string());
            self.notices.push_back(RelayEvent::UpstreamLost(loss.clone()));
            self.loss = Some(loss);
        }
    }

    fn close_spectators(&mut self) {
        if let (Some(loss), None) = (&self.loss, &self.close_reason) {
            let close_reason =
                self.close_reason.insert(format!("the relay lost its upstream: {loss}"));
            self.server.disconnect_all(close_reason);
        }
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relay")
            .field("upstream", &self.client)
            .field("downstream", &self.server)
            .finish_non_exhaustive()
    }
}
