//! The rider of a connection that the game is done with, while it finishes its goodbyes.

use crate::Time;
use crate::connection::{Demand, Gate, InternalLane, Passage, Refusal, Rider};

/// Sends nothing, holds nothing back, and lets whatever state is still on its way pass unread.
pub(crate) struct Absent;

impl Rider for Absent {
    fn demand(&self) -> Demand {
        Demand::Nothing
    }

    fn write(&mut self, _: Time, _: u64, _: &mut [u8]) -> usize {
        0
    }

    fn acked(&mut self, _: u64) {}

    fn lost(&mut self, _: u64) {}

    fn read(&mut self, _: Time, _: u64, _: &[u8]) -> Result<(), Refusal> {
        Ok(())
    }

    fn is_open(&mut self, _: Gate, _: u64) -> Passage {
        Passage::Open
    }

    fn release(&mut self, _: Gate) {}

    fn read_internal(&mut self, _: Time, _: InternalLane, _: &[u8]) -> Result<(), &'static str> {
        Ok(())
    }

    fn internal_acked(&mut self, _: InternalLane, _: u64) {}
}
