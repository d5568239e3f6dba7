//! What an endpoint knows of itself and of its connections.

use std::mem::MaybeUninit;

use sendtable::{ClientState, PeerId};

use crate::endpoint::{Endpoint, Role, on, on_with};
use crate::error::{Status, present};
use crate::flat::Buffer;
use crate::foreign::{Text, out};

/// Where a connection stands.
#[repr(u32)]
pub enum ConnectionState {
    /// There is none.
    Disconnected = 0,
    /// A client's handshake is under way.
    Connecting = 1,
    /// It can be sent to.
    Connected = 2,
    /// A client's session is over, and its event has yet to be polled.
    Closing = 3,
}

/// An endpoint's clock and level. A client's are zero until its first level.
#[repr(C)]
pub struct EndpointInfo {
    /// On a server, the tick that the game is working on. On a client, the newest heard from.
    tick: u64,
    /// The number of the level.
    level: u64,
    /// Ticks a second.
    tick_rate: u32,
    /// Whether no connection has anything left to deliver.
    is_drained: bool,
    /// For the members of later releases.
    reserved: [u64; 8],
}

/// One connection.
#[repr(C)]
pub struct ConnectionInfo {
    /// On a server: the earlier peer that this one has resumed, or zero.
    resumed_peer: u64,
    /// Where it stands.
    state: ConnectionState,
    /// The version of the protocol that it speaks, or zero.
    version: u32,
    /// Whether the client has every entity that it could see when it became ready.
    is_synced: bool,
    /// On a server: whether the peer has left and its seat is held.
    is_seat_held: bool,
    /// For the members of later releases.
    reserved: [u64; 8],
}

/// One connection's delay, loss and traffic. Bytes leave out the IP and UDP headers.
#[repr(C)]
pub struct Stats {
    /// The smoothed round trip.
    round_trip_ns: u64,
    /// Its mean deviation.
    jitter_ns: u64,
    /// On a client: how far the display is behind the newest snapshot.
    interpolation_delay_ns: u64,
    /// Packets sent.
    sent_packets: u64,
    /// Their bytes.
    sent_bytes: u64,
    /// Packets received.
    received_packets: u64,
    /// Their bytes.
    received_bytes: u64,
    /// Sent packets that were lost.
    lost_packets: u64,
    /// Messages that were dropped, for any reason.
    dropped_messages: u64,
    /// How much may be sent.
    bytes_per_second: u64,
    /// How much waits to be sent.
    queued_bytes: u64,
    /// The recent share of sent packets that were lost.
    loss: f32,
    /// The same for received ones.
    received_loss: f32,
    /// The recent share of the time in which sending was held back.
    choke: f32,
    /// For the members of later releases.
    reserved: [u64; 32],
}

/// A text that an endpoint has.
#[repr(u32)]
pub enum Property {
    /// The address of its socket.
    LocalAddress = 0,
    /// That of the other side.
    PeerAddress = 1,
    /// The server's public key, in hex.
    ServerKey = 2,
    /// The name of the level.
    LevelName = 3,
}

/// An endpoint's clock and level.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_get_endpoint_info(
    endpoint: *mut Endpoint,
    info: Option<&mut MaybeUninit<EndpointInfo>>,
) -> Status {
    on(endpoint, |endpoint| {
        out(info)?.write(match &endpoint.role {
            Role::Server(server) => EndpointInfo {
                tick: server.tick().0,
                level: server.level().number,
                tick_rate: server.tick_rate(),
                is_drained: server.is_drained(),
                reserved: [0; _],
            },
            Role::Client(client) => EndpointInfo {
                tick: client.newest_tick().map_or(0, u64::from),
                level: client.level().map_or(0, |level| level.number),
                tick_rate: client.tick_rate().unwrap_or(0),
                is_drained: client.is_drained(),
                reserved: [0; _],
            },
        });
        Ok(())
    })
}

