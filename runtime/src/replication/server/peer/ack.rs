//! What one peer has acked of one entity.

use sendtable_schema::Audience;

use crate::replication::format::BaselineRef;
use crate::replication::glide::Glide;
use crate::replication::server::history::EntityHistory;
use crate::replication::server::interest::Closeness;

/// Whether a slot has been in a reliable update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReliableUse {
    #[default]
    Never,
    Earlier,
    InFlight,
    /// Together with others, which the client would miss if this one's removal overtook them.
    InFlightBundled,
}

/// What a peer needs of the state in which an entity left its sight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LastState {
    #[default]
    Unneeded,
    /// It has not acked it, and gets it if that is cheap.
    Owed,
    /// A message with a `timing` waits for it, so it goes whatever its size.
    Awaited,
    /// A member of its family left with it and has lost its slot, so this one would be ahead.
    Withheld,
}

/// One peer's acks of one slot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EntityAck {
    /// The tick of the newest acked state, or zero.
    pub acked: u64,
    /// When the entity last entered or left the peer's sight, or changed its `audience`. Whatever
    /// was sent before then says nothing about the present.
    pub since: u64,
    /// Bit `i` is set if the state of tick `acked - 1 - i` is acked too.
    earlier: u32,
    /// The low bits of the tick from which it has been waiting for its turn.
    pub waiting_from: u32,
    /// One more than the ticks from `since` to the last change of `glide_ticks`, or zero for none.
    paced_after: u32,
    pub generation: u16,
    /// The glide that its distance gives it for this peer, and the one before.
    pub(super) glide_ticks: u8,
    earlier_glide_ticks: u8,
    pub(super) closeness: Closeness,
    /// Which states the peer gets, or got until the entity left.
    pub audience: Audience,
    pub reliable: ReliableUse,
    /// Whether the client may have an entity in this slot.
    pub is_held: bool,
    /// Whether it has acked a state since the entity last came into sight.
    pub has_arrived: bool,
    /// Whether `since` is a change of `audience`.
    pub has_new_audience: bool,
    pub last_state: LastState,
    /// Whether it was visible when the peer became ready, and is not acked yet.
    pub(super) is_unsynced: bool,
}

impl EntityAck {
    /// The newest acked states that the server still has.
    #[inline]
    pub fn baseline(&self, history: &EntityHistory, has_second_prior: bool) -> BaselineRef {
        let Some(room) = self.acked.checked_sub(history.oldest) else {
            return BaselineRef::default();
        };
        let back = history.newest - self.acked;
        let distance = |bits: u32| {
            let ticks = bits.trailing_zeros() + 1;
            (bits != 0 && u64::from(ticks) <= room && back <= BaselineRef::MAX_MOTION_TICKS)
                .then_some(ticks as u8)
        };
        let first = distance(self.earlier).unwrap_or(0);
        let second =
            distance(self.earlier & self.earlier.wrapping_sub(1)).filter(|_| has_second_prior);
        BaselineRef { back, gaps: [first, second.map_or(0, |ticks| ticks - first)] }
    }

    #[inline]
    pub fn is_in_reliable_update(&self) -> bool {
        self.reliable >= ReliableUse::InFlight
    }

    /// Whether the entity, which has left, is yet to be sent in the state in which it did.
    pub fn lacks_last_state(&self) -> bool {
        match self.last_state {
            LastState::Unneeded => !self.has_arrived,
            LastState::Owed | LastState::Awaited => true,
            LastState::Withheld => false,
        }
    }

    /// The tick in which its distance last changed its glide, or zero.
    #[inline]
    pub fn paced_at(&self) -> u64 {
        if self.paced_after == 0 { 0 } else { self.since + u64::from(self.paced_after) - 1 }
    }

    /// The last change of the glide that its distance gives it.
    pub(super) fn last_pace(&self) -> Option<Glide> {
        let (ticks, earlier_ticks) = (self.glide_ticks, self.earlier_glide_ticks);
        (self.paced_after > 0).then(|| Glide { ticks, from: self.paced_at(), earlier_ticks })
    }

    /// The last change of its glide for this peer, if that is later than the entity's own last.
    pub fn paced_glide(&self, history: &EntityHistory) -> Option<Glide> {
        let (own, from) = (history.glides(), self.paced_at());
        (from > 0 && from >= own.last().from).then(|| Glide {
            from,
            ticks: self.glide_ticks.max(own.last().ticks),
            earlier_ticks: self.earlier_glide_ticks.max(own.ticks_at(from - 1)),
        })
    }

    /// Gives the states from `tick` on another glide.
    pub(super) fn pace(&mut self, glide_ticks: u8, tick: u64) {
        self.earlier_glide_ticks = if self.is_held { self.glide_ticks } else { glide_ticks };
        self.glide_ticks = glide_ticks;
        self.paced_after = u32::try_from(tick - self.since + 1).unwrap_or(u32::MAX);
    }

    #[inline]
    pub(super) fn ack(&mut self, tick: u64) {
        self.has_arrived = true;
        let shifted = |bits: u64, by: u64| (bits << by.min(33) >> 1) as u32;
        if tick <= self.acked {
            self.earlier |= shifted(1, self.acked - tick);
            return;
        }
        if self.acked != 0 {
            self.earlier = shifted(u64::from(self.earlier) << 1 | 1, tick - self.acked);
        }
        self.acked = tick;
    }

    /// The client may or may not have kept the last glide, so that is told again.
    pub(super) fn restart(&mut self, tick: u64) {
        (self.acked, self.earlier, self.since) = (0, 0, tick);
        (self.paced_after, self.earlier_glide_ticks) = (self.paced_after.min(1), self.glide_ticks);
        self.waiting_from = tick as u32;
    }
}
