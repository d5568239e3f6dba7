//! The UDP carrier.

use std::io;

use sendtable::{Time, Udp};

use super::sockets::{dial, read_token};
use crate::endpoint::{Endpoint, on};
use crate::error::Status;
use crate::foreign::{Bytes, ZeroEnded};

fn failed(what: &str, address: &str, error: &io::Error) -> crate::error::Error {
    Status::Io.because(format_args!("cannot {what} `{address}`: {error}"))
}

/// Gives a server a UDP socket. `[::]:port` serves IPv6 and IPv4, and port 0 is any free one.
/// A server has one socket, so this closes any earlier one.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_listen(server: *mut Endpoint, address: ZeroEnded) -> Status {
    on(server, |endpoint| {
        let address = endpoint.role.server().and(address.get())?;
        endpoint.io.socket =
            Some(Udp::bind(address).map_err(|it| failed("listen on", address, &it))?);
        Ok(())
    })
}

/// Gives a client a UDP socket, and starts connecting to `host:port`. Resolving a name may block.
/// `resume_token` is empty, or from `sendtable_client_resume_token`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_connect(
    client: *mut Endpoint,
    address: ZeroEnded,
    resume_token: Bytes,
) -> Status {
    on(client, |endpoint| {
        let address = endpoint.role.client().and(address.get())?;
        let (socket, addresses) =
            Udp::toward(address).map_err(|it| failed("reach", address, &it))?;
        dial(endpoint, addresses.into_iter().map(Into::into).collect(), read_token(resume_token)?)?;
        // An earlier session says its goodbye from the port that its server knows.
        endpoint.io.socket.get_or_insert(socket);
        Ok(())
    })
}

fn pump(
    endpoint: *mut Endpoint,
    call: impl FnOnce(&mut Udp, &mut dyn sendtable::Endpoint) -> io::Result<()>,
) -> Status {
    on(endpoint, |endpoint| {
        let missing =
            || Status::NotConnected.because("there is no socket; listen or connect first");
        Ok(call(endpoint.io.socket.as_mut().ok_or_else(missing)?, endpoint.role.datagrams())?)
    })
}

/// Takes the datagrams that have arrived on the endpoint's socket, without blocking.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_receive(endpoint: *mut Endpoint, now: u64) -> Status {
    pump(endpoint, |socket, endpoint| socket.receive(endpoint, Time::from_nanos(now)))
}

/// Runs the timers, and sends all that is due on the endpoint's socket, without blocking.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_flush(endpoint: *mut Endpoint, now: u64) -> Status {
    pump(endpoint, |socket, endpoint| socket.send(endpoint, Time::from_nanos(now)))
}
