//! Reading entities, on either side.

use std::mem::MaybeUninit;
use std::ptr;

use sendtable::__tools::{self as tools, DisplayedState, EntityKind, StateDecoder};
use sendtable::{EntityId, PeerId};
use sendtable_schema::Value;
use sendtable_schema::bits::BitReader;

use super::some_peer;
use crate::endpoint::{Endpoint, FlatState, Role, on, on_with};
use crate::error::{Result, Status, present};
use crate::flat::{Buffer, Run, Shape};
use crate::foreign::out;

/// Which state of an entity to read.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// On a client, the newest. On a server, exactly what the game has set.
    Newest = 0,
    /// The same, if this client owns the entity, or on a server `peer`.
    Owned = 1,
    /// On a client: as it is displayed in this frame.
    Interpolated = 2,
    /// On a server: as `peer` was displaying it when it made the input last polled.
    Rewound = 3,
}

/// Entities of one kind.
#[repr(C)]
pub struct EntityList {
    /// Their ids.
    ids: *const u64,
    /// An array of the generated struct, in the same order.
    states: *const std::ffi::c_void,
    /// How many.
    len: usize,
}

/// Peers or entries.
#[repr(C)]
pub struct IdList {
    /// Their ids.
    ids: *const u64,
    /// How many.
    len: usize,
}

impl IdList {
    pub(super) fn lend(buffer: &mut Buffer, ids: impl Iterator<Item = impl Into<u64>>) -> Self {
        buffer.ids.clear();
        buffer.ids.extend(ids.map(Into::into));
        Self { ids: buffer.ids.as_ptr(), len: buffer.ids.len() }
    }
}

/// What is known of an entity beside its state.
#[repr(C)]
pub struct EntityInfo {
    /// On a server: its owner, or zero.
    owner: u64,
    /// On a server: what it is attached to, or zero.
    parent: u64,
    /// On a server: its team, or zero.
    team: u64,
    /// Its kind.
    type_id: u32,
    /// On a client: whether that owns it.
    is_owned: bool,
    /// For the members of later releases.
    reserved: [u64; 4],
}

struct Decoder<'a> {
    kind: EntityKind,
    shape: &'a Shape,
    scratch: &'a mut Vec<u8>,
}

impl StateDecoder for Decoder<'_> {
    type State = FlatState;

    fn kind(&self) -> EntityKind {
        self.kind
    }

    #[inline]
    fn decode(&mut self, fields: &[u8]) -> Option<FlatState> {
        self.shape.decode(BitReader::new(fields), self.scratch)?;
        Some(FlatState::from_slice(self.scratch))
    }
}

