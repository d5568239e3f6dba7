//! Flat values whose pointers are valid, with any contents.

use std::sync::Arc;

use sendtable_schema::flat::Platform;
use sendtable_schema::{Kind, MessageRole, Record, Schema, Type};

use super::{Argument, Caller};
use crate::endpoint::ENDPOINTS;
use crate::foreign::FlatValue;

/// A schema may declare types that take too long to fill.
const MAX_BYTES: usize = 1 << 16;

impl Argument for FlatValue {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        let schema = ENDPOINTS.with(caller.call.endpoint, |it| Ok(Arc::clone(&it.protocol.schema)));
        let ty = schema.ok().and_then(|it| type_of(&it, name, caller.call.type_id as usize));
        let Some(ty) = ty.filter(|ty| size_of(ty) <= MAX_BYTES) else { return Self::NONE };
        let size = match caller.byte() {
            0xFF => return Self::NONE,
            0xFE => size_of(&ty) - 1,
            _ => size_of(&ty),
        };
        let mut value = vec![0; size_of(&ty)];
        caller.fill(&ty, &mut value);
        Self::new(caller.lend(value), size)
    }
}

fn size_of(ty: &Type) -> usize {
    Platform::NATIVE.layout(ty).size
}

/// The type that the library expects of a parameter.
fn type_of(schema: &Schema, parameter: &str, id: usize) -> Option<Type> {
    let of = |record: &Arc<Record>| Kind::Struct(Arc::clone(record)).into();
    Some(match parameter {
        "state" | "stepped" | "from" | "to" => of(schema.entities.get(id)?),
        "input" => of(schema.input.as_ref()?),
        "data" => schema.tables.get(id)?.data.as_ref()?.ty.clone(),
        "message" | "request" => of(schema.messages.get(id)?.declared()?),
        "answer" => match &schema.messages.get(id)?.role {
            MessageRole::Request { reply, .. } => reply.clone(),
            _ => return None,
        },
        _ => panic!("say here which type the parameter `{parameter}` has"),
    })
}

impl Caller<'_> {
    /// `place` starts with the value, and is zeroed.
    fn fill(&mut self, ty: &Type, place: &mut [u8]) {
        let native = Platform::NATIVE;
        match &ty.kind {
            Kind::String { .. } | Kind::CString { .. } | Kind::Bytes { .. } => {
                let bytes = self.bytes();
                self.put_slice(bytes.len(), bytes, place);
            }
            Kind::Bits { .. } => {
                let (bytes, spare) = (self.bytes(), usize::from(self.byte() % 8));
                self.put_slice((8 * bytes.len()).saturating_sub(spare), bytes, place);
            }
            Kind::List { item, .. } => self.fill_items(size_of(item), &[(0, item)], place),
            Kind::Map(map) => {
                let item = native.map_item(map);
                let parts: Vec<_> = item.offsets.into_iter().zip([&map.key, &map.value]).collect();
                self.fill_items(item.layout.size, &parts, place);
            }
            Kind::Array { item, len } => {
                let items = place.chunks_mut(size_of(item)).take(*len as usize);
                items.for_each(|place| self.fill(item, place));
            }
            Kind::Optional(item) => {
                place[0] = self.byte();
                self.fill(item, &mut place[native.optional(item).offsets[1]..]);
            }
            Kind::Struct(record) if !record.is_flags => self.fill_record(record, place),
            Kind::Enum(choice) if !choice.is_plain() => {
                place[0] = self.byte();
                if let Some(variant) = choice.variants.get(usize::from(place[0])) {
                    let offset = native.tagged_union(choice).offsets[1];
                    self.fill_record(&variant.record, &mut place[offset..]);
                }
            }
            kind => match (self.byte(), kind) {
                (0x80.., _) => place[..size_of(ty)].fill_with(|| self.byte()),
                (_, Kind::Quat { .. } | Kind::Normal { .. }) => put(place, &1_f32.to_le_bytes()),
                (small, Kind::Float(float)) if float.double => {
                    put(place, &f64::from(small).to_le_bytes());
                }
                (small, Kind::Float(_) | Kind::Angle { .. } | Kind::Vector { .. }) => {
                    put(place, &f32::from(small).to_le_bytes());
                }
                (small, _) => place[0] = small,
            },
        }
    }

    fn fill_record(&mut self, record: &Record, place: &mut [u8]) {
        for (field, offset) in record.fields.iter().zip(Platform::NATIVE.record(record).offsets) {
            self.fill(&field.ty, &mut place[offset..]);
        }
    }

    /// Each item has `parts`, at their offsets.
    fn fill_items(&mut self, size: usize, parts: &[(usize, &Type)], place: &mut [u8]) {
        let len = usize::from(self.byte()).min(MAX_BYTES / size);
        let mut items = vec![0; len * size];
        for item in items.chunks_mut(size) {
            parts.iter().for_each(|&(offset, ty)| self.fill(ty, &mut item[offset..]));
        }
        self.put_slice(len, items, place);
    }

    fn put_slice(&mut self, len: usize, bytes: Vec<u8>, place: &mut [u8]) {
        let start = self.lend(bytes).expose_provenance();
        put(place, [start, len].map(usize::to_le_bytes).as_flattened());
    }
}

fn put(place: &mut [u8], bytes: &[u8]) {
    place[..bytes.len()].copy_from_slice(bytes);
}
