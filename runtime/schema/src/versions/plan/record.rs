//! A record as the compared versions have it, with the hints that they give for its fields.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::findings::Place;
use crate::tree::Node;
use crate::versions::Rule;
use crate::versions::lineage::{Lineage, Matched};
use crate::{Field, Kind, Record, Table, Type, Value};

/// Something with fields, as each version has it.
pub(super) struct MatchedRecord<'a> {
    pub(super) place: Place,
    pub(super) fields: Matched<'a, [Field]>,
    /// The `removed` hints, newest first.
    removed: Vec<(&'a str, &'a Node)>,
    pub(super) added_rule: Rule,
    pub(super) removed_rule: Rule,
}

impl<'a> MatchedRecord<'a> {
    pub(super) fn record(place: Place, matched: &Matched<'a, Record>) -> Self {
        let removed = matched
            .hint_sources()
            .flat_map(|it| &it.removed)
            .map(|pair| (&*pair.key, &pair.value))
            .collect();
        Self {
            place,
            fields: matched.map(|it| &it.fields[..]),
            removed,
            added_rule: Rule::FieldAdded,
            removed_rule: Rule::FieldRemoved,
        }
    }

    pub(super) fn table(place: Place, matched: &Matched<'a, Table>) -> Self {
        let removed = matched
            .hint_sources()
            .filter_map(|it| Some(("data", it.removed_data.as_ref()?)))
            .collect();
        Self {
            place,
            fields: matched.map(Table::data_fields),
            removed,
            added_rule: Rule::TableDataAdded,
            removed_rule: Rule::TableDataRemoved,
        }
    }

    /// The value that old peers get for a removed field, or what to write in the schema.
    pub(super) fn value_of_removed(&self, lineage: &Lineage<'a, Field>) -> Result<Value, String> {
        let Field { name, ty, .. } = lineage.item;
        let record = &self.place.name;
        if let Some((_, node)) = self.removed.iter().find(|(name, _)| lineage.was_called(name)) {
            return Value::from_tree(node, ty)
                .map_err(|error| format!("correct `removed.{name}` on `{record}`: {error}"));
        }
        // TOML cannot write an absent value, so a removed optional needs no hint.
        let absent = matches!(ty.kind, Kind::Optional(_)).then_some(Value::Optional(None));
        default_among(lineage.revisions(), ty).or(absent).ok_or_else(|| {
            format!("add `removed = {{ {name} = ... }}` to `{record}`, with the value that old peers should get")
        })
    }
}

/// What a record is planned for.
#[derive(Clone, Copy)]
pub(super) enum RecordMode<'a> {
    Whole,
    /// An entity as those who do not own it see it.
    Public,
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
