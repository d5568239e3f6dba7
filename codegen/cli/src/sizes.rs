//! Sizes as the reports show them.

use sendtable_schema::{Message, Schema, Size};

/// A message's size with its id, within its own `max_size`.
pub fn of_message(schema: &Schema, message: &Message) -> Size {
    let size = Size::of_message(schema, message);
    Size { max_bits: size.max_bits.min(8 * u64::from(schema.size_limit(message))), ..size }
}

pub fn bits(size: Size) -> String {
    range(size.min_bits, size.max_bits)
}

pub fn bytes(size: Size) -> String {
    range(size.min_bytes(), size.max_bytes())
}

fn range(least: u64, greatest: u64) -> String {
    if least == greatest { least.to_string() } else { format!("{least}..{greatest}") }
}
