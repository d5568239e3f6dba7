//! What a server held in each of its recent ticks, and who was allowed to know it.

use std::collections::BTreeMap;

use crate::witness::Role;

/// The most ships that a server has at once. Each takes one berth.
pub(crate) const BERTHS: usize = 16;

pub(crate) const TEAMS: usize = 2;

/// More than any state can be late by.
const TICKS: u64 = 2048;

/// For this long a despawned entity's slot goes to no other, and its last state is kept.
pub(crate) const SLOT_REST_TICKS: u64 = 128;

/// A set of seats, with a bit for each.
pub(crate) type Seats = u32;

/// A ship, in values that every version holds exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// The entity's id.
    pub id: u64,
    /// Zero for the main server, and another number for each life of the annex.
    pub server: u16,
    /// Its place in the ledger.
    pub berth: u8,
    /// The tick of its last change.
    pub changed_at: u32,
    /// Where it is.
    pub position: [f32; 2],
    /// It only rises.
    pub odometer: f64,
    /// Blended like a position, so a fraction shows a blend across a teleport.
    pub teleports: f32,
    /// It rises with each timed message.
    pub hits: u32,
    /// Each version has this in other fields.
    pub health: u16,
    /// Private to its team, and never zero.
    pub orders: u8,
    /// Private to its owner, and never zero.
    pub cargo: u8,
    /// A hash of the fields that version 1 lacks.
    pub rest: Option<u64>,
}

/// What a client and its server must agree on, once the network is quiet.
#[derive(Debug, PartialEq)]
pub struct Picture {
    /// The level's name.
    pub level: String,
    /// The table.
    pub sounds: Vec<(String, u8)>,
    /// With whether the client owns each.
    pub ships: BTreeMap<u64, (Body, bool)>,
    /// How many pilots it owns.
    pub pilots: usize,
    /// How many shots there are.
    pub shots: usize,
    /// The last keyed messages, unless the version lacks them.
    pub scores: Option<[u32; TEAMS]>,
    /// The last numbered message from the server, and from the client.
    pub numbers: (Option<u64>, u64),
}

/// One ship at the end of one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub body: Body,
    /// Its state in the next tick, if a timed message named it there and it was despawned.
    pub last_state: Option<Body>,
    /// The berth of its family's root.
    pub root: u8,
    /// Who may see it by the game's own rules.
    pub allowed: Seats,
    /// The connected peers that do.
    pub viewers: Seats,
    pub owner: Seats,
    pub team: Seats,
    /// By how many ticks an update interval may hold its changes back.
    pub lag: u64,
    pub is_large: bool,
}

impl Record {
    pub fn as_seen_by(&self, role: Role, has_rest: bool) -> Body {
        let is_entitled = |seats: Seats| seats >> role.seat & 1 == 1 && !role.is_spectator;
        let only_for = |seats, value| if is_entitled(seats) { value } else { 0 };
        Body {
            orders: only_for(self.owner | self.team, self.body.orders),
            cargo: only_for(self.owner, self.body.cargo),
            rest: self.body.rest.filter(|_| has_rest),
            ..self.body
        }
    }
}

pub(crate) type Row = [Option<Record>; BERTHS];

/// A ring of the last ticks.
#[derive(Debug)]
pub struct Ledger {
    pub(crate) server: u16,
    pub(crate) newest: u64,
    pub(crate) level_began_at: u64,
    /// The seats whose sessions the server has not begun to close.
    pub(crate) connected: Seats,
    /// For each seat, the tick in which its client became ready for this level, once it has.
    pub(crate) ready_at: [Option<u64>; Seats::BITS as usize],
    rows: Vec<Row>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            server: 0,
            newest: 0,
            level_began_at: 0,
            connected: 0,
            ready_at: Default::default(),
            rows: vec![[None; BERTHS]; TICKS as usize],
        }
    }
}

impl Ledger {
    pub(crate) fn start_over(&mut self, server: u16) {
        (self.server, self.newest, self.level_began_at) = (server, 0, 0);
        self.rows.fill([None; BERTHS]);
    }

    pub(crate) fn push(&mut self, tick: u64, row: Row) {
        assert_eq!(tick, self.newest + 1);
        (self.newest, self.rows[(tick % TICKS) as usize]) = (tick, row);
    }

    /// Takes the state in which a ship ends the tick after the newest.
    pub(crate) fn add_last_state(&mut self, last: Body) {
        let row = &mut self.rows[(self.newest % TICKS) as usize];
        row[usize::from(last.berth)].as_mut().unwrap().last_state = Some(last);
    }

    pub(crate) fn remembers(&self, tick: u64) -> bool {
        tick <= self.newest && tick + TICKS > self.newest
    }

    pub(crate) fn row(&self, tick: u64) -> &Row {
        assert!(self.remembers(tick), "tick {tick} is asked for in tick {}", self.newest);
        &self.rows[(tick % TICKS) as usize]
    }

    /// What happened to a ship around a tick, for the message of a failure.
    pub(crate) fn history(&self, berth: u8, id: u64, around: u64) -> String {
        let ticks = (around.saturating_sub(12)..around + 12).filter(|&tick| self.remembers(tick));
        let line = |tick| match self.find(tick, berth, id) {
            Some(Record { body, root, allowed, viewers, owner, team, lag, is_large, .. }) => {
                format!(
                    "\n{tick}: of {}, root {root} of {}, allowed {allowed:x}, viewers {viewers:x}, \
                 owner {owner:x}, team {team:x}, lag {lag}, large {is_large}",
                    body.changed_at,
                    self.family(tick, *root).count()
                )
            }
            None => format!("\n{tick}: absent"),
        };
        ticks.map(line).collect()
    }

    pub(crate) fn family(&self, tick: u64, root: u8) -> impl Iterator<Item = &Record> {
        self.row(tick).iter().flatten().filter(move |record| record.root == root)
    }

    pub(crate) fn find(&self, tick: u64, berth: u8, id: u64) -> Option<&Record> {
        self.row(tick)[usize::from(berth)].as_ref().filter(|record| record.body.id == id)
    }
}
