//! Unpacking the peer's packets.

use super::channels::{ChannelLayout, ChannelOwner, ChannelParams, Inbox, Route};
use super::closing::{CloseCause, ConnectionState, FinalFrame, MAX_CLOSE_BYTES};
use super::cursor::ByteReader;
use super::frame::PacketFrame;
use super::replicator::{FrameRejection, Replicator};
use super::stats::{PacketOutcome, PacketSampleSlot, ShortTime, StatsCounters};
use super::{Connection, Violation};
use crate::Time;

/// No connection lives to send this many packets, and below it no sum overflows.
const MAX_PACKET_NUMBER: u64 = 1 << 62;

/// What a frame does to a reliable channel.
enum ReliableFrame<'a> {
    Data { offset: u64, is_boundary: bool, bytes: &'a [u8] },
    Skip(std::ops::Range<u64>),
}

impl Connection {
    /// Takes a packet's authenticated plaintext. No number may be given twice.
    pub fn receive(
        &mut self,
        time: Time,
        number: u64,
        plaintext: &[u8],
        replicator: &mut dyn Replicator,
    ) {
        let now = self.clock.advance(time);
        let bytes = plaintext.len() + self.limits.overhead_bytes;
        self.counters.received_packets.add(bytes);
        if matches!(self.state, ConnectionState::Ended { .. }) || number > MAX_PACKET_NUMBER {
            return;
        }
        (self.timers.received_at, self.timers.doubted_at) = (now, None);
        let mut sample = PacketSampleSlot {
            at: ShortTime::new(now),
            bytes: bytes as u16,
            outcome: PacketOutcome::Arrived,
            ..PacketSampleSlot::default()
        };
        match self.read_frames(time, number, plaintext, &mut sample, replicator) {
            Ok(wants_ack) => {
                self.acks.record(now, number);
                if wants_ack {
                    self.acks.owe(now, bytes);
                }
            }
            Err(FrameRejection::Skip) => tracing::trace!(number, "packet left unacknowledged"),
            Err(FrameRejection::Violation(violation)) => self.on_violation(violation),
        }
        self.counters.received_graph.record(number, sample);
    }

    /// Takes a message that came with the handshake, and so before all others.
    pub fn receive_early(&mut self, message: &[u8]) {
        let Self { layout, inbox, counters, .. } = self;
        let max_size = |route: Route| layout.channels[usize::from(route.channel)].max_size;
        match layout.incoming(message).filter(|it| message.len() <= max_size(it.route)) {
            Some(routed) => inbox.store(routed.route, message, false, counters),
            None => {
                self.on_violation("a message with an unknown id, or over its channel's max_size")
            }
        }
    }

    /// Says whether the packet wants an ack.
    #[inline]
    fn read_frames(
        &mut self,
        time: Time,
        number: u64,
        plaintext: &[u8],
        sample: &mut PacketSampleSlot,
        replicator: &mut dyn Replicator,
    ) -> Result<bool, FrameRejection> {
        let (now, mut reader) = (self.clock.now, ByteReader(plaintext));
        let (mut wants_ack, mut has_ack) = (false, false);
        let mut left = plaintext.len();
        while let Some(frame) = reader.frame(self.limits.format)? {
            let frame_bytes = (std::mem::replace(&mut left, reader.0.len()) - left) as u16;
            wants_ack |= !matches!(frame, PacketFrame::Ack(_));
            if matches!(
                frame,
                PacketFrame::Message(_) | PacketFrame::Fragment(_) | PacketFrame::Data { .. }
            ) {
                sample.message_bytes = sample.message_bytes.saturating_add(frame_bytes);
            }
            match frame {
                // Each ack may cost a walk through the whole history.
                PacketFrame::Ack(_) if std::mem::replace(&mut has_ack, true) => {
                    return Err(FrameRejection::Violation("two acks in one packet"));
                }
                // A packet that was overtaken could be so old that its 16 bits are ambiguous.
                PacketFrame::Ack(_) if number < self.acks.end() => {}
                PacketFrame::Ack(ack) => self.on_ack(now, ack, replicator)?,
                PacketFrame::Close(payload) if payload.len() > MAX_CLOSE_BYTES => {
                    return Err(FrameRejection::Violation("a close that is too long"));
                }
                PacketFrame::Close(payload) => {
                    self.end(CloseCause::Remote(payload.to_vec()), Some(FinalFrame::Ack));
                }
                PacketFrame::Violation => self.end(CloseCause::ViolationReported, None),
                PacketFrame::Ping => {}
                _ if matches!(self.state, ConnectionState::Ended { .. }) => break,
                PacketFrame::State(state_frame) => {
                    sample.state_bytes = state_frame.len() as u16;
                    self.counters.received_state_frame_bytes += state_frame.len() as u64;
                    replicator.read(time, number, state_frame)?;
                }
                PacketFrame::Message(message) => {
                    take_unreliable(
                        &self.layout,
                        &mut self.inbox,
                        &mut self.counters,
                        number,
                        message,
                    )?;
                }
                PacketFrame::Fragment(fragment) => {
                    let Self { layout, reassembler, inbox, counters, .. } = self;
                    let largest = layout.largest_unreliable;
                    let whole = reassembler.add(now, number, &fragment, largest, counters)?;
                    if let Some((first_packet, message)) = whole {
                        take_unreliable(layout, inbox, counters, first_packet, message)?;
                    }
                }
                PacketFrame::Data { channel, offset, is_boundary, bytes } => {
                    let frame = ReliableFrame::Data { offset, is_boundary, bytes };
                    self.take_reliable(time, channel, frame, replicator)?;
                }
                PacketFrame::Skip { channel, range } => {
                    self.take_reliable(time, channel, ReliableFrame::Skip(range), replicator)?;
                }
                PacketFrame::Credit { channel, limit } => {
                    let (channel, _) = reliable_channel(&self.layout, channel)?;
                    self.channels
                        .sender(channel)
                        .ok_or("credit for an unused channel")?
                        .raise_limit(limit);
                    self.timers.blocked_until = 0;
                }
            }
        }
        Ok(wants_ack)
    }

