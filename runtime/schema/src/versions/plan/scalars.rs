//! Plans a value that holds no other: a number, a rotation or a handle.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use super::Planner;
use super::describe::describe_float;
use super::findings::Place;
use super::layer::LayerContext;
use crate::versions::Rule;
use crate::versions::op::{Integer, Op, Ops, OutsidePolicy, Recoding};
use crate::{Duration, Float, GENERATION_BITS, Kind, Table, Value};

/// Whether the first range holds a number that the second does not.
fn exceeds<T: PartialOrd>(from: (T, T), to: (T, T)) -> bool {
    from.0 < to.0 || from.1 > to.1
}

fn describe_range(integer: Integer) -> String {
    match (integer, integer.range()) {
        (Integer::Wide { signed }, _) => if signed { "any i128" } else { "any u128" }.into(),
        (_, (min, max)) => format!("{min}..={max}"),
    }
}

impl Planner<'_> {
    fn integer(&mut self, context: &LayerContext<'_>, new: Integer, old: Integer) -> Ops {
        let (from, to) = self.direction.order(new, old);
        let policy = match (new, old) {
            _ if new.range() != old.range() => {
                let what = format!("goes from {} to {}", describe_range(old), describe_range(new));
                self.policy(context, Rule::RangeChanged, what, exceeds(from.range(), to.range()))
            }
            (Integer::Wide { .. }, _) => return Op::Copy(128).into(),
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
        Op::Integer(Box::new(Recoding { from, to, policy })).into()
    }

    /// One version has `int`, and the other `float`.
    fn integer_and_float(
        &mut self,
        context: &LayerContext<'_>,
        int: Integer,
        float: Float,
        is_new_float: bool,
    ) -> Ops {
        let names = [describe_range(int), describe_float(float)];
        let [old, new] = [!is_new_float, is_new_float].map(|it| &names[usize::from(it)]);
        let what = format!("goes from {old} to {new}");
        let int_range = (int.range().0 as f64, int.range().1 as f64);
        let is_from_float = self.direction.source(is_new_float, !is_new_float);
        let policy = if int_range == float.range() {
            self.findings.compatible(Rule::TypeConverted, context.place, what);
            OutsidePolicy::Clamp
        } else {
            let (from, to) =
                if is_from_float { (float.range(), int_range) } else { (int_range, float.range()) };
            self.policy(context, Rule::TypeConverted, what, exceeds(from, to))
        };
        if is_from_float {
            Op::FloatToInteger(Box::new(Recoding { from: float, to: int, policy })).into()
        } else {
            Op::IntegerToFloat(Box::new(Recoding { from: int, to: float, policy })).into()
        }
    }

    fn duration(&mut self, context: &LayerContext<'_>, new: Duration, old: Duration) -> Ops {
        if new == old {
            return self.integer(context, Integer::steps(new), Integer::steps(old));
        }
        let (from, to) = self.direction.order(new, old);
        let longest = |it: Duration| Integer::steps(it).range().1 * i128::from(it.step_nanos);
        let name = |it: Duration| match it.max_steps {
            Some(max) => {
                format!("up to {} s in steps of {}", it.seconds(max.into()), it.seconds(1))
            }
            None => format!("any time in steps of {} s", it.seconds(1)),
        };
        let what = format!("goes from {} to {}", name(old), name(new));
        let is_unbounded = new.max_steps.or(old.max_steps).is_none();
        let policy = if is_unbounded || longest(new) == longest(old) {
            self.findings.compatible(Rule::EncodingChanged, context.place, what);
            OutsidePolicy::Clamp
        } else {
            self.policy(context, Rule::RangeChanged, what, longest(from) > longest(to))
        };
        Op::Duration(Box::new(Recoding { from, to, policy })).into()
    }

    /// A `vec2` has the x and the y of a `vec3`, whose z is its default's or else nearest zero.
    fn vector(&mut self, context: &LayerContext<'_>, new: (u8, Float), old: (u8, Float)) -> Ops {
        let ((from_len, from), (to_len, to)) = self.direction.order(new, old);
        let shared = self.float(context, new.1, old.1).repeated(from_len.min(to_len).into());
        if from_len == to_len {
            return shared;
        }
        let what = format!("goes from `vec{}` to `vec{}`", old.0, new.0);
        self.findings.compatible(Rule::TypeConverted, context.place, what);
        if from_len > to_len {
            return shared.then(Op::Skip(from.bits().into()));
        }
        let component = Kind::Float(to).into();
        let z = match self.direction.target(&context.new_default, &context.old_default) {
            Some(Value::List(default)) => default.get(2).cloned(),
            _ => None,
        };
        shared.then(Ops::put(z.unwrap_or_else(|| Value::nearest_zero(&component)), &component))
    }

    /// A handle whose index the target cannot hold becomes one that names nothing. In a release in
    /// between, only the width of the index limits it.
    fn handle(&self, new_bits: u8, old_bits: u8, stamp_bits: u8, capacity: Option<u32>) -> Ops {
        let (from, to) = self.direction.order(new_bits, old_bits);
        let capacity = capacity.unwrap_or(u32::MAX).min(1 << to);
        Op::Handle { from, to, stamp_bits, capacity }.into()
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
            let (from, to) = self.direction.order(new, old);
            self.policy(context, Rule::RangeChanged, what, exceeds(from.range(), to.range()))
        };
        let (from, to) = self.direction.order(new, old);
        Op::Float(Box::new(Recoding { from, to, policy })).into()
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

    pub(super) fn scalar(
        &mut self,
        context: &LayerContext<'_>,
        new: &Kind,
        old: &Kind,
    ) -> Option<Ops> {
        let (direction, place) = (self.direction, context.place);
        let target = direction.target(self.schemas.new, self.schemas.old);
        match (Integer::of(new), new, Integer::of(old), old) {
            // Neither holds the other, and no wider integer is at hand to pass them through.
            (_, Kind::Int128 { signed }, _, Kind::Int128 { signed: was }) if signed != was => {
                return None;
            }
            (Some(new), _, Some(old), _) => return Some(self.integer(context, new, old)),
            (Some(int), _, _, &Kind::Float(float)) | (_, &Kind::Float(float), Some(int), _) => {
                return Some(self.integer_and_float(
                    context,
                    int,
                    float,
                    matches!(new, Kind::Float(_)),
                ));
            }
            _ => {}
        }
        Some(match (new, old) {
            (Kind::Duration(new), Kind::Duration(old)) => self.duration(context, *new, *old),
            (Kind::Bool, Kind::Bool) => Op::Copy(1).into(),
            (Kind::Tick, Kind::Tick) => self.integer(context, Integer::Varint, Integer::Varint),
            (Kind::Float(new), Kind::Float(old)) => self.float(context, *new, *old),
            (
                Kind::Vector { len, component: new },
                Kind::Vector { len: old_len, component: old },
            ) => self.vector(context, (*len, *new), (*old_len, *old)),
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
                match (entity, old_entity) {
                    (Some(new), Some(old)) => {
                        self.entities.is_same(new, old, self.is_staged).then_some(())?
                    }
                    (None, None) => {}
                    _ => {
                        let what = "names one kind of entity in only one version, where a handle of \
                                    another kind resolves to `None`";
                        self.findings.compatible(Rule::TypeConverted, place, what.into());
                    }
                }
                self.handle(*new, *old, GENERATION_BITS, Some(target.max_entities))
            }
            (
                Kind::Entry { table, index_bits: new, stamp_bits },
                Kind::Entry { table: old_table, index_bits: old, .. },
            ) => {
                self.tables.is_same(table, old_table, self.is_staged).then_some(())?;
                let name = direction.target(table, old_table);
                let is_it = |it: &&Table| {
                    it.name == *name || self.is_staged && self.tables.is_same(&it.name, name, true)
                };
                self.handle(
                    *new,
                    *old,
                    *stamp_bits,
                    target.tables.iter().find(is_it).map(|it| it.max),
                )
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
                | Kind::Int128 { .. }
                | Kind::Duration(_)
                | Kind::Map(_)
                | Kind::Tick,
                _,
            ) => return None,
        })
    }
}
