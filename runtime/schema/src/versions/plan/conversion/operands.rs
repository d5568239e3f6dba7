//! What an expression is, whatever is to be made of it.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;

use super::{Binding, Compiler, Result, find, find_field, mistake};
use crate::expression::{Expr, Function, Number, Operator};
use crate::validate::integer;
use crate::versions::compute::{Choice, FloatTerm, IntTerm, Item, Path};
use crate::versions::op::{Integer, encode};
use crate::versions::plan::describe::describe;
use crate::{Audience, Enum, Field, Int, Kind, Type, Value, fewest_bits};

#[derive(Clone)]
pub(super) enum Operand<'a> {
    Bool(IntTerm),
    Number(Term),
    /// A value of the source, still to be read.
    Stored(Path, &'a Type),
}

#[derive(Clone)]
pub(super) enum Term {
    Int(IntTerm),
    Float(FloatTerm),
}

/// What `/` does with two integers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Division {
    /// As in Rust.
    Truncating,
    /// The result is to be a float, so it keeps the fraction.
    Exact,
}

impl From<Number> for Term {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(value) => Self::Int(IntTerm::Constant(value)),
            Number::Float(value) => Self::Float(FloatTerm::Constant(value)),
        }
    }
}

impl Term {
    pub(super) fn float(self) -> FloatTerm {
        match self {
            Self::Int(IntTerm::Constant(value)) => FloatTerm::Constant(value as f64),
            Self::Int(term) => FloatTerm::Int(term),
            Self::Float(term) => term,
        }
    }

    pub(super) fn rounded(self) -> IntTerm {
        match self {
            Self::Int(term) => term,
            Self::Float(term) => IntTerm::Round(Box::new(term)),
        }
    }

    pub(super) fn compare(self, operator: Operator, right: Self) -> IntTerm {
        match (self, right) {
            (Self::Int(left), Self::Int(right)) => left.binary(operator, right),
            (left, right) => IntTerm::Compare(operator, Box::new([left.float(), right.float()])),
        }
    }
}

pub(super) fn values(choice: &Enum) -> Arc<[i128]> {
    choice.variants.iter().map(|variant| variant.value).collect()
}

/// Reads the length of a list or a map.
fn count(max: u32) -> Integer {
    Integer::Fixed(Int {
        signed: false,
        declared_bits: fewest_bits(max.into()),
        bounds: Some((0, max.into())),
    })
}

/// Reads the length of an array, which takes no bits.
fn fixed_count(len: u32) -> Integer {
    Integer::Fixed(Int { signed: false, declared_bits: 32, bounds: Some((len.into(), len.into())) })
}

impl Operand<'_> {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Bool(_) => "`bool`".into(),
            Self::Number(Term::Int(_)) => "an integer".into(),
            Self::Number(Term::Float(_)) => "a float".into(),
            Self::Stored(_, ty) => describe(&ty.kind),
        }
    }

    pub(super) fn truth(&self) -> Option<IntTerm> {
        match self {
            Self::Bool(term) => Some(term.clone()),
            Self::Stored(path, Type { kind: Kind::Bool, .. }) => {
                Some(IntTerm::Read(path.clone(), Integer::unsigned(1)))
            }
            _ => None,
        }
    }

    pub(super) fn term(&self) -> Option<Term> {
        let (path, kind) = match self {
            Self::Bool(_) => return None,
            Self::Number(term) => return Some(term.clone()),
            Self::Stored(path, ty) => (path.clone(), &ty.kind),
        };
        Some(match kind {
            Kind::Float(float) => Term::Float(FloatTerm::Read(path, *float)),
            Kind::Angle { bits } => Term::Float(FloatTerm::Angle(path, *bits)),
            Kind::Duration(duration) => {
                let steps = FloatTerm::Int(IntTerm::Read(path, Integer::steps(*duration)));
                let nanos = steps.with(Operator::Multiply, duration.step_nanos as f64);
                Term::Float(nanos.with(Operator::Divide, 1e9))
            }
            Kind::Tick => Term::Int(IntTerm::Read(path, Integer::Varint)),
            Kind::Enum(choice) if choice.is_plain() => {
                let index = IntTerm::Read(path, Integer::unsigned(choice.bits));
                Term::Int(IntTerm::Lookup(Box::new(index), values(choice)))
            }
            Kind::Struct(flags) if flags.is_flags => {
                Term::Int(IntTerm::Read(path, Integer::unsigned(flags.fields.len() as u8)))
            }
            _ => Term::Int(IntTerm::Read(path, Integer::of(kind)?)),
        })
    }

    pub(super) fn number(&self) -> Result<Term> {
        self.term().map_or_else(|| self.unwanted("a number"), Ok)
    }

    pub(super) fn unwanted<T>(&self, wanted: &str) -> Result<T> {
        let remedy = match self {
            _ if self.truth().is_some() => "choose with `if`, or write `as u8`",
            Self::Stored(_, Type { kind: Kind::Optional(_), .. }) => "take it apart with `match`",
            _ if wanted == "`bool`" => "compare it, as in `!= 0`",
            _ => "build the value with `match`, an index, a field or a literal",
        };
        mistake(format!("{} stands where {wanted} is needed", self.describe()), remedy)
    }
}

