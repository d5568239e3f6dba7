//! A delay-based controller: it raises its rate until a queue shows, drains that queue, and goes on
//! from the rate that the path delivered.
//!
//! As in SCReAM (RFC 8298), a paced rate under a window of about one round trip keeps the queueing
//! delay below a target. As in GCC, it falls to the measured goodput on overuse. As in BBR, it
//! drains to measure the path without a queue of its own. Spans are in seconds.

use std::ops::Range;

use super::delay::DelaySignal;
use super::drain::{Cause, Debt, Drain, Finding};
use super::goodput::Goodput;
use super::loss::LossSignal;
use super::{Allowance, Controller, Feedback, TICK, seconds};
use crate::connection::MAX_DATAGRAM_BYTES;
use crate::connection::clock::{NEVER, Nanos, SECOND};
use crate::connection::recovery::MIN_DATAGRAM_BYTES;

/// What may leave in the first round trip.
const INITIAL_BYTES: f32 = 14_400.0;

/// In bytes a second.
const MIN_RATE: f32 = 4000.0;

/// Once a queue has been seen, datagrams shrink to what the link passes in this time.
const PACKET_TIME: f32 = 0.012;

/// By what share the rate grows in a round trip: after a queue of ours, and after a stall.
const MIN_GROWTH: f32 = 0.02;
const STALL_GROWTH: f32 = 0.1;

/// Each round trip also carries this much more than the last, which matters on a slow link.
const GROWTH_BYTES: f32 = 100.0;

/// If a queue was not ours, the rate stays, up to this many times what the path delivered.
const MAX_KEPT_GAIN: f32 = 1.25;

/// Growth speeds up while no queue shows, with this round trip to one half. A longer one needs
/// steeper growth to fill a link in the same time.
const HALF_GROWTH_ROUND_TRIP: f32 = 0.15;

#[derive(Debug)]
pub(super) struct RateController {
    /// In bytes a second, outside a drain.
    rate: f32,
    growth: f32,
    /// The rate before a cut that a longer route may have caused. It is regained quickly.
    former_rate: f32,
    goodput: Goodput,
    delay: DelaySignal,
    loss: LossSignal,
    /// Since when every round trip has been above the threshold.
    queued_since: Nanos,
    drain: Option<Drain>,
    /// When the last drain was holding.
    held: Range<Nanos>,
    has_drained: bool,
    /// When the game last had more to send than was allowed, outside this drain.
    choked_at: Option<Nanos>,
    /// Packets from before this time were lost to an outage, if at all.
    restored_at: Nanos,
    ack_wait: f32,
    sent_bytes: u64,
}

impl RateController {
    pub fn new(round_trip: Nanos) -> Self {
        let rtt = seconds(round_trip);
        Self {
            rate: INITIAL_BYTES / rtt.max(TICK),
            growth: 1.0,
            former_rate: 0.0,
            goodput: Goodput::new(),
            delay: DelaySignal::new(rtt),
            loss: LossSignal::default(),
            queued_since: NEVER,
            drain: None,
            held: 0..0,
            has_drained: false,
            choked_at: None,
            restored_at: 0,
            ack_wait: TICK,
            sent_bytes: 0,
        }
    }

    fn goodput(&self) -> f32 {
        self.goodput.bytes_per_second().min(self.rate).max(MIN_RATE)
    }

    /// What must be sent for `goodput` to arrive.
    fn before_loss(&self, goodput: f32) -> f32 {
        goodput / (1.0 - self.loss.base())
    }

    fn grow(&mut self, acked_bytes: f32) {
        // A rate that the game does not use has not been tested.
        if self.before_loss(self.goodput()) < self.rate / 2.0 {
            return;
        }
        let round_trip = self.delay.smoothed.max(TICK);
        let rounds = (self.before_loss(acked_bytes) / (self.rate * round_trip)).min(1.0);
        let steepest = round_trip / (round_trip + HALF_GROWTH_ROUND_TRIP);
        self.growth = self.growth.min(steepest);
        // Growth slows as a queue builds. Were it to stop, that queue would never be drained.
        let room = (1.0 - self.delay.queue() / self.delay.target()).clamp(0.2, 1.0);
        let growth = self.growth.max((self.former_rate / self.rate - 1.0).min(steepest));
        self.rate +=
            (self.rate * growth * room + GROWTH_BYTES / round_trip.max(3.0 * TICK)) * rounds;
        if growth == self.growth && self.delay.smoothed <= self.delay.base + self.delay.target() {
            self.growth *= 1.0 + steepest.min(0.5) / 2.0 * rounds;
        }
    }

