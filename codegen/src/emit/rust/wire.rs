//! `impl Wire`: one line a field to write it, to read it and to blend it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use sendtable_schema::tree::Span;
use sendtable_schema::{Category, Enum, Field, Message, Record, Schema};
use syn::spanned::Spanned;

use super::Emitter;
use super::names::number;
use crate::emit::common::select::types_in_entities;

/// What an `impl Wire` holds besides its codec.
pub(crate) struct ImplExtras {
    /// Whether an entity may hold the type, and so may need to blend it.
    pub blends: bool,
    /// Further items.
    pub items: TokenStream,
}

/// The parts of a codec for one struct or variant.
struct FieldsCode {
    pattern: TokenStream,
    next_pattern: TokenStream,
    writes: TokenStream,
    reads: TokenStream,
    blends: TokenStream,
}

/// The bodies of the methods of an `impl Wire`.
pub(super) struct Methods {
    pub write: TokenStream,
    pub read: TokenStream,
    pub blend: TokenStream,
}

/// How generated code reaches the fields of a record.
#[derive(Clone, Copy)]
enum Access {
    /// Through `self` and `next`, as in a struct.
    Members,
    /// Through the locals that a pattern binds, as in a variant.
    Locals,
}

impl Emitter {
    /// The codecs of everything that a schema file declares.
    pub(super) fn wire_impls(&self, schema: &Schema) -> TokenStream {
        let in_entities = types_in_entities(schema);
        // Another schema may share the types of an included file, and have them in its entities.
        let extras = |name: &str, span: Span| ImplExtras {
            blends: span.file > 0 || in_entities.contains(name),
            items: quote!(),
        };

        let messages = schema.messages.iter().filter_map(Message::declared);
        let records = messages.chain(&schema.entities).chain(&schema.input).chain(&schema.structs);
        let records = records.filter(|it| !self.shared.contains(&it.name));
        let structs = records.map(|it| self.struct_impl(it, &extras(&it.name, it.span)));
        let enums = schema.enums.iter().filter(|it| !self.shared.contains(&it.name));
        structs.chain(enums.map(|it| self.enum_impl(it, &extras(&it.name, it.span)))).collect()
    }

