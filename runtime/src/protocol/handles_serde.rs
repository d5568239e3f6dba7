//! Handles as `u64`, so that types that hold them can derive serde's traits.

use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{EntityId, Entry, Id, Tick};

macro_rules! as_u64 {
    ($($handle:ident $(<$marker:ident>)?: $from_u64:expr,)*) => {$(
        impl $(<$marker>)? Serialize for $handle $(<$marker>)? {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_u64((*self).into())
            }
        }

        impl<'de, $($marker)?> Deserialize<'de> for $handle $(<$marker>)? {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let bits = u64::deserialize(deserializer)?;
                let from_u64: fn(u64) -> Option<Self> = $from_u64;
                from_u64(bits).ok_or_else(|| {
                    D::Error::invalid_value(Unexpected::Unsigned(bits), &stringify!($handle))
                })
            }
        }
    )*};
}

fn entity_id(bits: u64) -> Option<EntityId> {
    Some(EntityId::new(bits as u32, (bits >> 32).try_into().ok()?))
}

as_u64! {
    EntityId: entity_id,
    Id<E>: |bits| entity_id(bits).map(Id::new),
    Entry<T>: |bits| Some(Entry::new(bits as u32, (bits >> 32).try_into().ok()?)),
    Tick: |bits| Some(Tick(bits)),
}
