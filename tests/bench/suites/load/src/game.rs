//! The traffic of one side: a state to each peer every tick, and an action every third.

use bench_network::game::message;
use bench_network::{ACTION_BYTES, Kind, STATE_BYTES};
use sendtable::Time;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub states: u64,
    pub actions: u64,
}

pub struct Game {
    pub is_playing: bool,
    pub sent: Counts,
    pub received: Counts,
    pub ticks: u32,
    now: Time,
    /// For each peer, how many actions it was sent and how many came from it.
    serials: Vec<(u32, u32)>,
}

impl Game {
    pub fn new(peers: usize) -> Self {
        Self {
            is_playing: false,
            sent: Counts::default(),
            received: Counts::default(),
            ticks: 0,
            now: Time::ZERO,
            serials: vec![(0, 0); peers],
        }
    }

    pub fn start_tick(&mut self, now: Time) {
        self.ticks += 1;
        self.now = now;
    }

    /// Gives this tick's messages for one peer. The peers take turns with their actions.
    pub fn play(&mut self, peer: usize, mut send: impl FnMut(Kind, &[u8])) {
        if !self.is_playing {
            return;
        }
        let serial = self.ticks + peer as u32;
        send(Kind::Unreliable, &message::<STATE_BYTES>(self.now, serial));
        self.sent.states += 1;
        if serial.is_multiple_of(3) {
            send(Kind::Ordered, &message::<ACTION_BYTES>(self.now, self.serials[peer].0));
            self.serials[peer].0 += 1;
            self.sent.actions += 1;
        }
    }

    /// Checks a message, which comes without its first byte.
    pub fn take(&mut self, peer: usize, kind: Kind, bytes: &[u8]) {
        let sent_at = Time::from_nanos(u64::from_le_bytes(*bytes.first_chunk().unwrap()));
        if kind == Kind::Ordered {
            let expected = message::<ACTION_BYTES>(sent_at, self.serials[peer].1);
            assert_eq!(bytes, &expected[1..], "an action is damaged or out of order");
            self.serials[peer].1 += 1;
            self.received.actions += 1;
        } else {
            let serial = u32::from_le_bytes(*bytes[8..].first_chunk().unwrap());
            assert_eq!(bytes, &message::<STATE_BYTES>(sent_at, serial)[1..], "a damaged state");
            self.received.states += 1;
        }
    }
}
