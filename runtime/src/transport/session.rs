//! A connection behind its keys: plaintext packets on one side, datagrams on the other.

use std::sync::Arc;
use std::time::Duration;

use super::control::{ControlPacket, PacketProtection};
use super::crypto::Space;
use super::data_header::DataHeader;
use super::handshake::{Choice, Ticket};
use super::replay::ReplayWindow;
use super::{Address, Reject};
use crate::Time;
use crate::connection::{
    ChannelLayout, Connection, ConnectionConfig, DropReason, MAX_DATAGRAM_BYTES, PacketFormat,
    Path, Replicator,
};

/// While a stream is blocked, its connection's timers run this often.
const BLOCKED_POLL: Duration = Duration::from_millis(10);

/// What a stream carrier knows about one of its streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamState {
    /// It has opened, or takes datagrams again. A client whose stream has opened, and closes during
    /// the handshake, sends to its address again after a while.
    Ready,
    /// It is backed up. The endpoint makes no packets for it, so newer state replaces older.
    Blocked,
    /// It is gone, and its session with it.
    Closed,
}

/// Datagrams and their bytes, in one direction.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    datagrams: u64,
    bytes: usize,
}

impl Tally {
    pub fn add(&mut self, bytes: usize) {
        self.datagrams += 1;
        self.bytes = self.bytes.saturating_add(bytes);
    }

    /// Sizes with the same count and sum as those that were added.
    fn sizes(self) -> impl Iterator<Item = usize> {
        (0..self.datagrams).map(move |index| if index == 0 { self.bytes } else { 0 })
    }
}

/// What a handshake leaves behind.
pub(crate) struct HandshakeResult {
    pub protection: PacketProtection,
    pub address: Address,
    pub choice: Choice,
    /// With which this session can be resumed, if it can.
    pub ticket: Option<Ticket>,
    pub(super) round_trip: Option<Duration>,
    pub(super) sent: Tally,
    pub(super) received: Tally,
}

/// Where a genuine data packet stands among those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recency {
    Newest,
    Overtaken,
}

/// One side's settings for a session.
pub(crate) struct SessionConfig<'a> {
    pub connection: &'a ConnectionConfig,
    pub layout: Arc<ChannelLayout>,
    /// Whether its data packets hold the connection id even in a format that can leave it out.
    pub sends_id: bool,
}

pub(crate) struct Session {
    pub connection: Connection,
    pub protection: PacketProtection,
    /// Where packets are sent.
    pub address: Address,
    pub format: PacketFormat,
    sends_id: bool,
    /// Always `Ready` on a datagram carrier, until the session is cut off.
    stream: StreamState,
    replay: ReplayWindow,
}

impl Session {
    pub fn new(now: Time, handshake: HandshakeResult, config: SessionConfig<'_>) -> Self {
        let HandshakeResult { protection, address, choice, round_trip, sent, received, .. } =
            handshake;
        let (format, is_stream) = (choice.format, address.carrier().is_stream());
        let overhead_bytes =
            DataHeader::choose(format, config.sends_id, 0).len() + protection.keys.trailer_bytes();
        let path = Path { format, overhead_bytes, is_stream, round_trip };
        let mut settings = config.connection.clone();
        if let Some(most) = address.carrier().max_datagram_bytes() {
            settings.max_datagram_bytes = settings.max_datagram_bytes.min(most);
        }
        let mut connection = Connection::new(now, &settings, config.layout, path);
        sent.sizes().for_each(|bytes| connection.count_sent(bytes));
        received.sizes().for_each(|bytes| connection.count_received(bytes));
        Self {
            connection,
            protection,
            address,
            format,
            sends_id: config.sends_id,
            stream: StreamState::Ready,
            replay: ReplayWindow::default(),
        }
    }

    /// Takes the stream's new state. `Closed` ends the session at once, and for good.
    pub fn set_stream(&mut self, state: StreamState) {
        if self.stream != StreamState::Closed {
            self.stream = state;
        }
        if state == StreamState::Closed {
            self.connection.abort(&[]);
        }
    }

    #[inline]
    pub fn is_stream_closed(&self) -> bool {
        self.stream == StreamState::Closed
    }

