//! All the lanes of a connection, served by start-time fair queueing.
//!
//! Each lane has a virtual time that advances by the bytes it sends over its weight, and the
//! earliest goes first. So busy lanes share the link by weight, none starves, and a lane that was
//! quiet goes ahead of one that has been sending.

use super::layout::{LaneSpec, Owner, Route};
use super::{Outgoing, Packing, Receiver, Sender};
use crate::connection::QueueError;
use crate::connection::clock::{NEVER, Nanos};
use crate::connection::frame::{self, LONGEST_HEADER_BYTES, Writer, varint_len};
use crate::connection::recovery::Piece;
use crate::connection::replicator::{DependencyToken, Replicator};
use crate::connection::stats::{DropReason, Ledger};

/// A lane with no more than this waiting is interactive, and may overtake the pacer.
const URGENT_BYTES: usize = 1200;

/// Virtual time for one byte at a weight of one.
const BYTE_COST: u64 = 1 << 12;

struct Lane {
    index: usize,
    is_transfer: bool,
    is_busy: bool,
    byte_cost: u64,
    virtual_time: u64,
    outgoing: Outgoing,
}

impl Lane {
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

/// Each half of a lane is made on first use, so channels that a game leaves quiet cost little.
pub(in crate::connection) struct Lanes {
    /// For each lane, one more than its place in `sending` and in `receiving`, or zero.
    places: Box<[(u16, u16)]>,
    sending: Vec<Lane>,
    receiving: Vec<Receiver>,
    /// The places in `sending` of the lanes that hold anything, unsent or unacknowledged.
    busy: Vec<u16>,
    /// The lanes whose limit the peer should hear.
    credits: Vec<u16>,
    /// The gates of replaced values, kept until the replicator is at hand.
    released: Vec<DependencyToken>,
    /// Nothing could leave at the last look, and nothing has been added since.
    is_quiet: bool,
    virtual_time: u64,
    next_group: u64,
}

impl Lanes {
    pub fn new(count: usize) -> Self {
        Self {
            places: vec![(0, 0); count].into(),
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
    fn add_sending(&mut self, index: usize, spec: &LaneSpec) {
        self.sending.reserve_exact(1);
        self.sending.push(Lane {
            index,
            is_transfer: spec.owner == Owner::TransferData,
            is_busy: false,
            byte_cost: BYTE_COST / u64::from(spec.weight),
            virtual_time: 0,
            outgoing: Outgoing::new(index, spec),
        });
        self.places[index].0 = self.sending.len() as u16;
    }

    /// The lane's queue, about to be added to.
    #[inline]
    fn wake(&mut self, index: usize, spec: &LaneSpec) -> &mut Outgoing {
        self.is_quiet = false;
        if self.places[index].0 == 0 {
            self.add_sending(index, spec);
        }
        let place = self.places[index].0 - 1;
        let lane = &mut self.sending[usize::from(place)];
        if !lane.is_busy {
            lane.is_busy = true;
            self.busy.push(place);
        }
        &mut lane.outgoing
    }

    #[inline]
    pub fn push(
        &mut self,
        (route, spec): (Route, &LaneSpec),
        (message, gate): (&[u8], Option<DependencyToken>),
        capacity: usize,
        ledger: &mut Ledger,
    ) -> Result<(), QueueError> {
        match self.wake(route.channel.into(), spec) {
            Outgoing::Reliable(sender) => {
                let cost = message.len() + varint_len(message.len() as u64);
                check_room((sender.queued_bytes(), cost), message.len(), capacity)?;
                sender.push(&[], message, gate);
            }
            Outgoing::Unreliable(queue) => {
                check_room(queue.cost(message.len()), message.len(), capacity)?;
                queue.push(message, gate);
            }
            Outgoing::Latest(_, latest) => {
                if let Some(replaced) = latest.set(route.id, message, gate) {
                    ledger.count_drop(Some(route.channel.into()), DropReason::Superseded);
                    self.released.extend(replaced);
                }
            }
        }
        Ok(())
    }

    /// Queues `head` and `body` as one message on a lane of the library's, and returns its end.
    pub fn push_internal(
        &mut self,
        index: usize,
        spec: &LaneSpec,
        head: &[u8],
        body: &[u8],
    ) -> u64 {
        self.wake(index, spec).sender_mut().map_or(0, |sender| {
            sender.push(head, body, None);
            sender.end()
        })
    }

    fn outgoing(&self, index: usize) -> Option<&Outgoing> {
        let place = self.places.get(index)?.0.checked_sub(1)?;
        Some(&self.sending[usize::from(place)].outgoing)
    }

    pub fn queued_bytes(&self, index: usize) -> usize {
        self.outgoing(index).map_or(0, Outgoing::queued_bytes)
    }

    pub fn unsent_bytes(&self, index: usize) -> usize {
        self.outgoing(index).and_then(Outgoing::sender).map_or(0, Sender::unsent_bytes)
    }

    /// How much of a reliable lane's stream has left at least once.
    pub fn sent_bytes(&self, index: usize) -> u64 {
        let sender = self.outgoing(index).and_then(Outgoing::sender);
        sender.map_or(0, |sender| sender.end() - sender.unsent_bytes() as u64)
    }

    /// How much of a reliable lane's stream has been delivered without a gap.
    pub fn received_bytes(&self, index: usize) -> u64 {
        let place = self.places[index].1.checked_sub(1);
        place.map_or(0, |place| self.receiving[usize::from(place)].base())
    }

    /// For news that may give the lane more to send.
    pub fn sender(&mut self, index: usize) -> Option<&mut Sender> {
        self.is_quiet = false;
        self.sender_to_ack(index)
    }

    #[inline]
    pub fn sender_to_ack(&mut self, index: usize) -> Option<&mut Sender> {
        let place = self.places.get(index)?.0.checked_sub(1)?;
        self.sending[usize::from(place)].outgoing.sender_mut()
    }

    #[inline]
    pub fn receiver(&mut self, index: usize, spec: &LaneSpec) -> &mut Receiver {
        if self.places[index].1 == 0 {
            self.receiving.reserve_exact(1);
            self.receiving.push(Receiver::new(spec));
            self.places[index].1 = self.receiving.len() as u16;
        }
        &mut self.receiving[usize::from(self.places[index].1 - 1)]
    }

    pub fn owe_credit(&mut self, index: usize) {
        self.is_quiet = false;
        if !self.credits.contains(&(index as u16)) {
            self.credits.push(index as u16);
        }
    }

    #[inline]
    fn busy(&self) -> impl Iterator<Item = &Lane> {
        self.busy.iter().map(|&place| &self.sending[usize::from(place)])
    }

    /// Whether every message has been sent and, if reliable, acknowledged.
    pub fn is_drained(&self) -> bool {
        self.busy().all(|lane| lane.is_transfer || lane.outgoing.queued_bytes() == 0)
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
        for lane in self.busy() {
            match lane.outgoing.ready_bytes() {
                0 => {}
                _ if lane.is_transfer => backlog.has_transfer = true,
                bytes => {
                    backlog.message_bytes += bytes;
                    backlog.has_urgent |= lane.is_urgent(bytes);
                }
            }
        }
        backlog
    }

    /// Whether a message is waiting for the next packet because this one was too full.
    pub fn has_deferred(&self) -> bool {
        self.busy().any(|lane| matches!(&lane.outgoing, Outgoing::Unreliable(it) if it.is_deferred))
    }

    /// Drops stale messages, and takes emptied lanes off the list.
    #[inline]
    pub fn expire(
        &mut self,
        times: (Nanos, Nanos),
        ledger: &mut Ledger,
        replicator: &mut dyn Replicator,
    ) {
        if self.is_quiet {
            return;
        }
        while let Some(gate) = self.released.pop() {
            replicator.release(gate);
        }
        self.busy.retain(|&place| {
            let lane = &mut self.sending[usize::from(place)];
            if let Outgoing::Unreliable(queue) = &mut lane.outgoing {
                queue.expire(lane.index, times, ledger, replicator);
            }
            lane.is_busy = lane.outgoing.queued_bytes() > 0;
            lane.is_busy
        });
    }

    #[inline]
    pub fn write_credits(&mut self, packing: &mut Packing<'_>) {
        while packing.out.room() >= LONGEST_HEADER_BYTES
            && let Some(lane) = self.credits.pop()
        {
            let receiver = &mut self.receiving[usize::from(self.places[usize::from(lane)].1 - 1)];
            packing.out.numbers(frame::CREDIT, &[lane.into(), receiver.announce()]);
            packing.history.add_piece(Piece::Credit { lane });
            packing.has_content = true;
        }
    }

    /// Gives each lane one turn, the earliest first.
    #[inline]
    pub fn write(&mut self, urgent_only: bool, packing: &mut Packing<'_>) {
        let Self { busy, sending, virtual_time, next_group, .. } = self;
        if busy.len() > 1 {
            busy.sort_unstable_by_key(|&place| {
                let lane = &sending[usize::from(place)];
                (lane.virtual_time.max(*virtual_time), lane.byte_cost, place)
            });
        }
        let mut earliest = None;
        for &place in busy.iter() {
            let lane = &mut sending[usize::from(place)];
            let ready = lane.outgoing.ready_bytes();
            if ready == 0 || (urgent_only && !lane.is_urgent(ready)) {
                continue;
            }
            let before = packing.out.len();
            match &mut lane.outgoing {
                Outgoing::Unreliable(queue) => queue.write(lane.index, next_group, packing),
                Outgoing::Reliable(sender) => sender.write(packing),
                Outgoing::Latest(sender, latest) => {
                    latest.flush(sender);
                    sender.write(packing);
                }
            }
            let written = (packing.out.len() - before) as u64;
            if written > 0 {
                let start = lane.virtual_time.max(*virtual_time);
                lane.virtual_time = start + written * lane.byte_cost;
                earliest.get_or_insert(start);
            }
        }
        *virtual_time = earliest.unwrap_or(*virtual_time);
    }

    /// The place of the only lane with anything to send, if that is [`Sender::is_plain`].
    #[inline]
    pub fn lone(&self, most_bytes: usize, overdue_at: Nanos) -> Option<usize> {
        let &[place] = self.busy.as_slice() else { return None };
        let place = usize::from(place);
        let Outgoing::Reliable(sender) = &self.sending[place].outgoing else { return None };
        let is_alone = self.credits.is_empty() && self.released.is_empty();
        (is_alone && sender.is_plain(most_bytes, overdue_at)).then_some(place)
    }

    /// Writes all that the lane which [`Self::lone`] found has to send.
    #[inline]
    pub fn write_lone(&mut self, place: usize, now: Nanos, out: &mut Writer<'_>) -> Option<Piece> {
        let (lane, before) = (&mut self.sending[place], out.len());
        let piece = lane.outgoing.sender_mut()?.write_plain(now, out);
        self.virtual_time = self.virtual_time.max(lane.virtual_time);
        lane.virtual_time = self.virtual_time + (out.len() - before) as u64 * lane.byte_cost;
        self.is_quiet = true;
        Some(piece)
    }

    /// Adds redundant copies, and returns when the next are worth a packet.
    #[inline]
    pub fn repeat(&mut self, overdue_after: Nanos, packing: &mut Packing<'_>) -> Nanos {
        let mut due = NEVER;
        for &place in &self.busy {
            if let Some(sender) = self.sending[usize::from(place)].outgoing.sender_mut() {
                due = due.min(sender.repeat(overdue_after, packing));
            }
        }
        due
    }

    pub fn trim(&mut self) {
        self.receiving.iter_mut().for_each(Receiver::trim);
        for lane in &mut self.sending {
            match &mut lane.outgoing {
                Outgoing::Unreliable(queue) => queue.trim(),
                Outgoing::Reliable(sender) | Outgoing::Latest(sender, _) => sender.trim(),
            }
        }
    }
}

/// An empty queue takes any message, so that none is too large for the configured capacity.
#[inline]
fn check_room((used, cost): (usize, usize), len: usize, capacity: usize) -> Result<(), QueueError> {
    if used == 0 || used + cost <= capacity {
        return Ok(());
    }
    Err(QueueError::Full { free_bytes: capacity.saturating_sub(used + cost - len) })
}
