//! Entities as the untyped endpoints hand them to a decoder.

use sendtable_schema::{Schema, Value, dynamic};

use crate::Tick;
use crate::replication::{Blend, EntityKind, blend_fields};

/// One state of an entity.
#[derive(Clone, Copy, Debug)]
pub struct EncodedState<'a> {
    /// Its kind.
    pub kind: EntityKind,
    /// On a client, the tick in which the server gave it this state. On a server, the present one.
    pub tick: Tick,
    /// Its fields, encoded as a message's are, with no id.
    pub fields: &'a [u8],
}

impl EncodedState<'_> {
    /// Decodes it by its endpoint's `schema`. `None` if a value is outside what that allows.
    pub fn to_values(self, schema: &Schema) -> Option<Vec<Value>> {
        dynamic::decode_fields(&schema.entities.get(self.kind.index())?.fields, self.fields).ok()
    }
}

/// An entity at a display time: a state, perhaps some of the way to the next.
#[derive(Clone, Copy, Debug)]
pub struct DisplayedState<'a> {
    /// Its kind.
    pub kind: EntityKind,
    /// The tick of the earlier state.
    pub tick: Tick,
    /// The encoded fields of the earlier state.
    pub from: &'a [u8],
    /// Those of the later state, unless the earlier one is displayed as it is.
    pub to: Option<&'a [u8]>,
    /// How far the display has come from one to the other, from 0 to 1. Below zero, `to` is the
    /// state before `from`, whose motion is being extrapolated.
    pub fraction: f32,
}

impl<'a> DisplayedState<'a> {
    pub(super) fn new(kind: EntityKind, blend: Blend<&'a [u8]>) -> Self {
        let (to, fraction) = blend.toward.unzip();
        Self {
            kind,
            tick: Tick(blend.tick),
            from: blend.from,
            to,
            fraction: fraction.unwrap_or(0.0),
        }
    }

    /// Decodes and blends it by its endpoint's `schema`, to the values that a generated type gets.
    /// `None` if a value is outside what the schema allows.
    pub fn to_values(self, schema: &Schema) -> Option<Vec<Value>> {
        let fields = &schema.entities.get(self.kind.index())?.fields;
        let mut values = dynamic::decode_fields(fields, self.from).ok()?;
        if let Some(to) = self.to {
            let next = dynamic::decode_fields(fields, to).ok()?;
            blend_fields(fields, &mut values, &next, self.fraction);
        }
        Some(values)
    }
}
