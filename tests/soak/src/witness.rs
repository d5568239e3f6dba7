//! Holds what one client has and displays to the ledger, in every frame.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use sendtable::Time;

use crate::counts::{Counts, Event};
use crate::host::HISTORY_TICKS;
use crate::ledger::{BERTHS, Body, Ledger, Record, SLOT_REST_TICKS};

/// The longest gap between two states that a display blends over.
pub(crate) const MAX_BLEND_TICKS: u32 = 16;

/// A blend's fraction is an `f32`. An odometer's smallest real step is far more than this.
const BLEND_ERROR: f64 = 1e-3;

/// What a client is given for one frame.
#[derive(Debug)]
pub struct Context<'a> {
    /// The network's time.
    pub now: Time,
    /// Whether to start anything new.
    pub is_busy: bool,
    /// The run's own.
    pub rng: &'a mut Rng,
    /// The run's own.
    pub counts: &'a mut Counts,
    pub(crate) ledgers: &'a [Ledger],
}

impl<'a> Context<'a> {
    /// `None` for a server that has restarted since.
    pub(crate) fn ledger(&self, server: u16) -> Option<&'a Ledger> {
        self.ledgers.iter().find(|ledger| ledger.server == server)
    }
}

/// Who a client is.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// The seat whose rights it has. For a spectator, that is its relay's.
    pub seat: usize,
    /// Whether it is behind a relay.
    pub is_spectator: bool,
    /// Whether it runs on the first release's runtime. That keeps a session's entities until the
    /// next level begins, and takes one back from its first state if an earlier state comes late.
    pub is_released: bool,
    /// What its states are counted as.
    pub counted_as: Event,
    /// For its keys and ids.
    pub seed: u64,
}

/// One ship in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// Its newest state.
    pub held: Body,
    /// The tick of that.
    pub tick: u64,
    /// As it is displayed.
    pub shown: Option<Body>,
}

/// The checks of one session, which are the same for every version and release.
#[derive(Debug)]
pub struct Witness {
    /// Whose they are.
    pub role: Role,
    /// The last numbered message.
    pub heard: Option<u64>,
    /// That of the last frame.
    pub display_time: f64,
    /// The inputs that the server has dropped, by a state that was confirmed past them, and how
    /// many it had missed before those.
    dropped: Option<(Range<u64>, u64)>,
    /// The ships that the events say are present, each as it was in the last frame.
    ships: BTreeMap<u64, Option<Sighting>>,
    /// The `changed_at` that each of them was first displayed with.
    first_shown: BTreeMap<u64, u32>,
    /// For each of them, the `changed_at` of its newest state in each frame, back to the displayed.
    once_newest: BTreeMap<u64, BTreeSet<u32>>,
    /// The ships that were removed last.
    removed: [u64; BERTHS],
}

impl Witness {
    /// For a new session.
    pub fn new(role: Role) -> Self {
        let (heard, dropped, ships, first_shown, once_newest, removed) = Default::default();
        Self { role, heard, display_time: 0.0, dropped, ships, first_shown, once_newest, removed }
    }

    /// Starts the next session.
    pub fn start_over(&mut self) {
        assert!(self.ships.is_empty() || self.role.is_released, "{self:?} outlasted its session");
        *self = Self { ships: std::mem::take(&mut self.ships), ..Self::new(self.role) };
    }

    /// Takes a numbered message.
    pub fn hear(&mut self, number: u64) {
        let before = self.heard.replace(number);
        assert!(before.is_none_or(|it| it + 1 == number), "{self:?}: {number} after {before:?}");
    }

    /// Takes a pilot's confirmed state: the last input applied, and how many were missed by then.
    /// It must follow all inputs up to `confirmed`, but for those that the server never hands over.
    pub fn confirm(&mut self, applied: u64, missed: u64, confirmed: u64) {
        assert!(applied <= confirmed, "{self:?}: {applied} is not confirmed by {confirmed}");
        if let Some((dropped, before)) = self.dropped.take_if(|it| applied > it.0.start) {
            let is_reported = missed - before >= dropped.end - dropped.start;
            assert!(applied > dropped.end && is_reported, "{self:?}: {dropped:?} were applied");
        }
        if applied < confirmed {
            self.dropped = Some((applied..confirmed, missed));
        }
    }

    /// Takes a ship's `Spawned`.
    pub fn spawned(&mut self, id: u64) {
        assert!(self.ships.insert(id, None).is_none(), "{:?}: {id} was spawned twice", self.role);
    }

