//! A demo's first record: origin u8, tick rate u32, then the schema in its binary form.

use std::time::Duration;

use sendtable_schema::{Field, Kind, Schema, Type, limits};

use super::record::from_le_slice;
use crate::replication::Malformed;

/// Who made a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DemoOrigin {
    /// The server: every entity with its private fields, and the broadcasts.
    Server,
    /// A client: whatever it received.
    Client,
}

/// What a demo says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DemoInfo {
    /// The number of the file format.
    pub format: u32,
    /// The protocol's name.
    pub protocol: String,
    /// The version of the protocol that it was recorded in.
    pub version: u32,
    /// Who recorded it.
    pub origin: DemoOrigin,
    /// Ticks a second.
    pub tick_rate: u32,
    /// The server's tick when the recording began.
    pub first_tick: crate::Tick,
    /// The last tick that the file holds.
    pub last_tick: crate::Tick,
    /// Whether the file has its end and its index. If not, the index has been rebuilt.
    pub is_complete: bool,
}

impl DemoInfo {
    /// The time from the first tick to the last.
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.last_tick.0.saturating_sub(self.first_tick.0))
            / self.tick_rate.max(1)
    }
}

pub(super) struct Header {
    pub origin: DemoOrigin,
    pub tick_rate: u32,
    pub schema: Schema,
}

impl Header {
    pub fn write(origin: DemoOrigin, tick_rate: u32, schema: &Schema) -> Vec<u8> {
        let origin = u8::from(origin == DemoOrigin::Client);
        [&[origin][..], &tick_rate.to_le_bytes(), &schema.to_binary()].concat()
    }

    pub fn parse(body: &[u8]) -> Result<Self, &'static str> {
        let (fixed, schema) = body.split_at_checked(5).ok_or("the header is too short")?;
        let origin = [DemoOrigin::Server, DemoOrigin::Client].get(usize::from(fixed[0])).copied();
        let origin = origin.ok_or("the header names an unknown origin")?;
        let tick_rate = from_le_slice(&fixed[1..]) as u32;
        if tick_rate == 0 {
            return Err("the tick rate is zero");
        }
        let schema = Schema::from_binary(schema)
            .or(Err("the schema is invalid, or needs a later release of sendtable"))?;
        let values = schema.entities.iter().map(|entity| count_fields(&entity.fields));
        if values.fold(0, u64::saturating_add) > limits::DEMO_ENTITY_VALUES {
            return Err(Malformed::SCHEMA_LIMIT.0);
        }
        Ok(Self { origin, tick_rate, schema })
    }
}

fn count_fields(fields: &[Field]) -> u64 {
    fields.iter().map(|field| count(&field.ty)).fold(0, u64::saturating_add)
}

fn count(ty: &Type) -> u64 {
    let within = ty.children().map(count).fold(0, u64::saturating_add);
    let within = match &ty.kind {
        Kind::Enum(choice) => within.saturating_add(choice.variants.len() as u64),
        Kind::Array { len, .. } => within.saturating_mul((*len).into()),
        _ => within,
    };
    within.saturating_add(1)
}
