//! The structs, enums and aliases of a schema file.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use sendtable_schema::{Enum, Int, Record, Schema};

use super::names::{ident, number, parsed};
use super::{Emitter, Options, defaults, docs};
use crate::emit::common::describe;
use crate::emit::common::select::types_in_keys;

/// The extra derives that every type gets.
pub(super) fn shared_derives(schema: &Schema, options: &Options) -> Vec<String> {
    let from_options = options.derives.iter().map(|path| path.to_token_stream().to_string());
    schema.derives.iter().cloned().chain(from_options).collect()
}

/// A derive's path, or only its name if it is the standard library's.
fn short_path(path: &str) -> Vec<&str> {
    let segments: Vec<_> = path.split("::").map(str::trim).filter(|s| !s.is_empty()).collect();
    match segments.as_slice() {
        ["std" | "core", .., name] => vec![*name],
        _ => segments,
    }
}

pub(crate) fn is_default(path: &str) -> bool {
    short_path(path) == ["Default"]
}

fn wants_default(shared: &[String], own: &[String]) -> bool {
    shared.iter().chain(own).any(|path| is_default(path))
}

/// The derive attribute, in which each trait stands once however it is spelled. `Default` is left
/// to [`defaults`].
pub(super) fn derive(ours: &[&str], shared: &[String], own: &[String]) -> TokenStream {
    let extra = shared.iter().chain(own).map(String::as_str).filter(|path| !is_default(path));
    let mut seen = Vec::new();
    let mut paths = Vec::new();
    for path in ["Clone", "Debug", "PartialEq"].iter().chain(ours).copied().chain(extra) {
        let name = short_path(path);
        if !seen.contains(&name) {
            seen.push(name);
            paths.push(parsed(path));
        }
    }
    quote!(#[derive(#(#paths),*)])
}

/// What a type needs in order to be part of a map's key.
fn key_derives(name: &str, keys: &HashSet<&str>) -> &'static [&'static str] {
    if keys.contains(name) { &["Eq", "Hash", "PartialOrd", "Ord"] } else { &[] }
}

/// The smallest integer type that holds every variant's value.
fn repr(choice: &Enum) -> TokenStream {
    let signed = choice.variants.iter().any(|variant| variant.value < 0);
    let holds = |&declared_bits: &u8| {
        let (min, max) = Int { signed, declared_bits, bounds: None }.range();
        choice.variants.iter().all(|variant| (min..=max).contains(&variant.value))
    };
    let bits = [8, 16, 32].into_iter().find(holds).unwrap_or(64);
    parsed(&format!("{}{bits}", if signed { 'i' } else { 'u' }))
}

impl Emitter {
    pub(super) fn type_definitions(&self, schema: &Schema, derives: &[String]) -> TokenStream {
        let (mut items, keys) = (TokenStream::new(), types_in_keys(schema));
        let is_own = |name: &str| !self.shared.contains(name);
        let mut define = |record: &Record, docs| match record.is_flags {
            _ if !is_own(&record.name) => {}
            true => items.extend(self.flags_definition(record, derives)),
            false => items.extend(self.struct_definition(
                record,
                &docs,
                key_derives(&record.name, &keys),
                derives,
            )),
        };
        for message in &schema.messages {
            let Some(record) = message.declared() else { continue };
            define(
                record,
                docs::attributes(record.doc.as_deref(), &describe::route(schema, message)),
            );
        }
        for (records, role) in [
            (schema.entities.as_slice(), "An entity, which the server replicates to its clients."),
            (schema.input.as_slice(), "The command that a client sends once a tick."),
            (schema.structs.as_slice(), "A struct of the schema."),
        ] {
            for record in records {
                define(record, docs::attributes_or(record.doc.as_deref(), role));
            }
        }
        items.extend(
            schema.entities.iter().map(|entity| self.field_constants(entity, &quote!(pub))),
        );
        let enums = schema.enums.iter().filter(|it| is_own(&it.name));
        items.extend(
            enums.map(|it| self.enum_definition(it, key_derives(&it.name, &keys), derives)),
        );
        items.extend(schema.aliases.iter().filter(|it| is_own(&it.name)).map(|alias| {
            let docs = docs::attributes(alias.doc.as_deref(), &describe::limits(&alias.ty));
            let (name, rust, allow) =
                (ident(&alias.name), self.rust_type(&alias.ty), self.allow_lints());
            quote!(#docs #allow pub type #name = #rust;)
        }));
        items
    }

    fn struct_definition(
        &self,
        record: &Record,
        docs: &TokenStream,
        ours: &[&str],
        derives: &[String],
    ) -> TokenStream {
        let (name, derive) = (ident(&record.name), derive(ours, derives, &record.derives));
        let (allow, fields) = (self.allow_lints(), self.field_definitions(record, &quote!(pub)));
        let body = fields.unwrap_or_else(|| quote!(;));
        let default =
            wants_default(derives, &record.derives).then(|| defaults::for_struct(record, &allow));
        quote!(#docs #derive #allow pub struct #name #body #default)
    }

    fn enum_definition(&self, choice: &Enum, ours: &[&str], derives: &[String]) -> TokenStream {
        let plain: &[&str] = if choice.is_plain() { &["Copy", "Eq", "Hash"] } else { &[] };
        let derive = derive(&[plain, ours].concat(), derives, &choice.derives);
        let docs = docs::attributes_or(choice.doc.as_deref(), "An enum of the schema.");
        let (name, allow) = (ident(&choice.name), self.allow_lints());

        let default =
            wants_default(derives, &choice.derives).then(|| defaults::for_enum(choice, &allow));
        let repr = choice.has_values().then(|| repr(choice));
        let variants = choice.variants.iter().enumerate().map(|(index, variant)| {
            let record = &variant.record;
            let docs = docs::attributes_or(record.doc.as_deref(), &format!("Variant {index}."));
            let (name, fields) = (ident(&record.name), self.field_definitions(record, &quote!()));
            let value = repr.iter().map(|_| number(variant.value));
            quote!(#docs #name #fields #(= #value)*)
        });
        let from_value =
            repr.as_ref().filter(|_| choice.is_plain()).map(|it| self.try_from_value(choice, it));
        let repr = repr.iter();
        quote!(#docs #derive #allow #(#[repr(#repr)])* pub enum #name { #(#variants),* } #default #from_value)
    }

    /// The way back from `as`. A number that no variant has is its own error.
    fn try_from_value(&self, choice: &Enum, repr: &TokenStream) -> TokenStream {
        let (name, allow) = (ident(&choice.name), self.allow_lints());
        let values = choice.variants.iter().map(|it| number(it.value));
        let variants = choice.variants.iter().map(|it| ident(&it.record.name));
        quote! {
            #allow
            #[allow(unreachable_patterns)]
            impl ::core::convert::TryFrom<#repr> for #name {
                type Error = #repr;
                fn try_from(value: #repr) -> ::core::result::Result<Self, #repr> {
                    match value {
                        #(#values => ::core::result::Result::Ok(Self::#variants),)*
                        _ => ::core::result::Result::Err(value),
                    }
                }
            }
        }
    }

    fn field_definitions(&self, record: &Record, visibility: &TokenStream) -> Option<TokenStream> {
        let fields = record.fields.iter().map(|field| {
            let docs = docs::attributes(field.doc.as_deref(), &describe::field(field));
            let (name, rust) = (ident(&field.name), self.rust_type(&field.ty));
            quote!(#docs #visibility #name: #rust)
        });
        (!record.fields.is_empty()).then(|| quote!({ #(#fields),* }))
    }
}
