//! A server's recordings: one of the whole run, and short clips that are played back.

use std::io::{self, Cursor, Sink};

use sendtable::{Playback, Recorder, Tick};

use super::Host;
use super::play::MAX_GLIDE;
use crate::client::v2::body;
use crate::client::v2::protocol::{Convoy, Ship};
use crate::counts::{Counts, Event};
use crate::ledger::Ledger;

pub struct Demos {
    /// Its bytes are thrown away. It is there so that a leak in recording shows.
    whole: Recorder<Sink>,
    clip: Option<Recorder<Vec<u8>>>,
}

impl Demos {
    pub fn new(host: &mut Host) -> Self {
        Self { whole: host.server.record(io::sink()), clip: None }
    }

    pub fn write(&mut self) {
        self.whole.write().unwrap();
        self.clip.iter_mut().for_each(|clip| clip.write().unwrap());
    }

    pub fn start_clip(&mut self, host: &mut Host) {
        self.clip = Some(host.server.record(Vec::new()));
    }

    /// Every tick of the clip must have the ledger's ships.
    pub fn check_clip(&mut self, ledger: &Ledger, counts: &mut Counts) {
        let demo = self.clip.take().unwrap().finish().unwrap();
        let mut playback = Playback::<Convoy, _>::open(Cursor::new(demo)).unwrap();
        for tick in playback.info().first_tick.0..=playback.info().last_tick.0 {
            playback.play_to(Tick(tick)).unwrap();
            while playback.client_mut().poll_event().is_some() {}
            let ships = playback.client().entities::<Ship>();
            let ships = Vec::from_iter(ships.iter().map(|(id, ship)| body(*id, ship)));
            for record in ledger.row(tick).iter().flatten() {
                assert!(ships.iter().any(|it| it.id == record.body.id), "{tick} lacks {record:?}");
            }
            for ship in ships {
                let at = |tick| ledger.find(tick, ship.berth, ship.id);
                // One that is gone stays for as long as a message about it waits for the display.
                let lag = at(tick).map_or(2 * u64::from(MAX_GLIDE) + 2, |record| record.lag);
                let mut records = (tick - lag..=tick).filter_map(at);
                let was_held = records.any(|it| it.body == ship || it.last_state == Some(ship));
                assert!(was_held, "tick {tick} of the demo has {ship:?} for {:?}", at(tick));
                counts.note(Event::DemoState);
            }
        }
    }
}
