//! Reads an item's attributes, and lowers its options to keys of the tree.

use sendtable_schema::keys::{self, Shape};
use sendtable_schema::tree::{Data, Node, Pair};
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

use super::lowering::Lowering;
use super::options::{Setting, SettingData, SettingValue, Settings, separated};
use crate::emit::rust::Emitter;

pub(super) const NEEDS_LITERAL: &str = "the macro numbers things by this, and cannot see the value of a constant: write the number here";

impl Lowering {
    /// Reads `#[sendtable(..)]` and doc comments.
    pub fn settings(&mut self, attributes: &[Attribute]) -> Settings {
        let mut settings = Settings::default();
        for attribute in attributes {
            match &attribute.meta {
                Meta::List(list) if list.path.is_ident("sendtable") => {
                    settings
                        .all
                        .extend(self.ok(separated(list.tokens.clone())).unwrap_or_default());
                }
                meta if meta.path().is_ident("sendtable") => {
                    self.error(meta, "expected options, as in `#[sendtable(max = 127)]`");
                }
                Meta::NameValue(pair) if pair.path.is_ident("doc") => {
                    if let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) = &pair.value {
                        let line = line.value();
                        settings.doc.push(line.strip_prefix(' ').unwrap_or(&line).into());
                    }
                }
                _ => {}
            }
        }
        settings
    }

    /// Applies `crate = path`.
    pub fn take_crate_path(&mut self, settings: &mut Settings) {
        if let Some(path) = settings.take("crate").and_then(|it| self.ok(it.value.path())) {
            self.emitter = Emitter::new(&path);
        }
    }

    /// Refuses keys of the language that Rust's own syntax stands in for.
    pub fn refuse(&mut self, settings: &mut Settings, keys: &[&str], advice: &str) {
        for key in keys {
            while let Some(setting) = settings.take(key) {
                self.error(&setting.key, format!("`{key}` is not an option here: {advice}"));
            }
        }
    }

    /// The options as keys of the tree.
    pub fn pairs(&mut self, settings: Settings) -> Vec<Pair> {
        let doc = Some(settings.doc.join("\n")).filter(|doc| !doc.trim().is_empty());
        let doc = doc.map(|doc| Pair::new("doc", Data::Text(doc)));
        settings.all.into_iter().map(|setting| self.option(setting)).chain(doc).collect()
    }

    pub fn option(&mut self, setting: Setting) -> Pair {
        let (key, value) = (setting.name(), &setting.value);
        let data = match &value.data {
            SettingData::Map(made) if matches!(key.as_str(), "upgrade" | "downgrade") => {
                let pairs = made.iter().map(|it| {
                    let tree = self.conversion(&it.value);
                    Pair {
                        key_span: self.place(&it.key),
                        ..self.implied(&it.name(), tree, &it.value.tokens)
                    }
                });
                Some(Data::Map(pairs.collect()))
            }
            _ if is_numeric(&key) => self.numeric(value),
            _ => None,
        };
        let Some(data) = data else { return self.pair(setting) };
        if matches!(key.as_str(), "id" | "reply_id" | "id_bits" | "version") {
            self.error(&value.tokens, NEEDS_LITERAL);
        }
        Pair { key_span: self.place(&setting.key), ..self.implied(&key, data, &value.tokens) }
    }

    fn pair(&mut self, setting: Setting) -> Pair {
        let key_span = self.place(&setting.key);
        Pair { key: setting.name(), key_span, value: self.node(setting.value) }
    }

    fn node(&mut self, value: SettingValue) -> Node {
        let (span, text) = (self.place(&value.tokens), value.text());
        let data = match value.data {
            SettingData::Plain(data) => data,
            SettingData::Path(_) => Data::Text(text.unwrap_or_default()),
            SettingData::Expression => {
                self.error(&value.tokens, "only a bound or a conversion can be an expression");
                Data::Null
            }
            SettingData::List(items) => {
                Data::List(items.into_iter().map(|it| self.node(it)).collect())
            }
            SettingData::Map(pairs) => {
                Data::Map(pairs.into_iter().map(|it| self.pair(it)).collect())
            }
        };
        Node { span, data }
    }
}

/// Whether the value of `key` is a number.
fn is_numeric(key: &str) -> bool {
    let mut keys = keys::SECTIONS.iter().filter_map(|section| section.key(key));
    keys.any(|key| matches!(key.shape, Shape::Int(..) | Shape::Number))
}
