//! A host, a server browser or a joining player, with a hostile master, relay and strangers.

use std::net::SocketAddr;

use sendtable::fuzzing::Datagram;
use sendtable::{
    Carrier, Codec, Encryption, Endpoint, Server, ServerConfig, ServerEvent, Time, Udp,
};
use sendtable_online::fuzzing::wire::{
    Found, FromClient, FromServer, Introduce, Knock, Listed, Master, Page, Refusal, Refused,
    Registered, Tokens,
};
use sendtable_online::fuzzing::{Kind, Probe};
use sendtable_online::host::{Host, HostConfig, HostSocket, HostStatus};
use sendtable_online::join::{Filter, Join, Route, ServerBrowser};
use sendtable_online::{Listing, MasterAddress};

use crate::Target;
use crate::input::{self, Step, step};
use crate::listings::{TOKENS, at, details, encode, interfaces};
use crate::net::turn::{self, SIGNED, TurnServer};
use crate::net::{self, Nobody};
use crate::protocols::v1::Raid;

pub const TARGET: Target = Target { name: "online", run, seeds, max_bytes: 32 << 20 };

const HOSTING: u8 = 0;
const BROWSING: u8 = 1;
const JOINING: u8 = 2;

const WAIT: u8 = 0;
const MESSAGE: u8 = 1;
const DISMISS: u8 = 2;
/// The argument's low two bits are the sender, and the next two the kind. Its token is right.
const PROBE: u8 = 3;
const RELAYED_PROBE: u8 = 4;
const TURN_REPLY: u8 = 5;
const RAW: u8 = 6;

const MASTER: &str = "127.0.0.1:27900";
const SENDERS: [&str; 4] =
    ["192.0.2.1:27015", "10.0.0.2:27015", "[2001:db8::2]:27015", "127.0.0.1:3478"];

enum Victim {
    Hosting(Host, HostSocket),
    Browsing(ServerBrowser),
    Joining(Join),
    Joined(Route),
    Finished,
}

struct Scene {
    victim: Victim,
    master: Server<Master>,
    turn: TurnServer,
    tokens: Tokens,
    now: Time,
    /// Whether the victim has got what it came for.
    has_succeeded: bool,
}

impl Scene {
    fn new(scene: u8) -> Self {
        let master: MasterAddress = MASTER.parse().unwrap();
        let victim = match scene % (JOINING + 1) {
            HOSTING => {
                let config = ServerConfig::default().encryption(Encryption::Off);
                let (game, udp) = (Server::<Raid>::new(config), Udp::bind(Datagram::ANY_PORT));
                let (config, listing) = (HostConfig::new(master), Listing::default());
                let started = Host::start(udp.unwrap(), &game.unwrap(), config, &listing);
                started.map(|(host, socket)| Victim::Hosting(host, socket))
            }
            BROWSING => {
                ServerBrowser::start(&master, Filter::default().limit(5)).map(Victim::Browsing)
            }
            _ => Join::start(&master, "7QK2M-X9D4B".parse().unwrap()).map(Victim::Joining),
        };
        let mut scene = Self {
            victim: victim.unwrap(),
            master: Server::new(ServerConfig::default().insecure_seed(1)).unwrap(),
            turn: TurnServer::default(),
            tokens: TOKENS,
            now: Time::ZERO,
            has_succeeded: false,
        };
        (0..6).for_each(|_| scene.tick());
        scene
    }

    fn tick(&mut self) {
        let now = self.now;
        for (_, bytes) in net::drain(&mut self.master, now) {
            deliver(at(MASTER), bytes);
        }
        self.poll_victim();
        for Datagram { from, to, mut bytes } in Datagram::take_sent() {
            if to == at(MASTER) {
                self.master.handle_datagram(now, from.into(), &mut bytes);
            } else if to == turn::SERVER {
                self.turn.hear(&bytes);
            }
        }
        while let Some(event) = self.master.poll_event() {
            if let ServerEvent::Message { message: FromClient::Join(join), .. } = event {
                self.tokens = join.tokens;
            }
        }
    }

    fn poll_victim(&mut self) {
        let now = self.now;
        match &mut self.victim {
            Victim::Hosting(host, socket) => {
                socket.receive(&mut Nobody, now).unwrap();
                self.has_succeeded |= matches!(host.status(), HostStatus::Registered { .. });
            }
            Victim::Browsing(browser) => {
                self.has_succeeded |= matches!(browser.poll(now), Some(Ok(())));
                assert!(browser.servers().len() <= 5);
                assert!(
                    !browser.servers().iter().any(|it| it.listing.name.contains(char::is_control))
                );
            }
            Victim::Joining(join) => match join.poll(now) {
                Some(Ok(route)) => {
                    (self.victim, self.has_succeeded) = (Victim::Joined(route), true)
                }
                Some(Err(error)) => (self.victim, _) = (Victim::Finished, error.to_string()),
                None => {}
            },
            Victim::Joined(route) => {
                route.transmit(route.address(), &[7; 1200], now);
                route.receive(&mut Nobody, now).unwrap();
            }
            Victim::Finished => {}
        }
    }

