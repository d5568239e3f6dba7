//! All the channels of a connection, served by start-time fair queueing.
//!
//! Each channel has a virtual time that advances by the bytes it sends over its weight, and the
//! earliest goes first. So busy channels share the link by weight, none starves, and a channel that was
//! quiet goes ahead of one that has been sending.

use super::layout::{ChannelOwner, ChannelParams, Routed};
use super::{Outgoing, PacketBuilder, Receiver, Sender};
use crate::connection::QueueError;
use crate::connection::clock::{NEVER, Nanos};
use crate::connection::frame::{self, FrameWriter, MAX_HEADER_BYTES};
use crate::connection::recovery::SentFrame;
use crate::connection::replicator::{DependencyToken, Replicator};
use crate::connection::stats::{DropReason, StatsCounters};
use sendtable_schema::bits::varint_len;

/// A channel with no more than this waiting is interactive, and may overtake the pacer.
const URGENT_BYTES: usize = 1200;

/// Virtual time for one byte at a weight of one.
const BYTE_COST: u64 = 1 << 12;

struct SendChannel {
    index: usize,
    is_transfer: bool,
    is_busy: bool,
    byte_cost: u64,
    virtual_time: u64,
    outgoing: Outgoing,
}

impl SendChannel {
    #[inline]
    fn is_urgent(&self, ready_bytes: usize) -> bool {
        !self.is_transfer && ready_bytes <= URGENT_BYTES
    }
}

/// What waits to be sent.
#[derive(Clone, Copy, Default)]
pub(in crate::connection) struct Backlog {
    pub message_bytes: usize,
    pub has_transfer: bool,
    pub has_urgent: bool,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.message_bytes == 0 && !self.has_transfer && !self.has_urgent
    }
}

/// Each half of a channel is made on first use, so channels that a game leaves quiet cost little.
pub(in crate::connection) struct Channels {
    /// For each channel, one more than its position in `sending` and in `receiving`, or zero.
    positions: Box<[(u16, u16)]>,
    sending: Vec<SendChannel>,
    receiving: Vec<Receiver>,
    /// The positions in `sending` of the channels that hold anything, unsent or unacknowledged.
    busy: Vec<u16>,
    /// The channels whose limit the peer should hear.
    credits: Vec<u16>,
    /// The dependency tokens of replaced values, kept until the replicator is at hand.
    released: Vec<DependencyToken>,
    /// Nothing could leave at the last look, and nothing has been added since.
    is_quiet: bool,
    virtual_time: u64,
    next_group: u64,
}

impl Channels {
    pub fn new(count: usize) -> Self {
        Self {
            positions: vec![(0, 0); count].into(),
            sending: Vec::new(),
            receiving: Vec::new(),
            busy: Vec::new(),
            credits: Vec::new(),
            released: Vec::new(),
            is_quiet: true,
            virtual_time: 0,
            next_group: 0,
        }
    }

    #[cold]
    fn add_sending(&mut self, index: usize, spec: &ChannelParams) {
        self.sending.reserve_exact(1);
        self.sending.push(SendChannel {
            index,
            is_transfer: spec.owner == ChannelOwner::TransferData,
            is_busy: false,
            byte_cost: BYTE_COST / u64::from(spec.weight),
            virtual_time: 0,
            outgoing: Outgoing::new(index, spec),
        });
        self.positions[index].0 = self.sending.len() as u16;
    }

    /// The channel's queue, about to be added to.
    #[inline]
    fn activate(&mut self, index: usize, spec: &ChannelParams) -> &mut Outgoing {
        self.is_quiet = false;
        if self.positions[index].0 == 0 {
            self.add_sending(index, spec);
        }
        let position = self.positions[index].0 - 1;
        let channel = &mut self.sending[usize::from(position)];
        if !channel.is_busy {
            channel.is_busy = true;
            self.busy.push(position);
        }
        &mut channel.outgoing
    }

    #[inline]
    pub fn push(
        &mut self,
        routed: Routed<'_>,
        spec: &ChannelParams,
        dependency: Option<DependencyToken>,
        capacity: usize,
        counters: &mut StatsCounters,
    ) -> Result<(), QueueError> {
        let Routed { route, bytes: message, .. } = routed;
        match self.activate(route.channel.into(), spec) {
            Outgoing::Reliable(sender) => {
                let cost = message.len() + varint_len(message.len() as u64);
                check_room(sender.queued_bytes(), cost, message.len(), capacity)?;
                sender.push(&[], message, dependency);
            }
            Outgoing::Unreliable(queue) => {
                let (used, cost) = queue.cost(message.len());
                check_room(used, cost, message.len(), capacity)?;
                queue.push(message, dependency);
            }
            Outgoing::Latest(sender, latest) => {
                if let Some(replaced) = latest.set(routed, dependency, sender)? {
                    counters.count_drop(Some(route.channel.into()), DropReason::Superseded);
                    self.released.extend(replaced);
                }
            }
        }
        Ok(())
    }

