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

    fn key(&mut self, context: LayerContext<'_>, keys: &Matched<'a, Type>) -> Ops {
        let was_in_key = mem::replace(&mut self.is_in_key, true);
        let ops = self.layer(context, keys);
        self.is_in_key = was_in_key;
        ops
    }

    /// `None` unless one version has a list, and the other a set.
    pub(super) fn list_and_set(
        &mut self,
        context: &LayerContext<'_>,
        matched: &Matched<'a, Type>,
    ) -> Option<Ops> {
        let parts = |ty: &'a Type| match &ty.kind {
            Kind::List { item, max } => Some((&**item, *max, false)),
            Kind::Map(set) if set.is_set => Some((&set.key, set.max, true)),
            _ => None,
        };
        let ((_, new_max, is_new_set), (_, old_max, is_old_set)) =
            (parts(matched.new)?, parts(matched.old)?);
        let items =
            matched.try_map(|it| Some(parts(it)?.0)).filter(|_| is_new_set != is_old_set)?;
        let (new, old) = (describe(&matched.new.kind), describe(&matched.old.kind));
        let what = format!("goes from {old} to {new}, and the set leaves out what is repeated");
        let policy = self.policy(context, Rule::TypeConverted, what, false);
        let item = self.layer(context.without_defaults(), &items);
        let skip_item = Ops::skip(self.direction.source(items.new, items.old));
        let (from, to) = self.direction.order(new_max, old_max);
        if self.direction.source(is_new_set, is_old_set) {
            return Some(Op::List { from, to, policy, item, skip_item }.into());
        }
        let (max, (value, skip_value)) = (Recoding { from, to, policy }, Default::default());
        let rekeying = Rekeying { max, key: item, value, skip_key: skip_item, skip_value };
        Some(Op::Map(Box::new(rekeying)).into())
    }

    pub(super) fn map(&mut self, context: &LayerContext<'_>, maps: &Matched<'a, Map>) -> Ops {
        let (source, target) = self.direction.order(maps.new, maps.old);
        let value = self.layer(context.without_defaults(), &maps.map(|it| &it.value));
        let mut policy = self.length_policy(context, maps.old.max, maps.new.max);

        // An entry is left out rather than moved to the nearest key.
        let key_context =
            LayerContext { outside: Some(Outside::Default), ..context.without_defaults() };
        let key = self.key(key_context, &maps.map(|it| &it.key));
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
