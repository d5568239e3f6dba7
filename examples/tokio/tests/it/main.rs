//! Runs the example against real clients, over loopback.

#[path = "../../src/driver.rs"]
mod driver;
mod icmp;
#[path = "../../src/lobby.rs"]
mod lobby;
mod protocol {
    sendtable::include_protocol!("lobby");
}

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use protocol::{AskScore, FromServer, Lobby, Notice, Score};
use sendtable::{Client, ClientConfig, ClientEvent, Ticker, Udp};

/// Stops the process even if the test fails.
struct Running {
    process: Child,
    address: SocketAddr,
}

impl Running {
    fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tokio-example"));
        command.arg("127.0.0.1:0").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, address: line.rsplit(' ').next().unwrap().parse().unwrap() }
    }

    fn announce(&mut self, text: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{text}").unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

struct Player {
    client: Client<Lobby>,
    socket: Udp,
}

impl Player {
    fn connect(server: &Running, name: &str) -> Self {
        let mut client = Client::new(ClientConfig::default().credential(name)).unwrap();
        client.connect(server.address);
        Self { client, socket: Udp::bind("127.0.0.1:0").unwrap() }
    }

    fn join(server: &Running) -> Self {
        let mut player = Self::connect(server, "ada");
        assert_eq!(player.next_event(), ClientEvent::Connected);
        player
    }

    fn next_event(&mut self) -> ClientEvent<FromServer> {
        let mut ticker = Ticker::new(200);
        for _ in 0..6000 {
            let now = ticker.wait();
            self.socket.receive(&mut self.client, now).unwrap();
            self.socket.send(&mut self.client, now).unwrap();
            if let Some(event) = self.client.poll_event() {
                return event;
            }
        }
        panic!("no event came");
    }

    fn farewell(&mut self) -> String {
        match self.next_event() {
            ClientEvent::Disconnected(reason) => reason.to_string(),
            event => panic!("{event:?}"),
        }
    }
}

fn notice(text: &str) -> ClientEvent<FromServer> {
    ClientEvent::Message(Notice { text: text.into() }.into())
}

#[test]
fn a_player_is_admitted_answered_told_the_news_and_sent_home() {
    let mut server = Running::start();
    let mut ada = Player::join(&server);

    let call = ada.client.call(&AskScore { player: "ada".into() }, Duration::from_secs(30));
    let ClientEvent::Message(FromServer::AskScoreReply(reply)) = ada.next_event() else {
        panic!("the next event is not the reply");
    };
    assert_eq!((reply.call, reply.result), (call.unwrap(), Ok(Score { points: 1815 })));

    server.announce("last round");
    assert_eq!(ada.next_event(), notice("last round"));

    drop(server.process.stdin.take());
    assert!(ada.farewell().contains("the lobby has closed"));
    let status = (0..3000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        server.process.try_wait().unwrap()
    });
    assert!(status.expect("the server is still running").success());
}

#[test]
fn an_unknown_player_is_refused() {
    let server = Running::start();
    assert!(Player::connect(&server, "eve").farewell().contains("not admitted"));
}

/// On Windows, each of the two makes a receive fail in a careless loop.
#[test]
fn a_closed_port_and_an_oversized_datagram_do_not_end_the_loop() {
    let mut server = Running::start();
    let (mut stays, vanishes) = (Player::join(&server), Player::join(&server));
    drop(vanishes);
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(&[0; 9000], server.address).unwrap();
    for text in ["one", "two", "three"] {
        server.announce(text);
        assert_eq!(stays.next_event(), notice(text));
    }
}
