//! A record as the compared versions have it, with the hints that they give for its fields.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Direction;
use super::findings::Place;
use crate::tree::Node;
use crate::versions::Rule;
use crate::versions::lineage::{Lineage, Matched};
use crate::{Audience, Conversion, Conversions, Field, Kind, Record, Table, Type, Value};

/// Something with fields, as one version has it.
#[derive(Clone)]
struct RecordRevision<'a> {
    fields: &'a [Field],
    removed: Vec<(&'a str, &'a Node)>,
    conversions: &'a Conversions,
}

/// Something with fields, as each version has it.
pub(super) struct MatchedRecord<'a> {
    pub(super) place: Place,
    /// The new one, those in between and the old one.
    revisions: Vec<RecordRevision<'a>>,
    pub(super) added_rule: Rule,
    pub(super) removed_rule: Rule,
}

impl<'a> MatchedRecord<'a> {
    pub(super) fn record(place: Place, matched: &Matched<'a, Record>) -> Self {
        let revision = |it: &'a Record| RecordRevision {
            fields: &it.fields,
            removed: it.removed.iter().map(|pair| (&*pair.key, &pair.value)).collect(),
            conversions: &it.conversions,
        };
        let revisions = matched.hint_sources().chain([matched.old]).map(revision).collect();
        Self { place, revisions, added_rule: Rule::FieldAdded, removed_rule: Rule::FieldRemoved }
    }

    pub(super) fn table(place: Place, matched: &Matched<'a, Table>) -> Self {
        let revision = |it: &'a Table| RecordRevision {
            fields: it.data_fields(),
            removed: it.removed_data.iter().map(|node| ("data", node)).collect(),
            conversions: &it.conversions,
        };
        let revisions = matched.hint_sources().chain([matched.old]).map(revision).collect();
        let (added_rule, removed_rule) = (Rule::TableDataAdded, Rule::TableDataRemoved);
        Self { place, revisions, added_rule, removed_rule }
    }

    pub(super) fn fields(&self) -> Matched<'a, [Field]> {
        let last = self.revisions.len() - 1;
        let between = self.revisions[1..last].iter().map(|it| it.fields).collect();
        Matched { new: self.revisions[0].fields, between, old: self.revisions[last].fields }
    }

    /// The names in a revision's `removed` that the one before it does not list.
    pub(super) fn newly_removed(&self, revision: usize) -> Vec<&'a str> {
        let names = |at: usize| self.revisions[at].removed.iter().map(|&(name, _)| name);
        names(revision).filter(|name| names(revision + 1).all(|it| it != *name)).collect()
    }

    /// The conversions that a revision brings. One that the revision before it has too was written
    /// for a still older version, and has merely not been deleted.
    pub(super) fn conversions(
        &self,
        revision: usize,
        direction: Direction,
    ) -> impl Iterator<Item = &'a Conversion> + Clone + use<'a> {
        let [own, before] = [revision, revision + 1].map(|at| {
            let Conversions { upgrade, downgrade } = self.revisions[at].conversions;
            direction.target(upgrade, downgrade)
        });
        own.iter().filter(|it| !before.contains(it))
    }

    /// The conversions that the revision before the new one has.
    pub(super) fn earlier_conversions(
        &self,
        direction: Direction,
    ) -> impl Iterator<Item = &'a Conversion> + use<'a> {
        let Conversions { upgrade, downgrade } = self.revisions[1].conversions;
        direction.target(upgrade, downgrade).iter()
    }

    /// The conversion that makes a field of the new revision, or of the one before it.
    pub(super) fn conversion(&self, direction: Direction, field: &str) -> Option<&'a Conversion> {
        self.conversions(0, direction).find(|it| it.field == field)
    }

    /// Splits the history, newest first, so that each revision with conversions is compared with
    /// the one before it alone. `None` if it needs no splitting.
    pub(super) fn stages(&self) -> Option<Vec<Self>> {
        let last = self.revisions.len() - 1;
        let mut cuts = alloc::vec![0];
        for at in 0..last {
            let directions = [Direction::Upgrade, Direction::Downgrade];
            if directions.iter().any(|&it| self.conversions(at, it).next().is_some()) {
                cuts.extend([at, at + 1]);
            }
        }
        cuts.push(last);
        cuts.dedup();
        let stage = |cut: &[usize]| Self {
            place: self.place.clone(),
            revisions: self.revisions[cut[0]..=cut[1]].into(),
            ..*self
        };
        (cuts.len() > 2).then(|| cuts.windows(2).map(stage).collect())
    }

    /// The value that old peers get for a removed field, or what to write in the schema.
    pub(super) fn value_of_removed(&self, lineage: &Lineage<'a, Field>) -> Result<Value, String> {
        let Field { name, ty, .. } = lineage.item;
        let record = &self.place.name;
        let mut hints =
            self.revisions[..self.revisions.len() - 1].iter().flat_map(|it| &it.removed);
        if let Some((_, node)) = hints.find(|(name, _)| lineage.was_called(name)) {
            return Value::from_tree(node, ty)
                .map_err(|error| format!("correct `removed.{name}` on `{record}`: {error}"));
        }
        // TOML cannot write an absent value, so a removed optional needs no hint.
        let absent = matches!(ty.kind, Kind::Optional(_)).then_some(Value::Optional(None));
        default_among(lineage.revisions(), ty).or(absent).ok_or_else(|| {
            format!(
                "add `removed = {{ {name} = ... }}` to `{record}`, with the value that old peers \
                 should get, or `downgrade = {{ {name} = \"...\" }}` to make it from the new fields"
            )
        })
    }
}

/// What a record is planned for.
#[derive(Clone, Copy)]
pub(super) enum RecordMode<'a> {
    Whole,
    /// An entity as this audience sees it.
    For(Audience),
    /// One variant made from another. These are the target's fields in the current version.
    Substitute(&'a [Field]),
}

/// The first default among these revisions of one field that is a value of `ty`.
pub(super) fn default_among<'a>(
    mut revisions: impl Iterator<Item = &'a Field>,
    ty: &Type,
) -> Option<Value> {
    revisions.find_map(|revision| {
        Value::from_tree(&revision.default.as_ref()?.to_tree(&revision.ty), ty).ok()
    })
}
