//! Plans one field's value, layer by layer.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::{format, vec};

use super::fields::{Owner, Purpose};
use super::findings::{Place, RAISE_OLDEST};
use super::{Planner, Way};
use crate::versions::Rule;
use crate::versions::lineage::Both;
use crate::versions::step::{Blob, Integer, Misfit, Step, Steps};
use crate::{Float, GENERATION_BITS, Kind, Outside, Type, Value};

/// What a layer of a field's type knows about the field.
#[derive(Clone)]
pub(super) struct Context<'c> {
    pub(super) place: &'c Place,
    /// The nearest `outside` among the layers around this one.
    pub(super) outside: Option<Outside>,
    /// This layer's part of the field's default, in the new and in the old version.
    defaults: [Option<Value>; 2],
}

impl<'c> Context<'c> {
    pub(super) fn new(
        place: &'c Place,
        new_default: Option<Value>,
        old_default: Option<Value>,
    ) -> Self {
        Self { place, outside: None, defaults: [new_default, old_default] }
    }

    /// The context one layer further in, for the versions whose layer `is_entered`.
    fn inner(&self, is_entered: [bool; 2]) -> Self {
        let defaults = [0, 1].map(|side| match &self.defaults[side] {
            Some(Value::List(items)) if is_entered[side] => items.last().cloned(),
            Some(Value::Optional(value)) if is_entered[side] => value.as_deref().cloned(),
            default => default.clone(),
        });
        Self { defaults, ..*self }
    }
}

fn item_of(ty: &Type) -> Option<&Type> {
    match &ty.kind {
        Kind::Array { item, .. } | Kind::List { item, .. } => Some(item),
        _ => None,
    }
}

fn required(ty: &Type) -> &Type {
    if let Kind::Optional(item) = &ty.kind { item } else { ty }
}

/// Whether a step of this field, rather than of a field inside it, can ask for the default.
fn wants_default(steps: &Steps) -> bool {
    steps.0.iter().any(|step| match step {
        Step::Integer(parts) => matches!(parts.2, Misfit::Default),
        Step::Float(parts) => matches!(parts.2, Misfit::Default),
        Step::Blob { misfit, .. } | Step::Fail(misfit) => matches!(misfit, Misfit::Default),
        Step::List { misfit, item, .. } => matches!(misfit, Misfit::Default) || wants_default(item),
        Step::Branch { arms, .. } => arms.iter().any(wants_default),
        Step::Repeat(_, steps) => wants_default(steps),
        _ => false,
    })
}

impl<'a> Planner<'a> {
    /// Plans a field's whole type, with the way out that `outside = "default"` takes.
    pub(super) fn whole_type(&mut self, context: Context<'_>, both: &Both<'a, Type>) -> Steps {
        let steps = self.layer(context.clone(), both);
        if !wants_default(&steps) {
            return steps;
        }
        let (source, target) = self.way.order(both.new, both.old);
        let Some(default) = self.default(&context, both, &steps) else {
            let what =
                "has `outside = \"default\"`, but no default that both versions can hold".into();
            self.findings.breaking(
                Rule::RangeChanged,
                context.place,
                what,
                "add a `default` that fits both",
            );
            return Steps::default();
        };
        Step::OrElse(steps, Steps::skip(source).then(Steps::put(default, target))).into()
    }

    /// A layer's default in the target, which `steps` translate into. The new version's comes first.
    fn default(
        &self,
        context: &Context<'_>,
        both: &Both<'a, Type>,
        steps: &Steps,
    ) -> Option<Value> {
        let (source, target) = self.way.order(both.new, both.old);
        let convert = |value: &Option<Value>| steps.convert(value.as_ref()?, source, target);
        let [new, old] = &context.defaults;
        match self.way {
            Way::Down => convert(new).or_else(|| old.clone()),
            Way::Up => new.clone().or_else(|| convert(old)),
        }
    }

    /// Reports a change that lets one version hold more than the other, and says how to cope.
    fn misfit(&mut self, context: &Context<'_>, rule: Rule, what: String) -> Misfit {
        let misfit = match context.outside {
            Some(Outside::Clamp) => Some(Misfit::Clamp),
            Some(Outside::Default) => Some(Misfit::Default),
            Some(Outside::Refuse) if self.may_refuse => {
                Some(Misfit::Refuse(context.place.name.as_str().into()))
            }
            _ => None,
        };
        let remedy = if self.may_refuse {
            "add `outside = \"clamp\"`, `\"default\"` or `\"refuse\"`, for a value that the other version cannot hold"
        } else {
            "add `outside = \"clamp\"` or `\"default\"`; entities, inputs and table data cannot be refused"
        };
        self.findings.hinted(misfit.is_some(), rule, context.place, what, remedy);
        misfit.unwrap_or(Misfit::Clamp)
    }

