//! What generated code calls to turn typed values into bytes and back.
//!
//! A generated `write_fields` or `read_fields` is one line a field, naming that field's
//! [form](forms::Form). In a release build all of it is inlined into the entry points here, where
//! the cursor dissolves into constant shifts.

mod error;
mod extent;
pub mod forms;
mod reader;
mod writer;

use alloc::vec::Vec;

pub use error::{DecodeError, EncodeError, Fault, Invalid};
pub use extent::Extent;
pub use reader::Reader;
pub use writer::Writer;

use crate::{Protocol, Table, Wire};

/// The Rust type of a `bits` field.
pub type BitVec = bitvec::vec::BitVec<u8, bitvec::order::Lsb0>;

/// The most entities that any schema may allow.
const ANY_ENTITIES: u32 = 1 << 20;

#[cfg_attr(not(debug_assertions), inline(always))]
fn encode<T: ?Sized>(
    frame: Frame,
    value: &T,
    buffer: &mut Vec<u8>,
    write: impl Fn(&T, &mut Writer<'_>) -> Result<(), Fault>,
) -> Result<(), EncodeError> {
    let start = buffer.len();
    let mut writer = Writer::new(buffer, frame.slot_bits);
    writer.put(frame.id, frame.id_bits);
    let fault = match write(value, &mut writer) {
        Ok(()) => {
            writer.align();
            if (buffer.len() - start) as u64 <= frame.max_size {
                return Ok(());
            }
            Invalid::TooLarge.into()
        }
        Err(fault) => fault,
    };
    buffer.truncate(start);
    Err(EncodeError(fault.at(frame.name)))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn decode<T>(
    frame: Frame,
    bytes: &[u8],
    read: impl Fn(&mut Reader<'_>) -> Result<T, Fault>,
) -> Result<T, DecodeError> {
    if bytes.len() as u64 > frame.max_size {
        return Err(DecodeError(Fault::from(Invalid::TooLarge).at(frame.name)));
    }
    let mut reader = Reader::new(bytes, frame.slot_bits);
    reader.take(frame.id_bits);
    let fault = match read(&mut reader) {
        Ok(value) => match reader.finish() {
            Ok(()) => return Ok(value),
            Err(reason) => reason.into(),
        },
        // The zeros past the end may have looked like some other mistake.
        Err(fault) => reader.require(0).map_or_else(|reason| fault.because(reason), |()| fault),
    };
    Err(DecodeError(fault.at(frame.name)))
}

/// What surrounds a value's fields.
#[derive(Clone, Copy)]
struct Frame {
    name: &'static str,
    id: u64,
    id_bits: u32,
    max_size: u64,
    slot_bits: u32,
}

impl Frame {
    #[inline(always)]
    fn bare(name: &'static str, max_entities: u32) -> Self {
        let slot_bits = forms::width(u64::from(max_entities) - 1);
        Self { name, id: 0, id_bits: 0, max_size: u64::MAX, slot_bits }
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
fn frame<P: Protocol, M: Message<P>>() -> Frame {
    let bare = Frame::bare(M::WIRE_NAME, P::MAX_ENTITIES);
    Frame { id: M::ID.into(), id_bits: M::ID_BITS, max_size: M::MAX_SIZE, ..bare }
}

/// Appends a message's id and fields.
#[inline]
pub fn encode_message<P: Protocol, M: Message<P>>(
    message: &M,
    buffer: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    encode(frame::<P, M>(), message, buffer, M::write_fields)
}

/// Reads a message whose id is known to be `M`'s, and wraps it in its direction's enum.
#[inline]
pub fn decode_message<P: Protocol, M: Message<P>, D: From<M>>(
    bytes: &[u8],
) -> Result<D, DecodeError> {
    decode(frame::<P, M>(), bytes, M::read_fields).map(D::from)
}

/// The id at the start of a message, with zeros for any bits that are missing.
#[inline(always)]
pub fn message_id(bytes: &[u8], id_bits: u32) -> u64 {
    Reader::new(bytes, 0).take(id_bits)
}

/// The error for bytes whose id is not in the direction's enum.
#[cold]
pub fn unknown_message(direction: &'static str, bytes: &[u8], id_bits: u32) -> DecodeError {
    let reason = Reader::new(bytes, 0).require(id_bits.into()).err();
    DecodeError(Fault::from(reason.unwrap_or(Invalid::UnknownMessage)).at(direction))
}

/// Appends an entity's or an input's fields, with no id, padded to a byte.
pub fn encode_fields<P: Protocol, T: Wire>(
    value: &T,
    buffer: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    encode(Frame::bare(T::WIRE_NAME, P::MAX_ENTITIES), value, buffer, T::write_fields)
}

/// The reverse of [`encode_fields`].
pub fn decode_fields<P: Protocol, T: Wire>(bytes: &[u8]) -> Result<T, DecodeError> {
    decode(Frame::bare(T::WIRE_NAME, P::MAX_ENTITIES), bytes, T::read_fields)
}

/// Appends the data of a table's entry, padded to a byte.
pub fn encode_data<T: Table>(data: &T::Data, buffer: &mut Vec<u8>) -> Result<(), EncodeError> {
    encode(Frame::bare(T::NAME, T::Protocol::MAX_ENTITIES), data, buffer, T::write_data)
}

/// The reverse of [`encode_data`].
pub fn decode_data<T: Table>(bytes: &[u8]) -> Result<T::Data, DecodeError> {
    decode(Frame::bare(T::NAME, T::Protocol::MAX_ENTITIES), bytes, T::read_data)
}

pub(crate) fn as_received<T: Wire>(value: &T) -> Result<T, EncodeError> {
    let frame = Frame::bare(T::WIRE_NAME, ANY_ENTITIES);
    let mut bytes = Vec::with_capacity(size_of::<T>() + 8);
    encode(frame, value, &mut bytes, T::write_fields)?;
    decode(frame, &bytes, T::read_fields).map_err(|error| EncodeError(error.0))
}
