//! The server's part in the match.

use sendtable::{
    DisconnectReason, Encryption, Id, PeerId, Server, ServerConfig, ServerEvent, Time,
    TransferEvent, TransferId,
};

use crate::formats::showcase::script::{self, START, TICK_RATE};
use crate::support::protocols::showcase::{
    Blast, Command, Door, FromClient, Hero, Hint, Models, Note, Say, Score, Settings, Showcase,
    Wall,
};

pub struct Host {
    pub server: Server<Showcase>,
    peer: Option<PeerId>,
    cast: (Id<Hero>, Id<Door>),
    upload: Option<(TransferId, Vec<u8>)>,
    download: Option<TransferId>,
    /// What the client has said and done.
    pub log: Vec<String>,
    pub inputs: u64,
}

/// Fills a level, with enough entries that a demo compresses them.
fn populate(server: &mut Server<Showcase>, t: u8) -> (Id<Hero>, Id<Door>) {
    (0..20).for_each(|at| _ = server.intern::<Models>(&format!("models/{at}.glb")).unwrap());
    let model = server.intern::<Models>("models/7.glb").unwrap();
    let door = server.spawn(script::door(t)).unwrap();
    (server.spawn(script::hero(t, model, door)).unwrap(), door)
}

impl Host {
    pub fn new() -> Self {
        let config = ServerConfig::default().encryption(Encryption::Off).tick_rate(TICK_RATE);
        let mut server = Server::new(config.insecure_seed(1)).unwrap();
        (1..START).for_each(|_| server.end_tick(Time::ZERO));
        server.change_level("cellar").unwrap();
        server.intern_with::<Settings>("gravity", &800).unwrap();
        let cast = populate(&mut server, 0);
        Self { server, peer: None, cast, upload: None, download: None, log: Vec::new(), inputs: 0 }
    }

    pub fn tick(&mut self, t: u8, now: Time) {
        self.listen();
        let (server, (hero, door)) = (&mut self.server, self.cast);
        server.update(hero, |it| *it = script::hero(t, it.model, door)).unwrap();
        server.set(door, script::door(t)).unwrap();
        if let Some(peer) = self.peer {
            self.act(t, peer);
        }
        self.server.end_tick(now);
    }

    fn act(&mut self, t: u8, peer: PeerId) {
        let (server, (hero, door)) = (&mut self.server, self.cast);
        match t {
            6 => server.set_owner(hero, peer).unwrap(),
            7 => server.send(peer, &Say { text: "welcome".into() }).unwrap(),
            9 => _ = server.spawn(Wall { mural: script::bulk() }).unwrap(),
            12 => server.send(peer, &Hint { number: t }).unwrap(),
            // These are first sent into an outage.
            14 => {
                server.intern::<Models>("models/late.glb").unwrap();
                server.send(peer, &Note { number: t }).unwrap();
                server.send(peer, &Score { number: t }).unwrap();
            }
            16 => server.send(peer, &Score { number: t }).unwrap(),
            23 => _ = server.intern_with::<Settings>("gravity", &600).unwrap(),
            24 => server.teleport(hero).unwrap(),
            28 => server.send(peer, &Blast { sparks: script::bulk() }).unwrap(),
            32 => server.despawn(server.ids::<Wall>()[0]).unwrap(),
            46 => server.set_owner(hero, None).unwrap(),
            53 => server.set_visible(door, peer, false).unwrap(),
            55 => server.set_visible(door, peer, true).unwrap(),
            57 => _ = server.send_transfer(peer, "map", script::bulk()).unwrap(),
            65 => _ = server.send_transfer(peer, "advert", vec![1]).unwrap(),
            69 => self.download = Some(server.open_transfer(peer, "stream", None).unwrap()),
            72 => server.cancel_transfer(peer, self.download.unwrap(), "off air").unwrap(),
            76 => {
                server.change_level("roof").unwrap();
                self.cast = populate(server, t);
            }
            86 => server.disconnect(peer, "game over"),
            _ => {}
        }
    }

    fn listen(&mut self) {
        while let Some(event) = self.server.poll_event() {
            let words = match event {
                ServerEvent::Connected { peer, .. } => {
                    self.peer = Some(peer);
                    "connected".into()
                }
                ServerEvent::Ready { .. } => "ready".into(),
                ServerEvent::Synced { .. } => "synced".into(),
                ServerEvent::Message { message: FromClient::Say(say), .. } => say.text,
                ServerEvent::Transfer { peer, event, .. } => self.transfer(peer, event),
                ServerEvent::Disconnected { reason: DisconnectReason::Local, .. } => {
                    self.peer = None;
                    "closed".into()
                }
                other => panic!("{other:?}"),
            };
            self.log.push(words);
        }
        let Some(peer) = self.peer else { return };
        if let Some((id, bytes)) = &mut self.upload {
            self.server.read_transfer_to_vec(peer, *id, bytes).unwrap();
        }
        while let Some(next) = self.server.poll_input::<Command>(peer) {
            self.inputs += 1;
            assert_eq!((next.number, next.input), (self.inputs, script::command(self.inputs)));
        }
    }

    fn transfer(&mut self, peer: PeerId, event: TransferEvent) -> String {
        match event {
            TransferEvent::Offered { id, name, size, .. } => {
                self.server.accept_transfer(peer, id).unwrap();
                self.upload = Some((id, Vec::new()));
                format!("offered {name} {size:?}")
            }
            TransferEvent::Accepted { .. } => "accepted".into(),
            TransferEvent::Completed { id, .. } => match self.upload.take_if(|it| it.0 == id) {
                Some((_, bytes)) => format!("got {}", String::from_utf8(bytes).unwrap()),
                None => "delivered".into(),
            },
            TransferEvent::Cancelled { reason, .. } => format!("cancelled: {reason}"),
            other => panic!("{other:?}"),
        }
    }
}
