//! Channels and messages: ids, and sizes against their limits.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use super::Validator;
use super::declarations::{Declaration, owner};
use super::entries::Entries;
use super::names::{self, OldNames, Scope};
use crate::{
    Channel, Delivery, Diagnostic, Message, Sender, Side, Size, fewest_bits, limits, quoted,
};

const SIDES: [Side; 2] = [Side::Client, Side::Server];

/// A message whose direction is known.
struct Directed<'a> {
    declaration: &'a Declaration<'a>,
    entries: &'a Entries<'a>,
    from: Sender,
    id: Option<u32>,
}

impl<'a> Validator<'a> {
    /// The channels, leaving out those with mistakes.
    pub(super) fn read_channels(&mut self) -> Vec<Channel> {
        use Delivery::{Latest, Ordered, Sequenced, Unordered, Unreliable};
        self.check_count(self.declared.channels.values(), limits::CHANNELS, "channels");
        let mut old_names = OldNames::default();
        let read = |declaration: &'a Declaration<'a>| {
            let (name, entries) = (declaration.name, declaration.entries.as_ref()?);
            self.report.owner = owner(name);
            let renamed_from = old_names.read(name, entries, &mut self.report);
            let written = entries.text("delivery").filter(|_| !entries.is_broken("max_size"))?;
            let delivery = [Unreliable, Sequenced, Unordered, Ordered, Latest]
                .into_iter()
                .find(|it| it.name() == written)?;
            let usual_size = if delivery.is_reliable() { 256 << 10 } else { 1 << 10 };
            Some(Channel {
                name: name.into(),
                doc: entries.doc(),
                span: declaration.span,
                renamed_from,
                delivery,
                max_size: entries.int("max_size").unwrap_or(usual_size),
                priority: entries.int("priority").unwrap_or(1) as u8,
            })
        };
        let declared = self.declared;
        declared.channels.values().filter_map(read).collect()
    }

    /// The messages and the width of their ids.
    pub(super) fn read_messages(&mut self, channels: &[Channel]) -> (Vec<Message>, u8) {
        let (mut handlers, mut old_names) = (Scope::new(names::handler), OldNames::default());
        let mut directed = Vec::new();
        for declaration in self.declared.of("message") {
            self.report.owner = owner(declaration.name);
            handlers.claim(declaration.name, declaration.span, &mut self.report);
            let Some(entries) = &declaration.entries else { continue };
            old_names.read(declaration.name, entries, &mut self.report);
            self.check_channel(entries);
            let senders = [Sender::Client, Sender::Server, Sender::Both];
            if let Some(from) =
                senders.into_iter().find(|it| entries.text("from") == Some(it.name()))
            {
                directed.push(Directed { declaration, entries, from, id: entries.int("id") });
            }
        }
        self.assign_ids(&mut directed);
        let id_bits = self.id_bits(&directed);
        let messages =
            directed.iter().filter_map(|it| self.read_message(it, channels, id_bits)).collect();
        (messages, id_bits)
    }

    fn check_channel(&mut self, entries: &Entries) {
        let channels = &self.declared.channels;
        if let Some(name) = entries.text("channel").filter(|name| !channels.contains_key(name)) {
            let advice = "declare it as `[channel.Name]` with a `delivery`";
            let help = self.report.suggest(name, channels.keys().copied(), advice);
            self.report.error(
                entries.value_span("channel"),
                format!("there is no channel {}", quoted(name)),
                help,
            );
        }
    }

    fn assign_ids(&mut self, messages: &mut [Directed]) {
        let sides = |from: Sender| SIDES.into_iter().filter(move |&side| from.includes(side));
        let mut taken = BTreeMap::new();
        for message in messages.iter() {
            let Some(id) = message.id else { continue };
            let (name, span) = (message.declaration.name, message.entries.value_span("id"));
            let rivals = sides(message.from)
                .filter_map(|side| Some((side, taken.insert((side, id), (name, span))?)));
            if let Some((side, (rival, rival_span))) =
                rivals.fold(None, |first, next| first.or(Some(next)))
            {
                self.report.owner = owner(name);
                let (name, rival, side) = (quoted(name), quoted(rival), side.name());
                let message = format!("{rival} and {name} both have id {id} from the {side}");
                let mistake =
                    Diagnostic::new(span, message, "give one of them another `id`, or none");
                self.report.add(mistake.beside(rival_span, format!("the id of {rival}")));
            }
        }
        for from in [Sender::Both, Sender::Client, Sender::Server] {
            let mut id = 0;
            for message in messages.iter_mut().filter(|it| it.from == from && it.id.is_none()) {
                while sides(from).any(|side| taken.contains_key(&(side, id))) {
                    id += 1;
                }
                taken.extend(sides(from).map(|side| ((side, id), ("", message.declaration.span))));
                message.id = Some(id);
            }
        }
    }

    fn id_bits(&mut self, messages: &[Directed]) -> u8 {
        let written =
            self.declared.protocol.as_ref().and_then(|it| Some((it.int("id_bits")? as u8, it)));
        let Some(last) = messages.iter().max_by_key(|message| message.id) else {
            return written.map_or(0, |(bits, _)| bits);
        };
        let (name, id) = (last.declaration.name, last.id.unwrap_or(0));
        let fewest = fewest_bits(id.into());
        self.report.owner = owner(name);
        if fewest > 16 {
            let message = "one direction has more than 65536 messages";
            self.report.error(
                last.declaration.span,
                message,
                "merge some into one message with an enum",
            );
        } else if let Some((bits, protocol)) = written.filter(|(bits, _)| *bits < fewest) {
            let message = format!("id {id} of {} does not fit `id_bits = {bits}`", quoted(name));
            let mistake = Diagnostic::new(
                last.entries.value_span("id"),
                message,
                format!("raise `id_bits` to {fewest}"),
            );
            self.report
                .add(mistake.beside(protocol.value_span("id_bits"), "the width is set here"));
        }
        written.map_or(fewest, |(bits, _)| bits)
    }

    fn read_message(
        &mut self,
        directed: &Directed<'a>,
        channels: &[Channel],
        id_bits: u8,
    ) -> Option<Message> {
        let Directed { declaration, entries, from, id } = *directed;
        let (record, _) = self.record(declaration)?;
        let name = entries.text("channel").filter(|_| !entries.is_broken("max_size"))?;
        let channel = channels.binary_search_by(|it| it.name.as_str().cmp(name)).ok()?;
        let message = Message { record, from, channel, id: id?, max_size: entries.int("max_size") };
        self.report.owner = owner(declaration.name);
        self.check_size(&message, entries, &channels[channel], id_bits);
        Some(message)
    }

    fn check_size(&mut self, message: &Message, entries: &Entries, channel: &Channel, id_bits: u8) {
        let size = Size::of_fields(&message.record.fields, id_bits.into());
        let [least, most] = [size.min_bits, size.max_bits]
            .map(|bits| bits.saturating_add(id_bits.into()).div_ceil(8));
        let (name, limit) = (quoted(&message.record.name), channel.max_size);
        let own_span = entries.value_span("max_size");
        let (span, cause, help) = match message.max_size {
            Some(own) if least > own.into() => {
                let cause = format!(
                    "{name} takes at least {least} bytes, more than its `max_size` of {own}"
                );
                return self.report.error(own_span, cause, "raise `max_size`, or remove it");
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
        self.report.add(Diagnostic::new(span, cause, help).beside(channel.span, role));
    }
}
