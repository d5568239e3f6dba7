//! What a field's Rust type says about its layout, as far as its spelling shows.

use syn::{Expr, ExprLit, GenericArgument, Lit, PathArguments, Type};

/// A wrapper around a field's innermost type.
#[derive(Clone, Copy)]
pub(super) enum Layer<'a> {
    Optional,
    List,
    Array(&'a Expr),
    /// With the type of its keys.
    Map(&'a Type),
    Set,
    /// A `Box` of a sized type.
    Box,
    /// A `Box<str>` or a `Box<[T]>`.
    BoxedSlice,
}

/// The wrapper that `ty` is, with the type inside it.
pub(super) fn peel(ty: &Type) -> Option<(Layer<'_>, &Type)> {
    if let Type::Array(array) = bare(ty) {
        return Some((Layer::Array(&array.len), &array.elem));
    }
    if let Type::Slice(slice) = bare(ty) {
        return Some((Layer::List, &slice.elem));
    }
    match (named(ty)?.0.as_str(), &arguments(ty)[..]) {
        ("Option", [inner, ..]) => Some((Layer::Optional, inner)),
        ("Vec", [inner, ..]) => Some((Layer::List, inner)),
        ("HashMap" | "BTreeMap", [key, value, ..]) => Some((Layer::Map(key), value)),
        ("HashSet" | "BTreeSet", [key, ..]) => Some((Layer::Set, key)),
        ("Box", [inner]) if is_unsized(inner) => Some((Layer::BoxedSlice, inner)),
        // A boxed struct or enum is `Wire` itself.
        ("Box", [inner]) if has_own_layout(inner) => Some((Layer::Box, inner)),
        _ => None,
    }
}

pub(super) fn is_unsized(ty: &Type) -> bool {
    matches!(bare(ty), Type::Slice(_)) || named(ty).is_some_and(|(name, _)| name == "str")
}

fn has_own_layout(ty: &Type) -> bool {
    let is_handle = named(ty)
        .is_some_and(|(name, target)| target.is_some() && (name == "Id" || name == "Entry"));
    is_handle || peel(ty).is_some() || built_in(ty).is_some() || members(ty).is_some()
}

/// What a type that has no name of its own is made of.
pub(super) enum Members<'a> {
    Tuple(Vec<&'a Type>),
    Result([&'a Type; 2]),
}

pub(super) fn members(ty: &Type) -> Option<Members<'_>> {
    match (bare(ty), &arguments(ty)[..]) {
        (Type::Tuple(tuple), _) => Some(Members::Tuple(tuple.elems.iter().collect())),
        (_, &[ok, err]) if named(ty)?.0 == "Result" => Some(Members::Result([ok, err])),
        _ => None,
    }
}

/// The type arguments of a path's last segment.
fn arguments(ty: &Type) -> Vec<&Type> {
    let Type::Path(path) = bare(ty) else { return Vec::new() };
    let Some(PathArguments::AngleBracketed(list)) =
        path.path.segments.last().map(|it| &it.arguments)
    else {
        return Vec::new();
    };
    list.args
        .iter()
        .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None })
        .collect()
}

/// Without parentheses, or the invisible ones that `macro_rules!` adds.
pub(super) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The last segment of a path, with its first type argument.
pub(super) fn named(ty: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = bare(ty) else { return None };
    Some((path.path.segments.last()?.ident.to_string(), arguments(ty).first().copied()))
}

/// The type in a `Box`, or else the type itself.
pub(super) fn unboxed(ty: &Type) -> &Type {
    match named(ty) {
        Some((name, Some(inner))) if name == "Box" => unboxed(inner),
        _ => bare(ty),
    }
}

pub(super) fn literal_length(len: &Expr) -> Option<i128> {
    match len {
        Expr::Group(group) => literal_length(&group.expr),
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse().ok(),
        _ => None,
    }
}

/// The built-in type that `ty` is when no `type` says otherwise.
pub(super) fn built_in(ty: &Type) -> Option<String> {
    let (name, argument) = named(ty)?;
    let word = match (name.as_str(), argument) {
        ("bool" | "f32" | "f64", None) => &name,
        ("u8" | "u16" | "u32" | "u64" | "i8" | "i16" | "i32" | "i64", None) => &name,
        ("u128" | "i128", None) => &name,
        ("String" | "str", None) => "string",
        ("BitVec", _) => "bits",
        ("EntityId", None) => "ref",
        ("Tick", None) => "tick",
        _ => return None,
    };
    Some(word.into())
}

/// Whether `ty` is the very Rust type that a schema file would give the built-in `word`.
pub(super) fn is_rust_type_of(ty: &Type, word: &str) -> bool {
    let is = |ty: &Type, word: &str| built_in(ty).is_some_and(|it| it == word);
    let floats = |count| match peel(ty) {
        Some((Layer::Array(len), item)) => is(item, "f32") && literal_length(len) == Some(count),
        _ => false,
    };
    match word {
        "vec2" => floats(2),
        "vec3" | "normal" => floats(3),
        "quat" => floats(4),
        "bytes" => matches!(peel(ty), Some((Layer::List, item)) if is(item, "u8")),
        "angle" => is(ty, "f32"),
        "cstring" => is(ty, "string"),
        "duration" => named(ty).is_some_and(|(name, _)| name == "Duration"),
        "varint" => is(ty, "u64"),
        "svarint" => is(ty, "i64"),
        _ => is(ty, word),
    }
}

/// Why a type can never derive `Wire`, with the remedy.
pub(super) fn why_unsupported(ty: &Type) -> Option<String> {
    let remedy = match bare(ty) {
        Type::Reference(_) => "use an owned type, such as `String` or `Vec<T>`",
        Type::Path(_) | Type::Macro(_) => match named(ty)?.0.as_str() {
            "usize" | "isize" => {
                "its width differs between targets; add `#[sendtable(type = \"u32\")]`"
            }

            "char" => "add `#[sendtable(type = \"u32\")]`",
            "VecDeque" => "use a `Vec`, or convert to one through `type`, `list` and `with`",
            _ => return None,
        },
        _ => "use a type that derives `Wire`",
    };
    let subject = named(ty).map_or_else(|| "this type".into(), |(name, _)| format!("`{name}`"));
    Some(format!("{subject} has no layout on the wire\nhelp: {remedy}"))
}
