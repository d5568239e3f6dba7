//! Three releases play in all nine pairs under loss, three client versions on each server at once.

mod expected;
mod releases;

use std::time::Duration;

use sendtable::sim::{Conditions, Network, Node};
use sendtable::{
    Client, ClientConfig, ClientEvent, DropReason, Id, PeerId, SendError, Server, ServerConfig,
    ServerEvent, Table,
};

use releases::{First, Release, Second, Third};

const ROUNDS: u16 = 120;
const LONG_TEXT: &str = "more than eight bytes";

/// A client with all that it and the server heard from each other.
struct Seat<C: Release> {
    client: Client<C>,
    node: Node,
    heard: Vec<String>,
    /// Each `Bang`'s sound, and whether its entity resolved.
    bangs: Vec<(Option<String>, bool)>,
}

/// A [`Seat`] of any release.
trait Player {
    fn node(&self) -> Node;
    fn exchange(&mut self, network: &mut Network);
    fn is_synced(&self) -> bool;
    fn play(&mut self, serial: u16, server: u32);
    fn check(&self, server: u32, sounds: usize);
}

fn seat<C: Release>(network: &mut Network, server: Node, seed: u64) -> Box<dyn Player> {
    let mut client =
        Client::<C>::new(ClientConfig::default().insecure_seed(seed ^ u64::from(C::VERSION) << 32))
            .unwrap();
    client.connect(network.address(server));
    let link = Conditions::default().delay(Duration::from_millis(40)).loss(0.2).duplication(0.05);
    Box::new(Seat { client, node: network.add(link), heard: Vec::new(), bangs: Vec::new() })
}

/// The newer side of a pair learns at the send that a message cannot cross.
fn check_sends(
    from: u32,
    to: u32,
    novelty: Result<(), SendError>,
    long_text: Result<(), SendError>,
) {
    let lacks = from > to && !expected::has_novelty(from, to);
    assert_eq!(
        novelty,
        if lacks { Err(SendError::UnknownToVersion { version: to }) } else { Ok(()) }
    );
    match (from, to) {
        (1, _) => assert!(matches!(long_text, Err(SendError::Invalid(_)))),
        (_, 1) => assert_eq!(
            long_text,
            Err(SendError::OutsideVersion { version: 1, field: "Say.text".into() })
        ),
        _ => assert_eq!(long_text, Ok(())),
    }
}

/// The newer side drops and counts what an older one sends and it no longer has.
fn check_heard(from: u32, to: u32, heard: &[String], untranslatable: u64) {
    let (shots, others): (Vec<_>, Vec<_>) =
        heard.iter().cloned().partition(|it| it.contains("serial"));
    assert_eq!(
        shots,
        (0..ROUNDS).map(|serial| expected::shot(from, to, serial)).collect::<Vec<_>>()
    );
    let count = |text| others.iter().filter(|it| it.contains(text)).count();
    assert_eq!(count("\"hi\""), 1);
    assert_eq!(count(LONG_TEXT), usize::from(from.min(to) > 1));
    assert_eq!(count("Taunt(") + count("Vote("), usize::from(expected::has_novelty(from, to)));
    assert_eq!(untranslatable, u64::from(from < to && !expected::has_novelty(from, to)));
}

impl<C: Release> Player for Seat<C> {
    fn node(&self) -> Node {
        self.node
    }

    fn exchange(&mut self, network: &mut Network) {
        network.receive(self.node, &mut self.client);
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Message(message) => match C::as_bang(&message) {
                    Some((sound, by)) => self.bangs.push((
                        self.client.text(sound).map(|it| it.to_string()),
                        self.client.contains(by),
                    )),
                    None => self.heard.push(format!("{message:?}")),
                },
                ClientEvent::Disconnected(reason) => panic!("version {}: {reason}", C::VERSION),
                _ => {}
            }
        }
        network.send(self.node, &mut self.client);
    }

    fn is_synced(&self) -> bool {
        self.client.is_synced()
    }

    fn play(&mut self, serial: u16, server: u32) {
        self.client.send(&C::shot(serial)).unwrap();
        self.client.send_input(&C::command(serial)).unwrap();
        if serial == 0 {
            self.client.send(&C::say("hi")).unwrap();
            check_sends(
                C::VERSION,
                server,
                self.client.send(&C::novelty()),
                self.client.send(&C::say(LONG_TEXT)),
            );
        }
    }

    fn check(&self, server: u32, sounds: usize) {
        let (client, version) = (&self.client, C::VERSION);
        assert_eq!(client.version(), Some(server.min(version)));
        check_heard(
            server,
            version,
            &self.heard,
            client.stats().unwrap().drops.get(DropReason::Untranslatable),
        );

        let players = client.entities::<C::Player>();
        assert_eq!((players.len(), client.owned::<C::Player>().len()), (3, 1));
        for (id, player) in players {
            assert_eq!(
                format!("{player:?}"),
                expected::player(server, version, ROUNDS as u8 - 1, client.owns(id))
            );
        }
        assert_eq!(client.ids::<C::Prop>().len(), usize::from((server == 1) == (version == 1)));

        // A sound beyond version 1's table resolves to nothing there.
        let fits = |index: usize| index < C::Sounds::MAX as usize;
        let mut bangs: Vec<_> =
            (0..sounds).map(|index| (fits(index).then(|| format!("sound{index}")), true)).collect();
        let mut heard = self.bangs.clone();
        [&mut bangs, &mut heard].into_iter().for_each(|list| list.sort());
        assert_eq!(heard, bangs);
        let data = client.data(client.find::<C::Sounds>("sound0").unwrap()).unwrap();
        assert_eq!(format!("{data:?}"), expected::sound_data(server, version));
    }
}

