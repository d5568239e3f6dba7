//! One suite for every carrier, alone and all on one server.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};

use sendtable::sim::{Conditions, Impaired};
use sendtable::{
    Address, Carrier, CarrierKind, Carriers, Client, ClientEvent, DisconnectReason, Endpoint,
    InProcess, PeerId, Server, ServerEvent, StreamState, Tcp, Time, TransferEvent, TransferId, Udp,
};

use crate::support::protocols::world::{self, Crate, FromClient, FromServer, Names, World};
use crate::support::{MS, client_events, server_events};
use crate::transport::loopback::with_world::{from_server, new_client, new_server};
use crate::transport::loopback::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Udp,
    LossyUdp,
    Tcp,
    LaggyTcp,
    TcpByBytes,
    WebSocket,
    WebSocketByBytes,
    InProcess,
    Custom,
}

/// A user's carrier: one connected socket to one peer.
struct Custom(UdpSocket, Address);

impl Carrier for Custom {
    fn carries(&self, to: Address) -> bool {
        to == self.1
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> std::io::Result<()> {
        let mut buffer = [0; sendtable::MAX_DATAGRAM_BYTES];
        while let Ok(len) = self.0.recv(&mut buffer) {
            endpoint.handle_datagram(now, self.1, &mut buffer[..len]);
        }
        Ok(())
    }

    fn transmit(&mut self, _: Address, datagram: &[u8], _: Time) -> StreamState {
        let _ = self.0.send(datagram);
        StreamState::Ready
    }
}

/// A proxy that passes on one byte, and has its receiver read that before the next.
struct Trickle {
    listener: TcpListener,
    server: SocketAddr,
    /// Toward the client, and toward the server.
    streams: Option<[TcpStream; 2]>,
}

impl Trickle {
    fn forward(&mut self, from: usize, mut read: impl FnMut()) {
        if let Ok((near, _)) = self.listener.accept() {
            let streams = [near, TcpStream::connect(self.server).unwrap()];
            for stream in &streams {
                stream.set_nonblocking(true).and(stream.set_nodelay(true)).unwrap();
            }
            self.streams = Some(streams);
        }
        let (Some(streams), mut byte) = (&self.streams, [0]) else { return };
        while matches!((&streams[from]).read(&mut byte), Ok(1)) {
            if (&streams[1 - from]).write_all(&byte).is_ok() {
                read();
            }
        }
    }
}

struct Player {
    way: Way,
    client: Client<World>,
    carrier: Box<dyn Carrier>,
    trickle: Option<Trickle>,
    events: Vec<ClientEvent<FromServer>>,
}

struct Table {
    server: Server<World>,
    carriers: Carriers,
    players: Vec<Player>,
    peers: Vec<PeerId>,
    events: Vec<ServerEvent<FromClient>>,
    clock: Clock,
}

impl Stepped for Table {
    fn step(&mut self) {
        let now = self.clock.tick();
        self.server.end_tick(now);
        pump(&mut self.carriers, &mut self.server, now);
        for Player { client, carrier, trickle, events, .. } in &mut self.players {
            pump(carrier.as_mut(), client, now);
            if let Some(trickle) = trickle {
                trickle.forward(0, || self.carriers.receive(&mut self.server, now).unwrap());
                trickle.forward(1, || carrier.receive(client, now).unwrap());
            }
            events.extend(client_events(client));
        }
        self.events.extend(server_events(&mut self.server));
    }
}

impl Table {
    fn new(ways: &[Way]) -> Self {
        let (udp, (tcp, stream)) = (Udp::bind("127.0.0.1:0").unwrap(), listen());
        let (datagram, carriers) = (udp.local_addr(), Carriers::new().with(udp).with(tcp));
        let (players, peers, events, clock) = Default::default();
        let mut table = Self { server: new_server(), carriers, players, peers, events, clock };
        for &way in ways {
            table.add(way, datagram, stream);
            table.run_until(|table| table.server.peer_count() == table.players.len());
            let [ServerEvent::Connected { peer }] =
                table.take(|e| matches!(e, ServerEvent::Connected { .. }))[..]
            else {
                panic!("{way:?}");
            };
            table.peers.push(peer);
        }
        table.run_until(|table| table.players.iter().all(|player| player.client.is_connected()));
        table
    }

