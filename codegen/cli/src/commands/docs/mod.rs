//! `sendtable docs`.

mod types;

use std::io::{self, Write};

use sendtable_codegen::__private::bit_layout;
use sendtable_schema::{
    Audience, Enum, Field, Int, Kind, Message, MessageRole, Record, Schema, Size, Visibility,
    is_unprintable,
};

use super::Version;
use crate::failure::Result;
use crate::output::Output;
use crate::sizes;

/// Print a Markdown reference of a protocol, with its bit layouts
#[derive(clap::Args)]
pub struct Docs {
    #[command(flatten)]
    version: Version,
    #[command(flatten)]
    output: Output,
}

impl Docs {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let schema = self.version.load()?;
        self.output.check_not_part_of(&self.version.schema)?;
        let mut markdown = Vec::new();
        let mut page = Page { out: &mut markdown, schema: &schema };
        page.opening()?;
        page.constants()?;
        page.channels()?;
        page.messages()?;
        page.state()?;
        page.types()?;
        self.output.write(&String::from_utf8_lossy(&markdown), out)
    }
}

/// Where fields start.
#[derive(Clone, Copy)]
enum Start {
    /// After a message's id.
    Id(u32),
    /// Wherever they are used, so that the padding before a string is unknown.
    Anywhere,
}

struct Page<'a> {
    out: &'a mut dyn Write,
    schema: &'a Schema,
}

