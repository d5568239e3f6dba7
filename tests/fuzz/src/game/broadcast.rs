//! A relay, with an honest game on the side that the fuzzer does not face.

use std::sync::Arc;
use std::time::Duration;

use sendtable::{ClientConfig, Encryption, Endpoint, Protocol, Relay, RelayConfig, RelayEvent};
use sendtable::{ServerConfig, Time};
use sendtable_schema::{Side, Versions};

use super::{ACTIONS, Cast, Game, Guest, Host, MAX_STATE_BYTES};
use crate::net;

pub struct Broadcast {
    relay: Relay,
    /// What the relay is to the fuzzer.
    side: Side,
    honest: Box<dyn Game>,
    /// For how many ticks it has had a spectator.
    watched_ticks: u32,
}

impl Broadcast {
    /// Takes the place of a client with this configuration.
    pub fn as_client<P: Protocol>(
        cast: &'static Cast<P>,
        versions: Arc<Versions>,
        upstream: ClientConfig,
        server: sendtable::Address,
        delay: Duration,
    ) -> Self {
        let downstream = ServerConfig::default().encryption(Encryption::Off);
        let mut relay = relay(&versions, upstream, downstream, delay);
        relay.connect(server);
        let config = ClientConfig::default().encryption(Encryption::Off).versions(versions);
        let spectator = Guest::new(cast, config, &[net::address(0)]).of_honest_server();
        Self { relay, side: Side::Client, honest: Box::new(spectator), watched_ticks: 0 }
    }

    /// Takes the place of a server with this configuration.
    pub fn as_server<P: Protocol>(
        cast: &'static Cast<P>,
        versions: Arc<Versions>,
        downstream: ServerConfig,
        delay: Duration,
    ) -> Self {
        let upstream = ClientConfig::default().encryption(Encryption::Off);
        let mut relay = relay(&versions, upstream, downstream, delay);
        relay.connect(net::address(0));
        let host =
            Host::new(cast, ServerConfig::default().encryption(Encryption::Off).versions(versions));
        Self { relay, side: Side::Server, honest: Box::new(host), watched_ticks: 0 }
    }
}

fn relay(
    versions: &Arc<Versions>,
    upstream: ClientConfig,
    downstream: ServerConfig,
    delay: Duration,
) -> Relay {
    let config = RelayConfig::default()
        .upstream(upstream.insecure_seed(3).max_state_bytes(MAX_STATE_BYTES))
        .downstream(downstream.insecure_seed(4));
    Relay::with_versions(Arc::clone(versions), config.delay(delay).max_delayed_bytes(1 << 20))
        .unwrap()
}

fn pass(from: &mut dyn Endpoint, to: &mut dyn Endpoint, now: Time) {
    for (_, mut datagram) in net::drain(from, now) {
        to.handle_datagram(now, net::address(0), &mut datagram);
    }
}

impl Game for Broadcast {
    fn endpoint(&mut self) -> &mut dyn Endpoint {
        if self.side == Side::Client { self.relay.upstream() } else { self.relay.downstream() }
    }

    fn tick(&mut self, now: Time) {
        self.relay.update(now);
        while let Some(event) = self.relay.poll_event() {
            if let RelayEvent::UpstreamLost(loss) = event {
                loss.to_string();
            }
        }
        self.watched_ticks += u32::from(!self.relay.spectators().is_empty());
        let near =
            if self.side == Side::Client { self.relay.downstream() } else { self.relay.upstream() };
        pass(near, self.honest.endpoint(), now);
        self.honest.tick(now);
        pass(self.honest.endpoint(), near, now);
    }

    fn act(&mut self, action: u8, argument: u8) {
        match (action % ACTIONS, argument) {
            (11, 0) => self.relay.close(),
            _ => self.honest.act(action, argument),
        }
    }

    /// A relay does not say how much a spectator has.
    fn is_synced(&self) -> bool {
        self.honest.is_synced() && self.watched_ticks > 12
    }

    fn finish(&mut self) {
        self.honest.finish();
    }
}
