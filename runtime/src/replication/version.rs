//! One version's layouts, and the way between its states and today's encoded fields.

use std::cell::Cell;
use std::sync::Arc;

use sendtable_schema::{Audience, Field, Kind, Schema, Served, Translation, Type, Versions};

use super::class::{Blend, Shape, Viewer};
use super::state::Layout;
use super::wire::EntryUpdate;
use crate::ProtocolError;

/// The most parts in all kinds of entity together, since a demo brings its own schema.
const MAX_PARTS: usize = 1 << 22;

/// Buffers for conversions, kept so that they do not allocate.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    bytes: Vec<u8>,
    translated: Vec<u8>,
    words: Vec<u64>,
}

/// Where states are put for reading, so that a world can be read through a shared reference.
#[derive(Debug, Default)]
pub(crate) struct ReadBuffers {
    pub(super) scratch: Scratch,
    pub(super) bytes: [Vec<u8>; 2],
}

impl ReadBuffers {
    /// Lends this thread's buffers.
    pub fn with<R>(read: impl FnOnce(&mut Self) -> R) -> R {
        thread_local!(static BUFFERS: Cell<Option<Box<ReadBuffers>>> = const { Cell::new(None) });
        let mut buffers = BUFFERS.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = read(&mut buffers);
        // While the thread is ending there is nowhere to keep them.
        _ = BUFFERS.try_with(|kept| kept.set(Some(buffers)));
        result
    }
}

#[derive(Debug)]
pub(crate) struct Dialect {
    pub schema: Arc<Schema>,
    /// `None` in today's version.
    pub translation: Option<Arc<Translation>>,
    /// By this version's kinds.
    pub shapes: Vec<Shape>,
    pub input: Option<Layout>,
    /// Whether this version has any use for state or a clock. If not, it sends nothing unasked.
    pub is_stateful: bool,
}

impl Dialect {
    pub fn new(served: &Served) -> Result<Self, ProtocolError> {
        let schema = Arc::clone(&served.schema);
        let mut parts = 0;
        let shapes = schema.entities.iter().map(|entity| {
            let shape = Shape::new(&entity.fields).inspect(|shape| parts += shape.layout.parts());
            shape.filter(|_| parts <= MAX_PARTS).ok_or_else(|| too_large(&entity.name))
        });
        let input = schema
            .input
            .as_ref()
            .map(|input| Layout::new(&input.fields).ok_or_else(|| too_large(&input.name)));
        let is_stateful = !schema.entities.is_empty()
            || !schema.tables.is_empty()
            || schema.input.is_some()
            || schema.messages.iter().any(|message| has_tick(&message.record.fields));
        Ok(Self {
            shapes: shapes.collect::<Result<_, _>>()?,
            input: input.transpose()?,
            translation: served.translation.clone(),
            schema,
            is_stateful,
        })
    }

    /// One for each served version, today's first.
    pub fn all(versions: &Versions) -> Result<Vec<Arc<Self>>, ProtocolError> {
        versions.served().iter().map(|served| Self::new(served).map(Arc::new)).collect()
    }

    /// This version's number for one of today's kinds.
    pub fn own_kind(&self, kind: usize) -> Option<usize> {
        self.translation.as_ref().map_or(Some(kind), |both| both.down.entity_kind(kind))
    }

    pub fn todays_kind(&self, own_kind: usize) -> Option<usize> {
        self.translation.as_ref().map_or(Some(own_kind), |both| both.up.entity_kind(own_kind))
    }

    pub fn own_table(&self, table: usize) -> Option<usize> {
        self.translation.as_ref().map_or(Some(table), |both| both.down.table(table))
    }

    pub fn todays_table(&self, own_table: usize) -> Option<usize> {
        self.translation.as_ref().map_or(Some(own_table), |both| both.up.table(own_table))
    }

    /// Replaces `out` with this version's copy for `viewer` of a state of today's `kind`.
    pub fn lower_entity(
        &self,
        (kind, shape): (usize, &Shape),
        state: &[u64],
        viewer: Viewer,
        scratch: &mut Scratch,
        out: &mut Vec<u64>,
    ) -> Option<()> {
        let Some(translation) = &self.translation else {
            shape.copy_for(viewer, state, out);
            return Some(());
        };
        let own = &self.shapes[self.own_kind(kind)?];
        shape.layout.unflatten(state, &mut scratch.bytes);
        scratch.translated.clear();
        translation
            .down
            .entity(kind, audience(viewer), &scratch.bytes, &mut scratch.translated)
            .ok()?;
        own.layout.flatten(&scratch.translated, &mut scratch.words).ok()?;
        own.copy_for(viewer, &scratch.words, out);
        Some(())
    }

