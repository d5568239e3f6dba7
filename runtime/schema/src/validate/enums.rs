//! Enums, their variants and their fallbacks.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::Validator;
use super::bulk::Bulk;
use super::entries::{Entries, describe, text};
use super::names::{self, OldNames, Scope};
use crate::tree::{Node, Span};
use crate::{Enum, Variant, fewest_bits, keys, quoted};

/// Each variant's position, by name.
type Positions<'a> = BTreeMap<&'a str, usize>;

impl<'a> Validator<'a> {
    pub(super) fn read_enum(
        &mut self,
        name: &str,
        span: Span,
        entries: &Entries<'a>,
    ) -> Option<(Enum, Bulk)> {
        let list = entries.node("variants")?;
        let nodes = entries.items("variants");
        if nodes.is_empty() {
            let message = "an enum with no variants has no value to send";
            return self.report.fail(list.span, message, "add a variant");
        }
        let (mut scope, mut old_names) = (Scope::new(names::escaped), OldNames::default());
        let (mut variants, mut bulks, mut fallbacks) = (Vec::new(), Vec::new(), Vec::new());
        let mut positions = Positions::new();
        let outer = self.report.owner.clone();
        for node in nodes {
            self.enter_member(&outer, node);
            let variant = Entries::read(node, node.span, &keys::VARIANT, &mut self.report);
            let Some((name, variant)) = variant.and_then(|it| Some((it.text("name")?, it))) else {
                continue;
            };
            let span = variant.value_span("name");
            if names::check_identifier(name, span, &mut self.report) {
                scope.claim(name, span, &mut self.report);
            }
            old_names.read(name, &variant, &mut self.report);
            positions.insert(name, fallbacks.len());
            fallbacks.push((name, variant.node("fallback")));
            if let Some((record, bulk)) = self.read_record(name, span, &variant, &keys::FIELD) {
                let fallback = variant.text("fallback").map(String::from);
                variants.push(Variant {
                    record: Arc::new(record),
                    fallback,
                    outside: variant.outside(),
                });
                bulks.push(Bulk { refusal: refusal(&variant).or(bulk.refusal), ..bulk });
            }
        }
        self.report.owner = outer;
        self.check_fallbacks(&fallbacks, &positions);
        let mut removed = Vec::new();
        for pair in self.read_removed(entries, positions.keys().copied(), &mut old_names) {
            if let Some(position) = self.variant_named(&pair.value, &positions) {
                removed.push((pair.key.clone(), fallbacks[position].0.into()));
            }
        }
        let bits = self.index_bits(entries, nodes.len())?;
        let bulk = Bulk::one_of(&bulks, bits);
        let (doc, outside, derives) = (entries.doc(), entries.outside(), entries.texts("derive"));
        let choice =
            Enum { name: name.into(), doc, span, bits, variants, removed, outside, derives };
        (choice.variants.len() == nodes.len())
            .then(|| (choice, Bulk { refusal: refusal(entries).or(bulk.refusal), ..bulk }))
    }

    fn index_bits(&mut self, entries: &Entries, variants: usize) -> Option<u8> {
        let fewest = fewest_bits(variants as u64 - 1);
        let bits = entries.int("bits").map_or(fewest, |bits| bits as u8);
        if bits < fewest {
            let message = format!("{variants} variants do not fit `bits = {bits}`");
            let help = format!("raise it to {fewest}, or remove it");
            return self.report.fail(entries.value_span("bits"), message, help);
        }
        Some(bits)
    }

    fn variant_named(&mut self, node: &Node, positions: &Positions) -> Option<usize> {
        let advice = "name one of this enum's variants";
        let Some(name) = text(node) else {
            let message = format!("expected a variant's name, not {}", describe(node));
            return self.report.fail(node.span, message, advice);
        };
        positions.get(name).copied().or_else(|| {
            let help = self.report.suggest(name, positions.keys().copied(), advice);
            self.report.fail(node.span, format!("there is no variant {}", quoted(name)), help)
        })
    }

    fn check_fallbacks(&mut self, variants: &[(&str, Option<&Node>)], positions: &Positions) {
        let next: Vec<_> =
            variants.iter().map(|(_, node)| self.variant_named((*node)?, positions)).collect();
        // Each walk marks its way with its start, so meeting its own mark is a cycle.
        let mut marks = vec![None; variants.len()];
        for start in 0..variants.len() {
            let mut at = Some(start);
            while let Some(position) = at.filter(|&position| marks[position].is_none()) {
                marks[position] = Some(start);
                at = next[position];
            }
            let Some(first) = at.filter(|&position| marks[position] == Some(start)) else {
                continue;
            };
            let rest =
                core::iter::successors(next[first], |&at| next[at]).take_while(|&at| at != first);
            let cycle: Vec<_> = [first]
                .into_iter()
                .chain(rest)
                .chain([first])
                .map(|at| quoted(variants[at].0))
                .collect();
            let span = variants[first].1.map(|node| node.span).unwrap_or_default();
            let message = format!("the fallbacks form a cycle: {}", cycle.join(" -> "));
            self.report.error(span, message, "fall back on a variant that older versions have");
        }
    }
}

fn refusal(entries: &Entries) -> Option<Span> {
    entries.node("outside").map(|node| node.span)
}
