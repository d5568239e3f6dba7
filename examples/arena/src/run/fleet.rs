//! The life of a server in an Agones fleet: it waits ready, hosts until it is empty, and ends.

use std::net::SocketAddr;
use std::time::Duration;

use sendtable::{PublicKey, Time};
use sendtable_online::agones::{Agones, Config, Event};

use crate::{Result, say};

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Fleet {
    agones: Agones,
    /// How long the server drains, and how long it stays allocated with nobody there.
    round: Duration,
    /// When it was last allocated or had a player.
    last_used: Option<Time>,
}

impl Fleet {
    pub fn join(key: Option<PublicKey>, round: Duration) -> Result<Self> {
        let mut agones = Agones::start(Config::from_env()?.drain_timeout(round))?;
        // Whoever allocates this server can give its players the key to pin.
        if let Some(key) = key {
            agones.set_annotation("public-key", &key.to_string());
        }
        agones.ready();
        Ok(Self { agones, round, last_used: None })
    }

    pub fn tick(&mut self, now: Time, players: usize) {
        self.agones.tick(players);
        while let Some(event) = self.agones.poll_event() {
            match event {
                Event::Allocated(server) => {
                    let port = server.ports.get("game").map(|port| format!(", port {port}"));
                    say(&format!("allocated at {}{}", server.address, port.unwrap_or_default()));
                    self.last_used = Some(now);
                }
                Event::Draining => say("draining"),
                Event::Failed(error) => say(&error.to_string()),
                _ => {}
            }
        }
        // A player who came without a matchmaker must not lose the server to the autoscaler.
        if players > 0 && self.last_used.replace(now).is_none() {
            self.agones.allocate();
        }
        if self.last_used.is_some_and(|time| now >= time + self.round) {
            self.agones.drain();
        }
    }

    /// The node's address and port, once Agones has given them.
    pub fn public_address(&self) -> Option<SocketAddr> {
        let server = self.agones.game_server()?;
        Some(SocketAddr::new(server.ip?, *server.ports.get("game")?))
    }

    pub fn is_draining(&self) -> bool {
        self.agones.is_draining()
    }

    pub fn is_drained(&self) -> bool {
        self.agones.is_drained()
    }

    pub fn leave(self) -> Result<()> {
        Ok(self.agones.shutdown(SHUTDOWN_TIMEOUT)?)
    }
}
