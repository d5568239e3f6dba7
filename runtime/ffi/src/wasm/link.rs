//! A client's links, which the package opens, and its frames.
//!
//! Times are milliseconds, since JavaScript would allocate for each 64-bit integer.

use std::mem::MaybeUninit;

use sendtable::__tools::{Link, LinkState};
use sendtable::{Carrier, MAX_DATAGRAM_BYTES, Time};

use crate::api::{Frame, dial, read_token, sendtable_client_begin_frame};
use crate::endpoint::{Endpoint, on};
use crate::error::Status;
use crate::foreign::{Bytes, ZeroEnded, out};

#[link(wasm_import_module = "sendtable")]
unsafe extern "C" {
    fn link_open(url: *const u8, len: usize) -> u32;
    safe fn link_state(link: u32) -> u32;
    fn link_receive(link: u32, buffer: *mut u8, len: usize) -> isize;
    fn link_send(link: u32, datagram: *const u8, len: usize);
    safe fn link_close(link: u32);
}

/// A link, by the number that the package has given it.
pub(super) struct ImportedLink(u32);

impl Link for ImportedLink {
    type Dialer = ();

    fn open((): &(), url: &str) -> Self {
        // SAFETY: the import reads the slice, and keeps no pointer.
        Self(unsafe { link_open(url.as_ptr(), url.len()) })
    }

    fn state(&self) -> LinkState {
        link_state(self.0).into()
    }

    fn receive(&mut self, buffer: &mut [u8; MAX_DATAGRAM_BYTES]) -> Option<usize> {
        // SAFETY: the import writes within the slice, and keeps no pointer.
        unsafe { link_receive(self.0, buffer.as_mut_ptr(), buffer.len()) }.try_into().ok()
    }

    fn send(&mut self, datagram: &[u8]) {
        // SAFETY: the import reads the slice, and keeps no pointer.
        unsafe { link_send(self.0, datagram.as_ptr(), datagram.len()) }
    }
}

impl Drop for ImportedLink {
    fn drop(&mut self) {
        link_close(self.0);
    }
}

fn nanos(millis: f64) -> u64 {
    (millis * 1e6) as u64
}

/// Starts connecting to a URL.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_connect(
    client: *mut Endpoint,
    url: ZeroEnded,
    resume_token: Bytes,
) -> Status {
    on(client, |endpoint| {
        let token = read_token(resume_token)?;
        let address = endpoint.io.links.open(url.get()?);
        dial(endpoint, vec![address], token)
    })
}

/// Takes the links' datagrams and news.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_receive(client: *mut Endpoint, now: f64) -> Status {
    on(client, |Endpoint { io, role, .. }| {
        Ok(io.links.receive(role.datagrams(), Time::from_nanos(nanos(now)))?)
    })
}

/// Sends what is due, and gives the time of the next work, or infinity.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_flush(
    client: *mut Endpoint,
    now: f64,
    deadline: Option<&mut MaybeUninit<f64>>,
) -> Status {
    on(client, |Endpoint { io, role, .. }| {
        io.links.send(role.datagrams(), Time::from_nanos(nanos(now)))?;
        let next = role.datagrams().next_deadline();
        out(deadline)?.write(next.map_or(f64::INFINITY, |time| time.as_nanos() as f64 / 1e6));
        Ok(())
    })
}

/// Moves the display time on.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_begin_frame(
    client: *mut Endpoint,
    now: f64,
    frame: Option<&mut MaybeUninit<Frame>>,
) -> Status {
    sendtable_client_begin_frame(client, nanos(now), frame)
}
