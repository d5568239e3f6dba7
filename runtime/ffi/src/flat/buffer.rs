//! Memory that results are lent from.

use super::shape::{Form, Member, Shape};
use super::{MAX_ALIGN, POINTER_BYTES, get, put};
use crate::error::{Result, Status};
use crate::foreign::Text;

/// The most that an array of entities may take with all that it points at.
const MAX_ARRAY_BYTES: usize = 256 << 20;

/// Holds the results of one call, until it is passed to another or freed.
#[derive(Default)]
pub struct Buffer {
    /// What is being made. Its pointers are offsets.
    pub(crate) draft: Vec<u8>,
    /// The ids that are lent beside it.
    pub(crate) ids: Vec<u64>,
    /// What is lent, aligned for any type.
    lent: Vec<u64>,
}

impl Buffer {
    /// Empties the draft, but for room for `count` values in a row.
    pub(crate) fn start_array(&mut self, shape: &Shape, count: usize) -> Result {
        check_array(count.saturating_mul(shape.size))?;
        self.draft.clear();
        self.draft.resize(count * shape.size, 0);
        self.ids.clear();
        Ok(())
    }

    /// Puts an entity in the array's next place.
    #[inline]
    pub(crate) fn push_state(&mut self, shape: &Shape, id: u64, state: &[u8]) -> Result<&mut [u8]> {
        if shape.has_slices {
            check_array(self.draft.len() + state.len())?;
        }
        self.ids.push(id);
        Ok(self.place(shape, (self.ids.len() - 1) * shape.size, state))
    }

    /// Copies a relative value to `at` in the draft, and what it points at to the draft's end.
    #[inline]
    fn place(&mut self, shape: &Shape, at: usize, value: &[u8]) -> &mut [u8] {
        if shape.has_slices {
            let start = self.draft.len().next_multiple_of(MAX_ALIGN);
            self.draft.resize(start, 0);
            self.draft.extend_from_slice(value);
            shape.rebase(&mut self.draft[start..], 0, start);
            self.draft.copy_within(start..start + shape.size, at);
        } else {
            self.draft[at..at + shape.size].copy_from_slice(value);
        }
        &mut self.draft[at..at + shape.size]
    }

    /// Lends the draft, in which each run is `count` values of a shape from an offset on.
    pub(crate) fn lend(&mut self, runs: &[Run<'_>]) -> *const u8 {
        // One word more than is needed, so that a zero follows a text.
        let words = self.draft.len() / MAX_ALIGN + 1;
        self.draft.resize(words * MAX_ALIGN, 0);
        self.lent.clear();
        self.lent.reserve(words);
        let address = self.lent.as_ptr().expose_provenance();
        for &Run { shape, offset, count } in runs {
            shape.rebase_items(&mut self.draft, offset, count, address);
        }
        self.lent.extend(self.draft.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        self.lent.as_ptr().cast()
    }

    /// Lends a relative state and an array of relative inputs, and returns where each starts.
    pub(crate) fn lend_with_inputs(
        &mut self,
        shape: &Shape,
        state: &[u8],
        input_shape: &Shape,
        inputs: &[Vec<u8>],
    ) -> (*const u8, *const u8) {
        let offset = shape.size.next_multiple_of(MAX_ALIGN);
        self.draft.clear();
        self.draft.resize(offset + inputs.len() * input_shape.size, 0);
        self.place(shape, 0, state);
        for (input, at) in inputs.iter().zip((offset..).step_by(input_shape.size)) {
            self.place(input_shape, at, input);
        }
        let start = self.lend(&[
            Run { shape, offset: 0, count: 1 },
            Run { shape: input_shape, offset, count: inputs.len() },
        ]);
        (start, start.wrapping_add(offset))
    }

    /// Lends the draft as one value.
    pub(crate) fn lend_value(&mut self, shape: &Shape) -> *const u8 {
        self.lend(&[Run { shape, offset: 0, count: 1 }])
    }

    pub(crate) fn lend_bytes(&mut self, bytes: &[u8]) -> *const u8 {
        self.draft.clear();
        self.draft.extend_from_slice(bytes);
        self.lend(&[])
    }

    pub(crate) fn lend_text(&mut self, text: &str) -> Text {
        Text::new(self.lend_bytes(text.as_bytes()), text.len())
    }
}

#[inline]
fn check_array(bytes: usize) -> Result {
    if bytes > MAX_ARRAY_BYTES {
        return Err(Status::Full.because("the entities take more than 256 MiB; read each alone"));
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub shape: &'a Shape,
    pub offset: usize,
    pub count: usize,
}

impl Shape {
    /// Adds `base` to every pointer of the value at `at`. Each is still an offset into `bytes`.
    fn rebase(&self, bytes: &mut [u8], at: usize, base: usize) {
        let members = |members: &[Member], bytes: &mut [u8], at: usize| {
            members.iter().for_each(|it| it.shape.rebase(bytes, at + it.offset, base));
        };
        match &self.form {
            _ if !self.has_slices => {}
            Form::Record(fields) => members(fields, bytes, at),
            Form::TaggedUnion { offset, variants, .. } => {
                variants[get(bytes, at, 4) as usize].shape.rebase(bytes, at + offset, base);
            }
            Form::Optional(_) if bytes[at] == 0 => {}
            Form::Optional(item) => item.shape.rebase(bytes, at + item.offset, base),
            Form::Array { item, len } => item.rebase_items(bytes, at, *len, base),
            slice => {
                let start = get(bytes, at, POINTER_BYTES) as usize;
                let len = get(bytes, at + POINTER_BYTES, POINTER_BYTES) as usize;
                put(bytes, at, POINTER_BYTES, (start + base) as u64);
                match slice {
                    Form::List { item, .. } => item.rebase_items(bytes, start, len, base),
                    Form::Map { item_size, members: parts } => {
                        (0..len).for_each(|index| members(parts, bytes, start + index * item_size));
                    }
                    _ => {}
                }
            }
        }
    }

    fn rebase_items(&self, bytes: &mut [u8], start: usize, len: usize, base: usize) {
        if self.has_slices {
            (0..len).for_each(|index| self.rebase(bytes, start + index * self.size, base));
        }
    }
}

#[cfg(test)]
mod tests {
    use sendtable_schema::Kind;

    use super::*;

    #[test]
    fn an_array_is_refused_past_its_limit() {
        let (shape, mut buffer) = (Shape::of(&Kind::Bytes { max: 8 }.into()), Buffer::default());
        let count = MAX_ARRAY_BYTES / shape.size + 1;
        assert_eq!(buffer.start_array(&shape, count).unwrap_err().status, Status::Full);

        let empty = vec![0; shape.size];
        buffer.draft = vec![0; MAX_ARRAY_BYTES];
        buffer.draft.truncate(MAX_ARRAY_BYTES - shape.size);
        buffer.push_state(&shape, 1, &empty).unwrap();
        assert_eq!(buffer.push_state(&shape, 2, &empty).unwrap_err().status, Status::Full);
    }
}
