//! The traits that generated code implements, and through which the runtime knows a game's types.
//!
//! Their hidden items change between releases, so only generated code may implement them.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use sendtable_schema::{Schema, Versions};

use crate::protocol::codec::{self, DecodeError, EncodeError, Extent, Invalid, Reader, Writer};
use crate::protocol::derived::{Fragment, Role};

/// Turns one direction's messages into bytes and back, with no connection.
///
/// A protocol's `FromClient` and `FromServer` enums implement it.
///
/// ```
/// # fn relay<FromServer: sendtable::Codec>(bytes: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
/// let message = FromServer::decode(bytes)?;
/// let mut buffer = Vec::new();
/// message.encode(&mut buffer)?;
/// # Ok(())
/// # }
/// ```
pub trait Codec: Sized {
    /// Appends the message's id and fields to `buffer`. An error appends nothing.
    fn encode(&self, buffer: &mut Vec<u8>) -> Result<(), EncodeError>;

    /// Reads exactly one message. Trailing bytes are an error.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError>;
}

/// A game's protocol: the marker type that a schema file or `protocol!` generates.
///
/// Only generated code implements this trait, [`Wire`], [`Entity`], [`Input`], [`Table`] and the
/// two message traits. Their hidden items change between releases.
///
/// ```
/// use sendtable::{Protocol, ProtocolError};
///
/// fn banner<P: Protocol>() -> Result<String, ProtocolError> {
///     Ok(format!("{} version {} ({:016x})", P::NAME, P::VERSION, P::fingerprint()?))
/// }
/// ```
pub trait Protocol: Sized + Send + Sync + 'static {
    /// Any message that a client may send.
    type FromClient: Codec + ClientMessage<Self> + Send + Sync + 'static;
    /// Any message that a server may send.
    type FromServer: Codec + ServerMessage<Self> + Send + Sync + 'static;

    /// The name in the schema.
    const NAME: &'static str;
    /// The version that this build speaks without translation.
    const VERSION: u32;

    /// The hash of everything that decides this version's bits. Peers compare it when they meet.
    fn fingerprint() -> Result<u64, ProtocolError> {
        Ok(Self::versions()?.current().fingerprint)
    }

    /// The oldest version that this build still plays with.
    fn oldest_version() -> Result<u32, ProtocolError> {
        Ok(Self::versions()?.served().last().map_or(Self::VERSION, |served| served.version))
    }

    #[doc(hidden)]
    const MAX_ENTITIES: u32;

    /// The binary forms of the lock's versions.
    #[doc(hidden)]
    const RELEASED: &'static [&'static [u8]];

    /// The current schema, not yet checked against the lock.
    #[doc(hidden)]
    fn schema() -> Result<Schema, ProtocolError>;

    /// The current schema and the lock's served versions. With `session` it is worked out only once.
    #[doc(hidden)]
    fn versions() -> Result<Arc<Versions>, ProtocolError>;
}

/// A protocol whose types do not make a valid schema together, or that disagrees with its lock.
///
/// A schema file has these mistakes reported by its build script. A derive sees only one type, so
/// with `protocol!` some of them come to light when the protocol is first used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProtocolError(pub(crate) String);

/// A message that a client of protocol `P` may send.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message that a client of `{P}` can send",
    label = "not sent by clients",
    note = "a client sends the messages declared with `from = \"client\"` or `from = \"both\"`, \
            and passes those with `reply` to `call`"
)]
pub trait ClientMessage<P> {
    /// Appends the id and the fields. An error appends nothing.
    #[doc(hidden)]
    fn encode_message(&self, buffer: &mut Vec<u8>) -> Result<(), EncodeError>;
}

/// A message that a server of protocol `P` may send.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message that a server of `{P}` can send",
    label = "not sent by servers",
    note = "a server sends the messages declared with `from = \"server\"` or `from = \"both\"`, \
            and passes those with `reply` to `call`"
)]
pub trait ServerMessage<P> {
    /// Appends the id and the fields. An error appends nothing.
    #[doc(hidden)]
    fn encode_message(&self, buffer: &mut Vec<u8>) -> Result<(), EncodeError>;
}

