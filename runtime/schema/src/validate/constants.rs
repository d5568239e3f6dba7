//! `[const]`.

use alloc::format;
use alloc::vec::Vec;

use super::declarations::{Declaration, subject};
use super::{Validator, scalars};
use crate::expression::Number;
use crate::{Constant, Int};

impl Validator<'_> {
    pub(super) fn read_constants(&mut self) -> Vec<Constant> {
        let declared = self.declared;
        declared.of("const").filter_map(|it| self.read_constant(it)).collect()
    }

    fn read_constant(&mut self, declaration: &Declaration) -> Option<Constant> {
        let properties = declaration.properties.as_ref()?;
        self.reporter.subject = subject(declaration.name);
        let node = properties.node("value")?;
        let Some(value) = Number::of(&node.data) else {
            return self.reporter.fail(node.span, "a constant must be finite", "use a number");
        };
        let usual: &[_] = match value {
            Number::Int(_) => &["u32", "i32", "u64", "i64"],
            Number::Float(_) => &["f32", "f64"],
        };
        let written = properties.text("type");
        let candidates = if written.is_some() { written.as_slice() } else { usual };
        let Some(&primitive) = candidates.iter().find(|it| holds(it, value)) else {
            let message = format!("{value} does not fit `{}`", candidates[candidates.len() - 1]);
            return self.reporter.fail(node.span, message, "use another `type`, or another number");
        };
        Some(Constant {
            name: declaration.name.into(),
            doc: properties.doc(),
            span: declaration.span,
            primitive: primitive.into(),
            value: if primitive.starts_with('f') { Number::Float(value.to_float()) } else { value },
        })
    }
}

fn holds(primitive: &str, value: Number) -> bool {
    // A `usize` has only 32 bits on some targets.
    match (scalars::integer(if primitive == "usize" { "u32" } else { primitive }), value) {
        (Some((signed, bits)), Number::Int(value)) => {
            let (min, max) = Int { signed, declared_bits: bits as u8, bounds: None }.range();
            (min..=max).contains(&value)
        }
        (Some(_), Number::Float(_)) => false,
        (None, _) => primitive == "f64" || (value.to_float() as f32).is_finite(),
    }
}