    fn probe(&self, argument: u8) -> Vec<u8> {
        let Tokens { ping, pong, knock } = self.tokens;
        let all = [(Kind::Ping, ping), (Kind::Pong, pong), (Kind::Knock, knock), (Kind::Check, 7)];
        let (kind, token) = all[usize::from(argument >> 2 & 3)];
        Probe { kind, token }.to_bytes()
    }

    fn play(&mut self, Step { operation, argument, payload }: Step<'_>) {
        let from = at(SENDERS[usize::from(argument & 3)]);
        match operation % (RAW + 1) {
            WAIT => self.now += net::wait(argument),
            MESSAGE => {
                let Ok(message) = FromServer::decode(payload) else { return };
                _ = self.master.broadcast(&message);
            }
            DISMISS => self.master.disconnect_all(&String::from_utf8_lossy(payload)),
            PROBE => deliver(from, self.probe(argument)),
            RELAYED_PROBE => {
                let data = turn::data(at(SENDERS[0]), &self.probe(argument));
                deliver(turn::SERVER, self.turn.reply(0, &data));
            }
            TURN_REPLY => deliver(turn::SERVER, self.turn.reply(argument, payload)),
            _ => deliver(from, payload.to_vec()),
        }
        self.tick();
    }
}

fn deliver(from: SocketAddr, bytes: Vec<u8>) {
    Datagram { from, to: Datagram::ANY_PORT, bytes }.deliver();
}

fn run(input: &[u8]) {
    play(input);
}

fn play(input: &[u8]) -> bool {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return false };
    let mut scene = Scene::new(first.operation);
    steps.for_each(|step| scene.play(step));
    scene.has_succeeded
}

fn seeds() -> Vec<Vec<u8>> {
    let (address, ipv6, pause) = (at(SENDERS[0]), Some(at(SENDERS[2])), step(WAIT, 140, &[]));
    let message = |it: FromServer| step(MESSAGE, 0, &encode(it));
    let listed = Listed { code: 7, address, is_direct: true, details: details() };
    let turn = Some(turn::credentials());
    let found = Found { key: Some([7; 32]), address, direct: ipv6, interfaces: interfaces(), turn };
    let found = message(found.into());
    let scenes = [
        vec![
            step(HOSTING, 0, &[]),
            message(Registered { code: 7, address, is_direct: false }.into()),
            step(PROBE, 12, &[]),
            message(Introduce { caller: 1, tokens: TOKENS, address, ipv6 }.into()),
            message(Knock { caller: 1, relayed: None }.into()),
            message(Knock { caller: 1, relayed: Some(turn::SERVER) }.into()),
            step(PROBE, 0, &[]),
            message(Refused { reason: Refusal::Full }.into()),
            step(DISMISS, 0, b"refused"),
            step(WAIT, 190, &[]),
        ],
        vec![
            step(BROWSING, 0, &[]),
            message(Page { servers: vec![listed.clone(); 2], next: Some(7) }.into()),
            message(Page { servers: vec![listed], next: None }.into()),
        ],
        vec![step(JOINING, 0, &[]), found.clone(), step(PROBE, 8, &[]), step(PROBE, 5, &[])],
        vec![
            step(JOINING, 0, &[]),
            found,
            step(WAIT, 170, &[]),
            step(TURN_REPLY, 0, &turn::challenge(3, 1)),
            step(TURN_REPLY, SIGNED, &turn::success(3)),
            step(TURN_REPLY, SIGNED, &turn::success(8)),
            step(RELAYED_PROBE, 8, &[]),
            step(RELAYED_PROBE, 4, &[]),
            step(TURN_REPLY, SIGNED, &turn::success(9)),
            step(RAW, 3, b"\x40\0\0\x05hello"),
        ],
    ];
    let seed = |parts: Vec<Vec<u8>>| {
        let parts = parts.into_iter().flat_map(|part| [part, pause.clone(), pause.clone()]);
        let seed = input::join(&parts.collect::<Vec<_>>());
        Datagram::drop_all();
        assert!(play(&seed), "scene {} does not succeed", seed[0]);
        seed
    };
    scenes.map(seed).into()
}
