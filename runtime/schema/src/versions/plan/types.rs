//! Plans one field's value, layer by layer.

use alloc::string::String;
use alloc::{format, vec};

use super::describe::describe;
use super::findings::{Place, RAISE_OLDEST};
use super::layer::LayerContext;
use super::record::{MatchedRecord, RecordMode};
use super::{Direction, Planner};
use crate::versions::lineage::Matched;
use crate::versions::op::{Blob, Op, Ops, OutsidePolicy};
use crate::versions::{Rule, WarningKind};
use crate::{Kind, Outside, Type, Value};

pub(super) fn item_of(ty: &Type) -> Option<&Type> {
    match &ty.kind {
        Kind::Array { item, .. } | Kind::List { item, .. } => Some(item),
        _ => None,
    }
}

pub(super) fn required(ty: &Type) -> &Type {
    if let Kind::Optional(item) = &ty.kind { item } else { ty }
}

/// Whether an op of this field, rather than of a field inside it, can ask for the default.
fn wants_default(ops: &Ops) -> bool {
    let asks = |policy: &OutsidePolicy| matches!(policy, OutsidePolicy::Default);
    ops.0.iter().any(|op| match op {
        Op::Integer(recoding) => asks(&recoding.policy),
        Op::Float(recoding) => asks(&recoding.policy),
        Op::IntegerToFloat(recoding) => asks(&recoding.policy),
        Op::FloatToInteger(recoding) => asks(&recoding.policy),
        Op::Duration(recoding) => asks(&recoding.policy),
        Op::Blob { policy, .. } | Op::Fail(policy) => asks(policy),
        Op::List { policy, item, .. } | Op::First { policy, item, .. } => {
            asks(policy) || wants_default(item)
        }
        Op::Map(map) => asks(&map.max.policy) || wants_default(&map.value),
        Op::Branch { arms, .. } => arms.iter().any(wants_default),
        Op::Repeat(_, ops) => wants_default(ops),
        _ => false,
    })
}

impl<'a> Planner<'a> {
    /// Plans a field's whole type, with the fallback to its default for `outside = "default"`.
    pub(super) fn whole_type(
        &mut self,
        context: LayerContext<'_>,
        matched: &Matched<'a, Type>,
    ) -> Ops {
        let ops = self.layer(context.clone(), matched);
        if !wants_default(&ops) {
            return ops;
        }
        let (source, target) = self.direction.order(matched.new, matched.old);
        let empty = matches!(target.kind, Kind::Map(_)).then(|| Value::nearest_zero(target));
        let Some(default) = self.default(&context, matched, &ops).or(empty) else {
            let what =
                "has `outside = \"default\"`, but no default that both versions can hold".into();
            self.findings.breaking(
                Rule::RangeChanged,
                context.place,
                what,
                "add a `default` that fits both",
            );
            return Ops::default();
        };
        Op::OrElse(ops, Ops::skip(source).then(Ops::put(default, target))).into()
    }

    /// A layer's default in the target, which `ops` translate into. The new version's comes first.
    pub(super) fn default(
        &self,
        context: &LayerContext<'_>,
        matched: &Matched<'a, Type>,
        ops: &Ops,
    ) -> Option<Value> {
        let (source, target) = self.direction.order(matched.new, matched.old);
        let convert = |value: &Option<Value>| ops.convert(value.as_ref()?, source, target);
        let (new, old) = (&context.new_default, &context.old_default);
        match self.direction {
            Direction::Downgrade => convert(new).or_else(|| old.clone()),
            Direction::Upgrade => new.clone().or_else(|| convert(old)),
        }
    }

    /// Reports a change that lets one version hold more than the other, and returns what to do with
    /// a value that does not fit. `can_overflow` says whether the source has such values.
    pub(super) fn policy(
        &mut self,
        context: &LayerContext<'_>,
        rule: Rule,
        what: String,
        can_overflow: bool,
    ) -> OutsidePolicy {
        let policy = match context.outside {
            Some(Outside::Clamp) => Some(OutsidePolicy::Clamp),
            Some(Outside::Default) => Some(OutsidePolicy::Default),
            Some(Outside::Refuse) if self.may_refuse => {
                Some(OutsidePolicy::Refuse(context.place.name.as_str().into()))
            }
            _ => None,
        };
        let remedy = if self.may_refuse {
            "add `outside = \"clamp\"`, `\"default\"` or `\"refuse\"`, for a value that the other version cannot hold"
        } else {
            "add `outside = \"clamp\"` or `\"default\"`; entities, inputs and table data cannot be refused"
        };
        if can_overflow && matches!(policy, Some(OutsidePolicy::Clamp)) {
            let version = self.direction.target("new", "old");
            let what =
                format!("different values will be clamped into one for the {version} version");
            let remedy = format!(
                "give it an expression in `{}`: one that scales it, or its name alone if clamping is meant",
                self.direction.key()
            );
            self.findings.warn(WarningKind::Clamped, context.place, what, remedy);
        }
        self.findings.hinted(policy.is_some(), rule, context.place, what, remedy);
        policy.unwrap_or(OutsidePolicy::Clamp)
    }

    pub(super) fn length_policy(
        &mut self,
        context: &LayerContext<'_>,
        old: u32,
        new: u32,
    ) -> OutsidePolicy {
        if old == new {
            return OutsidePolicy::Clamp;
        }
        let (from, to) = self.direction.order(new, old);
        let what = format!("its length limit goes from {old} to {new}");
        self.policy(context, Rule::LengthChanged, what, from > to)
    }

