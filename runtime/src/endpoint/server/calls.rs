//! The server's calls to its clients.

use std::time::Duration;

use super::{PeerId, ServerEndpoint};
use crate::connection::DropReason;
use crate::endpoint::{SendError, ServerEvent};
use crate::transport::DisconnectReason;

/// A `Disconnected` event, and the results of its peer's calls that are to come before it.
pub(super) struct PendingDisconnect {
    peer: PeerId,
    reason: DisconnectReason,
    replies: std::vec::IntoIter<Vec<u8>>,
}

impl ServerEndpoint {
    /// Queues a request that was encoded with call number zero, and returns its real number.
    pub fn call(
        &mut self,
        peer: PeerId,
        request: &mut [u8],
        timeout: Duration,
    ) -> Result<u32, SendError> {
        let reply = self.calls.number(request)?;
        self.send(peer, request)?;
        Ok(self.calls.wait(peer, reply, timeout))
    }

    /// The next event, in a protocol in which the server makes calls.
    ///
    /// An answer that is here beats its timeout, and a peer's calls end before it has left.
    pub(super) fn poll_event_with_calls<M>(
        &mut self,
        decode: &mut impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ServerEvent<M>> {
        let read_head = self.calls.head_reader();
        loop {
            let mut head = None;
            let mut decode_reply = |bytes: &[u8]| {
                head = read_head(bytes);
                decode(bytes)
            };
            let event = match self.pending_disconnect.take() {
                Some(mut pending) => {
                    let PendingDisconnect { peer, .. } = pending;
                    let Some(reply) = pending.replies.next() else {
                        return Some(ServerEvent::Disconnected { peer, reason: pending.reason });
                    };
                    self.pending_disconnect = Some(pending);
                    let Some(message) = decode_reply(&reply) else { continue };
                    Some(ServerEvent::Message { peer, message })
                }
                None => self.poll_sessions(&mut decode_reply),
            };
            match event {
                Some(ServerEvent::Message { peer, .. })
                    if head.is_some_and(|it| !self.calls.answer(peer, it)) =>
                {
                    self.connection_mut(peer)
                        .into_iter()
                        .for_each(|it| it.count_drop(DropReason::Unasked));
                }
                Some(ServerEvent::Disconnected { peer, reason }) => {
                    let replies = self.calls.lose(peer).into_iter();
                    self.pending_disconnect = Some(PendingDisconnect { peer, reason, replies });
                }
                Some(event) => return Some(event),
                None => {
                    let (peer, reply) = self.calls.take_expired(self.now)?;
                    if let Some(message) = decode(&reply) {
                        return Some(ServerEvent::Message { peer, message });
                    }
                }
            }
        }
    }
}
