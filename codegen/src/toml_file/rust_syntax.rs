//! Checks the keys that hold Rust source, which the validator cannot parse.

use sendtable_schema::tree::{Data, Node};
use sendtable_schema::{Diagnostic, quoted};

/// The parser recurses on nesting, which this bounds.
const MAX_SOURCE_BYTES: usize = 256;

pub(super) fn check(node: &Node, mistakes: &mut Vec<Diagnostic>) {
    match &node.data {
        Data::List(items) => items.iter().for_each(|item| check(item, mistakes)),
        Data::Map(pairs) => {
            for pair in pairs {
                match pair.key.as_str() {
                    "default" | "removed" => {}
                    "rust" => parses::<syn::Type>(&pair.value, "type", "glam::Vec3", mistakes),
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
            let message = format!("{} is not a Rust {what}", quoted(source));
            mistakes.push(Diagnostic::new(
                node.span,
                message,
                format!("write one {what}, such as \"{example}\""),
            ));
        }
        _ => {}
    }
}
