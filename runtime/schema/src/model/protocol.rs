//! A whole protocol and its top-level declarations.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::coder_model::CoderModel;
use crate::tree::Span;
use crate::{Alias, Conversions, Enum, Field, Record, Type, fewest_bits};

/// One version of a protocol. Every list is in byte order of name, and an item's position in its
/// list is its number on the wire, except that messages carry their own ids.
#[derive(Clone, Debug)]
pub struct Schema {
    /// The protocol's name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where `[protocol]` is declared.
    pub span: Span,
    /// This version's number, from 1.
    pub version: u32,
    /// The oldest version still served; `None` means all in the lock.
    pub oldest: Option<u32>,
    /// How many entities can exist at once.
    pub max_entities: u32,
    /// The width of a message id, at most 16.
    pub id_bits: u8,
    /// What the trained coder expects of its entities.
    pub coder_model: Option<Arc<CoderModel>>,
    /// Extra derives for every generated type.
    pub derives: Vec<String>,
    /// At most 255 channels.
    pub channels: Vec<Channel>,
    /// The string tables.
    pub tables: Vec<Table>,
    /// The messages of both directions, with the reply that each request implies.
    pub messages: Vec<Message>,
    /// `MessageIndex::new(&messages)`.
    pub message_index: MessageIndex,
    /// The kinds of entity.
    pub entities: Vec<Arc<Record>>,
    /// The client's per-tick command.
    pub input: Option<Arc<Record>>,
    /// The declared structs and flags, used or not.
    pub structs: Vec<Arc<Record>>,
    /// The declared enums, used or not.
    pub enums: Vec<Arc<Enum>>,
    /// The declared aliases, used or not.
    pub aliases: Vec<Arc<Alias>>,
    /// The constants. The front end has already put their values wherever they are named.
    pub constants: Vec<Constant>,
}

/// A named number.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// The primitive type that it has in generated code, such as `u32`.
    pub primitive: String,
    /// Its value, which that type holds.
    pub value: crate::expression::Number,
}

impl Schema {
    /// The message that `sender` sends under `id`.
    #[inline]
    pub fn message(&self, sender: Side, id: u32) -> Option<&Message> {
        self.messages.get(self.message_index.position(sender, id)?)
    }

    /// The message called `name`.
    pub fn message_named(&self, name: &str) -> Option<&Message> {
        let found = self.messages.binary_search_by(|it| it.record.name.as_str().cmp(name));
        found.ok().map(|position| &self.messages[position])
    }

    /// The message that answers a request.
    pub fn reply_to(&self, request: &Message) -> Option<&Message> {
        let is_request = matches!(request.role, MessageRole::Request { .. });
        self.message_named(&crate::rust_names::reply(&request.record.name)).filter(|_| is_request)
    }

    /// The id that an encoded message starts with, if it is long enough to hold one.
    #[inline]
    pub fn message_id(&self, bytes: &[u8]) -> Option<u32> {
        let head = bytes.get(..usize::from(self.id_bits.div_ceil(8)))?;
        let word = head.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        Some(word & ((1 << self.id_bits) - 1))
    }

    /// The most bytes that `message` may take: its own limit, or else its channel's.
    pub fn size_limit(&self, message: &Message) -> u32 {
        message.max_size.unwrap_or(self.channels[message.channel].max_size)
    }

    /// The width of an entity's slot number.
    pub fn slot_bits(&self) -> u8 {
        fewest_bits(u64::from(self.max_entities.saturating_sub(1)))
    }
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// The end that dials.
    Client,
    /// The end that listens.
    Server,
}

impl Side {
    /// The opposite end.
    pub fn other(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }

    /// The side's name in a schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Server => "server",
        }
    }
}

/// Who sends a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sender {
    /// Clients alone.
    Client,
    /// The server alone.
    Server,
    /// Either side, under one id.
    Both,
}

impl Sender {
    /// Whether `side` may send the message.
    pub fn includes(self, side: Side) -> bool {
        matches!(
            (self, side),
            (Self::Both, _) | (Self::Client, Side::Client) | (Self::Server, Side::Server)
        )
    }

    /// The value of `from` in a schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Server => "server",
            Self::Both => "both",
        }
    }
}

/// A message.
#[derive(Clone, Debug)]
pub struct Message {
    /// Its name, and its fields on the wire.
    pub record: Arc<Record>,
    /// Its part in a call.
    pub role: MessageRole,
    /// The field for each of whose values its channel keeps one message.
    pub key: Option<MessageKey>,
    /// Who sends it.
    pub from: Sender,
    /// Its channel's position in [`Schema::channels`].
    pub channel: usize,
    /// Its id, unique within each direction.
    pub id: u32,
    /// Its own limit in bytes, id included, enforced on encode and decode.
    pub max_size: Option<u32>,
    /// What a client waits for before it hands the message over. It is outside the fingerprint.
    pub timing: Option<Timing>,
}

