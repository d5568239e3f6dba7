//! Unpacking the peer's packets.

use super::channels::{ChannelLayout, Inbox, LaneSpec, Owner};
use super::clock::Nanos;
use super::closing::{CloseCause, LastWord, MAX_CLOSE_BYTES, State};
use super::frame::{Frame, Reader};
use super::replicator::{FrameRejection, Replicator};
use super::stats::{Bar, Ledger, PacketOutcome, Stamp};
use super::{Connection, Violation};
use crate::Time;

/// No connection lives to send this many packets, and below it no sum overflows.
const LAST_NUMBER: u64 = 1 << 62;

/// What a frame does to a reliable lane.
enum Arrival<'a> {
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
        self.ledger.received_packets.add(bytes);
        if matches!(self.state, State::Ended { .. }) || number > LAST_NUMBER {
            return;
        }
        self.timers.heard_at = now;
        let mut bar = Bar {
            at: Stamp::new(now),
            bytes: bytes as u16,
            outcome: PacketOutcome::Arrived,
            ..Bar::default()
        };
        match self.read_frames((time, now), number, plaintext, &mut bar, replicator) {
            Ok(wants_ack) => {
                self.acks.record(now, number);
                if wants_ack {
                    self.acks.owe(now, bytes);
                }
            }
            Err(FrameRejection::Skip) => tracing::trace!(number, "packet left unacknowledged"),
            Err(FrameRejection::Violation(violation)) => self.accuse(violation),
        }
        self.ledger.received_graph.record(number, bar);
    }

    /// Says whether the packet wants an ack.
    #[inline]
    fn read_frames(
        &mut self,
        (time, now): (Time, Nanos),
        number: u64,
        plaintext: &[u8],
        bar: &mut Bar,
        replicator: &mut dyn Replicator,
    ) -> Result<bool, FrameRejection> {
        let mut reader = Reader(plaintext);
        let (mut wants_ack, mut has_ack) = (false, false);
        let mut left = plaintext.len();
        while let Some(frame) = reader.frame()? {
            let frame_bytes = (std::mem::replace(&mut left, reader.0.len()) - left) as u16;
            wants_ack |= !matches!(frame, Frame::Ack(_));
            if matches!(frame, Frame::Message(_) | Frame::Fragment(_) | Frame::Data { .. }) {
                bar.message_bytes = bar.message_bytes.saturating_add(frame_bytes);
            }
            match frame {
                // Each ack may cost a walk through the whole history.
                Frame::Ack(_) if std::mem::replace(&mut has_ack, true) => {
                    return Err(FrameRejection::Violation("two acks in one packet"));
                }
                // A packet that was overtaken could be so old that its 16 bits are ambiguous.
                Frame::Ack(_) if number < self.acks.end() => {}
                Frame::Ack(ack) => self.on_ack(now, ack, replicator)?,
                Frame::Close(payload) if payload.len() > MAX_CLOSE_BYTES => {
                    return Err(FrameRejection::Violation("a close that is too long"));
                }
                Frame::Close(payload) => {
                    self.end(CloseCause::Remote(payload.to_vec()), Some(LastWord::Ack));
                }
                Frame::Accuse => self.end(CloseCause::ViolationReported, None),
                Frame::Ping => {}
                _ if matches!(self.state, State::Ended { .. }) => break,
                Frame::Section(section) => {
                    bar.state_bytes = section.len() as u16;
                    self.ledger.received_section_bytes += section.len() as u64;
                    replicator.read(time, number, section)?;
                }
                Frame::Message(message) => {
                    take_unreliable(
                        &self.layout,
                        &mut self.inbox,
                        &mut self.ledger,
                        number,
                        message,
                    )?;
                }
                Frame::Fragment(fragment) => {
                    let Self { layout, assemblies, inbox, ledger, .. } = self;
                    let largest = layout.largest_unreliable;
                    let whole = assemblies.add((now, number), &fragment, largest, ledger)?;
                    if let Some((first_packet, message)) = whole {
                        take_unreliable(layout, inbox, ledger, first_packet, message)?;
                    }
                }
                Frame::Data { lane, offset, is_boundary, bytes } => {
                    let arrival = Arrival::Data { offset, is_boundary, bytes };
                    self.take_reliable(time, lane, arrival, replicator)?;
                }
                Frame::Skip { lane, range } => {
                    self.take_reliable(time, lane, Arrival::Skip(range), replicator)?;
                }
                Frame::Credit { lane, limit } => {
                    let (lane, _) = reliable_lane(&self.layout, lane)?;
                    self.lanes.sender(lane).ok_or("credit for an unused lane")?.raise_limit(limit);
                    self.timers.gated_until = 0;
                }
            }
        }
        Ok(wants_ack)
    }

    #[inline]
    fn take_reliable(
        &mut self,
        time: Time,
        lane: u64,
        arrival: Arrival<'_>,
        replicator: &mut dyn Replicator,
    ) -> Result<(), FrameRejection> {
        let Self { layout, lanes, inbox, ledger, transfers, .. } = self;
        let (lane, spec) = reliable_lane(layout, lane)?;
        let mut sink = |place, message: &[u8]| match spec.owner {
            Owner::Game => {
                let route = layout.incoming(message).filter(|it| usize::from(it.channel) == lane);
                let route = route.ok_or("a message that does not belong to its channel")?;
                Ok(inbox.push((route, spec), place, message, ledger))
            }
            Owner::Replicator(lane) => {
                replicator.read_internal(time, lane, message).map(|()| false)
            }
            Owner::TransferControl => transfers.read_control(message).map(|()| false),
            Owner::TransferData => transfers.read_data(message).map(|()| false),
        };
        let receiver = lanes.receiver(lane, spec);
        match arrival {
            Arrival::Data { offset, is_boundary, bytes } => {
                receiver.data(offset, is_boundary, bytes, &mut sink)?;
            }
            Arrival::Skip(range) if spec.delivery == sendtable_schema::Delivery::Latest => {
                receiver.skip(range, &mut sink)?;
            }
            Arrival::Skip(_) => return Err("a skip on a channel that loses nothing".into()),
        }
        if receiver.grant() {
            lanes.owe_credit(lane);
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
fn reliable_lane(layout: &ChannelLayout, lane: u64) -> Result<(usize, &LaneSpec), Violation> {
    let index = usize::try_from(lane).unwrap_or(usize::MAX);
    let spec = layout.lanes.get(index).filter(|spec| spec.is_reliable());
    Ok((index, spec.ok_or("a lane that is not a reliable one")?))
}

#[inline]
fn take_unreliable(
    layout: &ChannelLayout,
    inbox: &mut Inbox,
    ledger: &mut Ledger,
    place: u64,
    message: &[u8],
) -> Result<(), Violation> {
    let route = layout.incoming(message).ok_or("a message with an unknown id")?;
    let spec = &layout.lanes[usize::from(route.channel)];
    if spec.is_reliable() {
        return Err("a message that does not belong to its channel");
    }
    if message.len() > spec.max_size {
        return Err("a message over its channel's max_size");
    }
    inbox.push((route, spec), place, message, ledger);
    Ok(())
}
