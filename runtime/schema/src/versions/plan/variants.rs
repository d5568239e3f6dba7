//! Plans an enum: which variant of the target each variant of the source becomes.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::mem;

use super::findings::Place;
use super::layer::LayerContext;
use super::record::{MatchedRecord, RecordMode};
use super::{Direction, Planner};
use crate::canonical::Canonical;
use crate::versions::Rule;
use crate::versions::lineage::{Lineage, Matched, Matching};
use crate::versions::op::{Op, Ops, OutsidePolicy};
use crate::{Enum, Outside, Variant};

/// An enum as each version has it.
struct MatchedEnum<'a, 'b> {
    place: Place,
    enums: &'b Matched<'a, Enum>,
    matching: Matching<'a, Variant>,
}

impl<'a> MatchedEnum<'a, '_> {
    /// The lineage of the variant that has or had this name, and whether the new version has it.
    fn lineage(&self, name: &str) -> Option<(&Lineage<'a, Variant>, bool)> {
        let lineages = || self.matching.lineages.iter();
        let kept = lineages()
            .find(|it| it.item.record.name == name)
            .or_else(|| lineages().find(|it| it.was_called(name)));
        let removed = || self.matching.removed.iter().find(|it| it.was_called(name));
        kept.map(|lineage| (lineage, true)).or_else(|| Some((removed()?, false)))
    }

    /// Follows an added variant's fallbacks to a position in the old version, with that variant as
    /// the new version has it.
    fn fallback(&self, added: &Lineage<'a, Variant>) -> Option<(usize, &'a Variant)> {
        let mut lineage = added;
        for _ in &self.matching.lineages {
            let is_kept;
            (lineage, is_kept) =
                self.lineage(lineage.revisions().find_map(|it| it.fallback.as_deref())?)?;
            if let Some(old) = if is_kept { lineage.other } else { Some(lineage.index) } {
                return Some((old, lineage.item));
            }
        }
        None
    }

    /// Follows a removed variant's replacements to a position in the new version.
    fn replacement(&self, removed: &Lineage<'a, Variant>) -> Option<usize> {
        let hints = || self.enums.hint_sources().flat_map(|it| &it.removed);
        let mut name = &hints().find(|(old, _)| removed.was_called(old))?.1;
        for _ in hints() {
            match self.lineage(name) {
                Some((lineage, true)) => return Some(lineage.index),
                _ => name = &hints().find(|(old, _)| old == name)?.1,
            }
        }
        None
    }
}

impl<'a> Planner<'a> {
    pub(super) fn variants(
        &mut self,
        context: &LayerContext<'_>,
        enums: &Matched<'a, Enum>,
    ) -> Ops {
        let matching =
            Matching::new(&enums.map(|it| &it.variants[..]), &mut self.searches.variants);
        let choice =
            MatchedEnum { place: Place::new(&enums.new.name, enums.new.span), enums, matching };
        let renames = self.report_variants(&choice);

        let (source, target) = self.direction.order(enums.new, enums.old);
        let mut arms = Vec::new();
        for index in 0..source.variants.len() {
            let matching = &choice.matching;
            let lineage = if self.direction == Direction::Downgrade {
                Some(index)
            } else {
                matching.new_index[index]
            }
            .map(|new| &matching.lineages[new]);
            arms.push(
                match lineage.map(|lineage| (lineage, lineage.other.zip(matching.matched(lineage))))
                {
                    Some((lineage, Some((old, matched)))) => {
                        let record = MatchedRecord::record(
                            choice.place.part(matched.new),
                            &matched.map(|it| &*it.record),
                        );
                        tag(target, self.direction.target(lineage.index, old))
                            .then(self.fields(&record, RecordMode::Whole))
                    }
                    _ if renames
                        .iter()
                        .any(|&(new, old)| self.direction.source(new, old) == index) =>
                    {
                        Ops::default()
                    }
                    Some((lineage, None)) => self.added_variant(context, &choice, lineage),
                    None => self.removed_variant(&choice, index),
                },
            );
        }

        let is_own_tag = |(index, arm): (u64, &Ops)| matches!(arm.0[..], [Op::Put { code, bits }] if code == index && bits == source.bits);
        let is_unchanged = source.bits == target.bits
            && arms.len() == target.variants.len()
            && (0..).zip(&arms).all(is_own_tag);
        if is_unchanged {
            Op::Copy(source.bits.into())
        } else {
            Op::Branch { bits: source.bits, arms }
        }
        .into()
    }