struct Game<S: Release> {
    network: Network,
    node: Node,
    server: Server<S>,
    seats: Vec<Box<dyn Player>>,
    heard: Vec<(PeerId, String)>,
    inputs: Vec<(PeerId, String)>,
}

impl<S: Release> Game<S> {
    fn new(seed: u64) -> Self {
        let mut network = Network::new(seed);
        let node = network.add(Conditions::default());
        let server = Server::new(ServerConfig::default().insecure_seed(seed)).unwrap();
        let seats = [seat::<First>, seat::<Second>, seat::<Third>]
            .map(|seat| seat(&mut network, node, seed))
            .into();
        Self { network, node, server, seats, heard: Vec::new(), inputs: Vec::new() }
    }

    fn tick(&mut self) {
        self.server.end_tick(self.network.now());
        self.network.send(self.node, &mut self.server);
        self.network.advance(Duration::from_secs(1) / 60);
        self.seats.iter_mut().for_each(|seat| seat.exchange(&mut self.network));
        self.network.receive(self.node, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Message { peer, message } = event {
                self.heard.push((peer, format!("{message:?}")));
            }
        }
        for peer in self.server.peers() {
            while let Some(input) = self.server.poll_input::<S::Command>(peer) {
                self.inputs.push((peer, format!("{:?}", input.input)));
            }
        }
    }

    /// Plays until all have joined. Each peer's client is of the release at its place, from 1.
    fn join(&mut self) -> Vec<PeerId> {
        for _ in 0..1200 {
            self.tick();
            if self.seats.iter().all(|seat| seat.is_synced()) {
                let at = |node| {
                    self.server.peers().into_iter().find(|&it| {
                        self.server.peer_address(it) == Some(self.network.address(node))
                    })
                };
                return self.seats.iter().map(|seat| at(seat.node()).unwrap()).collect();
            }
        }
        panic!("not all clients joined");
    }

    fn spawn_for(&mut self, peer: PeerId) -> Id<S::Player> {
        let id = self.server.spawn(S::player(0)).unwrap();
        self.server.set_owner(id, peer).unwrap();
        id
    }
}

fn play<S: Release>(seed: u64) {
    let mut game = Game::<S>::new(seed);
    let peers = game.join();
    let players: Vec<_> = peers.iter().map(|&peer| game.spawn_for(peer)).collect();
    game.server.spawn(S::prop()).unwrap();
    let sounds = S::Sounds::MAX.min(6) as usize;
    for index in 0..sounds {
        let sound = game
            .server
            .intern_with::<S::Sounds>(&format!("sound{index}"), &S::sound_data())
            .unwrap();
        game.server.broadcast(&S::bang(sound, players[0])).unwrap();
    }
    game.server.broadcast(&S::say("hi")).unwrap();
    for (client, &peer) in (1..).zip(&peers) {
        assert_eq!(game.server.peer_version(peer), Some(S::VERSION.min(client)));
        check_sends(
            S::VERSION,
            client,
            game.server.send(peer, &S::novelty()),
            game.server.send(peer, &S::say(LONG_TEXT)),
        );
    }

    for serial in 0..ROUNDS {
        assert_eq!(game.server.broadcast(&S::shot(serial)).unwrap().queued, 3);
        players.iter().for_each(|&id| game.server.set(id, S::player(serial as u8)).unwrap());
        game.seats.iter_mut().for_each(|seat| seat.play(serial, S::VERSION));
        game.tick();
    }
    game.network.heal();
    (0..120).for_each(|_| game.tick());

    for ((client, &peer), seat) in (1..).zip(&peers).zip(&game.seats) {
        println!("seed {seed}: client {client} on server {}", S::VERSION);
        seat.check(S::VERSION, sounds);
        let own = |all: &[(PeerId, String)]| {
            all.iter().filter(|it| it.0 == peer).map(|it| it.1.clone()).collect::<Vec<_>>()
        };
        let untranslatable = game.server.stats(peer).unwrap().drops.get(DropReason::Untranslatable);
        check_heard(client, S::VERSION, &own(&game.heard), untranslatable);
        assert_eq!(
            own(&game.inputs),
            (0..ROUNDS)
                .map(|serial| expected::command(client, S::VERSION, serial))
                .collect::<Vec<_>>()
        );
    }
    let lacking = game.server.broadcast(&S::novelty()).unwrap().lacking;
    assert_eq!(lacking, if S::VERSION > 1 { &peers[..1] } else { &[] });
}

#[test]
fn all_three_clients_play_on_the_first_server() {
    (0..5).for_each(play::<First>);
}

#[test]
fn all_three_clients_play_on_the_second_server() {
    (0..5).for_each(play::<Second>);
}

#[test]
fn all_three_clients_play_on_the_third_server() {
    (0..5).for_each(play::<Third>);
}
