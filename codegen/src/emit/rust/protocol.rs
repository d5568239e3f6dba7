//! The protocol's marker, its two message enums and its two handler traits.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use sendtable_schema::{Message, MessageRole, Schema, Side, rust_names};

use super::names::{handler, ident, number};
use super::{Emitter, docs};
use crate::emit::common::describe;
use crate::emit::common::select::sent_by;

pub(crate) fn message_enum(sender: Side) -> Ident {
    ident(rust_names::message_enum(sender))
}

pub(crate) fn variant(message: &Message) -> Ident {
    ident(&message.record.name)
}

fn message_trait(side: Side) -> Ident {
    format_ident!("{}", if side == Side::Client { "ClientMessage" } else { "ServerMessage" })
}

impl Emitter {
    /// The unit structs that stand for the protocol and for its tables.
    pub(crate) fn markers(&self, schema: &Schema, visibility: &TokenStream) -> TokenStream {
        let marker = |name: &str, doc: Option<&str>, ours: String| {
            let (name, docs, allow) =
                (self.declared(name), docs::attributes(doc, &ours), self.allow_lints());
            quote! {
                #docs
                #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
                #allow
                #visibility struct #name;
            }
        };
        let about =
            format!("Version {} of the protocol, for `Server` and `Client`.", schema.version);
        let mut items = marker(&schema.name, schema.doc.as_deref(), about);
        items.extend(schema.tables.iter().map(|table| {
            let about = if self.hints.constants.contains_key(&table.span) {
                "A table of strings.".into()
            } else {
                format!("A table of up to {} strings of {} bytes.", table.max, table.max_len)
            };
            marker(&table.name, table.doc.as_deref(), about)
        }));
        items
    }

