//! A schema's tree as TOML 1.0, laid out as people write it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::is_unprintable;
use crate::tree::{Data, Node, Pair};

/// TOML has no null, so `{ "$null" = true }` stands for an absent optional. No field has this name.
pub const NULL_KEY: &str = "$null";

/// The TOML text of a schema's tree.
pub fn to_toml(tree: &Node) -> String {
    to_toml_under("", tree)
}

/// The same, with `prefix` (such as `v1.`) before the name in every header.
pub fn to_toml_under(prefix: &str, tree: &Node) -> String {
    let mut blocks = Vec::new();
    for section in pairs(tree) {
        let header = format!("{prefix}{}", key(&section.key));
        if section.key == "protocol" {
            blocks.push(block(&header, &section.value));
        } else {
            let named = |it: &Pair| block(&format!("{header}.{}", key(&it.key)), &it.value);
            blocks.extend(pairs(&section.value).iter().map(named));
        }
    }
    blocks.join("\n")
}

fn pairs(node: &Node) -> &[Pair] {
    if let Data::Map(pairs) = &node.data { pairs } else { &[] }
}

fn block(header: &str, table: &Node) -> String {
    let line = |pair: &Pair| match &pair.value.data {
        Data::List(items) if matches!(pair.key.as_str(), "fields" | "variants" | "names") => {
            let lines: String = items.iter().map(|item| format!("  {},\n", value(item))).collect();
            format!("{} = [\n{lines}]\n", pair.key)
        }
        _ => assignment(pair) + "\n",
    };
    format!("[{header}]\n{}", pairs(table).iter().map(line).collect::<String>())
}

fn assignment(pair: &Pair) -> String {
    format!("{} = {}", key(&pair.key), value(&pair.value))
}

fn key(key: &str) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { key.into() } else { string(key) }
}

fn value(node: &Node) -> String {
    match &node.data {
        Data::Null => format!("{{ \"{NULL_KEY}\" = true }}"),
        Data::Bool(value) => value.to_string(),
        Data::Int(value) => value.to_string(),
        Data::Float(value) if value.is_nan() => "nan".into(),
        Data::Float(value) => format!("{value:?}"),
        Data::Text(text) => string(text),
        Data::List(items) => {
            format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(", "))
        }
        Data::Map(pairs) if pairs.is_empty() => "{}".into(),
        Data::Map(pairs) => {
            format!("{{ {} }}", pairs.iter().map(assignment).collect::<Vec<_>>().join(", "))
        }
    }
}

fn string(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            _ if is_unprintable(c) => out += &format!("\\u{:04X}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out + "\""
}
