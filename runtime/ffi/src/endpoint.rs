//! What an endpoint's handle stands for.

#[cfg(not(target_arch = "wasm32"))]
use std::fs::File;

use sendtable::__tools::{ClientEndpoint, DecodedStates, ServerEndpoint, TableReader};
#[cfg(not(target_arch = "wasm32"))]
use sendtable::{__tools::DemoPlayer, Recorder, Udp};
use sendtable_schema::Side;
use smallvec::SmallVec;

use crate::blended::Blended;
use crate::error::{Result, Status, guard};
use crate::flat::Buffer;
use crate::handles::Handles;
use crate::protocol::Protocol;
#[cfg(target_arch = "wasm32")]
use crate::wasm::Io;

pub(crate) static ENDPOINTS: Handles<Endpoint> = Handles::new("endpoint");
pub(crate) static BUFFERS: Handles<Buffer> = Handles::new("buffer");

/// An entity's state in the relative form.
pub(crate) type FlatState = SmallVec<[u8; 64]>;

/// A server, a client, or a client that plays a demo.
pub struct Endpoint {
    pub(crate) protocol: Protocol,
    pub(crate) role: Role,
    pub(crate) io: Io,
    /// A client's states, by kind.
    pub(crate) decoded: Vec<DecodedStates<FlatState>>,
    pub(crate) blended: Blended,
    /// Lends the value of the last event.
    pub(crate) event_value: Buffer,
    /// Lends its text.
    pub(crate) event_text: Buffer,
    pub(crate) scratch: Vec<u8>,
}

/// An endpoint's socket and files.
#[cfg(not(target_arch = "wasm32"))]
#[derive(Default)]
pub(crate) struct Io {
    pub socket: Option<Udp>,
    pub recorder: Option<Recorder<File>>,
    pub player: Option<DemoPlayer<File>>,
}

#[cfg(not(target_arch = "wasm32"))]
type ServerBox = Box<ServerEndpoint>;
#[cfg(target_arch = "wasm32")]
type ServerBox = crate::wasm::NoServer;

pub(crate) enum Role {
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a page is always a client"))]
    Server(ServerBox),
    Client(Box<ClientEndpoint>),
}

impl Endpoint {
    pub(crate) fn new(protocol: Protocol, role: Role) -> Self {
        Self {
            decoded: protocol.schema.entities.iter().map(|_| DecodedStates::default()).collect(),
            protocol,
            role,
            io: Io::default(),
            blended: Blended::default(),
            event_value: Buffer::default(),
            event_text: Buffer::default(),
            scratch: Vec::new(),
        }
    }
}

impl Role {
    // In wasm this is always the error, and so its callers' use of a server is left out.
    #[inline(always)]
    pub fn server(&mut self) -> Result<&mut ServerEndpoint> {
        match self {
            #[cfg(not(target_arch = "wasm32"))]
            Self::Server(server) => Ok(server),
            _ => Err(Status::WrongEndpoint.because("this call is for a server")),
        }
    }

    #[inline]
    pub fn client(&mut self) -> Result<&mut ClientEndpoint> {
        match self {
            Self::Server(_) => Err(Status::WrongEndpoint.because("this call is for a client")),
            Self::Client(client) => Ok(client),
        }
    }

    pub fn side(&self) -> Side {
        if matches!(self, Self::Server(_)) { Side::Server } else { Side::Client }
    }

    pub fn other_side(&self) -> Side {
        if matches!(self, Self::Server(_)) { Side::Client } else { Side::Server }
    }

    pub fn datagrams(&mut self) -> &mut dyn sendtable::Endpoint {
        match self {
            Self::Server(server) => &mut **server,
            Self::Client(client) => &mut **client,
        }
    }

    pub fn tables(&self) -> TableReader<'_> {
        match self {
            Self::Server(server) => server.tables(),
            Self::Client(client) => client.tables(),
        }
    }
}

/// Runs the body of an export on an endpoint.
#[inline]
pub(crate) fn on(handle: *mut Endpoint, body: impl FnOnce(&mut Endpoint) -> Result) -> Status {
    guard(|| ENDPOINTS.with(handle, body))
}

/// The same, for one that lends its results from a buffer.
#[inline]
pub(crate) fn on_with(
    handle: *mut Endpoint,
    buffer: *mut Buffer,
    body: impl FnOnce(&mut Endpoint, &mut Buffer) -> Result,
) -> Status {
    on(handle, |endpoint| BUFFERS.with(buffer, |buffer| body(endpoint, buffer)))
}

#[inline]
pub(crate) fn on_server(
    handle: *mut Endpoint,
    body: impl FnOnce(&mut ServerEndpoint) -> Result,
) -> Status {
    on(handle, |endpoint| body(endpoint.role.server()?))
}

#[inline]
pub(crate) fn on_client(
    handle: *mut Endpoint,
    body: impl FnOnce(&mut ClientEndpoint) -> Result,
) -> Status {
    on(handle, |endpoint| body(endpoint.role.client()?))
}
