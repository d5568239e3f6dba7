//! From the model back to a tree that validates to the same model.

mod text;
mod types;

use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;

pub use text::{NULL_KEY, to_toml, to_toml_under};
pub use types::type_name;

use crate::tree::{Data, Node, Pair};
use crate::{
    Alias, Channel, Constant, Conversion, Conversions, Enum, Field, Message, MessageRole, Outside,
    Record, Schema, Table, Variant, hex,
};

/// How much of a schema to export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// All of it but its model.
    Full,
    /// All but docs, constants, Rust types and derives.
    Wire,
    /// As `Wire`, with expressions as trees. The others have them as text, for a front end to parse.
    Binary,
}

/// The tree of `schema`. Ids and limits are spelt out, so it does not depend on any default.
pub fn export(schema: &Schema, detail: Detail) -> Node {
    let map = || MapBuilder { pairs: Vec::new(), detail };
    // A whole schema is for a file, beside which its model lies.
    let model = schema.coder_model.as_ref().filter(|_| detail != Detail::Full);
    let protocol = map()
        .text("name", &schema.name)
        .doc(&schema.doc)
        .int("version", schema.version)
        .maybe("oldest", schema.oldest.map(|oldest| Data::Int(oldest.into())))
        .int("max_entities", schema.max_entities)
        .int("id_bits", schema.id_bits)
        .maybe("model", model.map(|model| Data::Text(hex(model.bytes()))))
        .derives(&schema.derives);
    let record = |it: &Arc<Record>| Pair::new(&it.name, map().doc(&it.doc).record(it));
    let message = |it: &Message| Some(Pair::new(&it.record.name, map().message(it, schema)?));
    let alias = |it: &Arc<Alias>| Pair::new(&it.name, map().doc(&it.doc).ty(&it.ty));
    let flags = |it: &Arc<Record>| Pair::new(&it.name, map().flags(it));
    let constant = |it: &Constant| Pair::new(&it.name, map().constant(it));
    let constants = schema.constants.iter().filter(|_| detail == Detail::Full);
    map()
        .with("protocol", protocol)
        .table("const", constants.map(constant).collect())
        .table(
            "channel",
            schema.channels.iter().map(|it| Pair::new(&it.name, map().channel(it))).collect(),
        )
        .table(
            "table",
            schema.tables.iter().map(|it| Pair::new(&it.name, map().string_table(it))).collect(),
        )
        .table("type", schema.aliases.iter().map(alias).collect())
        .table("struct", schema.structs.iter().filter(|it| !it.is_flags).map(record).collect())
        .table("flags", schema.structs.iter().filter(|it| it.is_flags).map(flags).collect())
        .table(
            "enum",
            schema.enums.iter().map(|it| Pair::new(&it.name, map().choice(it))).collect(),
        )
        .table("message", schema.messages.iter().filter_map(message).collect())
        .table("entity", schema.entities.iter().map(record).collect())
        .table("input", schema.input.iter().map(record).collect())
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

    /// The table, or the value of its first key if it has no other.
    fn or_shorthand(self) -> Node {
        match &self.pairs[..] {
            [only] => only.value.clone(),
            _ => self.into(),
        }
    }

    fn conversions(self, conversions: &Conversions) -> Self {
        let is_binary = self.detail == Detail::Binary;
        let pair = |it: &Conversion| {
            let text = || Data::Text(it.expression.to_string()).into();
            Pair::new(&it.field, if is_binary { it.tree.clone() } else { text() })
        };
        self.table("upgrade", conversions.upgrade.iter().map(pair).collect())
            .table("downgrade", conversions.downgrade.iter().map(pair).collect())
    }

    fn constant(self, constant: &Constant) -> Self {
        self.doc(&constant.doc)
            .with("value", Data::from(constant.value))
            .text("type", &constant.primitive)
    }

    fn flags(self, flags: &Record) -> Self {
        let name = |flag: &Field| {
            let map = self.inner().text("name", &flag.name);
            map.renamed_from(&flag.name, &flag.renamed_from).doc(&flag.doc).or_shorthand()
        };
        let names = flags.fields.iter().map(name).collect();
        self.doc(&flags.doc)
            .conversions(&flags.conversions)
            .derives(&flags.derives)
            .list("names", names)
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
            .conversions(&table.conversions)
            .renamed_from(&table.name, &table.renamed_from)
            .table(
                "removed",
                table.removed_data.iter().map(|data| Pair::new("data", data.clone())).collect(),
            )
    }

    /// `None` for a reply, which its request declares.
    fn message(self, message: &Message, schema: &Schema) -> Option<Self> {
        let record = message.declared()?;
        let mut map = self
            .doc(&record.doc)
            .text("from", message.from.name())
            .text("channel", &schema.channels[message.channel].name)
            .int("id", message.id)
            .maybe("max_size", message.max_size.map(|size| Data::Int(size.into())))
            .maybe("timing", message.timing.map(|timing| Data::Text(timing.name().into())));
        if let Some(key) = message.key {
            map = map.text("key", &record.fields[key.field].name).int("max_keys", key.max);
        }
        if let MessageRole::Request { reply, .. } = &message.role {
            map = map.inner_type("reply", reply).int("reply_id", schema.reply_to(message)?.id);
        }
        Some(map.record(record))
    }

    fn record(self, record: &Record) -> Self {
        let field = |field: &Field| self.inner().text("name", &field.name).field(field).into();
        let fields = record.fields.iter().map(field).collect();
        let visible = [None, Some("none"), Some("nearby")][record.visible as usize];
        let [position, clock] = [record.position, record.clock]
            .map(|field| field.map(|at| Data::Text(record.fields[at].name.clone())));
        self.renamed_from(&record.name, &record.renamed_from)
            .table("removed", record.removed.clone())
            .word("visible", visible)
            .maybe("position", position)
            .maybe("clock", clock)
            .conversions(&record.conversions)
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
            rate,
            to,
        } = field;
        self.ty(ty)
            .maybe("default", default.as_ref().map(|value| without_absent(value.to_tree(ty))))
            .word("predict", predict_linear.then_some("linear"))
            .flag("interpolate", *interpolate)
            .word("rate", rate.as_deref())
            .word("to", to.word())
            .renamed_from(name, renamed_from)
            .doc(doc)
    }

    fn choice(self, choice: &Enum) -> Self {
        let implied = [0].into_iter().chain(choice.variants.iter().map(|it| it.value + 1));
        let variants = choice.variants.iter().zip(implied);
        let variants = variants.map(|(it, implied)| self.inner().variant(it, implied)).collect();
        let removed =
            choice.removed.iter().map(|(old, new)| Pair::new(old, Data::Text(new.clone())));
        self.doc(&choice.doc)
            .int("bits", choice.bits)
            .outside(choice.outside)
            .table("removed", removed.collect())
            .derives(&choice.derives)
            .list("variants", variants)
    }

    fn variant(self, variant: &Variant, implied_value: i128) -> Node {
        self.text("name", &variant.record.name)
            .maybe("value", (variant.value != implied_value).then_some(Data::Int(variant.value)))
            .word("fallback", variant.fallback.as_deref())
            .outside(variant.outside)
            .record(&variant.record)
            .doc(&variant.record.doc)
            .or_shorthand()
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
