//! Makes a server's world follow the frames of another's, under the same ids, entries and ticks.

use std::collections::BTreeMap;

use sendtable_schema::{Delivery, MessageRole, Side, dynamic};

use super::queue::DelayedFrame;
use crate::demo::{ChangeReader, RecordedWorld};
use crate::endpoint::{PeerId, ServerEndpoint};
use crate::replication::{
    EntityKind, EntitySlot, Level, LevelStage, Malformed, TableId, WorldChange,
};
use crate::{Tick, Time};

/// The last messages on `latest` channels, by id and key.
type LatestMessages = BTreeMap<u32, BTreeMap<u128, Vec<u8>>>;

/// Its frames are in the current version, so their kinds and tables need no translation.
pub(super) struct Mirror {
    reader: ChangeReader,
    latest: LatestMessages,
    /// Whether the present tick has had a frame.
    has_changed: bool,
    /// When the last tick was ended.
    pub ended_at: Option<Time>,
    words: Vec<u64>,
    fields: Vec<u8>,
}

impl Mirror {
    pub fn new(server: &ServerEndpoint) -> Self {
        Self {
            reader: ChangeReader::new(server.observed_version()),
            latest: BTreeMap::new(),
            has_changed: false,
            ended_at: None,
            words: Vec::new(),
            fields: Vec::new(),
        }
    }

    /// A frame that comes after its tick has ended becomes part of the present one.
    pub fn apply(
        &mut self,
        frame: &DelayedFrame,
        server: &mut ServerEndpoint,
        now: Time,
    ) -> Result<(), Malformed> {
        if frame.tick > server.tick().0 && self.has_changed {
            self.end_tick(server, now);
        }
        server.skip_to_tick(Tick(frame.tick));
        self.has_changed = true;
        let Self { reader, latest, words, fields, .. } = self;
        let mut adopted = BTreeMap::new();
        reader.read(&frame.bytes, frame.tick, &mut |change, _, before| match change {
            WorldChange::Message(message) => forward(message, before, latest, server),
            WorldChange::State { id, kind, state, blending, .. } => {
                let (class, kind) = (before.version.class(kind), EntityKind(kind.0));
                class.unflatten(state, words, fields);
                if server.family(id) != blending.family {
                    server.isolate(id);
                }
                // Its root may come later in the frame.
                match blending.family {
                    Some(root) => adopted.insert(id, root),
                    None => adopted.remove(&id),
                };
                // Whatever the upstream's state lacks, spectators go without; the rest still flows.
                let _ = if server.kind(id) == Some(kind) {
                    let last = before
                        .entity(EntitySlot::of(id))
                        .map(|entity| class.teleports.get(&entity.state));
                    // One that was hidden may have teleported, and a spectator may miss its absence.
                    if blending.is_teleport || last != Some(class.teleports.get(state)) {
                        let _ = server.teleport(id);
                    }
                    server
                        .set_visible_by_default(id, true)
                        .and_then(|()| server.set(id, kind, fields))
                } else {
                    server.spawn_as(id, kind, fields)
                };
                let _ = server.set_glide(id, blending.glide_ticks.into());
            }
            WorldChange::Removed { slot, is_hidden } => {
                let Some(id) = before.entity(slot).map(|entity| entity.id) else { return };
                server.isolate(id);
                // As a member, it would be seen as its root is.
                adopted.remove(&id);
                let _ = if is_hidden {
                    server.set_visible_by_default(id, false)
                } else {
                    server.despawn(id)
                };
            }
            // The reader has held these to the same limits.
            WorldChange::Level { number, name } => {
                _ = server.start_level(Level { number, name: name.into() })
            }
            WorldChange::Entry { table, index, text, data, .. } => {
                _ = server.put_entry(TableId(table.0), index, text, data)
            }
            WorldChange::Loaded | WorldChange::Synced | WorldChange::Exposure { .. } => {}
        })?;
        for (id, root) in adopted {
            let _ = reader.world.entity(root).map(|root| server.attach(id, root.id));
        }
        Ok(())
    }

    /// Publishes the present tick, unless the level is still arriving: spectators would be told
    /// that they have all of it.
    pub fn end_tick(&mut self, server: &mut ServerEndpoint, now: Time) {
        if self.is_whole() {
            server.end_tick(now);
            (self.has_changed, self.ended_at) = (false, Some(now));
        }
    }

    /// Keeps spectators joining, and passes on what came late, while the upstream ends no ticks.
    pub fn stand_still(&mut self, server: &mut ServerEndpoint, now: Time) {
        if server.has_unpublished_changes() || self.ended_at.is_none() {
            self.end_tick(server, now);
        } else if self.is_whole() {
            server.repeat_tick();
            self.ended_at = Some(now);
        }
    }

    fn is_whole(&self) -> bool {
        self.reader.world.stage == LevelStage::Synced || !self.reader.world.version.is_stateful
    }

    /// Gives a new spectator the last message of each `latest` type and key.
    pub fn greet(&self, server: &mut ServerEndpoint, peer: PeerId) {
        self.latest
            .values()
            .flat_map(BTreeMap::values)
            .for_each(|message| _ = server.send(peer, message));
    }
}

fn forward(
    message: &[u8],
    world: &RecordedWorld,
    latest: &mut LatestMessages,
    server: &mut ServerEndpoint,
) {
    let schema = &world.version.schema;
    let declared = schema.message_id(message).and_then(|id| schema.message(Side::Server, id));
    // A call concerns the relay alone.
    let Some(declared) = declared.filter(|it| matches!(it.role, MessageRole::Plain)) else {
        return;
    };
    if server.broadcast(message).is_err()
        || schema.channels[declared.channel].delivery != Delivery::Latest
    {
        return;
    }
    let (key, max_keys) = declared.key.map_or((None, 1), |key| {
        let fields = &declared.record.fields[..=key.field];
        (dynamic::message_key(message, schema.id_bits.into(), fields), key.max as usize)
    });
    let (by_key, key) = (latest.entry(declared.id).or_default(), key.unwrap_or(0));
    if by_key.len() >= max_keys && !by_key.contains_key(&key) {
        by_key.pop_first();
    }
    message.clone_into(by_key.entry(key).or_default());
}
