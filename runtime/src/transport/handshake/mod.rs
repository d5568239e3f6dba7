//! From a client's first datagram to a session's keys.

mod backoff;
mod cookie;
mod dialer;
mod listener;
mod offer;
mod packets;
mod pending;
mod replies;

#[cfg(feature = "query")]
pub(crate) use cookie::CookieJar;
pub(crate) use dialer::{Dialer, DialerConfig, Progress};
pub(crate) use listener::{Listener, ListenerConfig, Sessions};
pub(crate) use offer::{Choice, Offer};
pub(crate) use pending::PendingConnection;
