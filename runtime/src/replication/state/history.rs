//! The recent states of one entity, or the recent inputs of one client.

/// Blocks in the order of their ticks, which are all different.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    /// Each block's tick and its end in `words`. Those before `first` are forgotten.
    marks: Vec<(u64, usize)>,
    first: usize,
    words: Vec<u64>,
}

impl History {
    #[inline]
    pub fn len(&self) -> usize {
        self.marks.len() - self.first
    }

    /// The memory in use, which is at least half of what is allocated until the history shrinks.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.marks[..]) + size_of_val(&self.words[..])
    }

    /// The tick of the block at `index`, counted from the oldest.
    #[inline]
    pub fn tick(&self, index: usize) -> Option<u64> {
        self.marks.get(self.first + index).map(|mark| mark.0)
    }

    /// The tick and the block at `index`, counted from the oldest.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(u64, &[u64])> {
        let &(tick, end) = self.marks.get(self.first + index)?;
        Some((tick, &self.words[self.start(self.first + index)..end]))
    }

    #[inline]
    pub fn newest(&self) -> Option<(u64, &[u64])> {
        self.get(self.len().checked_sub(1)?)
    }

    /// How many blocks are from `tick` or earlier.
    #[inline]
    pub fn count_until(&self, tick: u64) -> usize {
        let marks = &self.marks[self.first..];
        let Some(&(newest, _)) = marks.last() else { return 0 };
        // What is asked about mostly changes every tick, which makes the answer a subtraction.
        let later = usize::try_from(newest.saturating_sub(tick)).unwrap_or(usize::MAX);
        let guess = marks.len().saturating_sub(later);
        if later == 0 || (guess > 0 && marks[guess - 1].0 == tick) {
            return guess;
        }
        marks.partition_point(|mark| mark.0 <= tick)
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
        if self.len() == 0 || self.marks.last().is_some_and(|newest| newest.0 < tick) {
            self.words.extend_from_slice(block);
            self.marks.push((tick, self.words.len()));
        } else if self.at(tick).is_none() {
            let index = self.first + self.count_until(tick);
            let start = self.start(index);
            self.words.extend_from_slice(block);
            self.words[start..].rotate_right(block.len());
            self.marks.insert(index, (tick, start));
            self.marks[index..].iter_mut().for_each(|mark| mark.1 += block.len());
        }
    }

    #[inline]
    pub fn forget_oldest(&mut self) {
        self.first = (self.first + 1).min(self.marks.len());
        // Moving the rest down only now and then keeps the cost of a block constant.
        if 2 * self.first >= self.len() {
            let start = self.start(self.first);
            self.words.drain(..start);
            self.marks.drain(..self.first);
            self.marks.iter_mut().for_each(|mark| mark.1 -= start);
            self.first = 0;
        }
    }

    #[inline]
    fn start(&self, mark: usize) -> usize {
        mark.checked_sub(1).map_or(0, |before| self.marks[before].1)
    }
}
