//! Sets of small numbers.

use std::marker::PhantomData;

/// A number that a set can hold.
pub(crate) trait SetMember: Copy + Default {
    fn to_bit(self) -> usize;
    fn from_bit(bit: usize) -> Self;
}

impl SetMember for usize {
    #[inline]
    fn to_bit(self) -> usize {
        self
    }

    #[inline]
    fn from_bit(bit: usize) -> Self {
        bit
    }
}

/// An entry's index in its table, or a message's id.
impl SetMember for u32 {
    #[inline]
    fn to_bit(self) -> usize {
        self as usize
    }

    #[inline]
    fn from_bit(bit: usize) -> Self {
        bit as u32
    }
}

/// A set that grows to hold its largest member.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet<T> {
    words: Vec<u64>,
    member: PhantomData<T>,
}

impl<T: SetMember> BitSet<T> {
    #[inline]
    pub fn contains(&self, member: T) -> bool {
        self.word(member.to_bit() / 64) >> (member.to_bit() % 64) & 1 == 1
    }

    /// Returns whether `member` is new.
    #[inline]
    pub fn insert(&mut self, member: T) -> bool {
        let (word, bit) = (self.word_mut(member.to_bit() / 64), 1 << (member.to_bit() % 64));
        let new = *word & bit == 0;
        *word |= bit;
        new
    }

    /// Returns whether `member` was there.
    #[inline]
    pub fn remove(&mut self, member: T) -> bool {
        let Some(word) = self.words.get_mut(member.to_bit() / 64) else { return false };
        let bit = 1 << (member.to_bit() % 64);
        let present = *word & bit != 0;
        *word &= !bit;
        present
    }

    pub fn set(&mut self, member: T, is_present: bool) {
        _ = if is_present { self.insert(member) } else { self.remove(member) };
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    /// The members from 64 times `index` on, as bits.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    fn word_mut(&mut self, index: usize) -> &mut u64 {
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
        }
        &mut self.words[index]
    }
}

impl BitSet<usize> {
    /// The least member that is at least `from`.
    #[inline]
    pub fn next(&self, from: usize) -> Option<usize> {
        let rest = self.words.get(from / 64)? >> (from % 64);
        if rest != 0 {
            return Some(from + rest.trailing_zeros() as usize);
        }
        let index = (from / 64 + 1..self.words.len()).find(|&index| self.words[index] != 0)?;
        Some(index * 64 + self.words[index].trailing_zeros() as usize)
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next(0), |&last| self.next(last + 1))
    }
}

/// A [`BitSet`] that knows its size, and whose work depends on its members and not on their range.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkSet<T> {
    members: BitSet<T>,
    /// Which words of `members` are not zero.
    occupied: BitSet<usize>,
    len: usize,
}

impl<T: SetMember> WorkSet<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn contains(&self, member: T) -> bool {
        self.members.contains(member)
    }

    #[inline]
    pub fn insert(&mut self, member: T) {
        self.len += usize::from(self.members.insert(member));
        self.occupied.insert(member.to_bit() / 64);
    }

    #[inline]
    pub fn remove(&mut self, member: T) {
        if self.members.remove(member) {
            self.len -= 1;
            if self.members.word(member.to_bit() / 64) == 0 {
                self.occupied.remove(member.to_bit() / 64);
            }
        }
    }

    /// The members from 64 times `index` on, as bits.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.members.word(index)
    }

    /// The words that hold any member, with their indices, ascending.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.occupied.iter().map(|index| (index, self.members.word(index)))
    }

    pub fn clear(&mut self) {
        self.occupied.iter().for_each(|index| *self.members.word_mut(index) = 0);
        self.occupied.clear();
        self.len = 0;
    }

    #[inline]
    pub fn first(&self) -> Option<T> {
        self.next(T::from_bit(0))
    }

    /// The least member that is at least `from`.
    #[inline]
    pub fn next(&self, from: T) -> Option<T> {
        let from = from.to_bit();
        let rest = self.members.word(from / 64) >> (from % 64);
        if rest != 0 {
            return Some(T::from_bit(from + rest.trailing_zeros() as usize));
        }
        let index = self.occupied.next(from / 64 + 1)?;
        Some(T::from_bit(index * 64 + self.members.word(index).trailing_zeros() as usize))
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        std::iter::successors(self.first(), |&last| self.next(T::from_bit(last.to_bit() + 1)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_work_set_agrees_with_a_tree() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut oracle) = (WorkSet::default(), BTreeSet::new());
        for _ in 0..3000 {
            let index = random.usize(..40) * random.usize(..300);
            match random.u8(..100) {
                0 => (set.clear(), oracle.clear()).0,
                1..55 => (set.insert(index), oracle.insert(index)).0,
                _ => (set.remove(index), oracle.remove(&index)).0,
            }
            assert_eq!(set.len(), oracle.len());
            assert!(set.iter().eq(oracle.iter().copied()));
        }
    }
}
