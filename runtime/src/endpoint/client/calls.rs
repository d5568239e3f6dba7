//! The client's calls to its server.

use std::time::Duration;

use super::{ClientEndpoint, Phase};
use crate::connection::DropReason;
use crate::endpoint::{ClientEvent, SendError};

impl ClientEndpoint {
    /// Queues a request that was encoded with call number zero, and returns its real number.
    pub fn call(&mut self, request: &mut [u8], timeout: Duration) -> Result<u32, SendError> {
        if matches!(self.phase, Phase::Playback(_)) {
            return Err(SendError::NotConnected);
        }
        let reply = self.calls.number(request)?;
        self.send(request)?;
        Ok(self.calls.wait((), reply, timeout))
    }

    /// The next event, in a protocol in which the client makes calls.
    ///
    /// An answer that is here beats its timeout.
    pub(super) fn poll_event_with_calls<M>(
        &mut self,
        decode: &mut impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ClientEvent<M>> {
        let read_head = self.calls.head_reader();
        loop {
            let mut head = None;
            let event = self.poll_session(&mut |bytes| {
                head = read_head(bytes);
                decode(bytes)
            });
            match event {
                Some(ClientEvent::Message(_))
                    if head.is_some_and(|it| !self.calls.answer((), it)) =>
                {
                    self.connection_mut()
                        .into_iter()
                        .for_each(|it| it.count_drop(DropReason::Unasked));
                }
                Some(event) => return Some(event),
                None => {
                    if let Some(message) = decode(&self.calls.take_expired(self.now)?.1) {
                        return Some(ClientEvent::Message(message));
                    }
                }
            }
        }
    }
}
