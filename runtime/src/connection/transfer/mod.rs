//! Named byte streams that either side opens.
//!
//! They share two ordered channels. Each message starts with a kind and the number that the opening
//! side gave the transfer:
//!
//! ```text
//! control  0 offer      number, size + 1 or 0, name
//!          1 read       number, bytes read; the first accepts, and each allows a window more
//!          2 completed  number
//!          3 refused    number, reason     (from the reader)
//!          4 withdrawn  number, reason     (from the writer)
//! data     0 chunk      number, bytes
//!          1 end        number
//! ```

mod calls;
mod peer;
mod types;

use std::collections::VecDeque;
use std::sync::Arc;

pub use self::types::{TransferError, TransferEvent, TransferId, TransferProgress};
use super::channels::{ChannelLayout, Channels};
use super::frame::FrameWriter;
use super::queue::ByteQueue;
use sendtable_schema::bits::put_varint;

const OFFER: u8 = 0;
const READ: u8 = 1;
const COMPLETED: u8 = 2;
const REFUSED: u8 = 3;
const WITHDRAWN: u8 = 4;

const CHUNK: u8 = 0;
const END: u8 = 1;

/// How far the writer may be ahead of the reading game.
const WINDOW: u64 = 1 << 19;
const READ_STEP: u64 = 1 << 15;
const CHUNK_BYTES: usize = 4096;
const MAX_TEXT_BYTES: usize = 255;

/// Unacknowledged control messages beyond this mean a peer that offers without listening.
const CONTROL_QUEUE_BYTES: usize = 1 << 16;

struct Transfer {
    id: TransferId,
    size: Option<u64>,
    is_accepted: bool,
    /// All of its bytes, if the game gave them at once instead of writing.
    source: Option<Arc<[u8]>>,
    /// Written and not yet on the channel, or arrived and not yet read.
    buffer: ByteQueue,
    /// The bytes that have entered the buffer.
    total: u64,
    /// The count in the last `read` message.
    reported: u64,
    /// No more bytes will enter the buffer.
    is_finished: bool,
    /// The `end` message is on the channel.
    is_flushed: bool,
}

impl Transfer {
    fn new(id: TransferId, size: Option<u64>) -> Self {
        Self {
            id,
            size,
            is_accepted: false,
            source: None,
            buffer: ByteQueue::default(),
            total: 0,
            reported: 0,
            is_finished: false,
            is_flushed: false,
        }
    }

    fn has_data(&self) -> bool {
        !self.id.is_incoming()
            && self.is_accepted
            && (!self.buffer.is_empty()
                || (self.is_finished && !self.is_flushed)
                || (self.source.is_some() && self.room() > 0))
    }

    /// Takes as many of the bytes as there is room for.
    fn write(&mut self, bytes: &[u8]) -> usize {
        let len = bytes.len().min(self.room());
        self.buffer.push(&bytes[..len]);
        self.total += len as u64;
        self.is_finished |= self.size == Some(self.total);
        len
    }

    fn draw_from_source(&mut self) {
        if let Some(source) = self.source.take() {
            let rest = &source[self.total as usize..];
            self.write(&rest[..rest.len().min(CHUNK_BYTES)]);
            self.source = Some(source);
        }
    }

    fn room(&self) -> usize {
        let is_writable = self.is_accepted && !self.is_finished;
        if is_writable { (self.reported + WINDOW - self.total) as usize } else { 0 }
    }
}

pub(super) struct Transfers {
    limit: usize,
    open: VecDeque<Transfer>,
    next_outgoing: u64,
    next_incoming: u64,
    /// Control messages that wait for the next poll.
    control: VecDeque<Vec<u8>>,
    control_bytes: usize,
    events: VecDeque<TransferEvent>,
}

