//! The bounds on a schema. A schema can come from a demo, so each of them also bounds the time or
//! the memory of whatever walks the model.
//!
//! The validator enforces all but the last three, which the runtime checks as it loads a schema.

/// Characters in a name.
pub const NAME_CHARS: usize = 100;
/// Channels.
pub const CHANNELS: usize = 255;
/// String tables.
pub const TABLES: usize = 255;
/// Kinds of entity.
pub const ENTITY_KINDS: usize = 4096;
/// `max_entities`.
pub const ENTITIES: u32 = 1 << 20;
/// A table's `max`.
pub const TABLE_ENTRIES: u32 = 1 << 20;
/// A table's `max_len`, and the worst case of its data in bytes.
pub const ENTRY_BYTES: u32 = 1 << 16;
/// A channel's `max_size`.
pub const MESSAGE_BYTES: u32 = 1 << 24;
/// The worst case of an entity in bytes.
pub const ENTITY_BYTES: u32 = 1 << 16;
/// The worst case of the input in bytes.
pub const INPUT_BYTES: u32 = 256;
/// Types inside types.
pub const DEPTH: u32 = 32;
/// Fields and variants in one declaration, with every type that it names written out in place.
pub const PARTS: u64 = 1 << 16;
/// The same, summed over all declarations.
pub const TOTAL_PARTS: u64 = 1 << 22;
/// Values in one declaration, counting each item of an array and one item of a list.
pub const VALUES: u32 = 1 << 20;
/// Values of zero bits in one item of an array or a list.
pub const ZERO_BIT_VALUES: u64 = 64;
/// Keys and array items in a whole schema.
pub const NODES: usize = 400_000;
/// Bytes of keys and strings in a whole schema.
pub const TEXT_BYTES: usize = 8 << 20;
/// Tables and arrays inside each other.
pub const NESTING: usize = 76;
/// Names in one `[flags.Name]`.
pub const FLAGS: usize = 64;
/// The worst case of a message's `key` in bits.
pub const KEY_BITS: u64 = 128;
/// A message's `max_keys`.
pub const MESSAGE_KEYS: u32 = 1 << 20;
/// Bytes in the text of an expression.
pub const EXPRESSION_BYTES: usize = 4096;
/// Expressions and patterns inside each other.
pub const EXPRESSION_DEPTH: usize = 24;
/// Steps in a conversion, with each `match` written out as its comparisons.
pub const CONVERSION_STEPS: usize = 1 << 14;

/// Types visited to lay out one entity or input for delta coding. Arrays and nested enums
/// multiply, so a small schema can describe more than memory holds.
pub const LAYOUT_PARTS: usize = 1 << 20;
/// The same, summed over all kinds of entity.
pub const TOTAL_LAYOUT_PARTS: usize = 1 << 22;
/// Values in all kinds of entity of a demo's schema. Each needs memory as soon as the demo is
/// opened, and a few bytes of schema can declare millions.
pub const DEMO_ENTITY_VALUES: u64 = 1 << 23;
