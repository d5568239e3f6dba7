//! Random games on random links, with every frame held to what the server really had.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use sendtable::__tools::PacketFormat;
use sendtable::{EntityChange, Tick};

use super::*;

/// Every teleport is forwards by this, and every tick by one, so nothing true ever goes back.
const JUMP: f64 = 1e6;

type Screen = HashMap<Id<Mover>, (Mover, Tick)>;

#[derive(Default)]
struct Truth {
    states: BTreeMap<u64, Mover>,
    teleports: BTreeSet<u64>,
    owner_changed_at: u64,
    despawned_at: Option<u64>,
    level: u64,
}

struct Model {
    seed: u64,
    random: Rng,
    timeline: Timeline,
    is_format_1: bool,
    interval: u64,
    history_ticks: u64,
    truth: HashMap<Id<Mover>, Truth>,
    /// Nothing happens to it but that it moves.
    steady: Id<Mover>,
    must_move: bool,
    /// Whether nothing has been lost so far, and whether nothing new is to be started.
    is_lossless: bool,
    is_winding_down: bool,
    level: u64,
    /// The client's side.
    known: BTreeSet<Id<Mover>>,
    last_shown: HashMap<Id<Mover>, f64>,
    display_time: f64,
    seen_by_input: HashMap<u64, (f64, Screen)>,
    unheard: u32,
    checked: [u32; 3],
}

impl Model {
    fn spawn(&mut self, server: &mut Server<Stage>) -> Id<Mover> {
        let id = server.spawn(Mover { fuel: 100.0, ..mover(0.0) }).unwrap();
        self.truth.insert(id, Truth { level: self.level, ..Truth::default() });
        id
    }

    fn change_level(&mut self, server: &mut Server<Stage>) {
        server.change_level("next").unwrap();
        self.level += 1;
        self.steady = self.spawn(server);
    }

    fn act(&mut self, server: &mut Server<Stage>, peer: PeerId, id: Id<Mover>) {
        let (tick, truth) = (server.tick().0, self.truth.get_mut(&id).unwrap());
        // One that no tick has published can be named, but is never seen.
        let can_be_named = !truth.states.is_empty() && server.is_synced(peer) && !self.is_format_1;
        // Some teleport in every tick, which three bits cannot count.
        let is_restless = u64::from(id).is_multiple_of(5) && !self.is_format_1;
        if is_restless || self.random.u8(..60) == 0 {
            server.update(id, |it| it.x += JUMP).unwrap();
            server.teleport(id).unwrap();
            truth.teleports.insert(tick);
        }
        if self.random.u8(..150) == 0 {
            server.set_owner(id, server.owner(id).is_none().then_some(peer)).unwrap();
            truth.owner_changed_at = tick;
        }
        let is_fatal = self.random.u8(..60) == 0;
        if can_be_named && (self.random.u8(..40) == 0 || is_fatal && self.random.bool()) {
            let hits = server.update(id, |it| (it.hits += 1, it.hits).1).unwrap();
            match self.random.bool() {
                true => server.send(peer, &Hit { who: id, hits, at: Tick(tick) }).unwrap(),
                false => server.send(peer, &Scored { who: id, hits }).unwrap(),
            }
            self.unheard += 1;
        }
        if is_fatal {
            truth.states.insert(tick, server.get(id).unwrap());
            truth.despawned_at = Some(tick);
            server.despawn(id).unwrap();
        }
    }

    fn check_rewinds(&mut self, server: &mut Server<Stage>, peer: PeerId) {
        let (seed, tick) = (self.seed, server.tick().0);
        while let Some(input) = server.poll_input::<Push>(peer) {
            let (time, seen) = self.seen_by_input.remove(&input.number).unwrap();
            // Format 1 cannot say which timeline a client is on.
            let is_exact = !self.is_format_1 || self.timeline == Timeline::Arrival;
            if !is_exact
                || time + self.history_ticks as f64 <= (tick + 2 * self.interval + 16) as f64
            {
                continue;
            }
            for id in server.ids::<Mover>() {
                let changed = self.truth[&id].owner_changed_at;
                let from = seen.get(&id).map(|(_, from)| from.0);
                let born = self.truth[&id].states.keys().next().copied();
                let is_in_history = from.or(born).is_none_or(|at| at + self.history_ticks > tick);
                if is_in_history && (changed == 0 || changed + self.history_ticks < tick) {
                    let rewound = server.rewind(peer, id);
                    assert_eq!(
                        rewound.as_ref(),
                        seen.get(&id).map(|(shown, _)| shown),
                        "seed {seed}: {id:?} at {time} in {tick}"
                    );
                    self.checked[0] += u32::from(rewound.is_some());
                }
            }
        }
    }

