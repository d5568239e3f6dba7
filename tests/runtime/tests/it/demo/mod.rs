//! Tests of recording, playback and the relay.

mod crafted;
mod damage;
mod forge;
mod game;
mod playback;
mod recording;
mod relay;
mod versions;

use std::io::Cursor;
use std::time::Duration;

use sendtable::{Playback, Protocol};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn open<P: Protocol>(demo: &[u8]) -> Playback<P, Cursor<&[u8]>> {
    Playback::open(Cursor::new(demo)).unwrap()
}
