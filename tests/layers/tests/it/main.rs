//! Holds the runtime's source to the rules of docs/contributing/architecture.md.

mod source;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use quote::ToTokens;
use source::{Located, parse, repository, runtime};

/// Each top-level module's row in the page's table of layers.
fn rows() -> HashMap<String, usize> {
    let page =
        std::fs::read_to_string(repository().join("docs/contributing/architecture.md")).unwrap();
    let section = page.split_once("## The runtime's layers").unwrap().1;
    let table = section.lines().skip_while(|line| !line.starts_with("| `"));
    let mut rows = HashMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        let names = line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        rows.extend(names.map(|name| (name.to_owned(), row)));
    }
    rows
}

/// The layer behind each name that `lib.rs` exports.
fn exports() -> HashMap<String, String> {
    let root = runtime().into_iter().filter(|located| located.module.is_empty());
    let paths = root.flat_map(|located| located.paths()).filter(|path| path.len() > 1);
    let exports = paths.map(|path| (path[path.len() - 1].clone(), path[0].clone()));
    let hidden = [("__private", "private"), ("__flags", "protocol")];
    exports.chain(hidden.map(|(name, layer)| (name.into(), layer.into()))).collect()
}

fn imports_against_the_layers(items: &[Located]) -> BTreeSet<String> {
    let (rows, exports) = (rows(), exports());
    let mut found = BTreeSet::new();
    for located in items.iter().filter(|located| !located.is_in("__tools")) {
        let Some(layer) = located.module.first() else { continue };
        let own_row = rows.get(layer).unwrap_or_else(|| panic!("the page lacks `{layer}`"));
        for path in located.paths().iter().filter(|path| path.len() > 1 && path[0] == "crate") {
            let target = exports.get(&path[1]).unwrap_or(&path[1]);
            if target != layer && rows.get(target).is_none_or(|row| row >= own_row) {
                found.insert(format!(
                    "{} uses {}",
                    located.module.join("::"),
                    path[..2].join("::")
                ));
            }
        }
    }
    found
}

/// The modules outside `home` that name one of `names` in a path.
fn users_outside(home: &str, names: &[&str]) -> BTreeSet<String> {
    let is_user = |located: &Located| {
        let mut paths = located.paths().into_iter().map(|path| format!("::{}::", path.join("::")));
        paths.any(|path| names.iter().any(|name| path.contains(&format!("::{name}::"))))
    };
    let (inside, outside): (Vec<_>, Vec<_>) =
        runtime().into_iter().filter(is_user).partition(|located| located.is_in(home));
    assert!(!inside.is_empty(), "{home} uses none of {names:?}");
    outside.iter().map(|located| located.module.join("::")).collect()
}

/// Every `impl` block for `Server<P>` or `Client<P>`, with its module.
fn typed_impls() -> Vec<(String, syn::ItemImpl)> {
    let mut impls = Vec::new();
    for Located { module, item } in runtime() {
        if let syn::Item::Impl(block) = item
            && let syn::Type::Path(ty) = &*block.self_ty
            && ty
                .path
                .segments
                .last()
                .is_some_and(|it| it.ident == "Server" || it.ident == "Client")
        {
            impls.push((module.join("::"), block));
        }
    }
    assert!(!impls.is_empty());
    impls
}

#[test]
fn each_layer_uses_only_those_above_it() {
    assert_eq!(imports_against_the_layers(&runtime()), BTreeSet::new());
}

#[test]
fn an_import_against_the_layers_is_found_however_it_is_written() {
    let module = ["connection".to_owned(), "sample".to_owned()];
    let count = |code| imports_against_the_layers(&parse(code, Path::new(""), &module)).len();
    for code in [
        "use crate::transport::Address;",
        "use crate::{Time, endpoint::{PeerId as Id}};",
        "use crate::Server;",
        "use crate::*;",
        "use super::super::replication::Level;",
        "mod inner { use super::super::super::Relay; }",
        "fn f(peer: crate::PeerId) {}",
        "fn f() { assert!(crate::sim::is_on()); }",
        "use crate::__tools::TableId;",
    ] {
        assert_eq!(count(code), 1, "{code}");
    }
    for code in ["use crate::{EntityId, Time};", "use super::*;", "#[cfg(test)] use crate::sim;"] {
        assert_eq!(count(code), 0, "{code}");
    }
}

#[test]
fn the_page_names_no_layer_that_is_gone() {
    let items = runtime();
    for layer in rows().keys() {
        assert!(items.iter().any(|located| located.is_in(layer)), "{layer}");
    }
}

#[test]
fn only_os_has_sockets_threads_files_and_clocks() {
    let sockets =
        ["socket2", "quinn_udp", "UdpSocket", "TcpStream", "TcpListener", "ToSocketAddrs"];
    let others = ["std::thread", "std::fs", "std::env", "Instant", "SystemTime"];
    assert_eq!(users_outside("os", &[&sockets[..], &others].concat()), BTreeSet::new());
}

#[test]
fn only_crypto_uses_snow_and_only_it_and_tls_use_ring() {
    assert_eq!(users_outside("transport::crypto", &["snow"]), BTreeSet::new());
    let others = users_outside("transport::crypto", &["ring"]);
    assert!(others.iter().all(|module| module.starts_with("os::tls")), "{others:?}");
}

#[test]
fn the_typed_api_is_all_in_typed() {
    for (module, _) in typed_impls() {
        assert_eq!(module.split("::").next(), Some("typed"), "{module}");
    }
}

#[test]
fn no_typed_method_returns_a_borrow() {
    for item in typed_impls().iter().flat_map(|(_, block)| &block.items) {
        if let syn::ImplItem::Fn(method) = item
            && matches!(method.vis, syn::Visibility::Public(_))
        {
            let output = method.sig.output.to_token_stream().to_string();
            assert!(!output.contains(['&', '\'']), "{} {output}", method.sig.ident);
        }
    }
}

#[test]
fn the_endpoints_fields_are_private() {
    let items = runtime();
    for name in ["ServerEndpoint", "ClientEndpoint"] {
        let fields = items.iter().find_map(|located| match &located.item {
            syn::Item::Struct(item) if item.ident == name => Some(&item.fields),
            _ => None,
        });
        let is_private = |field: &syn::Field| matches!(field.vis, syn::Visibility::Inherited);
        assert!(fields.unwrap().iter().all(is_private), "{name}");
    }
}
