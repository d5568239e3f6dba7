//! One entity's published states, with what clients must know beside them.

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};

use super::Common;
use super::store::StoredEntity;
use crate::replication::class::EntityClass;
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::glide::GlideHistory;
use crate::replication::state::StateHistory;
use crate::replication::{EntityKind, EntitySlot, EntryKey, PeerSlot, WireKind};

/// A state counts its entity's teleports modulo this.
const COUNTED_TELEPORTS: usize = 8;

/// One entity's recent states, for one audience.
#[derive(Debug, Default)]
pub(crate) struct EntityHistory {
    /// The tick of the last state, or zero if the slot is empty.
    pub newest: u64,
    pub oldest: u64,
    /// A peer that has acked no state of this tick or later may need `notes`.
    pub noted_at: u64,
    /// The table entries that the last state names.
    pub entries: Vec<EntryKey>,
    pub states: StateHistory,
    pub kind: WireKind,
    pub generation: u16,
    pub born: u64,
    pub owner: Option<PeerSlot>,
    notes: Option<Box<HistoryNotes>>,
}

/// What few entities have.
#[derive(Clone, Debug, Default)]
struct HistoryNotes {
    glides: GlideHistory,
    /// Those since the oldest state, and at least the last [`COUNTED_TELEPORTS`].
    teleport_ticks: Vec<u64>,
    family: Membership,
    /// Those before `family` that the states may be from, oldest first.
    earlier_families: Vec<Membership>,
}

/// Which family an entity is in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Membership {
    pub root: Option<EntitySlot>,
    /// The tick in which that last changed.
    pub changed_at: u64,
}

impl EntityHistory {
    pub fn new(kind: WireKind, generation: u16, born: u64) -> Self {
        Self { kind, generation, born, ..Self::default() }
    }

    /// A history for another audience, which starts with this tick.
    pub fn branch(&self) -> Box<Self> {
        let new = Self::new(self.kind, self.generation, self.born);
        Box::new(Self { noted_at: self.noted_at, notes: self.notes.clone(), ..new })
    }

    pub fn family(&self) -> Membership {
        self.notes.as_ref().map_or_else(Membership::default, |notes| notes.family)
    }

    /// The membership that the state of `tick` was published with.
    pub fn family_at(&self, tick: u64) -> Membership {
        let all = self.notes.iter().flat_map(|it| it.earlier_families.iter().chain([&it.family]));
        all.take_while(|it| it.changed_at <= tick).last().copied().unwrap_or_default()
    }

    pub fn glides(&self) -> &GlideHistory {
        self.notes.as_ref().map_or(GlideHistory::NONE, |notes| &notes.glides)
    }

    pub fn teleport_ticks(&self) -> &[u64] {
        self.notes.as_ref().map_or(&[], |notes| &notes.teleport_ticks)
    }

    /// The tick of the last teleport up to `until`, if a state of `since` or later could count as
    /// many as the one of `until`.
    pub fn uncounted_teleport(&self, since: u64, until: u64) -> Option<u64> {
        let ticks = self.teleport_ticks();
        let ticks = &ticks[..ticks.partition_point(|&tick| tick <= until)];
        let ticks = ticks.last_chunk::<COUNTED_TELEPORTS>()?;
        (ticks[0] > since).then_some(ticks[COUNTED_TELEPORTS - 1])
    }

    #[cold]
    fn take_notes(&mut self, entity: &StoredEntity, glide_ticks: u8, tick: u64) {
        let HistoryNotes { glides, teleport_ticks, family, earlier_families } =
            &mut **self.notes.get_or_insert_default();
        if family.root != entity.family {
            earlier_families.extend((family.changed_at > 0).then_some(*family));
            let begun = earlier_families.partition_point(|it| it.changed_at <= self.oldest);
            earlier_families.drain(..begun.saturating_sub(1));
            *family = Membership { root: entity.family, changed_at: tick };
        }
        if let Some(change) = glides.change_to(glide_ticks, tick) {
            glides.insert(change, self.states.tick(0));
        }
        if entity.teleported_at == tick {
            teleport_ticks.push(tick);
            let old = teleport_ticks.partition_point(|&tick| tick <= self.oldest);
            teleport_ticks.drain(..old.min(teleport_ticks.len().saturating_sub(COUNTED_TELEPORTS)));
        }
        let counted = teleport_ticks.last_chunk::<COUNTED_TELEPORTS>();
        self.noted_at =
            glides.last().from.max(family.changed_at).max(counted.map_or(0, |ticks| ticks[0]));
    }

    /// Adds `state` as this tick's, unless it is the last one again and nothing forces it.
    #[inline]
    pub fn advance(
        &mut self,
        class: &EntityClass,
        state: &mut [u64],
        entity: &StoredEntity,
        is_forced: bool,
        common: &Common,
    ) -> bool {
        let (tick, glide_ticks) = (common.tick, common.store.glide(entity));
        let is_noted = glide_ticks != self.glides().last().ticks
            || entity.family != self.family().root
            || entity.teleported_at == tick;
        if is_noted {
            self.take_notes(entity, glide_ticks, tick);
        }
        let is_forced = is_forced || is_noted || entity.forced_at == tick;
        let kept_ticks = u64::from(common.settings.history_ticks) + self.glides().longest();
        let kept_ticks = kept_ticks.min(MAX_HISTORY_TICKS.into());
        class.teleports.set(state, entity.teleports.into());
        if let Some((last_tick, last)) = self.states.newest()
            && !class.follow(state, last, tick - last_tick)
            && !is_forced
        {
            return false;
        }
        self.states.insert(tick, state);
        while self.states.tick(1).is_some_and(|next| next + kept_ticks <= tick) {
            self.states.forget_oldest();
        }
        (self.newest, self.oldest) = (tick, self.states.tick(0).unwrap_or(tick));
        true
    }

    pub fn list_entries(&mut self, kind: EntityKind, bytes: &[u8], common: &Common) {
        self.entries.clear();
        let fields = &common.current.schema.entities[kind.index()].fields;
        // The bytes came from a state, so they have the right lengths.
        _ = dynamic::scan_handles(&mut BitReader::new(bytes), fields, &mut |handle| {
            if let Handle::Entry { table, index, stamp } = handle {
                self.entries.extend(common.tables.resolve_by_name(table, index, stamp));
            }
        });
    }
}
