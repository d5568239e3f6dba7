//! Traces of mobile links, behind the deep queue of a base station.

use sendtable::sim::Trace;

use super::*;
use crate::support::recorded_data;

#[test]
#[ignore = "needs the recorded links in SENDTABLE_DATA"]
fn a_load_adds_little_to_the_delay_of_a_mobile_link() {
    for name in ["ATT-LTE-driving-2016", "TMobile-LTE-short", "Verizon-EVDO-driving"] {
        let traces = ["down", "up"].map(|direction| {
            let text =
                std::fs::read_to_string(recorded_data(&format!("cellular/{name}.{direction}")));
            text.unwrap().parse::<Trace>().unwrap()
        });
        let link_kbit = traces[0].bytes_within(seconds(120)) * 8 / 120_000;
        let links = traces.map(|each| Schedule::new(link(20)).trace(each, 1_000_000));
        let alone = play(1, links.clone(), NEAR_IDLE, 0..120);
        for load in [Load::Units(30), Load::Units(300), Load::Download] {
            let loaded = play(1, links.clone(), load, 0..120);
            let is_used = matches!(load, Load::Units(_)) || loaded.kbit * 10 >= link_kbit * 4;
            assert!(
                loaded.median_ms <= alone.median_ms + 75
                    && loaded.p95_ms <= alone.p95_ms * 3 / 2 + 150
                    && is_used,
                "{load:?} on {name}, {link_kbit} kbit/s:\n{loaded:?}\nagainst {alone:?}"
            );
        }
    }
}
