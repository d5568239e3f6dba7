//! `Clone`, `Debug` and `PartialEq` for a derived protocol's message enums.
//!
//! Each holds if every message has it. The bounds are higher-ranked, which makes a false one
//! switch the impl off rather than fail to compile, so nothing is demanded of the user's types.

use proc_macro2::TokenStream;
use quote::quote;
use sendtable_schema::{Schema, Side};

use crate::emit::common::select::sent_by;
use crate::emit::rust::{Emitter, message_enum, variant};

/// Whether `derive` would repeat one of these impls.
pub(super) fn includes(derive: &syn::Path) -> bool {
    let last = derive.segments.last();
    last.is_some_and(|last| ["Clone", "Debug", "PartialEq"].iter().any(|name| last.ident == name))
}

pub(super) fn impls(emitter: &Emitter, schema: &Schema) -> TokenStream {
    let impls = [Side::Client, Side::Server].map(|side| {
        let (name, messages) = (message_enum(side), sent_by(schema, side));
        let variants: Vec<_> = messages.clone().map(variant).collect();
        let labels = messages.clone().map(|message| &message.record.name);
        let types: Vec<_> = messages.map(|it| emitter.payload(schema, it)).collect();
        quote! {
            impl ::core::clone::Clone for #name where #(for<'a> #types: ::core::clone::Clone),* {
                fn clone(&self) -> Self {
                    match *self {
                        #(Self::#variants(ref it) => Self::#variants(::core::clone::Clone::clone(it)),)*
                    }
                }
            }
            impl ::core::fmt::Debug for #name where #(for<'a> #types: ::core::fmt::Debug),* {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    match *self {
                        #(Self::#variants(ref it) => f.debug_tuple(#labels).field(it).finish(),)*
                    }
                }
            }
            impl ::core::cmp::PartialEq for #name where #(for<'a> #types: ::core::cmp::PartialEq),* {
                fn eq(&self, other: &Self) -> bool {
                    match (self, other) {
                        #((Self::#variants(a), Self::#variants(b)) => a == b,)*
                        _ => false,
                    }
                }
            }
        }
    });
    impls.into_iter().collect()
}