    /// Queues `head` and `body` as one message on an internal channel, and returns its end.
    pub fn push_internal(
        &mut self,
        index: usize,
        spec: &ChannelParams,
        head: &[u8],
        body: &[u8],
    ) -> u64 {
        self.activate(index, spec).sender_mut().map_or(0, |sender| {
            sender.push(head, body, None);
            sender.end()
        })
    }

    fn outgoing(&self, index: usize) -> Option<&Outgoing> {
        let position = self.positions.get(index)?.0.checked_sub(1)?;
        Some(&self.sending[usize::from(position)].outgoing)
    }

    pub fn queued_bytes(&self, index: usize) -> usize {
        self.outgoing(index).map_or(0, Outgoing::queued_bytes)
    }

    pub fn unsent_bytes(&self, index: usize) -> usize {
        self.outgoing(index).and_then(Outgoing::sender).map_or(0, Sender::unsent_bytes)
    }

    /// How much of a reliable channel's stream has left at least once.
    pub fn sent_bytes(&self, index: usize) -> u64 {
        let sender = self.outgoing(index).and_then(Outgoing::sender);
        sender.map_or(0, |sender| sender.end() - sender.unsent_bytes() as u64)
    }

    /// How much of a reliable channel's stream has been delivered without a gap.
    pub fn received_bytes(&self, index: usize) -> u64 {
        let position = self.positions[index].1.checked_sub(1);
        position.map_or(0, |position| self.receiving[usize::from(position)].base())
    }

    /// For news that may give the channel more to send.
    pub fn sender(&mut self, index: usize) -> Option<&mut Sender> {
        self.is_quiet = false;
        self.sender_to_ack(index)
    }

    #[inline]
    pub fn sender_to_ack(&mut self, index: usize) -> Option<&mut Sender> {
        let position = self.positions.get(index)?.0.checked_sub(1)?;
        self.sending[usize::from(position)].outgoing.sender_mut()
    }

    #[inline]
    pub fn receiver(&mut self, index: usize, spec: &ChannelParams) -> &mut Receiver {
        if self.positions[index].1 == 0 {
            self.receiving.reserve_exact(1);
            self.receiving.push(Receiver::new(spec));
            self.positions[index].1 = self.receiving.len() as u16;
        }
        &mut self.receiving[usize::from(self.positions[index].1 - 1)]
    }

    pub fn owe_credit(&mut self, index: usize) {
        self.is_quiet = false;
        if !self.credits.contains(&(index as u16)) {
            self.credits.push(index as u16);
        }
    }

    #[inline]
    fn busy(&self) -> impl Iterator<Item = &SendChannel> {
        self.busy.iter().map(|&position| &self.sending[usize::from(position)])
    }

    /// Whether every message has been sent and, if reliable, acknowledged.
    pub fn is_drained(&self) -> bool {
        self.busy().all(|channel| channel.is_transfer || channel.outgoing.queued_bytes() == 0)
    }

    #[inline]
    pub fn backlog(&self) -> Backlog {
        if self.is_quiet { Backlog::default() } else { self.measure_backlog() }
    }

    #[inline]
    pub fn is_quiet(&self) -> bool {
        self.is_quiet
    }

    /// Makes the calls that follow a packet cheap, if it took everything.
    #[inline]
    pub fn note_if_quiet(&mut self) {
        self.is_quiet = self.released.is_empty() && self.backlog().is_empty();
    }

    #[inline]
    fn measure_backlog(&self) -> Backlog {
        let mut backlog = Backlog { has_urgent: !self.credits.is_empty(), ..Backlog::default() };
        for channel in self.busy() {
            match channel.outgoing.ready_bytes() {
                0 => {}
                _ if channel.is_transfer => backlog.has_transfer = true,
                bytes => {
                    backlog.message_bytes += bytes;
                    backlog.has_urgent |= channel.is_urgent(bytes);
                }
            }
        }
        backlog
    }

    /// Whether a message is waiting for the next packet because this one was too full.
    pub fn has_deferred(&self) -> bool {
        self.busy()
            .any(|channel| matches!(&channel.outgoing, Outgoing::Unreliable(it) if it.is_deferred))
    }

    /// Drops stale messages, and takes emptied channels off the list.
    #[inline]
    pub fn expire(
        &mut self,
        now: Nanos,
        stale_after: Nanos,
        counters: &mut StatsCounters,
        replicator: &mut dyn Replicator,
    ) {
        if self.is_quiet {
            return;
        }
        while let Some(dependency) = self.released.pop() {
            replicator.release(dependency);
        }
        self.busy.retain(|&position| {
            let channel = &mut self.sending[usize::from(position)];
            if let Outgoing::Unreliable(queue) = &mut channel.outgoing {
                queue.expire(channel.index, now, stale_after, counters, replicator);
            }
            channel.is_busy = channel.outgoing.queued_bytes() > 0;
            channel.is_busy
        });
    }

