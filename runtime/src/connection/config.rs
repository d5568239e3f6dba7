//! The limits and timers of an established connection.

use std::time::Duration;

use super::recovery::MIN_DATAGRAM_BYTES;
use super::{MAX_DATAGRAM_BYTES, PacketFormat};

/// The limits and timers of each connection. The two sides need not agree on any of them.
///
/// ```
/// use std::time::Duration;
/// use sendtable::ConnectionConfig;
///
/// let config =
///     ConnectionConfig::default().timeout(Duration::from_secs(10)).rate_cap(Some(64_000));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ConnectionConfig {
    pub(crate) timeout: Duration,
    pub(crate) keep_alive: Duration,
    pub(crate) close_linger: Duration,
    pub(crate) stale_after: Duration,
    pub(crate) send_queue_bytes: usize,
    pub(crate) rate_cap: Option<u32>,
    pub(crate) max_datagram_bytes: usize,
    pub(crate) max_transfers: usize,
}

impl Default for ConnectionConfig {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(20),
            keep_alive: Duration::from_secs(1),
            close_linger: Duration::from_secs(5),
            stale_after: Duration::from_millis(250),
            send_queue_bytes: 1 << 20,
            rate_cap: None,
            max_datagram_bytes: 1452,
            max_transfers: 8,
        }
    }
}

impl ConnectionConfig {
    /// How long the peer may stay silent before the connection ends. The default is 20 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// How long a quiet connection waits before it asks the peer for a sign of life. The default
    /// is 1 s; it must be shorter than the timeout.
    ///
    /// A client waits half as long if its server has a [key](crate::ServerConfig::key) of its own,
    /// so that it notices a restart within this time.
    pub fn keep_alive(mut self, interval: Duration) -> Self {
        self.keep_alive = interval;
        self
    }

    /// The longest that a close waits for queued reliable messages to be acknowledged. The
    /// default is 5 s.
    pub fn close_linger(mut self, linger: Duration) -> Self {
        self.close_linger = linger;
        self
    }

    /// How long an unreliable message may wait for bandwidth before it is dropped and counted as
    /// [`DropReason::Stale`](crate::DropReason::Stale). The default is 250 ms.
    pub fn stale_after(mut self, age: Duration) -> Self {
        self.stale_after = age;
        self
    }

    /// How many bytes each channel holds, unsent or unacknowledged, before a send fails as full.
    /// The default is 1 MiB, and an empty channel always takes one message of its `max_size`.
    /// Memory is allocated as it is needed and returned when the channel falls quiet.
    pub fn send_queue_bytes(mut self, bytes: usize) -> Self {
        self.send_queue_bytes = bytes;
        self
    }

    /// The most bytes a second to send, headers included, even if the path could take more. By
    /// default there is no cap; the least is 1,000.
    pub fn rate_cap(mut self, bytes_per_second: Option<u32>) -> Self {
        self.rate_cap = bytes_per_second;
        self
    }

    /// The largest UDP payload that path discovery tries, from 508 to 1,472 bytes. The default,
    /// 1,452, fills an Ethernet frame over IPv6.
    pub fn max_datagram_bytes(mut self, bytes: usize) -> Self {
        self.max_datagram_bytes = bytes;
        self
    }

    /// How many transfers may be open in each direction; further offers are refused. Each holds
    /// up to 512 KiB once it is accepted. The default is 8, and 0 switches transfers off.
    pub fn max_transfers(mut self, count: usize) -> Self {
        self.max_transfers = count;
        self
    }

    pub(crate) fn validate(&self) -> Result<(), &'static str> {
        if self.keep_alive.is_zero() || self.keep_alive >= self.timeout {
            Err("keep_alive must be above zero and shorter than timeout")
        } else if self.send_queue_bytes == 0 {
            Err("send_queue_bytes must be above zero")
        } else if self.rate_cap.is_some_and(|cap| cap < super::congestion::MIN_RATE_CAP) {
            Err("rate_cap must be at least 1000 bytes a second")
        } else if !(MIN_DATAGRAM_BYTES..=MAX_DATAGRAM_BYTES).contains(&self.max_datagram_bytes) {
            Err("max_datagram_bytes must be from 508 to 1472")
        } else if self.max_transfers > 1024 {
            Err("max_transfers must be at most 1024")
        } else {
            Ok(())
        }
    }
}

/// What the transport knows about the way to the peer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub format: PacketFormat,
    /// What the transport adds to a packet's plaintext, until it says otherwise.
    pub overhead_bytes: usize,
    /// The carrier is reliable and ordered by itself.
    pub is_stream: bool,
    pub round_trip: Option<Duration>,
}
