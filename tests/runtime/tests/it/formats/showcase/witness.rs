//! Checks what a client is shown against the script, whether it is live or plays a demo.

use std::collections::BTreeSet;

use sendtable::{Client, ClientEvent, Entity, EntityChange, EntityEvent, Wire};

use crate::formats::link::Sender;
use crate::formats::showcase::script::{self, START};
use crate::support::protocols::showcase::{
    Door, FromServer, Hero, Models, Settings, Showcase, Wall,
};

const EVENTS: &[&str] = &[
    "level cellar",
    "gravity 800",
    "door spawned",
    "hero spawned",
    "synced",
    "hero gained",
    r#"Say(Say { text: "welcome" })"#,
    "wall spawned",
    "Hint(Hint { number: 12 })",
    "Score(Score { number: 16 })",
    "Note(Note { number: 14 })",
    "models/late.glb",
    "gravity 600",
    "hero teleported",
    "blast: true",
    "wall despawned",
    "hero lost",
    "door hidden",
    "door spawned",
    "door despawned",
    "hero despawned",
    "level roof",
    "door spawned",
    "hero spawned",
    "synced",
];

#[derive(Default)]
pub struct Witness {
    /// Every event but changes of fields and the entries of a level's first copy.
    pub log: Vec<String>,
    /// The ticks of the hero's states, and of the doors'.
    pub seen: [BTreeSet<u8>; 2],
    copied_entries: usize,
}

fn happening<E: Entity>(name: &str, event: &EntityEvent) -> Option<String> {
    let what = match event.of::<E>()? {
        EntityChange::Spawned { .. } => "spawned",
        EntityChange::Changed { fields, .. } => fields.is_teleport().then_some("teleported")?,
        EntityChange::OwnershipGained { .. } => "gained",
        EntityChange::OwnershipLost { .. } => "lost",
        EntityChange::Hidden { .. } => "hidden",
        EntityChange::Despawned { .. } => "despawned",
        _ => return None,
    };
    Some(format!("{name} {what}"))
}

impl Witness {
    pub fn hear(&mut self, client: &Client<Showcase>, event: ClientEvent<FromServer>) {
        let words = match event {
            ClientEvent::Connected => None,
            ClientEvent::Level(level) => Some(format!("level {}", level.name)),
            ClientEvent::Synced => Some("synced".into()),
            ClientEvent::Message(FromServer::Blast(blast)) => {
                Some(format!("blast: {}", blast.sparks == script::bulk()))
            }
            ClientEvent::Message(message) => Some(format!("{message:?}")),
            ClientEvent::Entity(event) => happening::<Hero>("hero", &event)
                .or_else(|| happening::<Door>("door", &event))
                .or_else(|| happening::<Wall>("wall", &event)),
            ClientEvent::Table(event) => match (event.of::<Models>(), event.of::<Settings>()) {
                (Some(entry), _) if entry.index() < 20 => {
                    let text = format!("models/{}.glb", entry.index());
                    assert_eq!(*client.text(entry).unwrap(), text);
                    self.copied_entries += 1;
                    None
                }
                (Some(entry), _) => Some(client.text(entry).unwrap().to_string()),
                (_, entry) => entry.map(|entry| {
                    format!("{} {}", client.text(entry).unwrap(), client.data(entry).unwrap())
                }),
            },
            other => panic!("{other:?}"),
        };
        self.log.extend(words);
    }

    pub fn look(&mut self, client: &Client<Showcase>) {
        for id in client.ids::<Hero>() {
            let (hero, tick) = client.get_with_tick(id).unwrap();
            let t = (tick.0 - START) as u8;
            let mut expected = script::hero(t, hero.model, hero.target).as_received().unwrap();
            if !client.owns(id) {
                expected.ammo = 7;
            }
            assert_eq!(hero, expected, "tick {t}");
            assert_eq!(client.text(hero.model).as_deref(), Some("models/7.glb"));
            assert!(client.ids::<Door>().iter().all(|&door| door == hero.target));
            self.seen[0].insert(t);
        }
        for id in client.ids::<Door>() {
            let (door, tick) = client.get_with_tick(id).unwrap();
            let t = (tick.0 - START) as u8;
            assert_eq!(door, script::door(t), "tick {t}");
            self.seen[1].insert(t);
        }
        assert!(client.entities::<Wall>().iter().all(|(_, wall)| wall.mural == script::bulk()));
    }

    /// Checks that it has been shown the committed match. A demo has `additions` among the events,
    /// and a session an `ending`.
    pub fn assert_complete(&self, additions: &[&str], ending: &[&str]) {
        let (added, events): (Vec<_>, Vec<_>) =
            self.log.iter().map(String::as_str).partition(|it| additions.contains(it));
        assert_eq!((&events[..], &added[..]), (&[EVENTS, ending].concat()[..], additions));
        assert_eq!(self.copied_entries, 40);
        // A level's entities come a tick after the level.
        let heroes = (1..86).filter(|&t| t != 76 && !script::is_dead(Sender::Server, t));
        assert_eq!(self.seen, [heroes.collect(), [0, 8, 9, 10, 11, 48, 49, 50, 51, 76].into()]);
    }
}
