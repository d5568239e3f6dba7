//! The one comparison of two versions. It plans each direction in turn, and whatever a plan has to
//! deal with goes into the report, so the two cannot disagree.

mod collections;
mod conversion;
mod declarations;
mod describe;
mod field_changes;
mod fields;
mod findings;
mod layer;
mod record;
mod scalars;
mod targets;
mod types;
mod variants;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;

use super::lineage::{Matched, Searches};
use super::{Change, Report, Rule, Translation, Verdict};
use crate::{Channel, Field, Message, Record, Schema, Table, Variant};
use findings::Findings;
use targets::Targets;

/// The result of [`compare`].
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Every change.
    pub report: Report,
    /// The plan, unless a change is breaking.
    pub translation: Option<Translation>,
}

/// Compares two versions. `between` are the releases after `old`, newest first, whose hints and
/// conversions hold even where `new` no longer repeats them.
pub fn compare(old: &Schema, between: &[&Schema], new: &Schema) -> Comparison {
    Comparer::new(new).compare(old, between)
}

/// Compares one version with many older ones. Taken from the newest to the oldest, each comparison
/// goes on where the last stopped.
pub struct Comparer<'a> {
    new: &'a Schema,
    fingerprint: u64,
    searches: AllSearches<'a>,
}

impl<'a> Comparer<'a> {
    /// Starts with nothing compared.
    pub fn new(new: &'a Schema) -> Self {
        Self { new, fingerprint: new.fingerprint(), searches: AllSearches::default() }
    }

    /// As [`compare`].
    pub fn compare(&mut self, old: &'a Schema, between: &[&'a Schema]) -> Comparison {
        // Peers with one fingerprint never translate, so no hint can come between them.
        let (report, translation) = if old.fingerprint() == self.fingerprint {
            (self.unusable_conversions(old, between), self.plan(self.new, &[]).1)
        } else {
            self.plan(old, between)
        };
        let translation = (report.verdict() != Verdict::Breaking).then_some(translation);
        Comparison { report, translation }
    }

    /// The report of [`Self::compare`] alone.
    pub fn report(&mut self, old: &'a Schema, between: &[&'a Schema]) -> Report {
        if old.fingerprint() == self.fingerprint {
            self.unusable_conversions(old, between)
        } else {
            self.plan(old, between).0
        }
    }

    /// Reports the conversions that `new` brings against a previous version with the same wire.
    fn unusable_conversions(&mut self, old: &'a Schema, between: &[&'a Schema]) -> Report {
        let is_previous = between.iter().all(|it| it.version == self.new.version);
        if !is_previous || !has_conversions(self.new) {
            return Report::default();
        }
        let is_conversion =
            |it: &Change| matches!(it.rule, Rule::FieldConverted | Rule::ConversionInvalid);
        let mut changes = self.plan(old, &[]).0.changes;
        changes.retain(is_conversion);
        changes.dedup_by(|a, b| a.place == b.place);
        let unusable = |change| Change {
            rule: Rule::ConversionInvalid,
            verdict: Verdict::Breaking,
            what: "has a new conversion, but peers with the same wire never translate".into(),
            remedy: Some(
                "give the field another name in a new version; to correct a released conversion, \
                 change it in the lock too"
                    .into(),
            ),
            ..change
        };
        Report { changes: changes.into_iter().map(unusable).collect(), ..Report::default() }
    }

    fn plan(&mut self, old: &'a Schema, between: &[&'a Schema]) -> (Report, Translation) {
        let mut planner = Planner {
            direction: Direction::Downgrade,
            schemas: Matched { new: self.new, between: between.into(), old },
            findings: Findings::default(),
            searches: mem::take(&mut self.searches),
            entities: Targets::default(),
            tables: Targets::default(),
            may_refuse: true,
            is_staged: false,
            is_in_key: false,
        };
        let [down, up] =
            [Direction::Downgrade, Direction::Upgrade].map(|it| planner.translator(it));
        self.searches = planner.searches;
        (planner.findings.into_report(), Translation { down, up })
    }
}

fn has_conversions(schema: &Schema) -> bool {
    let messages = schema.messages.iter().filter_map(Message::declared);
    let variants = schema.enums.iter().flat_map(|it| &it.variants).map(|it| &it.record);
    let others = [&schema.entities[..], schema.input.as_slice(), &schema.structs];
    let records: Vec<_> = messages.chain(variants).chain(others.into_iter().flatten()).collect();
    let tables = schema.tables.iter().map(|it| &it.conversions);
    let mut all = records.iter().map(|it| &it.conversions).chain(tables);
    all.any(|it| !it.upgrade.is_empty() || !it.downgrade.is_empty())
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// From the new version to the old.
    Downgrade,
    Upgrade,
}

impl Direction {
    /// Orders two things as source and target. Given those, it orders them as new and old.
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

    /// The key of a schema that holds its conversions.
    fn key(self) -> &'static str {
        self.target("upgrade", "downgrade")
    }
}

#[derive(Default)]
struct AllSearches<'a> {
    channels: Searches<'a, Channel>,
    tables: Searches<'a, Table>,
    states: Searches<'a, Arc<Record>>,
    messages: Searches<'a, Message>,
    fields: Searches<'a, Field>,
    variants: Searches<'a, Variant>,
}

/// Plans one direction at a time. A plan that met a breaking change is never run.
struct Planner<'a> {
    direction: Direction,
    schemas: Matched<'a, Schema>,
    findings: Findings,
    searches: AllSearches<'a>,
    entities: Targets<'a>,
    tables: Targets<'a>,
    /// Whether a message is being planned. Nothing else can be refused.
    may_refuse: bool,
    /// Whether the types being planned may be those of releases in between.
    is_staged: bool,
    /// Whether a map's key is being planned, which no other key may stand in for.
    is_in_key: bool,
}
