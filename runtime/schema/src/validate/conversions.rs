//! `upgrade` and `downgrade`, as far as one version can check them.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::properties::Properties;
use super::{Validator, names};
use crate::expression::Expr;
use crate::tree::Pair;
use crate::{Conversion, Conversions, Field, limits, quoted};

impl Validator<'_> {
    /// `fields` is `None` if a mistake has left some of them out.
    pub(super) fn read_conversions(
        &mut self,
        properties: &Properties,
        fields: Option<&[Field]>,
    ) -> Conversions {
        if let Some(fields) = fields {
            properties.pairs("upgrade").iter().for_each(|pair| self.check_upgraded(pair, fields));
        }
        let [upgrade, downgrade] =
            ["upgrade", "downgrade"].map(|key| self.read_expressions(properties.pairs(key)));
        Conversions { upgrade, downgrade }
    }

    fn check_upgraded(&mut self, pair: &Pair, fields: &[Field]) {
        let is_affordable = self.spend(fields.len() as u64, pair.key_span).is_some();
        if is_affordable && fields.iter().all(|field| field.name != pair.key) {
            let advice =
                "`upgrade` makes this version's fields, and `downgrade` the previous one's";
            let help = self.reporter.suggest(&pair.key, fields.iter().map(|it| &*it.name), advice);
            let message = format!("there is no field {} to upgrade to", quoted(&pair.key));
            self.reporter.error(pair.key_span, message, help);
        }
    }

    fn read_expressions(&mut self, pairs: &[Pair]) -> Vec<Conversion> {
        let mut all: Vec<_> = pairs.iter().filter_map(|pair| self.read_expression(pair)).collect();
        all.sort_by(|a, b| a.field.cmp(&b.field));
        for again in all.windows(2).filter(|it| it[0].field == it[1].field) {
            let message = format!("two expressions make {}", quoted(&again[1].field));
            self.reporter.error(again[1].tree.span, message, "remove one of them");
        }
        all
    }

    fn read_expression(&mut self, pair: &Pair) -> Option<Conversion> {
        let span = pair.value.span;
        names::check_identifier(&pair.key, pair.key_span, &mut self.reporter).then_some(())?;
        let Some(expression) = Expr::from_tree(&pair.value) else {
            let help = "write it as Rust in quotes, with names that a schema can have";
            return self.reporter.fail(span, "this is not an expression", help);
        };
        if expression.to_string().len() > limits::EXPRESSION_BYTES {
            let message =
                format!("the expression is longer than {} bytes", limits::EXPRESSION_BYTES);
            return self.reporter.fail(span, message, "convert in smaller steps");
        }
        Some(Conversion { field: pair.key.clone(), tree: pair.value.clone(), expression })
    }
}
