//! The client's game: the map download, prediction, effects and chat. It does no IO.

mod rockets;
mod scene;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use sendtable::{
    Client, ClientConfig, DisconnectReason, EntityChange, EntityEvent, EntityId, Id, Level,
    SpawnGuess, Time, Timeline, TransferEvent, TransferId, Wire,
};

use self::rockets::OwnRockets;
pub use self::scene::Scene;
use crate::map::{self, Map};
use crate::protocol::{
    Arena, Burst, ClientHandler, Command, FetchMap, Frag, Rocket, Said, Ship, Shot,
};
use crate::{Result, rules};

const LOG_LINES: usize = 32;
const MAX_TALLY_NAMES: usize = 64;
const MAX_EFFECTS: usize = 256;
pub const EFFECT_LIFE: Duration = Duration::from_millis(600);

/// How a match is displayed, live or from a demo.
pub fn display_config() -> ClientConfig {
    ClientConfig::default()
        .timeline(Timeline::Display)
        .correction_easing(Duration::from_millis(100))
}

/// Entities are of no use without the map, so the client says itself when it is ready.
pub fn config() -> ClientConfig {
    display_config().auto_ready(false)
}

/// What a client knows beyond the replicated state.
#[derive(Default)]
pub struct View {
    pub map: Option<Map>,
    pub log: VecDeque<Said>,
    pub effects: Vec<Effect>,
    pub tally: Tally,
    pub ending: Option<DisconnectReason>,
    pub now: Time,
    /// Why the client left, if it did so on its own account.
    pub failure: Option<String>,
    download: Option<(TransferId, Vec<u8>)>,
    own_rockets: OwnRockets,
    is_replay: bool,
}

/// Counts for the summary.
#[derive(Default)]
pub struct Tally {
    pub maps: Vec<String>,
    /// The last score seen under each name.
    pub scores: BTreeMap<String, u8>,
    pub shots: u64,
    pub hits: u64,
    pub frags: u64,
    pub lines: u64,
}

impl Tally {
    pub fn note_scores(&mut self, scene: &Scene) {
        for (_, ship) in scene.ships() {
            if self.scores.len() < MAX_TALLY_NAMES || self.scores.contains_key(&ship.name) {
                self.scores.insert(ship.name.clone(), ship.score);
            }
        }
    }
}

pub struct Effect {
    pub ship: Id<Ship>,
    pub look: Look,
    pub began: Time,
}

pub enum Look {
    Beam { to: Vec2 },
    Burst { sprite: Arc<str> },
}

impl View {
    /// A view of a demo, which has nobody to ask for maps and nothing to predict.
    pub fn for_replay() -> Self {
        Self { is_replay: true, ..Self::default() }
    }

    /// Handles what has arrived.
    pub fn listen(&mut self, client: &mut Client<Arena>, now: Time) {
        self.now = now;
        self.dispatch(client);
        self.effects.retain(|effect| now - effect.began < EFFECT_LIFE);
        if let Some((id, file)) = &mut self.download {
            // An error means that the transfer has ended, and its event tells how.
            let _ = client.read_transfer_to_vec(*id, file);
        }
    }

    /// All that happens between the socket's `receive` and `send`. Returns what to draw.
    pub fn frame(
        &mut self,
        client: &mut Client<Arena>,
        now: Time,
        mut pilot: impl FnMut(&Scene, &Map) -> Command,
    ) -> Result<Scene> {
        let frame = client.begin_frame(now);
        self.listen(client, now);
        for _ in 0..frame.ticks_due {
            let scene = self.scene(client);
            let Some(map) = &self.map else { break };
            let command = pilot(&scene, map);
            let number = client.send_input(&command)?;

            // The command takes effect here at once, a round trip before the server confirms it.
            self.own_rockets.fly(map);
            let Some((id, mut ship)) = scene.own else { continue };
            let fired = rules::step(&mut ship, &command.as_received()?, map);
            if let Some(heading) = fired.rocket {
                let rocket = Rocket { by: id, position: ship.position, heading };
                self.own_rockets.launch(client.predict_spawn(number), rocket);
            }
            if let Some(direction) = fired.shot {
                let (to, _) = rules::trace(ship.position, direction, &scene.others, map);
                self.show(id, Look::Beam { to });
            }
        }
        let mut scene = self.scene(client);
        if let Some(map) = &self.map {
            scene.blend_own(client, map);
        }
        self.tally.note_scores(&scene);
        Ok(scene)
    }

