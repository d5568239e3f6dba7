//! Translates encoded messages, entities, inputs and table data from one version to another.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::op::Ops;
use super::run::Stop;
use crate::bits::BitReader;
use crate::{Audience, MessageIndex, Outside, Side, dynamic};

/// Both directions between the current version and an older one.
#[derive(Clone, Debug)]
pub struct Translation {
    /// The downgrade: from the current version to the older one.
    pub down: Translator,
    /// The upgrade: from the older version to the current one.
    pub up: Translator,
}

/// Why bytes were not translated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TranslateError {
    /// The other version has no such thing.
    #[error("the other version lacks it")]
    Unknown,
    /// A field with `outside = "refuse"` holds a value that the other version cannot.
    #[error("the other version cannot hold the value of `{field}`")]
    Refused {
        /// That field, as `Message.field`.
        field: Arc<str>,
    },
    /// The result is above the other version's size limit.
    #[error("the other version limits it to {limit_bytes} bytes")]
    TooLarge {
        /// That limit.
        limit_bytes: usize,
    },
    /// The bytes are not valid in their own version.
    #[error("the bytes are malformed")]
    Malformed,
}

/// One direction between two versions.
///
/// Indices are the source version's. Results are appended to `out`, and an error appends nothing.
#[derive(Clone, Debug)]
pub struct Translator {
    pub(super) id_bits: u8,
    pub(super) message_index: MessageIndex,
    pub(super) messages: Vec<Option<MessagePlan>>,
    pub(super) entities: Vec<Option<EntityPlan>>,
    pub(super) tables: Vec<Option<TablePlan>>,
    pub(super) input: Option<Ops>,
}

#[derive(Clone, Debug)]
pub(super) struct MessagePlan {
    /// They write the target's id and fields.
    pub(super) ops: Ops,
    pub(super) target_id: u32,
    pub(super) source_limit: usize,
    pub(super) target_limit: usize,
}

#[derive(Clone, Debug)]
pub(super) struct EntityPlan {
    pub(super) target: usize,
    /// By [`Audience`].
    pub(super) ops: [Ops; 3],
}

#[derive(Clone, Debug)]
pub(super) struct TablePlan {
    pub(super) target: usize,
    pub(super) data: Ops,
    pub(super) max_len: usize,
    pub(super) outside: Option<Outside>,
}

crate::prepared::prepared! {
    struct Translation { down, up }
    struct Translator { id_bits, message_index, messages, entities, tables, input }
    struct MessagePlan { ops, target_id, source_limit, target_limit }
    struct EntityPlan { target, ops }
    struct TablePlan { target, data, max_len, outside }
}

fn plan<T>(plans: &[Option<T>], index: usize) -> Result<&T, TranslateError> {
    plans.get(index).and_then(Option::as_ref).ok_or(TranslateError::Unknown)
}

impl Translator {
    /// Translates a whole message, id included, that `sender` sends.
    pub fn message(
        &self,
        sender: Side,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), TranslateError> {
        let mut reader = BitReader::new(bytes);
        let id = reader.read(self.id_bits).ok();
        let index = id.and_then(|id| self.message_index.position(sender, id as u32));
        let plan = plan(&self.messages, index.ok_or(TranslateError::Malformed)?)?;
        if bytes.len() > plan.source_limit {
            return Err(TranslateError::Malformed);
        }
        let start = out.len();
        translate(&plan.ops, reader, out)?;
        if out.len() - start > plan.target_limit {
            out.truncate(start);
            return Err(TranslateError::TooLarge { limit_bytes: plan.target_limit });
        }
        Ok(())
    }

    /// The target's id for the message at a position of the source's schema.
    pub fn message_id(&self, position: usize) -> Option<u32> {
        plan(&self.messages, position).ok().map(|plan| plan.target_id)
    }

    /// The target's number for a kind of entity.
    pub fn entity_kind(&self, kind: usize) -> Option<usize> {
        plan(&self.entities, kind).ok().map(|plan| plan.target)
    }

    /// Translates an entity's whole state. It cannot fail for a valid state of a shared kind.
    /// A field that either version withholds from `audience` is replaced by its default.
    pub fn entity(
        &self,
        kind: usize,
        audience: Audience,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), TranslateError> {
        let plan = plan(&self.entities, kind)?;
        translate(&plan.ops[audience as usize], BitReader::new(bytes), out)
    }

    /// Whether both versions have the input.
    pub fn has_input(&self) -> bool {
        self.input.is_some()
    }

    /// Translates one input.
    pub fn input(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), TranslateError> {
        translate(self.input.as_ref().ok_or(TranslateError::Unknown)?, BitReader::new(bytes), out)
    }

    /// The target's number for a table.
    pub fn table(&self, index: usize) -> Option<usize> {
        plan(&self.tables, index).ok().map(|plan| plan.target)
    }

    /// Translates one entry's data, which is no bytes in a table without any.
    pub fn table_data(
        &self,
        index: usize,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), TranslateError> {
        translate(&plan(&self.tables, index)?.data, BitReader::new(bytes), out)
    }

    /// An entry's text as the target can hold it: whole, shortened or empty.
    pub fn table_text<'a>(&self, index: usize, text: &'a str) -> &'a str {
        match plan(&self.tables, index) {
            Ok(plan) if text.len() <= plan.max_len => text,
            Ok(plan) if plan.outside == Some(Outside::Clamp) => {
                &text[..text.floor_char_boundary(plan.max_len)]
            }
            _ => "",
        }
    }
}

#[inline]
fn translate(
    ops: &Ops,
    mut reader: BitReader<'_>,
    out: &mut Vec<u8>,
) -> Result<(), TranslateError> {
    let result = dynamic::append(out, |writer| {
        ops.run(&mut reader, writer)?;
        Ok(reader.finish()?)
    });
    result.map_err(|stop| match stop {
        Stop::Refused(field) => TranslateError::Refused { field },
        Stop::Malformed | Stop::UseDefault => TranslateError::Malformed,
    })
}
