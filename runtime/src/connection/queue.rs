//! A first-in, first-out byte buffer whose contents are always one slice.

/// A quiet queue keeps this much, so that an occasional message allocates nothing.
const KEPT_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct ByteQueue {
    bytes: Vec<u8>,
    head: usize,
    /// The most that was in use since the last trim.
    peak: usize,
}

impl ByteQueue {
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() - self.head
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn as_slice(&self) -> &[u8] {
        &self.bytes[self.head..]
    }

    /// The buffer, to append to.
    #[inline]
    pub fn tail(&mut self) -> &mut Vec<u8> {
        // Moving no more than was consumed keeps the cost constant for each byte.
        if self.head > 0 && self.head >= self.len() {
            self.peak = self.peak.max(self.bytes.len());
            if self.is_empty() {
                self.bytes.clear();
            } else {
                self.bytes.drain(..self.head);
            }
            self.head = 0;
        }
        &mut self.bytes
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.tail().extend_from_slice(bytes);
    }

    /// The `len` bytes at `offset`, after growing the queue with zeros to hold them.
    pub fn span_mut(&mut self, offset: usize, len: usize) -> &mut [u8] {
        if let Some(missing) = (offset + len).checked_sub(self.len()) {
            let bytes = self.tail();
            bytes.resize(bytes.len() + missing, 0);
        }
        &mut self.bytes[self.head + offset..][..len]
    }

    #[inline]
    pub fn pop(&mut self, len: usize) -> &[u8] {
        let start = self.head;
        self.head += len;
        &self.bytes[start..self.head]
    }

    /// Returns memory that has been mostly unused since the last call, and says whether it did.
    pub fn trim(&mut self) -> bool {
        let used = self.tail().len().max(std::mem::take(&mut self.peak));
        let is_oversized = self.bytes.capacity() > KEPT_BYTES.max(used * 16);
        if is_oversized {
            self.bytes.shrink_to(KEPT_BYTES.max(used * 2));
        }
        is_oversized
    }
}