    #[inline]
    fn take_reliable(
        &mut self,
        time: Time,
        channel: u64,
        frame: ReliableFrame<'_>,
        replicator: &mut dyn Replicator,
    ) -> Result<(), FrameRejection> {
        let Self { layout, channels, inbox, counters, transfers, .. } = self;
        let (channel, spec) = reliable_channel(layout, channel)?;
        let mut sink = |order, message: &[u8]| match spec.owner {
            ChannelOwner::Game => {
                let message =
                    layout.incoming(message).filter(|it| usize::from(it.route.channel) == channel);
                let message = message.ok_or("a message that does not belong to its channel")?;
                Ok(inbox.push(message, spec, order, counters))
            }
            ChannelOwner::Replicator(channel) => {
                replicator.read_internal(time, channel, message).map(|()| false)
            }
            ChannelOwner::TransferControl => transfers.read_control(message).map(|()| false),
            ChannelOwner::TransferData => transfers.read_data(message).map(|()| false),
        };
        let receiver = channels.receiver(channel, spec);
        match frame {
            ReliableFrame::Data { offset, is_boundary, bytes } => {
                receiver.data(offset, is_boundary, bytes, &mut sink)?;
            }
            ReliableFrame::Skip(range) if spec.delivery == sendtable_schema::Delivery::Latest => {
                receiver.skip(range, &mut sink)?;
            }
            ReliableFrame::Skip(_) => return Err("a skip on a channel that loses nothing".into()),
        }
        if receiver.grant() {
            channels.owe_credit(channel);
        }
        Ok(())
    }
}

impl From<Violation> for FrameRejection {
    fn from(violation: Violation) -> Self {
        Self::Violation(violation)
    }
}

#[inline]
fn reliable_channel(
    layout: &ChannelLayout,
    channel: u64,
) -> Result<(usize, &ChannelParams), Violation> {
    let index = usize::try_from(channel).unwrap_or(usize::MAX);
    let spec = layout.channels.get(index).filter(|spec| spec.is_reliable());
    Ok((index, spec.ok_or("a channel that is not a reliable one")?))
}

#[inline]
fn take_unreliable(
    layout: &ChannelLayout,
    inbox: &mut Inbox,
    counters: &mut StatsCounters,
    order: u64,
    message: &[u8],
) -> Result<(), Violation> {
    let routed = layout.incoming(message).ok_or("a message with an unknown id")?;
    let spec = &layout.channels[usize::from(routed.route.channel)];
    if spec.is_reliable() {
        return Err("a message that does not belong to its channel");
    }
    if message.len() > spec.max_size {
        return Err("a message over its channel's max_size");
    }
    inbox.push(routed, spec, order, counters);
    Ok(())
}
