//! Flags: a struct around an integer, with a constant for each bit.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use sendtable_schema::bits::mask;
use sendtable_schema::{Record, rust_names};

use super::names::{ident, number, parsed};
use super::wire::Methods;
use super::{Emitter, ImplExtras, docs, types};

impl Emitter {
    pub(super) fn flags_definition(&self, flags: &Record, derives: &[String]) -> TokenStream {
        let (name, allow) = (ident(&flags.name), self.allow_lints());
        let docs = docs::attributes_or(flags.doc.as_deref(), "Flags of the schema.");
        let ours = ["Copy", "Eq", "Hash", "PartialOrd", "Ord"];
        let derive = types::derive(&ours, derives, &flags.derives);
        let int = parsed(&format!("u{}", flags.fields.len().next_power_of_two().max(8)));
        let members = self.flags_members(flags, &name, &int);
        quote! {
            #docs #derive #allow
            pub struct #name(#int);
            #members
            impl ::core::default::Default for #name {
                fn default() -> Self {
                    Self::empty()
                }
            }
        }
    }

    /// The constants, methods and operators of `struct name(int)`.
    pub(crate) fn flags_members(
        &self,
        flags: &Record,
        name: &syn::Ident,
        int: &impl ToTokens,
    ) -> TokenStream {
        let (allow, runtime) = (self.allow_lints(), &self.runtime);
        let all = number(mask(flags.fields.len() as u8));
        let constants = (0_u32..).zip(&flags.fields).map(|(bit, flag)| {
            let docs = docs::attributes_or(flag.doc.as_deref(), &format!("Bit {bit}."));
            let (name, bit) = (ident(&rust_names::flag(&flag.name)), number(bit));
            quote!(#docs pub const #name: Self = Self(1 << #bit);)
        });
        quote! {
            #allow
            impl #name { #(#constants)* }
            #runtime::__flags!(#name(#int), #all);
        }
    }

    /// A bit beyond the last name is an error.
    pub(crate) fn flags_impl(&self, flags: &Record, extras: &ImplExtras) -> TokenStream {
        let (name, bits) = (&flags.name, flags.fields.len() as u8);
        let (all, bits) = (number(mask(bits)), number(bits));
        let codec = quote!(__wire::Int::between(0, #all, false));
        let methods = Methods {
            write: quote!(writer.field(#name, #codec, &self.0)),
            read: quote!(reader.field(#name, #codec).map(Self)),
            blend: TokenStream::new(),
        };
        self.wire_impl(name, &quote!(__wire::Extent::new(#bits, #bits)), methods, extras)
    }
}
