//! The live heap of the whole process, worker threads included.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

pub struct Heap {
    bytes: Vec<i64>,
    blocks: Vec<i64>,
    region: Region<'static, System>,
}

impl Heap {
    /// Leaves out what is allocated already.
    pub fn from_now(samples: usize) -> Self {
        let (bytes, blocks) = (Vec::with_capacity(samples), Vec::with_capacity(samples));
        Self { bytes, blocks, region: Region::new(ALLOCATOR) }
    }

    pub fn sample(&mut self) {
        let change = self.region.change();
        self.bytes.push(change.bytes_allocated as i64 - change.bytes_deallocated as i64);
        self.blocks.push(change.allocations as i64 - change.deallocations as i64);
    }

    /// Buffers grow to their working size in the first quarter, so the second is the reference.
    pub fn assert_flat(&self) {
        for (unit, samples) in [("bytes", &self.bytes), ("blocks", &self.blocks)] {
            let quarter = samples.len() / 4;
            let mean = |at| samples[at * quarter..][..quarter].iter().sum::<i64>() / quarter as i64;
            let means @ [_, second, _, last] = [0, 1, 2, 3].map(mean);
            println!("mean {unit} by quarter: {means:?}");
            assert!(last <= second + second / 20, "the heap grew from {second} to {last} {unit}");
        }
    }
}
