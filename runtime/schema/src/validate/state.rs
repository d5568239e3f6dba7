//! What is replicated: string tables, entities and the input.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Validator;
use super::complexity::Complexity;
use super::declarations::{Declaration, subject};
use super::names::OldNames;
use super::properties::Properties;
use crate::{Diagnostic, Field, Record, Size, Table, keys, limits, quoted};

impl<'a> Validator<'a> {
    pub(super) fn read_tables(&mut self) -> Vec<Table> {
        let declared = self.declared;
        self.check_count(declared.of("table"), limits::TABLES, "tables");
        let mut old_names = OldNames::default();
        declared.of("table").filter_map(|it| self.read_table(it, &mut old_names)).collect()
    }

    fn read_table(
        &mut self,
        declaration: &'a Declaration<'a>,
        old_names: &mut OldNames<'a>,
    ) -> Option<Table> {
        let (name, properties) = (declaration.name, declaration.properties.as_ref()?);
        self.reporter.subject = subject(name);
        let renamed_from = old_names.read(name, properties, &mut self.reporter);
        let current = properties.has("data").then_some("data").into_iter();
        let removed = self.read_removed(properties, current, &mut OldNames::default());
        for pair in removed.iter().filter(|pair| pair.key != "data") {
            let message = format!("a table has no {} to remove", quoted(&pair.key));
            self.reporter.error(pair.key_span, message, "write `removed = { data = ... }`");
        }
        let data = self.read_data(declaration, properties);
        let is_whole = data.is_some() || !properties.has("data");
        Some(Table {
            conversions: self.read_conversions(properties, is_whole.then_some(data.as_slice())),
            name: name.into(),
            doc: properties.doc(),
            span: declaration.span,
            renamed_from,
            max: properties.int("max")?,
            max_len: properties.int("max_len")?,
            keep: properties.flag("keep"),
            data,
            removed_data: removed.first().map(|pair| pair.value.clone()),
            outside: properties.outside(),
        })
    }

    fn read_data(&mut self, table: &Declaration, properties: &Properties<'a>) -> Option<Field> {
        let node = properties.node("data")?;
        let data = Properties::read(node, node.span, &keys::TABLE_DATA, &mut self.reporter)?;
        let (field, complexity) = self.read_field("data", properties.key_span("data"), &data)?;
        self.check_complexity(table, complexity)?;
        self.check_state(table, core::slice::from_ref(&field), complexity, limits::ENTRY_BYTES);
        Some(field)
    }

    pub(super) fn read_entities(&mut self) -> Vec<Arc<Record>> {
        self.check_count(self.declared.of("entity"), limits::ENTITY_KINDS, "kinds of entity");
        self.read_states("entity", limits::ENTITY_BYTES)
    }

    pub(super) fn read_input(&mut self) -> Option<Arc<Record>> {
        let mut inputs: Vec<_> = self.declared.of("input").collect();
        inputs.sort_by_key(|input| input.span);
        for extra in inputs.iter().skip(1) {
            self.reporter.subject = subject(extra.name);
            let help = "merge them; an enum can hold the commands of different modes";
            let mistake = Diagnostic::new(extra.span, "a protocol has at most one input", help);
            self.reporter.add(mistake.beside(inputs[0].span, "the first input"));
        }
        self.read_states("input", limits::INPUT_BYTES).pop()
    }

    fn read_states(&mut self, keyword: &'static str, limit_bytes: u32) -> Vec<Arc<Record>> {
        let declared = self.declared;
        let mut old_names = OldNames::default();
        let read = |declaration: &'a Declaration<'a>| {
            self.reporter.subject = subject(declaration.name);
            old_names.read(declaration.name, declaration.properties.as_ref()?, &mut self.reporter);
            let (record, complexity) = self.record(declaration)?;
            self.check_state(declaration, &record.fields, complexity, limit_bytes);
            Some(record)
        };
        declared.of(keyword).filter_map(read).collect()
    }

    fn check_state(
        &mut self,
        declaration: &Declaration,
        fields: &[Field],
        complexity: Complexity,
        limit_bytes: u32,
    ) {
        let name = quoted(declaration.name);
        let noun = if declaration.keyword == "table" { "a table's data" } else { declaration.noun };
        if let Some(span) = complexity.refusal {
            let message =
                format!("{noun} must always translate, so it cannot use `outside = \"refuse\"`");
            let help = "use `outside = \"clamp\"` or `\"default\"`, or for a variant a `fallback`";
            self.reporter.add(
                Diagnostic::new(span, message, help)
                    .beside(declaration.span, format!("{name} holds it")),
            );
        }
        let most = Size::of_fields(fields, 0).max_bytes();
        if most > limit_bytes.into() {
            let message =
                format!("{name} can take {most} bytes, and {noun} may take {limit_bytes}");
            self.reporter.error(
                declaration.span,
                message,
                "lower its limits, or send the large part as a message",
            );
        }
    }
}
