//! `key = value` options, as attributes and `protocol!` write them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use sendtable_schema::keys::{self, Shape};
use sendtable_schema::tree::{Data, Node, Pair};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, Token, token};

use super::lowering::Lowering;

/// Whether a macro must know the value of `key` as a number.
fn is_numeric(key: &str) -> bool {
    let mut keys = keys::SECTIONS.iter().filter_map(|section| section.key(key));
    keys.any(|key| matches!(key.shape, Shape::Int(..) | Shape::Number))
}

/// One option. A key alone stands for `key = true`.
pub(super) struct Setting {
    pub key: Ident,
    pub value: SettingValue,
}

pub(super) struct SettingValue {
    pub tokens: TokenStream,
    pub data: SettingData,
}

pub(super) enum SettingData {
    Plain(Data),
    /// A bare word or path, which stands for its text.
    Path(syn::Path),
    List(Vec<SettingValue>),
    Map(Vec<Setting>),
}

impl Parse for Setting {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let key = input.call(Ident::parse_any)?;
        if input.is_empty() || input.peek(Token![,]) {
            let value =
                SettingValue { tokens: quote!(#key), data: SettingData::Plain(Data::Bool(true)) };
            return Ok(Self { key, value });
        }
        input.parse::<Token![=]>()?;
        Ok(Self { key, value: input.parse()? })
    }
}

impl Parse for SettingValue {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let value = if input.peek(token::Bracket) || input.peek(token::Brace) {
            let is_list = input.peek(token::Bracket);
            let group: proc_macro2::Group = input.parse()?;
            let data = if is_list {
                SettingData::List(separated(group.stream())?)
            } else {
                SettingData::Map(separated(group.stream())?)
            };
            Self { tokens: group.into_token_stream(), data }
        } else if input.peek(Lit) {
            let literal: Lit = input.parse()?;
            Self { data: SettingData::Plain(plain(&literal)?), tokens: literal.into_token_stream() }
        } else if input.peek(Ident::peek_any) || input.peek(Token![::]) {
            let path: syn::Path = input.parse()?;
            let tokens = path.to_token_stream();
            let is_none = path.is_ident("None");
            Self {
                tokens,
                data: if is_none {
                    SettingData::Plain(Data::Null)
                } else {
                    SettingData::Path(path)
                },
            }
        } else {
            return Err(input.error("expected a number, a string, a name, `[..]` or `{..}`"));
        };
        if input.is_empty() || input.peek(Token![,]) {
            Ok(value)
        } else {
            Err(input.error("expected `,`: an option's value is one literal, not an expression"))
        }
    }
}

pub(super) fn separated<T: Parse>(tokens: TokenStream) -> syn::Result<Vec<T>> {
    let items = syn::parse::Parser::parse2(Punctuated::<T, Token![,]>::parse_terminated, tokens)?;
    Ok(items.into_iter().collect())
}

fn plain(literal: &Lit) -> syn::Result<Data> {
    Ok(match literal {
        Lit::Str(text) => Data::Text(text.value()),
        Lit::Int(int) => Data::Int(int.base10_parse()?),
        Lit::Float(float) => Data::Float(float.base10_parse()?),
        Lit::Bool(flag) => Data::Bool(flag.value),
        _ => return Err(syn::Error::new_spanned(literal, "expected a number or a string")),
    })
}

impl Setting {
    pub fn name(&self) -> String {
        self.key.unraw().to_string()
    }
}

impl SettingValue {
    /// The text of a string or of a bare path.
    pub fn text(&self) -> Option<String> {
        match &self.data {
            SettingData::Plain(Data::Text(text)) => Some(text.clone()),
            SettingData::Path(_) => Some(self.tokens.to_string().replace(' ', "")),
            _ => None,
        }
    }

    /// A path, bare or in a string.
    pub fn path(&self) -> syn::Result<syn::Path> {
        match &self.data {
            SettingData::Path(path) => Some(path.clone()),
            _ => syn::parse2::<syn::LitStr>(self.tokens.clone()).and_then(|it| it.parse()).ok(),
        }
        .ok_or_else(|| syn::Error::new_spanned(&self.tokens, "expected a path, as in `a::b`"))
    }

    /// The items of a list, or the value alone.
    pub fn into_items(self) -> Vec<Self> {
        if let SettingData::List(items) = self.data { items } else { vec![self] }
    }
}

/// The options of one item. Those that the macro does not take go on to the validator.
#[derive(Default)]
pub(super) struct Settings {
    pub all: Vec<Setting>,
    pub doc: Vec<String>,
}

impl Settings {
    /// Removes the first option under `key`.
    pub fn take(&mut self, key: &str) -> Option<Setting> {
        Some(self.all.remove(self.all.iter().position(|it| it.name() == key)?))
    }
}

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
        if matches!(setting.value.data, SettingData::Path(_)) && is_numeric(&setting.name()) {
            let message = "a macro cannot see the value of a constant: write the number here";
            self.error(&setting.value.tokens, message);
        }
        self.pair(setting)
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
