//! What a field's Rust type says about its layout, as far as its spelling shows.

use syn::{Expr, ExprLit, GenericArgument, Lit, PathArguments, Type};

/// A wrapper around a field's innermost type.
#[derive(Clone, Copy)]
pub(super) enum Layer<'a> {
    Optional,
    List,
    Array(&'a Expr),
}

/// The wrapper that `ty` is, with the type inside it.
pub(super) fn peel(ty: &Type) -> Option<(Layer<'_>, &Type)> {
    if let Type::Array(array) = bare(ty) {
        return Some((Layer::Array(&array.len), &array.elem));
    }
    match named(ty)? {
        (name, Some(inner)) if name == "Option" => Some((Layer::Optional, inner)),
        (name, Some(inner)) if name == "Vec" => Some((Layer::List, inner)),
        _ => None,
    }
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
    let segment = path.path.segments.last()?;
    let argument = match &segment.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first() {
            Some(GenericArgument::Type(argument)) => Some(argument),
            _ => None,
        },
        _ => None,
    };
    Some((segment.ident.to_string(), argument))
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
        ("String", None) => "string",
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
        "varint" => is(ty, "u64"),
        "svarint" => is(ty, "i64"),
        _ => is(ty, word),
    }
}

/// Why a type can never derive `Wire`, with the remedy.
pub(super) fn why_unsupported(ty: &Type) -> Option<String> {
    let remedy = match bare(ty) {
        Type::Reference(_) | Type::Slice(_) => "use an owned type, such as `String` or `Vec<T>`",
        Type::Tuple(_) => "use a struct that derives `Wire`",
        Type::Path(_) | Type::Macro(_) => match named(ty)?.0.as_str() {
            "usize" | "isize" => {
                "its width differs between targets; add `#[sendtable(type = \"u32\")]`"
            }
            "u128" | "i128" => "integers have at most 64 bits; use two, or `[u8; 16]`",
            "char" => "add `#[sendtable(type = \"u32\")]`",
            "HashMap" | "BTreeMap" | "HashSet" | "BTreeSet" | "VecDeque" => {
                "use a `Vec`, or convert to one through `type`, `list` and `with`"
            }
            _ => return None,
        },
        _ => "use a type that derives `Wire`",
    };
    let subject = named(ty).map_or_else(|| "this type".into(), |(name, _)| format!("`{name}`"));
    Some(format!("{subject} has no layout on the wire\nhelp: {remedy}"))
}
