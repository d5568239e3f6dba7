//! Batching and error handling, over a socket that tests can replace.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSliceMut};
use std::ops::Range;

use quinn_udp::{BATCH_SIZE, RecvMeta};

use super::UdpStats;
use crate::{Address, Endpoint, MAX_DATAGRAM_BYTES, Time};

/// One `receive` returns after this many datagrams and errors, so a flood cannot hold up the game.
const RECEIVE_LIMIT: usize = 16_384;

/// The most that the system takes in one call.
const MAX_RUN_BYTES: usize = 65_000;

/// How many datagrams for different addresses leave in one call.
pub(super) const MAX_BATCH_DATAGRAMS: usize = 64;

/// How many datagrams wait for a full kernel buffer before more are dropped.
const BACKLOG_LIMIT: usize = 1024;

pub(super) trait Socket {
    fn receive(&self, buffers: &mut [IoSliceMut<'_>], meta: &mut [RecvMeta]) -> io::Result<usize>;
    /// Sends `contents` as datagrams of `segment_bytes`. The last may be shorter.
    fn send(&self, to: Address, contents: &[u8], segment_bytes: usize) -> io::Result<()>;
    /// Sends the first few of `datagrams` in one call, where the system can, and counts them. It
    /// stops short of one that fails, whose error [`Self::send`] then tells.
    fn send_batch<'a>(&self, _datagrams: impl Iterator<Item = (Address, &'a [u8])>) -> usize {
        0
    }
    fn max_send_segments(&self) -> usize;
    fn max_receive_segments(&self) -> usize;
    /// Whether a batch with room to spare means that nothing more is waiting. It does not where
    /// an error can cut a batch short.
    fn drains_in_one_batch(&self) -> bool {
        false
    }
}

pub(super) struct Driver<S> {
    pub socket: S,
    pub stats: UdpStats,
    slot_bytes: usize,
    /// The datagrams of `batch`, then those of `run`.
    outbox: Vec<u8>,
    /// Single datagrams for any addresses, which can leave in one call.
    batch: Vec<(Address, Range<usize>)>,
    run: Option<Run>,
    backlog: VecDeque<(Address, Vec<u8>)>,
}

/// Datagrams of one length for one address, which can leave in one call.
#[derive(Clone, Copy)]
struct Run {
    to: Address,
    start: usize,
    segment_bytes: usize,
}

impl<S: Socket> Driver<S> {
    pub fn new(socket: S) -> Self {
        let slot_bytes = (MAX_DATAGRAM_BYTES * socket.max_receive_segments()).min(1 << 16);
        Self {
            socket,
            stats: UdpStats::default(),
            slot_bytes,
            outbox: Vec::new(),
            batch: Vec::new(),
            run: None,
            backlog: VecDeque::new(),
        }
    }

    pub fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        // Room for one batch, up to 2 MiB. A thread's sockets share it, which keeps it in the cache.
        thread_local!(static INBOX: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
        let mut inbox = INBOX.try_with(Cell::take).unwrap_or_default();
        if inbox.len() < self.slot_bytes * BATCH_SIZE {
            inbox = vec![0; self.slot_bytes * BATCH_SIZE];
        }
        self.send_backlog();
        let outcome = self.receive_through(&mut inbox, endpoint, now);
        // While the thread is ending there is nowhere to keep it.
        _ = INBOX.try_with(|kept| kept.set(inbox));
        outcome
    }

    fn receive_through(
        &mut self,
        inbox: &mut [u8],
        endpoint: &mut dyn Endpoint,
        now: Time,
    ) -> io::Result<()> {
        let mut chunks = inbox.chunks_mut(self.slot_bytes);
        let mut buffers: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut meta = [RecvMeta::default(); BATCH_SIZE];
        let mut work = 0;
        while work < RECEIVE_LIMIT {
            work += 1;
            let count = match self.socket.receive(&mut buffers, &mut meta) {
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if is_broken_socket(&error) => return Err(error),
                Err(error) => {
                    self.stats.receive_errors += 1;
                    self.stats.last_error = Some(error.kind());
                    continue;
                }
            };
            for (meta, buffer) in meta[..count].iter().zip(&mut buffers) {
                let from = Address::udp(meta.addr);
                let from = meta.dst_ip.map_or(from, |local| from.with_local_ip(local));
                let len = meta.len.min(buffer.len());
                for datagram in buffer[..len].chunks_mut(meta.stride.max(1)) {
                    endpoint.handle_datagram(now, from, datagram);
                    self.stats.received_datagrams += 1;
                    work += 1;
                }
            }
            if count < BATCH_SIZE && self.socket.drains_in_one_batch() {
                break;
            }
        }
        Ok(())
    }