    #[inline]
    pub fn write_credits(&mut self, builder: &mut PacketBuilder<'_>) {
        while builder.out.room() >= MAX_HEADER_BYTES
            && let Some(channel) = self.credits.pop()
        {
            let receiver =
                &mut self.receiving[usize::from(self.positions[usize::from(channel)].1 - 1)];
            builder.out.numbers(frame::CREDIT, &[channel.into(), receiver.commit_limit()]);
            builder.history.add_frame(SentFrame::Credit { channel });
            builder.has_content = true;
        }
    }

    /// Gives each channel one turn, the earliest first.
    #[inline]
    pub fn write(&mut self, urgent_only: bool, builder: &mut PacketBuilder<'_>) {
        let Self { busy, sending, virtual_time, next_group, .. } = self;
        if busy.len() > 1 {
            busy.sort_unstable_by_key(|&position| {
                let channel = &sending[usize::from(position)];
                (channel.virtual_time.max(*virtual_time), channel.byte_cost, position)
            });
        }
        let mut earliest = None;
        for &position in busy.iter() {
            let channel = &mut sending[usize::from(position)];
            let ready = channel.outgoing.ready_bytes();
            if ready == 0 || (urgent_only && !channel.is_urgent(ready)) {
                continue;
            }
            let before = builder.out.len();
            match &mut channel.outgoing {
                Outgoing::Unreliable(queue) => queue.write(channel.index, next_group, builder),
                Outgoing::Reliable(sender) => sender.write(builder),
                Outgoing::Latest(sender, latest) => {
                    latest.flush(sender);
                    sender.write(builder);
                }
            }
            let written = (builder.out.len() - before) as u64;
            if written > 0 {
                let start = channel.virtual_time.max(*virtual_time);
                channel.virtual_time = start + written * channel.byte_cost;
                earliest.get_or_insert(start);
            }
        }
        *virtual_time = earliest.unwrap_or(*virtual_time);
    }

    /// The position of the only channel with anything to send, if that is [`Sender::suits_fast_path`].
    #[inline]
    pub fn sole_channel(&self, most_bytes: usize, overdue_at: Nanos) -> Option<usize> {
        let &[position] = self.busy.as_slice() else { return None };
        let position = usize::from(position);
        let Outgoing::Reliable(sender) = &self.sending[position].outgoing else { return None };
        let is_alone = self.credits.is_empty() && self.released.is_empty();
        (is_alone && sender.suits_fast_path(most_bytes, overdue_at)).then_some(position)
    }

    /// Writes all that the channel which [`Self::sole_channel`] found has to send.
    #[inline]
    pub fn write_sole(
        &mut self,
        position: usize,
        now: Nanos,
        out: &mut FrameWriter<'_>,
    ) -> Option<SentFrame> {
        let (channel, before) = (&mut self.sending[position], out.len());
        let frame = channel.outgoing.sender_mut()?.write_unsent(now, out);
        self.virtual_time = self.virtual_time.max(channel.virtual_time);
        channel.virtual_time = self.virtual_time + (out.len() - before) as u64 * channel.byte_cost;
        self.is_quiet = true;
        Some(frame)
    }

    /// The room that [`Self::repeat`] needs.
    #[inline]
    pub fn repeat_bytes(&self, now: Nanos, overdue_after: Nanos) -> usize {
        let senders = self.busy().filter_map(|channel| channel.outgoing.sender());
        senders.map(|sender| sender.repeat_bytes(now, overdue_after)).sum()
    }

    /// Adds redundant copies, and returns when the next are worth a packet.
    #[inline]
    pub fn repeat(&mut self, overdue_after: Nanos, builder: &mut PacketBuilder<'_>) -> Nanos {
        let mut due = NEVER;
        for &position in &self.busy {
            if let Some(sender) = self.sending[usize::from(position)].outgoing.sender_mut() {
                due = due.min(sender.repeat(overdue_after, builder));
            }
        }
        due
    }

    pub fn trim(&mut self) {
        self.receiving.iter_mut().for_each(Receiver::trim);
        for channel in &mut self.sending {
            match &mut channel.outgoing {
                Outgoing::Unreliable(queue) => queue.trim(),
                Outgoing::Reliable(sender) | Outgoing::Latest(sender, _) => sender.trim(),
            }
        }
    }
}

/// An empty queue takes any message, so that none is too large for the configured capacity.
#[inline]
fn check_room(used: usize, cost: usize, len: usize, capacity: usize) -> Result<(), QueueError> {
    if used == 0 || used + cost <= capacity {
        return Ok(());
    }
    Err(QueueError::Full { free_bytes: capacity.saturating_sub(used + cost - len) })
}
