//! Which part pays for which bits. The names in brackets are those that no schema can declare.

use sendtable::__tools::demo::{DemoEvent, Item};
use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{scan_handles, skip_value};
use sendtable_schema::{Field, Kind, Schema, Side, Type, fewest_bits};

use super::tree::Part;

/// Charges what a frame takes beside its items: its tick, its end and its padding.
pub fn frame(bits: u64, column: u64, payload: &mut Part) {
    payload.part("framing").add_to("(ticks)", column, bits);
}

pub fn item(schema: &Schema, item: Item<'_>, column: u64, payload: &mut Part) {
    match item.event {
        DemoEvent::Level { .. } | DemoEvent::Loaded | DemoEvent::Synced => {
            payload.part("framing").add_to("(levels)", column, item.bits);
        }
        DemoEvent::Entry { table, .. } => {
            payload.part("tables").part(&schema.tables[table].name).add(column, item.bits);
        }
        DemoEvent::Spawn { kind, .. } => entity(schema, kind, "(spawns)", item, column, payload),
        DemoEvent::Change { kind, .. } => entity(schema, kind, "(headers)", item, column, payload),
        DemoEvent::Despawn { kind, .. } | DemoEvent::Hide { kind, .. } => {
            entity(schema, kind, "(removals)", item, column, payload);
        }
        DemoEvent::Message(bytes) => {
            message(schema, bytes, item.bits, column, payload.part("messages"))
        }
    }
}

/// `rest` names the part that pays for what no field does.
fn entity(
    schema: &Schema,
    kind: usize,
    rest: &str,
    item: Item<'_>,
    column: u64,
    payload: &mut Part,
) {
    let record = &schema.entities[kind];
    let part = payload.part("entities").part(&record.name);
    part.add(column, item.bits);
    for (field, &bits) in record.fields.iter().zip(item.field_bits) {
        part.add_to(&field.name, column, bits);
    }
    part.add_to(rest, column, item.bits - item.field_bits.iter().sum::<u64>());
}

fn message(schema: &Schema, bytes: &[u8], bits: u64, column: u64, messages: &mut Part) {
    let mut reader = BitReader::new(bytes);
    let id = reader.read(schema.id_bits).ok();
    let record =
        id.and_then(|id| schema.message(Side::Server, id as u32)).map(|message| &message.record);
    // Checked first, so that the walk below cannot stop halfway.
    let record =
        record.filter(|record| scan_handles(&mut { reader }, &record.fields, &mut |_| {}).is_ok());
    let Some(record) = record else { return messages.add_to("(invalid)", column, bits) };
    let part = messages.part(&record.name);
    part.add(column, bits);
    let start = reader.position();
    Walk { reader: &mut reader, column }.fields(&record.fields, part);
    part.add_to("(id, length, padding)", column, bits - (reader.position() - start) as u64);
}

/// Splits encoded values into their fields and variants.
struct Walk<'a, 'b> {
    reader: &'a mut BitReader<'b>,
    column: u64,
}

impl Walk<'_, '_> {
    fn fields(&mut self, fields: &[Field], owner: &mut Part) {
        for field in fields {
            // A schema can declare millions of values that take no bits, so they get no part.
            let mut ahead = *self.reader;
            if skip_value(&mut ahead, &field.ty).is_ok()
                && ahead.position() == self.reader.position()
            {
                continue;
            }
            let (part, start) = (owner.part(&field.name), self.reader.position());
            self.value(&field.ty, part);
            part.add(self.column, (self.reader.position() - start) as u64);
        }
    }

    /// The items of a list share their parts.
    fn value(&mut self, ty: &Type, part: &mut Part) {
        match &ty.kind {
            Kind::Struct(record) => self.fields(&record.fields, part),
            Kind::Enum(choice) if has_parts(ty) => {
                let variant =
                    &choice.variants[self.prefix("(variant)", choice.bits, part) as usize].record;
                if !variant.fields.is_empty() {
                    let (part, start) = (part.part(&variant.name), self.reader.position());
                    self.fields(&variant.fields, part);
                    part.add(self.column, (self.reader.position() - start) as u64);
                }
            }
            Kind::Array { item, len } if has_parts(item) => {
                (0..*len).for_each(|_| self.value(item, part))
            }
            Kind::List { item, max } if has_parts(item) => {
                let count = self.prefix("(count)", fewest_bits((*max).into()), part);
                (0..count).for_each(|_| self.value(item, part));
            }
            Kind::Optional(item) if has_parts(item) => {
                if self.prefix("(presence)", 1, part) == 1 {
                    self.value(item, part);
                }
            }
            _ => _ = skip_value(self.reader, ty),
        }
    }

    fn prefix(&mut self, name: &str, bits: u8, part: &mut Part) -> u64 {
        part.add_to(name, self.column, bits.into());
        self.reader.read(bits).unwrap_or(0)
    }
}

fn has_parts(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Struct(_) => true,
        Kind::Enum(choice) => {
            choice.variants.iter().any(|variant| !variant.record.fields.is_empty())
        }
        Kind::Array { item, .. } | Kind::List { item, .. } | Kind::Optional(item) => {
            has_parts(item)
        }
        _ => false,
    }
}
