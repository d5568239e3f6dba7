//! Clients' inputs, and lag compensation.

use super::{PeerId, ServerEndpoint};
use crate::EntityId;
use crate::endpoint::DisplayedState;
use crate::replication::{EntityKind, PeerInput, ReadBuffers};

impl ServerEndpoint {
    /// A peer's next input. One for which `decode` gives `None` counts as missed.
    pub fn poll_input<T>(
        &mut self,
        peer: PeerId,
        decode: impl FnMut(&[u8]) -> Option<T>,
    ) -> Option<PeerInput<T>> {
        self.world.poll_input(self.slot(peer).ok()?, decode)
    }

    /// An entity as a peer was displaying it when it made the input last polled.
    pub fn rewind<T>(
        &self,
        peer: PeerId,
        id: EntityId,
        decode: impl FnOnce(DisplayedState<'_>) -> Option<T>,
    ) -> Option<T> {
        ReadBuffers::with(|buffers| {
            let (kind, blend) = self.world.rewind(self.slot(peer).ok()?, id, buffers)?;
            decode(DisplayedState::new(kind, blend))
        })
    }

    /// Every entity of one kind that a peer was displaying, [rewound](Self::rewind).
    pub fn rewind_all<T>(
        &self,
        peer: PeerId,
        kind: EntityKind,
        mut decode: impl FnMut(DisplayedState<'_>) -> Option<T>,
    ) -> impl Iterator<Item = (EntityId, T)> {
        self.ids(kind).filter_map(move |id| Some((id, self.rewind(peer, id, &mut decode)?)))
    }
}
