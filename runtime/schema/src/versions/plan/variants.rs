//! Plans an enum: which variant of the target each variant of the source becomes.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::mem;

use super::fields::{Owner, Purpose};
use super::findings::Place;
use super::types::Context;
use super::{Planner, Way};
use crate::canonical::Canonical;
use crate::versions::Rule;
use crate::versions::lineage::{Both, Line, Matching};
use crate::versions::step::{Misfit, Step, Steps};
use crate::{Enum, Outside, Variant};

/// An enum as each version has it.
struct Choice<'a, 'b> {
    place: Place,
    enums: &'b Both<'a, Enum>,
    matching: Matching<'a, Variant>,
}

impl<'a> Choice<'a, '_> {
    /// The line of the variant that has or had this name, and whether the new version has it.
    fn line(&self, name: &str) -> Option<(&Line<'a, Variant>, bool)> {
        let lines = || self.matching.lines.iter();
        let kept = lines()
            .find(|it| it.item.record.name == name)
            .or_else(|| lines().find(|it| it.was_called(name)));
        let removed = || self.matching.removed.iter().find(|it| it.was_called(name));
        kept.map(|line| (line, true)).or_else(|| Some((removed()?, false)))
    }

    /// Follows an added variant's fallbacks to a position in the old version, with today's form of it.
    fn fallback(&self, added: &Line<'a, Variant>) -> Option<(usize, &'a Variant)> {
        let mut line = added;
        for _ in &self.matching.lines {
            let is_kept;
            (line, is_kept) = self.line(line.forms().find_map(|it| it.fallback.as_deref())?)?;
            if let Some(old) = if is_kept { line.other } else { Some(line.index) } {
                return Some((old, line.item));
            }
        }
        None
    }

    /// Follows a removed variant's replacements to a position in the new version.
    fn replacement(&self, removed: &Line<'a, Variant>) -> Option<usize> {
        let hints = || self.enums.hinting().flat_map(|it| &it.removed);
        let mut name = &hints().find(|(old, _)| removed.was_called(old))?.1;
        for _ in hints() {
            match self.line(name) {
                Some((line, true)) => return Some(line.index),
                _ => name = &hints().find(|(old, _)| old == name)?.1,
            }
        }
        None
    }
}

impl<'a> Planner<'a> {
    pub(super) fn variants(&mut self, context: &Context<'_>, enums: &Both<'a, Enum>) -> Steps {
        let matching = Matching::new(&enums.map(|it| &it.variants[..]));
        let choice = Choice { place: Place::new(&enums.new.name, enums.new.span), enums, matching };
        let renames = self.report_variants(&choice);

        let (source, target) = self.way.order(enums.new, enums.old);
        let mut arms = Vec::new();
        for index in 0..source.variants.len() {
            let matching = &choice.matching;
            let line = if self.way == Way::Down { Some(index) } else { matching.new_index[index] }
                .map(|new| &matching.lines[new]);
            arms.push(match line.map(|line| (line, line.other.zip(matching.both(line)))) {
                Some((line, Some((old, both)))) => {
                    let owner =
                        Owner::record(choice.place.part(both.new), &both.map(|it| &*it.record));
                    tag(target, self.way.order(line.index, old).1)
                        .then(self.fields(&owner, Purpose::Whole))
                }
                _ if renames.iter().any(|&(new, old)| self.way.order(new, old).0 == index) => {
                    Steps::default()
                }
                Some((line, None)) => self.added_variant(context, &choice, line),
                None => self.removed_variant(&choice, index),
            });
        }

        let is_own_tag = |(index, arm): (u64, &Steps)| matches!(arm.0[..], [Step::Put { code, bits }] if code == index && bits == source.bits);
        let is_unchanged = source.bits == target.bits
            && arms.len() == target.variants.len()
            && (0..).zip(&arms).all(is_own_tag);
        if is_unchanged {
            Step::Copy(source.bits.into())
        } else {
            Step::Branch { bits: source.bits, arms }
        }
        .into()
    }

    /// Reports the changes that need no plan, and returns the renames that lack their hint.
    fn report_variants(&mut self, choice: &Choice<'a, '_>) -> Vec<(usize, usize)> {
        let Choice { place, enums: Both { new, old, .. }, matching } = choice;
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
        for line in &matching.lines {
            let place = place.part(line.item);
            self.findings.naming(Rule::VariantRenamed, &place, matching, line, is_alike);
        }
        let renames = matching.look_alikes(|added, removed| {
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
        context: &Context<'_>,
        choice: &Choice<'a, '_>,
        line: &Line<'a, Variant>,
    ) -> Steps {
        let (place, old) = (choice.place.part(line.item), choice.enums.old);
        if let Some((index, today)) = choice.fallback(line) {
            let fallback = &old.variants[index].record;
            self.findings.compatible(
                Rule::VariantAdded,
                &place,
                format!("added; old peers get `{}`", fallback.name),
            );
            let owner = Owner::record(
                place,
                &Both { new: &*line.item.record, between: Vec::new(), old: &**fallback },
            );
            return tag(old, index).then(self.substitute(&owner, today));
        }
        let own = line
            .forms()
            .find_map(|it| it.outside)
            .or_else(|| choice.enums.hinting().find_map(|it| it.outside));
        let misfit = match own.or(context.outside) {
            Some(Outside::Refuse) if self.may_refuse => {
                Some(Misfit::Refuse(context.place.name.as_str().into()))
            }
            Some(Outside::Default) => Some(Misfit::Default),
            _ => None,
        };
        let refuse = if self.may_refuse { ", or `outside = \"refuse\"`" } else { "" };
        let remedy = format!(
            "add `fallback = \"{}\"` or another variant that old peers know{refuse}",
            old.variants[0].record.name
        );
        self.findings.hinted(misfit.is_some(), Rule::VariantAdded, &place, "added".into(), remedy);
        misfit.map(|misfit| Step::Fail(misfit).into()).unwrap_or_default()
    }

    fn removed_variant(&mut self, choice: &Choice<'a, '_>, index: usize) -> Steps {
        let (new, removed) = (choice.enums.new, &choice.enums.old.variants[index]);
        let place = choice.place.lost_part(removed);
        let line = choice.matching.removed.iter().find(|line| line.index == index);
        let Some(index) = line.and_then(|line| choice.replacement(line)) else {
            let (name, first) = (&removed.record.name, &new.variants[0].record.name);
            let remedy = format!(
                "add `removed = {{ {name} = \"{first}\" }}` to `{}`, or name another variant there",
                new.name
            );
            self.findings.breaking(Rule::VariantRemoved, &place, "removed".into(), remedy);
            return Steps::default();
        };
        let replacement = &new.variants[index];
        self.findings.compatible(
            Rule::VariantRemoved,
            &place,
            format!("removed; an old peer's becomes `{}`", replacement.record.name),
        );
        let owner = Owner::record(
            place,
            &Both { new: &*replacement.record, between: Vec::new(), old: &*removed.record },
        );
        tag(new, index).then(self.substitute(&owner, replacement))
    }

    /// Fills the fields of `target` from another variant's, by name and then from defaults.
    fn substitute(&mut self, owner: &Owner<'a>, target: &'a Variant) -> Steps {
        let was_set = mem::replace(&mut self.findings.only_breaking, true);
        let steps = self.fields(owner, Purpose::Substitute(&target.record.fields));
        self.findings.only_breaking = was_set;
        steps
    }
}

fn tag(choice: &Enum, index: usize) -> Steps {
    Step::Put { code: index as u64, bits: choice.bits }.into()
}
