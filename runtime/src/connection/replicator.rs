//! The seam through which replication shares a connection's packets, acks and budget.

use crate::Time;

/// The replicator's token for what a message must wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DependencyToken(pub u64);

/// The replicator's reliable ordered channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InternalChannel {
    ToServer,
    ToClient,
}

/// How much the replicator wants to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    Nothing,
    /// Only if a packet leaves anyway.
    Piggyback,
    /// A packet, when congestion control has one to spare.
    Packet,
    /// A packet that is small and cannot wait, so that it may overtake the pacer.
    Urgent,
}

/// Whether a message with dependencies may leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DependencyState {
    Met,
    /// A reliable message waits; an unreliable one is dropped and counted.
    Blocked,
    /// Even an unreliable message waits, until it is stale.
    Pending,
}

/// Why the replicator did not take a state frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameRejection {
    /// The packet counts as lost: it is not acked, and its messages are not read.
    Skip,
    /// The peer broke the protocol, which ends the connection.
    Violation(&'static str),
}

/// In at least every second packet, queued messages leave the state frame this much room, or all
/// the room that the packet has.
pub(crate) const USEFUL_STATE_FRAME_BYTES: usize = 512;

pub(crate) trait Replicator {
    fn demand(&self) -> Demand;

    /// Fills the state frame of packet `number` and returns its length. Unless that is zero, the
    /// packet is sent, and exactly one of `acked` and `lost` follows.
    fn write(&mut self, now: Time, number: u64, out: &mut [u8]) -> usize;

    /// The same for a packet that overtakes the pacer: only what is urgent, or what queued messages
    /// depend on.
    fn write_urgent(&mut self, now: Time, number: u64, out: &mut [u8]) -> usize {
        if self.demand() == Demand::Urgent { self.write(now, number, out) } else { 0 }
    }

    fn acked(&mut self, number: u64);

    /// The packet may have arrived all the same.
    fn lost(&mut self, number: u64);

    /// Takes the state frame of packet `number`, before that packet's messages are read.
    fn read(&mut self, now: Time, number: u64, state_frame: &[u8]) -> Result<(), FrameRejection>;

    /// Whether the message with this token may enter packet `number`, whose state frame is written.
    fn dependency_state(&mut self, dependency: DependencyToken, number: u64) -> DependencyState;

    /// The message that was queued with `dependency` will not be sent again.
    fn release(&mut self, dependency: DependencyToken);

    /// Takes a message as it arrives, whether or not the game polls. An error ends the connection.
    fn read_internal(
        &mut self,
        now: Time,
        channel: InternalChannel,
        message: &[u8],
    ) -> Result<(), &'static str>;

    /// The peer's replicator has read the channel up to a position that `send_internal` returned.
    fn internal_acked(&mut self, channel: InternalChannel, position: u64);
}
