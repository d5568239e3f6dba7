//! Values in the flat form.
//!
//! While a value is being made it is *relative*: its struct comes first, what it points at follows,
//! and each pointer holds an offset. A [`Buffer`] turns those into addresses as it lends the value.

mod blend;
mod buffer;
mod decode;
mod import;
mod shape;
mod store;

pub use buffer::Buffer;
pub(crate) use buffer::Run;
pub(crate) use shape::Shape;

const POINTER_BYTES: usize = size_of::<usize>();
/// What a pointer points at is aligned for any type.
const MAX_ALIGN: usize = 8;
/// The most that one value may take with all that it points at. A list of large optionals can be
/// a million times larger than its bits.
const MAX_VALUE_BYTES: usize = 64 << 20;

/// Reads an unsigned integer of 1, 2, 4 or 8 bytes.
#[inline(always)]
fn get(bytes: &[u8], at: usize, size: usize) -> u64 {
    match size {
        1 => bytes[at].into(),
        2 => u16::from_le_bytes(array(bytes, at)).into(),
        4 => u32::from_le_bytes(array(bytes, at)).into(),
        _ => u64::from_le_bytes(array(bytes, at)),
    }
}

#[inline(always)]
fn put(bytes: &mut [u8], at: usize, size: usize, value: u64) {
    match size {
        1 => bytes[at] = value as u8,
        2 => bytes[at..at + 2].copy_from_slice(&(value as u16).to_le_bytes()),
        4 => bytes[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes()),
        _ => bytes[at..at + 8].copy_from_slice(&value.to_le_bytes()),
    }
}

#[inline(always)]
fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut array = [0; N];
    array.copy_from_slice(&bytes[at..at + N]);
    array
}

#[inline(always)]
fn get_floats<const N: usize>(bytes: &[u8], at: usize) -> [f32; N] {
    std::array::from_fn(|index| f32::from_le_bytes(array(bytes, at + 4 * index)))
}

#[inline(always)]
fn put_floats<const N: usize>(bytes: &mut [u8], at: usize, floats: [f32; N]) {
    for (index, float) in floats.into_iter().enumerate() {
        put(bytes, at + 4 * index, 4, float.to_bits().into());
    }
}

/// The value of an integer's bits.
#[inline(always)]
fn widen(bits: u64, size: usize, signed: bool) -> i128 {
    let spare = 64 - 8 * size;
    if signed { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
}

/// Adds zeroed room to a relative value, points the slice at `at` to it, and returns its offset.
fn add_slice(value: &mut Vec<u8>, at: usize, len: usize, bytes: usize) -> Option<usize> {
    let start = value.len().next_multiple_of(MAX_ALIGN);
    value.resize(start.checked_add(bytes).filter(|&end| end <= MAX_VALUE_BYTES)?, 0);
    put(value, at, POINTER_BYTES, start as u64);
    put(value, at + POINTER_BYTES, POINTER_BYTES, len as u64);
    Some(start)
}
