//! Plans a record: which source field, conversion or constant makes each field of the target.

use alloc::format;
use alloc::vec::Vec;
use core::mem;

use super::field_changes::value_of_added;
use super::findings::Place;
use super::layer::LayerContext;
use super::record::{MatchedRecord, RecordMode, default_among};
use super::{Direction, Planner};
use crate::expression::Expr;
use crate::versions::lineage::{Matched, Matching};
use crate::versions::op::{Op, Ops};
use crate::versions::{Rule, WarningKind};
use crate::{Audience, Conversion, Field, Kind, Value};

/// How one field of the target is made.
struct TargetField {
    /// The source field that the ops read, if they read one.
    source: Option<usize>,
    ops: Ops,
}

impl<'a> Planner<'a> {
    /// Values pass through each release that converts them, and past all the others.
    pub(super) fn fields(&mut self, record: &MatchedRecord<'a>, mode: RecordMode<'a>) -> Ops {
        let Some(stages) = record.stages() else { return self.stage(record, mode) };
        let (was_staged, anchor) = (mem::replace(&mut self.is_staged, true), self.findings.anchor);
        let mut chain = Vec::new();
        for stage in &stages {
            chain.push(self.stage(stage, mode));
            self.findings.anchor = anchor.or(Some(record.place.span));
        }
        (self.is_staged, self.findings.anchor) = (was_staged, anchor);
        if self.direction == Direction::Upgrade {
            chain.reverse();
        }
        if !chain.iter().all(Ops::is_identity) {
            chain.retain(|ops| !ops.is_identity());
        }
        if chain.len() == 1 { chain.remove(0) } else { Op::Chain(chain).into() }
    }

    fn stage(&mut self, record: &MatchedRecord<'a>, mode: RecordMode<'a>) -> Ops {
        let (fields, direction) = (record.fields(), self.direction);
        let removed = |revision| record.newly_removed(revision);
        let matching = Matching::with_removed(&fields, &mut self.searches.fields, &removed);
        let is_substitute = matches!(mode, RecordMode::Substitute(_));
        if !is_substitute {
            self.report_fields(record, &matching);
            self.check_downgraded(record);
            self.check_leftovers(record);
        }
        let (source, target) = direction.order(fields.new, fields.old);
        let (mut parts, mut is_converted) = (Vec::new(), false);
        for (index, field) in target.iter().enumerate() {
            let new_index = match direction {
                Direction::Upgrade => Some(index),
                Direction::Downgrade => matching.new_index[index],
            };
            let lineage = new_index.map(|new| &matching.lineages[new]);
            let shared = lineage.and_then(|it| Some((it.index, it.other?, matching.matched(it)?)));
            if let Some((.., matched)) = &shared {
                self.report_options(&record.place.part(matched.new), matched);
            }
            let conversion = record.conversion(direction, &field.name).filter(|_| !is_substitute);
            let (part, to) = match (conversion, &shared) {
                (Some(conversion), _) => {
                    if let Some((.., matched)) = &shared {
                        self.warn_if_one_way(record, conversion, matched);
                    }
                    is_converted = true;
                    let ops = self.conversion(&record.place, conversion, source, field);
                    (TargetField { source: None, ops }, field.to)
                }
                (None, Some((new, old, matched))) => {
                    let ops = self.field(&record.place.part(matched.new), matched);
                    let to = matched.new.to.max(matched.old.to);
                    (TargetField { source: Some(direction.source(*new, *old)), ops }, to)
                }
                (None, None) => {
                    let ops = self.constant(record, &matching, index, field, mode);
                    (TargetField { source: None, ops }, Audience::Others)
                }
            };
            parts.push(if matches!(mode, RecordMode::For(audience) if audience < to) {
                // A converted field's other revisions may be in another unit.
                let default = shared.filter(|_| conversion.is_none()).and_then(|(.., matched)| {
                    default_among(matched.hint_sources().chain([matched.old]), &field.ty)
                });
                let value = default.unwrap_or_else(|| field.stand_in());
                TargetField { source: None, ops: Ops::put(value, &field.ty) }
            } else {
                part
            });
        }
        let ops = arrange(source, parts);
        if is_converted { Op::Record(ops).into() } else { ops }
    }

    fn warn_if_one_way(
        &mut self,
        record: &MatchedRecord<'a>,
        conversion: &Conversion,
        matched: &Matched<'a, Field>,
    ) {
        let name = &self.direction.source(matched.new, matched.old).name;
        let back = self.direction.source(Direction::Upgrade, Direction::Downgrade);
        let is_copy = matches!(&conversion.expression, Expr::Name(it) if it == name);
        if !is_copy && record.conversion(back, name).is_none() {
            let what = format!(
                "has an expression in `{}` alone, and is copied the other way",
                self.direction.key()
            );
            let remedy =
                format!("add `{} = {{ {name} = \"...\" }}` to `{}`", back.key(), record.place.name);
            self.findings.warn(WarningKind::OneWay, &record.place.part(matched.new), what, remedy);
        }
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
            let empty = matches!(field.ty.kind, Kind::List { .. } | Kind::Map(_))
                .then(|| Value::nearest_zero(&field.ty));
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

    fn field(&mut self, place: &Place, matched: &Matched<'a, Field>) -> Ops {
        let &Matched { new, old, .. } = matched;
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
