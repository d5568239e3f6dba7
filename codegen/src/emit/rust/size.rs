//! A type's size as a constant expression, in which other types' sizes stay symbolic.

use proc_macro2::TokenStream;
use quote::quote;
use sendtable_schema::{Field, GENERATION_BITS, Kind, Size, Type, fewest_bits};

use super::Emitter;
use super::names::number;

/// The sum of known sizes and of expressions for the others.
#[derive(Default)]
struct SizeExpression {
    least_bits: u64,
    worst_bits: u64,
    symbolic: Vec<TokenStream>,
}

impl SizeExpression {
    fn add(&mut self, least_bits: u64, worst_bits: u64) {
        self.least_bits = self.least_bits.saturating_add(least_bits);
        self.worst_bits = self.worst_bits.saturating_add(worst_bits);
    }

    fn expression(self) -> TokenStream {
        let (least, worst) = (number(self.least_bits), number(self.worst_bits));
        match self.symbolic.as_slice() {
            [] => quote!(__wire::Extent::new(#least, #worst)),
            [only] if self.worst_bits == 0 => only.clone(),
            others => quote!(__wire::Extent::new(#least, #worst).then(&[#(#others),*])),
        }
    }
}

impl Emitter {
    /// An expression for the runtime's `Extent` of these fields together.
    pub(super) fn size(&self, fields: &[Field]) -> TokenStream {
        let mut sum = SizeExpression::default();
        self.add_fields(&mut sum, fields);
        sum.expression()
    }

    /// An extent is a lower bound, so a field whose size depends on a Rust constant is left out.
    fn add_fields(&self, sum: &mut SizeExpression, fields: &[Field]) {
        let known = fields.iter().filter(|field| !self.hints.constants.contains_key(&field.span));
        known.for_each(|field| self.add_size(sum, &field.ty));
    }

    fn add_size(&self, sum: &mut SizeExpression, ty: &Type) {
        let mut aliases = std::iter::successors(ty.alias.as_ref(), |it| it.ty.alias.as_ref());
        if aliases.any(|alias| self.hints.constants.contains_key(&alias.span)) {
            return;
        }
        let count_bits = |max: u32| u64::from(fewest_bits(max.into()));
        let mut named = |name: &str| {
            let name = self.declared(name);
            sum.symbolic.push(quote!(<#name as __wire::Wire>::WIRE_EXTENT));
        };
        match &ty.kind {
            Kind::Struct(record) if record.fields.is_empty() && record.name.is_empty() => {}
            Kind::Struct(record) if self.hints.unnamed.contains(&record.name) => {
                self.add_fields(sum, &record.fields)
            }
            Kind::Enum(choice) if self.hints.unnamed.contains(&choice.name) => {
                let variants = choice.variants.iter().map(|it| self.size(&it.record.fields));
                sum.symbolic.push(quote!(__wire::Extent::choice(1, &[#(#variants),*])));
            }
            Kind::Struct(record) => named(&record.name),
            Kind::Enum(choice) => named(&choice.name),
            Kind::Array { item, len } => self.add_items(sum, item, *len, *len),
            Kind::List { item, max } => {
                sum.add(count_bits(*max), count_bits(*max));
                self.add_items(sum, item, 0, *max);
            }
            Kind::Map(map) => {
                sum.add(count_bits(map.max), count_bits(map.max));
                self.add_items(sum, &map.key, 0, map.max);
                self.add_items(sum, &map.value, 0, map.max);
            }
            Kind::Optional(item) => {
                sum.add(1, 1);
                self.add_items(sum, item, 0, 1);
            }
            &Kind::String { max } | &Kind::Bytes { max } => {
                sum.add(count_bits(max), count_bits(max) + 8 * u64::from(max));
            }
            Kind::Ref { .. } => sum.add(GENERATION_BITS.into(), GENERATION_BITS.into()),
            Kind::Entry { .. } => sum.add(1, 1),
            Kind::Bool
            | Kind::Int(_)
            | Kind::Varint
            | Kind::Svarint
            | Kind::Float(_)
            | Kind::Angle { .. }
            | Kind::Vector { .. }
            | Kind::Quat { .. }
            | Kind::Normal { .. }
            | Kind::CString { .. }
            | Kind::Bits { .. }
            | Kind::Int128 { .. }
            | Kind::Duration(_)
            | Kind::Tick => {
                // These have no padding, and no part that the protocol decides.
                let size = Size::of_type(ty, 0);
                sum.add(size.min_bits, size.max_bits);
            }
        }
    }

    fn add_items(&self, sum: &mut SizeExpression, item: &Type, fewest: u32, most: u32) {
        let mut one = SizeExpression::default();
        self.add_size(&mut one, item);
        if one.symbolic.is_empty() {
            let least_bits = one.least_bits.saturating_mul(fewest.into());
            sum.add(least_bits, one.worst_bits.saturating_mul(most.into()));
        } else {
            let (one, fewest, most) = (one.expression(), number(fewest), number(most));
            sum.symbolic.push(quote!(#one.times(#fewest, #most)));
        }
    }
}
