//! `[flags.Name]`, which is a struct of `bool`s to everything but generated code and the JSON form.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::Validator;
use super::complexity::Complexity;
use super::names::{self, Namespace, OldNames};
use super::properties::Properties;
use crate::tree::Span;
use crate::{Field, Kind, Record, Value, keys, limits, rust_names};

impl<'a> Validator<'a> {
    pub(super) fn read_flags(
        &mut self,
        name: &str,
        span: Span,
        properties: &Properties<'a>,
    ) -> Option<(Record, Complexity)> {
        let (list, nodes) = (properties.node("names")?, properties.items("names"));
        if !(1..=limits::FLAGS).contains(&nodes.len()) {
            let message = format!("flags have 1 to {} names, not {}", limits::FLAGS, nodes.len());
            return self.reporter.fail(list.span, message, "list that many, or use `bits`");
        }
        let (mut constants, mut old_names) =
            (Namespace::new(rust_names::flag), OldNames::default());
        let mut fields = Vec::new();
        for node in nodes {
            let flag = Properties::read(node, node.span, &keys::FLAG, &mut self.reporter);
            let Some((name, flag)) = flag.and_then(|it| Some((it.text("name")?, it))) else {
                continue;
            };
            let span = flag.value_span("name");
            if names::check_identifier(name, span, &mut self.reporter) {
                constants.claim(name, span, &mut self.reporter);
            }
            fields.push(Field {
                doc: flag.doc(),
                renamed_from: old_names.read(name, &flag, &mut self.reporter),
                default: Some(Value::Bool(false)),
                ..Field::new(name, span, Kind::Bool.into())
            });
        }
        let is_whole = fields.len() == nodes.len();
        let record = Record {
            name: name.into(),
            doc: properties.doc(),
            span,
            conversions: self.read_conversions(properties, is_whole.then_some(&fields)),
            fields,
            is_flags: true,
            derives: properties.texts("derive"),
            ..Record::default()
        };
        is_whole.then(|| (record, Complexity::all_of(&vec![Complexity::leaf(true); nodes.len()])))
    }
}
