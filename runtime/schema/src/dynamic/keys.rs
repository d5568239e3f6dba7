//! The keys of maps and of messages.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{Error, Problem, append, skip_value, write_value};
use crate::bits::BitReader;
use crate::{Field, Type, Value};

/// Fails at the first entry whose key an earlier one has.
pub(super) fn check_distinct(entries: &[(Value, Value)], key_type: &Type) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    entries.iter().enumerate().try_for_each(|(index, (key, _))| {
        let mut bytes = Vec::new();
        append(&mut bytes, |writer| write_value(writer, key, key_type))
            .and_then(
                |()| if seen.insert(bytes) { Ok(()) } else { Err(Problem::DuplicateKey.into()) },
            )
            .map_err(|error| error.within_item(index))
    })
}

/// The bits of the last of `fields`, with which a message starts after its id. `None` if the
/// message is malformed.
///
/// No value's bits are the start of another's, so different keys give different numbers.
pub fn message_key(message: &[u8], id_bits: usize, fields: &[Field]) -> Option<u128> {
    let (key, before) = fields.split_last()?;
    let mut reader = BitReader::new(message);
    reader.skip(id_bits).ok()?;
    before.iter().try_for_each(|field| skip_value(&mut reader, &field.ty)).ok()?;
    let mut start = reader;
    skip_value(&mut reader, &key.ty).ok()?;
    let bits = reader.position() - start.position();
    let low = start.read(bits.min(64) as u8).ok()?;
    let high = start.read(bits.saturating_sub(64).min(64) as u8).ok()?;
    Some(u128::from(high) << 64 | u128::from(low))
}