impl<'a> Compiler<'_, 'a> {
    pub(super) fn number(&mut self, expr: &'a Expr, division: Division) -> Result<Term> {
        self.operand(expr, division)?.number()
    }

    pub(super) fn truth(&mut self, expr: &'a Expr) -> Result<IntTerm> {
        let operand = self.operand(expr, Division::Truncating)?;
        operand.truth().map_or_else(|| operand.unwanted("`bool`"), Ok)
    }

    fn int(&mut self, expr: &'a Expr) -> Result<IntTerm> {
        match self.number(expr, Division::Truncating)? {
            Term::Int(term) => Ok(term),
            Term::Float(_) => {
                mistake("a float stands where an integer is needed", "write `as i64`")
            }
        }
    }

    /// An integer as the bits of a `u128`, so that none is lost to saturation.
    pub(super) fn bits(&mut self, expr: &'a Expr) -> Result<IntTerm> {
        if let Expr::Binary(operator, sides) = expr
            && operator.is_bitwise()
        {
            let sides = [self.bits(&sides[0])?, self.bits(&sides[1])?];
            return Ok(IntTerm::Bitwise(*operator, Box::new(sides)));
        }
        match self.operand(expr, Division::Truncating)? {
            Operand::Stored(path, Type { kind: Kind::Int128 { .. }, .. }) => {
                Ok(IntTerm::Read(path, Integer::Wide { signed: true }))
            }
            _ => self.int(expr),
        }
    }

    /// Whether `expr` is a `u128` of the source, or some of its bits.
    fn is_of_u128(&mut self, expr: &'a Expr) -> bool {
        match expr {
            Expr::Binary(operator, sides) => operator.is_bitwise() && self.is_of_u128(&sides[0]),
            Expr::Name(_) | Expr::Member(..) | Expr::Index(_) => matches!(
                self.operand(expr, Division::Truncating),
                Ok(Operand::Stored(_, Type { kind: Kind::Int128 { signed: false }, .. }))
            ),
            _ => false,
        }
    }

    pub(super) fn is_known(&self, name: &str) -> bool {
        self.bindings.iter().any(|it| it.name == name)
            || self.source.iter().any(|it| it.name == name)
    }

    pub(super) fn operand(&mut self, expr: &'a Expr, division: Division) -> Result<Operand<'a>> {
        self.spend(1)?;
        Ok(match expr {
            Expr::Bool(value) => Operand::Bool(IntTerm::Constant((*value).into())),
            Expr::Number(number) => Operand::Number((*number).into()),
            Expr::Name(name) => self.name(name)?,
            Expr::Member(owner, name) => self.member(owner, name)?,
            Expr::Index(parts) => self.item(&parts[0], &parts[1])?,
            Expr::Unary(function, value) => self.unary(*function, value, division)?,
            Expr::Binary(operator, sides) => self.binary(*operator, sides, division)?,
            Expr::Cast(value, primitive) => Operand::Number(self.cast(value, primitive)?),
            Expr::If(_) | Expr::Match(..) => self.chosen(expr, division)?,
            Expr::Text(_) | Expr::Array(_) | Expr::Record(..) => {
                let what = "a string, array, struct or variant is written where it cannot be used";
                return mistake(what, "these can only be the value of a field or of a branch");
            }
        })
    }

    fn name(&mut self, name: &str) -> Result<Operand<'a>> {
        if let Some(Binding { operand, steps, .. }) =
            self.bindings.iter().rfind(|it| it.name == name).cloned()
        {
            return self.spend(steps).map(|()| operand);
        }
        let version = self.planner.direction.source("the new version", "the previous release");
        let position = find(name, self.source.iter().map(|it| it.name.as_str()), version, "field")?;
        if self.source[position].to > self.to {
            let wider = if self.to == Audience::Team { "the whole team" } else { "everyone" };
            let what =
                format!("the private field `{name}` would reach a field that {wider} is sent");
            return mistake(what, "leave it out, or give both fields the same `to`");
        }
        self.field_at(Path::default(), self.source, position)
    }

    pub(super) fn field_at(
        &mut self,
        start: Path,
        fields: &'a [Field],
        position: usize,
    ) -> Result<Operand<'a>> {
        self.spend(position / 16)?;
        let path = fields[..position].iter().fold(start, |path, field| path.skip(&field.ty));
        Ok(Operand::Stored(path, &fields[position].ty))
    }

    fn member(&mut self, owner: &'a Expr, name: &str) -> Result<Operand<'a>> {
        let owner = self.operand(owner, Division::Truncating)?;
        let described = owner.describe();
        match owner {
            Operand::Stored(path, Type { kind: Kind::Struct(record), .. }) => {
                self.field_at(path, &record.fields, find_field(name, &record.fields, &described)?)
            }
            Operand::Stored(path, &Type { kind: Kind::Vector { len, component }, .. }) => {
                let axis =
                    find(name, ["x", "y", "z"].into_iter().take(len.into()), &described, "field")?;
                let path = path.skip_bits(axis * usize::from(component.bits()));
                Ok(Operand::Number(Term::Float(FloatTerm::Read(path, component))))
            }
            _ => owner.unwanted("a struct or a vector"),
        }
    }

    fn item(&mut self, items: &'a Expr, index: &'a Expr) -> Result<Operand<'a>> {
        let (items, index) = (self.operand(items, Division::Truncating)?, self.int(index)?);
        let mut step = |path: &Path, len: Integer, ty: &Type| {
            if let IntTerm::Constant(index) = index
                && !(0..len.range().1).contains(&index)
            {
                let what = format!("{} never has an item {index}", items.describe());
                return mistake(what, format!("use an index below {}", len.range().1));
            }
            let missing: Arc<[u8]> =
                encode(&Value::nearest_zero(ty), ty).unwrap_or_default().into();
            self.spend(missing.len() / 64)?;
            Ok(path.clone().item(Item {
                len,
                index: index.clone(),
                ty: Arc::new(ty.clone()),
                missing,
            }))
        };
        let Operand::Stored(path, ty) = &items else { return items.unwanted("an array or a list") };
        Ok(match &ty.kind {
            Kind::Array { item, len } => {
                Operand::Stored(step(path, fixed_count(*len), item)?, item)
            }
            Kind::List { item, max } => Operand::Stored(step(path, count(*max), item)?, item),
            &Kind::Vector { len, component } => {
                let path = step(path, fixed_count(len.into()), &Kind::Float(component).into())?;
                Operand::Number(Term::Float(FloatTerm::Read(path, component)))
            }
            _ => return items.unwanted("an array or a list"),
        })
    }

    fn unary(
        &mut self,
        function: Function,
        value: &'a Expr,
        division: Division,
    ) -> Result<Operand<'a>> {
        if function == Function::Not {
            return Ok(Operand::Bool(self.truth(value)?.with(Operator::Equal, 0)));
        }
        let operand = self.operand(value, division)?;
        if function == Function::Len {
            let counted = "a list, a map, a set, a `string` or `bytes`";
            let Operand::Stored(path, ty) = &operand else { return operand.unwanted(counted) };
            let len = match &ty.kind {
                Kind::Array { len, .. } => fixed_count(*len),
                Kind::List { max, .. } | Kind::String { max } | Kind::Bytes { max } => count(*max),
                Kind::Map(map) => count(map.max),
                _ => return operand.unwanted(counted),
            };
            return Ok(Operand::Number(Term::Int(IntTerm::Read(path.clone(), len))));
        }
        Ok(Operand::Number(match (operand.number()?, function == Function::Abs) {
            (Term::Int(term), true) => Term::Int(IntTerm::Abs(Box::new(term))),
            (Term::Float(term), true) => Term::Float(FloatTerm::Abs(Box::new(term))),
            (Term::Int(term), false) => Term::Int(term.with(Operator::Multiply, -1)),
            (Term::Float(term), false) => Term::Float(term.with(Operator::Multiply, -1.0)),
        }))
    }

    fn binary(
        &mut self,
        operator: Operator,
        sides: &'a [Expr; 2],
        division: Division,
    ) -> Result<Operand<'a>> {
        let [left, right] = sides;
        if matches!(operator, Operator::And | Operator::Or) {
            return Ok(Operand::Bool(self.truth(left)?.binary(operator, self.truth(right)?)));
        } else if operator.is_comparison() {
            return self.comparison(operator, left, right).map(Operand::Bool);
        } else if operator.is_bitwise() && self.is_of_u128(left) {
            let bits = IntTerm::Bitwise(operator, Box::new([self.bits(left)?, self.bits(right)?]));
            // With its top bit set it is beyond all that arithmetic holds.
            let cases =
                alloc::vec![(bits.clone().with(Operator::Less, 0), IntTerm::Constant(i128::MAX))];
            let choice = IntTerm::Choice(Box::new(Choice { cases, otherwise: bits }));
            return Ok(Operand::Number(Term::Int(choice)));
        } else if operator.is_bitwise() {
            return Ok(Operand::Number(Term::Int(
                self.int(left)?.binary(operator, self.int(right)?),
            )));
        }
        let is_exact = operator == Operator::Divide && division == Division::Exact;
        Ok(Operand::Number(match (self.number(left, division)?, self.number(right, division)?) {
            (Term::Int(left), Term::Int(right)) if !is_exact => {
                Term::Int(left.binary(operator, right))
            }
            (left, right) => {
                Term::Float(FloatTerm::Binary(operator, Box::new([left.float(), right.float()])))
            }
        }))
    }

    fn comparison(
        &mut self,
        operator: Operator,
        left: &'a Expr,
        right: &'a Expr,
    ) -> Result<IntTerm> {
        let left = self.operand(left, Division::Truncating)?;
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let is_tagged = matches!(
            left,
            Operand::Stored(_, Type { kind: Kind::Enum(_) | Kind::Optional(_), .. })
        );
        let is_same = match right {
            Expr::Text(text) if is_equality => Self::is_text(&left, text)?,
            Expr::Name(name) if is_equality && is_tagged && !self.is_known(name) => {
                self.variant(&left, name, &[])?.test
            }
            _ => {
                let right = self.operand(right, Division::Truncating)?;
                return Ok(match left.truth().zip(right.truth()) {
                    Some((left, right)) => left.binary(operator, right),
                    None => left.number()?.compare(operator, right.number()?),
                });
            }
        };
        Ok(is_same.with(operator, 1))
    }

    /// As in Rust, except that an integer saturates instead of wrapping.
    fn cast(&mut self, value: &'a Expr, primitive: &str) -> Result<Term> {
        let operand = self.operand(value, Division::Truncating)?;
        let term = operand.truth().map_or_else(|| operand.number(), |it| Ok(Term::Int(it)))?;
        let coding = match (primitive, integer(primitive)) {
            ("f32" | "f64", _) => return Ok(Term::Float(term.float())),
            ("usize", _) => Integer::Varint,
            ("isize", _) => Integer::Svarint,
            (_, Some((signed, 128))) => Integer::Wide { signed },
            (_, Some((signed, bits @ 2..=64))) => {
                Integer::Fixed(Int { signed, declared_bits: bits as u8, bounds: None })
            }
            _ => {
                return mistake(
                    format!("`as {primitive}` names no number type"),
                    "use one such as `u8` or `f32`",
                );
            }
        };
        let whole = match term {
            Term::Int(term) => term,
            Term::Float(term) => IntTerm::Truncate(Box::new(term)),
        };
        let (min, max) = coding.range();
        Ok(Term::Int(whole.with(Operator::Max, min).with(Operator::Min, max)))
    }

    /// An `if` or a `match` inside a calculation.
    fn chosen(&mut self, expr: &'a Expr, division: Division) -> Result<Operand<'a>> {
        let choice = self.choice(expr, &mut |compiler, body| compiler.operand(body, division))?;
        let int = |it: Operand| if let Term::Int(term) = it.term()? { Some(term) } else { None };
        if let Some(truths) = choice.clone().map(|it| it.truth()) {
            Ok(Operand::Bool(IntTerm::Choice(Box::new(truths))))
        } else if let Some(ints) = choice.clone().map(int) {
            Ok(Operand::Number(Term::Int(IntTerm::Choice(Box::new(ints)))))
        } else if let Some(floats) = choice.map(|it| it.term().map(Term::float)) {
            Ok(Operand::Number(Term::Float(FloatTerm::Choice(Box::new(floats)))))
        } else {
            let what = "the branches of an inner `if` or `match` are not all numbers or all `bool`";
            mistake(what, "move it to the outside of the expression")
        }
    }
}
