//! Each recorded precache list, sent to a client that joins.

use std::fs;

use bench_report::Report;
use bench_traces::data_path;
use sendtable::sim::{Conditions, Match};
use sendtable::{ClientConfig, ServerConfig};

use self::protocol::{Precache, Strings};

mod protocol {
    sendtable::include_protocol!("strings");
}

/// What Source spent on each list in the recordings.
const SOURCE_BYTES: [(&str, u32); 4] = [
    ("hl2dm_ffa.modelprecache", 1_983),
    ("hl2dm_ffa.soundprecache", 6_016),
    ("tf2_small.modelprecache", 9_609),
    ("tf2_small.soundprecache", 30_041),
];

pub fn measure(report: &mut Report) {
    let folder = fs::read_dir(data_path("string-tables")).expect("the data has string tables");
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "tsv"));
    paths.sort();
    for path in paths {
        let case = path.file_stem().unwrap().to_string_lossy();
        report.add("sendtable", &case, "bytes", send(&fs::read_to_string(&path).unwrap()) as f64);
        if let Some(&(_, bytes)) = SOURCE_BYTES.iter().find(|(name, _)| *name == case) {
            report.add("source", &case, "bytes", bytes.into());
        }
    }
}

/// Returns the bytes of the table's messages.
fn send(list: &str) -> u64 {
    let rows: Vec<(&str, u8)> = (list.lines().skip(1))
        .map(|line| match line.split('\t').collect::<Vec<_>>()[..] {
            [_, text, data] => (text, data.parse().expect("two bits of data")),
            _ => panic!("`{line}` is not an index, a text and data"),
        })
        .collect();
    let mut game = Match::<Strings>::new(1, ServerConfig::default()).unwrap();
    for (index, (text, data)) in (0..).zip(&rows) {
        assert_eq!(game.server.intern_with::<Precache>(text, data).unwrap().index(), index);
    }
    let (_, peer) = game.join(ClientConfig::default(), Conditions::default());
    while !game.clients[0].is_synced() {
        game.tick();
    }
    let client = &game.clients[0];
    let entries = client.entries::<Precache>();
    assert_eq!(entries.len(), rows.len());
    for (entry, (text, data)) in entries.into_iter().zip(rows) {
        assert_eq!((client.text(entry).as_deref(), client.data(entry)), (Some(text), Some(data)));
    }
    game.server.state_stats(peer).unwrap().table_bytes
}
