//! Plans one field's value, layer by layer.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::{format, vec};

use super::findings::{Place, RAISE_OLDEST};
use super::layer::LayerContext;
use super::record::{MatchedRecord, RecordMode};
use super::{Direction, Planner};
use crate::versions::Rule;
use crate::versions::lineage::Matched;
use crate::versions::op::{Blob, Conversion, Integer, Op, Ops, OutsidePolicy};
use crate::{Float, GENERATION_BITS, Kind, Outside, Type, Value};

fn item_of(ty: &Type) -> Option<&Type> {
    match &ty.kind {
        Kind::Array { item, .. } | Kind::List { item, .. } => Some(item),
        _ => None,
    }
}

fn required(ty: &Type) -> &Type {
    if let Kind::Optional(item) = &ty.kind { item } else { ty }
}

/// Whether an op of this field, rather than of a field inside it, can ask for the default.
fn wants_default(ops: &Ops) -> bool {
    ops.0.iter().any(|op| match op {
        Op::Integer(conversion) => matches!(conversion.policy, OutsidePolicy::Default),
        Op::Float(conversion) => matches!(conversion.policy, OutsidePolicy::Default),
        Op::Blob { policy, .. } | Op::Fail(policy) => matches!(policy, OutsidePolicy::Default),
        Op::List { policy, item, .. } => {
            matches!(policy, OutsidePolicy::Default) || wants_default(item)
        }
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
        let Some(default) = self.default(&context, matched, &ops) else {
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
    fn default(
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
    /// a value that does not fit.
    fn policy(&mut self, context: &LayerContext<'_>, rule: Rule, what: String) -> OutsidePolicy {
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
        self.findings.hinted(policy.is_some(), rule, context.place, what, remedy);
        policy.unwrap_or(OutsidePolicy::Clamp)
    }

    fn length_policy(&mut self, context: &LayerContext<'_>, old: u32, new: u32) -> OutsidePolicy {
        if old == new {
            return OutsidePolicy::Clamp;
        }
        self.policy(
            context,
            Rule::LengthChanged,
            format!("its length limit goes from {old} to {new}"),
        )
    }

    fn layer(&mut self, mut context: LayerContext<'_>, matched: &Matched<'a, Type>) -> Ops {
        context.outside =
            context.outside.or_else(|| matched.hint_sources().find_map(|it| it.outside));
        let (new, old) = (&matched.new.kind, &matched.old.kind);
        if let (Some(new), Some(old)) = (Integer::of(new), Integer::of(old)) {
            return self.integer(&context, new, old);
        }
        if let (Some((blob, new)), Some((old_blob, old))) = (Blob::of(new), Blob::of(old))
            && blob == old_blob
        {
            let (from, to) = self.direction.order(new, old);
            return Op::Blob { blob, from, to, policy: self.length_policy(&context, old, new) }
                .into();
        }
        self.composite(&context, matched)
            .or_else(|| self.scalar(&context, new, old))
            .unwrap_or_else(|| {
                let what = format!("goes from {} to {}", describe(old), describe(new));
                let remedy =
                    format!("remove it and add a field of another name, or {RAISE_OLDEST}");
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

    fn integer(&mut self, context: &LayerContext<'_>, new: Integer, old: Integer) -> Ops {
        let ((old_min, old_max), (min, max)) = (old.range(), new.range());
        let policy = match (new, old) {
            _ if (old_min, old_max) != (min, max) => self.policy(
                context,
                Rule::RangeChanged,
                format!("goes from {old_min}..={old_max} to {min}..={max}"),
            ),
            (Integer::Fixed(new), Integer::Fixed(old))
                if new.is_twos_complement() == old.is_twos_complement() =>
            {
                return Op::Copy(new.bits().into()).into();
            }
            (Integer::Varint, Integer::Varint) | (Integer::Svarint, Integer::Svarint) => {
                OutsidePolicy::Clamp
            }
            _ => {
                self.findings.compatible(
                    Rule::EncodingChanged,
                    context.place,
                    "writes the same range in another way".into(),
                );
                OutsidePolicy::Clamp
            }
        };
        let (from, to) = self.direction.order(new, old);
        Op::Integer(Box::new(Conversion { from, to, policy })).into()
    }

    fn float(&mut self, context: &LayerContext<'_>, new: Float, old: Float) -> Ops {
        if new == old {
            return Op::Copy(new.bits().into()).into();
        }
        let what = format!("goes from {} to {}", describe_float(old), describe_float(new));
        let policy = if new.grid.is_some() && old.grid.is_some() && new.range() == old.range() {
            self.findings.compatible(Rule::EncodingChanged, context.place, what);
            OutsidePolicy::Clamp
        } else {
            self.policy(context, Rule::RangeChanged, what)
        };
        let (from, to) = self.direction.order(new, old);
        Op::Float(Box::new(Conversion { from, to, policy })).into()
    }

    /// Plans a type whose only option is its `bits`, of which it takes `width(bits)` in all.
    fn by_bits(
        &mut self,
        place: &Place,
        new: u8,
        old: u8,
        width: fn(u8) -> u8,
        op: fn(u8, u8) -> Op,
    ) -> Ops {
        if new == old {
            return Op::Copy(width(new).into()).into();
        }
        self.findings.compatible(
            Rule::EncodingChanged,
            place,
            format!("`bits` goes from {old} to {new}"),
        );
        let (from, to) = self.direction.order(new, old);
        op(from, to).into()
    }

    fn scalar(&mut self, context: &LayerContext<'_>, new: &Kind, old: &Kind) -> Option<Ops> {
        let (direction, place, schemas) = (self.direction, context.place, self.schemas);
        let target = direction.target(schemas.new, schemas.old);
        Some(match (new, old) {
            (Kind::Bool, Kind::Bool) => Op::Copy(1).into(),
            (Kind::Tick, Kind::Tick) => self.integer(context, Integer::Varint, Integer::Varint),
            (Kind::Float(new), Kind::Float(old)) => self.float(context, *new, *old),
            (
                Kind::Vector { len, component: new },
                Kind::Vector { len: old_len, component: old },
            ) if len == old_len => self.float(context, *new, *old).repeated((*len).into()),
            (&Kind::Angle { bits: new }, &Kind::Angle { bits: old }) => {
                self.by_bits(place, new, old, |bits| bits, |from, to| Op::Angle { from, to })
            }
            (&Kind::Quat { bits: new }, &Kind::Quat { bits: old }) => {
                self.by_bits(place, new, old, |bits| 2 + 3 * bits, |from, to| Op::Quat { from, to })
            }
            (&Kind::Normal { bits: new }, &Kind::Normal { bits: old }) => {
                self.by_bits(place, new, old, |bits| 2 * bits, |from, to| Op::Normal { from, to })
            }
            (
                Kind::Ref { entity, slot_bits: new },
                Kind::Ref { entity: old_entity, slot_bits: old },
            ) => {
                let renamed = entity.as_deref().map(|name| self.entity_names.get(name).copied());
                let (from, to) = (renamed == old_entity.as_deref().map(Some))
                    .then_some(direction.order(*new, *old))?;
                Op::Handle { from, to, stamp_bits: GENERATION_BITS, capacity: target.max_entities }
                    .into()
            }
            (
                Kind::Entry { table, index_bits: new, stamp_bits },
                Kind::Entry { table: old_table, index_bits: old, .. },
            ) => {
                let (from, to) = (self.table_names.get(&**table) == Some(&&**old_table))
                    .then_some(direction.order(*new, *old))?;
                let capacity = target
                    .tables
                    .iter()
                    .find(|it| it.name == *direction.target(table, old_table))?
                    .max;
                Op::Handle { from, to, stamp_bits: *stamp_bits, capacity }.into()
            }
            // Every kind is named, so that a new one is not reported as changed into itself.
            (
                Kind::Bool
                | Kind::Int(_)
                | Kind::Varint
                | Kind::Svarint
                | Kind::Float(_)
                | Kind::Angle { .. }
                | Kind::Vector { .. }
                | Kind::Quat { .. }
                | Kind::Normal { .. }
                | Kind::String { .. }
                | Kind::Bytes { .. }
                | Kind::CString { .. }
                | Kind::Bits { .. }
                | Kind::Struct(_)
                | Kind::Enum(_)
                | Kind::Array { .. }
                | Kind::List { .. }
                | Kind::Optional(_)
                | Kind::Ref { .. }
                | Kind::Entry { .. }
                | Kind::Tick,
                _,
            ) => return None,
        })
    }
}

fn describe_float(float: Float) -> String {
    let (name, number): (_, fn(f64) -> String) = if float.double {
        ("f64", |it| format!("{it}"))
    } else {
        ("f32", |it| format!("{}", it as f32))
    };
    match float.grid {
        Some(grid) => {
            format!("{name} {}..={} in steps of {}", number(grid.min), number(grid.max), grid.step)
        }
        None if float.allow_nan => format!("any {name}"),
        None => format!("a finite {name}"),
    }
}

fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "`bool`".into(),
        Kind::Int(_) | Kind::Varint | Kind::Svarint => "an integer".into(),
        Kind::Float(_) => "a float".into(),
        Kind::Angle { .. } => "`angle`".into(),
        Kind::Vector { len, .. } => format!("`vec{len}`"),
        Kind::Quat { .. } => "`quat`".into(),
        Kind::Normal { .. } => "`normal`".into(),
        Kind::String { .. } => "`string`".into(),
        Kind::Bytes { .. } => "`bytes`".into(),
        Kind::CString { .. } => "`cstring`".into(),
        Kind::Bits { varint_prefix: false, .. } => "`bits`".into(),
        Kind::Bits { .. } => "`bits` with a varint prefix".into(),
        Kind::Struct(record) => format!("the struct `{}`", record.name),
        Kind::Enum(choice) => format!("the enum `{}`", choice.name),
        Kind::Array { .. } => "an array".into(),
        Kind::List { .. } => "a list".into(),
        Kind::Optional(_) => "an optional".into(),
        Kind::Ref { entity: None, .. } => "`ref`".into(),
        Kind::Ref { entity: Some(entity), .. } => format!("`ref<{entity}>`"),
        Kind::Entry { table, .. } => format!("`entry<{table}>`"),
        Kind::Tick => "`tick`".into(),
    }
}
