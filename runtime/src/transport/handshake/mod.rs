//! From a client's first datagram to a session's keys.

mod backoff;
mod cookie;
mod dialer;
mod join;
mod listener;
mod offer;
mod packets;
mod pending;
mod pending_table;
mod post_handshake;
mod replies;
mod reset;
mod resumption;
mod welcome;

#[cfg(feature = "query")]
pub(crate) use cookie::CookieJar;
pub(crate) use dialer::{Dialer, DialerConfig, Progress};
pub(crate) use join::JoinBody;
pub(crate) use listener::{Listener, ListenerConfig, Sessions};
pub(crate) use offer::{Choice, Offer};
pub(crate) use pending::PendingConnection;
pub(crate) use post_handshake::PostHandshake;
pub use resumption::ResumeToken;
pub(crate) use resumption::Ticket;
