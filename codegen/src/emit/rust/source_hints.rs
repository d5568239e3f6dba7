//! What a derive knows of the user's Rust that the model cannot hold. A schema file has none of it.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use sendtable_schema::tree::Span;

/// The tokens of the options of one table that are, or stand beside, Rust constants.
pub(crate) type Options = HashMap<String, TokenStream>;

#[derive(Default)]
pub(crate) struct SourceHints {
    /// By the place of a field, an alias or a declaration. The model has stand-ins for these.
    pub constants: HashMap<Span, Options>,
    /// The names of the structs and enums that stand for tuples and `Result`s.
    pub unnamed: HashSet<String>,
    /// For a `rust` that is a `Box`, the codec that wraps the declared type's.
    pub boxes: HashMap<String, Ident>,
    /// The members with `skip`, by the place of their struct or variant.
    pub skipped: HashMap<Span, Vec<TokenStream>>,
    /// Whether the struct is `repr(packed)`, so that its fields cannot be borrowed.
    pub is_packed: bool,
}

impl SourceHints {
    pub(crate) fn option(&self, owner: Span, key: &str) -> Option<&TokenStream> {
        self.constants.get(&owner)?.get(key)
    }
}