    pub(crate) fn struct_impl(&self, record: &Record, extras: &ImplExtras) -> TokenStream {
        if record.is_flags {
            return self.flags_impl(record, extras);
        }
        let FieldsCode { writes, reads, blends, .. } =
            self.fields(&record.name, record, Access::Members);
        let write = quote!(#writes __wire::Ok(()));
        let read = quote!(__wire::Ok(Self { #reads }));
        self.wire_impl(
            &record.name,
            &self.size(&record.fields),
            Methods { write, read, blend: blends },
            extras,
        )
    }

    pub(crate) fn enum_impl(&self, choice: &Enum, extras: &ImplExtras) -> TokenStream {
        let bits = number(choice.bits);
        let has_fields = choice.variants.iter().any(|variant| !variant.record.fields.is_empty());
        let [mut write, mut read, mut blend] = [quote!(), quote!(), quote!()];
        for (index, variant) in (0_u32..).zip(&choice.variants) {
            let (record, index) = (&variant.record, number(index));
            let name = self.member(&record.name, record.span);
            let place = format!("{}.{}", choice.name, record.name);
            let FieldsCode { pattern, next_pattern, writes, reads, blends } =
                self.fields(&place, record, Access::Locals);
            write.extend(if has_fields {
                quote!(Self::#name { #pattern } => { writer.put(#index, #bits); #writes writer.settle(); })
            } else {
                quote!(Self::#name { .. } => #index,)
            });
            read.extend(quote!(#index => Self::#name { #reads },));
            if !blends.is_empty() {
                blend.extend(
                    quote!((Self::#name { #pattern }, Self::#name { #next_pattern }) => { #blends }),
                );
            }
        }

        let read = quote! {
            match reader.take(#bits) { #read _ => return __wire::Err(__wire::Invalid::UnknownVariant) }
        };
        let (write, read, size) = if has_fields {
            let variants = choice.variants.iter().map(|it| self.size(&it.record.fields));
            (
                quote!(match self { #write } __wire::Ok(())),
                quote!(let value = #read; reader.settle(); __wire::Ok(value)),
                quote!(__wire::Extent::choice(#bits, &[#(#variants),*])),
            )
        } else {
            (
                quote!(writer.put(match self { #write }, #bits); __wire::Ok(())),
                quote!(__wire::Ok(#read)),
                quote!(__wire::Extent::new(#bits, #bits)),
            )
        };
        if !blend.is_empty() {
            blend = quote!(match (self, next) { #blend _ => {} });
        }
        self.wire_impl(&choice.name, &size, Methods { write, read, blend }, extras)
    }

    pub(super) fn wire_impl(
        &self,
        name: &str,
        size: &TokenStream,
        Methods { write, read, blend }: Methods,
        extras: &ImplExtras,
    ) -> TokenStream {
        let (rust, items) = (self.declared(name), &extras.items);
        let inline = quote!(#[cfg_attr(not(debug_assertions), inline(always))]);
        let blend = (extras.blends && !blend.is_empty())
            .then(|| quote!(fn blend_fields(&mut self, next: &Self, t: f32, all: bool) { #blend }));
        quote! {
            impl __wire::Wire for #rust {
                const WIRE_NAME: &'static str = #name;
                const WIRE_EXTENT: __wire::Extent = #size;
                #items
                #inline
                fn write_fields(&self, writer: &mut __wire::Writer<'_>) -> __wire::Step<()> { #write }
                #inline
                fn read_fields(reader: &mut __wire::Reader<'_>) -> __wire::Step<Self> { #read }
                #blend
            }
        }
    }

    fn fields(&self, parent: &str, record: &Record, access: Access) -> FieldsCode {
        let [mut pattern, mut next_pattern, mut writes, mut reads, mut blends] =
            [const { Vec::new() }; 5];
        for (index, field) in record.fields.iter().enumerate() {
            let member = self.member(&field.name, field.span);
            let (value_local, next_local) =
                (format_ident!("value{index}"), format_ident!("next{index}"));
            let (shared, mutable, next) = match access {
                Access::Members if self.hints.is_packed => (
                    quote!(&{ self.#member }),
                    quote!(&mut #value_local),
                    quote!(&{ next.#member }),
                ),
                Access::Members => {
                    (quote!(&self.#member), quote!(&mut self.#member), quote!(&next.#member))
                }
                Access::Locals => (quote!(#value_local), quote!(#value_local), quote!(#next_local)),
            };
            let (place, codec) =
                (format!("{parent}.{}", field.name), self.codec(&field.ty, field.span));
            pattern.push(quote!(#member: #value_local,));
            next_pattern.push(quote!(#member: #next_local,));
            writes.push(quote!(writer.field(#place, #codec, #shared)?;));
            reads.push(quote!(#member: reader.field(#place, #codec)?,));
            let blend = blend(field, &codec, &mutable, &next);
            blends.push(if self.hints.is_packed && !blend.is_empty() {
                quote!(let mut #value_local = self.#member; #blend self.#member = #value_local;)
            } else {
                blend
            });
        }
        for member in self.hints.skipped.get(&record.span).into_iter().flatten() {
            pattern.push(quote!(#member: _,));
            next_pattern.push(quote!(#member: _,));
            reads.push(
                quote_spanned!(member.span()=> #member: ::core::default::Default::default(),),
            );
        }
        let [pattern, next_pattern, writes, reads, blends] =
            [pattern, next_pattern, writes, reads, blends].map(TokenStream::from_iter);
        FieldsCode { pattern, next_pattern, writes, reads, blends }
    }
}

fn blend(
    field: &Field,
    codec: &TokenStream,
    value: &TokenStream,
    next: &TokenStream,
) -> TokenStream {
    let call = |all| quote!(__wire::FieldCodec::blend(#codec, #value, #next, t, #all););
    match field.ty.innermost().kind.category() {
        _ if field.interpolate => call(quote!(true)),
        Category::Declared => call(quote!(all)),
        Category::Number => {
            let call = call(quote!(true));
            quote!(if all { #call })
        }
        Category::Int128
        | Category::Bool
        | Category::Tick
        | Category::Blob
        | Category::Handle
        | Category::Wrapper => {
            quote!()
        }
    }
}