    fn check_event(&mut self, client: &Client<Stage>, event: Event) {
        let seed = self.seed;
        let (who, hits, at) = match event {
            Event::Message(FromServer::Hit(Hit { who, hits, at })) => (who, hits, Some(at.0)),
            Event::Message(FromServer::Scored(Scored { who, hits })) => (who, hits, None),
            Event::Entity(event) => {
                let is_in_turn = match event.of::<Mover>().unwrap() {
                    EntityChange::Spawned { id, .. } => self.known.insert(id),
                    EntityChange::Despawned { id, .. } => self.known.remove(&id),
                    EntityChange::Changed { id, .. } => self.known.contains(&id),
                    _ => true,
                };
                assert!(is_in_turn, "seed {seed}: {event:?}");
                let truth = &self.truth[&client.typed(event.id()).unwrap_or(self.steady)];
                let is_early = event.tick().0 as f64 > self.display_time;
                assert!(
                    !is_early
                        || self.timeline == Timeline::Arrival
                        || truth.level < self.level
                        || !client.contains(event.id()),
                    "seed {seed}: {event:?} at {}",
                    self.display_time
                );
                return;
            }
            Event::Disconnected(reason) => panic!("seed {seed}: {reason}"),
            _ => return,
        };
        self.unheard -= 1;
        // In a long outage, a slot can have gone to another entity.
        let slot = |id| u64::from(id) % (1 << 32);
        let is_replaced = self.truth.keys().any(|&id| {
            slot(id) == slot(who)
                && self.truth[&id].states.keys().next() > self.truth[&who].states.keys().next()
        });
        if self.truth[&who].level < self.level || is_replaced {
            return;
        }
        self.checked[1] += 1;
        assert!(client.get(who).is_some_and(|it| it.hits >= hits), "seed {seed}: {who:?}");
        if let Some(at) = at {
            assert!(self.display_time >= at as f64 && self.known.contains(&who), "seed {seed}");
            let shown = client.interpolated(who);
            assert!(
                shown.as_ref().is_some_and(|it| it.hits >= hits),
                "seed {seed}: {shown:?}, {hits} at {at}"
            );
        }
    }

    fn check_shown(&mut self, client: &Client<Stage>, id: Id<Mover>) -> Option<(Mover, Tick)> {
        let (seed, time, truth) = (self.seed, self.display_time, &self.truth[&id]);
        let (shown, tick) = client.interpolated_with_tick(id)?;
        let from = &truth.states[&tick.0];
        let jump = truth.teleports.range(tick.0 + 1..).next().copied().unwrap_or(u64::MAX);
        let (_, last_before_jump) = truth.states.range(..jump).next_back().unwrap();
        let is_between = (from.x..=last_before_jump.x).contains(&shown.x);
        assert!(
            is_between && shown.hits == from.hits,
            "seed {seed}: {shown:?} from {from:?} at {time}"
        );
        // Only its owner gets the fuel, so a blend across a change of owner would show here.
        assert!([0.0, 100.0].contains(&shown.fuel), "seed {seed}: {shown:?}");

        if let Some(last) = self.last_shown.insert(id, shown.x) {
            assert!(shown.x >= last, "seed {seed}: {id:?} from {last} back to {}", shown.x);
            assert!(
                shown.x > last || !self.must_move || id != self.steady,
                "seed {seed}: it stands at {time}"
            );
        } else if self.timeline == Timeline::Display
            && self.is_lossless
            && !self.is_format_1
            && id != self.steady
            && truth.owner_changed_at == 0
        {
            let born = *truth.states.keys().next().unwrap();
            assert!(time >= born as f64, "seed {seed}: {id:?} of {born} is shown at {time}");
        }
        if self.timeline == Timeline::Display && self.is_lossless && !self.is_format_1 {
            assert!(
                truth.despawned_at.is_none_or(|end| time < end as f64),
                "seed {seed}: {id:?} at {time}"
            );
        }
        self.checked[2] += 1;
        Some((shown, tick))
    }
}

impl Script for Model {
    fn tick(&mut self, server: &mut Server<Stage>, peer: PeerId) {
        self.check_rewinds(server, peer);
        for id in server.ids::<Mover>() {
            server.update(id, |it| it.x += 1.0).unwrap();
            if id != self.steady && !self.is_winding_down {
                self.act(server, peer, id);
            }
        }
        if self.random.u8(..15) == 0 {
            self.spawn(server);
        }
        for (id, state) in server.entities::<Mover>() {
            self.truth.get_mut(&id).unwrap().states.insert(server.tick().0, state);
        }
    }

