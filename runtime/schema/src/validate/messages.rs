//! Channels and messages: ids, and sizes against their limits.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Validator;
use super::declarations::{Declaration, subject};
use super::names::{Namespace, OldNames};
use super::properties::Properties;
use crate::tree::Span;
use crate::{
    Channel, Delivery, Diagnostic, Message, MessageRole, Sender, Side, Size, Timing, fewest_bits,
    limits, quoted, rust_names,
};

const SIDES: [Side; 2] = [Side::Client, Side::Server];

/// A message whose direction is known.
struct DirectedMessage<'a> {
    declaration: &'a Declaration<'a>,
    properties: &'a Properties<'a>,
    name: String,
    from: Sender,
    id: Option<u32>,
    /// Whether this is the reply that the declaration implies.
    is_reply: bool,
}

impl DirectedMessage<'_> {
    fn id_span(&self) -> Span {
        self.properties.value_span(if self.is_reply { "reply_id" } else { "id" })
    }

    fn reply(&self) -> Self {
        let from = match self.from {
            Sender::Client => Sender::Server,
            Sender::Server => Sender::Client,
            Sender::Both => Sender::Both,
        };
        let (name, id) = (rust_names::reply(&self.name), self.properties.int("reply_id"));
        Self { name, from, id, is_reply: true, ..*self }
    }
}

impl<'a> Validator<'a> {
    /// The channels, leaving out those with mistakes.
    pub(super) fn read_channels(&mut self) -> Vec<Channel> {
        use Delivery::{Latest, Ordered, Sequenced, Unordered, Unreliable};
        self.check_count(self.declared.channels.values(), limits::CHANNELS, "channels");
        let mut old_names = OldNames::default();
        let read = |declaration: &'a Declaration<'a>| {
            let (name, properties) = (declaration.name, declaration.properties.as_ref()?);
            self.reporter.subject = subject(name);
            let renamed_from = old_names.read(name, properties, &mut self.reporter);
            let written =
                properties.text("delivery").filter(|_| !properties.is_broken("max_size"))?;
            let delivery = [Unreliable, Sequenced, Unordered, Ordered, Latest]
                .into_iter()
                .find(|it| it.name() == written)?;
            let default_size = if delivery.is_reliable() { 256 << 10 } else { 1 << 10 };
            Some(Channel {
                name: name.into(),
                doc: properties.doc(),
                span: declaration.span,
                renamed_from,
                delivery,
                max_size: properties.int("max_size").unwrap_or(default_size),
                priority: properties.int("priority").unwrap_or(1) as u8,
            })
        };
        let declared = self.declared;
        declared.channels.values().filter_map(read).collect()
    }

    /// The messages and the width of their ids.
    pub(super) fn read_messages(&mut self, channels: &[Channel]) -> (Vec<Message>, u8) {
        let (mut handlers, mut old_names) =
            (Namespace::new(rust_names::handler), OldNames::default());
        let mut directed = Vec::new();
        for declaration in self.declared.of("message") {
            self.reporter.subject = subject(declaration.name);
            handlers.claim(declaration.name, declaration.span, &mut self.reporter);
            let Some(properties) = &declaration.properties else { continue };
            old_names.read(declaration.name, properties, &mut self.reporter);
            self.check_channel(properties);
            let senders = [Sender::Client, Sender::Server, Sender::Both];
            if let Some(from) =
                senders.into_iter().find(|it| properties.text("from") == Some(it.name()))
            {
                directed.push(DirectedMessage {
                    declaration,
                    properties,
                    from,
                    id: properties.int("id"),
                    name: declaration.name.into(),
                    is_reply: false,
                });
            }
            if properties.has("reply_id") && !properties.has("reply") {
                let (span, help) = (properties.key_span("reply_id"), "add `reply`, or remove it");
                self.reporter.error(span, "`reply_id` needs `reply`", help);
            }
        }
        let requests = directed.iter().filter(|it| it.properties.has("reply"));
        let replies: Vec<_> = requests.map(DirectedMessage::reply).collect();
        replies.iter().for_each(|reply| self.check_reply_name(reply, &handlers));
        directed.extend(replies);
        directed.sort_by(|a, b| a.name.cmp(&b.name));
        self.assign_ids(&mut directed);
        let id_bits = self.id_bits(&directed);

        // A request's name is the start of its reply's, so it is read first.
        let (mut messages, mut implied) = (Vec::new(), BTreeMap::new());
        for it in &directed {
            if !it.is_reply {
                let Some((message, reply)) = self.read_message(it, channels, id_bits) else {
                    continue;
                };
                implied.extend(reply.map(|reply| (it.declaration.name, reply)));
                messages.push(message);
            } else if let Some((reply, id)) = implied.remove(it.declaration.name).zip(it.id) {
                let reply = Message { from: it.from, id, ..reply };
                self.reporter.subject = subject(it.declaration.name);
                self.check_size(&reply, it.properties, &channels[reply.channel], id_bits);
                messages.push(reply);
            }
        }
        (messages, id_bits)
    }

    fn check_reply_name(&mut self, reply: &DirectedMessage, handlers: &Namespace) {
        if let Some((other, span)) = handlers.holder(&rust_names::handler(&reply.name)) {
            self.reporter.subject = subject(other);
            let request = quoted(reply.declaration.name);
            let message = format!("the reply to {request} needs the name {}", quoted(other));
            let help = "rename this message; the type of an answer can be a struct of that name";
            let mistake = Diagnostic::new(span, message, help);
            self.reporter.add(mistake.beside(reply.properties.key_span("reply"), "the request"));
        }
    }

