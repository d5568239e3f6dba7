//! Demos that are cut, damaged or made up.

use std::io::Cursor;
use std::ops::Range;

use sendtable::__tools::demo::Inspector;
use sendtable::{DemoError, Playback, Tick};

use crate::demo::game::{Recording, View};
use crate::support::messages;
use crate::support::protocols::skirmish::Skirmish;

const FRAMES: u8 = 2;
const KEYFRAME: u8 = 3;

struct Record {
    kind: u8,
    tick: u64,
    whole: Range<usize>,
    body: Range<usize>,
}

/// Splits a demo as docs/wire/demo.md says, with none of the library's code.
fn records(demo: &[u8]) -> Vec<Record> {
    let check = |bytes: Range<usize>| {
        assert_eq!(crc32c::crc32c(&demo[bytes.clone()]).to_le_bytes(), demo[bytes.end..][..4]);
    };
    assert_eq!(demo[..12], *b"\x89STDEM\r\n\x02\0\0\0");
    check(0..12);
    let (mut records, mut at) = (Vec::new(), 16);
    while at < demo.len() {
        let len = u32::from_le_bytes(demo[at + 1..][..4].try_into().unwrap()) as usize;
        let tick = u64::from_le_bytes(demo[at + 5..][..8].try_into().unwrap());
        let body = at + 17..at + 17 + len;
        check(at..at + 13);
        check(body.clone());
        records.push(Record { kind: demo[at], tick, whole: at..body.end + 4, body });
        at += 21 + len;
    }
    records
}

fn reseal(demo: &mut [u8], bytes: Range<usize>) {
    let crc = crc32c::crc32c(&demo[bytes.clone()]);
    demo[bytes.end..][..4].copy_from_slice(&crc.to_le_bytes());
}

fn open(demo: &[u8]) -> Result<Playback<Skirmish, Cursor<&[u8]>>, DemoError> {
    Playback::open(Cursor::new(demo))
}

#[test]
fn a_demo_cut_at_every_byte_plays_every_whole_record_and_then_says_truncated() {
    let Recording { demo, ticks } = Recording::new(1, 70);
    let records = records(&demo);
    assert!(records.iter().filter(|record| record.kind == FRAMES).count() >= 3);
    for len in 0..demo.len() {
        let whole: Vec<_> = records.iter().filter(|record| record.whole.end <= len).collect();
        let Some(last) = whole.last() else {
            assert!(matches!(open(&demo[..len]), Err(DemoError::Truncated { .. })), "{len} bytes");
            continue;
        };
        let mut playback = open(&demo[..len]).unwrap();
        assert_eq!(
            (playback.info().is_complete, playback.info().last_tick),
            (false, Tick(last.tick))
        );
        let error = playback.play_to(Tick(u64::MAX)).unwrap_err();
        assert!(
            matches!(error, DemoError::Truncated { offset } if offset == last.whole.end as u64),
            "{error}"
        );
        if whole.len() > 1 {
            let said = ticks.range(..=last.tick).flat_map(|(_, (_, said))| said.clone());
            assert_eq!(messages(playback.client_mut()), said.collect::<Vec<_>>(), "{len} bytes");
            assert_eq!(View::of_client(playback.client()), ticks[&last.tick].0, "{len} bytes");
        }
    }
}

#[test]
fn a_flipped_byte_anywhere_is_reported_with_its_offset() {
    let Recording { mut demo, .. } = Recording::new(2, 70);
    let mut random = fastrand::Rng::with_seed(1);
    for at in 0..demo.len() {
        let flip = random.u8(1..);
        demo[at] ^= flip;
        let error = open(&demo).and_then(|mut it| it.play_to(Tick(u64::MAX))).unwrap_err();
        assert!(
            matches!(error, DemoError::Damaged { offset, .. } if offset == at as u64),
            "{at}: {error}"
        );
        demo[at] ^= flip;
    }
}

