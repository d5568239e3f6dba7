//! For the target in `tests/fuzz`: a C program that calls any export with any arguments. Only its
//! pointers keep the rules.

mod arguments;
mod values;

use std::any::Any;
use std::collections::HashMap;
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr;
use std::rc::Rc;

use sendtable::fuzzing::Datagram;

use self::arguments::Argument;
use crate::endpoint::{BUFFERS, ENDPOINTS, Endpoint};
use crate::error::{Status, last_error};
use crate::flat::Buffer;
use crate::foreign::{Bytes, ZeroEnded};

type Export = (&'static str, fn(&mut Caller<'_>) -> Status);

// `EXPORTS`, and `Argument` for the structs that they take, from `tests/fuzz/ffi/build.rs`.
include!(concat!(env!("OUT_DIR"), "/exports.rs"));

const MAX_ENDPOINTS: usize = 6;

/// Arguments are made from an input's bytes by their types and names. Zeros, or no bytes, give
/// those that are likely to work.
#[derive(Default)]
pub struct Caller<'a> {
    /// What generated code embeds: for servers and demos, and for clients.
    protocols: [&'a [u8]; 2],
    /// The one file that demos are written to and read from.
    path: &'a str,
    now: u64,
    /// Each with the name of the parameter that gave it. Freed ones stay.
    endpoints: Vec<(&'static str, *mut Endpoint)>,
    buffers: Vec<*mut Buffer>,
    /// The ids that calls have given, by the name of the parameter.
    ids: HashMap<&'static str, Vec<u64>>,
    call: Call<'a>,
}

#[derive(Default)]
struct Call<'a> {
    name: &'static str,
    input: &'a [u8],
    /// The role to prefer for a parameter that takes either.
    role: &'static str,
    /// The arguments so far that decide a value's type.
    endpoint: *mut Endpoint,
    type_id: u32,
    /// What the arguments point at.
    memory: Vec<Vec<u8>>,
    structs: Vec<Rc<dyn Any>>,
    /// Each is a `MaybeUninit` in a box that has been leaked.
    results: Vec<(&'static str, *mut dyn Any)>,
}

impl<'a> Caller<'a> {
    pub fn new(protocols: [&'a [u8]; 2], path: &'a str) -> Self {
        let mut caller = Self::default();
        (caller.protocols, caller.path) = (protocols, path);
        caller
    }

    pub fn exports() -> impl ExactSizeIterator<Item = &'static str> {
        EXPORTS.iter().map(|&(name, _)| name)
    }

    /// Calls the export with this position, and returns whether that did its work.
    pub fn call(&mut self, export: usize, role: u8, input: &'a [u8]) -> bool {
        let (name, call) = EXPORTS[export];
        let role = ["server", "client", "demo"][usize::from(role) % 3];
        self.call = Call { name, input, role, ..Call::default() };
        let status = call(self);
        if (status as i32) < 0 {
            // SAFETY: the library keeps the string until the next call fails.
            let message = unsafe { CStr::from_ptr(last_error()) }.to_str().unwrap();
            assert!(status != Status::Panic && !message.is_empty(), "{name}: {message}");
        }
        for (name, result) in std::mem::take(&mut self.call.results) {
            // SAFETY: it came from `Box::into_raw`, and the call that borrowed it has returned.
            let result = unsafe { Box::from_raw(result) };
            if status == Status::Ok {
                self.keep(name, &*result);
            }
        }
        status == Status::Ok
    }

    /// Lets time pass, and passes on what has been sent.
    pub fn wait(&mut self, nanos: u64) {
        self.now = self.now.saturating_add(nanos);
        Datagram::take_sent().into_iter().for_each(Datagram::deliver);
    }

    /// `result` is of a call that has succeeded.
    fn keep(&mut self, name: &'static str, result: &dyn Any) {
        fn written<T: Copy + 'static>(result: &dyn Any) -> Option<T> {
            // SAFETY: a call that succeeds has written its results.
            result.downcast_ref::<MaybeUninit<T>>().map(|it| unsafe { it.assume_init() })
        }
        self.ids.entry(name).or_default().extend(written::<u64>(result));
        self.buffers.extend(written::<*mut Buffer>(result));
        self.endpoints.extend(written::<*mut Endpoint>(result).map(|handle| (name, handle)));
        if self.endpoints.len() > MAX_ENDPOINTS {
            _ = ENDPOINTS.remove(self.endpoints.remove(0).1);
        }
    }

    fn make<T: Argument>(&mut self, name: &'static str) -> T {
        T::make(self, name)
    }

    fn byte(&mut self) -> u8 {
        self.call.input.split_off_first().copied().unwrap_or(0)
    }

    fn array<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    /// Up to 239 of the input's bytes, or a long run of one.
    fn bytes(&mut self) -> Vec<u8> {
        match self.byte() {
            len @ ..240 => (0..len).map(|_| self.byte()).collect(),
            long => vec![self.byte(); (4 << (long - 240)) + usize::from(self.byte() % 2)],
        }
    }

    /// A pointer that is valid until the next call. It is null for no bytes.
    fn lend(&mut self, mut bytes: Vec<u8>) -> *mut u8 {
        let start = if bytes.is_empty() { ptr::null_mut() } else { bytes.as_mut_ptr() };
        self.call.memory.push(bytes);
        start
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        self.endpoints.iter().for_each(|&(_, handle)| _ = ENDPOINTS.remove(handle));
        self.buffers.iter().for_each(|&handle| _ = BUFFERS.remove(handle));
    }
}
