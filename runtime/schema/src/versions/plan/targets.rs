//! What handles name, across versions: the kinds of entity, or the tables.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::versions::lineage::{Matching, Named};

#[derive(Default)]
pub(super) struct Targets<'a> {
    /// The old name of each one that both compared versions have, by its new name.
    old_names: BTreeMap<&'a str, &'a str>,
    /// All the names that each one has had, if they are several.
    renamed: Vec<Vec<&'a str>>,
}

impl<'a> Targets<'a> {
    pub(super) fn new<T: Named>(matching: &Matching<'a, T>) -> Self {
        let mut targets = Self::default();
        for lineage in &matching.lineages {
            let old = matching.matched(lineage).map(|matched| matched.old.name());
            targets.old_names.extend(old.map(|old| (lineage.item.name(), old)));
            targets.add(lineage.revisions().map(Named::name).chain(old).collect());
        }
        for lineage in &matching.removed {
            targets.add(lineage.revisions().map(Named::name).collect());
        }
        targets
    }

    fn add(&mut self, mut names: Vec<&'a str>) {
        names.dedup();
        self.renamed.extend((names.len() > 1).then_some(names));
    }

    /// Whether two names mean one thing. Unless `is_staged`, they are the compared versions' own.
    pub(super) fn is_same(&self, new: &str, old: &str, is_staged: bool) -> bool {
        if is_staged {
            new == old || self.renamed.iter().any(|it| it.contains(&new) && it.contains(&old))
        } else {
            self.old_names.get(new) == Some(&old)
        }
    }
}
