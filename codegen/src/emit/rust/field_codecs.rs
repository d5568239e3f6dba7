//! A model type's Rust type, and the field codec of the runtime that reads and writes it.

use proc_macro2::{Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use sendtable_schema::{Float, Int, Kind, RustType, Type};
use syn::spanned::Spanned;

use super::Emitter;
use super::names::{number, parsed};

impl Emitter {
    /// The type of a field.
    pub(super) fn rust_type(&self, ty: &Type) -> TokenStream {
        let runtime = &self.runtime;
        if let Some(rust) = &ty.rust {
            return self.user_source(&rust.path);
        }
        if let Some(alias) = ty.alias.as_ref().filter(|_| self.names_aliases) {
            return self.declared(&alias.name);
        }
        if let Some(alias) = &ty.alias {
            return self.rust_type(&alias.ty);
        }
        match &ty.kind {
            Kind::Bool => quote!(bool),
            Kind::Int(int) => integer_type(*int),
            Kind::Varint => quote!(u64),
            Kind::Svarint => quote!(i64),
            Kind::Float(float) => float_type(*float),
            Kind::Angle { .. } => quote!(f32),
            Kind::Vector { len, .. } => array_type(quote!(f32), (*len).into()),
            Kind::Quat { .. } => quote!([f32; 4]),
            Kind::Normal { .. } => quote!([f32; 3]),
            Kind::String { .. } | Kind::CString { .. } => quote!(#runtime::__private::String),
            Kind::Bytes { .. } => quote!(#runtime::__private::Vec<u8>),
            Kind::Bits { .. } => quote!(#runtime::BitVec),
            Kind::Struct(record) => self.declared(&record.name),
            Kind::Enum(choice) => self.declared(&choice.name),
            Kind::Array { item, len } => array_type(self.rust_type(item), *len),
            Kind::List { item, .. } => {
                let item = self.rust_type(item);
                quote!(#runtime::__private::Vec<#item>)
            }
            Kind::Optional(item) => {
                let item = self.rust_type(item);
                quote!(::core::option::Option<#item>)
            }
            Kind::Ref { entity: None, .. } => quote!(#runtime::EntityId),
            Kind::Ref { entity: Some(entity), .. } => {
                let entity = self.declared(entity);
                quote!(#runtime::Id<#entity>)
            }
            Kind::Entry { table, .. } => {
                let table = self.declared(table);
                quote!(#runtime::Entry<#table>)
            }
            Kind::Tick => quote!(#runtime::Tick),
        }
    }

    /// An expression for the codec of `ty`. `clamp` says whether a type around it clamps.
    pub(super) fn codec(&self, ty: &Type, clamp: bool) -> TokenStream {
        let clamp = clamp || ty.clamp;
        let Some(rust) = rust_of(ty) else { return self.wire_codec(&ty.kind, clamp) };
        let user = self.user_source(&rust.path);
        if let Some(with) = &rust.with {
            let (codec, with) = (self.wire_codec(&ty.kind, clamp), self.user_source(with));
            let [to_wire, from_wire] = ["to_wire", "from_wire"]
                .map(|name| format_ident!("{name}", span = with.span()))
                .map(|name| quote_spanned!(with.span()=> #with::#name));
            let codec = located(codec, user.span());
            return quote_spanned!(with.span()=> __wire::with::<#user, _, _>(#codec, #to_wire, #from_wire));
        }
        match ty.kind {
            Kind::Int(int) if holds(&user.to_string(), int) => integer_codec(int, &user, clamp),
            _ => {
                let codec = located(self.wire_codec(&ty.kind, clamp), user.span());
                quote_spanned!(user.span()=> __wire::converted::<#user, _>(#codec))
            }
        }
    }

    fn wire_codec(&self, kind: &Kind, clamp: bool) -> TokenStream {
        let marker = |codec: &str, name: &str| {
            let target = self.declared(name);
            let codec = Ident::new(codec, target.span());
            quote_spanned!(target.span()=> __wire::#codec::<#target>())
        };
        let limited = |codec: &str, max: u32| {
            let (codec, max) = (format_ident!("{codec}"), number(max));
            quote!(__wire::#codec::new(#max, #clamp))
        };
        let sized = |codec: &str, bits: u8| {
            let (codec, bits) = (format_ident!("{codec}"), number(bits));
            quote!(__wire::#codec(#bits))
        };
        match kind {
            Kind::Bool => quote!(__wire::Bool),
            Kind::Int(int) => integer_codec(*int, &integer_type(*int), clamp),
            Kind::Varint => quote!(__wire::Varint),
            Kind::Svarint => quote!(__wire::Svarint),
            Kind::Float(float) => float_codec(*float, clamp),
            Kind::Angle { bits } => sized("Angle", *bits),
            Kind::Vector { len, component } => {
                let (len, component) = (number(*len), float_codec(*component, clamp));
                quote!(__wire::ScalarArray::<_, #len>(#component))
            }
            Kind::Quat { bits } => sized("Quat", *bits),
            Kind::Normal { bits } => sized("Normal", *bits),
            Kind::String { max } => limited("Text", *max),
            Kind::Bytes { max } => limited("Bytes", *max),
            Kind::CString { max } => limited("CText", *max),
            Kind::Bits { max, varint_prefix } => {
                let max = number(*max);
                quote!(__wire::Bits::new(#max, #varint_prefix, #clamp))
            }
            Kind::Struct(record) => marker("nested", &record.name),
            Kind::Enum(choice) => marker("nested", &choice.name),
            Kind::Array { item, len } => self.array_codec(item, *len, clamp),
            Kind::List { item, max } => {
                let (item, max) = (self.codec(item, clamp), number(*max));
                quote!(__wire::List::new(#item, #max, #clamp))
            }
            Kind::Optional(item) => {
                let item = self.codec(item, clamp);
                quote!(__wire::Optional(#item))
            }
            Kind::Ref { entity: None, .. } => quote!(__wire::AnyRef),
            Kind::Ref { entity: Some(entity), .. } => marker("ref_to", entity),
            Kind::Entry { table, .. } => marker("entry_of", table),
            Kind::Tick => quote!(__wire::Ticks),
        }
    }

    fn array_codec(&self, item: &Type, len: u32, clamp: bool) -> TokenStream {
        let (codec, len) = (self.codec(item, clamp), number(len));
        match item.kind {
            _ if rust_of(item).is_some() => quote!(__wire::Array::<_, #len>(#codec)),
            Kind::Int(int) if int.declared_bits == 8 && int.range() == (0, 255) => {
                quote!(__wire::ByteArray::<#len>)
            }
            Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Angle { .. } => {
                quote!(__wire::ScalarArray::<_, #len>(#codec))
            }
            _ => quote!(__wire::Array::<_, #len>(#codec)),
        }
    }
}

/// The user's type for `ty`: its own, or else that of the alias it is written as.
pub(super) fn rust_of(ty: &Type) -> Option<&RustType> {
    ty.rust.as_ref().or_else(|| rust_of(&ty.alias.as_ref()?.ty))
}

/// The same tokens, but the compiler reports their mistakes at `place`.
fn located(tokens: TokenStream, place: Span) -> TokenStream {
    let locate = |mut token: TokenTree| {
        let span = token.span().located_at(place);
        if let TokenTree::Group(group) = &mut token {
            *group = Group::new(group.delimiter(), located(group.stream(), place));
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(locate).collect()
}

fn array_type(item: TokenStream, len: u32) -> TokenStream {
    let len = number(len);
    quote!([#item; #len])
}

fn integer_type(int: Int) -> TokenStream {
    let sign = if int.signed { 'i' } else { 'u' };
    parsed(&format!("{sign}{}", int.declared_bits.next_power_of_two().max(8)))
}

/// Whether `rust` is a primitive integer that holds every value of `int` on every target. Such a
/// type needs no `From`, which narrowing conversions lack.
fn holds(rust: &str, int: Int) -> bool {
    let declared_bits = match rust.get(1..) {
        Some("8") => 8,
        Some("16") => 16,
        Some("32" | "size") => 32,
        Some("64") => 64,
        _ => return false,
    };
    let (min, max) = Int { signed: rust.starts_with('i'), declared_bits, bounds: None }.range();
    rust.starts_with(['i', 'u']) && min <= int.range().0 && int.range().1 <= max
}

fn integer_codec(int: Int, rust: &TokenStream, clamp: bool) -> TokenStream {
    if int.is_twos_complement() {
        let bits = number(int.bits());
        quote!(__wire::Int::<#rust>::signed(#bits, #clamp))
    } else {
        let (min, max) = (number(int.range().0), number(int.range().1));
        quote!(__wire::Int::<#rust>::between(#min, #max, #clamp))
    }
}

fn float_type(float: Float) -> TokenStream {
    if float.double { quote!(f64) } else { quote!(f32) }
}

fn float_codec(float: Float, clamp: bool) -> TokenStream {
    let (rust, allow_nan) = (float_type(float), float.allow_nan);
    let Some(grid) = float.grid else { return quote!(__wire::Raw::<#rust>::new(#allow_nan)) };
    let [min, max, step] = [grid.min, grid.max, grid.step].map(Literal::f64_unsuffixed);
    quote!(__wire::Stepped::<#rust>::new(#min, #max, #step, #clamp))
}
