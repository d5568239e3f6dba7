//! Plans maps, and lists that the other version has as one value.

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::{format, vec};
use core::mem;

use super::Planner;
use super::describe::describe;
use super::layer::LayerContext;
use super::types::{item_of, required};
use crate::canonical::Canonical;
use crate::versions::Rule;
use crate::versions::lineage::Matched;
use crate::versions::op::{Integer, Op, Ops, OutsidePolicy, Recoding, Rekeying};
use crate::{Kind, Map, Outside, Type, fewest_bits};

/// Whether a list of `item` can stand for `one`.
fn is_same_sort(item: &Type, one: &Type) -> bool {
    let is_number = |kind: &Kind| Integer::of(kind).is_some() || matches!(kind, Kind::Float(_));
    let (item, one) = (&required(item).kind, &required(one).kind);
    mem::discriminant(item) == mem::discriminant(one) || is_number(item) && is_number(one)
}

impl<'a> Planner<'a> {
    /// `None` unless one version has a list, and the other one of its items or an optional.
    pub(super) fn one_and_list(
        &mut self,
        context: &LayerContext<'_>,
        matched: &Matched<'a, Type>,
    ) -> Option<Ops> {
        let is_list = |ty: &Type| matches!(ty.kind, Kind::List { .. });
        let is_new_list = is_list(matched.new);
        let (list, one) =
            if is_new_list { (matched.new, matched.old) } else { (matched.old, matched.new) };
        let Kind::List { item, max } = &list.kind else { return None };
        if is_list(required(one)) || !is_same_sort(item, one) {
            return None;
        }
        let items = matched.map(|it| item_of(it).filter(|_| is_list(it)).unwrap_or(required(it)));
        let inner = context.for_first(is_new_list);
        let ops = self.layer(inner.clone(), &items);
        let (new, old) = (describe(&matched.new.kind), describe(&matched.old.kind));
        let (what, is_optional) =
            (format!("goes from {old} to {new}"), matches!(one.kind, Kind::Optional(_)));
        let put = |code, bits| Ops::from(Op::Put { code, bits });

        if !self.direction.source(is_new_list, !is_new_list) {
            let count = |code| put(code, fewest_bits((*max).into()));
            let present = count(1).then(ops);
            return Some(if is_optional {
                Op::Branch { bits: 1, arms: vec![count(0), present] }.into()
            } else {
                present
            });
        }
        let policy = if *max > 1 {
            self.policy(context, Rule::TypeConverted, what.clone(), true)
        } else {
            self.findings.compatible(Rule::TypeConverted, context.place, what.clone());
            OutsidePolicy::Clamp
        };
        let (empty, first) = if is_optional {
            (put(0, 1), put(1, 1).then(ops))
        } else {
            let default = self.default(&inner, &items, &ops);
            let remedy = "add a `default` that holds a value, for where the list is empty";
            let what = format!("{what}, which can be empty");
            let what = if is_new_list {
                what
            } else {
                "is now one value, which an empty list lacks".into()
            };
            self.findings.hinted(
                default.is_some(),
                Rule::TypeConverted,
                context.place,
                what,
                remedy,
            );
            (default.map(|value| Ops::put(value, one)).unwrap_or_default(), ops)
        };
        Some(
            Op::First { from: *max, policy, item: first, skip_item: Ops::skip(item), empty }.into(),
        )
    }

    pub(super) fn map(&mut self, context: &LayerContext<'_>, maps: &Matched<'a, Map>) -> Ops {
        let (source, target) = self.direction.order(maps.new, maps.old);
        let value = self.layer(context.without_defaults(), &maps.map(|it| &it.value));
        let mut policy = self.length_policy(context, maps.old.max, maps.new.max);

        // An entry is left out rather than moved to the nearest key.
        let key_context =
            LayerContext { outside: Some(Outside::Default), ..context.without_defaults() };
        let key = self.layer(key_context, &maps.map(|it| &it.key));
        let text = |map: &Map| Canonical(&map.key).to_string();
        if !key.is_identity() && text(source) != text(target) {
            let what =
                "its keys have another type; an entry whose key does not fit is left out".into();
            policy = self.policy(context, Rule::RangeChanged, what, false);
        }

        let (skip_key, skip_value) = (Ops::skip(&source.key), Ops::skip(&source.value));
        let (from, to) = (source.max, target.max);
        if key.is_identity() {
            let (item, skip_item) = (key.then(value), skip_key.then(skip_value));
            return Op::List { from, to, policy, item, skip_item }.into();
        }
        let max = Recoding { from, to, policy };
        Op::Map(Box::new(Rekeying { max, key, value, skip_key, skip_value })).into()
    }
}
