//! QUIC's packets on their way to the socket.

use std::time::Instant;

use quinn_proto::{Connection, Transmit};

use crate::{Address, Carrier, Time, Udp};

pub(super) struct Outbox {
    pub udp: Udp,
    /// Where quinn writes each packet.
    pub buffer: Vec<u8>,
}

impl Outbox {
    /// Queues all that `connection` has to send.
    pub fn drain(&mut self, connection: &mut Connection, now: Instant) {
        while let Some(transmit) = connection.poll_transmit(now, 1, &mut self.buffer) {
            self.queue(&transmit);
        }
        self.buffer.clear();
    }

    /// Queues the packet in the buffer.
    pub fn queue(&mut self, transmit: &Transmit) {
        let to = Address::udp(transmit.destination);
        let to = transmit.src_ip.map_or(to, |local| to.with_local_ip(local));
        self.udp.transmit(to, &self.buffer[..transmit.size], Time::ZERO);
        self.buffer.clear();
    }
}
