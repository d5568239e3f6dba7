//! What the wasm build adds for the TypeScript package, which ships with it and is its only caller.

mod link;

use std::ops::{Deref, DerefMut};

use sendtable::__tools::{Links, ServerEndpoint, WORKER_SCRIPT, set_random_source};

use crate::error::{Status, guard};
use crate::foreign::Text;

#[link(wasm_import_module = "sendtable")]
unsafe extern "C" {
    /// Fills memory from `crypto.getRandomValues`.
    fn fill_random(data: *mut u8, len: usize);
}

/// What a client has in wasm in place of a socket and files.
pub(crate) struct Io {
    links: Links<link::ImportedLink>,
}

impl Default for Io {
    fn default() -> Self {
        Self { links: Links::new(()) }
    }
}

/// Stands where a server would. It has no values, so the server's code is left out of the build.
pub(crate) enum NoServer {}

impl Deref for NoServer {
    type Target = ServerEndpoint;

    fn deref(&self) -> &ServerEndpoint {
        match *self {}
    }
}

impl DerefMut for NoServer {
    fn deref_mut(&mut self) -> &mut ServerEndpoint {
        match *self {}
    }
}

/// Must be called before any of the C library's functions. It gives the script of the WebTransport worker.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_start() -> Text {
    // SAFETY: the import writes `len` bytes at `data`, which are those of the slice.
    set_random_source(|bytes| unsafe { fill_random(bytes.as_mut_ptr(), bytes.len()) });
    // A panic traps, so its text is kept as the last error before that.
    std::panic::set_hook(Box::new(|panic| {
        guard(|| Err(Status::Panic.because(format_args!("a bug in sendtable: {panic}"))));
    }));
    Text::new(WORKER_SCRIPT.as_ptr(), WORKER_SCRIPT.len())
}

/// Memory for arguments and results, aligned for any type. It lasts as long as the instance.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_allocate(bytes: usize) -> *mut u64 {
    vec![0; bytes.div_ceil(8)].leak().as_mut_ptr()
}
