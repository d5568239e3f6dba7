//! An input is parts with a separator between them. Unlike a length, that survives an insertion.

const SEPARATOR: &[u8] = b"\n%%\n";

pub fn split(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = find_separator(bytes);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

fn find_separator(bytes: &[u8]) -> Option<usize> {
    (0..bytes.len()).find(|&at| bytes[at] == SEPARATOR[0] && bytes[at..].starts_with(SEPARATOR))
}

pub fn join(parts: &[Vec<u8>]) -> Vec<u8> {
    parts.join(SEPARATOR)
}

/// A part that says what to do: an operation, one byte for it to use, and a payload.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub operation: u8,
    pub argument: u8,
    pub payload: &'a [u8],
}

/// The steps of an input. The first one sets the scene.
pub fn steps(input: &[u8]) -> impl Iterator<Item = Step<'_>> {
    split(input).filter_map(|part| {
        let (&[operation, argument], payload) = part.split_first_chunk()?;
        Some(Step { operation, argument, payload })
    })
}

pub fn step(operation: u8, argument: u8, payload: &[u8]) -> Vec<u8> {
    [&[operation, argument], payload].concat()
}
