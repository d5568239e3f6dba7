//! Writes peers' snapshot frames.
//!
//! Writing changes the peer and the [`SnapshotWriter`] and only reads the world, so threads that each
//! have a writer could serve different peers at once.

mod delta_cache;
mod fast_path;
mod frame;
mod notes;
mod records;
mod table_cache;

use std::sync::Arc;

use self::delta_cache::DeltaCache;
use self::frame::{Draft, FrameBuilder};
pub(super) use self::table_cache::TableCache;
use super::Common;
use super::peer::WorldPeer;
use super::snapshot::SnapshotStore;
use super::table_changes::TableChanges;
use crate::Time;
use crate::connection::PacketFormat;
use crate::replication::StateVersion;
use crate::replication::format::{V1, V2};

/// What has been encoded for the peers of one version and packet format.
struct EncodingCaches {
    deltas: DeltaCache,
    tables: TableCache,
}

/// The packet that a frame is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameRequest {
    pub now: Time,
    pub number: u64,
    /// It overtakes the pacer, so it takes only what its messages depend on.
    pub is_urgent: bool,
}

pub(crate) struct SnapshotWriter {
    draft: Draft,
    /// For each served version, one for each format.
    caches: Vec<EncodingCaches>,
}

impl SnapshotWriter {
    pub fn new(versions: &[Arc<StateVersion>]) -> Self {
        let caches = versions.iter().flat_map(|version| {
            PacketFormat::ALL.map(|format| EncodingCaches {
                deltas: DeltaCache::default(),
                tables: TableCache::new(Arc::clone(version), format),
            })
        });
        Self { draft: Draft::default(), caches: caches.collect() }
    }

    /// Forgets what the tick just published has outdated.
    pub fn end_tick(&mut self, table_changes: &[TableChanges]) {
        for caches in &mut self.caches {
            caches.deltas.clear();
            caches.tables.forget_changed(table_changes);
        }
    }

    pub fn table_cache(&mut self, peer: &WorldPeer) -> &mut TableCache {
        &mut self.caches[cache_index(peer)].tables
    }

    /// Fills `out` with a packet's snapshot frame. Returns its length, or zero if there
    /// turns out to be nothing to say.
    pub fn write(
        &mut self,
        peer: &mut WorldPeer,
        common: &Common,
        snapshots: &SnapshotStore,
        request: FrameRequest,
        out: &mut [u8],
    ) -> usize {
        let (draft, caches) = (&mut self.draft, &mut self.caches[cache_index(peer)]);
        caches.deltas.make_room(snapshots);
        match peer.format {
            PacketFormat::V1 => {
                FrameBuilder::<V1>::new(peer, common, snapshots, caches, draft, request).write(out)
            }
            PacketFormat::V2 => {
                FrameBuilder::<V2>::new(peer, common, snapshots, caches, draft, request).write(out)
            }
        }
    }
}

fn cache_index(peer: &WorldPeer) -> usize {
    let format = PacketFormat::ALL.iter().position(|&format| format == peer.format);
    peer.version.index() * PacketFormat::ALL.len() + format.expect("`ALL` has every format")
}