    fn length_misfit(&mut self, context: &Context<'_>, old: u32, new: u32) -> Misfit {
        if old == new {
            return Misfit::Clamp;
        }
        self.misfit(
            context,
            Rule::LengthChanged,
            format!("its length limit goes from {old} to {new}"),
        )
    }

    fn layer(&mut self, mut context: Context<'_>, both: &Both<'a, Type>) -> Steps {
        context.outside = context.outside.or_else(|| both.hinting().find_map(|it| it.outside));
        let (new, old) = (&both.new.kind, &both.old.kind);
        if let (Some(new), Some(old)) = (Integer::of(new), Integer::of(old)) {
            return self.integer(&context, new, old);
        }
        if let (Some((form, new)), Some((old_form, old))) = (Blob::of(new), Blob::of(old))
            && form == old_form
        {
            let (from, to) = self.way.order(new, old);
            return Step::Blob { form, from, to, misfit: self.length_misfit(&context, old, new) }
                .into();
        }
        self.composite(&context, both).or_else(|| self.scalar(&context, new, old)).unwrap_or_else(
            || {
                let what = format!("goes from {} to {}", describe(old), describe(new));
                let remedy =
                    format!("remove it and add a field of another name, or {RAISE_OLDEST}");
                self.findings.breaking(Rule::TypeChanged, context.place, what, remedy);
                Steps::default()
            },
        )
    }

    fn composite(&mut self, context: &Context<'_>, both: &Both<'a, Type>) -> Option<Steps> {
        Some(match (&both.new.kind, &both.old.kind) {
            (Kind::Optional(_), _) | (_, Kind::Optional(_)) => self.optional(context, both),
            (Kind::Struct(record), Kind::Struct(_)) => {
                let records = both.try_map(|it| {
                    if let Kind::Struct(record) = &it.kind { Some(&**record) } else { None }
                })?;
                self.fields(&Owner::record(Place::of(record), &records), Purpose::Whole)
            }
            (Kind::Enum(_), Kind::Enum(_)) => self.variants(
                context,
                &both.try_map(|it| {
                    if let Kind::Enum(choice) = &it.kind { Some(&**choice) } else { None }
                })?,
            ),
            (&Kind::Array { len: new, .. }, &Kind::Array { len: old, .. }) => {
                self.array(context, &both.try_map(item_of)?, new, old)
            }
            (&Kind::List { max: new, .. }, &Kind::List { max: old, .. }) => {
                let items = both.try_map(item_of)?;
                let (from, to) = self.way.order(new, old);
                let skip_item = Steps::skip(self.way.order(items.new, items.old).0);
                let item = self.layer(context.inner([true; 2]), &items);
                Step::List {
                    from,
                    to,
                    misfit: self.length_misfit(context, old, new),
                    item,
                    skip_item,
                }
                .into()
            }
            _ => return None,
        })
    }

