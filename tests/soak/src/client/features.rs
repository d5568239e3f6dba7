//! The part of a client's game that the first release has no API for.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;

use sendtable::__tools::PacketFormat;
use sendtable::{
    Call, Client, ClientConfig, ClientEvent, EntityChange, EntityEvent, Id, KeyChange, SpawnGuess,
    Timeline,
};

use super::protocol::{Ask, Blow, Command, Convoy, FromServer, Pilot, Ship, Shot};
use super::session::{Features, Session};
use crate::client::Player;
use crate::counts::Event;
use crate::host::HISTORY_TICKS;
use crate::ledger::{Picture, SLOT_REST_TICKS, TEAMS};
use crate::ms;
use crate::simulation::MAIN;
use crate::witness::{Context, Role, Witness};

#[derive(Default)]
struct NewFeatures {
    timeline: Timeline,
    is_format_1: bool,
    guesses: BTreeSet<SpawnGuess>,
    questions: BTreeMap<Call<Ask>, u32>,
    scores: [u32; TEAMS],
    /// The main server's tick when the level had arrived. A spectator's server is its relay, which
    /// does not say when a client is ready.
    synced_at: Option<u64>,
    /// The newest input, and the least and the most steps that have been predicted after it.
    predicted: Option<(u64, f64, f64)>,
    /// The messages of this frame that came too early, which only the end of a session excuses.
    mistimed: Vec<String>,
    /// The keys of each ship's map, as its events give them.
    items: BTreeMap<Id<Ship>, BTreeSet<u8>>,
}

pub fn player(role: Role, timeline: Timeline, format: PacketFormat) -> Box<dyn Player> {
    let config = ClientConfig::default().timeline(timeline).newest_packet_format(format);
    let config = config.early_join(role.seed % 4 < 2);
    let is_format_1 = format == PacketFormat::V1;
    Session::boxed(role, config, NewFeatures { timeline, is_format_1, ..NewFeatures::default() })
}

pub fn hash_of_new_fields(ship: &Ship) -> u64 {
    let Ship { items, tags, lights, registration, cooldown, log, .. } = ship;
    let mut hasher = DefaultHasher::new();
    (items, tags, lights.bits(), registration, cooldown, log).hash(&mut hasher);
    hasher.finish()
}

fn describe(blow: &Blow, context: &Context<'_>) -> String {
    let history =
        context.ledger(blow.server).map(|it| it.history(blow.berth, blow.ship.into(), blow.at.0));
    format!("{blow:?}{}", history.unwrap_or_default())
}

impl NewFeatures {
    fn handle_message(
        &mut self,
        client: &mut Client<Convoy>,
        message: &FromServer,
        witness: &Witness,
        context: &mut Context<'_>,
    ) {
        let role = witness.role;
        match message {
            FromServer::Spark(spark) if self.is_timed(&spark.blow, witness, context) => {
                let shown = client.interpolated(spark.blow.ship).map(|ship| ship.hits);
                let is_due = witness.display_time >= spark.blow.at.0 as f64;
                let is_kept = is_due && shown >= Some(spark.blow.hits);
                self.mistimed.extend((!is_kept).then(|| {
                    format!(
                        "{role:?}: {shown:?} at {} for {}",
                        witness.display_time,
                        describe(&spark.blow, context)
                    )
                }));
                context.counts.note(Event::DisplayTimed);
            }
            FromServer::Damage(damage) if self.is_timed(&damage.blow, witness, context) => {
                let held = client.get(damage.blow.ship).map(|ship| ship.hits);
                let is_kept = held >= Some(damage.blow.hits);
                self.mistimed.extend((!is_kept).then(|| {
                    format!("{role:?}: {held:?} for {}", describe(&damage.blow, context))
                }));
                context.counts.note(Event::StateTimed);
            }
            FromServer::Whisper(whisper) => {
                assert!(whisper.seats >> role.seat & 1 == 1, "{role:?} overheard {whisper:?}");
                context.counts.note(Event::GroupMessage);
            }
            FromServer::Score(score) => {
                let before =
                    std::mem::replace(&mut self.scores[usize::from(score.team)], score.points);
                assert!(before <= score.points, "{role:?}: {score:?} after {before}");
                context.counts.note(Event::KeyedMessage);
            }
            // The session may be closing.
            FromServer::Poll(poll) => _ = client.reply(poll.call, &!poll.message.question),
            FromServer::AskReply(reply) => {
                let question = self.questions.remove(&reply.call).expect("a second reply");
                assert!(reply.result.is_err() || reply.result == Ok(!question), "{reply:?}");
                context.counts.note(reply.result.map_or(Event::Unanswered, |_| Event::Answer));
            }
            _ => {}
        }
    }

