//! Makes a server's world follow the frames of another's, under the same ids, entries and ticks.

use std::collections::BTreeMap;

use sendtable_schema::{Delivery, Side};

use super::queue::DelayedFrame;
use crate::demo::{FrameReader, RecordedWorld, Stage};
use crate::replication::{Level, Malformed, WorldChange};
use crate::{PeerId, ServerEndpoint, Time};

pub(super) struct Mirror {
    reader: FrameReader,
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
            reader: FrameReader::new(server.world.current()),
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
        if frame.tick > server.world.tick() && self.has_changed {
            self.end_tick(server, now);
        }
        server.world.skip_to_tick(frame.tick);
        self.has_changed = true;
        let Self { reader, latest, words, fields, .. } = self;
        reader.read(&frame.bytes, frame.tick, &mut |change, _, before| match change {
            WorldChange::Message(message) => forward(message, before, latest, server),
            WorldChange::State { id, kind, state, .. } => {
                let (class, world) = (&before.version.classes[kind], &mut server.world);
                class.unflatten(state, words, fields);
                // Whatever the upstream's state lacks, spectators go without; the rest still flows.
                let _ = if world.entity_mut(id).is_ok_and(|live| live.kind == kind) {
                    let last = before.body(id.slot()).map(|body| class.teleports.get(&body.state));
                    if last.is_some_and(|last| last != class.teleports.get(state)) {
                        let _ = world.teleport(id);
                    }
                    world.set_public(id, true).and_then(|()| world.set(id, fields).map(|_| ()))
                } else {
                    world.spawn_as(id, kind, fields)
                };
            }
            WorldChange::Removed { slot, is_hidden } => {
                let Some(id) = before.body(slot).map(|body| body.id) else { return };
                let _ = if is_hidden {
                    server.world.set_public(id, false)
                } else {
                    server.world.despawn(id)
                };
            }
            // The reader has held these to the same limits.
            WorldChange::Level { number, name } => {
                _ = server.world.start_level(Level { number, name: name.into() })
            }
            WorldChange::Entry { table, index, text, data, .. } => {
                _ = server.world.put_entry(table, index, text, data)
            }
            WorldChange::Loaded | WorldChange::Synced => {}
        })?;
        Ok(())
    }

    /// Publishes the present tick, unless the level is still arriving: spectators would be told
    /// that they have all of it.
    pub fn end_tick(&mut self, server: &mut ServerEndpoint, now: Time) {
        let world = &self.reader.world;
        if world.stage == Stage::Synced || !world.version.is_stateful {
            server.end_tick(now);
            (self.has_changed, self.ended_at) = (false, Some(now));
        }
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
