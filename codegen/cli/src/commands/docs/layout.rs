//! A type's name and its bits, in words.

use sendtable_schema::quantise::middle;
use sendtable_schema::{Float, GENERATION_BITS, Kind, Size, Type, fewest_bits, type_name};

use super::link;

/// The sizes of `ty` over every place in a byte that it could start.
pub(super) fn size_anywhere(ty: &Type) -> Size {
    (1..8).map(|offset| Size::of_type(ty, offset)).fold(Size::of_type(ty, 0), |all, one| Size {
        min_bits: all.min_bits.min(one.min_bits),
        max_bits: all.max_bits.max(one.max_bits),
    })
}

pub(super) fn name(ty: &Type) -> String {
    match &ty.kind {
        _ if ty.alias.is_some() => link(&type_name(ty)),
        Kind::Struct(_) | Kind::Enum(_) => link(&type_name(ty)),
        Kind::Optional(item) => format!("optional {}", name(item)),
        Kind::Array { item, .. } => format!("array of {}", name(item)),
        Kind::List { item, .. } => format!("list of {}", name(item)),
        _ => format!("`{}`", type_name(ty)),
    }
}

pub(super) fn wire(ty: &Type) -> String {
    let count = |max: &u32| fewest_bits((*max).into());
    match &ty.kind {
        Kind::Bool => "1 for true".into(),
        Kind::Int(int) => match (int.range(), int.bits()) {
            ((min, max), bits) if int.is_twos_complement() => {
                format!("{min} to {max}, {bits}-bit two's complement")
            }
            ((0, max), bits) => format!("0 to {max}, {bits}-bit"),
            ((min, max), bits) => format!("{min} to {max}, as its {bits}-bit distance from {min}"),
        },
        Kind::Varint | Kind::Tick => "7 bits in each 8, the high bit meaning more".into(),
        Kind::Svarint => "zigzagged, then 7 bits in each 8, the high bit meaning more".into(),
        Kind::Float(kind) => float(kind),
        Kind::Angle { bits } => format!("a turn in {} steps", 1_u32 << bits),
        Kind::Vector { len, component } => format!("{len} × ({})", float(component)),
        Kind::Quat { bits } => {
            let m = middle(*bits);
            format!(
                "2 bits for the largest component, then the other three as {bits}-bit round(c × √2 × {m}) + {m}"
            )
        }
        Kind::Normal { bits } => {
            format!(
                "two octahedral components as {bits}-bit round(c × {m}) + {m}",
                m = middle(*bits)
            )
        }
        Kind::String { max } | Kind::Bytes { max } => {
            format!("{}-bit length, padding to a byte, up to {max} bytes", count(max))
        }
        Kind::CString { max } => format!("up to {max} bytes, then a zero byte"),
        Kind::Bits { max, varint_prefix: true } => format!("varint length, up to {max} bits"),
        Kind::Bits { max, .. } => format!("{}-bit length, up to {max} bits", count(max)),
        Kind::Struct(_) => "its fields".into(),
        Kind::Enum(choice) => format!("{}-bit index, then that variant's fields", choice.bits),
        Kind::Array { item, len } => format!("{len} × ({})", wire(item)),
        Kind::List { item, max } => {
            format!("{}-bit count, up to {max} × ({})", count(max), wire(item))
        }
        Kind::Optional(item) => format!("1 bit, and if it is set: {}", wire(item)),
        Kind::Ref { slot_bits, .. } => {
            format!("{slot_bits}-bit slot, {GENERATION_BITS}-bit generation")
        }
        Kind::Entry { index_bits, stamp_bits, .. } => {
            format!("{index_bits}-bit index, {stamp_bits}-bit stamp")
        }
    }
}

fn float(float: &Float) -> String {
    let (bits, finite) = (float.bits(), if float.allow_nan { "" } else { ", finite" });
    let end =
        |value: f64| if float.double { value.to_string() } else { (value as f32).to_string() };
    match float.grid {
        Some(grid) => format!(
            "{} to {}, as a {bits}-bit count of steps of {}",
            end(grid.min),
            end(grid.max),
            grid.step
        ),
        None => format!("{bits}-bit IEEE{finite}"),
    }
}
