//! A type's name and its size, as the reference shows them.

use sendtable_schema::{Kind, Size, Type, type_name};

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
        Kind::Map(map) if map.is_set => format!("set of {}", name(&map.key)),
        Kind::Map(map) => format!("map from {} to {}", name(&map.key), name(&map.value)),
        Kind::List { item, .. } => format!("list of {}", name(item)),
        _ => format!("`{}`", type_name(ty)),
    }
}