    /// Replaces `out` with today's encoded fields for a copy in this version.
    pub fn raise_entity(
        &self,
        own_kind: usize,
        copy: &[u64],
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let shape = &self.shapes[own_kind];
        let Some(translation) = &self.translation else {
            shape.unflatten(copy, &mut scratch.words, out);
            return Some(());
        };
        shape.unflatten(copy, &mut scratch.words, &mut scratch.bytes);
        out.clear();
        translation.up.entity(own_kind, audience(shape.viewer(copy)), &scratch.bytes, out).ok()
    }

    /// [`Self::raise_entity`] for both ends of a blend.
    pub fn raise_blend<'a>(
        &self,
        own_kind: usize,
        blend: Blend<&[u64]>,
        ReadBuffers { scratch, bytes: [from, to] }: &'a mut ReadBuffers,
    ) -> Option<Blend<&'a [u8]>> {
        self.raise_entity(own_kind, blend.from, scratch, from)?;
        if let Some((state, _)) = blend.toward {
            self.raise_entity(own_kind, state, scratch, to)?;
        }
        Some(Blend { from, toward: blend.toward.map(|(_, fraction)| (&to[..], fraction)) })
    }

    /// Replaces `out` with this version's state for today's encoded input.
    pub fn lower_input(
        &self,
        bytes: &[u8],
        scratch: &mut Scratch,
        out: &mut Vec<u64>,
    ) -> Option<()> {
        let Some(translation) = &self.translation else {
            return self.input.as_ref()?.flatten(bytes, out).ok();
        };
        scratch.translated.clear();
        translation.down.input(bytes, &mut scratch.translated).ok()?;
        self.input.as_ref()?.flatten(&scratch.translated, out).ok()
    }

    /// Replaces `out` with today's encoded fields for an input in this version.
    pub fn raise_input(
        &self,
        state: &[u64],
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let Some(translation) = &self.translation else {
            return self.input.as_ref().map(|layout| layout.unflatten(state, out));
        };
        self.input.as_ref()?.unflatten(state, &mut scratch.bytes);
        out.clear();
        translation.up.input(&scratch.bytes, out).ok()
    }

    /// An entry of today's `table` in this version.
    pub fn lower_entry(&self, table: usize, entry: EntryUpdate) -> Option<EntryUpdate> {
        match &self.translation {
            Some(translation) => translate_entry(&translation.down, table, entry),
            None => Some(entry),
        }
    }

    /// An entry of this version's table in today's.
    pub fn raise_entry(&self, own_table: usize, entry: EntryUpdate) -> Option<EntryUpdate> {
        match &self.translation {
            Some(translation) => translate_entry(&translation.up, own_table, entry),
            None => Some(entry),
        }
    }
}

fn translate_entry(
    translator: &sendtable_schema::Translator,
    table: usize,
    entry: EntryUpdate,
) -> Option<EntryUpdate> {
    let mut data = Vec::new();
    translator.table_data(table, &entry.data, &mut data).ok()?;
    let text = entry.text.as_ref().map(|text| translator.table_text(table, text).to_owned());
    Some(EntryUpdate { text, data, ..entry })
}

fn too_large(name: &str) -> ProtocolError {
    ProtocolError(format!(
        "`{name}` is too large to replicate: it has over a million values, or all entities together four million"
    ))
}

fn audience(viewer: Viewer) -> Audience {
    if viewer == Viewer::Other { Audience::Others } else { Audience::Owner }
}

fn has_tick(fields: &[Field]) -> bool {
    fn within(ty: &Type) -> bool {
        match &ty.kind {
            Kind::Tick => true,
            Kind::Struct(record) => has_tick(&record.fields),
            Kind::Enum(choice) => choice.variants.iter().any(|each| has_tick(&each.record.fields)),
            Kind::Array { item, .. } | Kind::List { item, .. } | Kind::Optional(item) => {
                within(item)
            }
            _ => false,
        }
    }
    fields.iter().any(|field| within(&field.ty))
}
