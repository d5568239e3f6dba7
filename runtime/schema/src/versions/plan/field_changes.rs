//! Reports the fields that came, went or changed their names and options.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::findings::{Place, rename_remedy};
use super::record::{MatchedRecord, default_among};
use super::{Direction, Planner};
use crate::canonical::Canonical;
use crate::versions::lineage::{Lineage, Matched, Matching};
use crate::versions::{Rule, Verdict, WarningKind};
use crate::{Audience, Field, Kind, Value};

pub(super) fn value_of_added(lineage: &Lineage<'_, Field>) -> Option<Value> {
    let ty = &lineage.item.ty;
    let can_be_empty = matches!(ty.kind, Kind::Optional(_) | Kind::List { .. } | Kind::Map(_));
    let empty = can_be_empty.then(|| Value::nearest_zero(ty));
    lineage.item.default.clone().or_else(|| default_among(lineage.revisions(), ty)).or(empty)
}

fn same_type(a: &Field, b: &Field) -> bool {
    Canonical(&a.ty).to_string() == Canonical(&b.ty).to_string()
}

impl<'a> Planner<'a> {
    pub(super) fn report_fields(
        &mut self,
        record: &MatchedRecord<'a>,
        matching: &Matching<'a, Field>,
    ) {
        if matching.is_reordered() {
            let what = "its fields are in another order".into();
            self.findings.compatible(Rule::FieldsReordered, &record.place, what);
        }
        let is_made = |direction, it: &Lineage<'a, Field>| {
            record.conversion(direction, &it.item.name).is_some()
        };
        let renames = matching.likely_renames(|added, removed| {
            let is_converted =
                is_made(Direction::Upgrade, added) || is_made(Direction::Downgrade, removed);
            !is_converted && same_type(added.item, removed.item)
        });
        let removed = matching.removed.iter().filter(|it| !is_made(Direction::Downgrade, it));
        let mut removed: Vec<_> = removed.map(|it| (it, record.value_of_removed(it))).collect();
        for lineage in &matching.lineages {
            let place = record.place.part(lineage.item);
            self.findings.naming(Rule::FieldRenamed, &place, matching, lineage, same_type);
            if lineage.other.is_some()
                || lineage.is_ambiguous
                || is_made(Direction::Upgrade, lineage)
            {
                continue;
            }
            let has_value = value_of_added(lineage).is_some();
            let has_hint = !lineage.item.renamed_from.is_empty();
            let old = renames.iter().find(|(new, _)| *new == lineage.index).map(|&(_, old)| old);
            match removed.iter().position(|(lineage, _)| Some(lineage.index) == old) {
                Some(candidate) if has_value && !has_hint && removed[candidate].1.is_ok() => {
                    self.likely_rename(record, &place, &removed[candidate].0.item.name);
                }
                Some(candidate) => {
                    let old = removed.remove(candidate).0.item;
                    self.findings.unhinted_rename(Rule::FieldRenamed, &place, lineage.item, old);
                }
                None => {
                    let remedy = format!(
                        "add a `default`, for what comes from old peers, or `upgrade = {{ {} = \
                         \"...\" }}` on `{}` to make it from the old fields",
                        lineage.item.name, record.place.name
                    );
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
            self.removed_field(record, lineage.item, value.err());
        }
    }

    fn likely_rename(&mut self, record: &MatchedRecord<'a>, place: &Place, old: &str) {
        let hint = format!("if this is `{old}` renamed, add `renamed_from = \"{old}\"`");
        self.findings.add(
            record.added_rule,
            Verdict::Compatible,
            place,
            "added".into(),
            Some(hint),
        );
        let what = format!("looks like `{old}` renamed, but without a hint neither value crosses");
        self.findings.warn(WarningKind::Rename, place, what, rename_remedy("add", old));
    }

    /// `remedy` is given if old peers have no value for it.
    fn removed_field(&mut self, record: &MatchedRecord<'a>, field: &Field, remedy: Option<String>) {
        let (place, what) = (record.place.removed_part(field), "removed".into());
        if let Some(remedy) = remedy {
            return self.findings.breaking(record.removed_rule, &place, what, remedy);
        }
        self.findings.compatible(record.removed_rule, &place, what);
        let remedy = format!(
            "add `downgrade = {{ {} = \"...\" }}` to `{}`: an expression of the new fields, or the \
             constant if that is meant",
            field.name, record.place.name
        );
        self.findings.warn(
            WarningKind::Constant,
            &place,
            "old peers will see a constant".into(),
            remedy,
        );
    }

    pub(super) fn report_options(&mut self, place: &Place, matched: &Matched<'a, Field>) {
        let &Matched { new, old, .. } = matched;
        // There is no `..`, because every option in the fingerprint needs a rule in the diff.
        let &Field {
            predict_linear,
            to,
            ty: _,
            default: _,
            name: _,
            renamed_from: _,
            doc: _,
            span: _,
            interpolate: _,
            rate: _,
        } = new;
        if predict_linear != old.predict_linear {
            let what = if predict_linear { "is now predicted" } else { "is no longer predicted" };
            self.findings.compatible(Rule::PredictChanged, place, what.into());
        }
        if to != old.to {
            let what = match (old.to, to) {
                (_, Audience::Owner) => {
                    "is now for its owner alone, which a new server also holds to for old clients"
                }
                (Audience::Others, _) => {
                    "is now for its team alone, which a new server also holds to for old clients"
                }
                (Audience::Team, _) => {
                    "is now for everyone, but stays with its team between an old and a new peer"
                }
                (_, Audience::Team) => {
                    "is now for its team, but stays with its owner between an old and a new peer"
                }
                _ => "is now for everyone, but stays with its owner between an old and a new peer",
            };
            self.findings.compatible(Rule::AudienceChanged, place, what.into());
        }
    }
}
