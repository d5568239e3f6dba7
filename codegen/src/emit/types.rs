//! The structs, enums and aliases of a schema file.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use sendtable_schema::{Enum, Message, Record, Schema, Sender};

use super::names::{allow_lints, ident, parsed};
use super::{Options, Scope, docs};

/// The extra derives that every type gets.
pub(super) fn shared_derives(schema: &Schema, options: &Options) -> Vec<String> {
    let from_options = options.derives.iter().map(|path| path.to_token_stream().to_string());
    schema.derives.iter().cloned().chain(from_options).collect()
}

/// The derive attribute, in which each trait stands once however it is spelled.
pub(super) fn derive(ours: &[&str], shared: &[String], own: &[String]) -> TokenStream {
    let extra = shared.iter().chain(own).map(String::as_str);
    let mut seen = Vec::new();
    let mut paths = Vec::new();
    for path in ["Clone", "Debug", "PartialEq"].iter().chain(ours).copied().chain(extra) {
        let segments: Vec<_> = path.split("::").map(str::trim).filter(|s| !s.is_empty()).collect();
        let name = match segments.as_slice() {
            ["std" | "core", .., name] => vec![*name],
            _ => segments,
        };
        if !seen.contains(&name) {
            seen.push(name);
            paths.push(parsed(path));
        }
    }
    quote!(#[derive(#(#paths),*)])
}

/// Whether a derive is the standard `Default`, by any of its paths.
pub(super) fn is_default(path: &str) -> bool {
    path.rsplit("::").next().is_some_and(|name| name.trim() == "Default")
}

/// Who sends a message, and how.
pub(super) fn route(schema: &Schema, message: &Message) -> String {
    let sender = match message.from {
        Sender::Client => "a client",
        Sender::Server => "the server",
        Sender::Both => "either side",
    };
    let channel = &schema.channels[message.channel];
    format!("Sent by {sender} on the {} channel `{}`.", channel.delivery.name(), channel.name)
}

impl Scope {
    pub(super) fn type_definitions(&self, schema: &Schema, derives: &[String]) -> TokenStream {
        let mut items = TokenStream::new();
        let mut define = |record: &Record, docs| {
            items.extend(self.struct_definition(record, &docs, derives));
        };
        for message in &schema.messages {
            let record = &message.record;
            define(record, docs::attributes(record.doc.as_deref(), &route(schema, message)));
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
            let docs = docs::attributes(alias.doc.as_deref(), &docs::limits(&alias.ty));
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
        quote!(#docs #derive #allow pub struct #name #body)
    }

    fn enum_definition(&self, choice: &Enum, derives: &[String]) -> TokenStream {
        let is_plain = choice.variants.iter().all(|variant| variant.record.fields.is_empty());
        let ours: &[&str] = if is_plain { &["Copy", "Eq", "Hash"] } else { &[] };
        let (name, derive) = (ident(&choice.name), derive(ours, derives, &choice.derives));
        let docs = docs::attributes_or(choice.doc.as_deref(), "An enum of the schema.");

        // `Default` cannot be derived for an enum without being told which variant it is.
        let wants_default = derives.iter().chain(&choice.derives).any(|it| is_default(it));
        let default = choice.variants.iter().position(|variant| variant.record.fields.is_empty());
        let variants = choice.variants.iter().enumerate().map(|(index, variant)| {
            let record = &variant.record;
            let docs = docs::attributes_or(record.doc.as_deref(), &format!("Variant {index}."));
            let default = (wants_default && default == Some(index)).then(|| quote!(#[default]));
            let (name, fields) = (ident(&record.name), self.field_definitions(record, &quote!()));
            quote!(#docs #default #name #fields)
        });
        let allow = allow_lints();
        quote!(#docs #derive #allow pub enum #name { #(#variants),* })
    }

    fn field_definitions(&self, record: &Record, visibility: &TokenStream) -> Option<TokenStream> {
        let fields = record.fields.iter().map(|field| {
            let (docs, name) = (docs::field(field), ident(&field.name));
            let rust = self.rust_type(&field.ty);
            quote!(#docs #visibility #name: #rust)
        });
        (!record.fields.is_empty()).then(|| quote!({ #(#fields),* }))
    }
}