    fn check_channel(&mut self, properties: &Properties) {
        let channels = &self.declared.channels;
        if let Some(name) = properties.text("channel").filter(|name| !channels.contains_key(name)) {
            let advice = "declare it as `[channel.Name]` with a `delivery`";
            let help = self.reporter.suggest(name, channels.keys().copied(), advice);
            self.reporter.error(
                properties.value_span("channel"),
                format!("there is no channel {}", quoted(name)),
                help,
            );
        }
    }

    fn assign_ids(&mut self, messages: &mut [DirectedMessage]) {
        let sides = |from: Sender| SIDES.into_iter().filter(move |&side| from.includes(side));
        let mut taken = BTreeMap::new();
        for message in messages.iter() {
            let Some(id) = message.id else { continue };
            let (name, span) = (message.name.clone(), message.id_span());
            let clashes = sides(message.from)
                .filter_map(|side| Some((side, taken.insert((side, id), (name.clone(), span))?)));
            if let Some((side, (other, other_span))) =
                clashes.fold(None, |first, next| first.or(Some(next)))
            {
                self.reporter.subject = subject(&name);
                let (name, other, side) = (quoted(&name), quoted(&other), side.name());
                let message = format!("{other} and {name} both have id {id} from the {side}");
                let mistake =
                    Diagnostic::new(span, message, "give one of them another `id`, or none");
                self.reporter.add(mistake.beside(other_span, format!("the id of {other}")));
            }
        }
        for from in [Sender::Both, Sender::Client, Sender::Server] {
            let mut id = 0;
            for message in messages.iter_mut().filter(|it| it.from == from && it.id.is_none()) {
                while sides(from).any(|side| taken.contains_key(&(side, id))) {
                    id += 1;
                }
                taken.extend(
                    sides(from).map(|side| ((side, id), (String::new(), message.id_span()))),
                );
                message.id = Some(id);
            }
        }
    }

    fn id_bits(&mut self, messages: &[DirectedMessage]) -> u8 {
        let written =
            self.declared.protocol.as_ref().and_then(|it| Some((it.int("id_bits")? as u8, it)));
        let Some(last) = messages.iter().max_by_key(|message| message.id) else {
            return written.map_or(0, |(bits, _)| bits);
        };
        let (name, id) = (last.name.as_str(), last.id.unwrap_or(0));
        let fewest = fewest_bits(id.into());
        self.reporter.subject = subject(name);
        if fewest > 16 {
            let message = "one direction has more than 65536 messages";
            self.reporter.error(
                last.declaration.span,
                message,
                "merge some into one message with an enum",
            );
        } else if let Some((bits, protocol)) = written.filter(|(bits, _)| *bits < fewest) {
            let message = format!("id {id} of {} does not fit `id_bits = {bits}`", quoted(name));
            let mistake =
                Diagnostic::new(last.id_span(), message, format!("raise `id_bits` to {fewest}"));
            self.reporter
                .add(mistake.beside(protocol.value_span("id_bits"), "the width is set here"));
        }
        written.map_or(fewest, |(bits, _)| bits)
    }

    /// The message, and its reply if it is a request.
    fn read_message(
        &mut self,
        directed: &DirectedMessage<'a>,
        channels: &[Channel],
        id_bits: u8,
    ) -> Option<(Message, Option<Message>)> {
        let DirectedMessage { declaration, properties, from, id, .. } = *directed;
        let (record, _) = self.record(declaration)?;
        let name = properties.text("channel").filter(|_| !properties.is_broken("max_size"))?;
        let channel = channels.binary_search_by(|it| it.name.as_str().cmp(name)).ok()?;
        let timings = [Timing::State, Timing::Display];
        let timing = timings.into_iter().find(|it| properties.text("timing") == Some(it.name()));
        let max_size = properties.int("max_size");
        self.reporter.subject = subject(declaration.name);
        let key = self.read_message_key(&record, &channels[channel], properties);
        let role = MessageRole::Plain;
        let mut message = Message { record, role, key, from, channel, id: id?, max_size, timing };
        let reply = self.read_call(&mut message, &channels[channel], properties);
        if timing.is_some() && from == Sender::Client {
            self.reporter.error(
                properties.value_span("timing"),
                format!("{} comes from a client, so it has no timing", quoted(declaration.name)),
                "remove `timing`; an input tells the server what the client was displaying",
            );
        }
        self.check_size(&message, properties, &channels[channel], id_bits);
        Some((message, reply))
    }

    fn check_size(
        &mut self,
        message: &Message,
        properties: &Properties,
        channel: &Channel,
        id_bits: u8,
    ) {
        let size = Size::of_fields(&message.record.fields, id_bits.into());
        let [least, most] = [size.min_bits, size.max_bits]
            .map(|bits| bits.saturating_add(id_bits.into()).div_ceil(8));
        let (name, limit) = (quoted(&message.record.name), channel.max_size);
        let own_span = properties.value_span("max_size");
        let (span, cause, help) = match message.max_size {
            Some(own) if least > own.into() => {
                let cause = format!(
                    "{name} takes at least {least} bytes, more than its `max_size` of {own}"
                );
                return self.reporter.error(own_span, cause, "raise `max_size`, or remove it");
            }
            Some(own) if own > limit => (
                own_span,
                format!("the `max_size` of {name} is {own} bytes, and its channel carries {limit}"),
                "lower it, or raise the channel's `max_size`",
            ),
            None if most > limit.into() => (
                message.record.span,
                format!("{name} can take {most} bytes, and its channel carries {limit}"),
                "lower its limits, raise the channel's `max_size`, or give the message a `max_size` to enforce",
            ),
            _ => return,
        };
        let role = format!("{} carries {limit} bytes a message", quoted(&channel.name));
        self.reporter.add(Diagnostic::new(span, cause, help).beside(channel.span, role));
    }
}
