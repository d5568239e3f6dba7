//! Requests, and the replies that they imply.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::Validator;
use super::properties::Properties;
use crate::{
    CALL_BITS, CALL_STATUS_BITS, Channel, Delivery, Enum, Field, Int, Kind, Message, MessageRole,
    Record, Type, Variant, keys, quoted, rust_names,
};

impl<'a> Validator<'a> {
    /// Makes `message` a request, and returns its reply, which has yet to be given a sender and
    /// an id.
    pub(super) fn read_call(
        &mut self,
        message: &mut Message,
        channel: &Channel,
        properties: &Properties<'a>,
    ) -> Option<Message> {
        let node = properties.node("reply")?;
        if matches!(channel.delivery, Delivery::Latest | Delivery::Sequenced) {
            let (channel, delivery) = (quoted(&channel.name), channel.delivery.name());
            let message = format!("{channel} is {delivery}, so one call would replace another");
            let help = "use an `ordered`, `unordered` or `unreliable` channel";
            return self.reporter.fail(properties.key_span("reply"), message, help);
        }
        let reply = Properties::read(node, node.span, &keys::REPLY, &mut self.reporter)?;
        let (reply, complexity) = self.read_type(&reply)?;
        self.spend(complexity.parts, node.span)?;

        let declared = Arc::clone(&message.record);
        let (name, span) = (&declared.name, declared.span);
        let call = Kind::Int(Int { signed: false, declared_bits: CALL_BITS, bounds: None });
        let call = Field::new("call", span, call.into());
        let body = Field::new("message", span, Kind::Struct(Arc::clone(&declared)).into());
        let answer = Record {
            name: rust_names::reply(name),
            span,
            renamed_from: declared.renamed_from.iter().map(|old| rust_names::reply(old)).collect(),
            fields: vec![call.clone(), Field::new("result", span, result(&declared, &reply))],
            ..Record::default()
        };
        let answer = Message {
            record: Arc::new(answer),
            role: MessageRole::Reply { request: name.clone() },
            max_size: None,
            timing: None,
            ..*message
        };
        message.record = Arc::new(Record {
            name: name.clone(),
            doc: declared.doc.clone(),
            span,
            renamed_from: declared.renamed_from.clone(),
            fields: vec![call, body],
            ..Record::default()
        });
        message.role = MessageRole::Request { declared, reply };
        Some(answer)
    }
}

/// The enum with a variant for each `CallStatus`.
fn result(request: &Record, reply: &Type) -> Type {
    let span = request.span;
    let answer = vec![Field::new("reply", span, reply.clone())];
    let statuses = [("Answered", answer), ("TimedOut", Vec::new()), ("SessionLost", Vec::new())];
    let variants = (0..).zip(statuses).map(|(value, (name, fields))| {
        let record = Arc::new(Record { name: name.into(), span, fields, ..Record::default() });
        Variant { value, record, fallback: None, outside: None }
    });
    let choice = Enum {
        name: rust_names::reply(&request.name),
        doc: None,
        span,
        bits: CALL_STATUS_BITS,
        variants: variants.collect(),
        removed: Vec::new(),
        outside: None,
        derives: Vec::new(),
    };
    Kind::Enum(Arc::new(choice)).into()
}