    /// Takes a ship's `Hidden` or `Despawned`.
    pub fn removed(&mut self, id: u64) {
        assert!(self.ships.remove(&id).is_some(), "{:?}: {id} left without a spawn", self.role);
        self.first_shown.remove(&id);
        self.once_newest.remove(&id);
        self.removed.rotate_right(1);
        self.removed[0] = id;
    }

    /// Whether a ship is displayed in a later state than at first. If the first took longer than
    /// the server's history to arrive, a rewind cannot tell that the client had none before it.
    pub fn has_moved_on(&self, shown: &Body) -> bool {
        self.first_shown[&shown.id] < shown.changed_at
    }

    /// The ships that have been spawned and not removed.
    pub fn announced(&self) -> BTreeSet<u64> {
        self.ships.keys().copied().collect()
    }

    /// Takes the start of a frame.
    pub fn begin_frame(&mut self, display_time: f64) {
        let (role, before) = (self.role, self.display_time);
        assert!(
            display_time >= before,
            "{role:?}: the display went from {before} to {display_time}"
        );
        self.display_time = display_time;
    }

    /// Takes every ship that the client has, after the frame's events.
    pub fn look(&mut self, ships: &[Sighting], context: &mut Context<'_>) {
        let role = self.role;
        for ship in ships {
            let last = self.ships.get_mut(&ship.held.id).map(|last| last.replace(*ship));
            assert!(last.is_some() || ship.shown.is_none(), "{role:?}: unannounced {ship:?}");
            let last = last.flatten();
            if let Some(shown) = ship.shown {
                let first = self.first_shown.entry(shown.id).or_insert(shown.changed_at);
                let first = std::mem::replace(first, shown.changed_at.min(*first));
                let once_newest = self.once_newest.entry(shown.id).or_default();
                once_newest.insert(ship.held.changed_at);
                once_newest.retain(|&it| it >= shown.changed_at);
                let may_be_late = !once_newest.contains(&shown.changed_at);
                assert_eq!(shown.teleports.fract(), 0.0, "{role:?}: {ship:?} blends a teleport");
                if let Some(Sighting { shown: Some(before), held, .. }) = last {
                    // A late state corrects a blend: as either end, or in a gap too long to follow.
                    let was_guess = shown.changed_at == before.changed_at
                        || (may_be_late && shown.changed_at < held.changed_at)
                        || held.changed_at > before.changed_at + MAX_BLEND_TICKS;
                    let goes_on = shown.changed_at >= before.changed_at
                        && (shown.odometer >= before.odometer - BLEND_ERROR || was_guess);
                    let is_first = before.changed_at == first;
                    assert!(
                        goes_on || (role.is_released && is_first),
                        "{role:?}: {last:?}, then {ship:?}"
                    );
                    context.counts.add(Event::Teleport, shown.teleports > before.teleports);
                }
            }
            let Some(ledger) = context.ledger(ship.held.server) else { continue };
            if last.is_none_or(|last| (last.tick, last.held) != (ship.tick, ship.held)) {
                assert!(last.is_none_or(|it| it.tick <= ship.tick), "{role:?}: {last:?}, {ship:?}");
                self.check_state(ship, ledger, context.counts);
            }
            if !role.is_spectator && ledger.remembers(ship.tick) {
                self.check_family(ship, ships, ledger, context.counts);
            }
        }
    }

    /// The server had this state, the client was allowed to see it, and its private fields are
    /// there just if the client was entitled to them.
    fn check_state(&self, ship: &Sighting, ledger: &Ledger, counts: &mut Counts) {
        let (Role { seat, is_spectator, counted_as, .. }, held) = (self.role, ship.held);
        let at = |tick| ledger.find(tick, held.berth, held.id);
        let is_source = |record: &Record| {
            record.allowed >> seat & 1 == 1
                && record.as_seen_by(self.role, held.rest.is_some()) == held
        };
        // A ship that comes into sight has the tick of its last change, and a relay passes what it
        // gets late on under a later tick.
        let first = if is_spectator { held.changed_at.into() } else { ship.tick };
        let ticks = (first..=ledger.newest).filter(|&tick| ledger.remembers(tick - 1));
        let last = |tick| at(tick).and_then(|&it| Some(Record { body: it.last_state?, ..it }));
        let states =
            ticks.filter_map(|tick| Some((tick, at(tick).copied().or_else(|| last(tick - 1))?)));
        // The last state that a client gets of a ship may lack the fields whose rights it has lost.
        let is_leaving = |tick| {
            let last = ledger.newest.min(tick + 1 + at(tick).map_or(0, |it| it.lag));
            (tick..=last).any(|tick| at(tick).is_none_or(|it| it.viewers >> seat & 1 == 0))
        };
        let last_states = states.clone().filter(|&(tick, _)| is_leaving(tick));
        let public = last_states.map(|(_, record)| Record { owner: 0, team: 0, ..record });
        let source = states.map(|(_, record)| record).chain(public).find(is_source);
        let Some(source) = source else {
            panic!(
                "{:?} has {ship:?}, but the server had {}",
                self.role,
                ledger.history(held.berth, held.id, ship.tick)
            );
        };
        counts.note(Event::State);
        counts.note(counted_as);
        counts.add(Event::SpectatorState, is_spectator);
        counts.add(Event::LargeState, source.is_large && held.rest.is_some());
        counts.add(Event::TeamSecret, held.orders != 0 && held.cargo == 0);
        counts.add(Event::OwnerSecret, held.cargo != 0);
    }

