//! Groups, teams, visibility and views.

use std::mem::MaybeUninit;

use sendtable::{EntityId, GroupId, PeerId, ViewId, ViewOrigin, Viewer};

use super::reading::IdList;
use super::some_peer;
use crate::endpoint::{Endpoint, on_server, on_with};
use crate::error::{Result, Status};
use crate::flat::Buffer;
use crate::foreign::{check_reserved, out};

/// Who sees an entity, of the peers for which nothing else is set.
#[repr(u32)]
pub enum Visibility {
    /// Every peer.
    All = 0,
    /// No peer, not even its owner.
    None = 1,
    /// Its owner, its team, and the peers that have it in a view.
    Nearby = 2,
}

/// Whether one peer or group sees an entity.
#[repr(u32)]
pub enum Sight {
    /// As the entity's visibility says.
    Default = 0,
    /// It does.
    Shown = 1,
    /// It does not.
    Hidden = 2,
}

/// Where a view is, and how far it sees.
#[repr(C)]
pub struct View {
    /// The entity that it follows, or zero.
    entity: u64,
    /// Where it is otherwise. In two dimensions the third coordinate is zero.
    point: [f32; 3],
    /// How far it sees.
    radius: f32,
    /// Must be zero. Later releases put new members here.
    reserved: [u64; 4],
}

impl View {
    fn read(view: Option<&Self>) -> Result<(ViewOrigin, f32)> {
        let view = view.ok_or_else(|| Status::NullPointer.because("the view is null"))?;
        check_reserved(&view.reserved)?;
        let origin = match view.entity {
            0 => ViewOrigin::Point(view.point),
            entity => ViewOrigin::Entity(EntityId::from_bits(entity)),
        };
        Ok((origin, view.radius))
    }
}

fn viewer(peer: u64, group: u64) -> Result<Viewer> {
    match (some_peer(peer), group) {
        (Some(peer), 0) => Ok(peer.into()),
        (None, 1..) => Ok(GroupId::from_bits(group).into()),
        _ => Err(Status::InvalidArgument.because("give a peer or a group, and zero for the other")),
    }
}

fn one_of<T: Copy>(values: [T; 3], what: &str, number: u32) -> Result<T> {
    let unknown = || Status::InvalidArgument.because(format_args!("{number} is no {what}"));
    values.get(number as usize).copied().ok_or_else(unknown)
}

/// Adds a group with no members.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_create_group(
    server: *mut Endpoint,
    group: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on_server(server, |server| {
        out(group)?.write(server.create_group().into());
        Ok(())
    })
}

/// Removes a group with its views and settings.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_remove_group(server: *mut Endpoint, group: u64) -> Status {
    on_server(server, |server| {
        server.remove_group(GroupId::from_bits(group));
        Ok(())
    })
}

/// Makes a peer a member of a group.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_join_group(
    server: *mut Endpoint,
    group: u64,
    peer: u64,
) -> Status {
    on_server(server, |it| Ok(it.join_group(GroupId::from_bits(group), PeerId::from_bits(peer))?))
}

/// Takes a peer out of a group.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_leave_group(
    server: *mut Endpoint,
    group: u64,
    peer: u64,
) -> Status {
    on_server(server, |it| Ok(it.leave_group(GroupId::from_bits(group), PeerId::from_bits(peer))?))
}

/// A group's members.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_group_members(
    server: *mut Endpoint,
    group: u64,
    buffer: *mut Buffer,
    peers: Option<&mut MaybeUninit<IdList>>,
) -> Status {
    on_with(server, buffer, |endpoint, buffer| {
        let members = endpoint.role.server()?.group_members(GroupId::from_bits(group));
        out(peers)?.write(IdList::lend(buffer, members));
        Ok(())
    })
}

/// Puts an entity on a group's team, or with zero on none.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_team(
    server: *mut Endpoint,
    entity: u64,
    group: u64,
) -> Status {
    let team = (group != 0).then(|| GroupId::from_bits(group));
    on_server(server, |server| Ok(server.set_team(EntityId::from_bits(entity), team)?))
}

/// Sets an entity's `sendtable_visibility`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_visibility(
    server: *mut Endpoint,
    entity: u64,
    visibility: u32,
) -> Status {
    use sendtable::Visibility::{All, Nearby, None};
    on_server(server, |server| {
        let visibility = one_of([All, None, Nearby], "visibility", visibility)?;
        Ok(server.set_visibility(EntityId::from_bits(entity), visibility)?)
    })
}

/// Sets the `sendtable_sight` of a peer or of a group; the other is zero.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_visible(
    server: *mut Endpoint,
    entity: u64,
    peer: u64,
    group: u64,
    sight: u32,
) -> Status {
    on_server(server, |server| {
        let (id, sight) =
            (EntityId::from_bits(entity), one_of([None, Some(true), Some(false)], "sight", sight)?);
        match viewer(peer, group)? {
            Viewer::Group(group) => Ok(server.set_visible_to_group(id, group, sight)?),
            _ => Ok(server.set_visible(id, PeerId::from_bits(peer), sight)?),
        }
    })
}

/// Whether a peer is to see an entity.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_is_visible(
    server: *mut Endpoint,
    entity: u64,
    peer: u64,
    is_visible: Option<&mut MaybeUninit<bool>>,
) -> Status {
    on_server(server, |server| {
        out(is_visible)?
            .write(server.is_visible(EntityId::from_bits(entity), PeerId::from_bits(peer)));
        Ok(())
    })
}

/// Lets a peer or a group, the other being zero, see the nearby entities in a view.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_create_view(
    server: *mut Endpoint,
    peer: u64,
    group: u64,
    view: Option<&View>,
    id: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on_server(server, |server| {
        let (origin, radius) = View::read(view)?;
        out(id)?.write(server.create_view(viewer(peer, group)?, origin, radius)?.into());
        Ok(())
    })
}

/// Moves a view, or changes its radius.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_view(
    server: *mut Endpoint,
    id: u64,
    view: Option<&View>,
) -> Status {
    on_server(server, |server| {
        let (origin, radius) = View::read(view)?;
        Ok(server.set_view(ViewId::from_bits(id), origin, radius)?)
    })
}

/// Ends a view.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_remove_view(server: *mut Endpoint, id: u64) -> Status {
    on_server(server, |server| {
        server.remove_view(ViewId::from_bits(id));
        Ok(())
    })
}

/// Sends a peer entity changes only once in this many ticks.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_set_snapshot_interval(
    server: *mut Endpoint,
    peer: u64,
    ticks: u32,
) -> Status {
    on_server(server, |server| {
        server.set_snapshot_interval(PeerId::from_bits(peer), ticks);
        Ok(())
    })
}
