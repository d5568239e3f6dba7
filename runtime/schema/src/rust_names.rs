//! What a schema's names become in generated Rust. The emitter spells them so, and the validator
//! reports two that would collide.

use alloc::format;
use alloc::string::String;

use heck::{ToShoutySnakeCase, ToSnakeCase};

use crate::Side;

/// The types that generated code declares beside the schema's own.
pub const GENERATED: [&str; 4] = [
    message_enum(Side::Client),
    message_enum(Side::Server),
    handler_trait(Side::Server),
    handler_trait(Side::Client),
];

/// Every word that some edition reserves and that a raw identifier can spell.
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// The enum of all messages that `sender` sends.
pub const fn message_enum(sender: Side) -> &'static str {
    match sender {
        Side::Client => "FromClient",
        Side::Server => "FromServer",
    }
}

/// The trait with a method for each message that `receiver` receives.
pub const fn handler_trait(receiver: Side) -> &'static str {
    match receiver {
        Side::Client => "ClientHandler",
        Side::Server => "ServerHandler",
    }
}

/// Whether `name` must be written as a raw identifier, such as `r#type`.
pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.binary_search(&name).is_ok()
}

/// The name without any `r#`. The keywords that cannot be raw get an underscore, as in `self_`.
pub fn escaped(name: &str) -> String {
    match name {
        "self" | "Self" | "crate" | "super" | "_" => format!("{name}_"),
        _ => name.into(),
    }
}

/// The handler method of a message, such as `on_say`.
pub fn handler(message: &str) -> String {
    format!("on_{}", message.to_snake_case())
}

/// The constant that names an entity's field, such as `POSITION`.
pub fn constant(field: &str) -> String {
    escaped(field).to_ascii_uppercase()
}

/// The constant that names the keys of an entity's map or set, such as `ITEMS_KEYS`.
pub fn keys_constant(field: &str) -> String {
    format!("{}_KEYS", constant(field))
}

/// The constant for one of the `names` of flags, such as `ON_GROUND`.
pub fn flag(name: &str) -> String {
    let shouted = name.to_shouty_snake_case();
    if shouted.starts_with(char::is_alphabetic) { shouted } else { constant(name) }
}

/// The message that answers a request, such as `BuyReply`.
pub fn reply(request: &str) -> String {
    format!("{request}Reply")
}
