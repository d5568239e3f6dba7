//! A2S requests into a server, and replies into the side that asks.

use sendtable::fuzzing::Asker;
use sendtable::query::{Player, Status};
use sendtable::{Address, Encryption, Endpoint, Server, ServerConfig, Time};

use crate::input::{self, Step, step};
use crate::protocols::v1::Raid;
use crate::{Target, net};

pub const TARGET: Target = Target { name: "query", run, seeds, max_bytes: 32 << 20 };

const WAIT: u8 = 0;
const REQUEST: u8 = 1;
/// The last challenge is added to the payload, and the request is repeated.
const PROVED_REQUEST: u8 = 2;
/// The payload's lines become the status's texts.
const STATUS: u8 = 3;
/// The real asker and the real server talk to each other.
const EXCHANGE: u8 = 4;
const REPLY: u8 = 5;

struct Scene {
    server: Server<Raid>,
    asker: Asker,
    now: Time,
    challenge: Vec<u8>,
}

impl Scene {
    fn new(topic: u8) -> Self {
        let config = ServerConfig::default().encryption(Encryption::Off).insecure_seed(1);
        let mut server = Server::new(config).unwrap();
        server.answer_queries(&Status::default()).unwrap();
        Self { server, asker: Asker::new(topic), now: Time::ZERO, challenge: Vec::new() }
    }

    fn ask(&mut self, from: Address, request: &[u8]) -> Vec<Vec<u8>> {
        self.server.handle_datagram(self.now, from, &mut request.to_vec());
        let replies: Vec<_> =
            net::drain(&mut self.server, self.now).into_iter().map(|(_, it)| it).collect();
        if let Some(challenge) =
            replies.first().and_then(|it| it.strip_prefix(b"\xFF\xFF\xFF\xFFA"))
        {
            assert!(replies.len() == 1 && replies[0].len() <= request.len());
            self.challenge = challenge.to_vec();
        }
        replies
    }

    /// Returns the server's datagrams.
    fn exchange(&mut self, topic: u8) -> Vec<Vec<u8>> {
        // No rate limit is left from before.
        self.now += net::wait(u8::MAX);
        let (mut asker, mut heard) = (Asker::new(topic), Vec::new());
        for _ in 0..2 {
            let replies = self.ask(net::address(0), &asker.request());
            replies.iter().rev().for_each(|reply| asker.hear(reply));
            heard.extend(replies);
        }
        assert_eq!(asker.replies, 1, "any status that is accepted can be read");
        heard
    }

    fn play(&mut self, Step { operation, argument, payload }: Step<'_>) {
        match operation % (REPLY + 1) {
            WAIT => self.now += net::wait(argument),
            REQUEST => _ = self.ask(net::address(argument), payload),
            PROVED_REQUEST => {
                let request = [payload, &self.challenge].concat();
                (0..=argument >> 3).for_each(|_| _ = self.ask(net::address(argument), &request));
            }
            STATUS => _ = self.server.answer_queries(&status(payload, argument.into())),
            EXCHANGE => _ = self.exchange(argument),
            _ => self.asker.hear(payload),
        }
    }
}

fn status(lines: &[u8], count: usize) -> Status {
    let text = String::from_utf8_lossy(&lines[..lines.len().min(400)]);
    let mut lines = text.split('\n').map(String::from).cycle();
    let (mut status, mut next) = (Status::default(), || lines.next().unwrap());
    (status.info.name, status.info.map, status.info.version) = (next(), next(), next());
    if count % 2 == 1 {
        (status.info.keywords, status.info.relay) = (Some(next()), Some((1, next())));
        (status.info.port, status.info.game_id) = (Some(2), Some(3));
    }
    status.players = (0..count + count / 8).map(|_| Player::new(next())).collect();
    status.rules = (0..count).map(|_| (next(), next())).collect();
    status
}

fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return };
    let mut scene = Scene::new(first.operation);
    steps.for_each(|step| scene.play(step));
}

fn seeds() -> Vec<Vec<u8>> {
    let (lines, mut seeds) = (b"Friday frags\nfoundry\n1.0", Vec::new());
    for (topic, count) in (0..3).flat_map(|topic| [(topic, 3), (topic, 90)]) {
        let mut scene = Scene::new(topic);
        scene.server.answer_queries(&status(lines, count.into())).unwrap();
        let mut replies = vec![step(topic, 0, &[])];
        replies.extend(scene.exchange(topic).iter().map(|reply| step(REPLY, 0, reply)));
        let request = Asker::new(topic).request();
        let unproved = request.strip_suffix(&[0xFF; 4]).unwrap_or(&request);
        let requests = [
            step(topic, 0, &[]),
            step(STATUS, count, lines),
            step(REQUEST, 0, &request),
            step(PROVED_REQUEST, 0, unproved),
            step(EXCHANGE, topic, &[]),
        ];
        seeds.extend([input::join(&replies), input::join(&requests)]);
    }
    seeds
}
