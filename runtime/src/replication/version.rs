//! One version's layouts, and the translation between its states and the current version's
//! encoded fields.

use std::cell::Cell;
use std::sync::Arc;

use sendtable_schema::limits::TOTAL_LAYOUT_PARTS;
use sendtable_schema::{Field, Kind, Schema, Served, TranslateError, Translation};

use super::class::{EntityClass, Recipient};
use super::display::Blend;
use super::format::EntryUpdate;
use super::format::v2::trained::TrainedCoder;
use super::state::StateLayout;
use super::{EntityKind, TableId, WireKind, WireTable};
use crate::ProtocolError;
use crate::connection::PacketFormat;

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
pub(crate) struct StateVersion {
    pub schema: Arc<Schema>,
    /// `None` in the current version.
    pub translation: Option<Arc<Translation>>,
    /// By [`WireKind`].
    pub classes: Vec<EntityClass>,
    /// Likewise, or empty in a version without a model.
    coders: Vec<Option<TrainedCoder>>,
    pub input: Option<StateLayout>,
    /// Whether this version has any use for state or a clock. If not, it sends nothing unasked.
    pub is_stateful: bool,
}

impl StateVersion {
    pub fn new(served: &Served) -> Result<Self, ProtocolError> {
        let schema = Arc::clone(&served.schema);
        let mut parts = 0;
        let classes = schema.entities.iter().map(|entity| {
            let class =
                EntityClass::new(&entity.fields).inspect(|class| parts += class.layout.parts());
            class.filter(|_| parts <= TOTAL_LAYOUT_PARTS).ok_or_else(|| too_large(&entity.name))
        });
        let input = schema
            .input
            .as_ref()
            .map(|input| StateLayout::new(&input.fields).ok_or_else(|| too_large(&input.name)));
        let is_stateful = !schema.entities.is_empty()
            || !schema.tables.is_empty()
            || schema.input.is_some()
            || schema.messages.iter().any(|message| has_tick(&message.record.fields));
        let classes = classes.collect::<Result<Vec<_>, _>>()?;
        let coders = schema.coder_model.iter().flat_map(|model| {
            schema
                .entities
                .iter()
                .zip(&classes)
                .map(|(entity, class)| TrainedCoder::new(model.kind(entity)?, &class.layout))
        });
        Ok(Self {
            coders: coders.collect(),
            classes,
            input: input.transpose()?,
            translation: served.translation.clone(),
            schema,
            is_stateful,
        })
    }

    #[inline]
    pub fn class(&self, kind: WireKind) -> &EntityClass {
        &self.classes[kind.index()]
    }

    /// What codes a kind's deltas in place of the plain coder.
    #[inline]
    pub fn coder(&self, kind: WireKind, format: PacketFormat) -> Option<&TrainedCoder> {
        self.coders.get(kind.index()).filter(|_| format >= PacketFormat::V2)?.as_ref()
    }

    /// Whether a delta can have a second prior.
    #[inline]
    pub fn has_second_priors(&self, format: PacketFormat) -> bool {
        format >= PacketFormat::V2 && self.schema.coder_model.is_some()
    }

    /// `None` if this version lacks the kind.
    #[inline]
    pub fn wire_kind(&self, kind: EntityKind) -> Option<WireKind> {
        let Some(translation) = &self.translation else { return Some(kind.untranslated()) };
        translation.down.entity_kind(kind.index()).map(WireKind::at)
    }

    /// `None` if the current version lacks the kind.
    #[inline]
    pub fn current_kind(&self, kind: WireKind) -> Option<EntityKind> {
        let Some(translation) = &self.translation else { return Some(EntityKind(kind.0)) };
        translation.up.entity_kind(kind.index()).map(EntityKind::at)
    }

    pub fn wire_table(&self, table: TableId) -> Option<WireTable> {
        let Some(translation) = &self.translation else { return Some(table.untranslated()) };
        translation.down.table(table.index()).map(WireTable::at)
    }

