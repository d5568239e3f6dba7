//! The master: its sessions, its HTTP listener, Valve's query and what comes through the store.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::LazyLock;

use sendtable::fuzzing::Datagram;
use sendtable::{Client, ClientConfig, ClientEvent, Codec, Encryption, Endpoint, Time};
use sendtable_online::fuzzing::wire::{
    self, Checked, Filter, FromClient, FromServer, Join, List, Probing, Ready, Register,
};
use sendtable_online::fuzzing::{Master, Probe};
use tempfile::NamedTempFile;
use tokio::runtime::{Builder, Runtime};

use crate::input::{self, Step, step};
use crate::listings::{TOKENS, at, details, encode, interfaces};
use crate::{Target, net};

pub const TARGET: Target = Target { name: "master", run, seeds, max_bytes: 32 << 20 };

const WAIT: u8 = 0;
/// The argument's low three bits choose a session, which is opened if need be. A code, a caller or
/// a token of zero in the message stands for the last one that the master has given out.
const MESSAGE: u8 = 1;
const LEAVE: u8 = 2;
const STORE: u8 = 3;
const HTTP: u8 = 4;
const VALVE: u8 = 5;
const STOP: u8 = 6;

const LISTEN: &str = "127.0.0.1:27900";
const VALVE_AT: &str = "127.0.0.1:27011";
const PEERS: [&str; 8] = [
    "192.0.2.1:1",
    "192.0.2.1:2",
    "192.0.2.1:3",
    "198.51.100.1:1",
    "10.0.0.1:1",
    "127.0.0.1:2",
    "[2001:db8::1]:1",
    "[2001:db8::2]:1",
];

static TURN_SECRET: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(b"sesame").unwrap();
    file
});
static TOKIO: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

struct Scene {
    master: Master,
    sessions: Vec<(SocketAddr, Client<wire::Master>)>,
    now: Time,
    code: u64,
    caller: u128,
    token: u128,
    /// All that the master has said: in sessions, to the store, and over HTTP or to Valve's query.
    heard: Vec<FromServer>,
    published: Vec<Vec<u8>>,
    answers: Vec<Vec<u8>>,
}

impl Scene {
    fn new() -> Self {
        let flags = [
            ["--listen", LISTEN],
            ["--valve", VALVE_AT],
            ["--turn", "127.0.0.1:3478"],
            ["--turn-secret-file", TURN_SECRET.path().to_str().unwrap()],
            ["--max-servers", "12"],
            ["--max-per-address", "2"],
            ["--max-requests", "1"],
        ];
        let master = Master::new(flags.as_flattened()).unwrap();
        let (sessions, now, code, caller, token, heard, published, answers) = Default::default();
        Self { master, sessions, now, code, caller, token, heard, published, answers }
    }

    /// Passes datagrams both ways until there are none.
    fn settle(&mut self) {
        for round in 0.. {
            let mut is_quiet = round > 0;
            for (from, client) in &mut self.sessions {
                for (_, bytes) in net::drain(client, self.now) {
                    Datagram { from: *from, to: at(LISTEN), bytes }.deliver();
                    is_quiet = false;
                }
            }
            self.published.extend(self.master.tick(self.now).unwrap());
            for datagram in Datagram::take_sent() {
                self.hear(datagram);
                is_quiet = false;
            }
            if is_quiet {
                break;
            }
            assert!(round < 1000, "it never stops sending");
        }
    }

    fn hear(&mut self, Datagram { from, to, mut bytes }: Datagram) {
        if from == at(VALVE_AT) {
            assert!(bytes.len() % 6 == 0 && bytes.ends_with(&[0; 6]));
            return self.answers.push(bytes);
        } else if from != at(LISTEN) {
            return self.token = Probe::parse(&bytes).unwrap().token;
        }
        let (_, client) = self.sessions.iter_mut().find(|it| it.0 == to).expect("a peer's address");
        client.handle_datagram(self.now, from.into(), &mut bytes);
        while let Some(event) = client.poll_event() {
            let ClientEvent::Message(message) = event else { continue };
            match &message {
                FromServer::Registered(registered) => self.code = registered.code,
                FromServer::Introduce(introduce) => self.caller = introduce.caller,
                _ => {}
            }
            self.heard.push(message);
        }
    }

    fn session(&mut self, from: SocketAddr) -> &mut Client<wire::Master> {
        let index = self.sessions.iter().position(|it| it.0 == from).unwrap_or_else(|| {
            let config = ClientConfig::default().encryption(Encryption::Off).auto_ready(false);
            let seed = self.sessions.len() as u64;
            self.sessions.push((from, Client::new(config.insecure_seed(seed)).unwrap()));
            self.sessions.len() - 1
        });
        if self.sessions[index].1.state() == sendtable::ClientState::Disconnected {
            self.sessions[index].1.connect(at(LISTEN));
            self.settle();
        }
        &mut self.sessions[index].1
    }

