//! What is printed when a run ends.

use std::cmp::Reverse;

use sendtable::{Client, ConnectionStats};

use crate::client::Tally;
use crate::protocol::Arena;
use crate::{say, ui};

pub fn game(tally: &Tally) {
    let Tally { maps, scores, shots, hits, frags, lines } = tally;
    let mut scores = Vec::from_iter(scores);
    scores.sort_by_key(|&(_, score)| Reverse(score));
    let scores = scores.into_iter().map(|(name, score)| format!("{name} {score}"));
    say(&format!("maps        {}", maps.join(", ")));
    say(&format!("scores      {}", Vec::from_iter(scores).join(", ")));
    say(&format!("seen        {shots} shots, {hits} hits, {frags} frags, {lines} lines of chat"));
}

pub fn network(client: &Client<Arena>, stats: &ConnectionStats) {
    let (state, millis) = (client.state_stats(), stats.round_trip.as_millis());
    let loss = 100.0 * stats.lost_packets as f64 / stats.sent.count as f64;
    say(&format!("link        {millis} ms round trip, {loss:.1}% of sent packets lost"));
    say(&format!(
        "display     {} ms behind the snapshots, {} of {} frames starved",
        state.interpolation_delay.as_millis(),
        state.starved_frames,
        state.frames,
    ));
    say(&format!("bytes       {:>8} {:>8}", "in", "out"));
    for (name, [received, sent]) in ui::traffic(stats) {
        say(&format!("  {name:9} {received:8} {sent:8}"));
    }
}
