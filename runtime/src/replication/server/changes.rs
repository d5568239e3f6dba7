//! What the game does to entities, tables and the level.

use sendtable_schema::Visibility;

use super::store::{Store, StoredEntity};
use super::{ServerWorld, ServerWorldEvent};
use crate::EntityId;
use crate::replication::class::default_bytes;
use crate::replication::format::MAX_LEVEL_NAME_BYTES;
use crate::replication::state::StateLayout;
use crate::replication::{
    EntityError, EntityKind, EntitySlot, EntryKey, Level, LevelError, MAX_GLIDE_TICKS, Malformed,
    PeerSlot, ReadBuffers, StateVersion, TableError, TableId, Tables,
};

/// Refusals are no longer reported while the game has this many events unread.
const MAX_UNREAD_EVENTS: usize = 4096;

impl ServerWorld {
    pub fn entities(&self) -> &Store {
        &self.common.store
    }

    pub fn entity_mut(&mut self, id: EntityId) -> Result<&mut StoredEntity, EntityError> {
        self.common.store.get_mut(id).ok_or(EntityError::Gone)
    }

    pub fn spawn(&mut self, kind: EntityKind, fields: &[u8]) -> Result<EntityId, EntityError> {
        self.common.disposal.count_spawn();
        let entity = self.create(kind, fields)?;
        let max_entities = self.common.current.schema.max_entities;
        let id = self.common.store.allocate(self.common.tick);
        let id = id.ok_or(EntityError::Full { max_entities })?;
        self.common.store.insert(id, entity);
        Ok(id)
    }

    /// Spawns under an id that another server chose, in place of whatever has its slot. That server
    /// has decided that it is to be seen.
    pub fn spawn_as(
        &mut self,
        id: EntityId,
        kind: EntityKind,
        fields: &[u8],
    ) -> Result<(), EntityError> {
        if id.is_null() || id.slot() >= self.common.current.schema.max_entities {
            return Err(EntityError::Gone);
        }
        let mut entity = self.create(kind, fields)?;
        entity.visibility = Visibility::All;
        self.common.disposal.count_spawn();
        self.vacate(EntitySlot::of(id));
        self.common.store.insert(id, entity);
        Ok(())
    }

    /// Replaces an entity's state with encoded fields of its kind.
    #[inline]
    pub fn set(
        &mut self,
        id: EntityId,
        kind: EntityKind,
        fields: &[u8],
    ) -> Result<(), EntityError> {
        self.common.store.get(id).filter(|entity| entity.kind == kind).ok_or(EntityError::Gone)?;
        if let Err(why) = layout(&self.common.current, kind).flatten(fields, &mut self.words) {
            return Err(self.refuse(id, flatten_error(why)));
        }
        let entity = self.common.store.get_mut(id).ok_or(EntityError::Gone)?;
        entity.invalid = false;
        if entity.state != self.words {
            entity.state.clone_from(&self.words);
            self.common.store.changed.insert(EntitySlot::of(id));
        }
        Ok(())
    }

