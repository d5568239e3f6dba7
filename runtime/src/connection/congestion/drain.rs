//! Sending slowly for a while, to empty a queue and see whether it was ours.
//!
//! A drain first *pays*: it sends well below the goodput until the bytes that it has spared would
//! fill the queue that it saw. Then it *holds* just below the goodput, while packets that can have
//! met no queue of ours measure the path. Spans are in seconds.

use super::delay::DelaySignal;
use super::loss::{LOSS_MARGIN, LossSignal};
use super::{Feedback, seconds};
use crate::connection::clock::{NEVER, Nanos};

/// The shares of the goodput that are sent while paying and while holding.
const PAYING_GAIN: f32 = 0.6;
const HOLDING_GAIN: f32 = 0.95;

/// A joint drain pays harder, since many flows on one link overrate their goodputs.
const JOINT_PAYING_GAIN: f32 = 0.3;

/// How many packets measure the path's delay, and how many its loss.
const DELAY_PACKETS: u32 = 4;
const LOSS_PACKETS: u32 = 24;

#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    Delay,
    /// With the path's own loss as it was thought to be.
    Loss {
        base: f32,
    },
    /// The endpoint's connections all drain now. This one's base may be this much too high.
    Joint {
        suspected: f32,
    },
}

/// What a drain has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// The delay or loss went when we slowed down.
    Ours,
    /// It stayed, so it is the path's or another flow's.
    Stayed,
    /// The queue went long before it was paid for, as after a radio's stall.
    Vanished,
    /// The queue has grown, so the link is slower than the drain assumed.
    Grew,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Debt {
    /// The base when the drain began.
    pub base: f32,
    /// The longest queue that a packet from before the drain met.
    pub queue: f32,
    /// A part of the base that may be a queue of ours as well.
    pub suspected: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Drain {
    pub cause: Cause,
    /// In bytes a second, as the packets from before the drain measured it.
    pub goodput: f32,
    pub debt: Debt,
    pub started_at: Nanos,
    sent_bytes_before: u64,
    /// When it began to hold.
    pub paid_at: Nanos,
    measured_packets: u32,
}

impl Drain {
    pub fn new(cause: Cause, debt: Debt, goodput: f32, now: Nanos, sent_bytes: u64) -> Self {
        Self {
            cause,
            goodput,
            debt,
            started_at: now,
            sent_bytes_before: sent_bytes,
            paid_at: NEVER,
            measured_packets: 0,
        }
    }

    pub fn is_paid(&self) -> bool {
        self.paid_at != NEVER
    }

    pub fn is_joint(&self) -> bool {
        matches!(self.cause, Cause::Joint { .. })
    }

    fn paying_gain(&self) -> f32 {
        if self.is_joint() { JOINT_PAYING_GAIN } else { PAYING_GAIN }
    }

    pub fn bytes_per_second(&self) -> f32 {
        self.goodput * if self.is_paid() { HOLDING_GAIN } else { self.paying_gain() }
    }

    /// Takes in an ack that the signals have seen, and returns what was found if the drain is over.
    pub fn on_ack(
        &mut self,
        feedback: &Feedback,
        goodput: f32,
        delay: &DelaySignal,
        loss: &LossSignal,
    ) -> Option<Finding> {
        let &Feedback { now, sent_at, .. } = feedback;
        let is_from_before = sent_at <= self.started_at;
        if is_from_before {
            (self.goodput, self.debt.queue) = (goodput, self.debt.queue.max(delay.queue()));
        } else if delay.queue() > self.debt.queue + delay.threshold {
            return Some(Finding::Grew);
        } else {
            let paid = seconds(sent_at - self.started_at) * (1.0 - self.paying_gain());
            let unpaid = self.debt.queue - paid;
            if delay.queue() < delay.target() && unpaid > 2.5 * delay.threshold {
                return Some(Finding::Vanished);
            }
        }
        if is_from_before || !self.is_paid() {
            self.paid_at =
                if self.has_paid(feedback, delay) { self.paid_at.min(now) } else { NEVER };
        }
        self.measured_packets += if sent_at >= self.paid_at { feedback.acked_packets } else { 0 };
        let (packets, has_stayed) = match self.cause {
            Cause::Delay => (DELAY_PACKETS, delay.smoothed - delay.base > self.debt.queue / 2.0),
            // The rate was not too high, so whatever went is no reason to lower it.
            Cause::Joint { .. } => (DELAY_PACKETS, true),
            // Loss that stays shows sooner than its absence.
            Cause::Loss { base } if loss.base() > base + LOSS_MARGIN => (LOSS_PACKETS / 2, true),
            Cause::Loss { .. } => (LOSS_PACKETS, false),
        };
        let finding = if has_stayed { Finding::Stayed } else { Finding::Ours };
        (self.measured_packets >= packets).then_some(finding)
    }

    fn has_paid(&self, feedback: &Feedback, delay: &DelaySignal) -> bool {
        let (elapsed, owed) =
            (seconds(feedback.now - self.started_at), self.debt.queue + self.debt.suspected);
        let spared = elapsed - (feedback.sent_bytes - self.sent_bytes_before) as f32 / self.goodput;
        // Urgent traffic and acks pass the pacer, and may leave nothing to spare.
        spared >= owed || elapsed > 2.0 * owed / (1.0 - PAYING_GAIN) + delay.smoothed
    }
}
