//! Types in the words of a report.

use alloc::format;
use alloc::string::String;

use crate::{Float, Kind};

pub(super) fn describe_float(float: Float) -> String {
    let (name, number): (_, fn(f64) -> String) = if float.double {
        ("f64", |it| format!("{it}"))
    } else {
        ("f32", |it| format!("{}", it as f32))
    };
    match float.grid {
        Some(grid) => {
            format!("{name} {}..={} in steps of {}", number(grid.min), number(grid.max), grid.step)
        }
        None if float.allow_nan => format!("any {name}"),
        None => format!("a finite {name}"),
    }
}

pub(super) fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "`bool`".into(),
        Kind::Int(_) | Kind::Varint | Kind::Svarint => "an integer".into(),
        Kind::Int128 { signed } => if *signed { "`i128`" } else { "`u128`" }.into(),
        Kind::Duration(_) => "a duration".into(),
        Kind::Map(map) => if map.is_set { "a set" } else { "a map" }.into(),
        Kind::Struct(record) if record.is_flags => format!("the flags `{}`", record.name),
        Kind::Float(_) => "a float".into(),
        Kind::Angle { .. } => "`angle`".into(),
        Kind::Vector { len, .. } => format!("`vec{len}`"),
        Kind::Quat { .. } => "`quat`".into(),
        Kind::Normal { .. } => "`normal`".into(),
        Kind::String { .. } => "`string`".into(),
        Kind::Bytes { .. } => "`bytes`".into(),
        Kind::CString { .. } => "`cstring`".into(),
        Kind::Bits { varint_prefix: false, .. } => "`bits`".into(),
        Kind::Bits { .. } => "`bits` with a varint prefix".into(),
        Kind::Struct(record) => format!("the struct `{}`", record.name),
        Kind::Enum(choice) => format!("the enum `{}`", choice.name),
        Kind::Array { .. } => "an array".into(),
        Kind::List { .. } => "a list".into(),
        Kind::Optional(_) => "an optional".into(),
        Kind::Ref { entity: None, .. } => "`ref`".into(),
        Kind::Ref { entity: Some(entity), .. } => format!("`ref<{entity}>`"),
        Kind::Entry { table, .. } => format!("`entry<{table}>`"),
        Kind::Tick => "`tick`".into(),
    }
}
