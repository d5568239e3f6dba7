//! One established session, as plaintext packets. It knows no schema, keys or addresses.
//!
//! Messages queue in `channels`. `transmit` packs them with acks and the `replicator`'s state frame
//! as `congestion` allows, and `fast_path` is its short cut. `receive` unpacks the peer's
//! packets, and `recovery` acts on acks and their absence.

mod channels;
mod clock;
mod closing;
mod config;
mod congestion;
mod cursor;
mod fast_path;
mod format;
mod frame;
mod queue;
mod ranges;
mod receive;
mod recovery;
mod replicator;
mod stats;
#[cfg(test)]
mod tests;
mod transfer;
mod transmit;

use std::sync::Arc;

pub(crate) use self::channels::{
    ChannelLayout, ChannelSpec, DisplayNames, KeySpec, MAX_INTERNAL_BYTES, MessageKeys, Route,
};
use self::channels::{Channels, Inbox, Reassembler};
use self::clock::{ConnectionClock, NEVER, Nanos, span};
use self::closing::ConnectionState;
pub(crate) use self::closing::{CloseCause, MAX_CLOSE_BYTES};
pub use self::config::ConnectionConfig;
pub(crate) use self::config::Path;
use self::congestion::{Allowance, Controller, MIN_RATE_CAP, TokenBucket};
pub(crate) use self::cursor::{ByteReader, concat};
pub use self::format::PacketFormat;
use self::recovery::{Acks, LossRate, Mtu, PacketHistory, Rtt};
pub(crate) use self::replicator::{
    Demand, DependencyState, DependencyToken, FrameRejection, InternalChannel, Replicator,
    USEFUL_STATE_FRAME_BYTES,
};
use self::stats::StatsCounters;
pub use self::stats::{
    Budget, ChannelStats, ConnectionStats, DropReason, Drops, MessageStats, PacketOutcome,
    PacketSample, Traffic,
};
use self::transfer::Transfers;
pub use self::transfer::{TransferError, TransferEvent, TransferId, TransferProgress};
use crate::Time;

/// The largest datagram that any configuration sends.
pub(crate) const MAX_DATAGRAM_BYTES: usize = 1472;

const INTERNAL_QUEUE_BYTES: usize = 2 * MAX_INTERNAL_BYTES;

/// What the peer sent that the protocol forbids.
type Violation = &'static str;

pub(crate) enum ConnectionEvent<'a> {
    Message(&'a [u8]),
    Transfer(TransferEvent),
    /// Comes once, after everything else.
    Ended(CloseCause),
}

/// Why a message was not queued. The connection is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueueError {
    Full { free_bytes: usize },
    TooLarge { limit_bytes: usize },
    UnknownMessage,
    Closed,
}

/// A packet whose plaintext has been written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub number: u64,
    pub len: usize,
}

/// The configuration and the path, in the units that the connection works in.
struct Limits {
    format: PacketFormat,
    timeout: Nanos,
    keep_alive: Nanos,
    close_linger: Nanos,
    stale_after: Nanos,
    send_queue_bytes: usize,
    rate_cap: Option<u32>,
    max_datagram_bytes: usize,
    overhead_bytes: usize,
    is_stream: bool,
}

/// Moments on the connection's own clock.
struct Timers {
    /// The next look at the timeout and at unused memory.
    upkeep_at: Nanos,
    received_at: Nanos,
    /// When a packet that wants an ack last left.
    ack_requested_at: Nanos,
    /// When a ping is due even if nothing is in flight.
    keep_alive_at: Nanos,
    /// When word came that the peer has forgotten the connection, if nothing has come from it since.
    doubted_at: Option<Nanos>,
    /// Whether that word has been proved since.
    is_reset: bool,
    /// When the oldest overtaken packet becomes lost.
    loss_at: Nanos,
    /// When to ask again for acks that have not come.
    probe_at: Nanos,
    probes: u32,
    /// When a redundant copy is worth a packet.
    repeat_at: Nanos,
    /// Until then, all that is queued waits for dependencies.
    blocked_until: Nanos,
    /// When the last packet left that bulk could use.
    bulk_sent_at: Nanos,
}

pub(crate) struct Connection {
    layout: Arc<ChannelLayout>,
    limits: Limits,
    clock: ConnectionClock,
    timers: Timers,
    state: ConnectionState,
    channels: Channels,
    reassembler: Reassembler,
    inbox: Inbox,
    transfers: Transfers,
    acks: Acks,
    history: PacketHistory,
    /// One more than the newest packet that the peer has acked.
    acked_end: u64,
    /// The packet most recently given up for lost, in case it was only late.
    last_lost: Option<u64>,
    in_flight: usize,
    rtt: Rtt,
    loss: LossRate,
    /// When the last ack of anything new came, or a packet left with nothing in flight.
    delivered_at: Nanos,
    /// When congestion control last left something waiting.
    choked_at: Option<Nanos>,
    controller: Box<dyn Controller>,
    /// The controller's last word.
    allowance: Allowance,
    pacer: TokenBucket,
    cap: TokenBucket,
    mtu: Mtu,
    counters: StatsCounters,
}