    /// An entity's kind and encoded fields, as the game last set them.
    pub fn entity<'a>(
        &self,
        id: EntityId,
        buffers: &'a mut ReadBuffers,
    ) -> Option<(EntityKind, &'a [u8])> {
        let (entity, [bytes, _]) = (self.common.store.get(id)?, &mut buffers.bytes);
        layout(&self.common.current, entity.kind).unflatten(&entity.state, bytes);
        Some((entity.kind, bytes))
    }

    /// Tells the game that an entity's change was refused, unless its last one was too.
    pub fn refuse(&mut self, id: EntityId, error: EntityError) -> EntityError {
        let Ok(entity) = self.entity_mut(id) else { return EntityError::Gone };
        if !std::mem::replace(&mut entity.invalid, true) && self.events().len() < MAX_UNREAD_EVENTS
        {
            self.events().push_back(ServerWorldEvent::Invalid { entity: id, error });
        }
        error
    }

    /// Despawns an entity with all that hang from it.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), EntityError> {
        let family = self.entity_mut(id)?.family;
        if family.is_none() {
            self.vacate(EntitySlot::of(id));
        } else {
            let members = self.common.store.subtree(EntitySlot::of(id));
            let earlier = self.common.store.named_and_despawned.len();
            members.into_iter().rev().for_each(|member| self.vacate(member));
            // Their last states are those of a family, which clients remove together.
            let named = &mut self.common.store.named_and_despawned[earlier..];
            named.iter_mut().for_each(|(_, member)| member.family = family);
        }
        Ok(())
    }

    pub fn teleport(&mut self, id: EntityId) -> Result<(), EntityError> {
        let (tick, entity) = (self.common.tick, self.entity_mut(id)?);
        if std::mem::replace(&mut entity.teleported_at, tick) != tick {
            entity.teleports = entity.teleports.wrapping_add(1);
        }
        self.common.store.changed.insert(EntitySlot::of(id));
        Ok(())
    }

    pub fn set_update_interval(&mut self, id: EntityId, ticks: u32) -> Result<(), EntityError> {
        let (id, ticks) = (self.pace_by_game(id)?, ticks.clamp(1, MAX_GLIDE_TICKS.into()) as u8);
        if std::mem::replace(&mut self.entity_mut(id)?.update_interval, ticks) != ticks {
            self.common.store.has_intervals = true;
            self.common.store.changed.insert(EntitySlot::of(id));
        }
        Ok(())
    }

    pub fn set_glide(&mut self, id: EntityId, ticks: u32) -> Result<(), EntityError> {
        let (id, ticks) = (self.pace_by_game(id)?, ticks.min(MAX_GLIDE_TICKS.into()) as u8);
        if std::mem::replace(&mut self.entity_mut(id)?.glide_ticks, ticks) != ticks {
            self.common.store.changed.insert(EntitySlot::of(id));
        }
        Ok(())
    }

    /// Spawns the entity that a peer expects of one of its inputs.
    pub fn spawn_for(
        &mut self,
        peer: PeerSlot,
        input: u64,
        kind: EntityKind,
        fields: &[u8],
    ) -> Result<EntityId, EntityError> {
        self.common.interest.seat(peer).ok_or(EntityError::StalePeer)?;
        let id = self.spawn(kind, fields)?;
        self.peer_mut(peer).into_iter().for_each(|peer| peer.spawns.add(input, id));
        Ok(id)
    }

    pub fn tables(&self) -> &Tables {
        &self.common.tables
    }

    /// The index of `text`, which is added if it is new. Encoded `data` replaces the entry's.
    pub fn intern(
        &mut self,
        table: TableId,
        text: &str,
        data: Option<&[u8]>,
    ) -> Result<u32, TableError> {
        let found = self.common.tables.find(table, text);
        let index = found.unwrap_or(self.common.tables.end(table));
        match data {
            Some(data) => self.put_entry(table.key(index), text, data)?,
            None if found.is_some() => {}
            None => {
                let fields = self.common.current.schema.tables[table.index()].data_fields();
                self.put_entry(table.key(index), text, &default_bytes(fields).unwrap_or_default())?;
            }
        }
        Ok(index)
    }

    /// Adds an entry at `key`, or replaces the encoded data of the one that is there.
    pub fn put_entry(&mut self, key: EntryKey, text: &str, data: &[u8]) -> Result<(), TableError> {
        let common = &mut self.common;
        let limits = &common.current.schema.tables[key.table.index()];
        if text.len() > limits.max_len as usize {
            return Err(TableError::TooLong { limit_bytes: limits.max_len as usize });
        } else if key.index >= limits.max {
            return Err(TableError::Full { max: limits.max });
        }
        let changes = &mut common.table_changes[key.table.index()];
        match common.tables.get(key) {
            Some(row) if row.data == data => return Ok(()),
            Some(row) => changes.rewrite(key.index, row, common.ended),
            None => changes.added.insert(key.index),
        }
        common.tables.put(key, text, data, common.tick);
        Ok(())
    }

    /// Despawns everything, empties the tables that are not kept, and sends every peer back to
    /// loading. A mirror passes its source's level; a game counts up.
    pub fn start_level(&mut self, level: Level) -> Result<(), LevelError> {
        if level.name.len() > MAX_LEVEL_NAME_BYTES {
            return Err(LevelError::NameTooLong { limit_bytes: MAX_LEVEL_NAME_BYTES });
        }
        let common = &mut self.common;
        common.store.clear(&mut common.disposal, common.tick);
        common.interest.leave_level(&mut common.disposal);
        self.snapshot_stores
            .iter_mut()
            .for_each(|snapshots| snapshots.leave_level(&mut common.disposal));
        self.table_caches.leave_level(&common.tables);
        common.tables.start_level(level);
        for (changes, table) in common.table_changes.iter_mut().zip(&common.current.schema.tables) {
            if !table.keep {
                changes.clear();
            }
        }
        (common.has_changed_level, common.is_level_unpublished) = (true, true);
        self.peers.iter_mut().flatten().for_each(|peer| peer.leave_level(common));
        self.events().retain(|event| matches!(event, ServerWorldEvent::Invalid { .. }));
        Ok(())
    }

    fn create(&self, kind: EntityKind, fields: &[u8]) -> Result<StoredEntity, EntityError> {
        let (class, mut state) = (
            self.common.current.classes.get(kind.index()).ok_or(EntityError::Malformed)?,
            Vec::new(),
        );
        class.layout.flatten(fields, &mut state).map_err(flatten_error)?;
        let visibility = self.common.current.schema.entities[kind.index()].visible;
        Ok(StoredEntity::new(kind, state, visibility, self.common.tick))
    }

    /// Keeps distance from setting how often an entity's family is sent, and returns its root.
    fn pace_by_game(&mut self, id: EntityId) -> Result<EntityId, EntityError> {
        let root = self.root(id)?;
        let entity = self.entity_mut(root)?;
        if !std::mem::replace(&mut entity.is_paced_by_game, true) {
            self.common.store.touched.insert(EntitySlot::of(root));
        }
        Ok(root)
    }

    /// Removes one entity. Any that hung from it stay.
    fn vacate(&mut self, slot: EntitySlot) {
        self.isolate(slot);
        self.forget_entity(slot);
        self.common.store.remove(slot, self.common.tick);
    }
}

#[inline]
fn layout(current: &StateVersion, kind: EntityKind) -> &StateLayout {
    &current.class(kind.untranslated()).layout
}

fn flatten_error(why: Malformed) -> EntityError {
    if why == Malformed::STATE_TOO_LARGE { EntityError::TooLarge } else { EntityError::Malformed }
}
