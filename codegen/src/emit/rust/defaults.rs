//! `Default`, written out because the standard derive refuses an enum whose variants all have
//! fields, and an array of more than 32 items.

use proc_macro2::TokenStream;
use quote::quote;
use sendtable_schema::{Enum, Kind, Record, Type};

use super::names::ident;

pub(super) fn for_struct(record: &Record, allow: &TokenStream) -> TokenStream {
    let fields = fields(record);
    implementation(&record.name, &quote!(Self #fields), allow)
}

/// The first variant without fields, or else the first.
pub(super) fn for_enum(choice: &Enum, allow: &TokenStream) -> TokenStream {
    let records = choice.variants.iter().map(|variant| &variant.record);
    let Some(record) = records.min_by_key(|record| !record.fields.is_empty()) else {
        return TokenStream::new();
    };
    let (variant, fields) = (ident(&record.name), fields(record));
    implementation(&choice.name, &quote!(Self::#variant #fields), allow)
}

fn implementation(name: &str, value: &TokenStream, allow: &TokenStream) -> TokenStream {
    let name = ident(name);
    quote!(#allow impl ::core::default::Default for #name { fn default() -> Self { #value } })
}

fn fields(record: &Record) -> Option<TokenStream> {
    let fields = record.fields.iter().map(|field| {
        let (name, value) = (ident(&field.name), value(&field.ty));
        quote!(#name: #value)
    });
    (!record.fields.is_empty()).then(|| quote!({ #(#fields),* }))
}

fn value(ty: &Type) -> TokenStream {
    match (&ty.rust, &ty.alias, &ty.kind) {
        (None, Some(alias), _) => value(&alias.ty),
        (None, None, Kind::Array { item, .. }) => {
            let item = value(item);
            quote!(::core::array::from_fn(|_| #item))
        }
        _ => quote!(::core::default::Default::default()),
    }
}