    /// No member of the family that the ship had in its tick is missing or older.
    fn check_family(
        &self,
        ship: &Sighting,
        all: &[Sighting],
        ledger: &Ledger,
        counts: &mut Counts,
    ) {
        let (Body { id, berth, .. }, role) = (ship.held, self.role);
        let root_of = |tick, berth, id| ledger.find(tick, berth, id).map(|record| record.root);
        let root = root_of(ship.tick, berth, id);
        // One that is despawned or hidden without the member brings its last state alone. So it
        // does if the member comes back into sight and is then in another family.
        let leaves_alone = |member: &Record| {
            let Body { id: other, berth: other_berth, .. } = member.body;
            let mut later = (ship.tick..=ledger.newest).map(|it| (it, ledger.find(it, berth, id)));
            let gone = later.find(|(_, it)| it.is_none_or(|it| it.viewers >> role.seat & 1 == 0));
            let is_seen_elsewhere = |tick| {
                let record = ledger.find(tick, other_berth, other);
                record.is_some_and(|it| it.viewers >> role.seat & 1 == 1 && Some(it.root) != root)
            };
            gone.is_some_and(|(tick, it)| {
                it.map(|it| it.root) != root_of(tick, other_berth, other)
                    || (tick..=ledger.newest).any(is_seen_elsewhere)
            })
        };
        // The server may no longer have the state in which a member left the client's sight.
        let is_forgotten = |member: &Record| {
            let at =
                |tick: u64| ledger.find(tick.min(ledger.newest), member.body.berth, member.body.id);
            let age = ledger.newest - ship.tick;
            // With an update interval, its last state is from up to that long before it left.
            let mut next = (1..=member.lag.max(1)).map(|ticks| at(ship.tick + ticks));
            match next.find(|it| it.is_none_or(|it| it.viewers >> role.seat & 1 == 0)) {
                None => false,
                Some(Some(_)) => age > HISTORY_TICKS || at(ledger.newest).is_none(),
                Some(None) => age > SLOT_REST_TICKS,
            }
        };
        // Members whose slots have both gone to other entities vanish as those arrive.
        let may_be_replaced = |berth, id| {
            let rested_from = ledger.newest.saturating_sub(SLOT_REST_TICKS);
            rested_from > ship.tick && root_of(rested_from, berth, id).is_none()
        };
        let members = ledger.row(ship.tick).iter().flatten();
        for member in members.filter(|it| Some(it.root) == root && it.body.id != id) {
            let Body { id: other, berth: other_berth, changed_at, .. } = member.body;
            let is_in_step = match all.iter().find(|it| it.held.id == other) {
                Some(it) => it.tick >= ship.tick || it.held.changed_at >= changed_at,
                None if self.removed.contains(&other)
                    && may_be_replaced(berth, id)
                    && may_be_replaced(other_berth, other) =>
                {
                    true
                }
                None => (ship.tick..=ledger.newest)
                    .any(|tick| root_of(tick, berth, id) != root_of(tick, other_berth, other)),
            };
            assert!(
                is_in_step || leaves_alone(member) || is_forgotten(member),
                "{role:?}: {ship:?} is with {:?} for {member:?}{}{}",
                all.iter().find(|it| it.held.id == other),
                ledger.history(berth, id, ship.tick),
                ledger.history(other_berth, other, ship.tick)
            );
            counts.note(Event::Family);
        }
    }
}
