//! A set of numbers kept as sorted runs.

use std::collections::VecDeque;
use std::ops::Range;

/// Runs never touch or overlap, and none is empty.
#[derive(Default, Debug)]
pub(super) struct RangeSet(VecDeque<Range<u64>>);

impl RangeSet {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn run_count(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn first(&self) -> Option<Range<u64>> {
        self.0.front().cloned()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Range<u64>> {
        self.0.iter()
    }

    /// The run that holds `value`, or else the next one.
    #[inline]
    pub fn at_or_after(&self, value: u64) -> Option<Range<u64>> {
        if self.is_empty() {
            return None;
        }
        self.0.get(self.0.partition_point(|run| run.end <= value)).cloned()
    }

    pub fn containing(&self, value: u64) -> Option<Range<u64>> {
        self.at_or_after(value).filter(|run| run.start <= value)
    }

    pub fn covers(&self, range: &Range<u64>) -> bool {
        self.containing(range.start).is_some_and(|run| run.end >= range.end)
    }

    /// Whether inserting `range` would extend a run instead of adding one.
    pub fn touches(&self, range: &Range<u64>) -> bool {
        self.at_or_after(range.start.saturating_sub(1)).is_some_and(|run| run.start <= range.end)
    }

    pub fn insert(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|run| run.end < range.start);
        let after = self.0.partition_point(|run| run.start <= range.end);
        if first == after {
            self.0.insert(first, range);
        } else {
            self.0[first] =
                self.0[first].start.min(range.start)..self.0[after - 1].end.max(range.end);
            self.0.drain(first + 1..after);
        }
    }

    #[inline]
    pub fn remove(&mut self, range: Range<u64>) {
        if !self.is_empty() && !range.is_empty() {
            self.cut(range);
        }
    }

    fn cut(&mut self, range: Range<u64>) {
        let first = self.0.partition_point(|run| run.end <= range.start);
        let after = self.0.partition_point(|run| run.start < range.end);
        if first < after {
            let (start, end) = (self.0[first].start, self.0[after - 1].end);
            self.0.drain(first..after);
            for rest in [range.end..end, start..range.start] {
                if !rest.is_empty() {
                    self.0.insert(first, rest);
                }
            }
        }
    }

    #[inline]
    pub fn remove_below(&mut self, value: u64) {
        while let Some(run) = self.0.front_mut() {
            if run.end > value {
                run.start = run.start.max(value);
                break;
            }
            self.0.pop_front();
        }
    }

    pub fn trim(&mut self) {
        self.0.shrink_to(4);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_an_array_of_flags() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut set, mut flags) = (RangeSet::default(), [false; 80]);
        for _ in 0..20_000 {
            let start = rng.usize(..70);
            let end = start + rng.usize(..8);
            let range = start as u64..end as u64;
            match rng.u8(..20) {
                0 => {
                    set.remove_below(range.start);
                    flags[..start].fill(false);
                }
                1..10 => {
                    set.remove(range);
                    flags[start..end].fill(false);
                }
                _ => {
                    let (runs, touches) = (set.run_count(), set.touches(&range));
                    set.insert(range);
                    flags[start..end].fill(true);
                    assert!(start == end || touches == (set.run_count() <= runs));
                }
            }
            for (value, &flag) in (0..).zip(&flags) {
                assert_eq!(set.containing(value).is_some(), flag);
            }
            assert!(set.iter().zip(set.iter().skip(1)).all(|(low, high)| low.end < high.start));
        }
    }
}
