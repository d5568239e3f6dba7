//! Spawning and changing a server's entities.

use std::mem::MaybeUninit;

use sendtable::EntityId;

use super::some_peer;
use crate::endpoint::{Endpoint, on, on_server};
use crate::error::Status;
use crate::foreign::{FlatValue, out};

/// Adds an entity that nobody owns. With a `peer` other than zero, it is what that peer has
/// guessed its `input` to spawn.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_spawn(
    server: *mut Endpoint,
    peer: u64,
    input: u64,
    type_id: u32,
    state: FlatValue,
    entity: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(server, |Endpoint { protocol, role, scratch, .. }| {
        let (server, entity, (kind, declared)) =
            (role.server()?, out(entity)?, protocol.entity(type_id)?);
        let exact = declared.encode(state, scratch)?;
        let id = match some_peer(peer) {
            Some(peer) => server.spawn_for(peer, input, kind, scratch)?,
            None => server.spawn(kind, scratch)?,
        };
        entity.write(id.into());
        Ok(server.set_user_data(id, exact)?)
    })
}

/// Replaces an entity's state. One that is invalid is refused, and the last one stays.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set(
    server: *mut Endpoint,
    entity: u64,
    type_id: u32,
    state: FlatValue,
) -> Status {
    on(server, |Endpoint { protocol, role, scratch, .. }| {
        let (server, (kind, declared)) = (role.server()?, protocol.entity(type_id)?);
        let (id, exact) = (EntityId::from_bits(entity), declared.encode(state, scratch)?);
        server.set(id, kind, scratch)?;
        Ok(server.set_user_data(id, exact)?)
    })
}

/// Removes an entity, with all that are attached to it.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_despawn(server: *mut Endpoint, entity: u64) -> Status {
    on_server(server, |server| Ok(server.despawn(EntityId::from_bits(entity))?))
}

/// Makes `child` part of the family of `parent`, or with zero of none.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_attach(
    server: *mut Endpoint,
    child: u64,
    parent: u64,
) -> Status {
    on_server(server, |server| match (EntityId::from_bits(child), parent) {
        (child, 0) => Ok(server.detach(child)?),
        (child, parent) => Ok(server.attach(child, EntityId::from_bits(parent))?),
    })
}

/// Marks this tick's change of an entity as a jump, which clients do not interpolate.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_teleport(server: *mut Endpoint, entity: u64) -> Status {
    on_server(server, |server| Ok(server.teleport(EntityId::from_bits(entity))?))
}

/// Gives an entity to a peer, or with zero to nobody.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_owner(
    server: *mut Endpoint,
    entity: u64,
    peer: u64,
) -> Status {
    on_server(server, |server| Ok(server.set_owner(EntityId::from_bits(entity), some_peer(peer))?))
}

/// Publishes an entity's changes at most once in this many ticks.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_update_interval(
    server: *mut Endpoint,
    entity: u64,
    ticks: u32,
) -> Status {
    on_server(server, |server| Ok(server.set_update_interval(EntityId::from_bits(entity), ticks)?))
}

/// Has clients spread each of an entity's changes over up to this many ticks.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_glide(
    server: *mut Endpoint,
    entity: u64,
    ticks: u32,
) -> Status {
    on_server(server, |server| Ok(server.set_glide(EntityId::from_bits(entity), ticks)?))
}

/// Sets how often an entity is sent, against others, on a crowded link. With a `peer` other than
/// zero, it sets a factor for that peer.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_priority(
    server: *mut Endpoint,
    entity: u64,
    peer: u64,
    priority: f32,
) -> Status {
    on_server(server, |server| match some_peer(peer) {
        Some(peer) => Ok(server.set_priority_for(EntityId::from_bits(entity), peer, priority)?),
        None => Ok(server.set_priority(EntityId::from_bits(entity), priority)?),
    })
}