impl Message {
    /// The record that the schema declares for it, of which a reply has none.
    pub fn declared(&self) -> Option<&Arc<Record>> {
        match &self.role {
            MessageRole::Plain => Some(&self.record),
            MessageRole::Request { declared, .. } => Some(declared),
            MessageRole::Reply { .. } => None,
        }
    }
}

/// The width of the number that ties a reply to its request.
pub const CALL_BITS: u8 = 32;

/// The width of a [`CallStatus`].
pub const CALL_STATUS_BITS: u8 = 2;

/// A message's part in a call. A request and its reply both start with the field `call`.
#[derive(Clone, Debug)]
pub enum MessageRole {
    /// It has none.
    Plain,
    /// It has `reply`. The field `message` follows.
    Request {
        /// The type of `message`.
        declared: Arc<Record>,
        /// The type of the answer.
        reply: Type,
    },
    /// It ends a call. The field `result` follows, an enum with a variant for each [`CallStatus`].
    Reply {
        /// The name of the request.
        request: String,
    },
}

/// How a call ended. The caller's own endpoint writes the replies that carry no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStatus {
    /// The answer follows.
    Answered,
    /// No answer came in time.
    TimedOut,
    /// The session ended first.
    SessionLost,
}

/// A message's `key`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageKey {
    /// The field's position. It has no padding, and takes at most [`KEY_BITS`](crate::limits::KEY_BITS).
    pub field: usize,
    /// How many keys each side of a connection keeps track of.
    pub max: u32,
}

/// How a server's message is ordered against the entities that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// After their states as of the send, and before their despawns.
    State,
    /// As `State`, and once the display has reached the tick of the send.
    Display,
}

impl Timing {
    /// The word in a schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Display => "display",
        }
    }
}

/// Finds a message by sender and id in constant time.
#[derive(Clone, Debug, Default)]
pub struct MessageIndex([Vec<Option<u32>>; 2]);

crate::prepared::prepared! { struct MessageIndex(_); }

impl MessageIndex {
    /// Indexes `messages`, whose ids must fit 16 bits.
    pub fn new(messages: &[Message]) -> Self {
        Self([Side::Client, Side::Server].map(|side| {
            let mut positions = Vec::new();
            for (position, message) in (0..).zip(messages) {
                if message.from.includes(side) {
                    let id = message.id as usize;
                    positions.resize(positions.len().max(id + 1), None);
                    positions[id] = Some(position);
                }
            }
            positions
        }))
    }

    /// The position in [`Schema::messages`] of the message that `sender` sends under `id`.
    #[inline]
    pub fn position(&self, sender: Side, id: u32) -> Option<usize> {
        Some((*self.0[sender as usize].get(id as usize)?)? as usize)
    }
}

/// A channel.
#[derive(Clone, Debug)]
pub struct Channel {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// Its names in older versions.
    pub renamed_from: Vec<String>,
    /// What it promises.
    pub delivery: Delivery,
    /// The most bytes in one message.
    pub max_size: u32,
    /// Its share of a crowded link against other channels, from 1.
    pub priority: u8,
}

/// What a channel promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    /// At most once, in any order.
    Unreliable,
    /// At most once, and never one older than the last of its type.
    Sequenced,
    /// Exactly once, in any order.
    Unordered,
    /// Exactly once, as sent.
    Ordered,
    /// The last one of each type always arrives, and never one older than the last.
    Latest,
}

impl Delivery {
    /// Whether no message is lost, and none replaced by a later one.
    pub fn delivers_every_message(self) -> bool {
        matches!(self, Self::Ordered | Self::Unordered)
    }

    /// Whether a lost message is sent again.
    pub fn is_reliable(self) -> bool {
        !matches!(self, Self::Unreliable | Self::Sequenced)
    }

    /// The value of `delivery` in a schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreliable => "unreliable",
            Self::Sequenced => "sequenced",
            Self::Unordered => "unordered",
            Self::Ordered => "ordered",
            Self::Latest => "latest",
        }
    }
}

/// A string table.
#[derive(Clone, Debug)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// Its names in older versions.
    pub renamed_from: Vec<String>,
    /// The most entries.
    pub max: u32,
    /// The most bytes in one entry.
    pub max_len: u32,
    /// Whether it survives a level change.
    pub keep: bool,
    /// The value beside each string, as a field named `data`.
    pub data: Option<Field>,
    /// What older versions' data is when this version has none: `removed = { data = ... }`.
    pub removed_data: Option<crate::tree::Node>,
    /// How its data follows from the previous release's, and back.
    pub conversions: Conversions,
    /// What becomes of an entry that is too long for another version's `max_len`.
    pub outside: Option<crate::Outside>,
}

impl Table {
    /// The width of an entry's index.
    pub fn index_bits(&self) -> u8 {
        fewest_bits(u64::from(self.max.saturating_sub(1)))
    }

    /// The width of the stamp that ties an entry's handle to its level.
    pub fn stamp_bits(&self) -> u8 {
        if self.keep { 1 } else { 8 }
    }

    /// The data as the fields of a record: one or none.
    pub fn data_fields(&self) -> &[Field] {
        self.data.as_slice()
    }
}
