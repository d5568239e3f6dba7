//! Sending messages, requests and replies.

use std::mem::MaybeUninit;
use std::time::Duration;

use sendtable::__tools::ServerEndpoint;
use sendtable::{Broadcast, EntityId, GroupId, PeerId, SendError};
use sendtable_schema::Side;

use super::some_peer;
use crate::endpoint::{Endpoint, Role, on};
use crate::error::{Result, Status};
use crate::foreign::{FlatValue, out};

fn queue(role: &mut Role, peer: u64, message: &[u8]) -> Result {
    match role {
        Role::Server(server) => Ok(server.send(PeerId::from_bits(peer), message)?),
        Role::Client(client) => Ok(client.send(message)?),
    }
}

fn send_to_many(
    server: *mut Endpoint,
    type_id: u32,
    message: FlatValue,
    send: impl FnOnce(&mut ServerEndpoint, &[u8]) -> std::result::Result<Broadcast, SendError>,
) -> Status {
    on(server, |Endpoint { protocol, role, scratch, .. }| {
        let server = role.server()?;
        protocol.encode_message(Side::Server, type_id, message, scratch)?;
        send(server, scratch)?;
        Ok(())
    })
}

/// Queues a message, on the channel that the schema gives it.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_send(
    endpoint: *mut Endpoint,
    peer: u64,
    type_id: u32,
    message: FlatValue,
) -> Status {
    on(endpoint, |Endpoint { protocol, role, scratch, .. }| {
        protocol.encode_message(role.side(), type_id, message, scratch)?;
        queue(role, peer, scratch)
    })
}

/// Queues a message for every peer but `except`, which may be zero. A peer with no room for a
/// reliable message is closed as too slow.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_broadcast(
    server: *mut Endpoint,
    except: u64,
    type_id: u32,
    message: FlatValue,
) -> Status {
    send_to_many(server, type_id, message, |it, bytes| {
        it.broadcast_except(some_peer(except), bytes)
    })
}

/// Broadcasts to the members of a group.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_send_to_group(
    server: *mut Endpoint,
    group: u64,
    type_id: u32,
    message: FlatValue,
) -> Status {
    let group = GroupId::from_bits(group);
    send_to_many(server, type_id, message, |server, bytes| server.send_to_group(group, bytes))
}

/// Broadcasts to the peers that see an entity.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_send_to_viewers(
    server: *mut Endpoint,
    entity: u64,
    type_id: u32,
    message: FlatValue,
) -> Status {
    let entity = EntityId::from_bits(entity);
    send_to_many(server, type_id, message, |server, bytes| server.send_to_viewers(entity, bytes))
}

/// Queues a request. Unless this fails, exactly one reply event with the same `call` follows.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_call(
    endpoint: *mut Endpoint,
    peer: u64,
    type_id: u32,
    request: FlatValue,
    timeout_ns: u64,
    call: Option<&mut MaybeUninit<u32>>,
) -> Status {
    on(endpoint, |Endpoint { protocol, role, scratch, .. }| {
        let (call, timeout) = (out(call)?, Duration::from_nanos(timeout_ns));
        protocol.encode_request(role.side(), type_id, request, scratch)?;
        call.write(match role {
            Role::Server(server) => server.call(PeerId::from_bits(peer), scratch, timeout)?,
            Role::Client(client) => client.call(scratch, timeout)?,
        });
        Ok(())
    })
}

/// Answers a call of the request `type_id`, now or later.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_reply(
    endpoint: *mut Endpoint,
    peer: u64,
    type_id: u32,
    call: u32,
    answer: FlatValue,
) -> Status {
    on(endpoint, |Endpoint { protocol, role, scratch, .. }| {
        protocol.encode_reply(role.other_side(), type_id, call, answer, scratch)?;
        queue(role, peer, scratch)
    })
}
