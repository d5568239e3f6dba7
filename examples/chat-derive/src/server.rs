//! The server: it remembers names and passes lines on.

use std::collections::HashMap;
use std::net::SocketAddr;

use sendtable::{DisconnectReason, PeerId, Server, ServerConfig, Time, Udp};

use crate::protocol::{Chat, Introduce, Line, Say, ServerHandler};
use crate::{Result, printable};

pub struct Host {
    server: Server<Chat>,
    socket: Udp,
    room: Room,
}

impl Host {
    pub fn bind(address: &str) -> Result<Self> {
        let server = Server::new(ServerConfig::default().max_peers(32).short_headers(true))?;
        let socket = Udp::bind(address)?;
        println!("[server] listening on {}", socket.local_addr());
        Ok(Self { server, socket, room: Room::default() })
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    pub fn tick(&mut self, now: Time) -> Result<()> {
        self.socket.receive(&mut self.server, now)?;
        self.room.dispatch(&mut self.server);
        self.server.end_tick(now);
        self.socket.send(&mut self.server, now)?;
        Ok(())
    }
}

#[derive(Default)]
struct Room {
    names: HashMap<PeerId, String>,
}

impl ServerHandler for Room {
    fn on_introduce(&mut self, _: &mut Server<Chat>, peer: PeerId, introduce: Introduce) {
        println!("[server] {} joined", printable(&introduce.name));
        self.names.insert(peer, introduce.name);
    }

    fn on_say(&mut self, server: &mut Server<Chat>, peer: PeerId, say: Say) {
        let Some(name) = self.names.get(&peer).cloned() else {
            return server.disconnect(peer, "give your name first");
        };
        if let Err(error) = server.broadcast(&Line { name, text: say.text }) {
            eprintln!("[server] could not pass a line on: {error}");
        }
    }

    fn peer_disconnected(&mut self, _: &mut Server<Chat>, peer: PeerId, why: DisconnectReason) {
        if let Some(name) = self.names.remove(&peer) {
            println!("[server] {} left ({why})", printable(&name));
        }
    }
}
