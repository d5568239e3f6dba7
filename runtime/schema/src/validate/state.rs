//! What is replicated: string tables, entities and the input.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Validator;
use super::bulk::Bulk;
use super::declarations::{Declaration, owner};
use super::entries::Entries;
use super::names::OldNames;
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
        let (name, entries) = (declaration.name, declaration.entries.as_ref()?);
        self.report.owner = owner(name);
        let renamed_from = old_names.read(name, entries, &mut self.report);
        let current = entries.has("data").then_some("data").into_iter();
        let removed = self.read_removed(entries, current, &mut OldNames::default());
        for pair in removed.iter().filter(|pair| pair.key != "data") {
            let message = format!("a table has no {} to remove", quoted(&pair.key));
            self.report.error(pair.key_span, message, "write `removed = { data = ... }`");
        }
        let data = self.read_data(declaration, entries);
        Some(Table {
            name: name.into(),
            doc: entries.doc(),
            span: declaration.span,
            renamed_from,
            max: entries.int("max")?,
            max_len: entries.int("max_len")?,
            keep: entries.flag("keep"),
            data,
            removed_data: removed.first().map(|pair| pair.value.clone()),
            outside: entries.outside(),
        })
    }

    fn read_data(&mut self, table: &Declaration, entries: &Entries<'a>) -> Option<Field> {
        let node = entries.node("data")?;
        let data = Entries::read(node, node.span, &keys::TABLE_DATA, &mut self.report)?;
        let (field, bulk) = self.read_field("data", entries.key_span("data"), &data)?;
        self.check_bulk(table, bulk)?;
        self.check_state(table, core::slice::from_ref(&field), bulk, limits::ENTRY_BYTES);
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
            self.report.owner = owner(extra.name);
            let help = "merge them; an enum can hold the commands of different modes";
            let mistake = Diagnostic::new(extra.span, "a protocol has at most one input", help);
            self.report.add(mistake.beside(inputs[0].span, "the first input"));
        }
        self.read_states("input", limits::INPUT_BYTES).pop()
    }

    fn read_states(&mut self, keyword: &'static str, limit_bytes: u32) -> Vec<Arc<Record>> {
        let declared = self.declared;
        let mut old_names = OldNames::default();
        let read = |declaration: &'a Declaration<'a>| {
            self.report.owner = owner(declaration.name);
            old_names.read(declaration.name, declaration.entries.as_ref()?, &mut self.report);
            let (record, bulk) = self.record(declaration)?;
            self.check_state(declaration, &record.fields, bulk, limit_bytes);
            Some(record)
        };
        declared.of(keyword).filter_map(read).collect()
    }

    fn check_state(
        &mut self,
        declaration: &Declaration,
        fields: &[Field],
        bulk: Bulk,
        limit_bytes: u32,
    ) {
        let name = quoted(declaration.name);
        let noun = if declaration.keyword == "table" { "a table's data" } else { declaration.noun };
        if let Some(span) = bulk.refusal {
            let message =
                format!("{noun} must always translate, so it cannot use `outside = \"refuse\"`");
            let help = "use `outside = \"clamp\"` or `\"default\"`, or for a variant a `fallback`";
            self.report.add(
                Diagnostic::new(span, message, help)
                    .beside(declaration.span, format!("{name} holds it")),
            );
        }
        let most = Size::of_fields(fields, 0).max_bytes();
        if most > limit_bytes.into() {
            let message =
                format!("{name} can take {most} bytes, and {noun} may take {limit_bytes}");
            self.report.error(
                declaration.span,
                message,
                "lower its limits, or send the large part as a message",
            );
        }
    }
}