    fn frame(&mut self, client: &mut Client<Stage>, frame: Frame) {
        assert!(frame.display_time >= self.display_time, "seed {}", self.seed);
        self.display_time = frame.display_time;
        while let Some(event) = client.poll_event() {
            self.check_event(client, event);
        }
        let ids = client.ids::<Mover>().into_iter();
        let seen: HashMap<_, _> =
            ids.filter_map(|id| Some((id, self.check_shown(client, id)?))).collect();
        assert!(seen.keys().all(|id| self.known.contains(id)), "seed {}", self.seed);
        assert!(!self.must_move || seen.contains_key(&self.steady), "seed {}", self.seed);
        for _ in 0..frame.ticks_due {
            let number = client.send_input(&Push { mark: 0 }).unwrap();
            self.seen_by_input.insert(number, (frame.display_time, seen.clone()));
        }
    }
}

/// Returns how many rewinds, messages and displayed entities it checked.
fn play(seed: u64) -> [u32; 3] {
    let mut random = Rng::with_seed(seed);
    let tick_rate = [20, 30, 60, 64, 128, random.u32(20..=128)][random.usize(..6)];
    let frame_rate = [20, 30, 60, 144, 240, random.u32(20..=240)][random.usize(..6)];
    let interval = random.u32(1..=tick_rate.div_ceil(12));
    let timeline = [Timeline::Arrival, Timeline::Display][seed as usize % 2];
    let format = if seed % 8 >= 6 { PacketFormat::V1 } else { PacketFormat::NEWEST };
    let server = ServerConfig::default()
        .tick_rate(tick_rate)
        .history_ticks(160)
        .newest_packet_format(format);
    let calm = link(random.u64(2..80));
    let mut rig =
        Rig::with(seed, server, ClientConfig::default().timeline(timeline), calm, frame_rate);
    let (peer, tick_length) = (rig.peer, rig.game.tick_length);
    rig.server().set_snapshot_interval(peer, interval);
    let mut model = Model {
        seed,
        random: random.fork(),
        timeline,
        is_format_1: format == PacketFormat::V1,
        interval: interval.into(),
        history_ticks: 160,
        truth: HashMap::new(),
        steady: Id::NULL,
        must_move: false,
        is_lossless: true,
        is_winding_down: false,
        level: 0,
        known: BTreeSet::new(),
        last_shown: HashMap::new(),
        display_time: 0.0,
        seen_by_input: HashMap::new(),
        unheard: 0,
        checked: [0; 3],
    };
    model.steady = model.spawn(rig.server());

    for _ in 0..6 {
        rig.play(SECOND, &mut model);
        model.must_move = true;
        rig.play(ms(random.u64(300..1500)), &mut model);
        model.must_move = false;

        let length = ms([random.u64(30..400), random.u64(400..4000)][random.usize(..2)]);
        match random.u8(..8) {
            0 => rig.is_paused = true,
            1 => rig.next_tick += length,
            2 => rig.next_frame += length,
            3 => rig.game.tick_length = tick_length.mul_f64(1.05 + random.f64()),
            4 => {
                rig.set_link(
                    calm.loss([0.1, 0.3, 1.0][random.usize(..3)]).jitter(ms(random.u64(..30))),
                );
                model.is_lossless = false;
            }
            5 => {
                rig.set_link(calm.jitter(ms(random.u64(5..40))).reordering(0.2, ms(40)));
                model.is_lossless = false;
            }
            6 => {
                // The level loads for all that time.
                rig.next_tick += length;
                model.change_level(rig.server());
            }
            _ => model.change_level(rig.server()),
        }
        rig.play(length, &mut model);
        (rig.is_paused, rig.game.tick_length) = (false, tick_length);
        rig.set_link(calm);
    }
    model.is_winding_down = true;
    rig.play(2 * SECOND, &mut model);
    assert_eq!(model.unheard, 0, "seed {seed}");
    model.checked
}

/// `SEEDS=0..3000` plays more games.
#[test]
fn every_frame_shows_what_the_server_had() {
    let seeds = std::env::var("SEEDS").map_or(0..64, |seeds| {
        let (first, end) = seeds.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let checked = seeds.map(play).fold([0; 3], |sum, each| [0, 1, 2].map(|at| sum[at] + each[at]));
    println!("rewinds, messages and displayed entities: {checked:?}");
    assert!(checked.iter().all(|&count| count > 0), "{checked:?}");
}
