//! Matches the named things of two versions, following renames through the releases in between.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::{iter, mem};

use crate::tree::Span;
use crate::{Channel, Field, Message, Record, Table, Variant, nearest};

/// One thing as the two compared versions have it.
pub(super) struct Matched<'a, T: ?Sized> {
    pub(super) new: &'a T,
    /// The same thing in the releases in between, newest first. Only their hints are used.
    pub(super) between: Vec<&'a T>,
    pub(super) old: &'a T,
}

impl<'a, T: ?Sized> Matched<'a, T> {
    /// The same part of each version.
    pub(super) fn map<U: ?Sized>(&self, part: impl Fn(&'a T) -> &'a U) -> Matched<'a, U> {
        Matched {
            new: part(self.new),
            between: self.between.iter().map(|it| part(it)).collect(),
            old: part(self.old),
        }
    }

    /// The same part of each version, if both compared versions have one.
    pub(super) fn try_map<U: ?Sized>(
        &self,
        part: impl Fn(&'a T) -> Option<&'a U>,
    ) -> Option<Matched<'a, U>> {
        let between = self.between.iter().filter_map(|it| part(it)).collect();
        Some(Matched { new: part(self.new)?, between, old: part(self.old)? })
    }

    /// The versions whose hints count, newest first.
    pub(super) fn hint_sources(&self) -> impl Iterator<Item = &'a T> {
        iter::once(self.new).chain(self.between.iter().copied())
    }
}

/// Something that versions match by name.
pub(super) trait Named {
    fn name(&self) -> &str;
    fn renamed_from(&self) -> &[String];
    fn span(&self) -> Span;

    /// Whether it has `renamed_from = []`.
    fn claims_to_be_new(&self) -> bool {
        self.renamed_from().iter().any(|it| it == self.name())
    }
}

macro_rules! named {
    ($($ty:ty $(=> $record:ident)?),*) => {$(
        impl Named for $ty {
            fn name(&self) -> &str {
                &self$(.$record)?.name
            }

            fn renamed_from(&self) -> &[String] {
                &self$(.$record)?.renamed_from
            }

            fn span(&self) -> Span {
                self$(.$record)?.span
            }
        }
    )*};
}

named!(Channel, Table, Field, Arc<Record>, Message => record, Variant => record);

/// One item followed through the releases: backwards from the new version, or forwards from the old
/// one if it was removed.
pub(super) struct Lineage<'a, T> {
    /// The item's position in its own version.
    pub(super) index: usize,
    pub(super) item: &'a T,
    /// The same item in the releases in between, newest first.
    pub(super) between: Vec<&'a T>,
    /// Its position in the other compared version.
    pub(super) other: Option<usize>,
    /// Its revisions after and before each run of releases that lacked it.
    gaps: Vec<(&'a T, &'a T)>,
    /// Whether the last release searched lacked it.
    is_in_gap: bool,
    /// Whether its name, or one it had, belongs to something else in the old version.
    pub(super) is_ambiguous: bool,
}

impl<'a, T: Named> Lineage<'a, T> {
    fn new(index: usize, item: &'a T) -> Self {
        let (between, gaps) = Default::default();
        Self { index, item, between, other: None, gaps, is_in_gap: false, is_ambiguous: false }
    }

    /// The item, then its revisions in the releases in between.
    pub(super) fn revisions(&self) -> impl Iterator<Item = &'a T> {
        iter::once(self.item).chain(self.between.iter().copied())
    }

    pub(super) fn was_called(&self, name: &str) -> bool {
        self.revisions().any(|revision| {
            revision.name() == name || revision.renamed_from().iter().any(|it| it == name)
        })
    }

    /// Whether `renamed_from = []`, or a rename of something else, rules out a guessed rename.
    fn has_rename_hint(&self) -> bool {
        self.revisions().any(|revision| !revision.renamed_from().is_empty())
            && self.unmatched_hints().is_empty()
    }

    /// The old names of an added item, if no release has them. They may be misspelt.
    fn unmatched_hints(&self) -> &'a [String] {
        let is_unmatched = self.between.is_empty() && !self.item.claims_to_be_new();
        if is_unmatched { self.item.renamed_from() } else { &[] }
    }

    /// Whether the old version's item was dropped, and its name came back on something else.
    pub(super) fn reuses_name(&self, is_alike: impl Fn(&T, &T) -> bool) -> bool {
        let is_another = |&(after, before): &(&T, &T)| {
            let is_new = after.claims_to_be_new() && !before.claims_to_be_new();
            after.name() == before.name() && (is_new || !is_alike(after, before))
        };
        self.other.is_some() && self.gaps.iter().any(is_another)
    }

    /// Finds this item in an earlier version.
    fn find_in(&mut self, items: &'a [T], by_name: &BTreeMap<&str, usize>) -> Option<usize> {
        let earliest = *self.between.last().unwrap_or(&self.item);
        let same_name = by_name.get(earliest.name()).copied();
        // If the item of the same name there has this hint too, it is about a still older version.
        let is_used_up =
            |hint: &String| same_name.is_some_and(|it| items[it].renamed_from().contains(hint));
        let hints = self.revisions().flat_map(Named::renamed_from).filter(|hint| !is_used_up(hint));
        let mut found: Vec<_> = same_name
            .into_iter()
            .chain(hints.filter_map(|it| by_name.get(&**it).copied()))
            .collect();
        found.dedup();
        self.is_ambiguous |= found.len() > 1;
        let found = found.first().copied();
        if mem::replace(&mut self.is_in_gap, found.is_none()) {
            self.gaps.extend(found.map(|found| (earliest, &items[found])));
        }
        found
    }
}

