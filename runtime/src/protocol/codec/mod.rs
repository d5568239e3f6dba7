//! What generated code calls to turn typed values into bytes and back.
//!
//! A generated `write_fields` or `read_fields` is one line a field, naming that field's
//! [codec](fields::FieldCodec). In a release build all of it is inlined into the entry points here, where
//! the cursor dissolves into constant shifts.

pub mod blend;
mod error;
mod extent;
pub mod fields;
mod reader;
mod writer;

use alloc::vec::Vec;

use sendtable_schema::{fewest_bits, limits};

pub use error::{DecodeError, EncodeError, Invalid};
pub use extent::Extent;
pub use reader::Reader;
pub use writer::Writer;

use crate::{Protocol, Table, Wire};

/// The Rust type of a `bits` field.
pub type BitVec = bitvec::vec::BitVec<u8, bitvec::order::Lsb0>;

/// Runs `$write` between an envelope's id and its padding. These two are macros because a function
/// passed as a value is not always inlined, and the cursor then lives in memory.
macro_rules! encode {
    ($envelope:expr, $write:path, $value:expr, $buffer:expr) => {{
        let (envelope, start): (Envelope, _) = ($envelope, $buffer.len());
        let mut writer = Writer::new($buffer, envelope.slot_bits);
        writer.put(envelope.id, envelope.id_bits);
        let (place, reason) = match $write($value, &mut writer) {
            Ok(()) => {
                writer.align();
                if ($buffer.len() - start) as u64 <= envelope.max_size {
                    return Ok(());
                }
                (envelope.name, Invalid::TooLarge)
            }
            Err(reason) => (writer.place.unwrap_or(envelope.name), reason),
        };
        $buffer.truncate(start);
        Err(EncodeError { place, reason })
    }};
}

macro_rules! decode {
    ($envelope:expr, $read:path, $bytes:expr) => {{
        let envelope: Envelope = $envelope;
        envelope.admit($bytes)?;
        let mut reader = Reader::new($bytes, envelope.slot_bits);
        reader.take(envelope.id_bits);
        let reason = match $read(&mut reader) {
            Ok(value) => match reader.finish() {
                Ok(()) => return Ok(value.into()),
                Err(reason) => reason,
            },
            // The zeros past the end may have looked like some other mistake.
            Err(reason) => reader.require(0).err().unwrap_or(reason),
        };
        Err(DecodeError { place: reader.place.unwrap_or(envelope.name), reason })
    }};
}

// It uses the macros above.
pub(crate) mod calls;

/// What surrounds a value's fields.
#[derive(Clone, Copy)]
struct Envelope {
    name: &'static str,
    id: u64,
    id_bits: u32,
    least_bits: u64,
    max_size: u64,
    slot_bits: u32,
}

impl Envelope {
    #[inline(always)]
    fn bare(name: &'static str, max_entities: u32) -> Self {
        let slot_bits = fewest_bits(u64::from(max_entities) - 1).into();
        Self { name, id: 0, id_bits: 0, least_bits: 0, max_size: u64::MAX, slot_bits }
    }

    #[inline(always)]
    fn of<T: Wire>(max_entities: u32) -> Self {
        Self { least_bits: T::WIRE_EXTENT.least_bits, ..Self::bare(T::WIRE_NAME, max_entities) }
    }

    /// Once the least size is known to be there, the loads within it need no bounds checks.
    #[inline(always)]
    fn admit(self, bytes: &[u8]) -> Result<(), DecodeError> {
        let least_size = self.least_bits.saturating_add(self.id_bits.into()).div_ceil(8);
        let reason = match bytes.len() as u64 {
            len if len < least_size => Invalid::Truncated,
            len if len > self.max_size => Invalid::TooLarge,
            _ => return Ok(()),
        };
        Err(DecodeError { place: self.name, reason })
    }
}