impl Endpoint {
    /// Lends the states of one entity, or with `None` of all that are of this kind.
    fn read(
        &mut self,
        reading: u32,
        peer: u64,
        type_id: u32,
        only: Option<EntityId>,
        buffer: &mut Buffer,
    ) -> Result<EntityList> {
        let readings = [Reading::Newest, Reading::Owned, Reading::Interpolated, Reading::Rewound];
        let unknown = || Status::InvalidArgument.because(format_args!("{reading} is no reading"));
        let reading = *readings.get(reading as usize).ok_or_else(unknown)?;
        let (kind, declared) = self.protocol.entity(type_id)?;
        let (shape, schema, scratch) = (declared.shape, &self.protocol.schema, &mut self.scratch);
        let blended =
            |state: DisplayedState<'_>| (state.kind == kind).then(|| state.to_values(schema))?;
        let mut add_values = |ids: &mut dyn Iterator<Item = EntityId>, values: &ValuesOf<'_>| {
            let ids: Vec<_> = only.map_or_else(|| ids.collect(), |id| vec![id]);
            buffer.start_array(shape, ids.len())?;
            for id in ids {
                if values(id).and_then(|values| shape.store_fields(&values, scratch)).is_some() {
                    buffer.push_state(shape, id.into(), scratch)?;
                }
            }
            Result::Ok(())
        };
        match reading {
            Reading::Rewound => {
                let server = &*self.role.server()?;
                let rewound = |id| server.rewind(PeerId::from_bits(peer), id, blended);
                add_values(&mut server.ids(kind), &rewound)?;
            }
            Reading::Interpolated if shape.has_blended_slices => {
                let client = &*self.role.client()?;
                add_values(&mut client.ids(kind), &|id| client.interpolated(id, blended))?;
            }
            Reading::Newest | Reading::Owned if matches!(self.role, Role::Server(_)) => {
                let server = &*self.role.server()?;
                let owner = (reading == Reading::Owned).then(|| some_peer(peer));
                let exact = |id| {
                    let is_wanted = owner.is_none_or(|owner| server.owner(id) == owner);
                    (is_wanted && server.kind(id)? == kind)
                        .then(|| server.user_data(id).cloned())?
                };
                add_values(&mut server.ids(kind), &exact)?;
            }
            _ => {
                let (client, decoded) = (&*self.role.client()?, &mut self.decoded[kind.index()]);
                let decoder = &mut Decoder { kind, shape, scratch };
                let which = match reading {
                    Reading::Interpolated => tools::Reading::Interpolated,
                    _ => tools::Reading::Newest,
                };
                let one = only.map(|id| decoded.find(client, id, which, decoder));
                if one.is_none() {
                    decoded.find_all(client, which, decoder);
                }
                let all = one.as_ref().map_or(decoded.found(), Option::as_slice);
                buffer.start_array(shape, all.len())?;
                for &found in
                    all.iter().filter(|it| reading != Reading::Owned || client.owns(it.id))
                {
                    let Some((from, toward)) = decoded.states(found) else { continue };
                    let state = buffer.push_state(shape, found.id.into(), from)?;
                    if let Some((to, fraction)) = toward {
                        shape.blend(state, to, fraction);
                    }
                }
            }
        }
        let len = buffer.ids.len();
        let states = buffer.lend(&[Run { shape, offset: 0, count: len }]).cast();
        Ok(EntityList {
            ids: if len == 0 { ptr::null() } else { buffer.ids.as_ptr() },
            states,
            len,
        })
    }
}

type ValuesOf<'a> = dyn Fn(EntityId) -> Option<Vec<Value>> + 'a;

/// Reads one entity, if it is of the kind `type_id`. `reading` is a `sendtable_reading`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_read(
    endpoint: *mut Endpoint,
    reading: u32,
    peer: u64,
    type_id: u32,
    entity: u64,
    buffer: *mut Buffer,
    state: Option<&mut MaybeUninit<*const std::ffi::c_void>>,
) -> Status {
    on_with(endpoint, buffer, |endpoint, buffer| {
        let (state, id) = (out(state)?, EntityId::from_bits(entity));
        let list = endpoint.read(reading, peer, type_id, Some(id), buffer)?;
        state.write(present((list.len == 1).then_some(list.states))?);
        Ok(())
    })
}

/// Reads every entity of one kind. If they take more than 256 MiB, it gives
/// `SENDTABLE_STATUS_FULL`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_read_all(
    endpoint: *mut Endpoint,
    reading: u32,
    peer: u64,
    type_id: u32,
    buffer: *mut Buffer,
    list: Option<&mut MaybeUninit<EntityList>>,
) -> Status {
    on_with(endpoint, buffer, |endpoint, buffer| {
        out(list)?.write(endpoint.read(reading, peer, type_id, None, buffer)?);
        Ok(())
    })
}

/// An entity's kind, owner, parent and team.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_get_entity_info(
    endpoint: *mut Endpoint,
    entity: u64,
    info: Option<&mut MaybeUninit<EntityInfo>>,
) -> Status {
    on(endpoint, |endpoint| {
        let id = EntityId::from_bits(entity);
        out(info)?.write(match &endpoint.role {
            Role::Server(server) => EntityInfo {
                owner: server.owner(id).map_or(0, u64::from),
                parent: server.parent(id).map_or(0, u64::from),
                team: server.team(id).map_or(0, u64::from),
                type_id: present(server.kind(id))?.0,
                is_owned: false,
                reserved: [0; _],
            },
            Role::Client(client) => {
                let (type_id, is_owned) = (present(client.kind(id))?.0, client.owns(id));
                EntityInfo { owner: 0, parent: 0, team: 0, type_id, is_owned, reserved: [0; _] }
            }
        });
        Ok(())
    })
}
