//! The constants of a schema file, and the Rust constants in a derive's options.

use std::ops::RangeInclusive;

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sendtable_schema::Schema;
use sendtable_schema::expression::Number;
use sendtable_schema::tree::Span;
use syn::spanned::Spanned;

use super::names::{ident, number, parsed};
use super::{Emitter, docs};

impl Emitter {
    pub(super) fn constant_definitions(&self, schema: &Schema) -> TokenStream {
        let own = schema.constants.iter().filter(|it| !self.shared.contains(&it.name));
        let definitions = own.map(|constant| {
            let docs = docs::attributes_or(constant.doc.as_deref(), "A constant of the schema.");
            let (name, ty, allow) =
                (ident(&constant.name), parsed(&constant.primitive), self.allow_lints());
            let value = match constant.value {
                Number::Int(value) => number(value),
                Number::Float(value) => Literal::f64_unsuffixed(value),
            };
            quote!(#docs #allow pub const #name: #ty = #value;)
        });
        definitions.collect()
    }

    /// An integer option as the type `ty`: the model's value, or the user's constant once the
    /// compiler has found it in `range`.
    pub(super) fn int_option(
        &self,
        owner: Span,
        key: &str,
        value: impl Into<i128>,
        range: RangeInclusive<i128>,
        ty: &TokenStream,
    ) -> TokenStream {
        let Some(constant) = self.hints.option(owner, key) else {
            return number(value).into_token_stream();
        };
        let max = number(*range.end());
        let min = match self.hints.option(owner, "min").filter(|_| key == "max") {
            Some(min) => quote!((#min) as i128),
            None => number(*range.start()).into_token_stream(),
        };
        let checked =
            quote_spanned!(constant.span()=> __wire::within((#constant) as i128, #min, #max));
        quote!(const { #checked as #ty })
    }

    /// A length or a count, which is at least 1.
    pub(super) fn limit(&self, owner: Span, key: &str, value: u32) -> TokenStream {
        self.int_option(owner, key, value, 1..=u32::MAX.into(), &quote!(u32))
    }

    /// A float option as an `f64`, which first passes through `narrow`.
    pub(super) fn float_option(
        &self,
        owner: Span,
        key: &str,
        value: f64,
        narrow: &TokenStream,
    ) -> TokenStream {
        match self.hints.option(owner, key) {
            Some(constant) => quote!(((#constant) as f64 as #narrow as f64)),
            None => Literal::f64_unsuffixed(value).into_token_stream(),
        }
    }
}
