//! renet alone, without renetcode's encryption.

use std::time::Duration;

use renet::{ChannelConfig, ConnectionConfig, RenetClient, SendType};
use sendtable::Time;

use crate::{End, Kind, Subject};

const BULK_MESSAGE_BYTES: usize = 1150;
const KINDS: [Kind; 3] = [Kind::Unreliable, Kind::Ordered, Kind::Bulk];

#[derive(Clone, Copy, Debug)]
pub struct Renet {
    pub resend_time: Duration,
    /// The most bytes of messages that it sends in a tick. It has no other congestion control.
    pub bytes_per_tick: u64,
}

impl Renet {
    /// The settings of renet's `ConnectionConfig::default()`.
    pub const DEFAULT: Self =
        Self { resend_time: Duration::from_millis(300), bytes_per_tick: 60_000 };
}

impl Subject for Renet {
    type Server = RenetEnd;
    type Client = RenetEnd;

    fn pair(&self, _: u64) -> (RenetEnd, RenetEnd) {
        let reliable = SendType::ReliableOrdered { resend_time: self.resend_time };
        // Earlier channels have priority.
        let channels = KINDS.map(|kind| ChannelConfig {
            channel_id: kind as u8,
            max_memory_usage_bytes: 5 << 20,
            send_type: if kind == Kind::Unreliable {
                SendType::Unreliable
            } else {
                reliable.clone()
            },
        });
        let end = || {
            let mut connection = RenetClient::new(ConnectionConfig {
                server_channels_config: channels.to_vec(),
                client_channels_config: channels.to_vec(),
                available_bytes_per_tick: self.bytes_per_tick,
            });
            connection.set_connected();
            RenetEnd { connection, now: Time::ZERO }
        };
        (end(), end())
    }
}

pub struct RenetEnd {
    connection: RenetClient,
    now: Time,
}

impl End for RenetEnd {
    fn advance(&mut self, now: Time) {
        self.connection.update(now - std::mem::replace(&mut self.now, now));
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        let bytes = &bytes[..bytes.len().min(BULK_MESSAGE_BYTES)];
        if kind == Kind::Bulk && !self.connection.can_send_message(kind as u8, bytes.len()) {
            return 0;
        }
        self.connection.send_message(kind as u8, bytes.to_vec());
        bytes.len()
    }

    fn transmit(&mut self, mut out: impl FnMut(&[u8])) {
        self.connection.get_packets_to_send().iter().for_each(|packet| out(packet));
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        self.connection.process_packet(datagram);
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        for kind in KINDS {
            while let Some(message) = self.connection.receive_message(kind as u8) {
                take(kind, &message[usize::from(kind != Kind::Bulk)..]);
            }
        }
    }

    fn is_connected(&self) -> bool {
        self.connection.is_connected()
    }
}
