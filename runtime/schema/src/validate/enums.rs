//! Enums, their variants and their fallbacks.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::Validator;
use super::complexity::Complexity;
use super::names::{self, Namespace, OldNames};
use super::properties::{Properties, describe, text};
use crate::tree::{Data, Node, Span};
use crate::{Enum, Variant, fewest_bits, keys, quoted, rust_names};

/// Each variant's position, by name.
type Positions<'a> = BTreeMap<&'a str, usize>;

/// The variants' values so far.
#[derive(Default)]
struct Values<'a> {
    taken: BTreeMap<i128, &'a str>,
    next: i128,
}

impl<'a> Validator<'a> {
    pub(super) fn read_enum(
        &mut self,
        name: &str,
        span: Span,
        properties: &Properties<'a>,
    ) -> Option<(Enum, Complexity)> {
        let list = properties.node("variants")?;
        let nodes = properties.items("variants");
        if nodes.is_empty() {
            let message = "an enum with no variants has no value to send";
            return self.reporter.fail(list.span, message, "add a variant");
        }
        let (mut namespace, mut old_names) =
            (Namespace::new(rust_names::escaped), OldNames::default());
        let (mut variants, mut complexities, mut fallbacks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut positions, mut values) = (Positions::new(), Values::default());
        let outer = self.reporter.subject.clone();
        for node in nodes {
            self.enter_member(&outer, node);
            let variant = Properties::read(node, node.span, &keys::VARIANT, &mut self.reporter);
            let Some((name, variant)) = variant.and_then(|it| Some((it.text("name")?, it))) else {
                continue;
            };
            let span = variant.value_span("name");
            if names::check_identifier(name, span, &mut self.reporter) {
                namespace.claim(name, span, &mut self.reporter);
            }
            old_names.read(name, &variant, &mut self.reporter);
            let value = self.read_value(name, &variant, &mut values);
            positions.insert(name, fallbacks.len());
            fallbacks.push((name, variant.node("fallback")));
            if let Some((record, complexity)) = self.read_record(name, span, &variant, &keys::FIELD)
            {
                let fallback = variant.text("fallback").map(String::from);
                variants.push(Variant {
                    value,
                    record: Arc::new(record),
                    fallback,
                    outside: variant.outside(),
                });
                complexities.push(Complexity {
                    refusal: refusal(&variant).or(complexity.refusal),
                    ..complexity
                });
            }
        }
        self.reporter.subject = outer;
        self.check_fallbacks(&fallbacks, &positions);
        let mut removed = Vec::new();
        for pair in self.read_removed(properties, positions.keys().copied(), &mut old_names) {
            if let Some(position) = self.variant_named(&pair.value, &positions) {
                removed.push((pair.key.clone(), fallbacks[position].0.into()));
            }
        }
        let bits = self.index_bits(properties, nodes.len())?;
        let complexity = Complexity::one_of(&complexities, bits);
        let (doc, outside, derives) =
            (properties.doc(), properties.outside(), properties.texts("derive"));
        let choice =
            Enum { name: name.into(), doc, span, bits, variants, removed, outside, derives };
        (choice.variants.len() == nodes.len()).then(|| {
            (
                choice,
                Complexity { refusal: refusal(properties).or(complexity.refusal), ..complexity },
            )
        })
    }

    fn read_value(&mut self, name: &'a str, variant: &Properties, values: &mut Values<'a>) -> i128 {
        let span = variant.value_span(if variant.has("value") { "value" } else { "name" });
        let value = match variant.node("value") {
            None => values.next,
            Some(&Node { data: Data::Int(value), .. }) => value,
            Some(node) => {
                let message = format!("`value` must be a whole number, not {}", describe(node));
                self.reporter.error(span, message, "write it without a fraction");
                values.next
            }
        };
        if let Some(other) = values.taken.insert(value, name) {
            let message =
                format!("{} and {} both have the value {value}", quoted(other), quoted(name));
            self.reporter.error(span, message, "give one of them another `value`");
        }
        let fits = |value: &i128| i64::try_from(*value).is_ok();
        let has_negative = values.taken.keys().next().is_some_and(|least| *least < 0);
        let greatest = values.taken.keys().next_back().copied().unwrap_or(value);
        if !(fits(&value) && fits(&greatest)) && (has_negative || u64::try_from(value).is_err()) {
            let message = "the values of an enum must all fit `i64`, or all fit `u64`";
            self.reporter.error(span, message, "use a smaller `value`");
        }
        values.next = value.saturating_add(1);
        value
    }

    fn index_bits(&mut self, properties: &Properties, variants: usize) -> Option<u8> {
        let fewest = fewest_bits(variants as u64 - 1);
        let bits = properties.int("bits").map_or(fewest, |bits| bits as u8);
        if bits < fewest {
            let message = format!("{variants} variants do not fit `bits = {bits}`");
            let help = format!("raise it to {fewest}, or remove it");
            return self.reporter.fail(properties.value_span("bits"), message, help);
        }
        Some(bits)
    }

    fn variant_named(&mut self, node: &Node, positions: &Positions) -> Option<usize> {
        let advice = "name one of this enum's variants";
        let Some(name) = text(node) else {
            let message = format!("expected a variant's name, not {}", describe(node));
            return self.reporter.fail(node.span, message, advice);
        };
        positions.get(name).copied().or_else(|| {
            let help = self.reporter.suggest(name, positions.keys().copied(), advice);
            self.reporter.fail(node.span, format!("there is no variant {}", quoted(name)), help)
        })
    }

    fn check_fallbacks(&mut self, variants: &[(&str, Option<&Node>)], positions: &Positions) {
        let next: Vec<_> =
            variants.iter().map(|(_, node)| self.variant_named((*node)?, positions)).collect();
        // Each walk marks the variants that it visits. Meeting its own mark again means a cycle.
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
            self.reporter.error(span, message, "fall back on a variant that older versions have");
        }
    }
}

fn refusal(properties: &Properties) -> Option<Span> {
    properties.node("outside").map(|node| node.span)
}