impl Transfers {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            open: VecDeque::new(),
            next_outgoing: 0,
            next_incoming: 0,
            control: VecDeque::new(),
            control_bytes: 0,
            events: VecDeque::new(),
        }
    }

    #[inline]
    pub fn has_event(&self) -> bool {
        !self.events.is_empty()
    }

    #[inline]
    pub fn poll_event(&mut self) -> Option<TransferEvent> {
        self.events.pop_front()
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.open.is_empty() && self.control.is_empty()
    }

    #[inline]
    pub fn can_pump(&self, layout: &ChannelLayout, channels: &Channels) -> bool {
        (!self.control.is_empty() && has_control_room(layout, channels))
            || (self.open.iter().any(Transfer::has_data) && has_data_room(layout, channels))
    }

    /// Moves all control messages to their channel, so that a close delivers them.
    pub fn flush_control(&mut self, layout: &ChannelLayout, channels: &mut Channels) {
        let channel = layout.transfer_control_channel();
        for message in self.control.drain(..) {
            channels.push_internal(channel, &layout.channels[channel], &[], &message);
        }
        self.control_bytes = 0;
    }

    /// Moves messages to the channels. The data channel gets little at a time, from each transfer in
    /// turn, so that they share it and a cancelled one stops at once.
    pub fn pump(&mut self, layout: &ChannelLayout, channels: &mut Channels) {
        let channel = layout.transfer_control_channel();
        while has_control_room(layout, channels)
            && let Some(message) = self.control.pop_front()
        {
            self.control_bytes -= message.len();
            channels.push_internal(channel, &layout.channels[channel], &[], &message);
        }
        let channel = layout.transfer_data_channel();
        while has_data_room(layout, channels)
            && let Some(index) = self.open.iter().position(Transfer::has_data)
        {
            let transfer = &mut self.open[index];
            transfer.draw_from_source();
            let len = transfer.buffer.len().min(CHUNK_BYTES);
            transfer.is_flushed = len == 0;
            let mut head = [0; 10];
            let mut writer = FrameWriter::new(&mut head);
            writer.numbers(if len == 0 { END } else { CHUNK }, &[transfer.id.number()]);
            let head_len = writer.len();
            let chunk = transfer.buffer.pop(len);
            channels.push_internal(channel, &layout.channels[channel], &head[..head_len], chunk);
            self.open.rotate_left(index + 1);
        }
    }

    fn queue_control(&mut self, kind: u8, id: TransferId, value: Option<u64>, text: &str) {
        let mut message = vec![kind];
        put_varint(id.number(), |byte| message.push(byte));
        value.into_iter().for_each(|value| put_varint(value, |byte| message.push(byte)));
        message.extend_from_slice(&text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        self.control_bytes += message.len();
        self.control.push_back(message);
    }

    fn find(&mut self, id: TransferId) -> Option<&mut Transfer> {
        self.open.iter_mut().find(|transfer| transfer.id == id)
    }

    fn remove(&mut self, id: TransferId) -> Option<Transfer> {
        self.open.remove(self.open.iter().position(|transfer| transfer.id == id)?)
    }

    fn count(&self, is_incoming: bool) -> usize {
        self.open.iter().filter(|transfer| transfer.id.is_incoming() == is_incoming).count()
    }

    /// Ends an incoming transfer if its last byte has been read.
    fn complete_if_read(&mut self, id: TransferId) {
        if self.find(id).is_some_and(|it| it.is_finished && it.buffer.is_empty()) {
            self.remove(id);
            self.queue_control(COMPLETED, id, None, "");
            self.events.push_back(TransferEvent::Completed { id });
        }
    }
}

fn has_control_room(layout: &ChannelLayout, channels: &Channels) -> bool {
    channels.queued_bytes(layout.transfer_control_channel()) < CONTROL_QUEUE_BYTES
}

fn has_data_room(layout: &ChannelLayout, channels: &Channels) -> bool {
    let channel = layout.transfer_data_channel();
    channels.unsent_bytes(channel) < CHUNK_BYTES
        && (channels.queued_bytes(channel) as u64) < layout.channels[channel].window()
}