    fn start_drain(&mut self, now: Nanos, cause: Cause, queue: f32) {
        let suspected = match cause {
            // The queue must stay empty for long enough that every connection sees it.
            Cause::Joint { suspected } => 2.0 * suspected,
            // The last drain may have taken a queue of ours for the path, so this one pays that too.
            _ => self.delay.base_rise,
        };
        let debt = Debt { base: self.delay.base, queue, suspected };
        self.drain = Some(Drain::new(cause, debt, self.goodput(), now, self.sent_bytes));
        self.has_drained = true;
        // The acks that are still to come were sent into the full queue, and show the link's rate.
        self.goodput.keep(0.5);
    }

    fn end_drain(&mut self, now: Nanos, drain: Drain, finding: Finding) {
        let capacity = self.before_loss(drain.goodput);
        // A game that has sent less than it might has not measured the link.
        let is_untested = self.choked_at.is_none_or(|at| drain.started_at > at + SECOND);
        // The window has held the goodput down, if the round trip has risen far beyond its noise.
        let is_rerouted =
            finding == Finding::Stayed && self.delay.queue() > 4.0 * self.delay.threshold;
        self.former_rate = if is_rerouted { self.rate / MAX_KEPT_GAIN } else { 0.0 };
        match finding {
            Finding::Grew => {
                self.choked_at = Some(now);
                self.delay.contest.escalate(self.delay.threshold, self.delay.smoothed);
                return self.start_drain(now, drain.cause, self.delay.queue());
            }
            Finding::Ours if is_untested => self.rate = capacity.max(self.rate / 2.0),
            _ if is_untested => {}
            Finding::Ours => {
                // The deeper the cut, the less is known about where the limit lies.
                self.growth = (STALL_GROWTH / 2.0 * (1.0 - capacity / self.rate)).max(MIN_GROWTH);
                self.rate = capacity;
            }
            Finding::Stayed => self.rate = self.rate.min(MAX_KEPT_GAIN * capacity),
            Finding::Vanished => {
                (self.rate, self.growth) = (self.rate.min(MAX_KEPT_GAIN * capacity), STALL_GROWTH);
            }
        }
        // A loss-based flow would take what slow growth leaves.
        self.growth = self.growth.max(self.delay.contested() / 4.0 / self.delay.smoothed);
        // A queue takes a round trip to show, and grows all that time.
        self.growth = self.growth.min(self.delay.threshold / self.delay.smoothed);
        // By the end of a joint drain, others may have begun to fill the queue again.
        if finding != Finding::Vanished && !drain.is_joint() {
            self.delay.rebase();
        }
        self.judge_contest(drain, finding);
        (self.drain, self.held, self.queued_since) = (None, drain.paid_at..now, NEVER);
        self.loss.forget_excess();
    }

    fn judge_contest(&mut self, drain: Drain, finding: Finding) {
        let DelaySignal { base, threshold, ref mut contest, .. } = self.delay;
        let rise = base - drain.debt.base;
        // One long step is as likely a new route as another flow.
        if finding == Finding::Stayed && rise > 2.0 * threshold {
            contest.suspect(base);
        } else {
            let moved = rise.abs() / drain.debt.queue.max(threshold);
            contest.judge(moved, threshold, matches!(drain.cause, Cause::Loss { .. }));
        }
    }

    /// Whether a packet that left at this time cannot have overflowed a queue of ours.
    fn is_calm(&self, sent_at: Nanos) -> bool {
        match self.drain {
            Some(drain) => sent_at >= drain.paid_at,
            None => self.held.contains(&sent_at) || self.goodput() <= MIN_RATE,
        }
    }
}