    fn play(&mut self, Step { operation, argument, payload }: Step<'_>) {
        let from = at(PEERS[usize::from(argument) % PEERS.len()]);
        match operation % (STOP + 1) {
            WAIT => self.now += net::wait(argument),
            MESSAGE => {
                let Ok(mut message) = FromClient::decode(payload) else { return };
                match &mut message {
                    FromClient::Join(Join { code: code @ 0, .. }) => *code = self.code,
                    FromClient::Ready(Ready { caller: it @ 0, .. }) => *it = self.caller,
                    FromClient::Checked(Checked { token: token @ 0 }) => *token = self.token,
                    _ => {}
                }
                _ = self.session(from).send(&message);
            }
            LEAVE => self.session(from).disconnect(""),
            STORE => {
                let sender = u64::from(argument).to_le_bytes();
                self.master.hear_store(&[&sender, payload].concat());
            }
            HTTP => {
                let mut response = Vec::new();
                let stream = tokio::io::join(payload, &mut response);
                TOKIO.block_on(self.master.serve_http(stream, from.ip()));
                return self.answers.push(response);
            }
            VALVE => Datagram { from, to: at(VALVE_AT), bytes: payload.to_vec() }.deliver(),
            _ => self.master.stop(),
        }
        self.settle();
    }
}

fn run(input: &[u8]) {
    let mut scene = Scene::new();
    input::steps(input).for_each(|step| scene.play(step));
    scene.now += net::wait(u8::MAX);
    scene.settle();
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (host, player) in [(0, 3), (0, 1), (4, 5), (6, 7), (3, 6)] {
        let message = |from, it: FromClient| [step(MESSAGE, from, &encode(it)), step(WAIT, 0, &[])];
        let register = Register {
            secret: [host; 32],
            epoch: 1,
            token: String::new(),
            public_address: (host == 3).then(|| at("203.0.113.1:7000")),
            is_listed: true,
            details: details(),
        };
        let filter = Filter {
            game: Some("arena".into()),
            version: Some(3),
            oldest_version: Some(1),
            map: None,
            free: 1,
        };
        let ipv6 = Some(at("[2001:db8:1::1]:1"));
        let mut parts = [
            message(host, register.clone().into()),
            message(host, Checked { token: 0 }.into()),
            message(player, List { filter, after: None }.into()),
            message(player, Join { code: 0, tokens: TOKENS, ipv6 }.into()),
            message(host, Ready { caller: 0, interfaces: interfaces() }.into()),
            message(player, Probing { relayed: None }.into()),
            message(player, Probing { relayed: Some(at("127.0.0.1:50000")) }.into()),
            message(host, Register { is_listed: true, epoch: 2, ..register }.into()),
        ]
        .concat();
        let query =
            "game=arena&version=3&oldest_version=1&map=foundry&free=1&limit=5&after=00000-00000";
        let request = format!("GET /servers?{query} HTTP/1.1\r\nHost: a\r\n\r\n");
        let valve = b"1\x030.0.0.0:0\0\\gamedir\\arena\\map\\foundry\\full\\1\\empty\\1\0";
        let asking = [step(HTTP, 0, request.as_bytes()), step(VALVE, 0, valve)];
        parts.extend(asking.clone());

        let mut scene = Scene::new();
        input::steps(&input::join(&parts)).for_each(|step| scene.play(step));
        assert!(scene.heard.iter().any(|it| matches!(it, FromServer::Knock(_))));
        assert!(String::from_utf8_lossy(&scene.answers[0]).contains(r#""is_direct":true"#));
        assert_eq!(scene.answers[1].len(), if host == 6 { 12 } else { 18 });
        let other = scene.published.last().unwrap();
        let join = message(player, Join { code: scene.code, tokens: TOKENS, ipv6 }.into());
        seeds.push(input::join(&[&[step(STORE, 2, other)], &join[..], &asking].concat()));

        let (code, caller) = (scene.code, (2_u128 << 64) + 1);
        let tokens = r#"{"ping":1,"pong":2,"knock":3}"#;
        let source = r#""source":"192.0.2.9:1","interfaces":{"lan":[],"ipv6":[]}"#;
        let introduce = format!(r#""caller":{caller},"tokens":{tokens},"address":"192.0.2.9:1""#);
        let messages = [
            format!(r#"{{"Signal":{{"Introduce":[{code},{{{introduce}}}]}}}}"#),
            format!(r#"{{"Signal":{{"Knock":[{code},{{"caller":{caller}}}]}}}}"#),
            format!(r#"{{"Signal":{{"Ready":{{"code":{code},"caller":{caller},{source}}}}}}}"#),
            format!(r#"{{"Gone":{code}}}"#),
            r#""Hello""#.to_owned(),
        ];
        for json in messages {
            assert!(scene.master.hear_store(&[&[2; 8], json.as_bytes()].concat()), "{json}");
            parts.push(step(STORE, 2, json.as_bytes()));
        }
        parts.extend([step(LEAVE, host, &[]), step(STOP, 0, &[])]);
        seeds.push(input::join(&parts));
    }
    let requests = [
        "HEAD /healthz HTTP/1.1\r\n\r\nGET /metrics HTTP/1.0\r\n\r\n",
        "OPTIONS /servers HTTP/1.1\r\n\r\nGET /servers?a%20=b HTTP/1.1\r\n\r\n",
        "GET /servers?code=7QK2M-X9D4B HTTP/1.1\r\n\r\n",
        "POST /servers HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
    ];
    seeds.extend(requests.map(|request| step(HTTP, 0, request.as_bytes())));
    seeds
}
