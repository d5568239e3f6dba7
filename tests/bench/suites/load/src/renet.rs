//! renet on its standard transport, renet_netcode, with secure connect tokens.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use bench_network::Kind;
use bench_network::renet::Renet as Settings;
use renet::{Bytes, ChannelConfig, ConnectionConfig, RenetClient, RenetServer, SendType};
use renet_netcode::{
    ClientAuthentication, ConnectToken, NetcodeClientTransport, NetcodeServerTransport,
    ServerAuthentication, ServerConfig,
};
use sendtable::{Ticker, Time};

use crate::game::Game;
use crate::run::{Client, Side, Subject};

/// renetcode refuses to serve more.
pub const MAX_CLIENTS: usize = 1024;

const KINDS: [Kind; 2] = [Kind::Unreliable, Kind::Ordered];
const PROTOCOL: u64 = 1;
const KEY: [u8; 32] = [7; 32];
const TOKEN_SECONDS: u64 = 300;
const TIMEOUT_SECONDS: i32 = 20;
/// As much as sendtable's sockets ask for. The system's default would drop most of a tick.
const KERNEL_BUFFER_BYTES: usize = 4 << 20;

/// Only the two channels in use. Nothing is lost here, so a long resend time is the cheapest.
fn config() -> ConnectionConfig {
    let channels = KINDS.map(|kind| ChannelConfig {
        channel_id: kind as u8,
        max_memory_usage_bytes: 5 << 20,
        send_type: match kind {
            Kind::Ordered => {
                SendType::ReliableOrdered { resend_time: Settings::DEFAULT.resend_time }
            }
            _ => SendType::Unreliable,
        },
    });
    ConnectionConfig {
        server_channels_config: channels.to_vec(),
        client_channels_config: channels.to_vec(),
        ..ConnectionConfig::default()
    }
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let options = socket2::SockRef::from(&socket);
    options.set_recv_buffer_size(KERNEL_BUFFER_BYTES).unwrap();
    options.set_send_buffer_size(KERNEL_BUFFER_BYTES).unwrap();
    socket
}

pub struct Renet;

impl Subject for Renet {
    type Server = Host;
    type Client = Guest;

    fn server(max_clients: usize) -> (Host, SocketAddr) {
        let (socket, now) = (socket(), Ticker::now());
        let address = socket.local_addr().unwrap();
        let netcode = ServerConfig {
            current_time: now - Time::ZERO,
            max_clients,
            protocol_id: PROTOCOL,
            public_addresses: vec![address],
            authentication: ServerAuthentication::Secure { private_key: KEY },
        };
        let transport = NetcodeServerTransport::new(netcode, socket).unwrap();
        (Host { server: RenetServer::new(config()), transport, now }, address)
    }
}

fn advance(clock: &mut Time, now: Time) -> Duration {
    now - std::mem::replace(clock, now)
}

pub struct Host {
    server: RenetServer,
    transport: NetcodeServerTransport,
    now: Time,
}

impl Side for Host {
    fn tick(&mut self, now: Time, game: &mut Game) {
        let elapsed = advance(&mut self.now, now);
        self.server.update(elapsed);
        self.transport.update(elapsed, &mut self.server).unwrap();
        while self.server.get_event().is_some() {}
        for id in self.server.clients_id() {
            for kind in KINDS {
                while let Some(message) = self.server.receive_message(id, kind as u8) {
                    game.take(id as usize, kind, &message[1..]);
                }
            }
            game.play(id as usize, |kind, bytes| {
                self.server.send_message(id, kind as u8, Bytes::copy_from_slice(bytes));
            });
        }
        self.transport.send_packets(&mut self.server);
    }

    fn connected(&self) -> usize {
        self.server.connected_clients()
    }
}

pub struct Guest {
    client: RenetClient,
    transport: NetcodeClientTransport,
    now: Time,
}

impl Client for Guest {
    fn connect(server: SocketAddr, index: usize) -> Self {
        let (now, id) = (Ticker::now(), index as u64);
        let (time, servers) = (now - Time::ZERO, vec![server]);
        let connect_token = ConnectToken::generate(
            time,
            PROTOCOL,
            TOKEN_SECONDS,
            id,
            TIMEOUT_SECONDS,
            servers,
            None,
            &KEY,
        )
        .unwrap();
        let authentication = ClientAuthentication::Secure { connect_token };
        let transport = NetcodeClientTransport::new(time, authentication, socket()).unwrap();
        Self { client: RenetClient::new(config()), transport, now }
    }

    fn tick(&mut self, now: Time, index: usize, game: &mut Game) {
        let elapsed = advance(&mut self.now, now);
        self.client.update(elapsed);
        // A failure here shows as a disconnect or as lost messages.
        _ = self.transport.update(elapsed, &mut self.client);
        for kind in KINDS {
            while let Some(message) = self.client.receive_message(kind as u8) {
                game.take(index, kind, &message[1..]);
            }
        }
        game.play(index, |kind, bytes| {
            self.client.send_message(kind as u8, Bytes::copy_from_slice(bytes));
        });
        _ = self.transport.send_packets(&mut self.client);
    }

    fn is_connected(&self) -> bool {
        self.client.is_connected()
    }
}
