//! A server of moving entities, on every carrier that a browser or a native client uses.

use std::collections::{HashMap, HashSet};

use sendtable::{
    Admission, Carrier, Carriers, DisconnectReason, Id, JoinRequest, PeerId, Redirect, Request,
    Server, ServerConfig, Tcp, Ticker, TransferEvent, TransferId, Udp, WebTransport,
};

use crate::crowd::*;
use crate::{Result, wall_ms};

#[derive(Default)]
struct Host {
    walkers: HashMap<PeerId, Id<Walker>>,
    listeners: HashSet<PeerId>,
    /// Each goes back to its sender once it is whole.
    uploads: HashMap<(PeerId, TransferId), Vec<u8>>,
}

impl ServerHandler for Host {
    fn join_requested(&mut self, server: &mut Server<Crowd>, request: JoinRequest) {
        match &request.credential[..] {
            b"" => _ = server.accept(request.id),
            _ => server.refuse(request.id, "<b>banned</b>"),
        }
    }

    fn peer_ready(&mut self, server: &mut Server<Crowd>, peer: PeerId) {
        let walker = server.spawn(Walker { x: 0.0 }).expect("there is room");
        _ = server.set_owner(walker, peer);
        self.walkers.insert(peer, walker);
    }

    fn on_listen(&mut self, _: &mut Server<Crowd>, peer: PeerId, _: Listen) {
        self.listeners.insert(peer);
    }

    fn on_goto(&mut self, server: &mut Server<Crowd>, peer: PeerId, Goto { url }: Goto) {
        let redirect = Redirect::to(std::net::SocketAddr::from(([127, 0, 0, 1], 9)));
        server.redirect(peer, &redirect.clone().with_url(url).unwrap_or(redirect));
    }

    fn on_shove(&mut self, server: &mut Server<Crowd>, peer: PeerId, _: Shove) {
        _ = server.update(self.walkers[&peer], |walker| walker.x += 50.0);
    }

    fn on_whoami(&mut self, server: &mut Server<Crowd>, peer: PeerId, request: Request<Whoami>) {
        let Some(address) = server.peer_address(peer) else { return };
        let resumed = if server.resumed_peer(peer).is_some() { " again" } else { "" };
        _ = server.reply(peer, request.call, &format!("{:?}{resumed}", address.carrier()));
    }

    fn on_ignore(&mut self, _: &mut Server<Crowd>, _: PeerId, _: Request<Ignore>) {}

    fn transfer_event(&mut self, server: &mut Server<Crowd>, peer: PeerId, event: TransferEvent) {
        if let TransferEvent::Offered { id, .. } = event {
            _ = server.accept_transfer(peer, id);
            self.uploads.insert((peer, id), Vec::new());
        } else if let Some(file) = self.uploads.remove(&(peer, event.id())) {
            _ = server.send_transfer(peer, "echo", file);
        }
    }

    fn peer_disconnected(&mut self, server: &mut Server<Crowd>, peer: PeerId, _: DisconnectReason) {
        self.listeners.remove(&peer);
        self.walkers.remove(&peer).map(|walker| server.despawn(walker));
    }
}

/// Each circles at its own pace, so that all change in every tick.
fn mover(index: u32, tick: u32, leader: Id<Mover>) -> Mover {
    let yaw = index as f32 + tick as f32 * (0.01 + (index % 7) as f32 * 0.005);
    let at = [index as f32 + 40.0 * yaw.cos(), 40.0 * yaw.sin(), 0.0];
    Mover { at, yaw, name: format!("Zoë 🚀 {index}"), leader, gear: vec![1, 2] }
}

pub fn run(movers: u32) -> Result {
    let (udp, webtransport) = (Udp::bind("127.0.0.1:0")?, WebTransport::bind("127.0.0.1:0")?);
    let tcp = Tcp::listen("127.0.0.1:0")?.advertising(&webtransport);
    println!("http://{}/ {}", tcp.local_addr().ok_or("no listener")?, udp.local_addr());
    let mut carriers = Carriers::new().with(udp).with(webtransport).with(tcp);

    let mut server = Server::<Crowd>::new(ServerConfig::default().admission(Admission::Ask))?;
    server.intern::<Words>("\u{feff}hi")?;
    let clock = server.spawn(Clock { ms: wall_ms() })?;
    let ids = (0..movers).map(|index| server.spawn(mover(index, 0, Id::NULL)));
    let ids: Vec<_> = ids.collect::<std::result::Result<_, _>>()?;
    let (mut host, mut ticker) = (Host::default(), Ticker::new(60));
    for tick in 1.. {
        let now = ticker.wait();
        carriers.receive(&mut server, now)?;
        host.dispatch(&mut server);
        for (&(peer, id), file) in &mut host.uploads {
            _ = server.read_transfer_to_vec(peer, id, file);
        }
        for (&peer, &walker) in &host.walkers {
            while let Some(next) = server.poll_input::<Walk>(peer) {
                server.update(walker, |walker| walker.x += f32::from(next.input.dx))?;
            }
        }
        for &peer in &host.listeners {
            if server.send(peer, &Line { number: tick, padding: vec![0; 400] }).is_err() {
                server.disconnect(peer, "its lines went unread");
            }
        }
        for (index, &id) in (0..).zip(&ids) {
            server.set(id, mover(index, tick, ids[0]))?;
        }
        server.set(clock, Clock { ms: wall_ms() })?;
        server.end_tick(now);
        carriers.send(&mut server, now)?;
    }
    Ok(())
}
