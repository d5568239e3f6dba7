//! Checks the keys that hold Rust source, which the validator cannot parse.

use sendtable_schema::tree::{Data, Node};
use sendtable_schema::{Diagnostic, quoted};
use syn::{Expr, GenericArgument, Lit, PathArguments, Type};

/// The parser recurses on nesting, which this bounds.
const MAX_SOURCE_BYTES: usize = 256;

pub(super) fn check(node: &Node, mistakes: &mut Vec<Diagnostic>) {
    match &node.data {
        Data::List(items) => items.iter().for_each(|item| check(item, mistakes)),
        Data::Map(pairs) => {
            for pair in pairs {
                match pair.key.as_str() {
                    "default" | "removed" | "upgrade" | "downgrade" => {}
                    "rust" => parses::<FieldType>(&pair.value, "type", "glam::Vec3", mistakes),
                    "with" => {
                        parses::<ModulePath>(&pair.value, "module path", "crate::quat", mistakes)
                    }
                    "derive" => {
                        parses::<ModulePath>(&pair.value, "derive", "serde::Serialize", mistakes)
                    }
                    _ => check(&pair.value, mistakes),
                }
            }
        }
        _ => {}
    }
}

/// A type made of paths, arrays, tuples and references. The parser takes much more, including
/// unstable syntax that the formatter panics on; a `type` alias in the user's crate can name the rest.
struct FieldType;

impl syn::parse::Parse for FieldType {
    fn parse(input: syn::parse::ParseStream) -> syn::Result<Self> {
        is_plain(&input.parse()?).then_some(Self).ok_or_else(|| input.error("not a plain type"))
    }
}

fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Path(it) => it.qself.iter().all(|own| is_plain(&own.ty)) && is_plain_path(&it.path),
        Type::Array(it) => is_plain(&it.elem) && is_plain_constant(&it.len),
        Type::Slice(it) => is_plain(&it.elem),
        Type::Reference(it) => is_plain(&it.elem),
        Type::Tuple(it) => it.elems.iter().all(is_plain),
        _ => false,
    }
}

fn is_plain_path(path: &syn::Path) -> bool {
    path.segments.iter().all(|segment| match &segment.arguments {
        PathArguments::None => true,
        PathArguments::AngleBracketed(list) => list.args.iter().all(|argument| match argument {
            GenericArgument::Lifetime(_) => true,
            GenericArgument::Type(ty) => is_plain(ty),
            GenericArgument::Const(value) => is_plain_constant(value),
            _ => false,
        }),
        PathArguments::Parenthesized(_) => false,
    })
}

fn is_plain_constant(value: &Expr) -> bool {
    match value {
        Expr::Lit(it) => it.attrs.is_empty() && matches!(it.lit, Lit::Int(_) | Lit::Bool(_)),
        Expr::Path(it) => it.attrs.is_empty() && it.qself.is_none() && is_plain_path(&it.path),
        _ => false,
    }
}

/// A path with no generic arguments.
pub(crate) struct ModulePath(pub syn::Path);

impl syn::parse::Parse for ModulePath {
    fn parse(input: syn::parse::ParseStream) -> syn::Result<Self> {
        syn::Path::parse_mod_style(input).map(Self)
    }
}

fn parses<T: syn::parse::Parse>(
    node: &Node,
    what: &str,
    example: &str,
    mistakes: &mut Vec<Diagnostic>,
) {
    match &node.data {
        Data::List(items) => {
            items.iter().for_each(|item| parses::<T>(item, what, example, mistakes))
        }
        Data::Text(source) if source.len() > MAX_SOURCE_BYTES => {
            let message = format!("this Rust {what} is longer than {MAX_SOURCE_BYTES} bytes");
            mistakes.push(Diagnostic::new(
                node.span,
                message,
                "give it a shorter name in your crate",
            ));
        }
        Data::Text(source) if syn::parse_str::<T>(source).is_err() => {
            let message = format!("{} is not a plain Rust {what}", quoted(source));
            mistakes.push(Diagnostic::new(
                node.span,
                message,
                format!("write one {what}, such as \"{example}\""),
            ));
        }
        _ => {}
    }
}
