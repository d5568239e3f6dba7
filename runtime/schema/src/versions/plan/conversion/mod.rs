//! Resolves a conversion's names and types against the two versions that it joins.
//!
//! `operands` gives what an expression is, `outputs` writes that as the type that is wanted, and
//! `patterns` turns `if` and `match` into tests.

mod operands;
mod outputs;
mod patterns;

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use self::operands::Operand;
use super::findings::Place;
use super::record::MatchedRecord;
use super::{Direction, Planner};
use crate::tree::{Data, Node};
use crate::versions::Rule;
use crate::versions::op::{Op, Ops};
use crate::{Audience, Conversion, Field, limits, nearest, quoted};

/// Why an expression cannot be used.
struct Mistake {
    what: String,
    remedy: String,
}

type Result<T> = core::result::Result<T, Mistake>;

fn mistake<T>(what: impl Into<String>, remedy: impl Into<String>) -> Result<T> {
    Err(Mistake { what: what.into(), remedy: remedy.into() })
}

/// The position of `name` among `names`, which belong to `owner`.
fn find<'n>(
    name: &str,
    names: impl Iterator<Item = &'n str> + Clone,
    owner: &str,
    noun: &str,
) -> Result<usize> {
    if let Some(position) = names.clone().position(|it| it == name) {
        return Ok(position);
    }
    let remedy = match nearest(name, names.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => match names.take(20).collect::<Vec<_>>().join("`, `") {
            known if known.is_empty() => "it has none".into(),
            known => format!("use one of `{known}`"),
        },
    };
    mistake(format!("{owner} has no {noun} {}", quoted(name)), remedy)
}

/// The position of a field that is named, or given by its position as in a tuple.
fn find_field(name: &str, fields: &[Field], owner: &str) -> Result<usize> {
    match name.parse() {
        Ok(position) if position < fields.len() => Ok(position),
        _ => find(name, fields.iter().map(|it| it.name.as_str()), owner, "field"),
    }
}

/// A name that a pattern has given to a value.
#[derive(Clone)]
struct Binding<'a> {
    name: &'a str,
    operand: Operand<'a>,
    /// What each use of it adds to [`Compiler::steps`].
    steps: usize,
}

struct Compiler<'p, 'a> {
    planner: &'p mut Planner<'a>,
    /// The field being made.
    place: &'p Place,
    /// The fields that the expression may name.
    source: &'a [Field],
    /// Who is sent the field being made.
    to: Audience,
    /// What the patterns around this point have bound, outermost first.
    bindings: Vec<Binding<'a>>,
    /// The size of the result so far. A bound name counts in full each time that it is used.
    steps: usize,
}

impl Compiler<'_, '_> {
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > limits::CONVERSION_STEPS {
            let what = format!("it takes more than {} steps", limits::CONVERSION_STEPS);
            return mistake(what, "use fewer or smaller `match`es");
        }
        Ok(())
    }
}

impl<'a> Planner<'a> {
    /// The ops that write `target` from the fields of `source`.
    pub(super) fn conversion(
        &mut self,
        record: &Place,
        conversion: &'a Conversion,
        source: &'a [Field],
        target: &'a Field,
    ) -> Ops {
        let place = place(record, conversion);
        let (key, text) = (self.direction.key(), quoted(&conversion.expression.to_string()));
        let (to, bindings) = (target.to, Vec::new());
        let mut compiler =
            Compiler { planner: self, place: &place, source, to, bindings, steps: 0 };
        match compiler.output(&conversion.expression, &target.ty, target.default.as_ref()) {
            Ok(output) => {
                self.findings.compatible(Rule::FieldConverted, &place, format!("{key}s as {text}"));
                Op::compute(output).into()
            }
            Err(Mistake { what, remedy }) => {
                let what = format!("in the `{key}` {text}, {what}");
                self.findings.breaking(Rule::ConversionInvalid, &place, what, remedy);
                Ops::default()
            }
        }
    }

    /// A conversion that is left from the previous release looks new once one of its constants, or
    /// the name of its field, has changed. Applying it again would spoil every value.
    pub(super) fn check_leftovers(&mut self, record: &MatchedRecord<'a>) {
        let (key, fields) = (self.direction.key(), record.fields().new);
        for conversion in record.conversions(0, self.direction) {
            let field = fields.iter().find(|it| it.name == conversion.field);
            let is_its_source = |earlier: &Conversion| {
                let was_named = field.is_some_and(|it| it.renamed_from.contains(&earlier.field));
                (earlier.field == conversion.field || was_named)
                    && has_same_form(&earlier.tree, &conversion.tree)
            };
            if let Some(earlier) =
                record.earlier_conversions(self.direction).find(|it| is_its_source(it))
            {
                let earlier = quoted(&earlier.expression.to_string());
                let what = format!(
                    "its `{key}` looks left over from the previous release, which had {earlier}"
                );
                let remedy = "delete it, since the lock has it; if it is new, give it another form, as by adding `+ 0`";
                self.findings.breaking(
                    Rule::ConversionInvalid,
                    &place(&record.place, conversion),
                    what,
                    remedy,
                );
            }
        }
    }

    /// The validator has checked the keys of `upgrade`, but cannot see the previous release.
    pub(super) fn check_downgraded(&mut self, record: &MatchedRecord<'a>) {
        for conversion in record.conversions(0, Direction::Downgrade) {
            let old = record.fields().old.iter().map(|it| it.name.as_str());
            if let Err(Mistake { what, remedy }) =
                find(&conversion.field, old, "the previous release", "field")
            {
                let (place, what) =
                    (place(&record.place, conversion), format!("in `downgrade`, {what}"));
                self.findings.breaking(Rule::ConversionInvalid, &place, what, remedy);
            }
        }
    }
}

/// Whether two expressions differ only in their numbers.
fn has_same_form(a: &Node, b: &Node) -> bool {
    match (&a.data, &b.data) {
        (Data::Int(_) | Data::Float(_), Data::Int(_) | Data::Float(_)) => true,
        (Data::List(a), Data::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| has_same_form(a, b))
        }
        (a, b) => a == b,
    }
}

fn place(record: &Place, conversion: &Conversion) -> Place {
    Place::new(&format!("{}.{}", record.name, conversion.field), conversion.tree.span)
}
