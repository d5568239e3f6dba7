//! Letting clients in, and ending sessions.

use std::mem::MaybeUninit;
use std::net::SocketAddr;

use sendtable::{PeerId, Redirect, RequestId};

use super::config::public_key;
use super::reading::IdList;
use super::some_peer;
use crate::endpoint::{Endpoint, Role, on, on_server, on_with};
use crate::error::{Status, present};
use crate::flat::Buffer;
use crate::foreign::{Bytes, ZeroEnded, out};

/// The runtime counts join requests from zero, which here names none.
pub(super) fn request_bits(id: RequestId) -> u64 {
    u64::from(id).wrapping_add(1)
}

fn request_id(bits: u64) -> RequestId {
    RequestId::from_bits(bits.wrapping_sub(1))
}

/// Gives a waiting client a place. `seat` is zero, or a peer whose seat it is to take.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_accept(
    server: *mut Endpoint,
    request: u64,
    seat: u64,
    peer: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on_server(server, |server| {
        let (peer, request) = (out(peer)?, request_id(request));
        peer.write(u64::from(match some_peer(seat) {
            Some(seat) => server.accept_as(request, seat)?,
            None => server.accept(request)?,
        }));
        Ok(())
    })
}

/// Turns a waiting client away.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_refuse(
    server: *mut Endpoint,
    request: u64,
    reason: ZeroEnded,
) -> Status {
    on_server(server, |server| {
        server.refuse(request_id(request), reason.get()?);
        Ok(())
    })
}

/// Gives up a held seat.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_release_seat(server: *mut Endpoint, peer: u64) -> Status {
    on_server(server, |server| {
        server.release_seat(PeerId::from_bits(peer));
        Ok(())
    })
}

/// Closes a connection after its reliable messages. Go on pumping until its event has come.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_disconnect(
    endpoint: *mut Endpoint,
    peer: u64,
    reason: ZeroEnded,
) -> Status {
    on(endpoint, |endpoint| {
        match &mut endpoint.role {
            Role::Server(server) => server.disconnect(PeerId::from_bits(peer), reason.get()?),
            Role::Client(client) => client.disconnect(reason.get()?),
        }
        Ok(())
    })
}

/// Closes every connection. Go on pumping until the server is drained.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_disconnect_all(
    server: *mut Endpoint,
    reason: ZeroEnded,
) -> Status {
    on_server(server, |server| {
        server.disconnect_all(reason.get()?);
        Ok(())
    })
}

/// Sends a peer to the server at `ip:port`. `server_key` may be null, and `credential` empty.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_redirect(
    server: *mut Endpoint,
    peer: u64,
    address: ZeroEnded,
    server_key: ZeroEnded,
    credential: Bytes,
) -> Status {
    on_server(server, |server| {
        let address = address.get()?;
        let address: SocketAddr = address.parse().map_err(|_| {
            Status::InvalidArgument
                .because(format_args!("a redirect needs `ip:port`, not `{address}`"))
        })?;
        let keys = public_key(server_key)?.into_iter();
        let mut redirect = keys.fold(Redirect::to(address), Redirect::with_server_key);
        if let credential @ [_, ..] = credential.get()? {
            let with_credential = redirect.with_credential(credential);
            redirect = with_credential.map_err(|error| Status::InvalidArgument.because(error))?;
        }
        server.redirect(PeerId::from_bits(peer), &redirect);
        Ok(())
    })
}

/// The peers that can be sent to.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_peers(
    server: *mut Endpoint,
    buffer: *mut Buffer,
    peers: Option<&mut MaybeUninit<IdList>>,
) -> Status {
    on_with(server, buffer, |endpoint, buffer| {
        out(peers)?.write(IdList::lend(buffer, endpoint.role.server()?.peers()));
        Ok(())
    })
}

/// The token with which to resume the present session, or else the last.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_resume_token(
    client: *mut Endpoint,
    buffer: *mut Buffer,
    token: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    on_with(client, buffer, |endpoint, buffer| {
        let (token, bytes) =
            (out(token)?, present(endpoint.role.client()?.resume_token())?.to_bytes());
        token.write(Bytes::new(buffer.lend_bytes(&bytes), bytes.len()));
        Ok(())
    })
}
