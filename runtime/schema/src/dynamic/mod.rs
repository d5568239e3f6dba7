//! The codec that is driven by a schema and needs no generated code.

mod decode;
mod encode;
mod error;
mod keys;
mod scan;

use alloc::vec::Vec;

pub use decode::read_value;
pub(crate) use decode::{read_count, read_float, read_int, read_int128};
pub use encode::write_value;
pub(crate) use encode::{shortened, write_float, write_int, write_int128};
pub use error::{Error, Path, Problem};
pub use keys::message_key;
pub use scan::{Handle, has_handles, scan_handles, skip_value};

use crate::bits::{BitReader, BitWriter};
use crate::{Field, Message, Schema, Side, Type, Value};

/// Appends a message with its id. An error appends nothing.
pub fn encode_message(
    schema: &Schema,
    message: &Message,
    values: &[Value],
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let limit = schema.size_limit(message) as usize;
    append(out, |writer| {
        writer.write(message.id.into(), schema.id_bits);
        encode::write_fields(writer, values, &message.record.fields)?;
        check_size(writer.position().div_ceil(8), limit)
    })
    .map_err(|error| error.within_field(&message.record.name))
}

/// Reads exactly one message that `sender` sent.
pub fn decode_message<'a>(
    schema: &'a Schema,
    sender: Side,
    bytes: &[u8],
) -> Result<(&'a Message, Vec<Value>), Error> {
    let mut reader = BitReader::new(bytes);
    let id = reader.read(schema.id_bits)? as u32;
    let message = schema.message(sender, id).ok_or(Problem::UnknownMessage { id, sender })?;
    let values = check_size(bytes.len(), schema.size_limit(message) as usize)
        .and_then(|()| read_to_end(reader, &message.record.fields))
        .map_err(|error| error.within_field(&message.record.name))?;
    Ok((message, values))
}

/// Appends fields with no id, as for an entity, an input or table data. An error appends nothing.
pub fn encode_fields(fields: &[Field], values: &[Value], out: &mut Vec<u8>) -> Result<(), Error> {
    append(out, |writer| encode::write_fields(writer, values, fields))
}

/// Reads fields that fill `bytes` exactly.
pub fn decode_fields(fields: &[Field], bytes: &[u8]) -> Result<Vec<Value>, Error> {
    read_to_end(BitReader::new(bytes), fields)
}

/// Checks that `value` can be encoded as `ty`.
pub fn check(value: &Value, ty: &Type) -> Result<(), Error> {
    write_value(&mut BitWriter::new(&mut Vec::new()), value, ty)
}

fn read_to_end(mut reader: BitReader<'_>, fields: &[Field]) -> Result<Vec<Value>, Error> {
    let values = decode::read_fields(&mut reader, fields)?;
    reader.finish()?;
    Ok(values)
}

fn check_size(bytes: usize, limit: usize) -> Result<(), Error> {
    if bytes > limit { Err(Problem::TooLarge { bytes, limit }.into()) } else { Ok(()) }
}

/// Runs `write` at the end of `out`, and takes its bits back if it fails.
#[inline]
pub(crate) fn append<E>(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut BitWriter<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut writer = BitWriter::new(out);
    let result = write(&mut writer);
    if result.is_err() {
        writer.rewind(0);
    }
    writer.finish();
    result
}
