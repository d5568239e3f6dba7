//! A long game under every fault, which must converge with flat memory.
//!
//! docs/performance/soak.md gives the method. This is a library so that the guard can link it with
//! a released runtime, and put that release's clients into the game.

pub mod client;
pub mod counts;
mod host;
pub mod ledger;
mod links;
mod memory;
mod mishaps;
mod simulation;
pub mod witness;

use std::time::Duration;

use self::client::NewPlayer;
use self::counts::{Counts, Event};
use self::memory::Heap;
use self::simulation::Soak;

const TICK_RATE: u32 = 20;

/// How long the faults last before everyone must agree again.
const STORM_SECONDS: u32 = 60;

/// Two simulated hours. In a shorter run, buffers and the server's bounded table of resume tickets
/// are still growing to their size in the second quarter.
const ROUNDS_FOR_MEMORY: u32 = 96;

/// Plays `SOAK_ROUNDS` rounds on each of `SOAK_SEEDS`. `released` makes the clients that stand for
/// the first release.
///
/// # Panics
///
/// If anything is wrong.
pub fn run(released: NewPlayer) {
    let seeds = std::env::var("SOAK_SEEDS").unwrap_or_else(|_| "1..=1".to_owned());
    let (first, last) = seeds.split_once("..=").unwrap_or((&seeds, &seeds));
    let [first, last] = [first, last].map(|it| it.parse().expect("SOAK_SEEDS is like 7 or 1..=20"));
    let rounds = std::env::var("SOAK_ROUNDS").map_or(4, |it| it.parse().expect("SOAK_ROUNDS"));

    let mut total = Counts::default();
    for seed in first..=last {
        total += &play(seed, rounds, released);
    }
    print!("{total}");
    println!("{} states and {} frames checked", total[Event::State], total[Event::Frame]);
}

fn play(seed: u64, rounds: u32, released: NewPlayer) -> Counts {
    println!("seed {seed}");
    // The ledgers and the samples never grow, and would only make the bound looser.
    let ledgers = Default::default();
    let mut heap = Heap::from_now(rounds as usize, (rounds * STORM_SECONDS) as usize);
    let mut soak = Soak::new(seed, ledgers, released);
    for _ in 0..rounds {
        for second in 0..STORM_SECONDS {
            soak.storm(second);
            heap.sample_in_play();
        }
        soak.settle();
        soak.empty_the_level();
        heap.sample_between_levels();
    }
    let counts = soak.finish();
    let missing = Vec::from_iter(Event::ALL.iter().filter(|&&event| counts[event] == 0));
    assert!(missing.is_empty(), "these never happened: {missing:?}");
    if rounds >= ROUNDS_FOR_MEMORY {
        heap.assert_flat();
    }
    counts
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}