impl Connection {
    pub fn new(
        now: Time,
        config: &ConnectionConfig,
        layout: Arc<ChannelLayout>,
        path: Path,
    ) -> Self {
        let rtt = Rtt::new(path.round_trip.map(|trip| span(trip).min(clock::SECOND)));
        let controller = congestion::controller(rtt.smoothed());
        Self {
            limits: Limits {
                format: path.format,
                timeout: span(config.timeout),
                keep_alive: span(config.keep_alive),
                close_linger: span(config.close_linger),
                stale_after: span(config.stale_after),
                send_queue_bytes: config.send_queue_bytes,
                rate_cap: config.rate_cap,
                max_datagram_bytes: config.max_datagram_bytes,
                overhead_bytes: path.overhead_bytes,
                is_stream: path.is_stream,
            },
            clock: ConnectionClock::new(now),
            timers: Timers {
                upkeep_at: 0,
                received_at: 0,
                ack_requested_at: 0,
                keep_alive_at: span(config.keep_alive),
                doubted_at: None,
                is_reset: false,
                loss_at: NEVER,
                probe_at: NEVER,
                probes: 0,
                repeat_at: NEVER,
                blocked_until: 0,
                bulk_sent_at: 0,
            },
            state: ConnectionState::Open,
            channels: Channels::new(layout.channels.len()),
            reassembler: Reassembler::default(),
            inbox: Inbox::default(),
            transfers: Transfers::new(config.max_transfers),
            acks: Acks::new(path.format),
            history: PacketHistory::default(),
            acked_end: 0,
            last_lost: None,
            in_flight: 0,
            loss: LossRate::new(),
            delivered_at: 0,
            choked_at: None,
            allowance: controller.allowance(),
            controller,
            rtt,
            pacer: TokenBucket::default(),
            cap: TokenBucket::default(),
            mtu: Mtu::new(config.max_datagram_bytes, path.is_stream),
            counters: StatsCounters::new(),
            layout,
        }
    }

    /// Queues an encoded message on the channel that its id names.
    #[inline]
    pub fn send(
        &mut self,
        message: &[u8],
        dependency: Option<DependencyToken>,
    ) -> Result<(), QueueError> {
        if !self.is_open() {
            return Err(QueueError::Closed);
        }
        let routed = self.layout.outgoing(message).ok_or(QueueError::UnknownMessage)?;
        let spec = &self.layout.channels[usize::from(routed.route.channel)];
        if message.len() > spec.max_size {
            return Err(QueueError::TooLarge { limit_bytes: spec.max_size });
        }
        let capacity = self.limits.send_queue_bytes;
        self.channels.push(routed, spec, dependency, capacity, &mut self.counters)?;
        self.counters.sent.count(routed.route, message.len());
        self.timers.blocked_until = 0;
        Ok(())
    }

    /// Counts a message that went with the handshake as sent.
    pub fn count_early(&mut self, message: &[u8]) {
        if let Some(routed) = self.layout.outgoing(message) {
            self.counters.sent.count(routed.route, message.len());
        }
    }

    /// Says what the transport adds to the plaintext of the packet that is read or written next.
    #[inline]
    pub fn set_overhead(&mut self, bytes: usize) {
        self.limits.overhead_bytes = bytes;
    }

    /// How far the next packet's number lies beyond the newest that the peer has acked.
    #[inline]
    pub fn unacked_packets(&self) -> u64 {
        self.next_packet_number() - self.acked_end
    }

    pub fn is_reliable(&self, message: &[u8]) -> bool {
        let route = self.layout.outgoing(message).map(|routed| routed.route);
        route.is_some_and(|route| self.layout.channels[usize::from(route.channel)].is_reliable())
    }

    /// Queues a message for the peer's replicator, and returns the channel's position after it.
    pub fn send_internal(
        &mut self,
        channel: InternalChannel,
        message: &[u8],
    ) -> Result<u64, QueueError> {
        let index = self.layout.replicator_channel(channel);
        let free_bytes = INTERNAL_QUEUE_BYTES.saturating_sub(self.channels.queued_bytes(index));
        if !self.is_open() {
            Err(QueueError::Closed)
        } else if message.len() > MAX_INTERNAL_BYTES {
            Err(QueueError::TooLarge { limit_bytes: MAX_INTERNAL_BYTES })
        } else if message.len() >= free_bytes {
            Err(QueueError::Full { free_bytes: free_bytes.saturating_sub(1) })
        } else {
            self.timers.blocked_until = 0;
            Ok(self.channels.push_internal(index, &self.layout.channels[index], &[], message))
        }
    }

    #[inline]
    pub fn has_event(&self) -> bool {
        !self.inbox.is_empty() || self.transfers.has_event() || self.state.has_close_cause()
    }

    /// Reading a message is what lets the peer send more.
    #[inline]
    pub fn poll_event(&mut self) -> Option<ConnectionEvent<'_>> {
        if self.inbox.is_empty() {
            let transfer = self.transfers.poll_event().map(ConnectionEvent::Transfer);
            return transfer.or_else(|| self.state.take_close_cause().map(ConnectionEvent::Ended));
        }
        let (channel, message) = self.inbox.pop()?;
        if let Some(channel) = channel {
            let receiver = self.channels.receiver(channel, &self.layout.channels[channel]);
            receiver.consume(message.len());
            if receiver.grant() {
                self.channels.owe_credit(channel);
            }
        }
        Some(ConnectionEvent::Message(message))
    }

    /// Forgets what was learned about the path, after the peer moved to another host.
    pub fn path_changed(&mut self, now: Time) {
        let now = self.clock.advance(now);
        self.controller = congestion::controller(self.rtt.smoothed());
        self.allowance = self.controller.allowance();
        self.mtu = Mtu::new(self.limits.max_datagram_bytes, self.limits.is_stream);
        self.timers.probe_at = self.timers.probe_at.min(now);
    }

    pub fn set_rate_cap(&mut self, bytes_per_second: Option<u32>) {
        self.limits.rate_cap = bytes_per_second.map(|cap| cap.max(MIN_RATE_CAP));
        self.cap.paid_at = self.cap.paid_at.min(self.clock.now);
    }
}
