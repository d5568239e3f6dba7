//! Writes an expression as the type that its field has.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::mem;

use super::operands::{Division, Operand, Term, values};
use super::{Compiler, Result, find, find_field, mistake};
use crate::bits::mask;
use crate::expression::{Expr, Operator};
use crate::tree::Data;
use crate::versions::compute::{IntTerm, Output, Path};
use crate::versions::lineage::Matched;
use crate::versions::op::{Integer, Op, Ops};
use crate::versions::plan::describe::describe;
use crate::versions::plan::layer::LayerContext;
use crate::{Enum, Field, Kind, Outside, Type, Value, fewest_bits};

fn constant(ops: impl Into<Ops>) -> Output {
    Output::Ops(Path::default(), ops.into())
}

fn tag(code: usize, bits: u8) -> Output {
    constant(Op::Put { code: code as u64, bits })
}

fn division_for(kind: &Kind) -> Division {
    let keeps_fractions = matches!(kind, Kind::Float(_) | Kind::Angle { .. } | Kind::Duration(_));
    if keeps_fractions { Division::Exact } else { Division::Truncating }
}

/// `None` if `kind` is not a number's.
fn number_output(term: Term, kind: &Kind) -> Option<Output> {
    Some(match kind {
        Kind::Float(float) => Output::Float(term.float(), *float),
        Kind::Angle { bits } => Output::Angle(term.float(), *bits),
        Kind::Duration(duration) => {
            let nanos = term.float().with(Operator::Multiply, 1e9);
            let steps = Term::Float(nanos.with(Operator::Divide, duration.step_nanos as f64));
            Output::Int(steps.rounded(), Integer::steps(*duration))
        }
        Kind::Tick => Output::Int(term.rounded(), Integer::Varint),
        Kind::Enum(choice) if choice.is_plain() => {
            let position = IntTerm::Nearest(Box::new(term.rounded()), values(choice));
            Output::Int(position, Integer::unsigned(choice.bits))
        }
        Kind::Struct(flags) if flags.is_flags => {
            let bits = flags.fields.len() as u8;
            Output::Int(
                term.rounded().with(Operator::BitAnd, mask(bits).into()),
                Integer::unsigned(bits),
            )
        }
        _ => Output::Int(term.rounded(), Integer::of(kind)?),
    })
}

/// Whether a value of `from` becomes one of `to` as it would in a field that both versions have.
fn is_translated(from: &Kind, to: &Kind) -> bool {
    let is_wrapped = matches!(to, Kind::Optional(_) | Kind::List { .. });
    let is_unwrapped = matches!(from, Kind::Optional(_) | Kind::List { .. });
    mem::discriminant(from) == mem::discriminant(to) || is_wrapped && is_unwrapped
}

