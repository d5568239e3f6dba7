//! From the model back to a tree that validates to the same model.

mod text;
mod types;

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

pub use text::{NULL_KEY, to_toml, to_toml_under};
pub use types::type_name;

use crate::tree::{Data, Node, Pair};
use crate::{Alias, Channel, Enum, Field, Message, Outside, Record, Schema, Table, Variant};

/// How much of a schema to export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// All of it.
    Full,
    /// All but docs, Rust types and derives.
    Wire,
}

/// The tree of `schema`. Ids and limits are spelt out, so it does not depend on any default.
pub fn export(schema: &Schema, detail: Detail) -> Node {
    let map = || MapBuilder { pairs: Vec::new(), detail };
    let protocol = map()
        .text("name", &schema.name)
        .doc(&schema.doc)
        .int("version", schema.version)
        .maybe("oldest", schema.oldest.map(|oldest| Data::Int(oldest.into())))
        .int("max_entities", schema.max_entities)
        .int("id_bits", schema.id_bits)
        .derives(&schema.derives);
    let records = |records: &[Arc<Record>]| {
        records.iter().map(|it| Pair::new(&it.name, map().doc(&it.doc).record(it))).collect()
    };
    let message = |it: &Message| Pair::new(&it.record.name, map().message(it, schema));
    let alias = |it: &Arc<Alias>| Pair::new(&it.name, map().doc(&it.doc).ty(&it.ty));
    map()
        .with("protocol", protocol)
        .table(
            "channel",
            schema.channels.iter().map(|it| Pair::new(&it.name, map().channel(it))).collect(),
        )
        .table(
            "table",
            schema.tables.iter().map(|it| Pair::new(&it.name, map().string_table(it))).collect(),
        )
        .table("type", schema.aliases.iter().map(alias).collect())
        .table("struct", records(&schema.structs))
        .table(
            "enum",
            schema.enums.iter().map(|it| Pair::new(&it.name, map().choice(it))).collect(),
        )
        .table("message", schema.messages.iter().map(message).collect())
        .table("entity", records(&schema.entities))
        .table("input", records(schema.input.as_slice()))
        .into()
}

/// A table under construction. Its methods leave out what is empty or false.
struct MapBuilder {
    pairs: Vec<Pair>,
    detail: Detail,
}

impl From<MapBuilder> for Node {
    fn from(map: MapBuilder) -> Self {
        Data::Map(map.pairs).into()
    }
}

impl MapBuilder {
    fn inner(&self) -> Self {
        Self { pairs: Vec::new(), detail: self.detail }
    }

    fn with(mut self, key: &str, value: impl Into<Node>) -> Self {
        self.pairs.push(Pair::new(key, value));
        self
    }

    fn maybe(mut self, key: &str, value: Option<impl Into<Node>>) -> Self {
        self.pairs.extend(value.map(|value| Pair::new(key, value)));
        self
    }

    fn text(self, key: &str, text: &str) -> Self {
        self.with(key, Data::Text(text.into()))
    }

    fn word(self, key: &str, word: Option<&str>) -> Self {
        self.maybe(key, word.map(|word| Data::Text(word.into())))
    }

    fn int(self, key: &str, value: impl Into<i128>) -> Self {
        self.with(key, Data::Int(value.into()))
    }

    fn flag(self, key: &str, is_set: bool) -> Self {
        self.maybe(key, is_set.then_some(Data::Bool(true)))
    }

    fn list(self, key: &str, items: Vec<Node>) -> Self {
        self.maybe(key, (!items.is_empty()).then_some(Data::List(items)))
    }

    fn table(self, key: &str, pairs: Vec<Pair>) -> Self {
        self.maybe(key, (!pairs.is_empty()).then_some(Data::Map(pairs)))
    }

    fn texts(self, key: &str, texts: &[String]) -> Self {
        self.list(key, texts.iter().map(|text| Data::Text(text.clone()).into()).collect())
    }

    fn renamed_from(self, name: &str, old: &[String]) -> Self {
        if old == [name] {
            self.with("renamed_from", Data::List(Vec::new()))
        } else {
            self.texts("renamed_from", old)
        }
    }

