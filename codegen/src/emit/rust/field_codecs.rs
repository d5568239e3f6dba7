//! A model type's Rust type, and the field codec of the runtime that reads and writes it.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use sendtable_schema::{Duration, Field, Float, Int, Kind, Map, RustType, Type, tree};
use syn::spanned::Spanned;

use super::Emitter;
use super::names::{number, parsed};

/// What a type inherits from the declaration around it.
#[derive(Clone, Copy)]
struct Context {
    /// The place of the field or the alias that gives its options.
    owner: tree::Span,
    clamp: bool,
}

impl Emitter {
    /// The type of a field.
    pub(super) fn rust_type(&self, ty: &Type) -> TokenStream {
        let runtime = &self.runtime;
        if let Some(rust) = &ty.rust {
            return self.user_source(&rust.path);
        }
        if let Some(alias) = ty.alias.as_ref().filter(|_| self.is_for_file) {
            return self.declared(&alias.name);
        }
        if let Some(alias) = &ty.alias {
            return self
                .paths
                .get(&alias.name)
                .cloned()
                .unwrap_or_else(|| self.rust_type(&alias.ty));
        }
        match &ty.kind {
            Kind::Bool => quote!(bool),
            Kind::Int(int) => integer_type(*int),
            Kind::Int128 { signed: true } => quote!(i128),
            Kind::Int128 { signed: false } => quote!(u128),
            Kind::Duration(_) => quote!(::core::time::Duration),
            Kind::Map(map) => {
                let key = self.rust_type(&map.key);
                if map.is_set {
                    return quote!(#runtime::__private::BTreeSet<#key>);
                }
                let value = self.rust_type(&map.value);
                quote!(#runtime::__private::BTreeMap<#key, #value>)
            }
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

    /// An expression for the codec of `ty`, which the field or declaration at `owner` has.
    pub(super) fn codec(&self, ty: &Type, owner: tree::Span) -> TokenStream {
        self.inner_codec(ty, Context { owner, clamp: false })
    }

    fn inner_codec(&self, ty: &Type, outer: Context) -> TokenStream {
        let context = Context { clamp: outer.clamp || ty.clamp, ..outer };
        let Some(rust) = &ty.rust else {
            return match &ty.alias {
                // The layers of `ty` carry its own `clamp`, which the context passes on.
                Some(alias) => {
                    self.inner_codec(&alias.ty, Context { owner: alias.span, ..context })
                }
                None => self.wire_codec(ty, context),
            };
        };
        let user = self.user_source(&rust.path);
        if let Some(wrapper) = self.hints.boxes.get(&rust.path) {
            let codec = self.inner_codec(&Type { rust: None, ..ty.clone() }, context);
            return quote!(__wire::#wrapper(#codec));
        }
        if let Some(with) = &rust.with {
            let (codec, with) = (self.wire_codec(ty, context), self.user_source(with));
            let [to_wire, from_wire] = ["to_wire", "from_wire"]
                .map(|name| format_ident!("{name}", span = with.span()))
                .map(|name| quote_spanned!(with.span()=> #with::#name));
            let codec = located(codec, user.span());
            return quote_spanned!(with.span()=> __wire::with::<#user, _, _>(#codec, #to_wire, #from_wire));
        }
        match ty.kind {
            Kind::Int(int) if holds(&user.to_string(), int) => {
                self.integer_codec(int, &user, context)
            }
            _ => {
                let codec = located(self.wire_codec(ty, context), user.span());
                quote_spanned!(user.span()=> __wire::converted::<#user, _>(#codec))
            }
        }
    }

    /// The codec of the declared type, whatever Rust type replaces it.
    fn wire_codec(&self, ty: &Type, context: Context) -> TokenStream {
        let Context { owner, clamp } = context;
        let marker = |codec: &str, name: &str| {
            let target = self.declared(name);
            let codec = Ident::new(codec, target.span());
            quote_spanned!(target.span()=> __wire::#codec::<#target>())
        };
        let limited = |codec: &str, max: u32| {
            let (codec, max) = (format_ident!("{codec}"), self.limit(owner, "max", max));
            quote!(__wire::#codec::new(#max, #clamp))
        };
        let sized = |codec: &str, bits: u8, range| {
            let (codec, bits) =
                (format_ident!("{codec}"), self.int_option(owner, "bits", bits, range, &quote!(_)));
            quote!(__wire::#codec(#bits))
        };
        let is_unnamed = |name: &str| self.hints.unnamed.contains(name);
        match &ty.kind {
            Kind::Bool => quote!(__wire::Bool),
            Kind::Int(int) => self.integer_codec(*int, &integer_type(*int), context),
            Kind::Int128 { signed: true } => quote!(__wire::Int128::<i128>::new()),
            Kind::Int128 { signed: false } => quote!(__wire::Int128::<u128>::new()),
            Kind::Duration(duration) => self.duration_codec(*duration, context),
            Kind::Varint => quote!(__wire::Varint),
            Kind::Svarint => quote!(__wire::Svarint),
            Kind::Float(float) => self.float_codec(*float, context),
            Kind::Angle { bits } => sized("Angle", *bits, 1..=24),
            Kind::Vector { len, component } => {
                let (len, component) = (number(*len), self.float_codec(*component, context));
                quote!(__wire::ScalarArray::<_, #len>(#component))
            }
            Kind::Quat { bits } => sized("Quat", *bits, 2..=20),
            Kind::Normal { bits } => sized("Normal", *bits, 2..=20),
            Kind::String { max } => limited("Text", *max),
            Kind::Bytes { max } => limited("Bytes", *max),
            Kind::CString { max } => limited("CText", *max),
            Kind::Bits { max, varint_prefix } => {
                let max = self.limit(owner, "max", *max);
                quote!(__wire::Bits::new(#max, #varint_prefix, #clamp))
            }
            Kind::Struct(record) if is_unnamed(&record.name) => self.tuple_codec(&record.fields),
            Kind::Struct(record) => marker("nested", &record.name),
            Kind::Enum(choice) if is_unnamed(&choice.name) => {
                let fields = choice.variants.iter().map(|variant| variant.record.fields.first());
                let sides = fields
                    .map(|it| it.map_or(quote!(__wire::Nothing), |it| self.codec(&it.ty, it.span)));
                quote!(__wire::Either(#(#sides),*))
            }
            Kind::Enum(choice) => marker("nested", &choice.name),
            Kind::Array { item, len } => self.array_codec(item, *len, context),
            Kind::List { item, max } => {
                let (item, max) =
                    (self.inner_codec(item, context), self.limit(owner, "list", *max));
                quote!(__wire::List::new(#item, #max, #clamp))
            }
            Kind::Map(map) => self.map_codec(map, context),
            Kind::Optional(item) => {
                let item = self.inner_codec(item, context);
                quote!(__wire::Optional(#item))
            }
            Kind::Ref { entity: None, .. } => quote!(__wire::AnyRef),
            Kind::Ref { entity: Some(entity), .. } => marker("ref_to", entity),
            Kind::Entry { table, .. } => marker("entry_of", table),
            Kind::Tick => quote!(__wire::Ticks),
        }
    }

    fn tuple_codec(&self, fields: &[Field]) -> TokenStream {
        let codecs = fields.iter().map(|field| self.codec(&field.ty, field.span));
        if fields.is_empty() {
            quote!(__wire::Nothing)
        } else {
            quote!(__wire::Tuple((#(#codecs,)*)))
        }
    }

    fn array_codec(&self, item: &Type, len: u32, context: Context) -> TokenStream {
        let codec = self.inner_codec(item, context);
        let len = match self.hints.option(context.owner, "array") {
            Some(constant) => quote!({ #constant }),
            None => quote::ToTokens::into_token_stream(number(len)),
        };
        let has_constants = self
            .hints
            .constants
            .contains_key(&item.alias.as_ref().map_or(context.owner, |it| it.span));
        match item.kind {
            _ if rust_of(item).is_some() => quote!(__wire::Array::<_, #len>(#codec)),
            Kind::Int(int)
                if int.declared_bits == 8 && int.range() == (0, 255) && !has_constants =>
            {
                quote!(__wire::ByteArray::<#len>)
            }
            Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Angle { .. } => {
                quote!(__wire::ScalarArray::<_, #len>(#codec))
            }
            _ => quote!(__wire::Array::<_, #len>(#codec)),
        }
    }

    /// A derive leaves the collection's type to inference, since it is the field's own.
    fn map_codec(&self, map: &Map, context: Context) -> TokenStream {
        let (key, runtime) = (self.codec(&map.key, context.owner), &self.runtime);
        let (value, collection, limit) = if map.is_set {
            (quote!(__wire::Nothing), quote!(#runtime::__private::BTreeSet<_>), "set")
        } else {
            (
                self.inner_codec(&map.value, context),
                quote!(#runtime::__private::BTreeMap<_, _>),
                "map",
            )
        };
        let collection = if self.is_for_file { collection } else { quote!(_) };
        let max = self.limit(context.owner, limit, map.max);
        quote!(__wire::Map::<_, _, #collection>::new(#key, #value, #max))
    }

    fn integer_codec(
        &self,
        int: Int,
        rust: &TokenStream,
        Context { owner, clamp }: Context,
    ) -> TokenStream {
        let has_constants =
            ["min", "max"].iter().any(|key| self.hints.option(owner, key).is_some());
        if int.is_twos_complement() && !has_constants {
            let bits = number(int.bits());
            return quote!(__wire::Int::<#rust>::signed(#bits, #clamp));
        }
        let (least, greatest) = int.range();
        let [min, max] = [("min", least), ("max", greatest)]
            .map(|(key, value)| self.int_option(owner, key, value, least..=greatest, rust));
        quote!(__wire::Int::<#rust>::between(#min, #max, #clamp))
    }

    fn float_codec(&self, float: Float, Context { owner, clamp }: Context) -> TokenStream {
        let (rust, allow_nan) = (float_type(float), float.allow_nan);
        let Some(grid) = float.grid else { return quote!(__wire::Raw::<#rust>::new(#allow_nan)) };
        let [min, max] = [("min", grid.min), ("max", grid.max)]
            .map(|(key, value)| self.float_option(owner, key, value, &rust));
        let step = self.float_option(owner, "step", grid.step, &quote!(f64));
        let codec = quote!(__wire::Stepped::<#rust>::new(#min, #max, #step, #clamp));
        if self.hints.option(owner, "step").is_none() {
            return codec;
        }
        let rule = "`min` must not be above `max`, and `step` must be above zero";
        quote!({ const { ::core::assert!(#min <= #max && #step > 0.0, #rule) }; #codec })
    }

    fn duration_codec(&self, duration: Duration, Context { owner, clamp }: Context) -> TokenStream {
        let option = |value: Option<TokenStream>| {
            value.map_or(
                quote!(::core::option::Option::None),
                |it| quote!(::core::option::Option::Some(#it)),
            )
        };
        let [step, max] =
            ["step", "max"].map(|key| self.hints.option(owner, key).map(|it| quote!((#it) as f64)));
        if step.is_none() && max.is_none() {
            let (step, max) = (number(duration.step_nanos), duration.max_steps.map(number));
            let max = option(max.map(|max| quote!(#max)));
            return quote!(__wire::Span::new(#step, #max, #clamp));
        }
        let (step, max) = (step.unwrap_or(quote!(1e-9)), option(max));
        quote!(const { __wire::Span::in_seconds(#step, #max, #clamp) })
    }
}

/// The user's type for `ty`: its own, or else that of the alias it is written as.
fn rust_of(ty: &Type) -> Option<&RustType> {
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

fn float_type(float: Float) -> TokenStream {
    if float.double { quote!(f64) } else { quote!(f32) }
}