impl Page<'_> {
    fn paragraph(&mut self, markdown: &str) -> io::Result<()> {
        writeln!(self.out, "\n{markdown}")
    }

    fn section(&mut self, title: &str, items: usize) -> io::Result<()> {
        if items == 0 { Ok(()) } else { self.paragraph(&format!("## {title}")) }
    }

    fn doc(&mut self, doc: Option<&str>) -> io::Result<()> {
        let paragraphs = doc.unwrap_or_default().split("\n\n").map(text);
        paragraphs.filter(|it| !it.is_empty()).try_for_each(|it| self.paragraph(&it))
    }

    fn declaration(&mut self, name: &str, doc: Option<&str>) -> io::Result<()> {
        self.paragraph(&format!("### `{name}`"))?;
        self.doc(doc)
    }

    fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: Vec<[String; N]>,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "\n| {} |\n|{}", header.join(" | "), "---|".repeat(N))?;
        rows.iter().try_for_each(|row| writeln!(self.out, "| {} |", row.join(" | ")))
    }

    fn opening(&mut self) -> io::Result<()> {
        let schema = self.schema;
        writeln!(self.out, "# {}, version {}", text(&schema.name), schema.version)?;
        self.doc(schema.doc.as_deref())?;
        self.paragraph(&format!(
            "Its fingerprint is `{:016x}`. A message starts on a byte: its id, then its fields in order, \
             least significant bit first, then zero bits to the end of the byte. Offsets and widths are in bits.",
            schema.fingerprint()
        ))
    }

    fn constants(&mut self) -> io::Result<()> {
        self.section("Constants", self.schema.constants.len())?;
        let rows = self
            .schema
            .constants
            .iter()
            .map(|it| [format!("`{}`", it.name), it.value.to_string(), cell(&it.doc)]);
        self.table(["Constant", "Value", "Notes"], rows.collect())
    }

    fn channels(&mut self) -> io::Result<()> {
        self.section("Channels", self.schema.channels.len())?;
        let rows = self.schema.channels.iter().map(|it| {
            let [size, priority] =
                [it.max_size, it.priority.into()].map(|number| number.to_string());
            [format!("`{}`", it.name), it.delivery.name().into(), size, priority, cell(&it.doc)]
        });
        self.table(["Channel", "Delivery", "Most bytes", "Priority", "Notes"], rows.collect())
    }

    fn messages(&mut self) -> io::Result<()> {
        let schema = self.schema;
        let mut messages: Vec<_> = schema.messages.iter().collect();
        messages.sort_by_key(|message| (message.id, message.from.name()));
        self.section("Messages", messages.len())?;
        let rows = messages.iter().map(|it| {
            let (channel, bytes) =
                (&schema.channels[it.channel].name, sizes::bytes(sizes::of_message(schema, it)));
            [
                it.id.to_string(),
                link(&it.record.name),
                it.from.name().into(),
                format!("`{channel}`"),
                bytes,
            ]
        });
        self.table(["Id", "Message", "From", "Channel", "Bytes"], rows.collect())?;
        for message in messages {
            self.declaration(&message.record.name, message.record.doc.as_deref())?;
            self.message(message)?;
        }
        Ok(())
    }

    /// A request and a reply are shown with their own fields in place.
    fn message(&mut self, message: &Message) -> io::Result<()> {
        let (fields, start) = (&message.record.fields, Start::Id(message.id));
        match (&message.role, fields.last().map(|field| &field.ty.kind)) {
            (MessageRole::Request { declared, .. }, _) => {
                let reply = link(&sendtable_schema::rust_names::reply(&declared.name));
                self.paragraph(&format!("A request, answered by {reply} with the same `call`."))?;
                self.fields(&[&fields[..1], &declared.fields].concat(), start)
            }
            (MessageRole::Reply { request }, Some(Kind::Enum(result))) => {
                self.paragraph(&format!("The answer to {}.", link(request)))?;
                let status = Int { signed: false, declared_bits: result.bits, bounds: None };
                let doc = Some("Always 0 between peers: the answer follows.".into());
                let status = Field { ty: Kind::Int(status).into(), doc, ..fields[1].clone() };
                self.fields(
                    &[&fields[..1], &[status], &result.variants[0].record.fields].concat(),
                    start,
                )
            }
            _ => {
                if let Some(key) = message.key {
                    let (name, max) = (&fields[key.field].name, key.max);
                    self.paragraph(&format!(
                        "It replaces only a message with the same `{name}`, for up to {max} keys."
                    ))?;
                }
                self.fields(fields, start)
            }
        }
    }

    fn state(&mut self) -> io::Result<()> {
        let schema = self.schema;
        self.section("Entities", schema.entities.len())?;
        if !schema.entities.is_empty() {
            let most = schema.max_entities;
            self.paragraph(&format!(
                "At most {most} at once. These are whole states; updates travel as deltas."
            ))?;
        }
        schema.entities.iter().try_for_each(|it| self.record(it))?;
        self.section("Input", schema.input.iter().len())?;
        schema.input.iter().try_for_each(|it| self.record(it))?;
        self.section("String tables", schema.tables.len())?;
        for table in &schema.tables {
            self.declaration(&table.name, table.doc.as_deref())?;
            let lifetime = if table.keep { "kept across levels" } else { "reset with the level" };
            self.paragraph(&format!(
                "At most {} entries of at most {} bytes, {lifetime}.",
                table.max, table.max_len
            ))?;
            self.fields(table.data_fields(), Start::Anywhere)?;
        }
        Ok(())
    }

    fn types(&mut self) -> io::Result<()> {
        let schema = self.schema;
        self.section("Types", schema.structs.len() + schema.enums.len() + schema.aliases.len())?;
        schema.structs.iter().try_for_each(|it| self.record(it))?;
        schema.enums.iter().try_for_each(|it| self.choice(it))?;
        for alias in &schema.aliases {
            self.declaration(&alias.name, alias.doc.as_deref())?;
            let bits = sizes::bits(types::size_anywhere(&alias.ty));
            let row = [types::name(&alias.ty), bits, bit_layout(&alias.ty)];
            self.table(["Type", "Width", "On the wire"], vec![row])?;
        }
        Ok(())
    }

    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.declaration(&record.name, record.doc.as_deref())?;
        match (record.visible, record.position) {
            (Visibility::None, _) => self.paragraph("Nobody sees it until the game shows it.")?,
            (Visibility::Nearby, Some(position)) => self.paragraph(&format!(
                "Its owner and its team see it, and whoever has its `{}` in view.",
                record.fields[position].name
            ))?,
            _ => {}
        }
        self.fields(&record.fields, Start::Anywhere)
    }

    fn choice(&mut self, choice: &Enum) -> io::Result<()> {
        self.declaration(&choice.name, choice.doc.as_deref())?;
        self.paragraph(&format!("A {}-bit index, then that variant's fields.", choice.bits))?;
        let records = choice.variants.iter().map(|variant| &variant.record);
        let rows = records.clone().enumerate().map(|(index, it)| {
            let value = choice.has_values().then(|| format!(" = {}", choice.variants[index].value));
            [
                index.to_string(),
                format!("`{}`{}", it.name, value.unwrap_or_default()),
                cell(&it.doc),
            ]
        });
        self.table(["Index", "Variant", "Notes"], rows.collect())?;
        for record in records.filter(|record| !record.fields.is_empty()) {
            self.paragraph(&format!("#### `{}::{}`", choice.name, record.name))?;
            self.fields(&record.fields, Start::Anywhere)?;
        }
        Ok(())
    }

    fn fields(&mut self, fields: &[Field], start: Start) -> io::Result<()> {
        let (mut rows, mut offset) = (Vec::new(), Some(0));
        if let Start::Id(id) = start {
            let bits = self.schema.id_bits;
            rows.push([
                "0".into(),
                bits.to_string(),
                "(id)".into(),
                String::new(),
                id.to_string(),
                String::new(),
            ]);
            offset = Some(u64::from(bits));
        }
        for field in fields {
            let size = match (start, offset) {
                (Start::Id(_), Some(offset)) => Size::of_type(&field.ty, offset),
                _ => types::size_anywhere(&field.ty),
            };
            let at = offset.map_or_else(|| "varies".into(), |offset| offset.to_string());
            let (name, ty) = (format!("`{}`", field.name), &field.ty);
            rows.push([at, sizes::bits(size), name, types::name(ty), bit_layout(ty), notes(field)]);
            offset = offset
                .filter(|_| size.min_bits == size.max_bits)
                .map(|it| it.saturating_add(size.min_bits));
        }
        self.table(["Offset", "Width", "Field", "Type", "On the wire", "Notes"], rows)
    }
}

