//! The one comparison of two versions. It plans each direction in turn, and whatever a plan has to
//! deal with goes into the report, so the two cannot disagree.

mod declarations;
mod fields;
mod findings;
mod layer;
mod record;
mod types;
mod variants;

use alloc::collections::BTreeMap;

use super::lineage::Matched;
use super::{Report, Translation, Verdict};
use crate::Schema;
use findings::Findings;

/// The result of [`compare`].
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Every change.
    pub report: Report,
    /// The plan, unless a change is breaking.
    pub translation: Option<Translation>,
}

/// Compares two versions. `between` are the releases after `old`, newest first, whose hints hold
/// even where `new` no longer repeats them.
pub fn compare(old: &Schema, between: &[&Schema], new: &Schema) -> Comparison {
    // Peers with one fingerprint never translate, so no hint can come between them.
    let is_same = old.fingerprint() == new.fingerprint();
    let schemas = if is_same {
        Matched { new, between: alloc::vec![], old: new }
    } else {
        Matched { new, between: between.into(), old }
    };
    let mut findings = Findings::default();
    let [down, up] = [Direction::Downgrade, Direction::Upgrade].map(|direction| {
        let (entity_names, table_names) = Default::default();
        Planner {
            direction,
            schemas: &schemas,
            findings: &mut findings,
            entity_names,
            table_names,
            may_refuse: true,
        }
        .translator()
    });
    let report = if is_same { Report::default() } else { findings.into_report() };
    let translation = (report.verdict() != Verdict::Breaking).then_some(Translation { down, up });
    Comparison { report, translation }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// From the new version to the old.
    Downgrade,
    Upgrade,
}

impl Direction {
    /// Orders two things as source and target.
    fn order<T>(self, new: T, old: T) -> (T, T) {
        if self == Self::Downgrade { (new, old) } else { (old, new) }
    }

    /// The one of the two that is translated from.
    fn source<T>(self, new: T, old: T) -> T {
        self.order(new, old).0
    }

    /// The one of the two that is translated to.
    fn target<T>(self, new: T, old: T) -> T {
        self.order(new, old).1
    }
}

/// Plans one direction. A plan that met a breaking change is never run.
struct Planner<'a> {
    direction: Direction,
    schemas: &'a Matched<'a, Schema>,
    findings: &'a mut Findings,
    /// The old name of each shared kind of entity, by its new name.
    entity_names: BTreeMap<&'a str, &'a str>,
    /// Likewise for tables.
    table_names: BTreeMap<&'a str, &'a str>,
    /// Whether a message is being planned. Nothing else can be refused.
    may_refuse: bool,
}
