//! `if` and `match`, as tests that are tried in order.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::operands::{Division, Operand, Term};
use super::{Binding, Compiler, Result, find, find_field, mistake};
use crate::expression::{Arm, Expr, Number, Operator, Pattern};
use crate::versions::compute::{Choice, IntTerm};
use crate::versions::op::Integer;
use crate::{Kind, Type, Value};

/// Inclusive runs of integers, of truth values or of variants' positions.
type Runs = Vec<(i128, i128)>;

const EVERYTHING: (i128, i128) = (i128::MIN, i128::MAX);

pub(super) struct Test {
    pub(super) test: IntTerm,
    /// The values for which it is certain to hold.
    covers: Runs,
}

/// All that `subject` can be, as far as patterns can cover it without `_`.
fn domain(subject: &Operand) -> (i128, i128) {
    match subject {
        Operand::Bool(_)
        | Operand::Stored(_, Type { kind: Kind::Bool | Kind::Optional(_), .. }) => (0, 1),
        Operand::Stored(_, Type { kind: Kind::Enum(choice), .. }) => {
            (0, choice.variants.len() as i128 - 1)
        }
        Operand::Stored(_, ty) => Integer::of(&ty.kind).map_or(EVERYTHING, Integer::range),
        Operand::Number(_) => EVERYTHING,
    }
}

/// The parser takes any name in lower case for a binding.
fn is_variant_of(subject: &Operand, name: &str) -> bool {
    let Operand::Stored(_, Type { kind: Kind::Enum(choice), .. }) = subject else { return false };
    choice.variants.iter().any(|variant| variant.record.name == name)
}

/// The least value of `subject` that `runs` leave out.
fn first_uncovered(subject: &Operand, mut runs: Runs) -> Option<i128> {
    let (mut next, last) = domain(subject);
    runs.sort_unstable();
    for (start, end) in runs {
        if start <= next {
            next = next.max(end.checked_add(1)?);
        }
    }
    (next <= last).then_some(next)
}

