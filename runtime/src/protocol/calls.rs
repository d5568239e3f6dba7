//! Requests: the messages that are declared with `reply`.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::codec::{Invalid, Message, Reader, Writer};
use super::handles::plain_value;
use crate::Protocol;

/// Names one call of the request `M`. The caller gets it from `call`, and meets it again in the
/// [`Reply`]. The other side gets it in the [`Request`], and may keep it to answer later.
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent, bound = "")
)]
pub struct Call<M>(
    pub(crate) u32,
    #[cfg_attr(feature = "serde", serde(skip))] PhantomData<fn() -> M>,
);

impl<M> Call<M> {
    /// The reverse of `u32::from`.
    #[doc(hidden)]
    pub const fn from_bits(number: u32) -> Self {
        Self(number, PhantomData)
    }
}

impl<M> From<Call<M>> for u32 {
    fn from(call: Call<M>) -> Self {
        call.0
    }
}

impl<M> fmt::Debug for Call<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({})", self.0)
    }
}

plain_value!(Call);

/// A request as its handler gets it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Request<M> {
    /// What to pass to `reply`, now or later.
    pub call: Call<M>,
    /// What is asked.
    pub message: M,
}

/// The end of a call of the request `M`, whose answer is an `A`. Each call has exactly one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(serialize = "A: serde::Serialize", deserialize = "A: serde::Deserialize<'de>"))
)]
pub struct Reply<M, A> {
    /// What `call` returned.
    pub call: Call<M>,
    /// The answer, or why none will come.
    pub result: Result<A, CallError>,
}

/// Why a call has no answer. The other side may still have acted on the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum CallError {
    /// Its timeout has passed. An answer that comes later is dropped.
    #[error("no answer came in time")]
    TimedOut,
    /// The session has ended, or could not be made.
    #[error("the session ended before the answer came")]
    SessionLost,
}

/// A request's place in protocol `P`.
pub trait Exchange<P: Protocol>: Message<P> {
    /// The type that `reply` names in the schema.
    type Answer;

    /// The id of its reply.
    const REPLY_ID: u32;
    /// The name of its reply.
    const REPLY_NAME: &'static str;

    /// Writes an answer.
    fn write_answer(answer: &Self::Answer, writer: &mut Writer<'_>) -> Result<(), Invalid>;

    /// Reads an answer.
    fn read_answer(reader: &mut Reader<'_>) -> Result<Self::Answer, Invalid>;
}

/// A request that a client of protocol `P` may [call](crate::Client::call). Its `Answer` is the
/// type that `reply` names in the schema.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a request that a client of `{P}` can call",
    note = "a request is a message that is declared with `reply`; others are passed to `send`"
)]
pub trait ClientRequest<P: Protocol>: Exchange<P> {}

/// A request that a server of protocol `P` may [call](crate::Server::call). Its `Answer` is the
/// type that `reply` names in the schema.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a request that a server of `{P}` can call",
    note = "a request is a message that is declared with `reply`; others are passed to `send`"
)]
pub trait ServerRequest<P: Protocol>: Exchange<P> {}