    pub fn transmit(&mut self, to: Address, datagram: &[u8]) {
        if !self.extends_run(to, datagram.len()) {
            self.end_run();
            self.run =
                Some(Run { to, start: self.outbox.len(), segment_bytes: datagram.len().max(1) });
        }
        self.outbox.extend_from_slice(datagram);
    }

    /// A shorter datagram may end a run, but not one of a single datagram: that may be a probe
    /// for the path's size, whose refusal must not take anything else with it.
    fn extends_run(&self, to: Address, len: usize) -> bool {
        let Some(Run { to: address, start, segment_bytes: segment }) = self.run else {
            return false;
        };
        let run_bytes = self.outbox.len() - start;
        address == to
            && run_bytes.is_multiple_of(segment)
            && (len == segment || (len < segment && run_bytes > segment))
            && run_bytes / segment < self.socket.max_send_segments()
            && run_bytes + len <= MAX_RUN_BYTES
    }

    /// A run of one datagram joins the batch. A longer one leaves now, behind the batch.
    fn end_run(&mut self) {
        let Some(run) = self.run.take() else { return };
        let end = self.outbox.len();
        if end - run.start > run.segment_bytes {
            return self.send_outbox(Some(run));
        }
        self.batch.push((run.to, run.start..end));
        if self.batch.len() == MAX_BATCH_DATAGRAMS {
            self.send_outbox(None);
        }
    }

    pub fn flush(&mut self) {
        self.end_run();
        self.send_outbox(None);
    }

    fn send_outbox(&mut self, run: Option<Run>) {
        self.send_backlog();
        let mut outbox = std::mem::take(&mut self.outbox);
        self.send_batch(&outbox);
        if let Some(run) = run {
            self.send_run(run, &outbox[run.start..]);
        }
        outbox.clear();
        self.outbox = outbox;
    }

    fn send_batch(&mut self, outbox: &[u8]) {
        let mut batch = std::mem::take(&mut self.batch);
        let mut rest = &batch[..];
        while let Some((to, bytes)) = rest.first() {
            let datagrams = rest.iter().map(|(to, bytes)| (*to, &outbox[bytes.clone()]));
            let is_worthwhile = rest.len() > 1 && self.backlog.is_empty();
            let sent = if is_worthwhile { self.socket.send_batch(datagrams) } else { 0 };
            self.stats.sent_datagrams += sent as u64;
            if sent == 0 {
                self.send_or_postpone(*to, &outbox[bytes.clone()]);
            }
            rest = &rest[sent.max(1)..];
        }
        batch.clear();
        self.batch = batch;
    }

    fn send_run(&mut self, Run { to, segment_bytes, .. }: Run, contents: &[u8]) {
        if self.backlog.is_empty() && self.socket.send(to, contents, segment_bytes).is_ok() {
            self.stats.sent_datagrams += contents.len().div_ceil(segment_bytes) as u64;
        } else {
            // This is also the way round a network card that turns out to lack offload.
            contents.chunks(segment_bytes).for_each(|datagram| self.send_or_postpone(to, datagram));
        }
    }

    fn send_or_postpone(&mut self, to: Address, datagram: &[u8]) {
        if !(self.backlog.is_empty() && self.send_one(to, datagram)) {
            self.postpone(to, datagram);
        }
    }

    /// Returns whether the datagram is done with, sent or not.
    fn send_one(&mut self, to: Address, datagram: &[u8]) -> bool {
        match self.socket.send(to, datagram, datagram.len()) {
            Ok(()) => self.stats.sent_datagrams += 1,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
            Err(error) => {
                tracing::trace!(%to, %error, "could not send a datagram");
                self.count_send_error(error.kind());
            }
        }
        true
    }

    fn postpone(&mut self, to: Address, datagram: &[u8]) {
        if self.backlog.len() < BACKLOG_LIMIT {
            self.backlog.push_back((to, datagram.to_vec()));
        } else {
            self.count_send_error(ErrorKind::WouldBlock);
        }
    }

    fn send_backlog(&mut self) {
        while let Some((to, datagram)) = self.backlog.pop_front() {
            if !self.send_one(to, &datagram) {
                return self.backlog.push_front((to, datagram));
            }
        }
    }

    fn count_send_error(&mut self, kind: ErrorKind) {
        self.stats.send_errors += 1;
        self.stats.last_error = Some(kind);
    }
}

/// Whether the socket itself is unbound, shut down or taken back by the system.
///
/// Any other error may be one datagram's. Systems report an ICMP message on a later receive, under
/// codes of their own: Winsock gives "time exceeded" as `WSAENETRESET`, which has no `ErrorKind`.
fn is_broken_socket(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::InvalidInput | ErrorKind::BrokenPipe | ErrorKind::NotConnected
    )
}
