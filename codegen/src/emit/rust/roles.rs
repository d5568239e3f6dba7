//! What makes a type an entity, the input or a table.

use proc_macro2::TokenStream;
use quote::quote;
use sendtable_schema::{Field, Record, Schema, Table, rust_names};

use super::names::{constant, ident, number};
use super::{Emitter, docs};

impl Emitter {
    pub(super) fn role_impls(&self, schema: &Schema) -> TokenStream {
        let protocol = self.declared(&schema.name);
        let entities = (0_u32..).zip(&schema.entities).map(|(kind, entity)| {
            let (rust, kind) = (self.declared(&entity.name), number(kind));
            quote! {
                impl __wire::Entity for #rust {
                    type Protocol = #protocol;
                    const KIND: u32 = #kind;
                }
            }
        });
        let input = schema.input.iter().map(|input| {
            let rust = self.declared(&input.name);
            quote!(impl __wire::Input for #rust { type Protocol = #protocol; })
        });
        let tables =
            (0..).zip(&schema.tables).map(|(index, it)| self.table_impl(&protocol, index, it));
        entities.chain(input).chain(tables).collect()
    }

    fn table_impl(&self, protocol: &TokenStream, index: u32, table: &Table) -> TokenStream {
        let (name, rust, keep) = (&table.name, self.declared(&table.name), table.keep);
        let (index, max, place) =
            (number(index), self.limit(table.span, "max", table.max), format!("{name}.data"));
        let (data, codec) = match &table.data {
            Some(data) => (self.rust_type(&data.ty), self.codec(&data.ty, data.span)),
            None => (quote!(()), quote!(__wire::Nothing)),
        };
        quote! {
            impl __wire::Table for #rust {
                type Protocol = #protocol;
                type Data = #data;
                const NAME: &'static str = #name;
                const MAX: u32 = #max;
                const INDEX: u32 = #index;
                const KEEP: bool = #keep;
                fn write_data(data: &Self::Data, writer: &mut __wire::Writer<'_>) -> __wire::Step<()> {
                    writer.field(#place, #codec, data)
                }
                fn read_data(reader: &mut __wire::Reader<'_>) -> __wire::Step<Self::Data> {
                    reader.field(#place, #codec)
                }
            }
        }
    }

    /// `Player::POSITION` and its like.
    pub(crate) fn field_constants(&self, entity: &Record, visibility: &TokenStream) -> TokenStream {
        let (runtime, rust, allow) =
            (&self.runtime, self.declared(&entity.name), self.allow_lints());
        let constants = (0_u32..).zip(&entity.fields).map(|(index, field)| {
            let docs = docs::attributes(None, &format!("Names `{}` in change events.", field.name));
            let keys = self.keys_constant(field, index, visibility);
            let (name, index) = (constant(&field.name), number(index));
            quote! {
                #docs
                #visibility const #name: #runtime::Field<Self> = #runtime::__private::field(#index);
                #keys
            }
        });
        quote!(#allow impl #rust { #(#constants)* })
    }

    /// `Player::ITEMS_KEYS`, if the field is a map or a set.
    fn keys_constant(
        &self,
        field: &Field,
        index: u32,
        visibility: &TokenStream,
    ) -> Option<TokenStream> {
        let (runtime, key, place) = (&self.runtime, &field.map()?.key, &field.name);
        let docs =
            docs::attributes(None, &format!("Names the keys of `{place}` in change events."));
        let (name, index) = (ident(&rust_names::keys_constant(place)), number(index));
        let (rust, codec) = (self.rust_type(key), self.codec(key, field.span));
        Some(quote! {
            #docs
            #visibility const #name: #runtime::Keys<Self, #rust> = {
                use #runtime::__private as __wire;
                __wire::keys(#index, |reader| reader.field(#place, #codec))
            };
        })
    }
}
