//! Plans a record: which source field or constant makes each field of the target.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::findings::Place;
use super::layer::LayerContext;
use super::record::{MatchedRecord, RecordMode, default_among};
use super::{Direction, Planner};
use crate::canonical::Canonical;

use crate::versions::lineage::{Lineage, Matched, Matching};
use crate::versions::op::{Op, Ops};
use crate::versions::{Rule, Verdict};
use crate::{Field, Kind, Value};

fn value_of_added(lineage: &Lineage<'_, Field>) -> Option<Value> {
    let ty = &lineage.item.ty;
    let empty =
        matches!(ty.kind, Kind::Optional(_) | Kind::List { .. }).then(|| Value::nearest_zero(ty));
    lineage.item.default.clone().or_else(|| default_among(lineage.revisions(), ty)).or(empty)
}

fn same_type(a: &Field, b: &Field) -> bool {
    Canonical(&a.ty).to_string() == Canonical(&b.ty).to_string()
}

/// How one field of the target is made.
struct TargetField {
    /// The source field that the ops read, if they read one.
    source: Option<usize>,
    ops: Ops,
}

impl<'a> Planner<'a> {
    pub(super) fn fields(&mut self, record: &MatchedRecord<'a>, mode: RecordMode<'a>) -> Ops {
        let matching = Matching::new(&record.fields);
        if !matches!(mode, RecordMode::Substitute(_)) {
            self.report_fields(record, &matching);
        }
        let (source, target) = self.direction.order(record.fields.new, record.fields.old);
        let mut parts = Vec::new();
        for (index, field) in target.iter().enumerate() {
            let new_index = match self.direction {
                Direction::Upgrade => Some(index),
                Direction::Downgrade => matching.new_index[index],
            };
            let lineage = new_index.map(|new| &matching.lineages[new]);
            let shared = lineage.and_then(|it| Some((it.index, it.other?, matching.matched(it)?)));
            let Some((new, old, matched)) = shared else {
                let ops = self.constant(record, &matching, index, field, mode);
                parts.push(TargetField { source: None, ops });
                continue;
            };
            let ops = self.field(&record.place.part(matched.new), &matched);
            let is_private = matched.new.owner_only || matched.old.owner_only;
            parts.push(if is_private && matches!(mode, RecordMode::Public) {
                let default = default_among(matched.hint_sources().chain([matched.old]), &field.ty);
                let value = default.unwrap_or_else(|| field.stand_in());
                TargetField { source: None, ops: Ops::put(value, &field.ty) }
            } else {
                TargetField { source: Some(self.direction.source(new, old)), ops }
            });
        }
        arrange(source, parts)
    }

    /// Writes the target's field that the source lacks.
    fn constant(
        &mut self,
        record: &MatchedRecord<'a>,
        matching: &Matching<'a, Field>,
        index: usize,
        field: &Field,
        mode: RecordMode<'a>,
    ) -> Ops {
        let mut value = match self.direction {
            Direction::Upgrade => value_of_added(&matching.lineages[index]),
            Direction::Downgrade => matching
                .removed
                .iter()
                .find(|lineage| lineage.index == index)
                .and_then(|lineage| record.value_of_removed(lineage).ok()),
        };
        if let RecordMode::Substitute(current) = mode {
            let is_it =
                |it: &&Field| it.name == field.name || it.renamed_from.contains(&field.name);
            let empty =
                matches!(field.ty.kind, Kind::List { .. }).then_some(Value::List(Vec::new()));
            value = default_among(current.iter().filter(is_it), &field.ty).or(value).or(empty);
            if value.is_none() {
                let rule = self.direction.source(Rule::VariantAdded, Rule::VariantRemoved);
                let what = format!("its replacement has a field `{}` that it lacks", field.name);
                self.findings.breaking(
                    rule,
                    &record.place,
                    what,
                    format!("give the replacement's `{}` a `default`", field.name),
                );
            }
        }
        value.map(|value| Ops::put(value, &field.ty)).unwrap_or_default()
    }

