//! The client's events, which stay in the connection until the game asks.

use std::time::Duration;

use super::{ClientEndpoint, Phase};
use crate::connection::{ConnectionEvent, DropReason};
use crate::endpoint::ClientEvent;
use crate::endpoint::event::reason_for;
use crate::replication::ClientWorldEvent;
use crate::transport::{Address, CloseReason, DisconnectReason, Redirect};

/// A session that lasted this long was not a link in a loop of redirects.
const SETTLED: Duration = Duration::from_secs(10);

/// An event about the session itself, or one that is left of an earlier session.
pub(super) enum Notice {
    World(ClientWorldEvent),
    Connected,
    /// The reply for a call that its session did not outlast.
    LostCall(Vec<u8>),
    Redirected {
        to: Address,
    },
    Disconnected(DisconnectReason),
}

impl ClientEndpoint {
    /// The next event. A message for which `decode` gives `None` is dropped and counted.
    #[inline]
    pub fn poll_event<M>(
        &mut self,
        mut decode: impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ClientEvent<M>> {
        if self.calls.has_requests {
            self.poll_event_with_calls(&mut decode)
        } else {
            self.poll_session(&mut decode)
        }
    }

    #[inline]
    pub(super) fn poll_session<M>(
        &mut self,
        decode: &mut impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ClientEvent<M>> {
        loop {
            if let Some(notice) = self.notices.pop_front() {
                return Some(match notice {
                    Notice::World(event) => event.into(),
                    Notice::Connected => ClientEvent::Connected,
                    Notice::LostCall(reply) => match decode(&reply) {
                        Some(message) => ClientEvent::Message(message),
                        None => continue,
                    },
                    Notice::Redirected { to } => ClientEvent::Redirected { to },
                    Notice::Disconnected(reason) => ClientEvent::Disconnected(reason),
                });
            }
            if let Some(event) = self.world.poll_event() {
                return Some(event.into());
            }
            let is_timed = self.world.has_timed_messages();
            if is_timed && let Some(message) = self.take_due_message() {
                match decode(&message) {
                    Some(message) => return Some(ClientEvent::Message(message)),
                    None => self
                        .connection_mut()
                        .into_iter()
                        .for_each(|it| it.count_drop(DropReason::Undecodable)),
                }
                continue;
            }
            let server = match &mut self.phase {
                Phase::Open(server) => server,
                Phase::Playback(playback) => match playback.pop() {
                    Some((message, stamp)) if is_timed && self.world.hold(&message, stamp) => {
                        continue;
                    }
                    Some((message, _)) => match decode(&message) {
                        Some(message) => return Some(ClientEvent::Message(message)),
                        None => continue,
                    },
                    None if is_timed && self.world.report_departed() => continue,
                    None => return None,
                },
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
                Some(ConnectionEvent::Message(bytes)) if is_timed => {
                    let version = &self.versions[server.version.index()].messages;
                    let unstamped = self.world.unstamp(bytes).ok_or(DropReason::Undecodable);
                    let taken = unstamped.and_then(|(bytes, stamp)| {
                        version.incoming(bytes, &mut self.scratch, &mut |current| {
                            self.world.notify_message(self.now, current);
                            if self.world.hold(current, stamp) {
                                Some(None)
                            } else {
                                decode(current).map(Some)
                            }
                        })
                    });
                    match taken {
                        Ok(Some(message)) => return Some(ClientEvent::Message(message)),
                        Ok(None) => {}
                        Err(why) => server.session.connection.count_drop(why),
                    }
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
                None if is_timed && self.world.report_departed() => continue,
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

    /// The next message that was held for the display. The end of a session or of a demo does not
    /// wait for that.
    fn take_due_message(&mut self) -> Option<Vec<u8>> {
        match &self.phase {
            Phase::Open(server) if server.is_leaving => None,
            Phase::Open(server) => {
                let is_open =
                    server.session.connection.is_open() && !server.session.is_stream_closed();
                self.world.take_due_message(!is_open)
            }
            Phase::Playback(playback) => self.world.take_due_message(playback.is_finished),
            Phase::Idle | Phase::Dialing(_) => self.world.take_due_message(false),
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
        self.redirect_url = redirect.url().map(str::to_owned);
        self.dialer_config.server_key = redirect.server_key().or(self.dialer_config.server_key);
        if let Some(credential) = redirect.credential() {
            self.dialer_config.credential = credential.to_vec();
        }
        self.dial(vec![to], None);
        self.notices.push_back(Notice::Redirected { to });
    }
}
