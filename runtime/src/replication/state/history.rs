//! The recent states of one entity, or the recent inputs of one client.

/// Blocks in the order of their ticks, which are all different.
#[derive(Clone, Debug, Default)]
pub(crate) struct StateHistory {
    /// Each block's tick and its end in `words`. Those before `first` are forgotten.
    ends: Vec<(u64, usize)>,
    first: usize,
    words: Vec<u64>,
}

impl StateHistory {
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len() - self.first
    }

    /// The memory in use, which is at least half of what is allocated until the history shrinks.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.ends[..]) + size_of_val(&self.words[..])
    }

    /// The tick of the block at `index`, counted from the oldest.
    #[inline]
    pub fn tick(&self, index: usize) -> Option<u64> {
        self.ends.get(self.first + index).map(|end| end.0)
    }

    /// The tick and the block at `index`, counted from the oldest.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(u64, &[u64])> {
        let &(tick, end) = self.ends.get(self.first + index)?;
        Some((tick, &self.words[self.start(self.first + index)..end]))
    }

    #[inline]
    pub fn newest(&self) -> Option<(u64, &[u64])> {
        self.get(self.len().checked_sub(1)?)
    }

    /// How many blocks are from `tick` or earlier.
    #[inline]
    pub fn count_until(&self, tick: u64) -> usize {
        let ends = &self.ends[self.first..];
        let Some(&(newest, _)) = ends.last() else { return 0 };
        // What is asked about mostly changes every tick, which makes the answer a subtraction.
        let later = usize::try_from(newest.saturating_sub(tick)).unwrap_or(usize::MAX);
        let guess = ends.len().saturating_sub(later);
        if later == 0 || (guess > 0 && ends[guess - 1].0 == tick) {
            return guess;
        }
        ends.partition_point(|end| end.0 <= tick)
    }

    /// The block of exactly this tick.
    #[inline]
    pub fn at(&self, tick: u64) -> Option<&[u64]> {
        let (found, block) = self.get(self.count_until(tick).checked_sub(1)?)?;
        (found == tick).then_some(block)
    }

    /// Adds a block, unless its tick already has one.
    #[inline]
    pub fn insert(&mut self, tick: u64, block: &[u64]) {
        if self.len() == 0 || self.ends.last().is_some_and(|newest| newest.0 < tick) {
            self.words.extend_from_slice(block);
            self.ends.push((tick, self.words.len()));
        } else if self.at(tick).is_none() {
            let index = self.first + self.count_until(tick);
            let start = self.start(index);
            self.words.extend_from_slice(block);
            self.words[start..].rotate_right(block.len());
            self.ends.insert(index, (tick, start));
            self.ends[index..].iter_mut().for_each(|end| end.1 += block.len());
        }
    }

    /// A history of only the last `count` blocks.
    pub fn tail(&self, count: usize) -> Self {
        let mut tail = Self::default();
        let blocks = (self.len().saturating_sub(count)..).map_while(|index| self.get(index));
        blocks.for_each(|(tick, block)| tail.insert(tick, block));
        tail
    }

    #[inline]
    pub fn forget_oldest(&mut self) {
        self.first = (self.first + 1).min(self.ends.len());
        // Moving the rest down only now and then keeps the cost of a block constant.
        if 2 * self.first >= self.len() {
            let start = self.start(self.first);
            self.words.drain(..start);
            self.ends.drain(..self.first);
            self.ends.iter_mut().for_each(|end| end.1 -= start);
            self.first = 0;
        }
    }

    #[inline]
    fn start(&self, position: usize) -> usize {
        position.checked_sub(1).map_or(0, |before| self.ends[before].1)
    }
}