    fn outside(self, outside: Option<Outside>) -> Self {
        self.word("outside", outside.map(Outside::name))
    }

    fn doc(self, doc: &Option<String>) -> Self {
        if self.detail == Detail::Full { self.word("doc", doc.as_deref()) } else { self }
    }

    fn derives(self, derives: &[String]) -> Self {
        if self.detail == Detail::Full { self.texts("derive", derives) } else { self }
    }

    fn channel(self, channel: &Channel) -> Self {
        self.doc(&channel.doc)
            .text("delivery", channel.delivery.name())
            .int("max_size", channel.max_size)
            .maybe(
                "priority",
                (channel.priority != 1).then_some(Data::Int(channel.priority.into())),
            )
            .renamed_from(&channel.name, &channel.renamed_from)
    }

    fn string_table(self, table: &Table) -> Self {
        let data = table.data.as_ref().map(|field| self.inner().field(field));
        self.doc(&table.doc)
            .int("max", table.max)
            .int("max_len", table.max_len)
            .flag("keep", table.keep)
            .maybe("data", data)
            .outside(table.outside)
            .renamed_from(&table.name, &table.renamed_from)
            .table(
                "removed",
                table.removed_data.iter().map(|data| Pair::new("data", data.clone())).collect(),
            )
    }

    fn message(self, message: &Message, schema: &Schema) -> Self {
        self.doc(&message.record.doc)
            .text("from", message.from.name())
            .text("channel", &schema.channels[message.channel].name)
            .int("id", message.id)
            .maybe("max_size", message.max_size.map(|size| Data::Int(size.into())))
            .maybe("timing", message.timing.map(|timing| Data::Text(timing.name().into())))
            .record(&message.record)
    }

    fn record(self, record: &Record) -> Self {
        let field = |field: &Field| self.inner().text("name", &field.name).field(field).into();
        let fields = record.fields.iter().map(field).collect();
        self.renamed_from(&record.name, &record.renamed_from)
            .table("removed", record.removed.clone())
            .derives(&record.derives)
            .list("fields", fields)
    }

    fn field(self, field: &Field) -> Self {
        // There is no `..`, because an option that is left out here is lost from locks and demos.
        let Field {
            name,
            doc,
            span: _,
            renamed_from,
            ty,
            default,
            predict_linear,
            interpolate,
            owner_only,
        } = field;
        self.ty(ty)
            .maybe("default", default.as_ref().map(|value| without_absent(value.to_tree(ty))))
            .word("predict", predict_linear.then_some("linear"))
            .flag("interpolate", *interpolate)
            .word("to", owner_only.then_some("owner"))
            .renamed_from(name, renamed_from)
            .doc(doc)
    }

    fn choice(self, choice: &Enum) -> Self {
        let variants = choice.variants.iter().map(|it| self.inner().variant(it)).collect();
        let removed =
            choice.removed.iter().map(|(old, new)| Pair::new(old, Data::Text(new.clone())));
        self.doc(&choice.doc)
            .int("bits", choice.bits)
            .outside(choice.outside)
            .table("removed", removed.collect())
            .derives(&choice.derives)
            .list("variants", variants)
    }

    fn variant(self, variant: &Variant) -> Node {
        let map = self
            .text("name", &variant.record.name)
            .word("fallback", variant.fallback.as_deref())
            .outside(variant.outside)
            .record(&variant.record)
            .doc(&variant.record.doc);
        match &map.pairs[..] {
            [name] => name.value.clone(),
            _ => map.into(),
        }
    }
}

/// A record's absent optionals need no mention.
fn without_absent(node: Node) -> Node {
    Node::from(match node.data {
        Data::List(items) => Data::List(items.into_iter().map(without_absent).collect()),
        Data::Map(pairs) => {
            let present = pairs.into_iter().filter(|pair| pair.value.data != Data::Null);
            Data::Map(present.map(|pair| Pair::new(pair.key, without_absent(pair.value))).collect())
        }
        other => other,
    })
}