    fn add(&mut self, way: Way, datagram: SocketAddr, mut stream: SocketAddr) {
        let trickle = matches!(way, Way::TcpByBytes | Way::WebSocketByBytes).then(|| {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            listener.set_nonblocking(true).unwrap();
            let server = std::mem::replace(&mut stream, listener.local_addr().unwrap());
            Trickle { listener, server, streams: None }
        });
        let bad = Conditions::default().delay(MS * 40).jitter(MS * 10).loss(0.1).duplication(0.1);
        let mut client = new_client();
        let carrier: Box<dyn Carrier> = match way {
            Way::Udp => Box::new(Udp::connect(datagram, &mut client).unwrap()),
            Way::LossyUdp => {
                Box::new(Impaired::new(Udp::connect(datagram, &mut client).unwrap(), bad, 1))
            }
            Way::Tcp | Way::TcpByBytes => Box::new(Tcp::connect(stream, &mut client).unwrap()),
            Way::LaggyTcp => {
                Box::new(Impaired::new(Tcp::connect(stream, &mut client).unwrap(), bad, 1))
            }
            Way::WebSocket | Way::WebSocketByBytes => {
                Box::new(Tcp::connect_websocket(&format!("ws://{stream}/a"), &mut client).unwrap())
            }
            Way::InProcess => {
                let (far, near) = InProcess::pair();
                client.connect(near.address());
                self.carriers.add(far);
                Box::new(near)
            }
            Way::Custom => {
                let [far, near] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
                far.connect(near.local_addr().unwrap()).unwrap();
                near.connect(far.local_addr().unwrap()).unwrap();
                far.set_nonblocking(true).and(near.set_nonblocking(true)).unwrap();
                client.connect(Address::custom_datagram(0, 1));
                self.carriers.add(Custom(far, Address::custom_datagram(0, 2)));
                Box::new(Custom(near, Address::custom_datagram(0, 1)))
            }
        };
        self.players.push(Player { way, client, carrier, trickle, events: Vec::new() });
    }