fn notes(field: &Field) -> String {
    let Field {
        doc,
        ty,
        default,
        to,
        predict_linear,
        interpolate,
        rate: _,
        name: _,
        span: _,
        renamed_from: _,
    } = field;
    let default =
        default.as_ref().map(|value| crate::json::line(&crate::json::Json(&value.to_tree(ty))));
    let flags = [
        (*to == Audience::Owner, "Sent to its owner alone."),
        (*to == Audience::Team, "Sent to its team and its owner alone."),
        (*predict_linear, "Predicted linearly."),
        (*interpolate, "Interpolated."),
        (ty.clamp, "The sender clamps it."),
        (matches!(ty.kind, Kind::Angle { .. }), "In radians."),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, note)| note.into());
    let default = default.map(|json| text(&format!("Default: {json}.")));
    doc.as_deref().map(text).into_iter().chain(flags).chain(default).collect::<Vec<_>>().join(" ")
}

fn link(name: &str) -> String {
    format!("[`{name}`](#{})", name.to_ascii_lowercase())
}

fn cell(doc: &Option<String>) -> String {
    doc.as_deref().map(text).unwrap_or_default()
}

/// A user's text on one line, with nothing in it that Markdown, HTML or a terminal would act on.
fn text(written: &str) -> String {
    let line = written.split_whitespace().collect::<Vec<_>>().join(" ");
    let first_mark = line.find(|c: char| !c.is_ascii_digit());
    let mut out = String::new();
    for (at, c) in line.char_indices() {
        let starts_list = Some(at) == first_mark && matches!(c, '-' | '+' | '.' | ')');
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            _ if is_unprintable(c) => out.push(char::REPLACEMENT_CHARACTER),
            _ if starts_list || "\\`*_[]|#~$".contains(c) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}
