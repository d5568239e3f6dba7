//! Demos whose frames are well formed, and made to do harm.

use std::io::Cursor;

use sendtable::{ClientConfig, ClientEvent, DemoError, Playback, Tick};

use crate::demo::forge::{self, Frame, KEYFRAME};
use crate::demo::open;
use crate::support::client_events;
use crate::support::protocols::vast::{Dot, Names, Vast};

const LAST_INDEX: u64 = (1 << 20) - 1;

fn open_within(demo: &[u8], max_state_bytes: usize) -> Playback<Vast, Cursor<&[u8]>> {
    let config = ClientConfig::default().max_state_bytes(max_state_bytes);
    Playback::with_config(Cursor::new(demo), config).unwrap()
}

#[test]
fn the_last_index_and_slot_of_each_level_cost_no_room_for_the_others() {
    let demo =
        forge::demo(&vec![Frame::default().level().entry(LAST_INDEX).spawn(LAST_INDEX, 7); 20]);
    let allocated = allocation_counter::measure(|| {
        let mut playback = open_within(&demo, 1 << 20);
        playback.play_to(Tick(u64::MAX)).unwrap();
        let client = playback.client();
        assert_eq!((playback.tick(), client.entities::<Dot>()[0].1.size), (Tick(20), 7));
        assert!(client.entry_at::<Names>(LAST_INDEX as u32).is_some());
    });
    assert!(allocated.bytes_total < 20 << 20, "{allocated:?}");
}

/// If each level looked through the events before it, this would take ten billion steps.
#[test]
fn many_levels_in_one_tick_report_only_the_last_one_s_entries() {
    let levels = (0..150_000).fold(Frame::default(), |frame, _| frame.level());
    let demo = forge::demo(&[levels.entry(1).level().entry(2)]);
    let mut playback = open::<Vast>(&demo);
    let events = client_events(playback.client_mut());
    let [.., ClientEvent::Level(_), ClientEvent::Table(last)] = &events[..] else { panic!() };
    assert_eq!((events.len(), last.of::<Names>().unwrap().index()), (150_003, 2));
}

/// If each keyframe touched every entity, this would take ten billion steps.
#[test]
fn many_keyframes_after_many_entities_are_passed_over() {
    let world = (0..100_000).fold(Frame::default().level(), |frame, _| frame.spawn(0, 1));
    let keyframes = forge::record(KEYFRAME, 1, &[]).repeat(100_000);
    let demo = forge::finished([forge::header(), world.record(1), keyframes].concat(), 1);
    let mut playback = open::<Vast>(&demo);
    playback.play_to(Tick(u64::MAX)).unwrap();
    assert!(playback.is_finished() && playback.client().ids::<Dot>().len() == 100_000);
}

#[test]
fn a_world_over_max_state_bytes_is_too_large_and_not_damaged() {
    let crowd = (0..1000).fold(Frame::default(), |frame, _| frame.spawn(0, 1));
    let demo = forge::demo(&[Frame::default().level(), crowd]);
    let mut playback = open_within(&demo, 50_000);
    for outcome in [playback.play_to(Tick(2)), playback.play_to(Tick(2)), playback.seek(Tick(2))] {
        let error = outcome.unwrap_err();
        assert!(matches!(error, DemoError::TooLarge { .. }), "{error}");
        assert!(error.to_string().contains("max_state_bytes"), "{error}");
    }
    open_within(&demo, 5_000_000).play_to(Tick(2)).unwrap();
}

#[test]
fn messages_over_max_state_bytes_are_too_large_and_not_damaged() {
    let demo = forge::demo(&[(0..2000).fold(Frame::default(), |frame, _| frame.message())]);
    let error = open_within(&demo, 50_000).play_to(Tick(1)).unwrap_err();
    assert!(matches!(error, DemoError::TooLarge { .. }), "{error}");
}

#[test]
fn an_entity_that_can_be_read_is_displayed_whatever_its_earlier_state_held() {
    let demo = forge::demo(&[
        Frame::default().level().spawn(0, 255),
        Frame::default().resize(9),
        Frame::default(),
    ]);
    let mut playback = open::<Vast>(&demo);
    let id = playback.client().ids::<Dot>()[0];
    assert_eq!((playback.client().get(id), playback.client().interpolated(id)), (None, None));
    playback.play_to(Tick(2)).unwrap();
    assert_eq!(playback.client().get(id), Some(Dot { size: 9 }));
    assert_eq!(playback.client().interpolated(id), Some(Dot { size: 9 }));
}