    pub fn scene(&self, client: &Client<Arena>) -> Scene {
        Scene::of(client, self.map.as_ref().filter(|_| !self.is_replay), &self.own_rockets)
    }

    fn show(&mut self, ship: Id<Ship>, look: Look) {
        if self.effects.len() < MAX_EFFECTS {
            self.effects.push(Effect { ship, look, began: self.now });
        }
    }

    fn note(&mut self, line: Said) {
        if self.log.len() == LOG_LINES {
            self.log.pop_front();
        }
        self.log.push_back(line);
    }

    fn load(&mut self, client: &mut Client<Arena>, file: &[u8]) {
        match Map::parse(file) {
            Ok(map) => {
                self.map = Some(map);
                client.ready();
            }
            Err(error) => self.give_up(client, format!("the server's map is unusable: {error}")),
        }
    }

    fn give_up(&mut self, client: &mut Client<Arena>, why: String) {
        client.disconnect(&why);
        self.failure = Some(why);
    }
}

impl ClientHandler for View {
    fn level_started(&mut self, client: &mut Client<Arena>, Level { name, .. }: Level) {
        if self.tally.maps.len() < MAX_TALLY_NAMES {
            self.tally.maps.push(name.clone());
        }
        self.effects.clear();
        self.map = None;
        if self.is_replay {
            self.map = map::bundled(&name).and_then(|file| Map::parse(file).ok());
            return;
        }
        if let Some((id, _)) = self.download.take() {
            let _ = client.cancel_transfer(id, "the map has changed");
        }
        if let Err(error) = client.send(&FetchMap { name })
            && client.is_connected()
        {
            self.give_up(client, format!("could not ask for the map: {error}"));
        }
    }

    fn transfer_event(&mut self, client: &mut Client<Arena>, event: TransferEvent) {
        let is_the_download = self.download.as_ref().is_some_and(|(id, _)| *id == event.id());
        match event {
            TransferEvent::Offered { id, name, size, .. } => {
                let is_wanted = self.map.is_none()
                    && self.download.is_none()
                    && client.level().is_some_and(|level| level.name == name);
                if !is_wanted {
                    let _ = client.cancel_transfer(id, "that is not the map I need");
                } else if size.is_none_or(|size| size > map::MAX_FILE_BYTES) {
                    self.give_up(client, "the server's map is too large".to_owned());
                } else if client.accept_transfer(id).is_ok() {
                    self.download = Some((id, Vec::new()));
                }
            }
            TransferEvent::Completed { .. } if is_the_download => {
                let file = self.download.take().map(|(_, file)| file).unwrap_or_default();
                self.load(client, &file);
            }
            TransferEvent::Cancelled { reason, .. } if is_the_download => {
                self.give_up(client, format!("the server stopped sending the map: {reason:?}"));
            }
            _ => {}
        }
    }

    fn spawn_resolved(
        &mut self,
        _: &mut Client<Arena>,
        guess: SpawnGuess,
        entity: Option<EntityId>,
    ) {
        self.own_rockets.resolve(guess, entity);
    }

    fn entity_event(&mut self, _: &mut Client<Arena>, event: EntityEvent) {
        if let Some(EntityChange::Despawned { id, .. }) = event.of::<Rocket>() {
            self.own_rockets.despawn(id.untyped());
        }
    }

    fn on_shot(&mut self, client: &mut Client<Arena>, Shot { by, to }: Shot) {
        self.tally.shots += 1;
        // The player's own shots were shown when they were predicted.
        if self.is_replay || !client.owns(by) {
            self.show(by, Look::Beam { to });
        }
    }

    fn on_burst(&mut self, client: &mut Client<Arena>, Burst { on, sprite }: Burst) {
        self.tally.hits += 1;
        // An entry from the previous map resolves to nothing.
        if let Some(sprite) = client.text(sprite) {
            self.show(on, Look::Burst { sprite });
        }
    }

    fn on_frag(&mut self, client: &mut Client<Arena>, Frag { by, victim }: Frag) {
        self.tally.frags += 1;
        if let (Some(by), Some(victim)) = (client.get(by), client.get(victim)) {
            self.note(Said { name: None, text: format!("{} wrecked {}", by.name, victim.name) });
        }
    }

    fn on_said(&mut self, _: &mut Client<Arena>, said: Said) {
        self.tally.lines += u64::from(said.name.is_some());
        self.note(said);
    }

    fn disconnected(&mut self, _: &mut Client<Arena>, reason: DisconnectReason) {
        self.ending = Some(reason);
    }
}
