//! A server and its game.
//!
//! The main server runs throughout, asks for credentials and holds seats. The annex admits anyone,
//! and is restarted now and then.

mod demos;
mod inputs;
mod play;
mod sessions;
mod sight;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use fastrand::Rng;
use sendtable::{
    Admission, Call, GroupId, Id, PeerId, SecretKey, Server, ServerConfig, Time, ViewId, Visibility,
};

pub use self::demos::Demos;
use crate::client::SERVER_KEY;
use crate::client::v2::protocol::{Convoy, Count, Pilot, Poll, Ship, Shot, Sounds};
use crate::counts::{Counts, Event};
use crate::ledger::{BERTHS, Body, Ledger, Picture, Seats, TEAMS};
use crate::witness::Role;
use crate::{TICK_RATE, ms};

pub const HISTORY_TICKS: u64 = 64;

/// A server with no more peers than this serves them all on the caller's thread.
const PEERS_FOR_ONE_THREAD: usize = 16;

pub struct Host {
    pub server: Server<Convoy>,
    /// Zero for the main server.
    pub number: u16,
    sessions: BTreeMap<PeerId, Session>,
    seats: BTreeMap<usize, Seat>,
    /// Each seat's last peer, even if the seat has been given up.
    last_peers: BTreeMap<usize, PeerId>,
    teams: [Team; TEAMS],
    berths: Vec<Option<Berth>>,
    /// With the tick in which each ends.
    shots: VecDeque<(u64, Id<Shot>)>,
    /// The ships that were hit and despawned in this tick, as they ended.
    last_states: Vec<Body>,
    said: u64,
}

#[derive(Default)]
struct Session {
    seat: usize,
    connected_at: u64,
    heard: u64,
    last_input: u64,
    missed_inputs: u64,
    /// The last tick with an input that could be rewound to, and the last long gap between such.
    rewound_at: u64,
    outage: Range<u64>,
    questions: BTreeMap<Call<Poll>, u32>,
}

/// What a player keeps for as long as the server holds its seat.
struct Seat {
    peer: PeerId,
    team: Option<usize>,
    pilot: Option<Id<Pilot>>,
    view: Option<(ViewId, [f32; 2])>,
}

struct Team {
    group: GroupId,
    /// From the ship in this berth.
    view: Option<(ViewId, usize)>,
    points: u32,
}

/// A ship, with the game's own copy of its settings.
struct Berth {
    id: Id<Ship>,
    state: Ship,
    parent: Option<usize>,
    visibility: Visibility,
    shown_to: Seats,
    hidden_from: Seats,
    for_team: [Option<bool>; TEAMS],
    owner: Option<usize>,
    team: Option<usize>,
    lag: u64,
}

impl Host {
    pub fn new(number: u16, threads: usize, rng: &mut Rng, ledger: &mut Ledger) -> Self {
        let config = ServerConfig::default()
            .tick_rate(TICK_RATE)
            .history_ticks(HISTORY_TICKS as u32)
            .key(SecretKey::from_bytes(SERVER_KEY))
            .threads(threads)
            .insecure_seed(rng.u64(..));
        let is_main = number == 0;
        let config = match is_main {
            true => config.admission(Admission::Ask).hold_seats(ms(8000)).short_headers(true),
            false => config,
        };
        let mut server = Server::new(config).unwrap();
        let teams =
            [(); TEAMS].map(|()| Team { group: server.create_group(), view: None, points: 0 });
        ledger.start_over(number);
        Self {
            server,
            number,
            sessions: BTreeMap::new(),
            seats: BTreeMap::new(),
            last_peers: BTreeMap::new(),
            teams,
            berths: (0..if is_main { BERTHS } else { BERTHS / 3 }).map(|_| None).collect(),
            shots: VecDeque::new(),
            last_states: Vec::new(),
            said: 0,
        }
    }

    /// The game stands still unless it is busy, but takes inputs all the same.
    pub fn tick(
        &mut self,
        now: Time,
        is_busy: bool,
        rng: &mut Rng,
        ledger: &mut Ledger,
        counts: &mut Counts,
    ) {
        self.take_inputs(rng, ledger, counts);
        if is_busy {
            self.play(rng, counts);
        }
        let tick = self.server.tick().0;
        while let Some((_, shot)) = self.shots.pop_front_if(|shot| shot.0 <= tick) {
            self.server.despawn(shot).unwrap();
        }
        self.server.end_tick(now);
        self.last_states.drain(..).for_each(|last| ledger.add_last_state(last));
        ledger.push(tick, self.survey(counts));

        for &peer in self.sessions.keys() {
            let waiting = self.server.state_stats(peer).map_or(0, |it| it.waiting_entities);
            counts.add(Event::Backlog, waiting > BERTHS / 2);
        }
        counts.add(Event::Tick, self.number == 0);
        let is_crowded = self.server.peer_count() > PEERS_FOR_ONE_THREAD;
        counts.add(Event::ThreadedTick, self.number == 0 && is_crowded);
    }

    pub fn speak(&mut self) {
        self.said += 1;
        self.server.broadcast(&Count { number: self.said }).unwrap();
    }

    pub fn change_level(&mut self, ledger: &mut Ledger) {
        self.server.change_level(&format!("map{}/", self.server.level().number)).unwrap();
        ledger.level_began_at = self.server.tick().0;
        ledger.ready_at.fill(None);
        self.berths.fill_with(|| None);
        self.shots.clear();
        self.teams.iter_mut().for_each(|team| team.view = None);
        self.seats.values_mut().for_each(|seat| (seat.pilot, seat.view) = (None, None));
    }

    pub fn connected_seats(&self) -> Seats {
        self.seats.keys().filter(|&&seat| self.peer(seat).is_some()).map(|seat| 1 << seat).sum()
    }

    /// A seat's peer, if that is connected.
    pub fn peer(&self, seat: usize) -> Option<PeerId> {
        self.seats.get(&seat).map(|seat| seat.peer).filter(|&peer| self.server.is_connected(peer))
    }

    /// The seats of all sessions, those of clients that are gone included.
    pub fn seats_in_session(&self) -> impl Iterator<Item = usize> {
        self.sessions.values().map(|session| session.seat)
    }

    /// What a seat's client should hold, if its version has the new fields or not.
    pub fn picture(&self, role: Role, has_rest: bool, ledger: &Ledger) -> Picture {
        let seat = role.seat;
        let (server, session) = (&self.server, &self.sessions[&self.seats[&seat].peer]);
        assert!(session.questions.is_empty(), "seat {seat} owes {:?}", session.questions);
        let sounds = server.entries::<Sounds>().into_iter();
        let records = ledger.row(ledger.newest).iter().flatten();
        let ships = records
            .filter(|it| it.viewers >> seat & 1 == 1)
            .map(|it| (it.body.id, (it.as_seen_by(role, has_rest), it.owner >> seat & 1 == 1)));
        Picture {
            level: server.level().name,
            sounds: sounds
                .map(|it| (server.text(it).unwrap().to_string(), server.data(it).unwrap()))
                .collect(),
            ships: ships.collect(),
            pilots: self.seats[&seat].pilot.iter().count(),
            shots: self.shots.len(),
            scores: has_rest.then(|| self.teams.each_ref().map(|team| team.points)),
            numbers: (Some(self.said), session.heard),
        }
    }
}
