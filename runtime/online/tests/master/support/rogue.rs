//! A peer of the master that sends whatever a test likes.

use std::net::SocketAddr;

use sendtable::{Client, ClientConfig, ClientEvent, ClientMessage, Ticker, Udp};
use sendtable_online::JoinCode;

use self::wire::{FromServer, Join, Master, Tokens};
use super::eventually;

#[allow(dead_code, reason = "the tests send only some of the messages")]
#[path = "../../../src/common/wire.rs"]
pub mod wire;

pub struct Rogue {
    client: Client<Master>,
    udp: Udp,
}

impl Rogue {
    pub fn connect(master: SocketAddr) -> Self {
        let mut client = Client::new(ClientConfig::default()).unwrap();
        Self { udp: Udp::connect(master, &mut client).unwrap(), client }
    }

    /// Returns the master's next message, or why the session has ended.
    pub fn ask(&mut self, message: &impl ClientMessage<Master>) -> Result<FromServer, String> {
        self.client.send(message).unwrap();
        eventually("the master answers", || {
            self.udp.receive(&mut self.client, Ticker::now()).unwrap();
            self.udp.send(&mut self.client, Ticker::now()).unwrap();
            std::iter::from_fn(|| self.client.poll_event()).find_map(|event| match event {
                ClientEvent::Message(message) => Some(Ok(message)),
                ClientEvent::Disconnected(reason) => Some(Err(reason.to_string())),
                _ => None,
            })
        })
    }

    pub fn join(&mut self, code: JoinCode, ipv6: Option<SocketAddr>) -> wire::Found {
        let digit = |it| "0123456789ABCDEFGHJKMNPQRSTVWXYZ".find(it);
        let code =
            code.to_string().chars().filter_map(digit).fold(0, |all, it| all << 5 | it as u64);
        let tokens = Tokens { ping: fastrand::u128(..), pong: 2, knock: 3 };
        match self.ask(&Join { code, tokens, ipv6 }) {
            Ok(FromServer::Found(found)) => found,
            other => panic!("{other:?}"),
        }
    }
}

/// How many datagrams a socket gets before a second passes without one.
pub fn count_datagrams(socket: &std::net::UdpSocket) -> usize {
    socket.set_read_timeout(Some(std::time::Duration::from_secs(1))).unwrap();
    std::iter::from_fn(|| socket.recv(&mut [0; 1500]).ok()).take(1000).count()
}