    fn report_fields(&mut self, record: &MatchedRecord<'a>, matching: &Matching<'a, Field>) {
        if matching.is_reordered() {
            self.findings.compatible(
                Rule::FieldsReordered,
                &record.place,
                "its fields are in another order".into(),
            );
        }
        let renames = matching.likely_renames(|added, removed| same_type(added.item, removed.item));
        let mut removed: Vec<_> = matching
            .removed
            .iter()
            .map(|lineage| (lineage, record.value_of_removed(lineage)))
            .collect();
        for lineage in &matching.lineages {
            let place = record.place.part(lineage.item);
            self.findings.naming(Rule::FieldRenamed, &place, matching, lineage, same_type);
            if lineage.other.is_some() {
                continue;
            }
            let has_value = value_of_added(lineage).is_some();
            let has_hint = !lineage.item.renamed_from.is_empty();
            let old = renames.iter().find(|(new, _)| *new == lineage.index).map(|&(_, old)| old);
            match removed.iter().position(|(lineage, _)| Some(lineage.index) == old) {
                _ if lineage.is_ambiguous => {}
                Some(candidate) if has_value && !has_hint && removed[candidate].1.is_ok() => {
                    let hint = format!(
                        "if this is `{0}` renamed, add `renamed_from = \"{0}\"`",
                        removed[candidate].0.item.name
                    );
                    self.findings.add(
                        record.added_rule,
                        Verdict::Compatible,
                        &place,
                        "added".into(),
                        Some(hint),
                    );
                }
                Some(candidate) => self.findings.unhinted_rename(
                    Rule::FieldRenamed,
                    &place,
                    lineage.item,
                    removed.remove(candidate).0.item,
                ),
                None => {
                    let remedy = "add a `default`, for what comes from old peers";
                    self.findings.hinted(
                        has_value,
                        record.added_rule,
                        &place,
                        "added".into(),
                        remedy,
                    );
                }
            }
        }
        for (lineage, value) in removed {
            let place = record.place.removed_part(lineage.item);
            self.findings.hinted(
                value.is_ok(),
                record.removed_rule,
                &place,
                "removed".into(),
                value.err().unwrap_or_default(),
            );
        }
    }

    fn field(&mut self, place: &Place, matched: &Matched<'a, Field>) -> Ops {
        let &Matched { new, old, .. } = matched;
        // There is no `..`, because every option in the fingerprint needs a rule in the diff.
        let &Field {
            predict_linear,
            owner_only,
            ty: _,
            default: _,
            name: _,
            renamed_from: _,
            doc: _,
            span: _,
            interpolate: _,
        } = new;
        if predict_linear != old.predict_linear {
            let what = if predict_linear { "is now predicted" } else { "is no longer predicted" };
            self.findings.compatible(Rule::PredictChanged, place, what.into());
        }
        if owner_only != old.owner_only {
            let what = if owner_only {
                "is now for its owner alone, which a new server also holds to for old clients"
            } else {
                "is now for everyone, but stays with its owner between an old and a new peer"
            };
            self.findings.compatible(Rule::AudienceChanged, place, what.into());
        }
        let default =
            new.default.clone().or_else(|| default_among(matched.hint_sources(), &new.ty));
        let context = LayerContext {
            place,
            outside: None,
            new_default: default,
            old_default: old.default.clone(),
        };
        self.whole_type(context, &matched.map(|it| &it.ty))
    }
}

/// Joins the ops of the target's fields, passing over the source fields that none of them reads.
fn arrange(source: &[Field], parts: Vec<TargetField>) -> Ops {
    let skip = |fields: &[Field]| {
        fields.iter().fold(Ops::default(), |ops, field| ops.then(Ops::skip(&field.ty)))
    };
    // The reader may pass a source field only once no later part needs it.
    let mut first_needed = alloc::vec![source.len(); parts.len() + 1];
    for (index, part) in parts.iter().enumerate().rev() {
        first_needed[index] = first_needed[index + 1].min(part.source.unwrap_or(source.len()));
    }
    let (mut ops, mut next) = (Ops::default(), 0);
    for (part, &needed) in parts.into_iter().zip(&first_needed) {
        ops = ops.then(skip(&source[next..needed]));
        next = needed;
        ops = match part.source {
            Some(index) if index > next => {
                ops.then(Op::Peek(skip(&source[next..index]).then(part.ops)))
            }
            Some(_) => {
                next += 1;
                ops.then(part.ops)
            }
            None => ops.then(part.ops),
        };
    }
    ops.then(skip(&source[next..]))
}
