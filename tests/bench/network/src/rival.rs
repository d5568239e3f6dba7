//! A download that yields only to loss, as TCP Reno does.

use std::collections::VecDeque;
use std::time::Duration;

use sendtable::Time;
use sendtable::sim::Link;

use crate::game::Flow;

const SEGMENT: [u8; 1460] = [0; 1460];

pub(crate) struct Rival {
    window: f64,
    is_starting: bool,
    next: u64,
    /// Every segment below is acked or known to be lost.
    settled: u64,
    /// Losses below this belong to a loss that has already halved the window.
    recovery_end: u64,
    last_ack_at: Time,
    acks: VecDeque<(Time, u64)>,
}

impl Rival {
    pub fn new(now: Time) -> Self {
        Self {
            window: 10.0,
            is_starting: true,
            next: 0,
            settled: 0,
            recovery_end: 0,
            last_ack_at: now,
            acks: VecDeque::new(),
        }
    }

    pub fn arrived(&mut self, at: Time, segment: u64, way_back: Duration) {
        self.acks.push_back((at + way_back, segment));
    }

    pub fn run(&mut self, now: Time, link: &mut Link<Flow>) {
        while let Some((_, segment)) = self.acks.pop_front_if(|(at, _)| *at <= now) {
            if segment > self.settled && segment > self.recovery_end {
                self.back_off();
            } else if segment >= self.recovery_end {
                self.window += if self.is_starting { 1.0 } else { 1.0 / self.window };
            }
            (self.settled, self.last_ack_at) = (self.settled.max(segment + 1), now);
        }
        if now - self.last_ack_at > Duration::from_secs(1) {
            self.back_off();
            (self.settled, self.last_ack_at) = (self.next, now);
        }
        while ((self.next - self.settled) as f64) < self.window {
            link.send_labelled(now, Flow::Rival(self.next), &SEGMENT);
            self.next += 1;
        }
    }

    fn back_off(&mut self) {
        self.window = (self.window / 2.0).max(2.0);
        (self.is_starting, self.recovery_end) = (false, self.next);
    }
}
