//! One served version, as one side of a connection speaks it.

use std::sync::Arc;

use sendtable_schema::{Message, Schema, Served, Side, TranslateError, Versions};

use super::SendError;
use crate::ProtocolError;
use crate::connection::{
    ChannelLayout, ChannelSpec, DisplayNames, DropReason, KeySpec, MessageKeys, PacketFormat,
    QueueError, Route,
};
use crate::replication::{MessageStamp, StateVersion, VersionIndex};

/// The channels, layouts and translations of one served version.
pub(super) struct WireVersion {
    pub messages: MessageVersion,
    pub state: Arc<StateVersion>,
}

impl WireVersion {
    /// One for each served version, in the order of [`Versions::served`]: the current one first.
    pub fn all(versions: &Versions, side: Side) -> Result<Vec<Self>, ProtocolError> {
        let version = |served: &Served| {
            let state = Arc::new(StateVersion::new(served)?);
            let layouts = [0, MessageStamp::MAX_BYTES]
                .map(|extra| Arc::new(layout(&served.schema, side, extra)));
            let messages = MessageVersion { served: served.clone(), layouts, side };
            Ok(Self { messages, state })
        };
        versions.served().iter().map(version).collect()
    }

    /// The channels of a connection in this version.
    pub fn layout(&self, format: PacketFormat) -> Arc<ChannelLayout> {
        let has_stamps = format.has_timeline() && self.state.is_stateful;
        Arc::clone(&self.messages.layouts[usize::from(has_stamps)])
    }

    /// The place in `versions` of a fingerprint that the handshake settled on.
    pub fn position(versions: &[Self], fingerprint: u64) -> VersionIndex {
        let position =
            versions.iter().position(|each| each.messages.served.fingerprint == fingerprint);
        VersionIndex::at(position.expect("a handshake settles only on what was offered"))
    }
}

/// How one version's messages travel, and the way between them and the current version's.
pub(super) struct MessageVersion {
    pub served: Served,
    /// Without room for a stamp after each message, and with it.
    layouts: [Arc<ChannelLayout>; 2],
    side: Side,
}

impl MessageVersion {
    /// A message of the current version as this one has it.
    #[inline]
    pub fn outgoing<'a>(
        &self,
        message: &'a [u8],
        scratch: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], SendError> {
        let Some(translation) = &self.served.translation else { return Ok(message) };
        scratch.clear();
        let version = self.served.version;
        match translation.down.message(self.side, message, scratch) {
            Ok(()) => Ok(scratch),
            Err(TranslateError::Refused { field }) => {
                Err(SendError::OutsideVersion { version, field })
            }
            Err(TranslateError::TooLarge { limit_bytes }) => {
                Err(SendError::TooLarge { limit_bytes })
            }
            Err(_) => Err(SendError::UnknownToVersion { version }),
        }
    }

    /// Translates a peer's message to the current version and decodes it.
    #[inline]
    pub fn incoming<M>(
        &self,
        message: &[u8],
        scratch: &mut Vec<u8>,
        decode: &mut impl FnMut(&[u8]) -> Option<M>,
    ) -> Result<M, DropReason> {
        let current = if let Some(translation) = &self.served.translation {
            scratch.clear();
            match translation.up.message(self.side.other(), message, scratch) {
                Ok(()) => scratch,
                Err(TranslateError::Malformed) => return Err(DropReason::Undecodable),
                Err(_) => return Err(DropReason::Untranslatable),
            }
        } else {
            message
        };
        decode(current).ok_or(DropReason::Undecodable)
    }

    /// Fails for a message that no connection of this version could ever queue.
    pub fn check(&self, message: &[u8]) -> Result<(), SendError> {
        let schema = &self.served.schema;
        let declared = schema.message_id(message).and_then(|id| schema.message(self.side, id));
        let declared = declared.ok_or_else(|| self.explain(QueueError::UnknownMessage))?;
        let limit_bytes = schema.size_limit(declared) as usize;
        if message.len() > limit_bytes { Err(SendError::TooLarge { limit_bytes }) } else { Ok(()) }
    }

    #[cold]
    pub fn explain(&self, error: QueueError) -> SendError {
        match (error, self.side) {
            (QueueError::Full { free_bytes }, _) => SendError::Full { free_bytes },
            (QueueError::TooLarge { limit_bytes }, _) => SendError::TooLarge { limit_bytes },
            (QueueError::UnknownMessage, _) => {
                SendError::UnknownToVersion { version: self.served.version }
            }
            (QueueError::Closed, Side::Server) => SendError::StalePeer,
            (QueueError::Closed, Side::Client) => SendError::NotConnected,
        }
    }
}

fn layout(schema: &Schema, side: Side, extra_bytes: usize) -> ChannelLayout {
    let channels: Vec<_> = (schema.channels.iter())
        .map(|channel| ChannelSpec {
            delivery: channel.delivery,
            priority: channel.priority,
            max_size: channel.max_size as usize + extra_bytes,
        })
        .collect();
    let routes = |sender| -> Vec<_> {
        let sent = schema.messages.iter().filter(|message| message.from.includes(sender));
        sent.map(|message| Route { id: message.id, channel: message.channel as u8 }).collect()
    };
    let names = |sender| {
        let sent = schema.messages.iter().filter(|message| message.from.includes(sender));
        sent.map(|message| (message.id, message.record.name.as_str().into())).collect()
    };
    let keys = |sender| {
        let sent = schema.messages.iter().filter(|message| message.from.includes(sender));
        let spec = |it: &Message| Some(KeySpec { key: it.key?, record: Arc::clone(&it.record) });
        sent.filter_map(|message| Some((message.id, spec(message)?))).collect()
    };
    ChannelLayout::new(&channels, schema.id_bits.into(), &routes(side), &routes(side.other()))
        .keyed(MessageKeys { outgoing: keys(side), incoming: keys(side.other()) })
        .named(DisplayNames {
            channels: schema.channels.iter().map(|channel| channel.name.as_str().into()).collect(),
            outgoing: names(side),
            incoming: names(side.other()),
        })
}
