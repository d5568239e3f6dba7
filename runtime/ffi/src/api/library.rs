//! Errors, the clock, and making and freeing handles.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use sendtable::__tools::ClientEndpoint;
#[cfg(not(target_arch = "wasm32"))]
use sendtable::{__tools::ServerEndpoint, Ticker};

use super::config::ClientConfig;
#[cfg(not(target_arch = "wasm32"))]
use super::config::ServerConfig;
use crate::endpoint::{BUFFERS, ENDPOINTS, Endpoint, Role};
use crate::error::{Status, guard, last_error};
use crate::flat::Buffer;
use crate::foreign::{Bytes, out};
use crate::protocol::Protocol;

/// The message of this thread's last error, which stays valid until its next. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_last_error() -> *const c_char {
    last_error()
}

/// A monotonic clock in nanoseconds, to pass as `now`. An engine's own clock does as well.
#[unsafe(no_mangle)]
#[cfg(not(target_arch = "wasm32"))]
pub extern "C" fn sendtable_now() -> u64 {
    Ticker::now().as_nanos()
}

/// Makes a server with no peers. `protocol` comes from generated code, and `config` may be null.
#[unsafe(no_mangle)]
#[cfg(not(target_arch = "wasm32"))]
pub extern "C" fn sendtable_server_new(
    protocol: Bytes,
    config: Option<&ServerConfig>,
    server: Option<&mut MaybeUninit<*mut Endpoint>>,
) -> Status {
    guard(|| {
        let (server, protocol) = (out(server)?, Protocol::load(protocol)?);
        let config = config.unwrap_or(&ServerConfig::ZERO).resolve()?;
        let role =
            Role::Server(ServerEndpoint::new(Arc::clone(&protocol.versions), config)?.into());
        server.write(ENDPOINTS.insert(Endpoint::new(protocol, role))?);
        Ok(())
    })
}

/// Makes a client that is not connected. `config` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_new(
    protocol: Bytes,
    config: Option<&ClientConfig>,
    client: Option<&mut MaybeUninit<*mut Endpoint>>,
) -> Status {
    guard(|| {
        let (client, protocol) = (out(client)?, Protocol::load(protocol)?);
        let config = config.unwrap_or(&ClientConfig::ZERO).resolve()?;
        let role =
            Role::Client(ClientEndpoint::new(Arc::clone(&protocol.versions), config)?.into());
        client.write(ENDPOINTS.insert(Endpoint::new(protocol, role))?);
        Ok(())
    })
}

/// Frees an endpoint with its socket, and finishes its recording. Its peers are not told.
/// Freeing null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_endpoint_free(endpoint: *mut Endpoint) -> Status {
    guard(|| ENDPOINTS.remove(endpoint))
}

/// Makes an empty buffer, which grows as its results need.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_buffer_new(buffer: Option<&mut MaybeUninit<*mut Buffer>>) -> Status {
    guard(|| {
        out(buffer)?.write(BUFFERS.insert(Buffer::default())?);
        Ok(())
    })
}

/// Frees a buffer and the results in it. Freeing null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_buffer_free(buffer: *mut Buffer) -> Status {
    guard(|| BUFFERS.remove(buffer))
}
