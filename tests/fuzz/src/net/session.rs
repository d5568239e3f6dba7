//! An established session, in which the fuzzer takes the place of one side.

use std::time::Duration;

use fastrand::Rng;
use sendtable::__tools::PacketFormat;
use sendtable::{Address, ClientConfig, Encryption, Protocol, ServerConfig, Time};
use sendtable_schema::Side;

use super::{Seal, TICK, address, data_header_len, drain};
use crate::game::{Cast, GENTLE_ACTIONS, Game, Guest, Host, V1, V3, WIDE};
use crate::input::Step;
use crate::models::{WIDE_MODEL, wide_with};

/// Who plays, as the bits of one byte.
#[derive(Clone, Copy)]
pub struct Scene(pub u8);

impl Scene {
    /// Those from this one on repeat the others.
    pub const COUNT: u8 = 28;

    pub fn victim(self) -> Side {
        if self.0 & 1 == 0 { Side::Client } else { Side::Server }
    }

    fn address(self) -> Address {
        address(if self.0 & 2 == 0 { 0 } else { 4 })
    }

    fn format(self) -> PacketFormat {
        PacketFormat::ALL[usize::from(self.0 % Self::COUNT / 12 % 2)]
    }

    /// The server, the client and how many channels they settle on.
    fn games(self) -> (Box<dyn Game>, Box<dyn Game>, u8) {
        match self.0 % Self::COUNT % 12 / 4 {
            0 if self.0 % Self::COUNT >= 24 => {
                let versions = wide_with(WIDE_MODEL.clone());
                let server = ServerConfig::default()
                    .encryption(Encryption::Off)
                    .always_challenge(true)
                    .versions(versions.clone());
                let client = ClientConfig::default().encryption(Encryption::Off).versions(versions);
                (
                    Box::new(Host::new(&WIDE, server)),
                    Box::new(Guest::new(&WIDE, client, &[self.address()])),
                    5,
                )
            }
            0 => (host(&WIDE, self.format()), guest(&WIDE, self.address()), 5),
            1 => (host(&V3, self.format()), guest(&V1, self.address()), 3),
            _ => (host(&V1, self.format()), guest(&V3, self.address()), 3),
        }
    }
}

fn host<P: Protocol>(cast: &'static Cast<P>, format: PacketFormat) -> Box<dyn Game> {
    let config = ServerConfig::default().encryption(Encryption::Off).newest_packet_format(format);
    Box::new(Host::new(cast, config.always_challenge(true)))
}

fn guest<P: Protocol>(cast: &'static Cast<P>, server: Address) -> Box<dyn Game> {
    Box::new(Guest::new(cast, ClientConfig::default().encryption(Encryption::Off), &[server]))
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
        seal.has_id = sender == Side::Client || scene.0 & 2 == 0;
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