/// How two lists of named things correspond.
pub(super) struct Matching<'a, T> {
    old: &'a [T],
    /// One lineage for each item of the new version.
    pub(super) lineages: Vec<Lineage<'a, T>>,
    /// One lineage for each item that only the old version has.
    pub(super) removed: Vec<Lineage<'a, T>>,
    /// For each item of the old version, its position in the new one.
    pub(super) new_index: Vec<Option<usize>>,
}

impl<'a, T: Named> Matching<'a, T> {
    pub(super) fn new(lists: &Matched<'a, [T]>) -> Self {
        let index =
            |items: &'a [T]| items.iter().map(Named::name).zip(0..).collect::<BTreeMap<_, _>>();
        let mut lineages: Vec<_> =
            lists.new.iter().enumerate().map(|(index, item)| Lineage::new(index, item)).collect();
        for &items in &lists.between {
            let by_name = index(items);
            for lineage in &mut lineages {
                let found = lineage.find_in(items, &by_name);
                lineage.between.extend(found.map(|found| &items[found]));
            }
        }

        let by_name = index(lists.old);
        let mut new_index = vec![None; lists.old.len()];
        for lineage in &mut lineages {
            let found = lineage.find_in(lists.old, &by_name);
            lineage.other = found.filter(|&found| new_index[found].is_none());
            lineage.is_ambiguous =
                found.is_some() && (lineage.is_ambiguous || lineage.other.is_none());
            if let Some(old) = lineage.other {
                new_index[old] = Some(lineage.index);
            }
        }

        let removed = lists.old.iter().enumerate().filter(|&(index, _)| new_index[index].is_none());
        let removed = removed
            .map(|(index, item)| follow_forward(Lineage::new(index, item), &lists.between))
            .collect();
        Self { old: lists.old, lineages, removed, new_index }
    }

    /// The versions of a lineage's item, if the old version has it.
    pub(super) fn matched(&self, lineage: &Lineage<'a, T>) -> Option<Matched<'a, T>> {
        Some(Matched {
            new: lineage.item,
            between: lineage.between.clone(),
            old: &self.old[lineage.other?],
        })
    }

    pub(super) fn added(&self) -> impl Iterator<Item = &Lineage<'a, T>> {
        self.lineages.iter().filter(|lineage| lineage.other.is_none() && !lineage.is_ambiguous)
    }

    pub(super) fn is_reordered(&self) -> bool {
        !self.lineages.iter().filter_map(|lineage| lineage.other).is_sorted()
    }

    /// Pairs of an added and a removed item that look like one item renamed, by their positions.
    pub(super) fn likely_renames(
        &self,
        is_alike: impl Fn(&Lineage<'a, T>, &Lineage<'a, T>) -> bool,
    ) -> Vec<(usize, usize)> {
        let mut free: Vec<_> = self.removed.iter().collect();
        let mut pairs = Vec::new();
        for added in self.added().filter(|lineage| !lineage.has_rename_hint()) {
            // Two things that one release held side by side are not the same thing.
            let overlaps =
                |removed: &Lineage<'a, T>| !removed.between.is_empty() && !added.between.is_empty();
            let misspelt = added.unmatched_hints().iter().find_map(|hint| {
                let name = nearest(hint, free.iter().map(|it| it.item.name()))?;
                free.iter().position(|it| it.item.name() == name)
            });
            let alike = || free.iter().position(|it| !overlaps(it) && is_alike(added, it));
            if let Some(found) = misspelt.or_else(alike) {
                pairs.push((added.index, free.remove(found).index));
            }
        }
        pairs
    }
}

/// Follows a removed item forward, up to the last release that had it.
fn follow_forward<'a, T: Named>(
    mut lineage: Lineage<'a, T>,
    between: &[&'a [T]],
) -> Lineage<'a, T> {
    for items in between.iter().rev() {
        let name = lineage.between.first().unwrap_or(&lineage.item).name();
        match items
            .iter()
            .find(|it| it.name() == name || it.renamed_from().iter().any(|it| it == name))
        {
            Some(next) => lineage.between.insert(0, next),
            None => break,
        }
    }
    lineage
}