#[test]
fn the_index_is_rebuilt_and_a_seek_gets_past_damage() {
    let Recording { mut demo, ticks } = Recording::new(3, 1000);
    let records = records(&demo);
    let keyframes = records.iter().filter(|record| record.kind == KEYFRAME).count();
    demo.truncate(records[records.len() - 2].whole.start);
    assert_eq!(Inspector::open(Cursor::new(&demo)).unwrap().keyframes(), keyframes);
    demo[records[3].body.clone()].fill(0);

    let mut playback = open(&demo).unwrap();
    for _ in 0..2 {
        let error = playback.play_to(Tick(900)).unwrap_err();
        assert!(
            matches!(error, DemoError::Damaged { offset, .. } if offset == records[3].body.start as u64)
        );
        assert_eq!(View::of_client(playback.client()), ticks[&records[2].tick].0);
    }
    assert!(playback.seek(Tick(records[4].tick)).is_err());
    for tick in [1050, 500, 110] {
        playback.seek(Tick(tick)).unwrap();
        assert_eq!(View::of_client(playback.client()), ticks[&tick].0);
    }
}

#[test]
fn other_files_and_later_formats_are_told_apart() {
    for other in [&b"[protocol]\nname = \"Skirmish\"\n"[..], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"x"]
    {
        assert!(matches!(open(other), Err(DemoError::NotADemo)));
    }
    let Recording { mut demo, .. } = Recording::new(1, 2);
    assert!(matches!(
        Playback::<crate::support::protocols::talk::Talk, _>::open(Cursor::new(&demo)),
        Err(DemoError::OtherProtocol { name }) if name == "Skirmish"
    ));
    demo[8] = 3;
    reseal(&mut demo, 0..12);
    assert!(matches!(open(&demo), Err(DemoError::OtherFormat { format: 3 })));
}

#[test]
fn an_unknown_record_is_passed_over_only_if_its_kind_allows() {
    let Recording { demo, .. } = Recording::new(1, 5);
    let header = records(&demo).remove(0);
    for (kind, is_optional) in [(128, true), (127, false)] {
        let (mut demo, at) = (demo.clone(), header.whole.end);
        demo.splice(at..at, demo[header.whole.clone()].to_vec());
        demo[at] = kind;
        reseal(&mut demo, at..at + 13);
        assert_eq!(open(&demo).unwrap().play_to(Tick(u64::MAX)).is_ok(), is_optional);
    }
}

#[test]
fn made_up_records_with_good_checksums_never_panic() {
    let Recording { demo: good, .. } = Recording::new(4, 400);
    let records = records(&good);
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..600 {
        let (mut demo, record) = (good.clone(), random.choice(&records).unwrap());
        let head = record.whole.start..record.whole.start + 13;
        let bytes = if random.u8(..4) == 0 { head } else { record.body.clone() };
        for _ in 0..random.u8(1..4) {
            demo[random.usize(bytes.clone())] ^= 1 << random.u8(..8);
        }
        reseal(&mut demo, bytes);
        let Ok(mut playback) = open(&demo) else { continue };
        refused += usize::from(playback.play_to(Tick(u64::MAX)).is_err());
        _ = playback.seek(Tick(random.u64(..600)));
        _ = playback.advance(crate::demo::TICK * 20);
        playback.client().interpolated_all::<crate::support::protocols::skirmish::Player>();
        while playback.client_mut().poll_event().is_some() {}
    }
    assert!(refused > 200, "{refused}");
}

#[test]
fn a_loop_that_runs_until_finished_hears_of_damage_in_any_record() {
    let Recording { demo: good, .. } = Recording::new(2, 70);
    for record in &records(&good)[1..] {
        let (mut flipped, cut) = (good.clone(), &good[..record.body.start]);
        flipped[record.body.start] ^= 1;
        for demo in [&flipped[..], cut] {
            let (mut playback, mut result) = (open(demo).unwrap(), Ok(()));
            while !playback.is_finished() {
                result = playback.advance(crate::demo::TICK);
            }
            assert!(result.is_err(), "the record at {}", record.whole.start);
        }
    }
}
