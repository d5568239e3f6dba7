//! Maps and sets, and the keys of messages.

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;

use super::Validator;
use super::complexity::Complexity;
use super::properties::Properties;
use crate::tree::Span;
use crate::{Channel, Delivery, Kind, Map, MessageKey, Record, Size, Type, keys, limits, quoted};

impl<'a> Validator<'a> {
    /// The map whose values are `item`, or the set whose keys are.
    pub(super) fn read_map(
        &mut self,
        item: (Type, Complexity),
        properties: &Properties<'a>,
    ) -> Option<(Type, Complexity)> {
        let (max, key, value, span) = if let Some(max) = properties.int("set") {
            let nothing = (Kind::Struct(Arc::default()).into(), Complexity::all_of(&[]));
            (max, item, nothing, properties.value_span("type"))
        } else {
            let Some(node) = properties.node("key") else {
                let (span, help) = (properties.key_span("map"), "add it, as in `key = \"u16\"`");
                return self.reporter.fail(span, "a map needs `key`", help);
            };
            let key = Properties::read(node, node.span, &keys::MAP_KEY, &mut self.reporter)?;
            (properties.int("map")?, self.read_type(&key)?, item, node.span)
        };
        let entry = Complexity::all_of(&[key.1, value.1]);
        self.spend(key.1.parts, span)?;
        self.check_key(&key.0, span)?;
        self.check_item(Complexity { takes_bits: key.1.takes_bits, ..entry }, span)?;
        let map = Map { key: key.0, value: value.0, max, is_set: properties.has("set") };
        Some((Kind::Map(Box::new(map)).into(), Complexity { zero_bit_values: 0, ..entry }))
    }

    /// Two different keys must stay different on the wire, and generated code must order them.
    fn check_key(&mut self, key: &Type, span: Span) -> Option<()> {
        let is_inexact = |ty: &Type| {
            use Kind::{Angle, Bits, Duration, Float, List, Map, Normal, Quat, Vector};
            let is_rounded = matches!(
                ty.kind,
                Float(_) | Duration(_) | Angle { .. } | Vector { .. } | Quat { .. } | Normal { .. }
            );
            ty.clamp || is_rounded || matches!(ty.kind, Bits { .. } | List { .. } | Map(_))
        };
        if key.any(is_inexact) {
            let message = "a key cannot hold floats, durations, `bits`, lists, maps or `clamp`";
            let help =
                "use an integer, an enum, a handle or a struct of those, or in a map a string";
            return self.reporter.fail(span, message, help);
        }
        Some(())
    }

    pub(super) fn read_message_key(
        &mut self,
        record: &Record,
        channel: &Channel,
        properties: &Properties<'a>,
    ) -> Option<MessageKey> {
        if properties.has("max_keys") && !properties.has("key") {
            let help = "name the field, as in `key = \"ship\"`";
            self.reporter.error(properties.key_span("max_keys"), "`max_keys` needs `key`", help);
        }
        let (name, span) = (properties.text("key")?, properties.value_span("key"));
        if !matches!(channel.delivery, Delivery::Latest | Delivery::Sequenced) {
            let (channel, delivery) = (quoted(&channel.name), channel.delivery.name());
            let message = format!("{channel} is {delivery}, so no message on it replaces another");
            return self.reporter.fail(span, message, "use a `latest` or `sequenced` channel");
        }
        let Some(field) = record.fields.iter().position(|field| field.name == name) else {
            let names = record.fields.iter().map(|field| field.name.as_str());
            let help = self.reporter.suggest(name, names, "name one of the message's fields");
            return self.reporter.fail(span, format!("there is no field {}", quoted(name)), help);
        };
        let ty = &record.fields[field].ty;
        self.check_key(ty, span)?;
        let is_padded = ty.any(|it| matches!(it.kind, Kind::String { .. } | Kind::Bytes { .. }));
        if is_padded || Size::of_type(ty, 0).max_bits > limits::KEY_BITS {
            let message =
                format!("a message's key holds no strings, and at most {} bits", limits::KEY_BITS);
            let help =
                "use an integer, an enum or a handle; a table's entry can stand for a string";
            return self.reporter.fail(span, message, help);
        }
        Some(MessageKey { field, max: properties.int("max_keys").unwrap_or(4096) })
    }
}
