//! Picks out the declarations that a piece of generated code is about.

use std::collections::HashSet;

use sendtable_schema::{Kind, Message, MessageRole, Schema, Side, Type};

/// The messages that `side` may send.
pub(crate) fn sent_by(schema: &Schema, side: Side) -> impl Iterator<Item = &Message> + Clone {
    schema.messages.iter().filter(move |message| message.from.includes(side))
}

/// The names of the entities, and of the structs and enums that they hold at any depth.
pub(crate) fn types_in_entities(schema: &Schema) -> HashSet<&str> {
    let mut names = HashSet::new();
    for entity in &schema.entities {
        names.insert(entity.name.as_str());
        entity.fields.iter().for_each(|field| add_names(&field.ty, &mut names));
    }
    names
}

/// The names of the structs and enums that the keys of maps and sets hold at any depth.
pub(crate) fn types_in_keys(schema: &Schema) -> HashSet<&str> {
    let messages = schema.messages.iter().filter_map(Message::declared);
    let variants = schema.enums.iter().flat_map(|it| &it.variants).map(|it| &it.record);
    let records = messages
        .chain(variants)
        .chain(&schema.entities)
        .chain(&schema.input)
        .chain(&schema.structs);
    let fields =
        records.flat_map(|it| &it.fields).chain(schema.tables.iter().flat_map(|it| &it.data));
    let replies = schema.messages.iter().filter_map(|it| match &it.role {
        MessageRole::Request { reply, .. } => Some(reply),
        _ => None,
    });
    let types =
        fields.map(|it| &it.ty).chain(replies).chain(schema.aliases.iter().map(|it| &it.ty));
    let mut names = HashSet::new();
    for layer in types.flat_map(Type::layers) {
        if let Kind::Map(map) = &layer.kind {
            add_names(&map.key, &mut names);
        }
    }
    names
}

fn add_names<'a>(ty: &'a Type, names: &mut HashSet<&'a str>) {
    let is_known = match &ty.kind {
        Kind::Struct(record) => !names.insert(&record.name),
        Kind::Enum(choice) => !names.insert(&choice.name),
        _ => false,
    };
    if !is_known {
        ty.children().for_each(|child| add_names(child, names));
    }
}
