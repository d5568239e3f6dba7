//! The entries of a map or a set in a state.

use std::cmp::Ordering;

use super::{SequenceBuilder, SequenceValue, StateLayout};
use crate::KeyChange;
use crate::replication::Malformed;

#[derive(Debug)]
pub(crate) struct MapLayout {
    pub key: StateLayout,
    /// It has no words in a set.
    pub value: StateLayout,
}

/// The blocks of one entry.
#[derive(Clone, Copy)]
pub(crate) struct MapEntry<'a> {
    pub key: &'a [u64],
    pub value: &'a [u64],
}

/// One key of two maps.
pub(crate) enum Pairing<'a> {
    Old(MapEntry<'a>),
    New(MapEntry<'a>),
    Both { old: MapEntry<'a>, new: MapEntry<'a> },
}

impl MapLayout {
    pub fn entries<'a>(&self, map: SequenceValue<'a>) -> impl Iterator<Item = MapEntry<'a>> {
        let mut rest = map.body;
        (0..map.count).map(move |_| MapEntry {
            key: self.key.take_block(&mut rest),
            value: self.value.take_block(&mut rest),
        })
    }

    /// Gives the value of each key that it is asked for, in ascending order.
    pub fn lookup<'a>(&self, map: SequenceValue<'a>) -> impl FnMut(&[u64]) -> Option<&'a [u64]> {
        let mut entries = self.entries(map).peekable();
        move |key| {
            while entries.next_if(|entry| entry.key < key).is_some() {}
            entries.next_if(|entry| entry.key == key).map(|entry| entry.value)
        }
    }

    /// Every key of either map, in order.
    pub fn pair<'a>(
        &self,
        old: SequenceValue<'a>,
        new: SequenceValue<'a>,
    ) -> impl Iterator<Item = Pairing<'a>> {
        let (mut old, mut new) = (self.entries(old).peekable(), self.entries(new).peekable());
        std::iter::from_fn(move || {
            let order = match (old.peek(), new.peek()) {
                (Some(old), Some(new)) => old.key.cmp(new.key),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            Some(match order {
                Ordering::Less => Pairing::Old(old.next()?),
                Ordering::Greater => Pairing::New(new.next()?),
                Ordering::Equal => Pairing::Both { old: old.next()?, new: new.next()? },
            })
        })
    }

    /// The keys whose entries differ.
    pub fn changes<'a>(
        &self,
        old: SequenceValue<'a>,
        new: SequenceValue<'a>,
    ) -> impl Iterator<Item = (&'a [u64], KeyChange)> {
        self.pair(old, new).filter_map(|pairing| match pairing {
            Pairing::Old(entry) => Some((entry.key, KeyChange::Removed)),
            Pairing::New(entry) => Some((entry.key, KeyChange::Inserted)),
            Pairing::Both { old, new } => {
                (old.value != new.value).then_some((new.key, KeyChange::Changed))
            }
        })
    }

    /// Puts the `count` entries that have been built into the order of their keys.
    pub fn sort(&self, builder: &mut SequenceBuilder<'_>, count: usize) -> Result<(), Malformed> {
        let start = builder.start();
        let built = SequenceValue { count, body: &builder.out[start..] };
        if self.entries(built).is_sorted_by(|a, b| a.key < b.key) {
            return Ok(());
        }
        let mut entries: Vec<_> = self.entries(built).collect();
        entries.sort_by_key(|entry| entry.key);
        if entries.windows(2).any(|pair| pair[0].key == pair[1].key) {
            return Err(Malformed("a map has the same key twice"));
        }
        let sorted: Vec<_> =
            entries.iter().flat_map(|it| it.key.iter().chain(it.value)).copied().collect();
        builder.out[start..].copy_from_slice(&sorted);
        Ok(())
    }
}