    fn take(
        &mut self,
        wanted: impl Fn(&ServerEvent<FromClient>) -> bool,
    ) -> Vec<ServerEvent<FromClient>> {
        self.events.extract_if(.., |event| wanted(event)).collect()
    }
}

const COUNT: u32 = 60;

/// The numbers that came on each delivery, in the order of the schema's table of deliveries.
macro_rules! numbers {
    ($messages:ident, $iter:expr) => {{
        let mut deliveries: [Vec<u32>; 5] = Default::default();
        for message in $iter {
            match message {
                $messages::Unreliable(message) => deliveries[0].push(message.number),
                $messages::Sequenced(message) => deliveries[1].push(message.number),
                $messages::Unordered(message) => deliveries[2].push(message.number),
                $messages::Ordered(message) => deliveries[3].push(message.number),
                $messages::Latest(message) => deliveries[4].push(message.number),
                message => panic!("{message:?}"),
            }
        }
        deliveries
    }};
}

macro_rules! send_each {
    ($number:expr, $send:expr, $($kind:ident),*) => {$(
        $send(world::$kind { number: $number }.into());
    )*};
}

fn check_promises(way: Way, is_stream: bool, deliveries: [Vec<u32>; 5]) {
    let [mut unreliable, sequenced, mut unordered, ordered, latest] = deliveries;
    let all: Vec<_> = (0..COUNT).collect();
    unreliable.sort_unstable();
    unordered.sort_unstable();
    assert_eq!((&unordered, &ordered), (&all, &all), "{way:?}");
    assert_eq!(latest.last(), all.last(), "{way:?}");
    for numbers in [&unreliable, &sequenced, &latest] {
        assert!(!numbers.is_empty() && numbers.is_sorted_by(|a, b| a < b), "{way:?} {numbers:?}");
    }
    assert!(!is_stream || unreliable == all, "{way:?} {unreliable:?}");
}

fn deliveries(table: &mut Table) {
    for number in 0..COUNT {
        let mut broadcast = |message: FromServer| drop(table.server.broadcast(&message).unwrap());
        send_each!(number, broadcast, Unreliable, Sequenced, Unordered, Ordered, Latest);
        for Player { client, .. } in &mut table.players {
            let mut send = |message: FromClient| client.send(&message).unwrap();
            send_each!(number, send, Unreliable, Sequenced, Unordered, Ordered, Latest);
        }
        table.step();
    }
    (0..300).for_each(|_| table.step());
    for (player, &id) in table.players.iter_mut().zip(&table.peers) {
        let is_stream = player.client.server_address().unwrap().carrier().is_stream();
        let down = player.events.drain(..).filter_map(|event| match event {
            ClientEvent::Message(message) => Some(message),
            _ => None,
        });
        check_promises(player.way, is_stream, numbers!(FromServer, down));
        let up = table.events.iter().filter_map(|event| match event {
            ServerEvent::Message { peer, message } if *peer == id => Some(message),
            _ => None,
        });
        check_promises(player.way, is_stream, numbers!(FromClient, up));
    }
}

fn entities_and_tables(table: &mut Table) {
    let made = |weight: u32| Crate { weight, noise: [weight.into(); 8] };
    let crates: Vec<_> = (0..20).map(|weight| table.server.spawn(made(weight)).unwrap()).collect();
    let mut names = Vec::new();
    for (round, &id) in (0..).zip(&crates) {
        match round % 2 {
            0 => table.server.set(id, made(1000 + round)).unwrap(),
            _ => _ = table.server.despawn(id),
        }
        let name = format!("models/crate{round}");
        names.push((table.server.intern::<Names>(&name).unwrap(), name));
        table.step();
    }
    assert_eq!(table.server.entities::<Crate>().len(), 10);
    table.run_until(|table| {
        let world: HashMap<_, Crate> = table.server.entities().into_iter().collect();
        table.players.iter().all(|Player { client, .. }| {
            client.entities().into_iter().collect::<HashMap<_, _>>() == world
                && names.iter().all(|(entry, name)| client.find::<Names>(name) == Some(*entry))
        })
    });
}

fn offer(event: &TransferEvent) -> Option<TransferId> {
    matches!(event, TransferEvent::Offered { .. }).then(|| event.id())
}

fn transfers(table: &mut Table) {
    for index in 0..table.players.len() {
        let (peer, player) = (table.peers[index], &mut table.players[index]);
        let len = if player.trickle.is_some() { 6000 } else { 300_000 };
        let file: Vec<_> = (0..len).map(|index| (index % 251) as u8).collect();
        table.server.send_transfer(peer, "map", file.clone()).unwrap();
        player.client.send_transfer("spray", &file[..3000]).unwrap();
        let (mut down, mut up, mut ids) = (Vec::new(), Vec::new(), [None; 2]);
        table.run_until(|Table { server, events, players, .. }| {
            let Player { client, events: heard, .. } = &mut players[index];
            for event in heard.drain(..) {
                if let ClientEvent::Transfer(event) = event {
                    ids[0] =
                        offer(&event).inspect(|&id| client.accept_transfer(id).unwrap()).or(ids[0]);
                }
            }
            for event in events.drain(..) {
                if let ServerEvent::Transfer { event, .. } = event {
                    ids[1] = offer(&event)
                        .inspect(|&id| server.accept_transfer(peer, id).unwrap())
                        .or(ids[1]);
                }
            }
            // Reading fails only once a transfer is complete.
            ids[0].map(|id| client.read_transfer_to_vec(id, &mut down));
            ids[1].map(|id| server.read_transfer_to_vec(peer, id, &mut up));
            down.len() == len && up.len() == 3000
        });
        assert!(down == file && up == file[..3000], "{:?}", table.players[index].way);
    }
}

fn streams_repeat_nothing(table: &Table) {
    for (player, &peer) in table.players.iter().zip(&table.peers) {
        let carrier = table.server.peer_address(peer).unwrap().carrier();
        let expected = match player.way {
            Way::Udp | Way::LossyUdp => CarrierKind::Udp,
            Way::Tcp | Way::LaggyTcp | Way::TcpByBytes => CarrierKind::Tcp,
            Way::WebSocket | Way::WebSocketByBytes => CarrierKind::WebSocket,
            Way::InProcess => CarrierKind::InProcess,
            Way::Custom => CarrierKind::CustomDatagram(0),
        };
        assert_eq!(carrier, expected);
        for stats in [table.server.stats(peer).unwrap(), player.client.stats().unwrap()] {
            let repeated = stats.resent_bytes + stats.redundant_bytes;
            assert!(!carrier.is_stream() || repeated == 0, "{:?} {stats:?}", player.way);
            assert!(player.way != Way::LossyUdp || stats.round_trip >= MS * 60, "{stats:?}");
        }
    }
}

fn server_closes(table: &mut Table) {
    // The last transfer's `Completed` is still to be polled.
    (0..50).for_each(|_| table.step());
    table.server.broadcast(&world::Ordered { number: 9 }).unwrap();
    table.server.disconnect_all("closing time");
    let told = ClientEvent::Disconnected(DisconnectReason::Remote("closing time".into()));
    let last_two = [from_server(9), told];
    table.run_until(|table| {
        table.players.iter_mut().all(|Player { events, .. }| {
            // The end of the session despawns the crates.
            events.retain(|event| !matches!(event, ClientEvent::Entity(_)));
            events.ends_with(&last_two)
        })
    });
    table.run_until(|table| table.server.is_drained());
}

fn clients_close(table: &mut Table) {
    table.players.iter_mut().for_each(|player| player.client.disconnect("bedtime"));
    table.run_until(|table| table.server.is_drained());
    let local = ClientEvent::Disconnected(DisconnectReason::Local);
    table.run_until(|table| table.players.iter().all(|p| p.events.last() == Some(&local)));
    for &peer in &table.peers {
        let reason = DisconnectReason::Remote("bedtime".into());
        assert!(table.events.contains(&ServerEvent::Disconnected { peer, reason }));
    }
}

fn conform(ways: &[Way]) {
    let table = &mut Table::new(ways);
    deliveries(table);
    entities_and_tables(table);
    transfers(table);
    streams_repeat_nothing(table);
    server_closes(table);
    clients_close(&mut Table::new(ways));
}

macro_rules! suites {
    ($($name:ident: $way:ident,)*) => {
        $(#[test]
        fn $name() {
            conform(&[Way::$way]);
        })*

        #[test]
        fn all_on_one_server() {
            conform(&[$(Way::$way),*]);
        }
    };
}

suites! {
    udp: Udp,
    udp_with_simulated_loss: LossyUdp,
    tcp: Tcp,
    tcp_with_simulated_lag: LaggyTcp,
    tcp_a_byte_at_a_time: TcpByBytes,
    websocket: WebSocket,
    websocket_a_byte_at_a_time: WebSocketByBytes,
    in_process: InProcess,
    a_users_carrier: Custom,
}
