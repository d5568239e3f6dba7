//! A congestion controller for QUIC that does nothing.
//!
//! The connection inside controls congestion. A second controller would take each lost packet for
//! congestion too, and queue state that is already stale.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::congestion::{Controller, ControllerFactory};

/// quinn does not pace a window of more than 32 bits. Its pacer would spread one tick's packets
/// over several ticks, since the carrier runs only when the game calls it.
const UNPACED_WINDOW: u64 = 1 << 40;

/// Far more than a game has in flight. It bounds quinn's records of a peer that never acks.
const MAX_IN_FLIGHT_BYTES: u64 = 2 << 20;

#[derive(Clone, Default)]
pub(super) struct OpenWindow {
    /// At least what is in flight.
    in_flight_bytes: u64,
}

impl ControllerFactory for OpenWindow {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        self.clone_box()
    }
}

impl Controller for OpenWindow {
    fn on_sent(&mut self, _: Instant, bytes: u64, _: u64) {
        self.in_flight_bytes += bytes;
    }

    fn on_end_acks(&mut self, _: Instant, in_flight: u64, _: bool, _: Option<u64>) {
        self.in_flight_bytes = in_flight;
    }

    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        if self.in_flight_bytes < MAX_IN_FLIGHT_BYTES {
            UNPACED_WINDOW
        } else {
            MAX_IN_FLIGHT_BYTES
        }
    }

    fn initial_window(&self) -> u64 {
        UNPACED_WINDOW
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
