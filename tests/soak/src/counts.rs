//! How often each thing has happened. A run in which one never did fails.

use std::fmt;
use std::ops::{AddAssign, Index};

macro_rules! events {
    ($($name:ident: $text:literal,)*) => {
        /// Something that must happen in every run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Event { $(#[doc = $text] $name,)* }

        impl Event {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];
            const TEXTS: &[&str] = &[$($text),*];
        }
    };
}

events! {
    Tick: "ticks of the main server",
    ThreadedTick: "ticks with enough peers for a worker thread",
    Join: "joins",
    EarlyMessage: "messages that came with a join",
    Leave: "goodbyes",
    Kick: "kicks",
    Crash: "crashes of a client",
    Timeout: "sessions that timed out",
    Resumption: "resumed sessions",
    SeatTaken: "seats taken again",
    SeatExpired: "seats that expired",
    Redirect: "redirects followed",
    Restart: "restarts of a server",
    Forgotten: "sessions that a server had forgotten",
    Move: "address changes followed",
    Outage: "outages",
    SlowLink: "slow links",
    ChangingLink: "links that changed by a schedule",
    QueueDrop: "datagrams dropped by a full queue",
    Backlog: "ticks in which a peer's entities waited for room",
    ClientPause: "pauses of a client",
    ClientHitch: "long frames of a client",
    ServerPause: "pauses in which a server kept sending",
    ServerStall: "stalls of a server",
    ServerSlowdown: "spells of slow ticks",
    Level: "changes of level",
    Frame: "frames",
    StarvedFrame: "starved frames",
    State: "states compared with the server's",
    ReleasedState: "of those, on the clients that stand for the first release",
    DowngradedState: "of those, on version 1 in packet format 2",
    UpgradedState: "of those, on version 3",
    Format1State: "of those, on version 2 in packet format 1",
    TrainedState: "of those, on version 2 with its trained model",
    SpectatorState: "of those, through a relay",
    LargeState: "states larger than a packet",
    TeamSecret: "states with a team's field",
    OwnerSecret: "states with an owner's field",
    SeenByDistance: "ships seen only through a view, for a tick",
    Hidden: "ships that went out of sight",
    Family: "family members found in step",
    Glide: "ships set to glide",
    Teleport: "teleports displayed",
    ArrivalEvent: "entity events on the arrival timeline",
    DisplayEvent: "entity events on the display timeline",
    KeyChange: "changed keys of a map",
    Message: "numbered messages",
    Sound: "table entries named by a message",
    DisplayTimed: "messages timed to the display",
    StateTimed: "messages timed to a state",
    GroupMessage: "messages to a group",
    KeyedMessage: "keyed messages",
    Answer: "requests answered",
    Unanswered: "requests that timed out or lost their session",
    Download: "transfers completed",
    Input: "inputs",
    MissedInput: "inputs missed",
    Prediction: "predictions",
    GuessConfirmed: "predicted spawns confirmed",
    GuessRefuted: "predicted spawns taken back",
    Rewind: "rewinds compared with the display",
    DemoState: "states played back from a demo",
    UpstreamLost: "relays that lost their server",
    Agreement: "ships compared after healing",
}

/// A number for each [`Event`].
#[derive(Debug)]
pub struct Counts([u64; Event::ALL.len()]);

impl Counts {
    /// Counts one.
    pub fn note(&mut self, event: Event) {
        self.add(event, 1_u64);
    }

    /// Counts any number.
    pub fn add(&mut self, event: Event, times: impl Into<u64>) {
        self.0[event as usize] += times.into();
    }
}

impl Default for Counts {
    fn default() -> Self {
        Self([0; Event::ALL.len()])
    }
}

impl Index<Event> for Counts {
    type Output = u64;

    fn index(&self, event: Event) -> &u64 {
        &self.0[event as usize]
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        Event::ALL.iter().for_each(|&event| self.add(event, other[event]));
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .zip(Event::TEXTS)
            .try_for_each(|(count, text)| writeln!(f, "{count:>12} {text}"))
    }
}
