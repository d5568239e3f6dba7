//! A type's name and options.

use alloc::format;
use alloc::string::{String, ToString};

use super::{Detail, MapBuilder};
use crate::tree::Data;
use crate::{Float, Kind, Type};

/// What `type = "..."` says for `ty`, leaving aside any array, list, map or optional around it.
pub fn type_name(ty: &Type) -> String {
    if let Some(alias) = &ty.alias {
        return alias.name.clone();
    }
    let word = match &ty.kind {
        Kind::Array { item, .. } | Kind::List { item, .. } | Kind::Optional(item) => {
            return type_name(item);
        }
        Kind::Map(map) => return type_name(if map.is_set { &map.key } else { &map.value }),
        Kind::Int(int) => {
            return format!("{}{}", if int.signed { 'i' } else { 'u' }, int.declared_bits);
        }
        Kind::Vector { len, .. } => return format!("vec{len}"),
        Kind::Ref { entity: Some(entity), .. } => return format!("ref<{entity}>"),
        Kind::Entry { table, .. } => return format!("entry<{table}>"),
        Kind::Struct(record) => &record.name,
        Kind::Enum(choice) => &choice.name,
        Kind::Bool => "bool",
        Kind::Int128 { signed: true } => "i128",
        Kind::Int128 { signed: false } => "u128",
        Kind::Duration(_) => "duration",
        Kind::Varint => "varint",
        Kind::Svarint => "svarint",
        Kind::Float(Float { double: true, .. }) => "f64",
        Kind::Float(_) => "f32",
        Kind::Angle { .. } => "angle",
        Kind::Quat { .. } => "quat",
        Kind::Normal { .. } => "normal",
        Kind::String { .. } => "string",
        Kind::Bytes { .. } => "bytes",
        Kind::CString { .. } => "cstring",
        Kind::Bits { .. } => "bits",
        Kind::Ref { .. } => "ref",
        Kind::Tick => "tick",
    };
    word.into()
}

impl MapBuilder {
    pub(super) fn ty(self, ty: &Type) -> Self {
        let inherited = ty.alias.as_ref().map(|alias| &alias.ty);
        let rust = ty.rust.as_ref().filter(|_| self.detail == Detail::Full);
        self.text("type", &type_name(ty))
            .options(ty)
            .flag("clamp", ty.clamp && !inherited.is_some_and(|it| it.clamp))
            .outside(ty.outside.filter(|_| inherited.is_none_or(|it| it.outside != ty.outside)))
            .word("rust", rust.map(|rust| rust.path.as_str()))
            .word("with", rust.and_then(|rust| rust.with.as_deref()))
    }

    /// A type under a key that takes its name alone if it has no options.
    pub(super) fn inner_type(self, key: &str, ty: &Type) -> Self {
        let table = self.inner().ty(ty).or_shorthand();
        self.with(key, table)
    }

    fn options(self, ty: &Type) -> Self {
        match &ty.kind {
            _ if ty.alias.is_some() => self,
            Kind::Optional(item) => self.options(item).flag("optional", true),
            Kind::Array { item, len } => self.options(item).int("array", *len),
            Kind::List { item, max } => self.options(item).int("list", *max),
            Kind::Map(map) if map.is_set => self.options(&map.key).int("set", map.max),
            Kind::Map(map) => {
                self.options(&map.value).inner_type("key", &map.key).int("map", map.max)
            }
            Kind::Duration(duration) => {
                let seconds = |steps: u64| Data::Float(duration.seconds(steps.into()));
                self.maybe("max", duration.max_steps.map(seconds))
                    .maybe("step", (duration.step_nanos != 1).then(|| seconds(1)))
            }
            Kind::Int(int) => match int.bounds {
                Some((min, max)) => self.int("min", min).int("max", max),
                None => self,
            },
            Kind::Float(float) | Kind::Vector { component: float, .. } => match float.grid {
                Some(grid) => self
                    .with("min", end(grid.min, float))
                    .with("max", end(grid.max, float))
                    .with("step", Data::Float(grid.step)),
                None => self.flag("allow_nan", float.allow_nan),
            },
            Kind::Angle { bits } | Kind::Quat { bits } | Kind::Normal { bits } => {
                self.int("bits", *bits)
            }
            Kind::String { max } | Kind::Bytes { max } | Kind::CString { max } => {
                self.int("max", *max)
            }
            Kind::Bits { max, varint_prefix } => {
                self.int("max", *max).word("prefix", varint_prefix.then_some("varint"))
            }
            Kind::Bool
            | Kind::Varint
            | Kind::Svarint
            | Kind::Struct(_)
            | Kind::Enum(_)
            | Kind::Ref { .. }
            | Kind::Entry { .. }
            | Kind::Int128 { .. }
            | Kind::Tick => self,
        }
    }
}

/// An end of a range, in as few digits as read back to it.
fn end(value: f64, float: &Float) -> Data {
    let short = (value as f32).to_string().parse().ok();
    Data::Float(
        short
            .filter(|&short: &f64| !float.double && f64::from(short as f32) == value)
            .unwrap_or(value),
    )
}
