//! The server's part in the match.

use sendtable::{
    Encryption, GroupId, Id, PeerId, Redirect, Server, ServerConfig, ServerEvent, Time, Visibility,
};

use super::script::{self, ALLY, JUMPER, OWN, SECRET, SLOW, TICK_RATE, TRAILER, TRUCKS, WRECK};
use crate::support::far_end;
use crate::support::protocols::convoy::{
    Convoy, Crash, FromClient, Horn, Price, Shell, Steer, Toll, Truck,
};

pub struct Host {
    pub server: Server<Convoy>,
    peer: Option<PeerId>,
    team: GroupId,
    trucks: Vec<Id<Truck>>,
    /// What the client has said and done.
    pub log: Vec<String>,
    pub inputs: u64,
}

impl Host {
    pub fn new() -> Self {
        let config = ServerConfig::default().encryption(Encryption::Off).tick_rate(TICK_RATE);
        let mut server = Server::<Convoy>::new(config.insecure_seed(1)).unwrap();
        server.change_level("road").unwrap();
        let team = server.create_group();
        let trucks =
            Vec::from_iter((0..TRUCKS).map(|n| server.spawn(script::truck(n, 0)).unwrap()));
        let truck = |number| trucks[usize::from(number)];
        server.set_team(truck(ALLY), team).unwrap();
        server.attach(truck(TRAILER), truck(ALLY)).unwrap();
        server.set_update_interval(truck(SLOW), 4).unwrap();
        server.set_visibility(truck(SECRET), Visibility::None).unwrap();
        Self { server, peer: None, team, trucks, log: Vec::new(), inputs: 0 }
    }

    pub fn tick(&mut self, t: u8, now: Time) {
        for (number, &id) in (0..).zip(&self.trucks) {
            if self.server.get(id).is_some() {
                self.server.set(id, script::truck(number, t)).unwrap();
            }
        }
        self.listen();
        if let Some(peer) = self.peer {
            self.act(t, peer);
        }
        self.server.end_tick(now);
    }

    fn act(&mut self, t: u8, peer: PeerId) {
        let (server, truck) = (&mut self.server, |number| self.trucks[usize::from(number)]);
        match t {
            12 => (0..2).for_each(|road| server.send(peer, &Price { road, coins: t }).unwrap()),
            // This one is lost at first.
            21 => _ = server.broadcast(&Toll { truck: truck(OWN), t }).unwrap(),
            30 => server.set_visible_to_group(truck(SECRET), self.team, true).unwrap(),
            33 => _ = server.send_to_group(self.team, &Horn { t }).unwrap(),
            42 => server.set_visible_to_group(truck(SECRET), self.team, None).unwrap(),
            // More than three bits can count, within an outage.
            50..58 => server.teleport(truck(JUMPER)).unwrap(),
            64 => server.set_glide(truck(JUMPER), 2).unwrap(),
            75 => {
                server.broadcast(&Crash { truck: truck(WRECK), t }).unwrap();
            }
            76 => server.despawn(truck(WRECK)).unwrap(),
            90 => server.detach(truck(TRAILER)).unwrap(),
            115 => {
                let next = Redirect::to(far_end()).with_url("https://example.com/next").unwrap();
                server.redirect(peer, &next);
            }
            _ => {}
        }
    }

    fn listen(&mut self) {
        let server = &mut self.server;
        while let Some(event) = server.poll_event() {
            let words = match event {
                ServerEvent::Connected { peer, .. } if self.log.is_empty() => {
                    self.peer = Some(peer);
                    server.join_group(self.team, peer).unwrap();
                    server.set_owner(self.trucks[usize::from(OWN)], peer).unwrap();
                    "connected".into()
                }
                ServerEvent::Ready { .. } => "ready".into(),
                ServerEvent::Synced { .. } => "synced".into(),
                ServerEvent::Message { peer, message: FromClient::Quote(quote), .. } => {
                    let road = quote.message.road;
                    server.reply(peer, quote.call, &(100 * u16::from(road))).unwrap();
                    format!("quote {road}")
                }
                ServerEvent::Disconnected { .. } => {
                    self.peer = None;
                    "closed".into()
                }
                other => panic!("{other:?}"),
            };
            self.log.push(words);
        }
        let Some(peer) = self.peer else { return };
        while let Some(next) = server.poll_input::<Steer>(peer) {
            self.inputs += 1;
            assert_eq!((next.number, next.input), (self.inputs, script::steer(self.inputs)));
            if next.number == 5 {
                server.spawn_for(peer, next.number, Shell { calibre: 88 }).unwrap();
            }
        }
    }
}
