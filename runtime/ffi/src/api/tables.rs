//! String tables.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use sendtable::__tools::{EntryId, TableId};
use sendtable_schema::bits::BitReader;

use super::reading::IdList;
use crate::endpoint::{Endpoint, on, on_with};
use crate::error::{Status, present};
use crate::flat::Buffer;
use crate::foreign::{FlatValue, Text, out};

pub(super) fn entry_bits(entry: EntryId) -> u64 {
    u64::from(entry.stamp) << 32 | u64::from(entry.index)
}

/// Bits that no entry has give the null one.
fn entry_id(table: TableId, bits: u64) -> EntryId {
    EntryId { table, index: bits as u32, stamp: u8::try_from(bits >> 32).unwrap_or(0), check: 0 }
}

/// The entry for `text`, which is added if it is new. If `data` is all zero, a new entry gets the
/// table's default and an old one keeps its own.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_intern(
    server: *mut Endpoint,
    table: u32,
    text: Text,
    data: FlatValue,
    entry: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(server, |Endpoint { protocol, role, scratch, .. }| {
        let (server, table, entry) = (role.server()?, protocol.table(table)?, out(entry)?);
        entry.write(entry_bits(if data.is_none() {
            server.intern(table, text.get()?)?
        } else {
            protocol.encode_data(table, data, scratch)?;
            server.intern_with(table, text.get()?, scratch)?
        }));
        Ok(())
    })
}

/// Changes an entry's data.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_data(
    server: *mut Endpoint,
    table: u32,
    entry: u64,
    data: FlatValue,
) -> Status {
    on(server, |Endpoint { protocol, role, scratch, .. }| {
        let (server, table) = (role.server()?, protocol.table(table)?);
        protocol.encode_data(table, data, scratch)?;
        Ok(server.set_data(entry_id(table, entry), scratch)?)
    })
}

/// An entry's string, unless the entry is zero or belongs to another level.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_entry_text(
    endpoint: *mut Endpoint,
    table: u32,
    entry: u64,
    buffer: *mut Buffer,
    text: Option<&mut MaybeUninit<Text>>,
) -> Status {
    on_with(endpoint, buffer, |Endpoint { protocol, role, .. }, buffer| {
        let (text, entry) = (out(text)?, entry_id(protocol.table(table)?, entry));
        text.write(buffer.lend_text(present(role.tables().text(entry))?));
        Ok(())
    })
}

/// The data beside an entry's string.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_entry_data(
    endpoint: *mut Endpoint,
    table: u32,
    entry: u64,
    buffer: *mut Buffer,
    data: Option<&mut MaybeUninit<*const c_void>>,
) -> Status {
    on_with(endpoint, buffer, |Endpoint { protocol, role, .. }, buffer| {
        let (data, table) = (out(data)?, protocol.table(table)?);
        let shape = protocol.table_data(table)?;
        let bytes = present(role.tables().data(entry_id(table, entry)))?;
        present(shape.decode(BitReader::new(bytes), &mut buffer.draft))?;
        data.write(buffer.lend_value(shape).cast());
        Ok(())
    })
}

/// The entry that has this string.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_find_entry(
    endpoint: *mut Endpoint,
    table: u32,
    text: Text,
    entry: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(endpoint, |Endpoint { protocol, role, .. }| {
        let found = role.tables().find(protocol.table(table)?, text.get()?);
        out(entry)?.write(entry_bits(present(found)?));
        Ok(())
    })
}

/// Every entry of a table, in the order of interning.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_entries(
    endpoint: *mut Endpoint,
    table: u32,
    buffer: *mut Buffer,
    entries: Option<&mut MaybeUninit<IdList>>,
) -> Status {
    on_with(endpoint, buffer, |Endpoint { protocol, role, .. }, buffer| {
        let all = role.tables().entries(protocol.table(table)?);
        out(entries)?.write(IdList::lend(buffer, all.map(entry_bits)));
        Ok(())
    })
}
