//! The replicator of a connection that the game is done with, while it closes.

use crate::Time;
use crate::connection::{
    Demand, DependencyState, DependencyToken, FrameRejection, InternalChannel, Replicator,
};

/// Sends nothing, holds nothing back, and lets whatever state is still on its way pass unread.
pub(crate) struct NoReplication;

impl Replicator for NoReplication {
    fn demand(&self) -> Demand {
        Demand::Nothing
    }

    fn write(&mut self, _: Time, _: u64, _: &mut [u8]) -> usize {
        0
    }

    fn acked(&mut self, _: u64) {}

    fn lost(&mut self, _: u64) {}

    fn read(&mut self, _: Time, _: u64, _: &[u8]) -> Result<(), FrameRejection> {
        Ok(())
    }

    fn dependency_state(&mut self, _: DependencyToken, _: u64) -> DependencyState {
        DependencyState::Met
    }

    fn release(&mut self, _: DependencyToken) {}

    fn read_internal(&mut self, _: Time, _: InternalChannel, _: &[u8]) -> Result<(), &'static str> {
        Ok(())
    }

    fn internal_acked(&mut self, _: InternalChannel, _: u64) {}
}