    fn optional(&mut self, context: &Context<'_>, both: &Both<'a, Type>) -> Steps {
        let is_optional = [both.new, both.old].map(|it| matches!(it.kind, Kind::Optional(_)));
        let (inner, items) = (context.inner(is_optional), both.map(required));
        let item = self.layer(inner.clone(), &items);
        let flag = |code| Steps::from(Step::Put { code, bits: 1 });
        let what = String::from(if is_optional[0] { "is now optional" } else { "is now required" });
        match self.way.order(is_optional[0], is_optional[1]) {
            (true, true) => {
                Step::Branch { bits: 1, arms: vec![flag(0), flag(1).then(item)] }.into()
            }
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
                let absent =
                    default.map(|value| Steps::put(value, self.way.order(items.new, items.old).1));
                Step::Branch { bits: 1, arms: vec![absent.unwrap_or_default(), item] }.into()
            }
            (false, _) => flag(1).then(item),
        }
    }

    fn array(
        &mut self,
        context: &Context<'_>,
        items: &Both<'a, Type>,
        new: u32,
        old: u32,
    ) -> Steps {
        let item = self.layer(context.inner([true; 2]), items);
        let ((from, to), (source, target)) =
            (self.way.order(new, old), self.way.order(items.new, items.old));
        let mut steps = item
            .clone()
            .repeated(from.min(to))
            .then(Steps::skip(source).repeated(from.saturating_sub(to)));
        // A further item is the default's item in that place, or its last if the default is shorter.
        for index in from as usize..to as usize {
            let defaults = context.defaults.each_ref().map(|default| match default {
                Some(Value::List(items)) => items.get(index).or(items.last()).cloned(),
                _ => None,
            });
            let default = self.default(&Context { defaults, ..*context }, items, &item);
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
            steps = steps.then(Steps::put(default, target));
        }
        steps
    }

    fn integer(&mut self, context: &Context<'_>, new: Integer, old: Integer) -> Steps {
        let ((old_min, old_max), (min, max)) = (old.range(), new.range());
        let misfit = match (new, old) {
            _ if (old_min, old_max) != (min, max) => self.misfit(
                context,
                Rule::RangeChanged,
                format!("goes from {old_min}..={old_max} to {min}..={max}"),
            ),
            (Integer::Fixed(new), Integer::Fixed(old))
                if new.is_twos_complement() == old.is_twos_complement() =>
            {
                return Step::Copy(new.bits().into()).into();
            }
            (Integer::Varint, Integer::Varint) | (Integer::Svarint, Integer::Svarint) => {
                Misfit::Clamp
            }
            _ => {
                self.findings.compatible(
                    Rule::EncodingChanged,
                    context.place,
                    "writes the same range in another way".into(),
                );
                Misfit::Clamp
            }
        };
        let (from, to) = self.way.order(new, old);
        Step::Integer(Box::new((from, to, misfit))).into()
    }

    fn float(&mut self, context: &Context<'_>, new: Float, old: Float) -> Steps {
        if new == old {
            return Step::Copy(new.bits().into()).into();
        }
        let what = format!("goes from {} to {}", describe_float(old), describe_float(new));
        let misfit = if new.grid.is_some() && old.grid.is_some() && new.range() == old.range() {
            self.findings.compatible(Rule::EncodingChanged, context.place, what);
            Misfit::Clamp
        } else {
            self.misfit(context, Rule::RangeChanged, what)
        };
        let (from, to) = self.way.order(new, old);
        Step::Float(Box::new((from, to, misfit))).into()
    }

    /// Plans a type whose only option is its `bits`, of which it takes `width(bits)` in all.
    fn by_bits(
        &mut self,
        place: &Place,
        (new, old): (u8, u8),
        width: fn(u8) -> u8,
        step: fn(u8, u8) -> Step,
    ) -> Steps {
        if new == old {
            return Step::Copy(width(new).into()).into();
        }
        self.findings.compatible(
            Rule::EncodingChanged,
            place,
            format!("`bits` goes from {old} to {new}"),
        );
        let (from, to) = self.way.order(new, old);
        step(from, to).into()
    }

    fn scalar(&mut self, context: &Context<'_>, new: &Kind, old: &Kind) -> Option<Steps> {
        let (way, place, schemas) = (self.way, context.place, self.schemas);
        let target = way.order(schemas.new, schemas.old).1;
        Some(match (new, old) {
            (Kind::Bool, Kind::Bool) => Step::Copy(1).into(),
            (Kind::Tick, Kind::Tick) => self.integer(context, Integer::Varint, Integer::Varint),
            (Kind::Float(new), Kind::Float(old)) => self.float(context, *new, *old),
            (
                Kind::Vector { len, component: new },
                Kind::Vector { len: old_len, component: old },
            ) if len == old_len => self.float(context, *new, *old).repeated((*len).into()),
            (&Kind::Angle { bits: new }, &Kind::Angle { bits: old }) => {
                self.by_bits(place, (new, old), |bits| bits, |from, to| Step::Angle { from, to })
            }
            (&Kind::Quat { bits: new }, &Kind::Quat { bits: old }) => self.by_bits(
                place,
                (new, old),
                |bits| 2 + 3 * bits,
                |from, to| Step::Quat { from, to },
            ),
            (&Kind::Normal { bits: new }, &Kind::Normal { bits: old }) => self.by_bits(
                place,
                (new, old),
                |bits| 2 * bits,
                |from, to| Step::Normal { from, to },
            ),
            (
                Kind::Ref { entity, slot_bits: new },
                Kind::Ref { entity: old_entity, slot_bits: old },
            ) => {
                let renamed = entity.as_deref().map(|name| self.entity_names.get(name).copied());
                let (from, to) = (renamed == old_entity.as_deref().map(Some))
                    .then_some(way.order(*new, *old))?;
                Step::Handle {
                    from,
                    to,
                    stamp_bits: GENERATION_BITS,
                    capacity: target.max_entities,
                }
                .into()
            }
            (
                Kind::Entry { table, index_bits: new, stamp_bits },
                Kind::Entry { table: old_table, index_bits: old, .. },
            ) => {
                let (from, to) = (self.table_names.get(&**table) == Some(&&**old_table))
                    .then_some(way.order(*new, *old))?;
                let capacity =
                    target.tables.iter().find(|it| it.name == *way.order(table, old_table).1)?.max;
                Step::Handle { from, to, stamp_bits: *stamp_bits, capacity }.into()
            }
            _ => return None,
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