impl<'a> Compiler<'_, 'a> {
    /// `default` is that of the field being written, if this is all of it.
    pub(super) fn output(
        &mut self,
        expr: &'a Expr,
        ty: &'a Type,
        default: Option<&Value>,
    ) -> Result<Output> {
        self.spend(1)?;
        let is_variant = |name: &str| !self.is_known(name);
        match (expr, &ty.kind) {
            (Expr::If(_) | Expr::Match(..), _) => {
                let choice =
                    self.choice(expr, &mut |compiler, body| compiler.output(body, ty, default))?;
                Ok(Output::Choice(Box::new(choice)))
            }
            (Expr::Name(name), Kind::Optional(_)) if name == "None" => Ok(tag(0, 1)),
            (Expr::Record(name, members), Kind::Optional(item))
                if name == "Some" && members.len() == 1 =>
            {
                self.present(&members[0].1, item)
            }
            (Expr::Text(_) | Expr::Array(_) | Expr::Record(..), Kind::Optional(item)) => {
                self.present(expr, item)
            }
            (Expr::Name(name), Kind::Optional(item)) if is_variant(name) => {
                self.present(expr, item)
            }
            (Expr::Name(name), Kind::Enum(choice))
                if is_variant(name) && is_capital(name, choice) =>
            {
                self.variant_output(choice, name, &[])
            }
            (Expr::Record(name, members), Kind::Enum(choice)) => {
                self.variant_output(choice, name, members)
            }
            (Expr::Record(_, members), Kind::Struct(record)) => {
                self.members(members, &record.fields, &describe(&ty.kind)).map(Output::Sequence)
            }
            (Expr::Binary(operator, _), Kind::Int128 { signed: false })
                if operator.is_bitwise() =>
            {
                Ok(Output::Int(self.bits(expr)?, Integer::Wide { signed: true }))
            }
            (Expr::Array(items), _) => self.array(items, ty),
            (Expr::Text(text), _) => match Value::from_tree(&Data::Text(text.clone()).into(), ty) {
                Ok(value) => Ok(constant(Ops::put(value, ty))),
                Err(error) => {
                    mistake(format!("the string does not fit: {error}"), "write one that does")
                }
            },
            _ => {
                let operand = self.operand(expr, division_for(&ty.innermost().kind))?;
                self.store(operand, ty, default)
            }
        }
    }

    fn present(&mut self, expr: &'a Expr, item: &'a Type) -> Result<Output> {
        Ok(Output::Sequence(vec![tag(1, 1), self.output(expr, item, None)?]))
    }

    fn store(
        &mut self,
        operand: Operand<'a>,
        ty: &'a Type,
        default: Option<&Value>,
    ) -> Result<Output> {
        match (&operand, &ty.kind) {
            (Operand::Stored(path, from), to) if is_translated(&from.kind, to) => {
                Ok(Output::Ops(path.clone(), self.translate(from, ty, default)))
            }
            (_, Kind::Optional(item)) => {
                Ok(Output::Sequence(vec![tag(1, 1), self.store(operand, item, None)?]))
            }
            (_, Kind::Bool) => match operand.truth() {
                Some(truth) => Ok(Output::Int(truth, Integer::unsigned(1))),
                None => operand.unwanted("`bool`"),
            },
            (_, kind) => match operand.term().and_then(|term| number_output(term, kind)) {
                Some(output) => Ok(output),
                None => operand.unwanted(&describe(kind)),
            },
        }
    }

    /// Plans a value as if it were the same field in both versions, with `outside = "clamp"`.
    fn translate(&mut self, from: &'a Type, to: &'a Type, default: Option<&Value>) -> Ops {
        let planner = &mut *self.planner;
        let (new, old) = planner.direction.order(from, to);
        let (new_default, old_default) = planner.direction.order(None, default.cloned());
        let context = LayerContext {
            place: self.place,
            outside: Some(Outside::Clamp),
            new_default,
            old_default,
        };
        let was_set = mem::replace(&mut planner.findings.only_breaking, true);
        let ops = planner.whole_type(context, &Matched { new, between: Vec::new(), old });
        planner.findings.only_breaking = was_set;
        ops
    }

    fn variant_output(
        &mut self,
        choice: &'a Enum,
        name: &str,
        members: &'a [(String, Expr)],
    ) -> Result<Output> {
        let names = choice.variants.iter().map(|it| it.record.name.as_str());
        let position = find(name, names, &format!("the enum `{}`", choice.name), "variant")?;
        let mut parts =
            self.members(members, &choice.variants[position].record.fields, &format!("`{name}`"))?;
        parts.insert(0, tag(position, choice.bits));
        Ok(Output::Sequence(parts))
    }

    /// A field that is left out takes its default, or is empty.
    fn members(
        &mut self,
        members: &'a [(String, Expr)],
        fields: &'a [Field],
        owner: &str,
    ) -> Result<Vec<Output>> {
        self.spend(fields.len())?;
        let mut given = vec![None; fields.len()];
        for (name, expr) in members {
            if given[find_field(name, fields, owner)?].replace(expr).is_some() {
                return mistake(format!("`{name}` is given twice"), "remove one of them");
            }
        }
        let part = |(field, expr): (&'a Field, Option<&'a Expr>)| {
            let can_be_empty =
                matches!(field.ty.kind, Kind::Optional(_) | Kind::List { .. } | Kind::Map(_));
            match expr {
                Some(expr) => self.output(expr, &field.ty, field.default.as_ref()),
                None if field.default.is_some() || can_be_empty => {
                    Ok(constant(Ops::put(field.stand_in(), &field.ty)))
                }
                None => mistake(format!("{owner} also needs `{}`", field.name), "give it a value"),
            }
        };
        fields.iter().zip(given).map(part).collect()
    }

    fn array(&mut self, items: &'a [Expr], ty: &'a Type) -> Result<Output> {
        let (count, described) = (items.len(), describe(&ty.kind));
        let mut parts = Vec::new();
        match &ty.kind {
            Kind::Array { item, len } | Kind::List { item, max: len } => {
                let is_list = matches!(ty.kind, Kind::List { .. });
                if count > *len as usize || count < *len as usize && !is_list {
                    return mistake(
                        format!("{count} items do not fit {described} of {len}"),
                        "change their number",
                    );
                }
                parts.extend(is_list.then(|| tag(count, fewest_bits((*len).into()))));
                for expr in items {
                    parts.push(self.output(expr, item, None)?);
                }
            }
            &Kind::Vector { len, component } if count == usize::from(len) => {
                for expr in items {
                    parts.push(Output::Float(
                        self.number(expr, Division::Exact)?.float(),
                        component,
                    ));
                }
            }
            // What else is written as an array can only be a constant.
            _ => {
                let value =
                    literals(items).and_then(|data| Value::from_tree(&data.into(), ty).ok());
                let Some(value) = value else {
                    let what = format!("an array of {count} stands where {described} is needed");
                    return mistake(what, "write a value of that type");
                };
                parts.push(constant(Ops::put(value, ty)));
            }
        }
        Ok(Output::Sequence(parts))
    }
}

/// Whether an unknown name is more likely meant as a variant than as a field.
fn is_capital(name: &str, choice: &Enum) -> bool {
    name.starts_with(char::is_uppercase) || choice.variants.iter().any(|it| it.record.name == name)
}

/// The JSON form of an array of literals.
fn literals(items: &[Expr]) -> Option<Data> {
    let literal = |expr: &Expr| match expr {
        Expr::Bool(value) => Some(Data::Bool(*value)),
        Expr::Number(number) => Some((*number).into()),
        Expr::Text(text) | Expr::Name(text) => Some(Data::Text(text.to_string())),
        Expr::Array(items) => literals(items),
        _ => None,
    };
    items.iter().map(|it| literal(it).map(Into::into)).collect::<Option<_>>().map(Data::List)
}