/// Where a connection stands.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_get_connection_info(
    endpoint: *mut Endpoint,
    peer: u64,
    info: Option<&mut MaybeUninit<ConnectionInfo>>,
) -> Status {
    let peer = PeerId::from_bits(peer);
    on(endpoint, |endpoint| {
        out(info)?.write(match &endpoint.role {
            Role::Server(server) => ConnectionInfo {
                resumed_peer: server.resumed_peer(peer).map_or(0, u64::from),
                state: match server.is_connected(peer) {
                    true => ConnectionState::Connected,
                    false => ConnectionState::Disconnected,
                },
                version: server.peer_version(peer).unwrap_or(0),
                is_synced: server.is_synced(peer),
                is_seat_held: server.is_seat_held(peer),
                reserved: [0; _],
            },
            Role::Client(client) => ConnectionInfo {
                resumed_peer: 0,
                state: match client.state() {
                    ClientState::Connecting => ConnectionState::Connecting,
                    ClientState::Connected => ConnectionState::Connected,
                    ClientState::Closing => ConnectionState::Closing,
                    _ => ConnectionState::Disconnected,
                },
                version: client.version().unwrap_or(0),
                is_synced: client.is_synced(),
                is_seat_held: false,
                reserved: [0; _],
            },
        });
        Ok(())
    })
}

/// A connection's statistics, while it exists.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_get_stats(
    endpoint: *mut Endpoint,
    peer: u64,
    stats: Option<&mut MaybeUninit<Stats>>,
) -> Status {
    on(endpoint, |endpoint| {
        let (found, delay) = match &endpoint.role {
            Role::Server(server) => (server.stats(PeerId::from_bits(peer)), 0),
            Role::Client(client) => {
                (client.stats(), client.state_stats().interpolation_delay.as_nanos() as u64)
            }
        };
        let (stats, found) = (out(stats)?, present(found)?);
        stats.write(Stats {
            round_trip_ns: found.round_trip.as_nanos() as u64,
            jitter_ns: found.jitter.as_nanos() as u64,
            interpolation_delay_ns: delay,
            sent_packets: found.sent.count,
            sent_bytes: found.sent.bytes,
            received_packets: found.received.count,
            received_bytes: found.received.bytes,
            lost_packets: found.lost_packets,
            dropped_messages: found.drops.total(),
            bytes_per_second: found.budget.bytes_per_second,
            queued_bytes: found.budget.queued_bytes as u64,
            loss: found.loss,
            received_loss: found.received_loss,
            choke: found.choke,
            reserved: [0; _],
        });
        Ok(())
    })
}

/// A `sendtable_property`, if the endpoint has it.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_get_text(
    endpoint: *mut Endpoint,
    property: u32,
    peer: u64,
    buffer: *mut Buffer,
    text: Option<&mut MaybeUninit<Text>>,
) -> Status {
    on_with(endpoint, buffer, |endpoint, buffer| {
        let (address, key, level) = match &endpoint.role {
            Role::Server(it) => {
                (it.peer_address(PeerId::from_bits(peer)), it.public_key(), Some(it.level()))
            }
            Role::Client(it) => (it.server_address(), it.server_key(), it.level()),
        };
        let found = match property {
            #[cfg(not(target_arch = "wasm32"))]
            0 => endpoint.io.socket.as_ref().map(|socket| socket.local_addr().to_string()),
            1 => address.map(|address| address.to_string()),
            2 => key.map(|key| key.to_string()),
            3 => level.map(|level| level.name.clone()),
            _ => return Err(Status::InvalidArgument.because(format!("{property} is no property"))),
        };
        out(text)?.write(buffer.lend_text(&present(found)?));
        Ok(())
    })
}

/// Replaces a connection's rate cap. Zero lifts it.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_set_rate_cap(
    endpoint: *mut Endpoint,
    peer: u64,
    bytes_per_second: u32,
) -> Status {
    let cap = (bytes_per_second != 0).then_some(bytes_per_second);
    on(endpoint, |endpoint| {
        match &mut endpoint.role {
            Role::Server(server) => server.set_rate_cap(PeerId::from_bits(peer), cap),
            Role::Client(client) => client.set_rate_cap(cap),
        }
        Ok(())
    })
}
