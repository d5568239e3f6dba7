//! The server's side.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use sendtable::{
    Admission, Carrier, Carriers, DisconnectReason, Entry, Id, JoinRequest, PeerId, Playback,
    Reply, Request, Server, ServerConfig, Tcp, Ticker, Udp,
};

use super::current::*;

struct Host {
    version: u32,
    sound: Entry<Sounds>,
    player: Option<(PeerId, Id<Unit>)>,
    checks: u32,
    has_ended: bool,
}

impl ServerHandler for Host {
    fn join_requested(&mut self, server: &mut Server<Conformance>, request: JoinRequest) {
        assert_eq!((&*request.credential, request.version), (&b"sesame"[..], self.version));
        server.accept(request.id).unwrap();
    }

    fn peer_ready(&mut self, server: &mut Server<Conformance>, peer: PeerId) {
        let state = Unit { shield: 1, name: "scout".into(), at: [0.0; 3], health: 75, ammo: 9 };
        let (unit, group) = (server.spawn(state).unwrap(), server.create_group());
        server.set_owner(unit, peer).unwrap();
        server.join_group(group, peer).unwrap();
        server.create_view(group, unit, 50.0).unwrap();
        server.spawn(Beacon { at: [5.0, 5.0, 0.0] }).unwrap();
        server.spawn(Beacon { at: [400.0, 0.0, 0.0] }).unwrap();
        server.send_to_group(group, &Welcome { all: sample(unit, self.sound) }).unwrap();
        server.call(peer, &Add { a: 2, b: 3 }, Duration::from_secs(60)).unwrap();
        let map = Vec::from_iter((0..MAP_BYTES).map(|at| (at % 251) as u8));
        server.send_transfer(peer, "map", map).unwrap();
        self.player = Some((peer, unit));
    }

    fn on_echo(&mut self, _: &mut Server<Conformance>, _: PeerId, echo: Echo) {
        assert_eq!(echo.all, sample(self.player.unwrap().1, self.sound));
        self.checks += 1;
    }

    fn on_add(&mut self, server: &mut Server<Conformance>, peer: PeerId, request: Request<Add>) {
        let Add { a, b } = request.message;
        server.reply(peer, request.call, &(u16::from(a) + u16::from(b))).unwrap();
    }

    fn on_add_reply(&mut self, _: &mut Server<Conformance>, _: PeerId, reply: Reply<Add, u16>) {
        assert_eq!(reply.result, Ok(5));
        self.checks += 1;
    }

    fn on_aim(&mut self, _: &mut Server<Conformance>, _: PeerId, _: Aim) {
        panic!("nobody aims");
    }

    fn on_done(&mut self, server: &mut Server<Conformance>, _: PeerId, _: Done) {
        server.despawn(self.player.take().unwrap().1).unwrap();
    }

    fn peer_disconnected(&mut self, _: &mut Server<Conformance>, _: PeerId, why: DisconnectReason) {
        assert_eq!((why, self.checks), (DisconnectReason::Remote("passed".into()), 3));
        self.has_ended = true;
    }
}

/// Returns the address, and what serves one client there. It is a URL for a WebSocket.
pub fn listen(demo: PathBuf, version: u32, is_websocket: bool) -> (String, impl FnOnce() + Send) {
    let (udp, tcp) = (Udp::bind("127.0.0.1:0").unwrap(), Tcp::listen("127.0.0.1:0").unwrap());
    let address = match is_websocket {
        true => format!("ws://{}/", tcp.local_addr().unwrap()),
        false => udp.local_addr().to_string(),
    };
    let mut socket = Carriers::new().with(udp).with(tcp.with_websockets());
    (address, move || {
        let mut server =
            Server::<Conformance>::new(ServerConfig::default().admission(Admission::Ask)).unwrap();
        server.change_level("dunes").unwrap();
        let sound = server.intern_with::<Sounds>("laser", &7).unwrap();
        let recorder = server.record(File::create(&demo).unwrap());
        let mut host = Host { version, sound, player: None, checks: 0, has_ended: false };
        let mut ticker = Ticker::new(60);
        for _ in 0..super::PATIENCE {
            let now = ticker.wait();
            socket.receive(&mut server, now).unwrap();
            host.dispatch(&mut server);
            while let Some((peer, unit)) = host.player
                && let Some(next) = server.poll_input::<Move>(peer)
            {
                server.update(unit, |unit| unit.at[0] += f32::from(next.input.dx)).unwrap();
                if server.get(unit).unwrap().at[0] == STEPS as f32 {
                    assert_eq!(server.rewind_all::<Beacon>(peer).len(), 1);
                    host.checks += 1;
                }
            }
            server.end_tick(now);
            socket.send(&mut server, now).unwrap();
            if host.has_ended && server.is_drained() {
                recorder.finish().unwrap();
                let mut playback =
                    Playback::<Conformance, _>::open(File::open(&demo).unwrap()).unwrap();
                playback.seek(playback.info().last_tick).unwrap();
                return assert_eq!(playback.client().entities::<Beacon>().len(), 2);
            }
        }
        panic!("the scenario did not end");
    })
}