    /// Reports the changes that need no plan, and returns the renames that lack their hint.
    fn report_variants(&mut self, choice: &MatchedEnum<'a, '_>) -> Vec<(usize, usize)> {
        let MatchedEnum { place, enums: Matched { new, old, .. }, matching } = choice;
        if matching.is_reordered() {
            self.findings.compatible(
                Rule::VariantsReordered,
                place,
                "its variants are in another order".into(),
            );
        }
        if new.bits != old.bits {
            self.findings.compatible(
                Rule::EncodingChanged,
                place,
                format!("its index goes from {} to {} bits", old.bits, new.bits),
            );
        }
        let fields = |variant: &Variant| Canonical(&*variant.record.fields).to_string();
        let is_alike = |new: &Variant, old: &Variant| fields(new) == fields(old);
        for lineage in &matching.lineages {
            let place = place.part(lineage.item);
            self.findings.naming(Rule::VariantRenamed, &place, matching, lineage, is_alike);
        }
        let renames = matching.likely_renames(|added, removed| {
            added.index == removed.index
                && is_alike(added.item, removed.item)
                && choice.replacement(removed).is_none()
        });
        for &(added, removed) in &renames {
            self.findings.unhinted_rename(
                Rule::VariantRenamed,
                &place.part(&new.variants[added]),
                &new.variants[added],
                &old.variants[removed],
            );
        }
        renames
    }

    fn added_variant(
        &mut self,
        context: &LayerContext<'_>,
        choice: &MatchedEnum<'a, '_>,
        lineage: &Lineage<'a, Variant>,
    ) -> Ops {
        let (place, old) = (choice.place.part(lineage.item), choice.enums.old);
        if self.is_in_key {
            return self.left_out(Rule::VariantAdded, &place, "added");
        } else if let Some((index, current)) = choice.fallback(lineage) {
            let fallback = &old.variants[index].record;
            self.findings.compatible(
                Rule::VariantAdded,
                &place,
                format!("added; old peers get `{}`", fallback.name),
            );
            let record = MatchedRecord::record(
                place,
                &Matched { new: &*lineage.item.record, between: Vec::new(), old: &**fallback },
            );
            return tag(old, index).then(self.substitute(&record, current));
        }
        let own = lineage
            .revisions()
            .find_map(|it| it.outside)
            .or_else(|| choice.enums.hint_sources().find_map(|it| it.outside));
        let policy = match own.or(context.outside) {
            Some(Outside::Refuse) if self.may_refuse => {
                Some(OutsidePolicy::Refuse(context.place.name.as_str().into()))
            }
            Some(Outside::Default) => Some(OutsidePolicy::Default),
            _ => None,
        };
        let refuse = if self.may_refuse { ", or `outside = \"refuse\"`" } else { "" };
        let remedy = format!(
            "add `fallback = \"{}\"` or another variant that old peers know{refuse}",
            old.variants[0].record.name
        );
        self.findings.hinted(policy.is_some(), Rule::VariantAdded, &place, "added".into(), remedy);
        policy.map(|policy| Op::Fail(policy).into()).unwrap_or_default()
    }

    fn removed_variant(&mut self, choice: &MatchedEnum<'a, '_>, index: usize) -> Ops {
        let (new, removed) = (choice.enums.new, &choice.enums.old.variants[index]);
        let place = choice.place.removed_part(removed);
        if self.is_in_key {
            return self.left_out(Rule::VariantRemoved, &place, "removed");
        }
        let lineage = choice.matching.removed.iter().find(|lineage| lineage.index == index);
        let Some(index) = lineage.and_then(|lineage| choice.replacement(lineage)) else {
            let (name, first) = (&removed.record.name, &new.variants[0].record.name);
            let remedy = format!(
                "add `removed = {{ {name} = \"{first}\" }}` to `{}`, or name another variant there",
                new.name
            );
            self.findings.breaking(Rule::VariantRemoved, &place, "removed".into(), remedy);
            return Ops::default();
        };
        let replacement = &new.variants[index];
        self.findings.compatible(
            Rule::VariantRemoved,
            &place,
            format!("removed; an old peer's becomes `{}`", replacement.record.name),
        );
        let record = MatchedRecord::record(
            place,
            &Matched { new: &*replacement.record, between: Vec::new(), old: &*removed.record },
        );
        tag(new, index).then(self.substitute(&record, replacement))
    }

    fn left_out(&mut self, rule: Rule, place: &Place, what: &str) -> Ops {
        self.findings.compatible(rule, place, format!("{what}; as a key, its entry is left out"));
        Op::Fail(OutsidePolicy::Default).into()
    }

    /// Fills the fields of `target` from another variant's, by name and then from defaults.
    fn substitute(&mut self, record: &MatchedRecord<'a>, target: &'a Variant) -> Ops {
        let was_set = mem::replace(&mut self.findings.only_breaking, true);
        let ops = self.fields(record, RecordMode::Substitute(&target.record.fields));
        self.findings.only_breaking = was_set;
        ops
    }
}

fn tag(choice: &Enum, index: usize) -> Ops {
    Op::Put { code: index as u64, bits: choice.bits }.into()
}
