//! Frees what a level has left behind a little at a time, so that a change of level is no hitch.

use std::collections::VecDeque;

/// About how many allocations are freed in a tick, and for each spawn. The latter keeps levels
/// that change quickly from piling up.
const FREES_A_TICK: usize = 8192;
const FREES_A_SPAWN: usize = 16;

#[derive(Default)]
pub(crate) struct Disposal {
    /// Each step frees something, and gives its cost.
    heaps: VecDeque<Box<dyn Iterator<Item = usize> + Send + Sync>>,
    owed: usize,
}

impl Disposal {
    /// Takes items that each hold about `cost` allocations.
    pub fn add(&mut self, items: impl Iterator + Send + Sync + 'static, cost: usize) {
        self.heaps.push_back(Box::new(items.map(move |_| cost)));
    }

    pub fn count_spawn(&mut self) {
        self.owed += FREES_A_SPAWN;
    }

    pub fn end_tick(&mut self) {
        let mut left = std::mem::take(&mut self.owed).max(FREES_A_TICK);
        while let Some(heap) = self.heaps.front_mut().filter(|_| left > 0) {
            match heap.next() {
                Some(cost) => left = left.saturating_sub(cost),
                None => _ = self.heaps.pop_front(),
            }
        }
    }
}
