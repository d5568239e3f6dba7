//! `key = value` options, as attributes and `protocol!` write them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use sendtable_schema::tree::Data;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Lit, Token, token};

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
    /// Any other Rust, which only a bound or a conversion can be.
    Expression,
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
        let ahead = input.fork();
        let simple = Self::parse_simple(&ahead);
        if simple.is_err() && !input.peek(token::Brace) && input.fork().parse::<syn::Expr>().is_ok()
        {
            let tokens = input.parse::<syn::Expr>()?.into_token_stream();
            return Ok(Self { tokens, data: SettingData::Expression });
        }
        input.advance_to(&ahead);
        simple
    }
}

impl SettingValue {
    fn parse_simple(input: ParseStream<'_>) -> syn::Result<Self> {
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
            Err(input.error("expected `,`"))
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

    /// A Rust type, bare or in a string.
    pub fn ty(&self) -> syn::Result<syn::Type> {
        syn::parse2::<syn::LitStr>(self.tokens.clone())
            .map_or_else(|_| syn::parse2(self.tokens.clone()), |it| it.parse())
    }

    /// The options in `{..}`. A name alone is short for `{ type = name }`.
    pub fn into_settings(self) -> Settings {
        let all = match self.data {
            SettingData::Map(all) => all,
            _ => vec![Setting {
                key: Ident::new("type", syn::spanned::Spanned::span(&self.tokens)),
                value: self,
            }],
        };
        Settings { all, doc: Vec::new() }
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
    pub fn has(&self, key: &str) -> bool {
        self.all.iter().any(|it| it.name() == key)
    }

    /// Removes the first option under `key`.
    pub fn take(&mut self, key: &str) -> Option<Setting> {
        Some(self.all.remove(self.all.iter().position(|it| it.name() == key)?))
    }
}
