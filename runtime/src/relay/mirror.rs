//! Makes a server's world follow the frames of another's, under the same ids, entries and ticks.

use std::collections::BTreeMap;

use sendtable_schema::{Delivery, Side};

use super::queue::DelayedFrame;
use crate::demo::{ChangeReader, RecordedWorld};
use crate::endpoint::{PeerId, ServerEndpoint};
use crate::replication::{
    EntityKind, EntitySlot, Level, LevelStage, Malformed, TableId, WorldChange,
};
use crate::{Tick, Time};

/// Its frames are in the current version, so their kinds and tables need no translation.
pub(super) struct Mirror {
    reader: ChangeReader,
    /// The last message of each type on a `latest` channel, by id.
    latest: BTreeMap<u32, Vec<u8>>,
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
        reader.read(&frame.bytes, frame.tick, &mut |change, _, before| match change {
            WorldChange::Message(message) => forward(message, before, latest, server),
            WorldChange::State { id, kind, state, blending, .. } => {
                let (class, kind) = (before.version.class(kind), EntityKind(kind.0));
                class.unflatten(state, words, fields);
                // Whatever the upstream's state lacks, spectators go without; the rest still flows.
                let _ = if server.kind(id) == Some(kind) {
                    let last = before
                        .entity(EntitySlot::of(id))
                        .map(|entity| class.teleports.get(&entity.state));
                    if blending.is_teleport
                        || last.is_some_and(|last| last != class.teleports.get(state))
                    {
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
            WorldChange::Loaded | WorldChange::Synced => {}
        })?;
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

    /// Gives a new spectator the last message of each `latest` type.
    pub fn greet(&self, server: &mut ServerEndpoint, peer: PeerId) {
        self.latest.values().for_each(|message| _ = server.send(peer, message));
    }
}

fn forward(
    message: &[u8],
    world: &RecordedWorld,
    latest: &mut BTreeMap<u32, Vec<u8>>,
    server: &mut ServerEndpoint,
) {
    let schema = &world.version.schema;
    let declared = schema.message_id(message).and_then(|id| schema.message(Side::Server, id));
    if let (Ok(_), Some(declared)) = (server.broadcast(message), declared)
        && schema.channels[declared.channel].delivery == Delivery::Latest
    {
        message.clone_into(latest.entry(declared.id).or_default());
    }
}