    pub(super) fn layer(
        &mut self,
        mut context: LayerContext<'_>,
        matched: &Matched<'a, Type>,
    ) -> Ops {
        context.outside =
            context.outside.or_else(|| matched.hint_sources().find_map(|it| it.outside));
        let (new, old) = (&matched.new.kind, &matched.old.kind);
        if let (Some((blob, new)), Some((old_blob, old))) = (Blob::of(new), Blob::of(old))
            && blob == old_blob
        {
            let (from, to) = self.direction.order(new, old);
            return Op::Blob { blob, from, to, policy: self.length_policy(&context, old, new) }
                .into();
        }
        self.list_and_set(&context, matched)
            .or_else(|| self.one_and_list(&context, matched))
            .or_else(|| self.composite(&context, matched))
            .or_else(|| self.scalar(&context, new, old))
            .unwrap_or_else(|| {
                let what = format!("goes from {} to {}", describe(old), describe(new));
                let remedy = format!(
                    "convert it both ways, with `upgrade = {{ {0} = \"...\" }}` and `downgrade = {{ {0} = \
                     \"...\" }}`, or {RAISE_OLDEST}",
                    context.place.member()
                );
                self.findings.breaking(Rule::TypeChanged, context.place, what, remedy);
                Ops::default()
            })
    }

    fn composite(
        &mut self,
        context: &LayerContext<'_>,
        matched: &Matched<'a, Type>,
    ) -> Option<Ops> {
        Some(match (&matched.new.kind, &matched.old.kind) {
            (Kind::Optional(_), _) | (_, Kind::Optional(_)) => self.optional(context, matched),
            (Kind::Struct(record), Kind::Struct(_)) => {
                let records = matched.try_map(|it| {
                    if let Kind::Struct(record) = &it.kind { Some(&**record) } else { None }
                })?;
                self.fields(&MatchedRecord::record(Place::of(record), &records), RecordMode::Whole)
            }
            (Kind::Enum(_), Kind::Enum(_)) => self.variants(
                context,
                &matched.try_map(|it| {
                    if let Kind::Enum(choice) = &it.kind { Some(&**choice) } else { None }
                })?,
            ),
            (&Kind::Array { len: new, .. }, &Kind::Array { len: old, .. }) => {
                self.array(context, &matched.try_map(item_of)?, new, old)
            }
            (&Kind::List { max: new, .. }, &Kind::List { max: old, .. }) => {
                let items = matched.try_map(item_of)?;
                let (from, to) = self.direction.order(new, old);
                let skip_item = Ops::skip(self.direction.source(items.new, items.old));
                let item = self.layer(context.for_item(None), &items);
                Op::List {
                    from,
                    to,
                    policy: self.length_policy(context, old, new),
                    item,
                    skip_item,
                }
                .into()
            }
            (Kind::Map(new), Kind::Map(old)) if new.is_set == old.is_set => {
                let maps = matched
                    .try_map(|it| if let Kind::Map(map) = &it.kind { Some(&**map) } else { None });
                self.map(context, &maps?)
            }
            _ => return None,
        })
    }

    fn optional(&mut self, context: &LayerContext<'_>, matched: &Matched<'a, Type>) -> Ops {
        let [is_new_optional, is_old_optional] =
            [matched.new, matched.old].map(|it| matches!(it.kind, Kind::Optional(_)));
        let (inner, items) = (context.inside_optional(), matched.map(required));
        let item = self.layer(inner.clone(), &items);
        let flag = |code| Ops::from(Op::Put { code, bits: 1 });
        let what =
            String::from(if is_new_optional { "is now optional" } else { "is now required" });
        match self.direction.order(is_new_optional, is_old_optional) {
            (true, true) => Op::Branch { bits: 1, arms: vec![flag(0), flag(1).then(item)] }.into(),
            (true, false) => {
                let default = self.default(&inner, &items, &item);
                let remedy = "add a `default`, for where the value is absent but required";
                self.findings.hinted(
                    default.is_some(),
                    Rule::OptionalChanged,
                    context.place,
                    what,
                    remedy,
                );
                let absent = default
                    .map(|value| Ops::put(value, self.direction.target(items.new, items.old)));
                Op::Branch { bits: 1, arms: vec![absent.unwrap_or_default(), item] }.into()
            }
            (false, _) => flag(1).then(item),
        }
    }

    fn array(
        &mut self,
        context: &LayerContext<'_>,
        items: &Matched<'a, Type>,
        new: u32,
        old: u32,
    ) -> Ops {
        let item = self.layer(context.for_item(None), items);
        let ((from, to), (source, target)) =
            (self.direction.order(new, old), self.direction.order(items.new, items.old));
        let mut ops = item
            .clone()
            .repeated(from.min(to))
            .then(Ops::skip(source).repeated(from.saturating_sub(to)));
        // A further item is the default's item in that place, or its last if the default is shorter.
        for index in from as usize..to as usize {
            let default = self.default(&context.for_item(Some(index)), items, &item);
            let (what, remedy) = (
                format!("goes from {old} to {new} items"),
                "add a `default`, which fills the longer array",
            );
            self.findings.hinted(
                default.is_some(),
                Rule::ArrayLengthChanged,
                context.place,
                what,
                remedy,
            );
            let Some(default) = default else { break };
            ops = ops.then(Ops::put(default, target));
        }
        ops
    }
}
