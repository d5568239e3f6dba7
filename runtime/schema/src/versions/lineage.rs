//! Matches the named things of two versions, following renames through the releases in between.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::{iter, mem, ptr};

use super::revision::Revision;
use crate::tree::Span;
use crate::{Channel, Field, Message, Record, Table, Variant, nearest};

/// One thing as the two compared versions have it.
pub(super) struct Matched<'a, T: ?Sized> {
    pub(super) new: &'a T,
    /// Its revisions in the releases in between, newest first.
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
pub(super) trait Named: Revision + Clone {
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
#[derive(Clone)]
pub(super) struct Lineage<'a, T> {
    /// The item's position in its own version.
    pub(super) index: usize,
    pub(super) item: &'a T,
    /// The same item in those releases in between that changed it, newest first.
    pub(super) between: Vec<&'a T>,
    /// Whether any release in between has it.
    is_released: bool,
    /// Whether the hints say that it is in no earlier version than those searched.
    is_complete: bool,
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
        let [is_released, is_complete, is_in_gap, is_ambiguous] = [false; 4];
        Self {
            index,
            item,
            between,
            is_released,
            is_complete,
            other: None,
            gaps,
            is_in_gap,
            is_ambiguous,
        }
    }

    fn earliest(&self) -> &'a T {
        self.between.last().unwrap_or(&self.item)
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
    pub(super) fn has_rename_hint(&self) -> bool {
        self.revisions().any(|revision| !revision.renamed_from().is_empty())
            && self.unmatched_hints().is_empty()
    }

    /// The old names of an added item, if no release has them. They may be misspelt.
    fn unmatched_hints(&self) -> &'a [String] {
        let is_unmatched = !self.is_released && !self.item.claims_to_be_new();
        if is_unmatched { self.item.renamed_from() } else { &[] }
    }

    /// Whether the old version's item was dropped, and its name came back on something else.
    pub(super) fn reuses_name(&self, is_alike: impl Fn(&T, &T) -> bool) -> bool {
        let is_another =
            |&(after, before): &(&T, &T)| after.name() == before.name() && !is_alike(after, before);
        self.other.is_some() && self.gaps.iter().any(is_another)
    }

    /// Finds this item in the next earlier version.
    fn find_in(&mut self, earlier: &Earlier<'a, T>) -> Option<usize> {
        let earliest = self.earliest();
        let mut same_name = earlier.position(earliest.name());
        let says_otherwise = earlier.hints(earliest, earliest).next().is_some();
        let is_taken = self.is_in_gap && earliest.claims_to_be_new()
            || earlier.claimed.contains(earliest.name());
        if same_name.is_some() && says_otherwise && is_taken {
            (same_name, self.is_complete) = (None, earliest.claims_to_be_new());
        }
        if self.is_complete {
            return None;
        }
        let hints = self.revisions().flat_map(|revision| earlier.hints(earliest, revision));
        let mut found =
            same_name.into_iter().chain(hints.filter_map(|hint| earlier.position(hint)));
        let first = found.next();
        let is_ambiguous = found.any(|other| Some(other) != first);
        drop(found);
        self.is_ambiguous |= is_ambiguous;
        if mem::replace(&mut self.is_in_gap, first.is_none()) {
            self.gaps.extend(first.map(|found| (earliest, &earlier.items[found])));
        }
        first
    }
}

/// The list in which lineages are looked for next.
struct Earlier<'a, T> {
    items: &'a [T],
    by_name: BTreeMap<&'a str, usize>,
    /// The names that a later item was renamed from, or that a later `removed` lists.
    claimed: BTreeSet<&'a str>,
}