    /// `FromClient` and `FromServer`.
    pub(crate) fn direction_enums(
        &self,
        schema: &Schema,
        visibility: &TokenStream,
        derive: &TokenStream,
    ) -> TokenStream {
        let enums = [Side::Client, Side::Server].map(|side| {
            let variants = sent_by(schema, side).map(|message| {
                let docs = docs::attributes(None, &describe::route(schema, message));
                let (name, rust) = (variant(message), self.payload(schema, message));
                quote!(#docs #name(#rust))
            });
            let docs =
                docs::attributes(None, &format!("Any message that a {} sends.", side.name()));
            let (name, allow) = (message_enum(side), self.allow_lints());
            quote!(#docs #derive #allow #visibility enum #name { #(#variants),* })
        });
        enums.into_iter().collect()
    }

    /// `ServerHandler` and `ClientHandler`.
    pub(crate) fn handlers(&self, schema: &Schema, visibility: &TokenStream) -> TokenStream {
        let (runtime, protocol) = (&self.runtime, self.declared(&schema.name));
        let traits = [Side::Client, Side::Server].map(|sender| {
            let (receiver, name, hooks, context) = match sender {
                Side::Client => (
                    "server",
                    ident(rust_names::handler_trait(Side::Server)),
                    quote!(__server_hooks),
                    quote!(server: &mut #runtime::Server<#protocol>, peer: #runtime::PeerId),
                ),
                Side::Server => (
                    "client",
                    ident(rust_names::handler_trait(Side::Client)),
                    quote!(__client_hooks),
                    quote!(client: &mut #runtime::Client<#protocol>),
                ),
            };
            let methods = sent_by(schema, sender).map(|message| {
                let name = &message.record.name;
                let docs = docs::attributes(None, &format!("Handles one `{name}`."));
                let (method, rust) = (handler(name), self.payload(schema, message));
                quote!(#docs fn #method(&mut self, #context, message: #rust);)
            });
            let routes = sent_by(schema, sender).map(|message| {
                let (variant, method) = (variant(message), handler(&message.record.name));
                quote!(#variant => #method)
            });
            let about = format!("What a {receiver} does with each message. `dispatch` calls it.");
            let (docs, allow, messages) =
                (docs::attributes(None, &about), self.allow_lints(), message_enum(sender));
            quote! {
                #docs
                #allow
                #visibility trait #name {
                    #(#methods)*
                    #runtime::#hooks!(#protocol, #messages { #(#routes),* });
                }
            }
        });
        traits.into_iter().collect()
    }

    /// Ties every declaration to the protocol. `embedded` is from [`super::embed`].
    pub(crate) fn protocol_impls(&self, schema: &Schema, embedded: &TokenStream) -> TokenStream {
        let (name, protocol) = (&schema.name, self.declared(&schema.name));
        let version = number(schema.version);
        let max_entities = self.limit(schema.span, "max_entities", schema.max_entities);
        let mut impls = quote! {
            impl __wire::Protocol for #protocol {
                type FromClient = FromClient;
                type FromServer = FromServer;
                const NAME: &'static str = #name;
                const VERSION: u32 = #version;
                const MAX_ENTITIES: u32 = #max_entities;
                #embedded
            }
        };
        let declared = schema.messages.iter().filter(|it| it.declared().is_some());
        impls.extend(declared.map(|message| {
            let (rust, id) = (self.declared(&message.record.name), number(message.id));
            let (id_bits, request) = (number(schema.id_bits), self.request_impls(schema, message));
            let max_size = match self.hints.option(message.record.span, "max_size") {
                Some(constant) => Some(quote!((#constant) as u64)),
                None => message.max_size.map(|size| number(size).into_token_stream()),
            };
            let max_size = max_size.into_iter();
            quote! {
                impl __wire::Message<#protocol> for #rust {
                    const ID: u32 = #id;
                    const ID_BITS: u32 = #id_bits;
                    #(const MAX_SIZE: u64 = #max_size;)*
                }
                #request
            }
        }));
        impls.extend([Side::Client, Side::Server].map(|side| self.direction_impls(schema, side)));
        impls.extend(self.role_impls(schema));
        impls
    }

    fn direction_impls(&self, schema: &Schema, side: Side) -> TokenStream {
        let (protocol, id_bits) = (self.declared(&schema.name), number(schema.id_bits));
        let (name, sendable) = (message_enum(side), message_trait(side));
        let (place, messages) = (name.to_string(), sent_by(schema, side));
        let variants: Vec<_> = messages.clone().map(variant).collect();
        let payloads: Vec<_> = messages.clone().map(|it| self.payload(schema, it)).collect();
        let encodes = messages.clone().map(|it| self.encode_payload(schema, it));
        let decodes = messages.clone().map(|it| self.decode_payload(schema, it));
        let plain = messages.clone().filter(|it| matches!(it.role, MessageRole::Plain));
        let plain = plain.map(|it| self.declared(&it.record.name));
        let ids = messages.map(|message| number(message.id));
        let parameters = quote!((&self, buffer: &mut __wire::Vec<u8>) -> __wire::Encoded);
        quote! {
            impl __wire::Codec for #name {
                #[inline]
                fn encode #parameters {
                    match *self {
                        #(Self::#variants(ref message) => { #encodes })*
                    }
                }
                #[inline]
                fn decode(bytes: &[u8]) -> __wire::Decoded<Self> {
                    match __wire::message_id(bytes, #id_bits) {
                        #(#ids => #decodes,)*
                        _ => __wire::Err(__wire::unknown_message(#place, bytes, #id_bits)),
                    }
                }
            }
            impl __wire::#sendable<#protocol> for #name {
                #[inline]
                fn encode_message #parameters {
                    __wire::Codec::encode(self, buffer)
                }
            }
            #(
                impl __wire::#sendable<#protocol> for #plain {
                    #[inline]
                    fn encode_message #parameters {
                        __wire::encode_message::<#protocol, _>(self, buffer)
                    }
                }
                )*
            #(
                impl __wire::From<#payloads> for #name {
                    #[inline]
                    fn from(message: #payloads) -> Self {
                        Self::#variants(message)
                    }
                }
            )*
        }
    }
}
