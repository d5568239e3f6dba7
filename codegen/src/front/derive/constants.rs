//! Rust constants in options, whose values a macro cannot see.
//!
//! The tree holds `{ "$" = n }` for each, which the runtime fills in. The macro validates a copy
//! that has stand-ins, and the emitter names the constants where it would have written numbers.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sendtable_schema::limits::MESSAGE_BYTES;
use sendtable_schema::tree::{Data, Node, Pair};
use syn::spanned::Spanned;

use super::lowering::Lowering;
use super::options::{SettingData, SettingValue};
use crate::front::expression::{self, Problem};

/// The options that are checked against each other, and so need stand-ins together.
const BOUNDS: [&str; 3] = ["min", "max", "step"];

/// Whether a path in a conversion is a constant: its name is in capitals, and it is not a variant
/// behind its enum's name.
fn is_constant(path: &syn::Path) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let is_shouted =
        |name: String| name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
    names.next().is_some_and(is_shouted)
        && names.next().is_none_or(|it| !it.starts_with(char::is_uppercase))
}

fn position(node: &Node) -> Option<usize> {
    if let Data::Int(position) = node.get("$")?.data { Some(position as usize) } else { None }
}

/// The value that the validator sees in place of a constant. `None` leaves the option out.
fn stand_in(key: &str, table: &Node) -> Option<Data> {
    let word = match table.get("type") {
        Some(Node { data: Data::Text(word), .. }) => word.as_str(),
        _ => "",
    };
    let is_integer = word.strip_prefix(['u', 'i']).is_some_and(|bits| bits.parse::<u8>().is_ok());
    Some(Data::Int(match key {
        "min" | "max" if is_integer => return None,
        "min" => 0,
        "bits" => 8,
        "max_size" if table.get("delivery").is_some() => MESSAGE_BYTES.into(),
        "max_size" | "oldest" | "default" | "value" => return None,
        _ => 1,
    }))
}

impl Lowering {
    pub fn constant(&mut self, tokens: impl ToTokens) -> Data {
        self.constants.push(tokens.into_token_stream());
        Data::Map(vec![Pair::new("$", Data::Int(self.constants.len() as i128 - 1))])
    }

    /// The value of an option that takes a number.
    pub fn numeric(&mut self, value: &SettingValue) -> Option<Data> {
        match &value.data {
            SettingData::Path(_) | SettingData::Expression => Some(self.constant(&value.tokens)),
            SettingData::Plain(Data::Text(text)) if text.trim().parse::<f64>().is_err() => {
                let quoted = syn::parse2::<syn::LitStr>(value.tokens.clone()).ok()?;
                Some(self.constant(quoted.parse::<syn::Expr>().ok()?))
            }
            _ => None,
        }
    }

    /// The tree of a conversion, which may be in quotes as in a schema file.
    pub fn conversion(&mut self, value: &SettingValue) -> Data {
        let (span, tokens) = (value.tokens.span(), value.tokens.clone());
        let mut constants = |path: &syn::Path| {
            let located = syn::LitStr::new(&quote!(#path).to_string(), span).parse::<syn::Path>();
            Ok(located.ok().filter(is_constant).map(|path| self.constant(path)))
        };
        let tree = match &value.data {
            SettingData::Plain(Data::Text(text)) => expression::parse(text, &mut constants),
            _ => expression::parse_tokens(tokens, &mut constants),
        };
        tree.unwrap_or_else(|Problem { message, help }| {
            self.error(&value.tokens, format!("{message}\nhelp: {help}"));
            Data::Null
        })
    }

    /// Replaces the constants in a tree, and tells the emitter where they were.
    pub fn use_stand_ins(&mut self, node: &mut Node) {
        if position(node).is_some() {
            node.data = Data::Int(1);
        } else if let Data::Map(pairs) = &node.data
            && pairs.iter().any(|pair| position(&pair.value).is_some())
        {
            self.replace_options(node);
        }
        match &mut node.data {
            Data::List(items) => {
                // One variant's value is counted from another's, so none is checked without all.
                if items.iter().any(|item| item.get("value").and_then(position).is_some()) {
                    items.iter_mut().for_each(|item| retain(item, |key| key != "value"));
                }
                items.iter_mut().for_each(|item| self.use_stand_ins(item));
            }
            Data::Map(pairs) => {
                for pair in pairs {
                    match &mut pair.value.data {
                        Data::Map(made) if matches!(&*pair.key, "upgrade" | "downgrade") => {
                            made.iter_mut().for_each(|it| self.use_stand_ins(&mut it.value));
                        }
                        _ => self.use_stand_ins(&mut pair.value),
                    }
                }
            }
            _ => {}
        }
    }

    fn replace_options(&mut self, table: &mut Node) {
        let (written, mut options) = (table.clone(), std::collections::HashMap::new());
        let has_bound = BOUNDS.iter().any(|key| written.get(key).and_then(position).is_some());
        let Data::Map(pairs) = &mut table.data else { return };
        pairs.retain_mut(|pair| {
            let tokens = match (position(&pair.value), &pair.value.data) {
                (Some(position), _) => self.constants[position].clone(),
                _ if !has_bound || !BOUNDS.contains(&&*pair.key) => {
                    return !matches!(&*pair.key, "default" | "outside");
                }
                (_, Data::Int(value)) => Literal::i128_suffixed(*value).into_token_stream(),
                (_, Data::Float(value)) => Literal::f64_suffixed(*value).into_token_stream(),
                _ => return true,
            };
            options.insert(pair.key.clone(), tokens);
            stand_in(&pair.key, &written).map(|data| pair.value.data = data).is_some()
        });
        let owner =
            written.get("name").filter(|_| written.get("type").is_some()).unwrap_or(&written);
        self.emitter.hints.constants.insert(owner.span, options);
    }

    /// The entries of a fragment's `uses` that carry the constants' values.
    pub fn constant_uses(&self) -> impl Iterator<Item = TokenStream> {
        self.constants.iter().map(|constant| {
            let is_float = quote_spanned!(constant.span()=> __wire::is_float(#constant));
            quote!(("$", __wire::Use::Constant(__wire::Constant::new(#is_float, (#constant) as i128, (#constant) as f64))))
        })
    }
}

fn retain(table: &mut Node, keep: impl Fn(&str) -> bool) {
    if let Data::Map(pairs) = &mut table.data {
        pairs.retain(|pair| keep(&pair.key));
    }
}
