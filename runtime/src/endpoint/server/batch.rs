//! Has several threads write and seal a tick's packets, which `poll_transmit` then hands out.

use super::ServerEndpoint;
use super::datagrams::poll_session;
use crate::Time;
use crate::endpoint::MAX_DATAGRAM_BYTES;
use crate::replication::PeerSlot;
use crate::transport::Transmit;

#[derive(Clone, Copy)]
struct WrittenPacket {
    peer: PeerSlot,
    /// In [`Output::bytes`].
    start: usize,
    transmit: Transmit,
}

/// What one thread has written. The bytes are kept for their memory.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    used: usize,
    packets: Vec<WrittenPacket>,
}

#[derive(Default)]
pub(super) struct Batch {
    /// Whether a tick has ended since the last batch.
    pub is_due: bool,
    outputs: Vec<Output>,
    /// The packets still to go, last first, each as its thread and its position there.
    order: Vec<(usize, usize)>,
}

impl Batch {
    pub fn has_packets(&self) -> bool {
        !self.order.is_empty()
    }
}

impl ServerEndpoint {
    /// The next packet that the threads have written. The first call after a tick has them do that.
    #[inline]
    pub(super) fn poll_batch(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        if !self.batch.has_packets() && std::mem::take(&mut self.batch.is_due) {
            self.write_batch(now);
        }
        let (thread, position) = self.batch.order.pop()?;
        let output = &self.batch.outputs[thread];
        let WrittenPacket { start, transmit, .. } = output.packets[position];
        buffer[..transmit.len].copy_from_slice(&output.bytes[start..start + transmit.len]);
        Some(transmit)
    }

    fn write_batch(&mut self, now: Time) {
        let Batch { outputs, order, .. } = &mut self.batch;
        outputs.resize_with(self.world.thread_count(), Output::default);
        for output in &mut *outputs {
            output.used = 0;
            output.packets.clear();
        }
        self.world.serve_all(
            self.slots.with_wake_times(),
            outputs,
            |(peer, wake), mut replicator, output| {
                // A stream may block after any packet, so it is written as its carrier takes them.
                let Some(peer) = peer.filter(|peer| !peer.session.address.carrier().is_stream())
                else {
                    return;
                };
                loop {
                    let Output { bytes, used, packets } = output;
                    bytes.resize(bytes.len().max(*used + MAX_DATAGRAM_BYTES), 0);
                    let buffer = &mut bytes[*used..*used + MAX_DATAGRAM_BYTES];
                    let Some(transmit) = poll_session(peer, &mut replicator, now, buffer) else {
                        break;
                    };
                    packets.push(WrittenPacket { peer: peer.id.slot(), start: *used, transmit });
                    *used += transmit.len;
                }
                // The ordinary sweep sees to one that has something to tell the game.
                if !peer.has_event() {
                    *wake = peer.next_deadline(now, &replicator);
                }
            },
        );
        let places = outputs
            .iter()
            .enumerate()
            .flat_map(|(thread, it)| (0..it.packets.len()).map(move |at| (thread, at)));
        order.extend(places);
        // Which thread wrote a packet makes no difference to when it leaves.
        order.sort_unstable_by_key(|&(thread, at)| {
            std::cmp::Reverse((outputs[thread].packets[at].peer, at))
        });
    }
}