impl<'a> Compiler<'_, 'a> {
    /// The branches of an `if` or a `match`, each as `branch` makes it.
    pub(super) fn choice<T>(
        &mut self,
        expr: &'a Expr,
        branch: &mut dyn FnMut(&mut Self, &'a Expr) -> Result<T>,
    ) -> Result<Choice<T>> {
        match expr {
            Expr::If(parts) => {
                let cases = vec![(self.truth(&parts[0])?, branch(self, &parts[1])?)];
                Ok(Choice { cases, otherwise: branch(self, &parts[2])? })
            }
            Expr::Match(subject, arms) => self.arms(subject, arms, branch),
            _ => Ok(Choice { cases: Vec::new(), otherwise: branch(self, expr)? }),
        }
    }

    fn arms<T>(
        &mut self,
        subject: &'a Expr,
        arms: &'a [Arm],
        branch: &mut dyn FnMut(&mut Self, &'a Expr) -> Result<T>,
    ) -> Result<Choice<T>> {
        let before = self.steps;
        let operand = self.operand(subject, Division::Truncating)?;
        let (steps, outer) = (self.steps - before, self.bindings.len());
        let (mut cases, mut covered) = (Vec::new(), Runs::new());
        for (count, Arm { pattern, guard, body }) in (1..).zip(arms) {
            let Test { mut test, covers } = self.pattern(pattern, &operand, steps)?;
            match guard {
                Some(guard) => test = test.binary(Operator::And, self.truth(guard)?),
                None => covered.extend(covers),
            }
            let value = branch(self, body)?;
            self.bindings.truncate(outer);
            if first_uncovered(&operand, covered.clone()).is_none() {
                let is_spare =
                    |arm: &Arm| matches!(&arm.pattern, Pattern::Binding(it) if it == "_");
                if let Some(arm) = arms[count..].iter().find(|arm| !is_spare(arm)) {
                    let what =
                        format!("the arm for `{}` comes after all values are matched", arm.pattern);
                    return mistake(what, "remove it, or correct an earlier pattern");
                }
                return Ok(Choice { cases, otherwise: value });
            }
            cases.push((test, value));
        }
        let missing = match (&operand, first_uncovered(&operand, covered)) {
            (Operand::Stored(_, Type { kind: Kind::Enum(choice), .. }), Some(at)) => {
                format!("`{}`", choice.variants[at as usize].record.name)
            }
            _ => "every value".into(),
        };
        mistake(format!("the `match` does not cover {missing}"), "add an arm, such as `_ => ...`")
    }

    /// Also binds the pattern's names. `steps` is the size of `subject`.
    fn pattern(
        &mut self,
        pattern: &'a Pattern,
        subject: &Operand<'a>,
        steps: usize,
    ) -> Result<Test> {
        self.spend(steps + 1)?;
        match pattern {
            Pattern::Binding(name) if is_variant_of(subject, name) => {
                self.variant(subject, name, &[])
            }
            Pattern::Binding(name) => {
                self.bindings.push(Binding { name, operand: subject.clone(), steps });
                Ok(Test { test: IntTerm::Constant(1), covers: vec![EVERYTHING] })
            }
            &Pattern::Bool(value) => {
                let truth = subject.truth().map_or_else(|| subject.unwanted("`bool`"), Ok)?;
                Ok(Test {
                    test: truth.with(Operator::Equal, value.into()),
                    covers: vec![(value.into(), value.into())],
                })
            }
            &Pattern::Number(number) => Self::range(subject, Some(number), Some(number), true),
            &Pattern::Range { start, end, is_inclusive } => {
                Self::range(subject, start, end, is_inclusive)
            }
            Pattern::Text(text) => {
                Ok(Test { test: Self::is_text(subject, text)?, covers: Runs::new() })
            }
            Pattern::Or(cases) => self.any_of(cases, subject, steps),
            Pattern::Variant(name, members) => {
                let before = self.bindings.len();
                let test = self.variant(subject, name, members)?;
                self.bindings[before..].iter_mut().for_each(|binding| binding.steps += steps);
                self.spend(steps * members.len()).map(|()| test)
            }
        }
    }

    fn any_of(
        &mut self,
        cases: &'a [Pattern],
        subject: &Operand<'a>,
        steps: usize,
    ) -> Result<Test> {
        let (outer, mut covers, mut tests) = (self.bindings.len(), Runs::new(), Vec::new());
        for case in cases {
            let Test { test, covers: more } = self.pattern(case, subject, steps)?;
            covers.extend(more);
            tests.push((test, IntTerm::Constant(1)));
        }
        if self.bindings.drain(outer..).any(|binding| binding.name != "_") {
            return mistake("a pattern with `|` binds a name", "give each case an arm of its own");
        }
        let choice = Choice { cases: tests, otherwise: IntTerm::Constant(0) };
        Ok(Test { test: IntTerm::Choice(choice.into()), covers })
    }

    fn range(
        subject: &Operand,
        start: Option<Number>,
        end: Option<Number>,
        is_inclusive: bool,
    ) -> Result<Test> {
        let term = subject.number()?;
        let upper = if is_inclusive { Operator::LessOrEqual } else { Operator::Less };
        let [above, below] =
            [(start, Operator::GreaterOrEqual), (end, upper)].map(|(bound, operator)| {
                bound.map_or(IntTerm::Constant(1), |bound| {
                    term.clone().compare(operator, bound.into())
                })
            });
        let whole = |bound, open| match bound {
            Some(Number::Int(bound)) => Some(bound),
            Some(Number::Float(_)) => None,
            None => Some(open),
        };
        let is_enum = matches!(subject, Operand::Stored(_, Type { kind: Kind::Enum(_), .. }));
        let last = whole(end, i128::MAX)
            .map(|it| it.saturating_sub((end.is_some() && !is_inclusive).into()));
        let run =
            whole(start, i128::MIN).zip(last).filter(|_| matches!(term, Term::Int(_)) && !is_enum);
        Ok(Test { test: above.binary(Operator::And, below), covers: run.into_iter().collect() })
    }

    pub(super) fn is_text(subject: &Operand, text: &str) -> Result<IntTerm> {
        match subject {
            Operand::Stored(
                path,
                ty @ Type { kind: Kind::String { .. } | Kind::CString { .. }, .. },
            ) => Ok(IntTerm::Equals(
                path.clone(),
                Arc::new(((*ty).clone(), Value::Text(text.into()))),
            )),
            _ => subject.unwanted("a string"),
        }
    }

    /// Tests for one variant of an enum, or for `Some` or `None`.
    pub(super) fn variant(
        &mut self,
        subject: &Operand<'a>,
        name: &str,
        members: &'a [(String, Pattern)],
    ) -> Result<Test> {
        let Operand::Stored(path, ty) = subject else { return subject.unwanted("an enum") };
        let described = subject.describe();
        let (position, bits) = match &ty.kind {
            Kind::Optional(_) => {
                (find(name, ["None", "Some"].into_iter(), &described, "variant")?, 1)
            }
            Kind::Enum(choice) => {
                let names = choice.variants.iter().map(|it| it.record.name.as_str());
                (find(name, names, &described, "variant")?, choice.bits)
            }
            _ => return subject.unwanted("an enum"),
        };
        let tag = IntTerm::Read(path.clone(), Integer::unsigned(bits));
        let run = (position as i128, position as i128);
        let mut result = Test { test: tag.with(Operator::Equal, run.0), covers: vec![run] };
        for (member, pattern) in members {
            let (start, owner) = (path.clone().skip_bits(bits.into()), format!("`{name}`"));
            let inner = match &ty.kind {
                Kind::Enum(choice) => {
                    let fields = &choice.variants[position].record.fields;
                    self.field_at(start, fields, find_field(member, fields, &owner)?)?
                }
                Kind::Optional(item) if position == 1 && member == "0" => {
                    Operand::Stored(start, item)
                }
                _ => {
                    return mistake(
                        format!("{owner} holds no such value"),
                        "write `Some(x)` or `None`",
                    );
                }
            };
            let Test { test, covers } = self.pattern(pattern, &inner, 1)?;
            if first_uncovered(&inner, covers).is_some() {
                result =
                    Test { test: result.test.binary(Operator::And, test), covers: Runs::new() };
            }
        }
        Ok(result)
    }
}
