//! The live heap of the whole process, worker threads included.
//!
//! In play it doubles and halves with the age of a level and the size of its ships, which would
//! hide a slow leak. So it is judged between levels, where it is the same but for what has leaked.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

pub struct Heap {
    bytes_in_play: Vec<i64>,
    bytes: Vec<i64>,
    blocks: Vec<i64>,
    region: Region<'static, System>,
}

fn means_by_quarter(samples: &[i64]) -> [i64; 4] {
    let quarter = samples.len() / 4;
    [0, 1, 2, 3].map(|at| samples[at * quarter..][..quarter].iter().sum::<i64>() / quarter as i64)
}

impl Heap {
    /// Leaves out what is allocated already.
    pub fn from_now(rounds: usize, seconds: usize) -> Self {
        let [bytes_in_play, bytes, blocks] = [seconds, rounds, rounds].map(Vec::with_capacity);
        Self { bytes_in_play, bytes, blocks, region: Region::new(ALLOCATOR) }
    }

    pub fn sample_in_play(&mut self) {
        self.bytes_in_play.push(self.live_bytes());
    }

    pub fn sample_between_levels(&mut self) {
        let change = self.region.change();
        self.bytes.push(self.live_bytes());
        self.blocks.push(change.allocations as i64 - change.deallocations as i64);
    }

    /// Buffers grow to their working size in the first quarter, so the second is the reference.
    pub fn assert_flat(&self) {
        println!("mean bytes in play by quarter: {:?}", means_by_quarter(&self.bytes_in_play));
        for (unit, samples) in [("bytes", &self.bytes), ("blocks", &self.blocks)] {
            let means @ [_, second, _, last] = means_by_quarter(samples);
            println!("mean {unit} between levels by quarter: {means:?}");
            assert!(last <= second + second / 20, "the heap grew from {second} to {last} {unit}");
        }
    }

    fn live_bytes(&self) -> i64 {
        let change = self.region.change();
        change.bytes_allocated as i64 - change.bytes_deallocated as i64
    }
}
