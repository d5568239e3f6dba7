//! Pointers into the caller's memory.
//!
//! Their fields are private, so one that an export is given comes from C, whose caller promises
//! that it is null or valid until the call returns. Those that we make are only handed out.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::error::{Result, Status};

/// UTF-8. What the library gives also has a zero after its end.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    /// It may be null if `len` is zero.
    data: *const c_char,
    /// In bytes.
    len: usize,
}

/// Bytes to read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes {
    /// It may be null if `len` is zero.
    data: *const u8,
    /// How many.
    len: usize,
}

/// Room that the library may write to.
#[repr(C)]
pub struct Space {
    /// It may be null if `len` is zero.
    data: *mut u8,
    /// In bytes.
    len: usize,
}

/// A value of one of the schema's types, in its flat form.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FlatValue {
    /// The generated struct.
    data: *const c_void,
    /// Its `sizeof`.
    size: usize,
}

/// UTF-8 before a zero.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ZeroEnded(*const c_char);

/// Where an export writes a result.
#[inline]
pub(crate) fn out<T>(place: Option<&mut MaybeUninit<T>>) -> Result<&mut MaybeUninit<T>> {
    place.ok_or_else(|| Status::NullPointer.because("the pointer for a result is null"))
}

/// A program that was built for a later release must not have its settings ignored.
pub(crate) fn check_reserved(reserved: &[u64]) -> Result {
    if reserved.iter().all(|&word| word == 0) {
        return Ok(());
    }
    Err(Status::Mismatch.because(concat!(
        "`reserved` is not zero: the struct was not cleared, or has a setting that is newer than \
         this library, which is ",
        env!("CARGO_PKG_VERSION")
    )))
}

/// The checks of `slice::from_raw_parts` that can be made.
pub(crate) fn check_range(data: *const u8, len: usize) -> Result {
    if data.is_null() && len > 0 {
        Err(Status::NullPointer.because(format_args!("a pointer to {len} bytes is null")))
    } else if isize::try_from(len).is_err() {
        Err(Status::InvalidArgument.because(format_args!("no memory is {len} bytes long")))
    } else {
        Ok(())
    }
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| {
        Status::InvalidText.because(format_args!("the text is not UTF-8: {error}"))
    })
}

impl Bytes {
    pub(crate) const EMPTY: Self = Self { data: ptr::null(), len: 0 };

    pub(crate) fn new(data: *const u8, len: usize) -> Self {
        Self { data, len }
    }

    pub(crate) fn get<'call>(self) -> Result<&'call [u8]> {
        check_range(self.data, self.len)?;
        if self.len == 0 {
            return Ok(&[]);
        }
        // SAFETY: the pointer is not null, and the caller promises `len` bytes for this call.
        Ok(unsafe { slice::from_raw_parts(self.data, self.len) })
    }
}

impl Text {
    pub(crate) const EMPTY: Self = Self { data: c"".as_ptr(), len: 0 };

    pub(crate) fn new(data: *const u8, len: usize) -> Self {
        Self { data: data.cast(), len }
    }

    pub(crate) fn get<'call>(self) -> Result<&'call str> {
        utf8(Bytes::new(self.data.cast(), self.len).get()?)
    }
}

impl Space {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Fails unless the room exists and has at least `needed` bytes.
    pub(crate) fn check(&self, needed: usize) -> Result {
        check_range(self.data, self.len)?;
        if self.len < needed {
            let text = format!("the buffer has {} bytes, and needs {needed}", self.len);
            return Err(Status::ShortBuffer.because(text));
        }
        Ok(())
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result {
        self.check(bytes.len())?;
        // SAFETY: the room is large enough, as just checked, and `bytes` is our own memory. With no
        // bytes any pointer will do.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.data, bytes.len()) };
        Ok(())
    }
}

impl FlatValue {
    pub(crate) const NONE: Self = Self { data: ptr::null(), size: 0 };

    pub(crate) fn new(data: *const u8, size: usize) -> Self {
        Self { data: data.cast(), size }
    }

    pub(crate) fn is_none(self) -> bool {
        self.data.is_null() && self.size == 0
    }

    /// The start of a value that must have `size` bytes.
    pub(crate) fn start(self, size: usize) -> Result<*const u8> {
        check_range(self.data.cast(), size)?;
        let status = if self.size < size { Status::ShortBuffer } else { Status::Mismatch };
        if self.size != size {
            let text = format!("the value has {} bytes, and its type takes {size}", self.size);
            return Err(status.because(text));
        }
        Ok(self.data.cast())
    }
}

impl ZeroEnded {
    pub(crate) const NULL: Self = Self(ptr::null());

    pub(crate) fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn get<'call>(self) -> Result<&'call str> {
        if self.is_null() {
            return Err(Status::NullPointer.because("a string is null"));
        }
        // SAFETY: the pointer is not null, and the caller promises a string that ends in a zero.
        utf8(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}
