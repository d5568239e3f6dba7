//! A schema's structs and enums, for languages in which a type must come before its uses.

use std::collections::{HashMap, HashSet};

use sendtable_schema::{Enum, Kind, Message, MessageRole, Record, Schema, Side, Type};

use super::describe;
use super::names::Scope;

/// A declaration that becomes a type.
#[derive(Clone, Copy)]
pub(crate) enum Declared<'a> {
    /// A struct, a message, an entity or the input.
    Record(&'a Record),
    Flags(&'a Record),
    PlainEnum(&'a Enum),
    /// An enum with fields.
    Union(&'a Enum),
}

impl<'a> Declared<'a> {
    fn of_record(record: &'a Record) -> Self {
        if record.is_flags { Self::Flags(record) } else { Self::Record(record) }
    }

    fn of_enum(choice: &'a Enum) -> Self {
        if choice.is_plain() { Self::PlainEnum(choice) } else { Self::Union(choice) }
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Record(record) | Self::Flags(record) => &record.name,
            Self::PlainEnum(choice) | Self::Union(choice) => &choice.name,
        }
    }

    pub fn doc(self) -> Option<&'a str> {
        match self {
            Self::Record(record) | Self::Flags(record) => record.doc.as_deref(),
            Self::PlainEnum(choice) | Self::Union(choice) => choice.doc.as_deref(),
        }
    }

    /// What it is to its protocol, as a sentence.
    pub fn role(self, schema: &Schema) -> String {
        match schema.message_named(self.name()) {
            Some(message) => describe::route(schema, message),
            None if entity_kind(schema, self.name()).is_some() => "An entity.".into(),
            None if is_input(schema, self.name()) => "The client's input for one tick.".into(),
            None => String::new(),
        }
    }

    fn records(self) -> Vec<&'a Record> {
        match self {
            Self::Record(record) | Self::Flags(record) => vec![record],
            Self::PlainEnum(choice) | Self::Union(choice) => {
                choice.variants.iter().map(|variant| &*variant.record).collect()
            }
        }
    }
}

/// Every declaration, each after those that it holds.
pub(crate) fn in_order(schema: &Schema) -> Vec<Declared<'_>> {
    fn add<'a>(one: Declared<'a>, seen: &mut HashSet<&'a str>, all: &mut Vec<Declared<'a>>) {
        if seen.insert(one.name()) {
            let fields = one.records().into_iter().flat_map(|record| &record.fields);
            fields.for_each(|field| add_held(&field.ty, seen, all));
            all.push(one);
        }
    }
    fn add_held<'a>(ty: &'a Type, seen: &mut HashSet<&'a str>, all: &mut Vec<Declared<'a>>) {
        match &ty.kind {
            Kind::Struct(record) => add(Declared::of_record(record), seen, all),
            Kind::Enum(choice) => add(Declared::of_enum(choice), seen, all),
            Kind::Map(map) if map.is_set => add_held(&map.key, seen, all),
            _ => ty.children().for_each(|child| add_held(child, seen, all)),
        }
    }
    let messages = schema.messages.iter().filter_map(Message::declared);
    let records =
        schema.structs.iter().chain(messages).chain(&schema.entities).chain(&schema.input);
    let enums = schema.enums.iter().map(|choice| Declared::of_enum(choice));
    let (mut seen, mut all) = (HashSet::new(), Vec::new());
    enums
        .chain(records.map(|it| Declared::of_record(it)))
        .for_each(|it| add(it, &mut seen, &mut all));
    all
}

/// Claims a type's name for each of `all` and for each table, and gives those by the schema's names.
pub(crate) fn claim_type_names(
    schema: &Schema,
    all: &[Declared<'_>],
    scope: &mut Scope,
    spell: fn(&str) -> String,
) -> HashMap<String, String> {
    let own = all.iter().map(|it| it.name()).chain(schema.tables.iter().map(|it| it.name.as_str()));
    own.clone().map(str::to_owned).zip(scope.claim_all(own.map(spell))).collect()
}

pub(crate) fn entity_kind(schema: &Schema, name: &str) -> Option<usize> {
    schema.entities.binary_search_by(|entity| entity.name.as_str().cmp(name)).ok()
}

pub(crate) fn is_input(schema: &Schema, name: &str) -> bool {
    schema.input.as_ref().is_some_and(|input| input.name == name)
}

/// A declared message, as the C library knows it.
#[derive(Clone, Copy)]
pub(crate) struct Sent<'a> {
    pub type_id: usize,
    pub message: &'a Message,
    /// The type of its answer, if it is a request.
    pub answer: Option<&'a Type>,
}

impl<'a> Sent<'a> {
    pub fn name(self) -> &'a str {
        &self.message.record.name
    }

    pub fn is_from(self, side: Side) -> bool {
        self.message.from.includes(side)
    }
}

/// The messages and requests, without the replies that those imply.
pub(crate) fn messages(schema: &Schema) -> impl Iterator<Item = Sent<'_>> {
    schema.messages.iter().enumerate().filter_map(|(type_id, message)| match &message.role {
        MessageRole::Plain => Some(Sent { type_id, message, answer: None }),
        MessageRole::Request { reply, .. } => Some(Sent { type_id, message, answer: Some(reply) }),
        MessageRole::Reply { .. } => None,
    })
}

/// What a side's handler has a method for.
#[derive(Clone, Copy)]
pub(crate) struct Received<'a> {
    pub sent: Sent<'a>,
    pub is_reply: bool,
}

impl Received<'_> {
    /// The message's name, or its reply's.
    pub fn name(self) -> String {
        let name = self.sent.name();
        if self.is_reply { sendtable_schema::rust_names::reply(name) } else { name.to_owned() }
    }

    /// The number by which the language's runtime picks the method.
    pub fn method(self) -> usize {
        2 * self.sent.type_id + usize::from(self.is_reply)
    }
}

pub(crate) fn received_by(schema: &Schema, side: Side) -> Vec<Received<'_>> {
    let both =
        messages(schema).flat_map(|sent| [false, true].map(|is_reply| Received { sent, is_reply }));
    both.filter(|Received { sent, is_reply }| match is_reply {
        false => sent.is_from(side.other()),
        true => sent.answer.is_some() && sent.is_from(side),
    })
    .collect()
}
