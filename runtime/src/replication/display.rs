//! Which of an entity's states a client displays at a given time.
//!
//! The client and the server's rewind both come here, which is why they agree.

use super::class::EntityClass;
use super::glide::GlideHistory;
use super::state::StateHistory;
use super::view_time::TICK_PARTS;

/// The most ticks over which two states are blended, unless the entity glides.
const MAX_BLEND_TICKS: u64 = 16;

/// The furthest that motion is continued past the newest snapshot.
pub(crate) const MAX_EXTRAPOLATION_TICKS: u64 = 64;

/// A state, perhaps some fraction of the way to another. A fraction below zero leads away from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blend<T> {
    pub from: T,
    /// The tick of `from`.
    pub tick: u64,
    pub toward: Option<(T, f32)>,
    /// The tick of that other state.
    pub toward_tick: u64,
}

/// A state with its tick, and the fraction of the way to it.
type Toward<'a> = ((u64, &'a [u64]), f32);

/// One entity as one client holds it.
pub(crate) struct HeldStates<'a, 'b, F> {
    pub class: &'a EntityClass,
    pub history: &'a StateHistory,
    /// Whether the client has the state at an index of `history`.
    pub is_held: F,
    pub glides: &'b GlideHistory,
    /// The ticks of teleports, at least of those that the three bits in a state could miss.
    pub teleports: &'b [u64],
    /// The tick of the client's newest snapshot, if it extrapolates.
    pub extrapolates_from: Option<u64>,
}

impl<'a, F: Fn(usize) -> bool> HeldStates<'a, '_, F> {
    /// Whether the client has a state from `time` or earlier.
    pub fn has_begun(&self, time: u64) -> bool {
        self.before(self.history.count_until(time / TICK_PARTS)).is_some()
    }

    /// What is displayed at `time`, in [`TICK_PARTS`]. Before its first state, that is the first.
    #[inline]
    pub fn at(&self, time: u64) -> Option<Blend<&'a [u64]>> {
        let (history, now) = (self.history, time / TICK_PARTS);
        // Most entities are at rest, in a state that the display has passed.
        let last = history.len().checked_sub(1)?;
        let (tick, from) = history.get(last)?;
        if self.extrapolates_from.is_none()
            && self.glides.reached(tick) <= now
            && (self.is_held)(last)
        {
            return Some(Blend { from, tick, toward: None, toward_tick: 0 });
        }
        let is_reached =
            |index| history.tick(index).is_some_and(|tick| self.glides.reached(tick) <= now);
        let before = (0..history.count_until(now))
            .rev()
            .find(|&index| is_reached(index) && (self.is_held)(index));
        let after = (before.map_or(0, |before| before + 1)..history.len())
            .find(|&index| !is_reached(index) && (self.is_held)(index));
        let Some(before) = before else {
            let (tick, from) = history.get(after?)?;
            return Some(Blend { from, tick, toward: None, toward_tick: 0 });
        };
        let (tick, from) = history.get(before)?;
        let toward = match after {
            Some(after) => self.interpolate(before, after, time),
            None => self.extrapolate(before, time),
        };
        let toward_tick = toward.map_or(0, |((tick, _), _)| tick);
        let toward = toward.map(|((_, state), fraction)| (state, fraction));
        Some(Blend { from, tick, toward, toward_tick })
    }

    fn before(&self, end: usize) -> Option<usize> {
        (0..end).rev().find(|&index| (self.is_held)(index))
    }

    #[inline]
    fn interpolate(&self, before: usize, after: usize, time: u64) -> Option<Toward<'a>> {
        let ((from_tick, _), (to_tick, to)) = (self.history.get(before)?, self.history.get(after)?);
        let end = self.glides.reached(to_tick);
        let usual = if self.class.rested.get(to) == 1 { 1 } else { MAX_BLEND_TICKS };
        let longest = usual.max(self.glides.ticks_at(to_tick).into());
        let span = (end - self.glides.reached(from_tick)).min(longest);
        let elapsed = time.saturating_sub((end - span) * TICK_PARTS);
        (elapsed > 0 && self.is_continuous(before, after))
            .then(|| ((to_tick, to), elapsed as f32 / (span * TICK_PARTS) as f32))
    }

    /// Continues the motion of an entity that was still moving in the newest snapshot.
    fn extrapolate(&self, last: usize, time: u64) -> Option<Toward<'a>> {
        let (tick, state) = self.history.get(last)?;
        self.extrapolates_from
            .filter(|&newest| newest == tick && self.glides.ticks_at(tick) == 0)?;
        let prior = self.before(last)?;
        let (prior_tick, prior_state) = self.history.get(prior)?;
        let ahead = (time - tick * TICK_PARTS).min(MAX_EXTRAPOLATION_TICKS * TICK_PARTS);
        let gap = tick - prior_tick;
        let was_moving = gap <= MAX_BLEND_TICKS && self.class.rested.get(state) == 0;
        (ahead > 0 && was_moving && self.is_continuous(prior, last))
            .then(|| ((prior_tick, prior_state), -(ahead as f32) / (gap * TICK_PARTS) as f32))
    }

    /// Whether no teleport and no change of owner or team lies between two states.
    #[inline]
    fn is_continuous(&self, earlier: usize, later: usize) -> bool {
        let Some(((from_tick, from), (to_tick, to))) =
            self.history.get(earlier).zip(self.history.get(later))
        else {
            return false;
        };
        let class = self.class;
        class.teleports.get(from) == class.teleports.get(to)
            && class.recipient(from) == class.recipient(to)
            && !self.teleports.iter().any(|tick| (from_tick + 1..=to_tick).contains(tick))
    }
}
