//! What things are called in Rust.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use sendtable_schema::{rust_names, tree};

use super::SourceHints;
use super::shared::SharedTypes;

/// A schema's name as an identifier: `type` becomes `r#type`, and `self` becomes `self_`.
pub(super) fn ident(name: &str) -> Ident {
    let name = rust_names::escaped(name);
    let new = if rust_names::is_keyword(&name) { Ident::new_raw } else { Ident::new };
    new(&name, Span::call_site())
}

/// The handler method of a message.
pub(super) fn handler(message: &str) -> Ident {
    ident(&rust_names::handler(message))
}

/// The constant that names an entity's field.
pub(super) fn constant(field: &str) -> Ident {
    ident(&rust_names::constant(field))
}

/// A number with no suffix.
pub(crate) fn number(value: impl Into<i128>) -> Literal {
    Literal::i128_unsuffixed(value.into())
}

/// Writes Rust for the model, and knows how its names are spelled in the user's crate.
///
/// For a schema file the names are simply escaped. The derives fill in the user's own tokens, which
/// also makes the compiler's errors point at them.
pub(crate) struct Emitter {
    pub runtime: TokenStream,
    /// Whether the code is a schema file's, in which aliases exist as Rust types, or a macro's.
    pub(super) is_for_file: bool,
    pub(super) shared: SharedTypes,
    pub hints: SourceHints,
    /// The user's tokens for a declaration's name, or for the text of a `rust` or a `with`.
    pub paths: HashMap<String, TokenStream>,
    /// The user's tokens for a field or a variant, by the place of its name.
    pub members: HashMap<tree::Span, TokenStream>,
}

impl Emitter {
    pub(crate) fn new(runtime: &syn::Path) -> Self {
        Self {
            runtime: runtime.to_token_stream(),
            is_for_file: false,
            shared: SharedTypes::default(),
            hints: SourceHints::default(),
            paths: HashMap::new(),
            members: HashMap::new(),
        }
    }

    /// A declared type.
    pub(crate) fn declared(&self, name: &str) -> TokenStream {
        self.paths.get(name).cloned().unwrap_or_else(|| ident(name).into_token_stream())
    }

    /// The Rust source in a `rust` or a `with`, which the front end has already checked.
    pub(super) fn user_source(&self, source: &str) -> TokenStream {
        self.paths.get(source).cloned().unwrap_or_else(|| parsed(source))
    }

    /// A field or a variant.
    pub(super) fn member(&self, name: &str, place: tree::Span) -> TokenStream {
        self.members.get(&place).cloned().unwrap_or_else(|| ident(name).into_token_stream())
    }

    /// Silences the lints that a schema's own names and sizes could set off. The compiler spares a
    /// macro's output its own, and to allow one would be an error in a crate that forbids it.
    pub(super) fn allow_lints(&self) -> TokenStream {
        let own = self.is_for_file.then(|| quote!(dead_code, nonstandard_style,));
        quote!(#[allow(#own clippy::all, clippy::pedantic, clippy::nursery)])
    }

    /// Puts impls where `__wire` names the runtime's hidden module. Through it they reach even
    /// `Ok` and `Result`, which a schema may declare for itself.
    pub(crate) fn private_block(&self, impls: &TokenStream) -> TokenStream {
        let (runtime, allow) = (&self.runtime, self.allow_lints());
        let own = self
            .is_for_file
            .then(|| quote!(unused, unused_qualifications, non_shorthand_field_patterns,));
        quote! {
            #allow
            #[allow(#own deprecated)]
            const _: () = {
                use #runtime::__private as __wire;
                #impls
            };
        }
    }
}

pub(super) fn parsed(source: &str) -> TokenStream {
    source.parse().expect("the front end checked that this is Rust")
}
