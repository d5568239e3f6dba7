//! One subject playing one case in virtual time, with its server timed and its clients checked.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use sendtable::Time;
use sendtable::sim::{Conditions, Link};

use crate::crowd::Walker;
use crate::script::{OUTER_RADIUS, RADIUS, Script, TICK, UNITS_A_TICK, distance};

/// No client's state or sight may be older than this.
const OLDEST_TICKS: usize = 20;
const WARM_UP_TICKS: usize = 120;

/// The two directions between the server and a client.
pub struct Route {
    pub down: Link,
    pub up: Link,
}

impl Route {
    pub fn new(peer: usize, loss: f64) -> Self {
        let mut random = fastrand::Rng::with_seed(peer as u64);
        let mut link = || {
            let delay = Duration::from_micros(random.u64(30_000..=70_000));
            Link::new(Conditions::default().delay(delay).loss(loss), random.u64(..))
        };
        Self { down: link(), up: link() }
    }
}

/// What a game does besides moving its entities.
#[derive(Clone, Copy)]
pub enum Upheaval {
    /// This peer leaves, and another joins in its place.
    Replace(usize),
    ChangeLevel,
}

pub trait Subject {
    /// Plays a tick of the server and the clients, and returns the wall time of the server's.
    fn tick(&mut self, now: Time, step: usize) -> Duration;

    /// Has something happen in the next tick, and returns whether the subject takes part in that.
    fn schedule(&mut self, _: Upheaval) -> bool {
        false
    }

    /// The newest state of each entity that a client has, by its number in the script.
    fn view(&self, peer: usize) -> HashMap<usize, Walker>;

    fn sent_wire_bytes(&self) -> u64;

    /// A hash of all that has been sent to each peer.
    fn digests(&self) -> Vec<u64> {
        Vec::new()
    }

    fn server_heap_bytes(self: Box<Self>) -> usize;
}

pub struct Game {
    subject: Box<dyn Subject>,
    script: Rc<Script>,
    step: usize,
    times: Vec<Duration>,
    sent_bytes: u64,
    /// How many entities each checked client had.
    seen: Vec<usize>,
    /// The longest tick of each round of upheavals.
    worst_times: Vec<Duration>,
}

impl Game {
    pub fn start(subject: Box<dyn Subject>, script: Rc<Script>) -> Self {
        let (times, seen, worst_times) = Default::default();
        let mut game = Self { subject, script, step: 0, times, sent_bytes: 0, seen, worst_times };
        game.longest_of(WARM_UP_TICKS);
        game
    }

    /// Plays measured ticks, and then checks one client's whole state.
    pub fn play(&mut self, ticks: usize) {
        let before = self.subject.sent_wire_bytes();
        for _ in 0..ticks {
            let time = self.longest_of(1);
            self.times.push(time);
        }
        self.sent_bytes += self.subject.sent_wire_bytes() - before;
        self.seen.push(self.check(self.step % self.script.case.peers));
    }

    /// Replaces five peers in turn, changes the level, and plays until all have the new one.
    pub fn upheave(&mut self) {
        let mut worst = Duration::ZERO;
        for peer in 0..5 {
            if !self.subject.schedule(Upheaval::Replace(peer)) {
                return self.worst_times.extend(self.times.iter().max());
            }
            worst = worst.max(self.longest_of(6));
        }
        self.subject.schedule(Upheaval::ChangeLevel);
        worst = worst.max(self.longest_of(80));
        self.worst_times.push(worst);
        (0..self.script.case.peers).step_by(40).for_each(|peer| _ = self.check(peer));
    }

    pub fn digests(&self) -> Vec<u64> {
        self.subject.digests()
    }

    /// The figures by metric.
    pub fn finish(self) -> [(&'static str, f64); 5] {
        let (ticks, peers) = (self.times.len() as f64, self.script.case.peers);
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let peer_seconds = peers as f64 * ticks * TICK.as_secs_f64();
        [
            ("tick_us", micros(self.times.iter().sum()) / ticks),
            ("worst_tick_us", self.worst_times.into_iter().min().map_or(f64::NAN, micros)),
            ("heap_bytes", self.subject.server_heap_bytes() as f64),
            ("bytes_per_client_s", self.sent_bytes as f64 / peer_seconds),
            ("entities_seen", self.seen.iter().sum::<usize>() as f64 / self.seen.len() as f64),
        ]
    }

    fn longest_of(&mut self, ticks: usize) -> Duration {
        let tick = |_| {
            self.step += 1;
            self.subject.tick(Time::ZERO + TICK * self.step as u32, self.step)
        };
        (0..ticks).map(tick).max().unwrap_or_default()
    }

    /// A client has what is near it and nothing far, each in a recent state. Returns how many.
    fn check(&self, peer: usize) -> usize {
        let (script, step, view) = (&self.script, self.step, self.subject.view(peer));
        let (states, slack) = (script.states(step), 2.0 * UNITS_A_TICK * OLDEST_TICKS as f32);
        for (entity, state) in states.iter().enumerate() {
            let distance = distance(state, &states[script.avatar(peer)]);
            let is_right = view.get(&entity).map_or(distance > RADIUS - slack, |held| {
                let mut recent = (step - OLDEST_TICKS..=step).map(|it| script.state(entity, it));
                distance <= OUTER_RADIUS + slack && recent.any(|state| state == *held)
            });
            assert!(is_right, "peer {peer} has entity {entity} wrong at step {step}");
        }
        view.len()
    }
}
