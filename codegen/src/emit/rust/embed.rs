//! The schemas that generated code carries for the runtime, in their binary form.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use sendtable_schema::Schema;

/// The items of `impl Protocol` that give the runtime its schemas. `current` is an expression.
pub(crate) fn items(current: &TokenStream, released: &[Schema]) -> TokenStream {
    let mut released: Vec<_> = released.iter().collect();
    released.sort_by_key(|schema| schema.version);
    let released = released.into_iter().map(literal);
    quote! {
        const RELEASED: &'static [&'static [u8]] = &[#(#released),*];
        fn schema() -> __wire::Described {
            #current
        }
        fn versions() -> __wire::Loaded {
            static CACHE: __wire::Cache = __wire::Cache::new();
            CACHE.get_or_load::<Self>()
        }
    }
}

/// The same for a schema file, whose whole schema is known when its code is generated.
pub(super) fn complete_items(schema: &Schema, released: &[Schema]) -> TokenStream {
    let current = literal(schema);
    items(&quote!(__wire::read_schema(#current)), released)
}

fn literal(schema: &Schema) -> Literal {
    Literal::byte_string(&schema.to_binary())
}
