//! What differs between a plain message, a request and a reply.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use sendtable_schema::{Message, MessageRole, Schema, Side, Type};

use super::Emitter;
use super::names::number;

fn answer<'a>(schema: &'a Schema, request: &str) -> Option<&'a Type> {
    match &schema.message_named(request)?.role {
        MessageRole::Request { reply, .. } => Some(reply),
        _ => None,
    }
}

impl Emitter {
    /// What a message's variant holds, and its handler gets.
    pub(crate) fn payload(&self, schema: &Schema, message: &Message) -> TokenStream {
        let (runtime, declared) = (&self.runtime, self.declared_for(message));
        match &message.role {
            MessageRole::Plain => declared,
            MessageRole::Request { .. } => quote!(#runtime::Request<#declared>),
            MessageRole::Reply { request } => {
                let answer = answer(schema, request).map(|ty| self.rust_type(ty));
                quote!(#runtime::Reply<#declared, #answer>)
            }
        }
    }

    /// The message's own struct, or for a reply its request's.
    fn declared_for(&self, message: &Message) -> TokenStream {
        self.declared(match &message.role {
            MessageRole::Reply { request } => request,
            _ => &message.record.name,
        })
    }

    /// Encodes the payload `message` into `buffer`.
    pub(super) fn encode_payload(&self, schema: &Schema, message: &Message) -> TokenStream {
        let protocol = self.declared(&schema.name);
        match message.role {
            MessageRole::Plain => quote!(__wire::encode_message::<#protocol, _>(message, buffer)),
            MessageRole::Request { .. } => {
                quote!(__wire::encode_request::<#protocol, _>(message.call, &message.message, buffer))
            }
            MessageRole::Reply { .. } => {
                quote!(__wire::encode_reply::<#protocol, _>(message.call, message.result.as_ref(), buffer))
            }
        }
    }

    /// Decodes `bytes` into `Self`.
    pub(super) fn decode_payload(&self, schema: &Schema, message: &Message) -> TokenStream {
        let (protocol, declared) = (self.declared(&schema.name), self.declared_for(message));
        let decode = match message.role {
            MessageRole::Plain => quote!(decode_message),
            MessageRole::Request { .. } => quote!(decode_request),
            MessageRole::Reply { .. } => quote!(decode_reply),
        };
        quote!(__wire::#decode::<#protocol, #declared, Self>(bytes))
    }

    /// Makes a message's struct a request. `None` for any other message.
    pub(super) fn request_impls(&self, schema: &Schema, message: &Message) -> Option<TokenStream> {
        let (reply, answer) = (schema.reply_to(message)?, answer(schema, &message.record.name)?);
        let (protocol, declared) = (self.declared(&schema.name), self.declared_for(message));
        let (id, name) = (number(reply.id), &reply.record.name);
        let (rust, codec) = (self.rust_type(answer), self.codec(answer, Default::default()));
        let callers = [(Side::Client, "ClientRequest"), (Side::Server, "ServerRequest")];
        let callers = callers
            .iter()
            .filter(|it| message.from.includes(it.0))
            .map(|it| format_ident!("{}", it.1));
        Some(quote! {
            impl __wire::Exchange<#protocol> for #declared {
                type Answer = #rust;
                const REPLY_ID: u32 = #id;
                const REPLY_NAME: &'static str = #name;
                fn write_answer(answer: &Self::Answer, writer: &mut __wire::Writer<'_>) -> __wire::Step<()> {
                    writer.field(#name, #codec, answer)
                }
                fn read_answer(reader: &mut __wire::Reader<'_>) -> __wire::Step<Self::Answer> {
                    reader.field(#name, #codec)
                }
            }
            #(impl __wire::#callers<#protocol> for #declared {})*
        })
    }
}
