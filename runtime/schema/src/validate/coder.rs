//! The trained coder's model, and the hints for training one.

use alloc::format;

use alloc::sync::Arc;

use super::Validator;
use super::properties::Properties;
use super::records::holds_numbers;
use crate::coder_model::CoderModel;
use crate::tree::Span;
use crate::{Field, parse_hex, quoted};

impl<'a> Validator<'a> {
    pub(super) fn read_coder_model(
        &mut self,
        protocol: &Properties<'a>,
    ) -> Option<Arc<CoderModel>> {
        let bytes = parse_hex(protocol.text("model")?);
        self.reporter.subject.clear();
        let problem = match bytes.as_deref().map(CoderModel::read) {
            Some(Ok(model)) => return Some(Arc::new(model)),
            Some(Err(error)) => format!("`model` cannot be used: {error}"),
            None => "`model` must hold a model in hex, as a lock does".into(),
        };
        let help =
            "remove it; the file that `sendtable train` writes beside the schema needs no key";
        self.reporter.fail(protocol.key_span("model"), problem, help)
    }

    pub(super) fn read_clock(
        &mut self,
        properties: &Properties<'a>,
        fields: &[Field],
    ) -> Option<usize> {
        self.find_numbers(properties.text("clock")?, properties.value_span("clock"), fields)
    }

    /// `spans` has the place of each field's `rate`.
    pub(super) fn check_rates(&mut self, fields: &[Field], spans: &[Span]) {
        for (field, &span) in fields.iter().zip(spans) {
            match field.rate.as_deref() {
                Some(rate) if rate == field.name => {
                    let help = "name another field, such as the velocity of a position";
                    self.reporter.error(span, "a field cannot be its own `rate`", help);
                }
                Some(rate) => _ = self.find_numbers(rate, span, fields),
                None => {}
            }
        }
    }

    fn find_numbers(&mut self, name: &str, span: Span, fields: &[Field]) -> Option<usize> {
        let position = self.find_field(name, span, fields)?;
        if !holds_numbers(&fields[position].ty) {
            return self.reporter.fail(
                span,
                format!("{} holds no numbers", quoted(name)),
                "name a field that does",
            );
        }
        Some(position)
    }
}
