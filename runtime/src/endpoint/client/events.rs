//! The client's events, which stay in the connection until the game asks.

use std::time::Duration;

use super::{ClientEndpoint, Phase};
use crate::connection::ConnectionEvent;
use crate::endpoint::event::reason_for;
use crate::endpoint::{ClientEvent, StreamState};
use crate::transport::{CloseReason, DisconnectReason, Redirect};

/// A session that lasted this long was not a link in a loop of redirects.
const SETTLED: Duration = Duration::from_secs(10);

impl ClientEndpoint {
    /// The next event. A message's bytes are whatever the server sent under a known id.
    pub fn poll_event(&mut self) -> Option<ClientEvent<&[u8]>> {
        let mut lent = std::mem::take(&mut self.lent);
        let event = self.poll_decoded(|message| {
            message.clone_into(&mut lent);
            Some(())
        });
        self.lent = lent;
        Some(event?.map(|()| self.lent.as_slice()))
    }

    /// The next event. A message for which `decode` gives `None` is dropped and counted.
    #[inline]
    pub(crate) fn poll_decoded<M>(
        &mut self,
        mut decode: impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ClientEvent<M>> {
        loop {
            if let Some(notice) = self.notices.pop_front() {
                return Some(notice.map(|never| match never {}));
            }
            if let Some(events) = self.world.poll_event() {
                return Some(events.into());
            }
            let Phase::Open(line) = &mut self.phase else {
                return self.poll_playback(decode).map(ClientEvent::Message);
            };
            let reason = match line.session.connection.poll_event() {
                // The game hears nothing more from a server that it has left.
                Some(ConnectionEvent::Message(_) | ConnectionEvent::Transfer(_))
                    if line.is_leaving =>
                {
                    continue;
                }
                Some(ConnectionEvent::Message(bytes)) => {
                    let version = &self.versions[line.version];
                    let mut decode = |current: &[u8]| {
                        decode(current).inspect(|_| self.world.notify_message(self.now, current))
                    };
                    match version.incoming(bytes, &mut self.scratch, &mut decode) {
                        Ok(message) => return Some(ClientEvent::Message(message)),
                        Err(why) => line.session.connection.count_drop(why),
                    }
                    continue;
                }
                Some(ConnectionEvent::Transfer(event)) => {
                    return Some(ClientEvent::Transfer(event));
                }
                Some(ConnectionEvent::Ended(ending)) => {
                    reason_for(ending, CloseReason::from_server)
                }
                None if line.stream == StreamState::Closed => DisconnectReason::Local,
                None => return None,
            };
            let reason = match reason {
                _ if line.is_leaving => DisconnectReason::Local,
                // Only the loss of its stream closes a connection without the game.
                DisconnectReason::Local => DisconnectReason::CarrierClosed,
                reason => reason,
            };
            if self.now - line.opened_at >= SETTLED {
                self.redirects = 0;
            }
            match reason {
                DisconnectReason::Redirected(redirect) if self.can_follow(&redirect) => {
                    self.follow(&redirect);
                }
                reason => self.end(reason),
            }
        }
    }

    /// Without encryption a key cannot be checked, and the client must not act as if it had been.
    fn can_follow(&self, redirect: &Redirect) -> bool {
        self.redirects < self.config.max_redirects
            && (self.dialer_config.is_encrypted || redirect.server_key().is_none())
    }

    #[cold]
    fn follow(&mut self, redirect: &Redirect) {
        let to = redirect.address();
        tracing::debug!(%to, "redirected");
        self.retire();
        self.redirects += 1;
        self.dialer_config.server_key = redirect.server_key().or(self.dialer_config.server_key);
        if let Some(credential) = redirect.credential() {
            self.dialer_config.credential = credential.to_vec();
        }
        self.dial(vec![to]);
        self.notices.push_back(ClientEvent::Redirected { to });
    }
}
