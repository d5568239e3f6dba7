//! Writes a caller for each export of the C library, so that none is left out of the fuzzing.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Item, ItemFn, ItemStruct};

const API: &str = "../../../runtime/ffi/src/api";

fn main() {
    println!("cargo::rerun-if-changed={API}");
    let mut paths: Vec<_> = fs::read_dir(API).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let (mut exports, mut structs) = (Vec::new(), Vec::new());
    for path in paths.iter().filter(|path| path.is_file()) {
        let module = format_ident!("{}", path.file_stem().unwrap().to_str().unwrap());
        for item in syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap().items {
            match item {
                Item::Fn(it) if is_export(&it) => exports.push((module.clone(), it)),
                Item::Struct(it) => structs.push((module.clone(), it)),
                _ => {}
            }
        }
    }
    let parameters = exports.iter().flat_map(|(_, export)| parameters(export));
    let types: BTreeSet<_> = parameters.map(|(_, ty)| ty).collect();
    structs.retain(|(_, it)| types.contains(&format!("Option < & {} >", it.ident)));

    let calls = exports.iter().map(|(module, export)| {
        let (name, names) = (&export.sig.ident, self::parameters(export).map(|(name, _)| name));
        quote!((stringify!(#name), |caller| super::#module::#name(#(caller.make(#names)),*)))
    });
    let arguments = structs.iter().map(|(module, it)| argument(module, it));
    let code = quote!(const EXPORTS: &[Export] = &[#(#calls),*]; #(#arguments)*);
    let out = Path::new(&env::var("OUT_DIR").unwrap()).join("exports.rs");
    fs::write(out, code.to_string()).unwrap();
}

/// Those that return no status take no arguments.
fn is_export(function: &ItemFn) -> bool {
    let output = function.sig.output.to_token_stream().to_string();
    function.sig.abi.is_some() && output == "-> Status"
}

/// The name and the type of each.
fn parameters(export: &ItemFn) -> impl Iterator<Item = (String, String)> {
    export.sig.inputs.iter().map(|input| {
        let FnArg::Typed(it) = input else { panic!("an export has no receiver") };
        (it.pat.to_token_stream().to_string(), it.ty.to_token_stream().to_string())
    })
}

/// Fills a struct whose fields are private, as C does.
fn argument(module: &syn::Ident, declared: &ItemStruct) -> impl ToTokens + use<> {
    let (name, types) = (&declared.ident, declared.fields.iter().map(|field| &field.ty));
    let names = declared.fields.iter().map(|field| field.ident.as_ref().unwrap().to_string());
    quote! {
        impl Argument for super::#module::#name {
            fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
                #[repr(C)]
                struct Fields(#(#types),*);
                // SAFETY: both are `repr(C)`, with the same fields.
                unsafe { std::mem::transmute::<Fields, Self>(Fields(#(caller.make(#names)),*)) }
            }
        }
    }
}