/// A struct or enum with a layout on the wire: any that a schema file declares, or that derives
/// `Wire`, `Entity` or `Input`. The primitive numbers, `bool` and `Duration` have one too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no layout on the wire",
    label = "not a wire type",
    note = "add `#[derive(sendtable::Wire)]` to it, or convert it with \
            `#[sendtable(type = \"...\")]` on the field; a derive cannot see through an alias \
            of a string or a collection"
)]
pub trait Wire: Sized {
    /// This value as its receiver will see it: quantised and clamped.
    ///
    /// Prediction should step from these values, so that both sides start from the same numbers.
    fn as_received(&self) -> Result<Self, EncodeError> {
        codec::as_received(self)
    }

    #[doc(hidden)]
    const WIRE_NAME: &'static str;

    #[doc(hidden)]
    const WIRE_EXTENT: Extent;

    #[doc(hidden)]
    const WIRE_FRAGMENT: &'static Fragment = &Fragment::bare(Role::Generated);

    #[doc(hidden)]
    fn write_fields(&self, writer: &mut Writer<'_>) -> Result<(), Invalid>;

    #[doc(hidden)]
    fn read_fields(reader: &mut Reader<'_>) -> Result<Self, Invalid>;

    /// Moves the fields marked `interpolate`, or with `all` every field that can be blended, the
    /// fraction `t` of the way to `next`.
    #[doc(hidden)]
    fn blend_fields(&mut self, _next: &Self, _t: f32, _all: bool) {}
}

#[diagnostic::do_not_recommend]
impl<T: Wire> Wire for Box<T> {
    const WIRE_NAME: &'static str = T::WIRE_NAME;
    const WIRE_EXTENT: Extent = T::WIRE_EXTENT;
    const WIRE_FRAGMENT: &'static Fragment = T::WIRE_FRAGMENT;

    #[inline]
    fn write_fields(&self, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        T::write_fields(self, writer)
    }

    #[inline]
    fn read_fields(reader: &mut Reader<'_>) -> Result<Self, Invalid> {
        T::read_fields(reader).map(Self::new)
    }

    fn blend_fields(&mut self, next: &Self, t: f32, all: bool) {
        T::blend_fields(self, next, t, all);
    }
}

/// State that a server replicates to its clients: a struct under `[entity]`, or one that derives
/// `Entity`. The server [spawns](crate::Server::spawn) it, and an [`Id`](crate::Id) names it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an entity of any protocol",
    note = "declare it under `[entity]` in the schema, or as an `entity` in `protocol!`"
)]
pub trait Entity: Wire + Clone + Send + Sync + 'static {
    /// The protocol that declares it.
    type Protocol: Protocol;

    /// Its index among the schema's entities.
    #[doc(hidden)]
    const KIND: u32;

    /// Moves the fields marked `interpolate` the fraction `t` of the way to `next`, angles and
    /// rotations the short way round. The other fields stay as they are.
    fn blend(&mut self, next: &Self, t: f32) {
        self.blend_fields(next, t, false);
    }
}

/// The command that a client [sends](crate::Client::send_input) once a tick, and that the server
/// [polls](crate::Server::poll_input): the struct under `[input]`, or one that derives `Input`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the input of any protocol",
    note = "declare it under `[input]` in the schema, or as the `input` in `protocol!`"
)]
pub trait Input: Wire + Clone + Send + Sync + 'static {
    /// The protocol that declares it.
    type Protocol: Protocol;
}

/// The marker type of a string table. The server [interns](crate::Server::intern) a string, and an
/// [`Entry`](crate::Entry) names it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a string table",
    note = "declare it under `[table]` in the schema, or as a `table` in `protocol!`"
)]
pub trait Table: Sized + Send + Sync + 'static {
    /// The protocol that declares it.
    type Protocol: Protocol;
    /// The value beside each string, or `()` if the table has none.
    type Data: Send + Sync + 'static;

    /// The name in the schema.
    const NAME: &'static str;
    /// How many entries it can hold.
    const MAX: u32;

    /// Its index among the schema's tables.
    #[doc(hidden)]
    const INDEX: u32;

    /// Whether it outlives a level.
    #[doc(hidden)]
    const KEEP: bool;

    #[doc(hidden)]
    fn write_data(data: &Self::Data, writer: &mut Writer<'_>) -> Result<(), Invalid>;

    #[doc(hidden)]
    fn read_data(reader: &mut Reader<'_>) -> Result<Self::Data, Invalid>;
}
