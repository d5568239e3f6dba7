//! The structs, enums and aliases of a schema file.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use sendtable_schema::{Enum, Record, Schema};

use super::names::{allow_lints, ident, parsed};
use super::{Emitter, Options, defaults, docs};
use crate::emit::common::describe;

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

impl Emitter {
    pub(super) fn type_definitions(&self, schema: &Schema, derives: &[String]) -> TokenStream {
        let mut items = TokenStream::new();
        let mut define = |record: &Record, docs| {
            items.extend(self.struct_definition(record, &docs, derives));
        };
        for message in &schema.messages {
            let record = &message.record;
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
        items.extend(schema.enums.iter().map(|choice| self.enum_definition(choice, derives)));
        items.extend(schema.aliases.iter().map(|alias| {
            let docs = docs::attributes(alias.doc.as_deref(), &describe::limits(&alias.ty));
            let (name, rust, allow) =
                (ident(&alias.name), self.rust_type(&alias.ty), allow_lints());
            quote!(#docs #allow pub type #name = #rust;)
        }));
        items
    }

    fn struct_definition(
        &self,
        record: &Record,
        docs: &TokenStream,
        derives: &[String],
    ) -> TokenStream {
        let (name, derive) = (ident(&record.name), derive(&[], derives, &record.derives));
        let (allow, fields) = (allow_lints(), self.field_definitions(record, &quote!(pub)));
        let body = fields.unwrap_or_else(|| quote!(;));
        let default = wants_default(derives, &record.derives).then(|| defaults::for_struct(record));
        quote!(#docs #derive #allow pub struct #name #body #default)
    }

    fn enum_definition(&self, choice: &Enum, derives: &[String]) -> TokenStream {
        let is_plain = choice.variants.iter().all(|variant| variant.record.fields.is_empty());
        let ours: &[&str] = if is_plain { &["Copy", "Eq", "Hash"] } else { &[] };
        let (name, derive) = (ident(&choice.name), derive(ours, derives, &choice.derives));
        let docs = docs::attributes_or(choice.doc.as_deref(), "An enum of the schema.");

        let default = wants_default(derives, &choice.derives).then(|| defaults::for_enum(choice));
        let variants = choice.variants.iter().enumerate().map(|(index, variant)| {
            let record = &variant.record;
            let docs = docs::attributes_or(record.doc.as_deref(), &format!("Variant {index}."));
            let (name, fields) = (ident(&record.name), self.field_definitions(record, &quote!()));
            quote!(#docs #name #fields)
        });
        let allow = allow_lints();
        quote!(#docs #derive #allow pub enum #name { #(#variants),* } #default)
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
