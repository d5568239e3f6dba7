//! Writes peers' snapshot frames.
//!
//! Writing changes the peer and the [`SnapshotWriter`] and only reads the world, so threads that each
//! have a writer can serve different peers at once.

mod delta_cache;
mod entries;
mod fast_path;
mod frame;
mod notes;
mod records;

use self::delta_cache::DeltaCache;
use self::frame::{Draft, FrameBuilder};
use super::Common;
use super::peer::WorldPeer;
use super::snapshot::SnapshotStore;
use crate::Time;
use crate::connection::PacketFormat;
use crate::replication::format::{V1, V2};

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
    deltas: Vec<[DeltaCache; PacketFormat::ALL.len()]>,
}

impl SnapshotWriter {
    pub fn new(version_count: usize) -> Self {
        Self {
            draft: Draft::default(),
            deltas: (0..version_count).map(|_| Default::default()).collect(),
        }
    }

    /// Forgets what the tick just published has outdated.
    pub fn end_tick(&mut self) {
        self.deltas.iter_mut().flatten().for_each(DeltaCache::clear);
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
        peer.apply_acks();
        let (draft, [v1, v2]) = (&mut self.draft, &mut self.deltas[peer.version.index()]);
        match peer.format {
            PacketFormat::V1 => {
                FrameBuilder::<V1>::new(peer, common, snapshots, v1, draft, request).write(out)
            }
            PacketFormat::V2 => {
                FrameBuilder::<V2>::new(peer, common, snapshots, v2, draft, request).write(out)
            }
        }
    }
}
