//! The declarations of included files whose Rust items another module already has.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use sendtable_schema::tree::Span;
use sendtable_schema::{Kind, Message, Schema, Type};

use super::names::ident;

/// The module of each, by name.
#[derive(Default)]
pub(super) struct SharedTypes(BTreeMap<String, syn::Path>);

impl SharedTypes {
    pub fn new(schema: &Schema, files: &[(u32, syn::Path)]) -> Self {
        let module = |span: Span| files.iter().find(|it| it.0 == span.file).map(|it| &it.1);
        let is_state = |name: &str| schema.input.iter().any(|it| it.name == name);
        let is_own = |ty: &Type| {
            let is_own_alias = std::iter::successors(ty.alias.as_ref(), |it| it.ty.alias.as_ref())
                .any(|alias| module(alias.span).is_none());
            is_own_alias
                || match &ty.kind {
                    Kind::Ref { entity: Some(_), .. } | Kind::Entry { .. } => true,
                    // A set's values have no name.
                    Kind::Struct(it) => {
                        !it.name.is_empty() && (module(it.span).is_none() || is_state(&it.name))
                    }
                    Kind::Enum(it) => module(it.span).is_none(),
                    _ => false,
                }
        };
        let records = schema.messages.iter().filter_map(Message::declared).chain(&schema.structs);
        let records = records.map(|it| (&it.name, it.span, Type::from(Kind::Struct(it.clone()))));
        let enums =
            schema.enums.iter().map(|it| (&it.name, it.span, Kind::Enum(it.clone()).into()));
        let aliases = schema.aliases.iter().map(|it| (&it.name, it.span, it.ty.clone()));
        let types = records.chain(enums).chain(aliases).filter_map(|(name, span, ty)| {
            module(span).filter(|_| !ty.any(is_own)).map(|module| (name.clone(), module.clone()))
        });
        let constants = schema
            .constants
            .iter()
            .filter_map(|it| Some((it.name.clone(), module(it.span)?.clone())));
        Self(types.chain(constants).collect())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn imports(&self) -> TokenStream {
        let import = |(name, module): (&String, _)| {
            let name = ident(name);
            quote!(#[allow(unused_imports)] pub use #module::#name;)
        };
        self.0.iter().map(import).collect()
    }
}
