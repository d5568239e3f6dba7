//! Transfers, which are alike on both sides.

use std::mem::MaybeUninit;

use sendtable::{PeerId, TransferError, TransferId};

use crate::endpoint::{Endpoint, Role, on};
use crate::error::{Status, present};
use crate::foreign::{Bytes, Space, ZeroEnded, out};

/// The size of a transfer that was opened without one.
pub const SENDTABLE_UNKNOWN_SIZE: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// The most that one call reads.
const MAX_READ_BYTES: usize = 1 << 20;

/// How far a transfer has come.
#[repr(C)]
pub struct TransferProgress {
    /// Its size, or `SENDTABLE_UNKNOWN_SIZE`.
    size: u64,
    /// The bytes that the receiver has.
    done_bytes: u64,
    /// How many can be written, or read, now.
    ready_bytes: u64,
    /// For the members of later releases.
    reserved: [u64; 4],
}

/// The runtime counts transfers from zero, which here names none.
pub(super) fn transfer_bits(id: TransferId) -> u64 {
    id.to_bits().wrapping_add(1)
}

fn transfer_id(bits: u64) -> TransferId {
    TransferId::from_bits(bits.wrapping_sub(1))
}

/// Calls the method of either side, which on a server takes the peer first.
macro_rules! on_connection {
    ($role:expr, $peer:expr, $method:ident($($argument:expr),*)) => {
        match $role {
            Role::Server(server) => server.$method(PeerId::from_bits($peer), $($argument),*),
            Role::Client(client) => client.$method($($argument),*),
        }
    };
}

/// Offers a stream of bytes. With a `size` other than `SENDTABLE_UNKNOWN_SIZE`, it finishes with
/// its last byte.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_open_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    name: ZeroEnded,
    size: u64,
    transfer: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(endpoint, |Endpoint { role, .. }| {
        let size = (size != SENDTABLE_UNKNOWN_SIZE).then_some(size);
        out(transfer)?.write(transfer_bits(on_connection!(
            role,
            peer,
            open_transfer(name.get()?, size)
        )?));
        Ok(())
    })
}

/// Offers a copy of these bytes, and sends them with no further calls.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_send_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    name: ZeroEnded,
    bytes: Bytes,
    transfer: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(endpoint, |Endpoint { role, .. }| {
        let (transfer, bytes) = (out(transfer)?, bytes.get()?.into());
        let id = on_connection!(role, peer, send_transfer(name.get()?, bytes))?;
        transfer.write(transfer_bits(id));
        Ok(())
    })
}

/// Takes as many of the bytes as the other side has room for.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_write_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    transfer: u64,
    bytes: Bytes,
    taken: Option<&mut MaybeUninit<usize>>,
) -> Status {
    on(endpoint, |Endpoint { role, .. }| {
        let id = transfer_id(transfer);
        out(taken)?.write(on_connection!(role, peer, write_transfer(id, bytes.get()?))?);
        Ok(())
    })
}

/// Marks the end of a transfer that was opened without a size.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_finish_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    transfer: u64,
) -> Status {
    let id = transfer_id(transfer);
    on(endpoint, |Endpoint { role, .. }| Ok(on_connection!(role, peer, finish_transfer(id))?))
}

/// Lets the other side start sending what it has offered.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_accept_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    transfer: u64,
) -> Status {
    let id = transfer_id(transfer);
    on(endpoint, |Endpoint { role, .. }| Ok(on_connection!(role, peer, accept_transfer(id))?))
}

/// Moves the next bytes into `space`. A `len` of zero means that none are waiting, or that the
/// transfer has ended. Its event says how.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_read_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    transfer: u64,
    space: Space,
    len: Option<&mut MaybeUninit<usize>>,
) -> Status {
    on(endpoint, |Endpoint { role, scratch, .. }| {
        let (len, id) = (out(len)?, transfer_id(transfer));
        space.check(0)?;
        scratch.resize(space.len().min(MAX_READ_BYTES), 0);
        let read = match on_connection!(role, peer, read_transfer(id, scratch)) {
            // Reading the last byte ends it, before the game can know.
            Err(TransferError::Ended) => 0,
            read => read?,
        };
        space.write(&scratch[..*len.write(read)])
    })
}

/// Refuses an offer, or stops a transfer in either direction.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_cancel_transfer(
    endpoint: *mut Endpoint,
    peer: u64,
    transfer: u64,
    reason: ZeroEnded,
) -> Status {
    on(endpoint, |Endpoint { role, .. }| {
        Ok(on_connection!(role, peer, cancel_transfer(transfer_id(transfer), reason.get()?))?)
    })
}

/// How far a transfer has come, while it is open.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_get_transfer_progress(
    endpoint: *mut Endpoint,
    peer: u64,
    transfer: u64,
    progress: Option<&mut MaybeUninit<TransferProgress>>,
) -> Status {
    on(endpoint, |Endpoint { role, .. }| {
        let (progress, id) = (out(progress)?, transfer_id(transfer));
        let found = present(on_connection!(role, peer, transfer_progress(id)))?;
        progress.write(TransferProgress {
            size: found.size.unwrap_or(SENDTABLE_UNKNOWN_SIZE),
            done_bytes: found.done_bytes,
            ready_bytes: found.ready_bytes as u64,
            reserved: [0; _],
        });
        Ok(())
    })
}
