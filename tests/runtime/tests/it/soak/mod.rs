//! Two simulated hours of joins, leaves, outages, address changes, map changes and mixed versions.
//!
//! `SOAK_SEED` and `SOAK_HOURS` choose another run, and `--nocapture` shows its figures.

mod guest;
mod host;
mod releases;
mod simulation;

use self::simulation::Soak;

const SEATS: usize = 6;

/// An hour of these passes the wrap of every 16-bit counter.
const TICK_RATE: u32 = 20;

const STORM_SECONDS: u32 = 150;

#[derive(Debug, Default)]
struct Counts {
    joins: u64,
    leaves: u64,
    crashes: u64,
    timeouts: u64,
    outages: u64,
    moves: u64,
    maps: u64,
    messages: u64,
    inputs: u64,
    compared_entities: u64,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
fn hours_of_faults_converge_with_flat_memory() {
    let (seed, hours) = (setting("SOAK_SEED", 1), setting("SOAK_HOURS", 2));
    let mut soak = None;
    let mut heap = allocation_counter::measure(|| soak = Some(Soak::new(seed)));
    let mut soak = soak.unwrap();

    // The live heap of the server, the clients and the network. It swings with the number of
    // entities and the state of the links, so it is read in every second.
    let (mut bytes, mut blocks) = (Vec::new(), Vec::new());
    while soak.seconds() < hours * 3600 {
        heap += allocation_counter::measure(|| soak.spoil_links());
        for _ in 0..STORM_SECONDS {
            heap += allocation_counter::measure(|| soak.storm_for_a_second());
            bytes.push(heap.bytes_current);
            blocks.push(heap.count_current);
        }
        heap += allocation_counter::measure(|| soak.settle());
    }
    let counts = &soak.counts;
    println!("seed {seed}: {counts:?}");
    let common = [counts.joins, counts.leaves, counts.outages, counts.moves, counts.maps];
    assert!(common.iter().all(|&count| count >= 100) && counts.crashes > 0 && counts.timeouts > 0);
    assert!(counts.compared_entities >= 1000);
    assert_flat("bytes", &bytes);
    assert_flat("blocks", &blocks);
}

/// Buffers grow to their working size in the first quarter, so the second is the reference.
fn assert_flat(unit: &str, samples: &[i64]) {
    let quarter = samples.len() / 4;
    let mean = |from: usize| samples[from..][..quarter].iter().sum::<i64>() / quarter as i64;
    let means @ [_, second, _, last] = [0, 1, 2, 3].map(|index| mean(index * quarter));
    println!("mean {unit} by quarter: {means:?}");
    assert!(last <= second + second / 20, "the heap grew from {second} to {last} {unit}");
}