    /// Whether it has nothing left to send or to wait for.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.is_stream_closed() || self.connection.is_finished()
    }

    /// Whether the carrier takes a datagram now. If not, this runs the timers that writing would.
    #[inline]
    pub fn poll_writable(&mut self, now: Time, replicator: &mut dyn Replicator) -> bool {
        if self.stream != StreamState::Ready {
            self.connection.handle_timers(now, replicator);
        }
        self.stream == StreamState::Ready
    }

    /// When to poll for packets again. `control_at` is when the next that is not data is due.
    #[inline]
    pub fn next_deadline(
        &self,
        now: Time,
        control_at: Option<Time>,
        replicator: &dyn Replicator,
    ) -> Option<Time> {
        match self.stream {
            StreamState::Ready => {
                self.connection.next_deadline(replicator).into_iter().chain(control_at).min()
            }
            StreamState::Blocked => Some(now + BLOCKED_POLL),
            StreamState::Closed => None,
        }
    }

    /// Writes the next data packet, if there is one, and returns its length.
    #[inline]
    pub fn write_data(
        &mut self,
        now: Time,
        out: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Option<usize> {
        let keys = &self.protection.keys;
        let header =
            DataHeader::choose(self.format, self.sends_id, self.connection.unacked_packets());
        let start = header.len();
        self.connection.set_overhead(start + keys.trailer_bytes());
        let body = &mut out[start..MAX_DATAGRAM_BYTES - keys.trailer_bytes()];
        let packet = self.connection.poll_transmit(now, body, replicator)?;
        header.write(self.protection.id, packet.number, out);
        Some(keys.seal(Space::Data, packet.number, out, start, start + packet.len))
    }

    #[inline]
    pub fn read_data(
        &mut self,
        now: Time,
        datagram: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Result<Recency, Reject> {
        let len = datagram.len();
        let expected = self.replay.expected();
        let Some((number, plaintext)) =
            open_data(&self.protection, self.format, expected, datagram)
        else {
            return Err(self.reject(Reject::Forged, len));
        };
        if !self.replay.is_fresh(number) {
            return Err(self.reject(Reject::Replayed, len));
        }
        self.replay.insert(number);
        self.connection.set_overhead(len - plaintext.len());
        self.connection.receive(now, number, plaintext, replicator);
        Ok(if number >= expected { Recency::Newest } else { Recency::Overtaken })
    }

    /// Whether `datagram` is a genuine data packet, leaving it as it is.
    pub fn recognises(&self, datagram: &[u8]) -> bool {
        open_data(&self.protection, self.format, self.replay.expected(), &mut datagram.to_vec())
            .is_some()
    }

    pub fn write_control(&mut self, control: ControlPacket<'_>, out: &mut [u8]) -> usize {
        let len = self.protection.write(control, out);
        self.connection.count_sent(len);
        len
    }

    pub fn read_control<'a>(
        &mut self,
        datagram: &'a mut [u8],
    ) -> Result<ControlPacket<'a>, Reject> {
        let len = datagram.len();
        let control =
            self.protection.read(datagram).ok_or_else(|| self.reject(Reject::Forged, len))?;
        self.connection.count_received(len);
        Ok(control)
    }

    #[cold]
    fn reject(&mut self, reject: Reject, datagram_bytes: usize) -> Reject {
        self.connection.count_received(datagram_bytes);
        self.connection.count_drop(match reject {
            Reject::Replayed => DropReason::Replayed,
            _ => DropReason::BadPacket,
        });
        reject
    }
}

impl HandshakeResult {
    /// Whether `datagram` is a genuine data packet, leaving it as it is.
    pub(super) fn recognises(&self, datagram: &[u8]) -> bool {
        open_data(&self.protection, self.choice.format, 0, &mut datagram.to_vec()).is_some()
    }
}

/// The number and the plaintext of a genuine data packet.
#[inline]
fn open_data<'a>(
    protection: &PacketProtection,
    format: PacketFormat,
    expected: u64,
    datagram: &'a mut [u8],
) -> Option<(u64, &'a [u8])> {
    let header = DataHeader::of(datagram).filter(|header| header.format() == format)?;
    let number = header.number(datagram, expected)?;
    Some((number, protection.keys.open(Space::Data, number, datagram, header.len())?))
}
