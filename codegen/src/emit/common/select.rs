//! Picks out the declarations that a piece of generated code is about.

use std::collections::HashSet;

use sendtable_schema::{Kind, Message, Schema, Side, Type};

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
