//! One subject playing one case in virtual time, with its server timed and its clients checked.

use std::time::Duration;

use cpu_time::ThreadTime;
use sendtable::Time;
use sendtable::sim::{Conditions, Link};

use crate::script::Script;
use crate::world::Player;

pub const TICK: Duration = Duration::from_nanos(16_666_667);

const SETTLING_TICKS: usize = 30;
const LOSS: f64 = 0.02;
/// The least and the most delay in one direction.
const DELAY_MICROS: std::ops::RangeInclusive<u64> = 30_000..=70_000;
/// No client's state may be older than this.
const OLDEST_TICKS: usize = 30;

/// One direction between the server and a client.
pub struct Way {
    pub lossy: Link,
    /// For a subject that has no transport of its own: its reliable messages always arrive.
    pub lossless: Link,
    delay: Duration,
}

impl Way {
    fn new(rng: &mut fastrand::Rng) -> Self {
        let delay = Duration::from_micros(rng.u64(DELAY_MICROS));
        let conditions = Conditions::default().delay(delay);
        Self {
            lossy: Link::new(conditions.loss(LOSS), rng.u64(..)),
            lossless: Link::new(conditions, 0),
            delay,
        }
    }

    fn sent_bytes(&self) -> u64 {
        self.lossy.stats().sent_wire_bytes() + self.lossless.stats().sent_wire_bytes()
    }
}

pub struct Route {
    pub down: Way,
    pub up: Way,
    /// How long after the server's tick the client has its own.
    phase: Duration,
}

pub trait Subject {
    fn warm_up_ticks(&self) -> usize;

    /// Takes what has reached the server off the links.
    fn collect(&mut self, now: Time, routes: &mut [Route]);

    /// The timed part: reads what was collected, moves the entities to where they are at this
    /// step of the script, and writes the datagrams.
    fn serve(&mut self, now: Time, step: usize);

    /// Puts those datagrams on the links.
    fn post(&mut self, now: Time, routes: &mut [Route]);

    fn run_client(&mut self, now: Time, client: usize, route: &mut Route);

    /// Visits every entity that a client displays, as a frame of its game would.
    fn draw(&mut self, now: Time, client: usize);

    /// The newest state that a client has of each entity, in the script's order.
    fn view(&mut self, client: usize) -> Vec<Player>;

    fn server_heap_bytes(self: Box<Self>) -> usize;
}

#[derive(Default)]
struct Totals {
    ticks: u32,
    time: Duration,
    client_time: Duration,
    draw_time: Duration,
    allocations: u64,
    bytes: u64,
    movers_checked: u64,
    movers_current: u64,
}

pub struct Game {
    subject: Box<dyn Subject>,
    script: Script,
    routes: Vec<Route>,
    now: Time,
    step: usize,
    totals: Totals,
}

impl Game {
    pub fn start(subject: Box<dyn Subject>, script: Script) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let route = |_| Route {
            down: Way::new(&mut rng),
            up: Way::new(&mut rng),
            phase: TICK.mul_f64(rng.f64()),
        };
        let routes = (0..script.case.clients).map(route).collect();
        let mut game =
            Self { subject, script, routes, now: Time::ZERO, step: 0, totals: Totals::default() };
        for _ in 0..game.subject.warm_up_ticks() {
            game.step += 1;
            game.tick();
        }
        game.totals = Totals::default();
        game
    }

    /// Plays one measured tick, and checks one client's whole state.
    pub fn play(&mut self) {
        self.step += 1;
        self.tick();
        self.check(self.step % self.routes.len());
    }

    fn tick(&mut self) {
        self.now += TICK;
        let sent = |routes: &[Route]| routes.iter().map(|it| it.down.sent_bytes()).sum::<u64>();
        let bytes = sent(&self.routes);
        self.subject.collect(self.now, &mut self.routes);
        let (allocations, start) = (bench_heap::allocations(), ThreadTime::now());
        self.subject.serve(self.now, self.step);
        self.totals.time += start.elapsed();
        self.totals.allocations += bench_heap::allocations() - allocations;
        self.subject.post(self.now, &mut self.routes);
        self.totals.bytes += sent(&self.routes) - bytes;
        self.totals.ticks += 1;
        let start = ThreadTime::now();
        for (client, route) in self.routes.iter_mut().enumerate().rev() {
            self.subject.run_client(self.now + route.phase, client, route);
        }
        self.totals.client_time += start.elapsed();

        let start = ThreadTime::now();
        self.subject.draw(self.now + self.routes[0].phase, 0);
        self.totals.draw_time += start.elapsed();
    }

    /// Every state must be a recent one of the server's. It is current if it is the newest that
    /// can have crossed the link, which shows whether a subject saves by holding changes back.
    fn check(&mut self, client: usize) {
        let Route { down, phase, .. } = &self.routes[client];
        let in_transit = down.delay.saturating_sub(*phase).as_nanos().div_ceil(TICK.as_nanos());
        let newest = self.step - in_transit as usize;
        let (script, view) = (self.script, self.subject.view(client));
        assert_eq!(view.len(), script.entities().len(), "client {client} lacks entities");
        for (entity, state) in view.iter().enumerate() {
            let was_at = |step| *state == script.frames.received[script.frame(entity, step)];
            let is_recent = (self.step - OLDEST_TICKS..=newest).rev().any(was_at);
            assert!(is_recent, "client {client} has entity {entity} wrong at step {}", self.step);
            if script.moves(entity) {
                self.totals.movers_checked += 1;
                self.totals.movers_current += u64::from(was_at(newest));
            }
        }
    }

    /// Stops the motion, checks that every client ends with the server's state, and gives the
    /// figures by metric.
    pub fn finish(mut self) -> [(&'static str, f64); 7] {
        let totals = std::mem::take(&mut self.totals);
        for route in &mut self.routes {
            route.down.lossy.set_conditions(route.down.lossy.conditions().healed());
        }
        (0..SETTLING_TICKS).for_each(|_| self.tick());
        let last =
            |entity| self.script.frames.received[self.script.frame(entity, self.step)].clone();
        let state: Vec<_> = self.script.entities().map(last).collect();
        for client in 0..self.routes.len() {
            assert!(self.subject.view(client) == state, "client {client} did not converge");
        }
        let ticks = f64::from(totals.ticks);
        let client_seconds = self.routes.len() as f64 * (TICK * totals.ticks).as_secs_f64();
        [
            ("tick_us", totals.time.as_secs_f64() * 1e6 / ticks),
            (
                "client_us",
                totals.client_time.as_secs_f64() * 1e6 / ticks / self.routes.len() as f64,
            ),
            ("draw_us", totals.draw_time.as_secs_f64() * 1e6 / ticks),
            ("bytes_per_client_s", totals.bytes as f64 / client_seconds),
            ("heap_bytes", self.subject.server_heap_bytes() as f64),
            ("allocations", totals.allocations as f64 / ticks),
            (
                "current_percent",
                100.0 * totals.movers_current as f64 / totals.movers_checked as f64,
            ),
        ]
    }
}
