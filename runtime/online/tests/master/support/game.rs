//! A game whose server says back what it is told.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use sendtable::{
    Carrier, Client, ClientConfig, ClientEvent, PublicKey, Server, ServerConfig, ServerEvent,
    Ticker, Udp, Wire, query,
};
use sendtable_online::host::{Host, HostConfig, HostStatus};
use sendtable_online::join::{Filter, Join, JoinError, ListedServer, Route, ServerBrowser};
use sendtable_online::{JoinCode, Listing, MasterAddress, MasterError};

use super::{PATIENCE, eventually};

sendtable::protocol! {
    pub protocol Echo { version = 3 }
    channel Talk { delivery = "ordered" }
    message Say { from = "both", channel = Talk }
}

#[derive(Wire)]
pub struct Say {
    #[sendtable(max = 20_000)]
    pub text: String,
}

pub const FRAME_RATE: u32 = 60;

pub fn named(name: &str) -> Listing {
    let mut listing = Listing::default();
    (listing.name, listing.map, listing.max_players) = (name.into(), "foundry".into(), 8);
    listing
}

#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Running,
    /// It neither reads nor sends, as if its process had been killed.
    Frozen,
    Over,
}

/// A server on a thread.
pub struct Hosted {
    pub host: Host,
    pub local: SocketAddr,
    pub key: PublicKey,
    life: Arc<Mutex<Life>>,
    thread: Option<JoinHandle<()>>,
}

impl Hosted {
    pub fn start(config: HostConfig, listing: &Listing) -> Self {
        Self::on(Udp::bind("127.0.0.1:0").unwrap(), config, listing)
    }

    pub fn on(udp: Udp, config: HostConfig, listing: &Listing) -> Self {
        Self::spawn(udp, config, listing, None)
    }

    /// A host that claims an address from its first registration on.
    pub fn claiming(config: HostConfig, address: SocketAddr) -> Self {
        Self::spawn(Udp::bind("127.0.0.1:0").unwrap(), config, &named("liar"), Some(address))
    }

    fn spawn(udp: Udp, config: HostConfig, listing: &Listing, claim: Option<SocketAddr>) -> Self {
        let mut server = Server::<Echo>::new(ServerConfig::default()).unwrap();
        let mut status = query::Status::default();
        status.info.name.clone_from(&listing.name);
        server.answer_queries(&status).unwrap();
        let (host, mut socket) = Host::start(udp, &server, config, listing).unwrap();
        claim.inspect(|&address| host.set_public_address(address));
        let (local, key) = (socket.local_addr(), server.public_key().unwrap());
        let life = Arc::new(Mutex::new(Life::Running));
        let shared = Arc::clone(&life);
        let thread = thread::spawn(move || {
            let mut ticker = Ticker::new(FRAME_RATE);
            loop {
                let now = ticker.wait();
                let life = shared.lock().unwrap();
                match *life {
                    Life::Running => socket.receive(&mut server, now).unwrap(),
                    Life::Frozen => continue,
                    Life::Over => return,
                }
                while let Some(event) = server.poll_event() {
                    if let ServerEvent::Message { peer, message: FromClient::Say(say) } = event {
                        server.send(peer, &say).unwrap();
                    }
                }
                socket.send(&mut server, now).unwrap();
            }
        });
        Self { host, local, key, life, thread: Some(thread) }
    }

    pub fn set(&self, life: Life) {
        *self.life.lock().unwrap() = life;
    }

    #[track_caller]
    pub fn code(&self) -> JoinCode {
        eventually("the host is registered", || match self.host.status() {
            HostStatus::Registered { code, .. } => Some(code),
            _ => None,
        })
    }

    #[track_caller]
    pub fn failure(&self) -> MasterError {
        eventually("the host is retrying", || match self.host.status() {
            HostStatus::Retrying(error) => Some(error),
            _ => None,
        })
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        self.set(Life::Over);
        self.thread.take().unwrap().join().unwrap();
    }
}

pub struct Player {
    pub route: Route,
    pub client: Client<Echo>,
    /// Frames since the join began. Unlike the wall clock, they leave out a busy machine's stalls.
    pub frames: u32,
    ticker: Ticker,
}

impl Player {
    pub fn join(master: &MasterAddress, code: JoinCode) -> Result<Self, JoinError> {
        Self::join_with(master, code, || ())
    }

    /// Joins, and has a first message echoed.
    pub fn join_with(
        master: &MasterAddress,
        code: JoinCode,
        mut each_frame: impl FnMut(),
    ) -> Result<Self, JoinError> {
        let mut join = Join::start(master, code)?;
        let (mut ticker, mut frames) = (Ticker::new(FRAME_RATE), 0);
        let route = loop {
            frames += 1;
            assert!(frames < 30 * FRAME_RATE, "a join must end");
            if let Some(outcome) = join.poll(ticker.wait()) {
                break outcome?;
            }
            each_frame();
        };
        let client = route.connect(ClientConfig::default()).unwrap();
        let mut player = Self { route, client, frames, ticker };
        player.echo("hello");
        Ok(player)
    }

    /// Plays a frame, and returns what the server has said.
    pub fn frame(&mut self) -> Option<String> {
        let (now, mut heard) = (self.ticker.wait(), None);
        self.frames += 1;
        self.route.receive(&mut self.client, now).unwrap();
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Message(FromServer::Say(say)) => heard = Some(say.text),
                ClientEvent::Disconnected(reason) => panic!("the session has ended: {reason}"),
                _ => {}
            }
        }
        self.route.send(&mut self.client, now).unwrap();
        heard
    }

    #[track_caller]
    pub fn echo(&mut self, text: &str) {
        self.client.send(&Say { text: text.to_owned() }).unwrap();
        let start = Instant::now();
        while self.frame().is_none_or(|heard| heard != text) {
            assert!(start.elapsed() < PATIENCE, "there is no echo");
        }
    }
}

pub fn browse(master: &MasterAddress, filter: Filter) -> Result<Vec<ListedServer>, JoinError> {
    let mut browser = ServerBrowser::start(master, filter)?;
    eventually("the list is read", || browser.poll(Ticker::now()))?;
    Ok(browser.servers().to_vec())
}
