//! A client of any release, which checks all that it is told.

use std::collections::{BTreeMap, BTreeSet};

use sendtable::{
    Address, Client, ClientConfig, ClientEvent, DisconnectReason, Endpoint, EntityChange, Time,
    TransferEvent, TransferId,
};

use crate::soak::host::MAP;
use crate::soak::releases::{Body, Heard, PlayerId, Release};

/// What a client and the server must agree on, once the network is quiet.
#[derive(Debug, PartialEq)]
pub struct Picture {
    pub level: String,
    pub sounds: Vec<(String, Option<u8>)>,
    /// With whether the client owns it.
    pub players: BTreeMap<u64, (Body, bool)>,
    /// The last numbered message heard from the server, and from the client.
    pub counts: (Option<u64>, u64),
}

/// Hides the release, so that clients of all three fit in one list.
pub trait AnyGuest {
    fn endpoint(&mut self) -> &mut dyn Endpoint;
    fn connect(&mut self, server: Address);
    fn leave(&mut self);
    /// Returns why the session ended, if it just did.
    fn tick(&mut self, now: Time, is_talking: bool) -> Option<DisconnectReason>;
    fn is_synced(&self) -> bool;
    fn picture(&self) -> Picture;
}

pub struct Guest<R: Release> {
    client: Client<R>,
    /// The gold of the players that this seat may own.
    gold: u8,
    /// The players that the events say are present.
    announced: BTreeSet<PlayerId<R>>,
    download: Option<(TransferId, Vec<u8>)>,
    heard: Option<u64>,
    said: u64,
    inputs: u64,
}

impl<R: Release> Guest<R> {
    pub fn boxed(seat: u8, seed: u64) -> Box<dyn AnyGuest> {
        let config = ClientConfig::default().insecure_seed(seed).credential([seat]);
        Box::new(Self {
            client: Client::new(config).unwrap(),
            gold: seat + 1,
            announced: BTreeSet::new(),
            download: None,
            heard: None,
            said: 0,
            inputs: 0,
        })
    }

    fn hear(&mut self, heard: Heard<R>) {
        match heard {
            Heard::Count(number) => {
                let before = self.heard.replace(number);
                assert!(before.is_none_or(|before| before + 1 == number), "{before:?}, {number}");
            }
            Heard::Bang(sound) => {
                if let Some(text) = self.client.text(sound) {
                    assert!(text.starts_with(&self.client.level().unwrap().name), "{text}");
                }
            }
        }
    }

    fn watch(&mut self, change: EntityChange<R::Player>) {
        let id = match change {
            EntityChange::Spawned { id, .. } => {
                assert!(self.announced.insert(id), "{id:?} was spawned twice");
                id
            }
            EntityChange::Hidden { id, .. } | EntityChange::Despawned { id, .. } => {
                return assert!(self.announced.remove(&id), "{id:?} left without a spawn");
            }
            EntityChange::Changed { id, .. } => id,
            _ => return,
        };
        let gold = self.client.get(id).map_or(0, |player| R::body(&player).gold);
        assert!(gold == 0 || gold == self.gold, "another's gold leaked");
    }

    fn download(&mut self, event: TransferEvent) {
        match event {
            TransferEvent::Offered { id, .. } => {
                if let Some((old, _)) = self.download.replace((id, Vec::new())) {
                    let _ = self.client.cancel_transfer(old, "there is a newer map");
                }
                let _ = self.client.accept_transfer(id);
            }
            TransferEvent::Completed { id, .. } => {
                if let Some((_, map)) = self.download.take_if(|download| download.0 == id) {
                    assert!(map == MAP, "the map was damaged");
                }
            }
            other => panic!("{other:?}"),
        }
    }
}

impl<R: Release> AnyGuest for Guest<R> {
    fn endpoint(&mut self) -> &mut dyn Endpoint {
        &mut self.client
    }

    fn connect(&mut self, server: Address) {
        (self.heard, self.said, self.inputs, self.download) = (None, 0, 0, None);
        self.client.connect(server);
    }

    fn leave(&mut self) {
        self.client.disconnect("bye");
    }

    fn tick(&mut self, now: Time, is_talking: bool) -> Option<DisconnectReason> {
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Message(message) => self.hear(R::hear(message)),
                ClientEvent::Entity(event) => event.of().into_iter().for_each(|it| self.watch(it)),
                ClientEvent::Transfer(event) => self.download(event),
                ClientEvent::Disconnected(reason) => return Some(reason),
                _ => {}
            }
        }
        if let Some((id, map)) = &mut self.download {
            let _ = self.client.read_transfer_to_vec(*id, map);
        }
        for _ in 0..self.client.begin_frame(now).ticks_due {
            self.inputs += 1;
            assert_eq!(self.client.send_input(&R::command(self.inputs as u16)), Ok(self.inputs));
        }
        if is_talking && self.client.is_connected() {
            self.said += 1;
            self.client.send(&R::count(self.said)).unwrap();
        }
        None
    }

    fn is_synced(&self) -> bool {
        self.client.is_connected() && self.client.is_synced()
    }

    fn picture(&self) -> Picture {
        let client = &self.client;
        let players = client.entities::<R::Player>();
        assert_eq!(BTreeSet::from_iter(players.iter().map(|player| player.0)), self.announced);
        assert!(self.download.is_none(), "the map never arrived");
        for (id, player) in &players {
            assert_eq!(R::body(&client.interpolated(*id).unwrap()), R::body(player));
        }
        let sounds = client.entries::<R::Sounds>().into_iter().map(|entry| {
            (client.text(entry).unwrap().to_string(), R::volume(client.data(entry).unwrap()))
        });
        let players =
            players.iter().map(|&(id, ref it)| (id.into(), (R::body(it), client.owns(id))));
        Picture {
            level: client.level().unwrap().name,
            sounds: sounds.collect(),
            players: players.collect(),
            counts: (self.heard, self.said),
        }
    }
}