    /// Whether a message's `timing` promises anything about its ship: that has stayed in sight
    /// since before the send. If it was despawned, the client was ready by then, and the ship
    /// cannot have lost its slot yet.
    fn is_timed(&self, blow: &Blow, witness: &Witness, context: &Context<'_>) -> bool {
        let Some(ledger) = context.ledger(blow.server).filter(|_| !self.is_format_1) else {
            return false;
        };
        let records = (blow.at.0 - 1..=ledger.newest)
            .map(|tick| ledger.find(tick, blow.berth, blow.ship.into()));
        let mut life = records.map_while(|record| record);
        let ticks = life.clone().count() as u64;
        let Role { seat, is_spectator, .. } = witness.role;
        let ready_at = match is_spectator {
            true => self.synced_at,
            false => ledger.ready_at[seat].or(Some(ledger.newest)),
        };
        // A relay that gets a spawn late can have the removal before it has published a tick.
        let end = blow.at.0 - 1 + ticks;
        let is_unseen = |tick| {
            let record = ledger.find(tick, blow.berth, blow.ship.into());
            record.is_none_or(|it| it.viewers >> seat & 1 == 0)
        };
        let was_brief =
            end <= ledger.newest && (end.saturating_sub(HISTORY_TICKS)..end).any(is_unseen);
        !(is_spectator && was_brief)
            && ledger.level_began_at < blow.at.0
            && ledger.connected >> seat & 1 == 1
            && ticks > 0
            && ready_at.is_some_and(|at| at + 1 < blow.at.0 + ticks)
            && blow.at.0 + ticks + SLOT_REST_TICKS > ledger.newest + 2
            && life.all(|record| record.viewers >> seat & 1 == 1)
    }

    fn handle_entity(&mut self, event: &EntityEvent, context: &mut Context<'_>) {
        let is_display = self.timeline == Timeline::Display;
        context.counts.note(if is_display { Event::DisplayEvent } else { Event::ArrivalEvent });
        match event.of::<Ship>() {
            Some(EntityChange::Spawned { id, state }) => {
                self.items.insert(id, state.items.into_keys().collect());
            }
            Some(EntityChange::Changed { id, fields }) => {
                let items = self.items.get_mut(&id).expect("a change without a spawn");
                for (key, change) in fields.keys(Ship::ITEMS_KEYS) {
                    let fits = match change {
                        KeyChange::Inserted => items.insert(key),
                        KeyChange::Removed => items.remove(&key),
                        _ => items.contains(&key),
                    };
                    assert!(
                        fits,
                        "{:?}: {event:?} has {change:?} of {key} in {items:?}",
                        self.timeline
                    );
                    context.counts.note(Event::KeyChange);
                }
            }
            Some(EntityChange::Hidden { id, .. } | EntityChange::Despawned { id, .. }) => {
                self.items.remove(&id);
            }
            _ => {}
        }
    }

    fn assert_nothing_is_open(&self) {
        assert!(self.guesses.is_empty(), "{:?} were never resolved", self.guesses);
        assert!(self.questions.is_empty(), "{:?} had no reply", self.questions);
    }
}

impl Features for NewFeatures {
    fn connect(
        &mut self,
        client: &mut Client<Convoy>,
        server: SocketAddr,
        context: &mut Context<'_>,
    ) {
        match client.resume_token().filter(|_| context.rng.u8(..4) > 0) {
            Some(token) => client.resume([server], token),
            None => client.connect(server),
        }
    }

    fn handle(
        &mut self,
        client: &mut Client<Convoy>,
        event: &ClientEvent<FromServer>,
        witness: &Witness,
        context: &mut Context<'_>,
    ) {
        match event {
            ClientEvent::Message(message) => self.handle_message(client, message, witness, context),
            ClientEvent::Entity(event) => self.handle_entity(event, context),
            ClientEvent::Level(_) => self.synced_at = None,
            ClientEvent::Synced => self.synced_at = Some(context.ledgers[MAIN].newest),
            ClientEvent::SpawnResolved { guess, entity } => {
                assert!(self.guesses.remove(guess), "{guess:?} was resolved twice");
                let shot = entity.and_then(|id| client.get(client.typed::<Shot>(id)?));
                assert!(shot.is_none_or(|shot| u64::from(shot.input) == guess.input), "{guess:?}");
                context.counts.note(entity.map_or(Event::GuessRefuted, |_| Event::GuessConfirmed));
            }
            ClientEvent::Redirected { .. } | ClientEvent::Disconnected(_) => {
                self.assert_nothing_is_open();
                self.scores = [0; TEAMS];
                self.mistimed.clear();
                self.predicted = None;
            }
            _ => {}
        }
    }

    fn fired(&mut self, client: &mut Client<Convoy>, input: u64) {
        assert!(self.guesses.insert(client.predict_spawn(input)));
    }

    fn end_frame(
        &mut self,
        client: &mut Client<Convoy>,
        role: Role,
        inputs: u64,
        context: &mut Context<'_>,
    ) {
        assert!(self.mistimed.is_empty(), "{}", self.mistimed.join("\n"));
        for id in client.owned::<Pilot>() {
            let step = |pilot: &mut Pilot, _: &Command| pilot.steps += 1.0;
            let steps = client.predict(id, step).unwrap().steps;
            let blended = client.predict_blended(id, step).unwrap().steps;
            // Missed inputs correct the prediction, and the last input's blend takes that in.
            let same_input = self.predicted.filter(|it| it.0 == inputs);
            let (_, least, most) = same_input.unwrap_or((inputs, steps, steps));
            let (least, most) = (least.min(steps), most.max(steps));
            self.predicted = Some((inputs, least, most));
            assert!((least - 1.0..=most).contains(&blended), "{role:?}: {blended} for {steps}");
        }
        if context.is_busy && !role.is_spectator && context.rng.u8(..60) == 0 {
            let question = context.rng.u32(..);
            let call = client.call(&Ask { question }, ms(2000)).unwrap();
            assert!(self.questions.insert(call, question).is_none());
        }
    }

    fn complete(&self, client: &Client<Convoy>, picture: &mut Picture) {
        self.assert_nothing_is_open();
        client
            .for_each(|id, ship: &Ship| assert!(ship.items.keys().eq(&self.items[&id]), "{id:?}"));
        picture.scores = Some(self.scores);
    }
}
