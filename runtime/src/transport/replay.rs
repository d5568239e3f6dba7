//! The replay window, as a ring of words in the manner of RFC 6479.

const WORDS: usize = 32;

/// How far behind the newest packet one may be and still be taken.
const WINDOW: u64 = (WORDS as u64 - 1) * 64;

/// Which packet numbers have been received.
#[derive(Default)]
pub(super) struct ReplayWindow {
    /// One more than the highest number seen.
    expected: u64,
    seen: [u64; WORDS],
}

impl ReplayWindow {
    pub fn expected(&self) -> u64 {
        self.expected
    }

    #[inline]
    pub fn is_fresh(&self, number: u64) -> bool {
        number >= self.expected
            || (self.expected - number <= WINDOW && self.seen[word(number)] & bit(number) == 0)
    }

    /// Records a fresh number. Call it only once the packet has proved genuine.
    #[inline]
    pub fn insert(&mut self, number: u64) {
        if number >= self.expected {
            for block in (self.expected.div_ceil(64)..=number / 64).take(WORDS) {
                self.seen[word(block * 64)] = 0;
            }
            self.expected = number + 1;
        }
        self.seen[word(number)] |= bit(number);
    }
}

fn word(number: u64) -> usize {
    (number / 64 % WORDS as u64) as usize
}

fn bit(number: u64) -> u64 {
    1 << (number % 64)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_set() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut window, mut set) = (ReplayWindow::default(), HashSet::new());
            for _ in 0..5000 {
                let reach = rng.choice([2, 70, 70, 2500]).unwrap();
                let expected = window.expected();
                let number = (expected + rng.u64(..reach)).saturating_sub(rng.u64(..reach));
                let is_fresh = !set.contains(&number) && number + WINDOW >= expected;
                assert_eq!(window.is_fresh(number), is_fresh, "seed {seed}, number {number}");
                if is_fresh {
                    window.insert(number);
                    set.insert(number);
                }
            }
        }
    }
}
