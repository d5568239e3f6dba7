//! An established session, in which the fuzzer takes the place of one side.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use sendtable::__tools::PacketFormat;
use sendtable::{Address, ClientConfig, Encryption, Protocol, ServerConfig, Time};
use sendtable_schema::{Side, Versions};

use super::{Seal, TICK, address, data_header_len, drain};
use crate::game::{Broadcast, Cast, GENTLE_ACTIONS, Game, Guest, Host, V1, V3, WIDE};
use crate::input::Step;
use crate::models::WIDE_WITH_MODEL;

/// Who plays.
#[derive(Clone, Copy)]
pub struct Scene {
    pub number: u8,
    /// Whether a relay takes the victim's place.
    is_relayed: bool,
}

impl Scene {
    /// Those from this one on repeat the others, by turns with short headers and a relay's delay.
    pub const COUNT: u8 = 28;

    pub fn direct(number: u8) -> Self {
        Self { number, is_relayed: false }
    }

    pub fn relayed(number: u8) -> Self {
        Self { number, is_relayed: true }
    }

    pub fn victim(self) -> Side {
        if self.number & 1 == 0 { Side::Client } else { Side::Server }
    }

    fn address(self) -> Address {
        address(if self.number & 2 == 0 { 0 } else { 4 })
    }

    fn versions<P: Protocol>(self) -> Arc<Versions> {
        let has_model = self.number % Self::COUNT >= 24;
        if has_model { WIDE_WITH_MODEL.clone() } else { P::versions().unwrap() }
    }

    fn is_variant(self) -> bool {
        self.number / Self::COUNT % 2 == 1
    }

    fn format(self) -> PacketFormat {
        PacketFormat::ALL[usize::from(self.number % Self::COUNT >= 12)]
    }

    /// The server, the client and how many channels they settle on.
    fn games(self) -> (Box<dyn Game>, Box<dyn Game>, u8) {
        match self.number % Self::COUNT % 12 / 4 {
            0 => (self.server(&WIDE), self.client(&WIDE), 5),
            1 => (self.server(&V3), self.client(&V1), 3),
            _ => (self.server(&V1), self.client(&V3), 3),
        }
    }

    fn delay(self) -> Duration {
        TICK * 3 * self.is_variant().into()
    }

    fn server<P: Protocol>(self, cast: &'static Cast<P>) -> Box<dyn Game> {
        let config = ServerConfig::default()
            .encryption(Encryption::Off)
            .newest_packet_format(self.format())
            .short_headers(self.is_variant())
            .versions(self.versions::<P>())
            .always_challenge(true);
        match self.victim() {
            Side::Server if self.is_relayed => {
                Box::new(Broadcast::as_server(cast, self.versions::<P>(), config, self.delay()))
            }
            _ => Box::new(Host::new(cast, config)),
        }
    }

    fn client<P: Protocol>(self, cast: &'static Cast<P>) -> Box<dyn Game> {
        let config =
            ClientConfig::default().encryption(Encryption::Off).versions(self.versions::<P>());
        match self.victim() {
            Side::Client if self.is_relayed => Box::new(Broadcast::as_client(
                cast,
                self.versions::<P>(),
                config,
                self.address(),
                self.delay(),
            )),
            _ => Box::new(Guest::new(cast, config, &[self.address()])),
        }
    }
}

pub struct Session {
    pub victim: Box<dyn Game>,
    /// The honest other side, which plays on only while a seed is recorded.
    honest: Box<dyn Game>,
    pub seal: Seal,
    pub address: Address,
    pub channels: u8,
    pub now: Time,
    /// The number of the fuzzer's next data packet, and of the victim's.
    pub next_number: u64,
    pub victims_number: u64,
    /// The victim's datagrams that nobody has looked at.
    pub unread: Vec<Vec<u8>>,
}

impl Session {
    pub fn new(scene: Scene) -> Self {
        let (mut server, mut client, channels) = scene.games();
        let (address, now, mut welcome) = (scene.address(), Time::ZERO, Vec::new());
        // One datagram at a time, so that the first data packets are still to come.
        let pass = |from: &mut Box<dyn Game>, to: &mut Box<dyn Game>| {
            let mut buffer = [0; sendtable::MAX_DATAGRAM_BYTES];
            let len = from.endpoint().poll_transmit(now, &mut buffer).unwrap().len;
            to.endpoint().handle_datagram(now, address, &mut buffer[..len]);
            buffer[..len].to_vec()
        };
        for expected in [0x81, 0x82, 0x80] {
            pass(&mut client, &mut server);
            let reply = pass(&mut server, &mut client);
            assert_eq!(reply[0], expected);
            if expected == 0x82 {
                welcome = reply;
            }
        }
        let (victim, honest, sender) = match scene.victim() {
            Side::Client => (client, server, Side::Server),
            Side::Server => (server, client, Side::Client),
        };
        let mut seal = Seal::salted(
            &welcome[5..21],
            welcome[1..5].try_into().unwrap(),
            sender,
            scene.format(),
        );
        seal.has_id = sender == Side::Client || (scene.number & 2 == 0 && !scene.is_variant());
        let (next_number, victims_number, unread) = (0, 0, Vec::new());
        Self { victim, honest, seal, address, channels, now, next_number, victims_number, unread }
    }

    pub fn deliver(&mut self, from: Address, mut datagram: Vec<u8>) {
        self.victim.endpoint().handle_datagram(self.now, from, &mut datagram);
    }

    /// Delivers frames in the next packet.
    pub fn send(&mut self, frames: &[u8]) {
        self.deliver(self.address, self.seal.data(self.next_number, frames));
        self.next_number += 1;
    }

    /// Lets the victim play one tick and send, and then lets time pass.
    pub fn tick(&mut self, wait: Duration) {
        self.victim.tick(self.now);
        self.unread.clear();
        for (_, datagram) in drain(self.victim.endpoint(), self.now) {
            self.victims_number += u64::from(data_header_len(&datagram).is_some());
            self.unread.push(datagram);
        }
        self.now += wait;
    }

    pub fn act(&mut self, step: Step<'_>) {
        self.victim.act(step.argument, step.payload.first().copied().unwrap_or(0));
    }

    /// Lets the honest side hear the victim and play one tick, and returns its packets' frames.
    pub fn honest_tick(&mut self, rng: &mut Rng) -> Vec<Vec<u8>> {
        let now = self.now - TICK / 2;
        for mut datagram in std::mem::take(&mut self.unread) {
            self.honest.endpoint().handle_datagram(now, self.address, &mut datagram);
        }
        self.honest.act(rng.u8(..GENTLE_ACTIONS), rng.u8(..));
        self.honest.tick(now);
        let sent = drain(self.honest.endpoint(), now).into_iter().map(|(_, datagram)| datagram);
        sent.filter_map(|it| Some(it[data_header_len(&it)?..it.len() - 4].to_vec())).collect()
    }

    /// Whatever has happened, the victim's timers still run.
    pub fn finish(mut self) {
        [TICK, TICK * 60, TICK * 1800, TICK].into_iter().for_each(|wait| self.tick(wait));
        self.victim.finish();
    }
}
