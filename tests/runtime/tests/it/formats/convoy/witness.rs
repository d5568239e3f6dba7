//! Checks what a client is shown against the script, whether it is live or plays a demo.

use std::collections::{BTreeMap, BTreeSet};

use sendtable::{Client, ClientEvent, EntityChange, Id};

use super::script::{self, ALLY, JUMPER, OWN, SECRET, SLOW, TRAILER, WRECK};
use crate::support::protocols::convoy::{Convoy, FromServer, Shell, Truck};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Player,
    /// The server's demo, as the player's team saw it.
    Team,
    Everything,
}

pub struct Witness {
    view: View,
    log: BTreeSet<String>,
    /// The ticks of the states of each truck.
    seen: BTreeMap<u8, BTreeSet<u8>>,
    numbers: Vec<(Id<Truck>, u8)>,
    /// The most ticks by which the slow truck was displayed behind the player's.
    glide: u8,
}

impl Witness {
    pub fn new(view: View) -> Self {
        Self { view, log: BTreeSet::new(), seen: BTreeMap::new(), numbers: Vec::new(), glide: 0 }
    }

    pub fn hear(&mut self, client: &Client<Convoy>, event: ClientEvent<FromServer>) {
        let words = match event {
            ClientEvent::Message(FromServer::Toll(toll)) => {
                assert!(client.get(toll.truck).unwrap().t >= toll.t);
                "toll".into()
            }
            ClientEvent::Message(FromServer::Crash(crash)) => {
                assert!(client.interpolated(crash.truck).unwrap().t >= crash.t);
                "crash".into()
            }
            ClientEvent::Message(FromServer::Horn(horn)) => format!("horn {}", horn.t),
            ClientEvent::Message(FromServer::Price(it)) => {
                format!("road {}: {}", it.road, it.coins)
            }
            ClientEvent::Entity(event) => {
                let number = |id| self.numbers.iter().find(|it| it.0 == id).unwrap().1;
                match (event.of::<Truck>(), event.of::<Shell>()) {
                    (Some(EntityChange::Changed { id, fields }), _) if fields.is_teleport() => {
                        format!("{} teleported", number(id))
                    }
                    (Some(EntityChange::Hidden { id, last }), _) => {
                        format!("{} hidden after {}", number(id), last.t)
                    }
                    // The end of the session removes the rest.
                    (Some(EntityChange::Despawned { id, last }), _) if last.t < 100 => {
                        format!("{} despawned after {}", number(id), last.t)
                    }
                    (_, Some(EntityChange::Spawned { id, .. })) => {
                        format!("shell {}", client.get(id).unwrap().calibre)
                    }
                    _ => return,
                }
            }
            ClientEvent::Connected | ClientEvent::Level(_) | ClientEvent::Synced => return,
            other => panic!("{other:?}"),
        };
        self.log.insert(words);
    }

    pub fn look(&mut self, client: &Client<Convoy>) {
        let mut ticks = BTreeMap::new();
        for (id, truck) in client.entities::<Truck>() {
            let mut expected = script::truck(truck.number, truck.t);
            let knows_fuel = match self.view {
                View::Player => matches!(truck.number, OWN | ALLY),
                View::Team => truck.number == ALLY,
                View::Everything => true,
            };
            expected.fuel *= u16::from(knows_fuel);
            assert_eq!(truck, expected);
            if self.seen.entry(truck.number).or_default().insert(truck.t) {
                self.numbers.push((id, truck.number));
            }
            ticks.insert(truck.number, truck.t);
        }
        assert_eq!(ticks.get(&TRAILER), ticks.get(&ALLY));

        let shown = client.interpolated_all::<Truck>();
        // The second coordinate follows the time alone, and is blended.
        let time = |number| {
            let (_, truck) = shown.iter().find(|(_, truck)| truck.number == number)?;
            Some((-2 * truck.position[1]).isqrt() as u8)
        };
        if let (Some(own @ 25..45), Some(slow)) = (time(OWN), time(SLOW)) {
            assert!(matches!(own - slow, 2..=4), "{own} and {slow}");
            self.glide = self.glide.max(own - slow);
        }
    }

    /// Checks that it has been shown the committed match.
    pub fn assert_complete(&self) {
        let mut events = vec![
            "toll".into(),
            "crash".into(),
            "shell 88".into(),
            format!("{JUMPER} teleported"),
            format!("{WRECK} despawned after 75"),
        ];
        if self.view != View::Everything {
            events.extend(["horn 33".into(), format!("{SECRET} hidden after 41")]);
            assert_eq!(self.seen[&SECRET], (30..42).collect());
        }
        if self.view == View::Player {
            events.extend(["road 0: 12".into(), "road 1: 12".into()]);
        }
        assert_eq!(self.log, BTreeSet::from_iter(events), "{:?}", self.view);
        assert!(self.glide > 0 && self.seen[&OWN].len() >= 100, "{:?}", self.seen);
    }
}