/// A message's place in protocol `P`.
pub trait Message<P: Protocol>: Wire {
    /// Its id.
    const ID: u32;
    /// The width of every id.
    const ID_BITS: u32;
    /// Its own limit in bytes, if it has one.
    const MAX_SIZE: u64 = u64::MAX;
}

#[inline(always)]
fn envelope<P: Protocol, M: Message<P>>() -> Envelope {
    let bare = Envelope::of::<M>(P::MAX_ENTITIES);
    Envelope { id: M::ID.into(), id_bits: M::ID_BITS, max_size: M::MAX_SIZE, ..bare }
}

/// Appends a message's id and fields.
#[inline(never)]
pub fn encode_message<P: Protocol, M: Message<P>>(
    message: &M,
    buffer: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    encode!(envelope::<P, M>(), M::write_fields, message, buffer)
}

/// Reads a message whose id is known to be `M`'s, and wraps it in its direction's enum.
#[inline(never)]
pub fn decode_message<P: Protocol, M: Message<P>, D: From<M>>(
    bytes: &[u8],
) -> Result<D, DecodeError> {
    decode!(envelope::<P, M>(), M::read_fields, bytes)
}

/// The id at the start of a message, with zeros for any bits that are missing. It has at most 16.
#[inline(always)]
pub fn message_id(bytes: &[u8], id_bits: u32) -> u32 {
    let byte = |at: usize| bytes.get(at).map_or(0, |byte| u32::from(*byte));
    (byte(0) | byte(1) << 8) & ((1 << id_bits) - 1)
}

/// The error for bytes whose id is not in the direction's enum.
#[cold]
pub fn unknown_message(direction: &'static str, bytes: &[u8], id_bits: u32) -> DecodeError {
    let reason = Reader::new(bytes, 0).require(id_bits.into()).err();
    DecodeError { place: direction, reason: reason.unwrap_or(Invalid::UnknownMessage) }
}

/// Appends an entity's or an input's fields, with no id, padded to a byte.
pub fn encode_fields<P: Protocol, T: Wire>(
    value: &T,
    buffer: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    encode!(Envelope::of::<T>(P::MAX_ENTITIES), T::write_fields, value, buffer)
}

/// The reverse of [`encode_fields`].
pub fn decode_fields<P: Protocol, T: Wire>(bytes: &[u8]) -> Result<T, DecodeError> {
    decode!(Envelope::of::<T>(P::MAX_ENTITIES), T::read_fields, bytes)
}

/// Appends the data of a table's entry, padded to a byte.
pub fn encode_data<T: Table>(data: &T::Data, buffer: &mut Vec<u8>) -> Result<(), EncodeError> {
    encode!(Envelope::bare(T::NAME, T::Protocol::MAX_ENTITIES), T::write_data, data, buffer)
}

/// The reverse of [`encode_data`].
pub fn decode_data<T: Table>(bytes: &[u8]) -> Result<T::Data, DecodeError> {
    decode!(Envelope::bare(T::NAME, T::Protocol::MAX_ENTITIES), T::read_data, bytes)
}

/// Reads one key of a map, padded to a byte.
#[cfg(feature = "session")]
pub(crate) fn decode_key<E: crate::Entity, K>(
    keys: crate::Keys<E, K>,
    bytes: &[u8],
) -> Result<K, DecodeError> {
    let read = keys.read;
    decode!(Envelope::bare(E::WIRE_NAME, E::Protocol::MAX_ENTITIES), read, bytes)
}

pub(crate) fn as_received<T: Wire>(value: &T) -> Result<T, EncodeError> {
    let envelope = Envelope::of::<T>(limits::ENTITIES);
    let encode = |buffer: &mut Vec<u8>| encode!(envelope, T::write_fields, value, buffer);
    let decode = |bytes: &[u8]| decode!(envelope, T::read_fields, bytes);
    let mut bytes = Vec::with_capacity(size_of::<T>() + 8);
    encode(&mut bytes)?;
    decode(&bytes).map_err(|DecodeError { place, reason }| EncodeError { place, reason })
}