impl<'a, T: Named> Earlier<'a, T> {
    fn new(items: &'a [T], lineages: &[Lineage<'a, T>], removed: &[&'a str]) -> Self {
        let by_name = items.iter().map(Named::name).zip(0..).collect();
        let earlier = Self { items, by_name, claimed: BTreeSet::new() };
        let renames = lineages.iter().map(Lineage::earliest).filter(|it| !it.claims_to_be_new());
        let renamed = renames.flat_map(|it| earlier.hints(it, it));
        Self { claimed: renamed.chain(removed.iter().copied()).collect(), ..earlier }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The old names that `revision` gives. If the item here with the name of `earliest` has a hint
    /// too, it is about a still older version.
    fn hints(&self, earliest: &T, revision: &'a T) -> impl Iterator<Item = &'a str> + use<'a, T> {
        let same_name = self.position(earliest.name()).map(|position| &self.items[position]);
        let is_live =
            move |hint: &&String| same_name.is_none_or(|it| !it.renamed_from().contains(hint));
        revision.renamed_from().iter().filter(is_live).map(String::as_str)
    }
}

/// How far each list's lineages have been followed, so that the comparison with the next older
/// version has only one more release to search.
pub(super) struct Searches<'a, T>(BTreeMap<*const T, Search<'a, T>>);

struct Search<'a, T> {
    /// The new list, then those searched.
    lists: Vec<&'a [T]>,
    lineages: Vec<Lineage<'a, T>>,
}

impl<T> Default for Searches<'_, T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<'a, T: Named> Searches<'a, T> {
    fn lineages(
        &mut self,
        lists: &Matched<'a, [T]>,
        removed: Removed<'_, 'a>,
    ) -> Vec<Lineage<'a, T>> {
        let start = || {
            let lineages = lists.new.iter().enumerate().map(|(at, item)| Lineage::new(at, item));
            Search { lists: vec![lists.new], lineages: lineages.collect() }
        };
        if lists.between.is_empty() {
            return start().lineages;
        }
        let search = self.0.entry(lists.new.as_ptr()).or_insert_with(start);
        let mut wanted = lists.hint_sources();
        if !search.lists.iter().all(|&list| wanted.next().is_some_and(|it| ptr::eq(it, list))) {
            *search = start();
        }
        for &items in &lists.between[search.lists.len() - 1..] {
            let earlier = Earlier::new(items, &search.lineages, &removed(search.lists.len() - 1));
            for lineage in &mut search.lineages {
                let Some(found) = lineage.find_in(&earlier) else { continue };
                lineage.is_released = true;
                if !lineage.earliest().is_unchanged_in(&items[found]) {
                    lineage.between.push(&items[found]);
                }
            }
            search.lists.push(items);
        }
        search.lineages.clone()
    }
}

/// Gives the names that a version's `removed` newly lists, counting versions back from the new one.
pub(super) type Removed<'f, 'a> = &'f dyn Fn(usize) -> Vec<&'a str>;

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
    pub(super) fn new(lists: &Matched<'a, [T]>, searches: &mut Searches<'a, T>) -> Self {
        Self::with_removed(lists, searches, &|_| Vec::new())
    }

    pub(super) fn with_removed(
        lists: &Matched<'a, [T]>,
        searches: &mut Searches<'a, T>,
        removed: Removed<'_, 'a>,
    ) -> Self {
        let mut lineages = searches.lineages(lists, removed);
        let earlier = Earlier::new(lists.old, &lineages, &removed(lists.between.len()));
        let mut new_index = vec![None; lists.old.len()];
        for lineage in &mut lineages {
            let found = lineage.find_in(&earlier);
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
            let overlaps = |removed: &Lineage<'a, T>| removed.is_released && added.is_released;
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
        let latest = *lineage.between.first().unwrap_or(&lineage.item);
        let name = latest.name();
        let is_renamed =
            |it: &&T| it.name() != name && it.renamed_from().iter().any(|it| it == name);
        let is_kept =
            |it: &&T| it.name() == name && (latest.claims_to_be_new() || !it.claims_to_be_new());
        let Some(next) = items.iter().find(is_kept).or_else(|| items.iter().find(is_renamed))
        else {
            break;
        };
        lineage.is_released = true;
        if !latest.is_unchanged_in(next) {
            lineage.between.insert(0, next);
        }
    }
    lineage
}
