//! The runtime's source without its tests, as items and the paths that they name.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// An item and the module that holds it, such as `["typed", "server"]`.
pub struct Located {
    pub module: Vec<String>,
    pub item: syn::Item,
}

impl Located {
    pub fn is_in(&self, module: &str) -> bool {
        format!("{}::", self.module.join("::")).starts_with(&format!("{module}::"))
    }

    /// Every path in the item, those in macro calls too. Paths into the crate start with `crate`.
    pub fn paths(&self) -> Vec<Vec<String>> {
        let mut paths = Vec::new();
        collect_paths(self.item.to_token_stream(), &[], &mut paths);
        for path in &mut paths {
            let levels = path.iter().take_while(|segment| *segment == "super").count();
            if levels > 0 {
                let parent = &self.module[..self.module.len().saturating_sub(levels)];
                path.splice(..levels, [&["crate".to_owned()], parent].concat());
            }
        }
        paths
    }
}

/// Every item of the runtime, whatever its features.
pub fn runtime() -> Vec<Located> {
    let folder = repository().join("runtime/src");
    parse(&fs::read_to_string(folder.join("lib.rs")).unwrap(), &folder, &[])
}

/// The items of one file. The files of its submodules are in `folder`.
pub fn parse(text: &str, folder: &Path, module: &[String]) -> Vec<Located> {
    locate(syn::parse_file(text).unwrap().items, folder, module)
}

fn locate(items: Vec<syn::Item>, folder: &Path, module: &[String]) -> Vec<Located> {
    let mut all = Vec::new();
    for item in items {
        if item.to_token_stream().to_string().replace(' ', "").starts_with("#[cfg(test)]") {
            continue;
        }
        let syn::Item::Mod(inner) = item else {
            all.push(Located { module: module.to_vec(), item });
            continue;
        };
        let name = inner.ident.to_string().replace("__private", "private");
        let folder = folder.join(&name);
        let module = [module, &[name]].concat();
        all.extend(match inner.content {
            Some((_, items)) => locate(items, &folder, &module),
            None => {
                let text = fs::read_to_string(folder.with_extension("rs"))
                    .or_else(|_| fs::read_to_string(folder.join("mod.rs")));
                parse(&text.unwrap(), &folder, &module)
            }
        });
    }
    all
}

/// A group of a `use` item continues the path before it, which is passed down as `prefix`.
fn collect_paths(tokens: TokenStream, prefix: &[String], paths: &mut Vec<Vec<String>>) {
    let (mut path, mut colons) = (Vec::new(), 0);
    for token in tokens {
        let continues = colons == 2 && !path.is_empty();
        let is_colon = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':');
        colons = if is_colon { colons + 1 } else { 0 };
        match token {
            _ if is_colon => {}
            TokenTree::Ident(name) if continues => path.push(name.to_string()),
            TokenTree::Punct(star) if continues && star.as_char() == '*' => path.push("*".into()),
            TokenTree::Group(group) if continues && group.delimiter() == Delimiter::Brace => {
                collect_paths(group.stream(), &std::mem::take(&mut path), paths);
            }
            token => {
                paths.push(std::mem::take(&mut path));
                match token {
                    TokenTree::Ident(name) => path = [prefix, &[name.to_string()]].concat(),
                    TokenTree::Group(group) => collect_paths(group.stream(), &[], paths),
                    _ => {}
                }
            }
        }
    }
    paths.push(path);
    paths.retain(|path| !path.is_empty());
}