    pub fn current_table(&self, table: WireTable) -> Option<TableId> {
        let Some(translation) = &self.translation else { return Some(TableId(table.0)) };
        translation.up.table(table.index()).map(TableId::at)
    }

    /// Replaces `out` with what `recipient` gets in this version for a state of the `current` one.
    pub fn downgrade_entity(
        &self,
        current: &Self,
        kind: EntityKind,
        state: &[u64],
        recipient: Recipient,
        scratch: &mut Scratch,
        out: &mut Vec<u64>,
    ) -> Option<()> {
        let class = current.class(kind.untranslated());
        let Some(translation) = &self.translation else {
            class.state_for(recipient, state, out);
            return Some(());
        };
        let own = self.class(self.wire_kind(kind)?);
        class.layout.unflatten(state, &mut scratch.bytes);
        scratch.translated.clear();
        translation
            .down
            .entity(kind.index(), recipient.audience(), &scratch.bytes, &mut scratch.translated)
            .ok()?;
        own.layout.flatten(&scratch.translated, &mut scratch.words).ok()?;
        own.state_for(recipient, &scratch.words, out);
        Some(())
    }

    /// Replaces `out` with the current encoded fields for a state in this version.
    pub fn upgrade_entity(
        &self,
        wire_kind: WireKind,
        state: &[u64],
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let class = self.class(wire_kind);
        let Some(translation) = &self.translation else {
            class.unflatten(state, &mut scratch.words, out);
            return Some(());
        };
        class.unflatten(state, &mut scratch.words, &mut scratch.bytes);
        out.clear();
        translation
            .up
            .entity(wire_kind.index(), class.recipient(state).audience(), &scratch.bytes, out)
            .ok()
    }

    /// [`Self::upgrade_entity`] for both ends of a blend.
    pub fn upgrade_blend<'a>(
        &self,
        wire_kind: WireKind,
        blend: Blend<&[u64]>,
        ReadBuffers { scratch, bytes: [from, to] }: &'a mut ReadBuffers,
    ) -> Option<Blend<&'a [u8]>> {
        self.upgrade_entity(wire_kind, blend.from, scratch, from)?;
        if let Some((state, _)) = blend.toward {
            self.upgrade_entity(wire_kind, state, scratch, to)?;
        }
        Some(Blend {
            from,
            tick: blend.tick,
            toward_tick: blend.toward_tick,
            toward: blend.toward.map(|(_, fraction)| (&to[..], fraction)),
        })
    }

    /// Replaces `out` with this version's state for the current encoded input.
    pub fn downgrade_input(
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

    /// Replaces `out` with the current encoded fields for an input in this version.
    pub fn upgrade_input(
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

    /// Translates an entry from the current version to this one.
    pub fn downgrade_entry(&self, table: TableId, entry: EntryUpdate) -> Option<EntryUpdate> {
        match &self.translation {
            Some(translation) => translate_entry(&translation.down, table.index(), entry),
            None => Some(entry),
        }
    }

    /// Translates an entry from this version to the current one.
    pub fn upgrade_entry(&self, wire_table: WireTable, entry: EntryUpdate) -> Option<EntryUpdate> {
        match &self.translation {
            Some(translation) => translate_entry(&translation.up, wire_table.index(), entry),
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
    match translator.table_data(table, &entry.data, &mut data) {
        // Clients of its own version keep such an entry and find no data, as do their demos.
        Ok(()) | Err(TranslateError::Malformed) => {}
        Err(_) => return None,
    }
    let text = entry.text.as_ref().map(|text| translator.table_text(table, text).to_owned());
    Some(EntryUpdate { text, data, ..entry })
}

fn too_large(name: &str) -> ProtocolError {
    ProtocolError(format!(
        "`{name}` is too large to replicate: it has over a million values, or all entities together four million"
    ))
}

fn has_tick(fields: &[Field]) -> bool {
    fields.iter().any(|field| field.ty.any(|ty| matches!(ty.kind, Kind::Tick)))
}