impl Controller for RateController {
    fn on_ack(&mut self, feedback: &Feedback) {
        let &Feedback { now, sent_at, .. } = feedback;
        if self.goodput.is_unknown() {
            *self = Self::new(feedback.rtt);
        }
        (self.sent_bytes, self.ack_wait) = (feedback.sent_bytes, seconds(feedback.ack_wait));
        if self.drain.is_none() {
            self.choked_at = feedback.choked_at;
        }
        let (bytes, packets) = (feedback.acked_bytes as f32, feedback.acked_packets as f32);
        let link_rate = self.drain.map_or(self.rate, |drain| drain.goodput);
        self.delay.add(seconds(feedback.rtt), datagram_bytes(link_rate) as f32 / link_rate);
        if self.drain.is_some_and(|drain| drain.is_joint()) {
            self.delay.lower_base();
        }
        let (gap, is_queued) = (seconds(feedback.gap), self.delay.queue() > self.delay.threshold);
        // A near peer with slow frames is silent for longer than a round trip before every ack.
        let usual_gap = (self.delay.base + self.delay.threshold).max(self.ack_wait);
        if !is_queued && gap > 2.0 * usual_gap {
            // A link that was silent and now has no queue was out, and not full.
            (self.restored_at, self.drain) = (sent_at, None);
        } else {
            self.goodput.add(bytes, packets, gap);
        }
        self.loss.add(packets, 0.0, self.is_calm(sent_at));

        self.queued_since = if is_queued { self.queued_since.min(now) } else { NEVER };
        let is_choked = feedback.choked_at.is_some_and(|at| now < at + SECOND);
        if let Some(suspected) = self.delay.joint_drain(feedback.time, is_choked) {
            let queue = self.delay.smoothed - self.delay.base;
            self.start_drain(now, Cause::Joint { suspected }, queue);
        } else if let Some(mut drain) = self.drain {
            match drain.on_ack(feedback, self.goodput(), &self.delay, &self.loss) {
                Some(finding) => self.end_drain(now, drain, finding),
                None => self.drain = Some(drain),
            }
        } else if !is_queued {
            self.grow(bytes);
        } else if seconds(now - self.queued_since) > 1.5 * TICK {
            // One late tick of the peer's is no queue, but two are.
            self.start_drain(now, Cause::Delay, self.delay.smoothed - self.delay.base);
        }
    }

    fn on_loss(&mut self, now: Nanos, sent_at: Nanos) {
        if sent_at < self.restored_at {
            return;
        }
        self.loss.add(1.0, 1.0, self.is_calm(sent_at));
        if self.drain.is_none() && self.loss.is_overflowing() && self.goodput() > MIN_RATE {
            let cause = Cause::Loss { base: self.loss.base() };
            self.start_drain(now, cause, self.delay.smoothed - self.delay.base);
        }
    }

    fn allowance(&self) -> Allowance {
        // The wait is that of an ack's oldest packet, and a tick's packets wait half a tick less.
        let ack_wait = (self.ack_wait - TICK / 2.0).max(0.0);
        let mut span = self.delay.base + self.delay.target() + ack_wait;
        let (link_rate, bytes_per_second) = match self.drain {
            Some(drain) => {
                // If the queue is another flow's, the window must not turn holding into paying.
                span += if drain.is_paid() { drain.debt.queue } else { 0.0 };
                (drain.goodput, drain.bytes_per_second())
            }
            None if self.queued_since == NEVER => (self.rate, self.rate),
            None => {
                let rate = self.rate.min(self.before_loss(self.goodput()));
                (rate, rate)
            }
        };
        Allowance {
            bytes_per_second,
            window: (link_rate * span) as usize,
            datagram_bytes: if self.has_drained { datagram_bytes(link_rate) } else { usize::MAX },
        }
    }
}

fn datagram_bytes(bytes_per_second: f32) -> usize {
    ((bytes_per_second * PACKET_TIME) as usize).clamp(MIN_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES)
}
