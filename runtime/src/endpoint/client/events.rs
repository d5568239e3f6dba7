//! The client's events, which stay in the connection until the game asks.

use std::time::Duration;

use super::{ClientEndpoint, Phase};
use crate::connection::ConnectionEvent;
use crate::endpoint::ClientEvent;
use crate::endpoint::event::reason_for;
use crate::transport::{Address, CloseReason, DisconnectReason, Redirect};

/// A session that lasted this long was not a link in a loop of redirects.
const SETTLED: Duration = Duration::from_secs(10);

/// An event about the session itself.
pub(super) enum Notice {
    Connected,
    Redirected { to: Address },
    Disconnected(DisconnectReason),
}

impl<M> From<Notice> for ClientEvent<M> {
    fn from(notice: Notice) -> Self {
        match notice {
            Notice::Connected => Self::Connected,
            Notice::Redirected { to } => Self::Redirected { to },
            Notice::Disconnected(reason) => Self::Disconnected(reason),
        }
    }
}

impl ClientEndpoint {
    /// The next event. A message for which `decode` gives `None` is dropped and counted.
    #[inline]
    pub fn poll_event<M>(
        &mut self,
        mut decode: impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ClientEvent<M>> {
        loop {
            if let Some(notice) = self.notices.pop_front() {
                return Some(notice.into());
            }
            if let Some(event) = self.world.poll_event() {
                return Some(event.into());
            }
            let server = match &mut self.phase {
                Phase::Open(server) => server,
                Phase::Playback(playback) => {
                    return playback.poll(decode).map(ClientEvent::Message);
                }
                Phase::Idle | Phase::Dialing(_) => return None,
            };
            let is_stream_closed = server.session.is_stream_closed();
            let reason = match server.session.connection.poll_event() {
                // The game hears nothing more from a server that it has left.
                Some(ConnectionEvent::Message(_) | ConnectionEvent::Transfer(_))
                    if server.is_leaving =>
                {
                    continue;
                }
                Some(ConnectionEvent::Message(bytes)) => {
                    let version = &self.versions[server.version.index()].messages;
                    let mut decode = |current: &[u8]| {
                        decode(current).inspect(|_| self.world.notify_message(self.now, current))
                    };
                    match version.incoming(bytes, &mut self.scratch, &mut decode) {
                        Ok(message) => return Some(ClientEvent::Message(message)),
                        Err(why) => server.session.connection.count_drop(why),
                    }
                    continue;
                }
                Some(ConnectionEvent::Transfer(event)) => {
                    return Some(ClientEvent::Transfer(event));
                }
                Some(ConnectionEvent::Ended(ending)) => {
                    reason_for(ending, CloseReason::from_server)
                }
                None if is_stream_closed => DisconnectReason::Local,
                None => return None,
            };
            let reason = match reason {
                _ if server.is_leaving => DisconnectReason::Local,
                // Only the loss of its stream closes a connection without the game.
                DisconnectReason::Local => DisconnectReason::CarrierClosed,
                reason => reason,
            };
            if self.now - server.opened_at >= SETTLED {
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
        self.notices.push_back(Notice::Redirected { to });
    }
}
