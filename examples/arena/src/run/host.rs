//! The server's loop.

use std::fs::File;
use std::net::SocketAddr;
use std::time::Duration;

use sendtable::sim::{Conditions, Impaired};
use sendtable::{Admission, Carrier, Carriers, Recorder, Server, Ticker, Time, Udp, query};

use super::fleet::Fleet;
use super::online::Registration;
use super::seat::Bots;
use super::{FAREWELL, create_demo, demo_failure, reachable, web};
use crate::Result;
use crate::options::{Crew, Options};
use crate::protocol::Arena;
use crate::rules::TICK_RATE;
use crate::server::{self, Game, MAX_PLAYERS};

pub struct Host {
    server: Server<Arena>,
    game: Game,
    socket: Impaired<Carriers>,
    address: SocketAddr,
    pub join_url: Option<String>,
    recorder: Option<Recorder<File>>,
    status: query::Status,
    fleet: Option<Fleet>,
    registration: Option<Registration>,
}

impl Host {
    pub fn bind(address: &str, conditions: Conditions, options: &Options) -> Result<Self> {
        let udp = Udp::bind(address).map_err(|error| format!("--bind {address}: {error}"))?;
        let (is_any_port, address) = (address.ends_with(":0"), udp.local_addr());
        let admission = if options.is_in_fleet() { Admission::Ask } else { Admission::Open };
        let mut server = Server::new(server::config().admission(admission))?;
        let game = Game::new(&mut server, options.round, fastrand::u64(..))?;
        let demo = options.record.as_deref().map(create_demo).transpose()?;
        let recorder = demo.map(|file| server.record(file));

        let mut status = query::Status::default();
        status.info.name = options.title().to_owned();
        status.info.game = "Arena".to_owned();
        status.info.folder = "arena".to_owned();
        status.info.max_players = MAX_PLAYERS;
        status.rules.push(("round_seconds".to_owned(), options.round.to_string()));
        let (mut carriers, mut registration) = match options.registration() {
            Some((master, announcement)) => {
                let (registration, socket) =
                    Registration::start(udp, &server, master, announcement)?;
                (Carriers::new().with(socket), Some(registration))
            }
            None => (Carriers::new().with(udp), None),
        };
        let web = options.has_web().then(|| web::listen(&mut carriers, address, is_any_port));
        let web = web.transpose()?;
        let join_url = web.map(|address| format!("http://{}/", reachable(address)));
        if let Some(registration) = &mut registration {
            registration.web_port = web.map(|address| address.port());
        }
        let socket = Impaired::new(carriers, conditions, fastrand::u64(..));
        let round = Duration::from_secs(options.round.into());
        let fleet = options.is_in_fleet().then(|| Fleet::join(server.public_key(), round));
        let fleet = fleet.transpose()?;
        let mut host =
            Self { server, game, socket, address, join_url, recorder, status, fleet, registration };
        host.publish_status()?;
        Ok(host)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `is_over`. The bots are ordinary clients with sockets of their own.
    pub fn run(mut self, bots: Crew, is_over: impl Fn(Time) -> bool) -> Result<()> {
        self.status.info.bots = bots.current + bots.old;
        let mut bots = Bots::connect(&reachable(self.address).to_string(), bots)?;
        let mut ticker = Ticker::new(TICK_RATE);
        let outcome = loop {
            let now = ticker.wait();
            let outcome = self.tick(now).and_then(|()| bots.frame(now));
            if outcome.is_err()
                || is_over(now)
                || self.fleet.as_ref().is_some_and(Fleet::is_drained)
            {
                break outcome;
            }
        };

        self.registration.iter().for_each(Registration::stop);
        self.server.disconnect_all("the server has stopped");
        let deadline = Ticker::now() + FAREWELL;
        while !self.server.is_drained() && Ticker::now() < deadline {
            let now = ticker.wait();
            self.socket.receive(&mut self.server, now)?;
            while self.server.poll_event().is_some() {}
            self.socket.send(&mut self.server, now)?;
            bots.frame(now)?;
        }
        self.recorder.map(Recorder::finish).transpose().map_err(demo_failure)?;
        outcome.and(self.fleet.map_or(Ok(()), Fleet::leave))
    }

    fn tick(&mut self, now: Time) -> Result<()> {
        self.socket.receive(&mut self.server, now)?;
        if let Some(fleet) = &mut self.fleet {
            fleet.tick(now, self.server.peer_count().saturating_sub(self.status.info.bots.into()));
            self.game.is_closing = fleet.is_draining();
        }
        self.game.tick(&mut self.server)?;
        if self.server.tick().0 % u64::from(TICK_RATE / 2) == 1 {
            self.publish_status()?;
        }
        self.server.end_tick(now);
        self.socket.send(&mut self.server, now)?;
        self.recorder.as_mut().map(Recorder::write).transpose().map_err(demo_failure)?;
        Ok(())
    }

    /// What the master, server browsers and `sendtable query` are told.
    fn publish_status(&mut self) -> Result<()> {
        self.status.players = self.game.roster(&self.server);
        self.status.info.players = self.server.peer_count() as u8;
        self.status.info.map = self.server.level().name;
        match &mut self.registration {
            Some(registration) if self.game.is_closing => registration.stop(),
            Some(registration) => {
                let public_address = self.fleet.as_ref().and_then(Fleet::public_address);
                registration.update(&self.status.info, public_address)?;
            }
            None => {}
        }
        Ok(self.server.answer_queries(&self.status)?)
    }
}
