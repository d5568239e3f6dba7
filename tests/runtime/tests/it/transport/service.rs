//! The service thread, on the real clock.

use sendtable::{
    Address, Carrier, Carriers, Client, ClientConfig, ClientEvent, ConnectionConfig,
    DisconnectReason, Endpoint, InProcess, PeerId, SendError, Server, ServerConfig, ServerEvent,
    Service, StreamState, Tcp, Ticker, Time, Udp,
};

use crate::support::heap::HeapMeter;
use crate::support::protocols::probe::{Blob, FromClient, FromServer, Ordered, Probe, Unreliable};
use crate::support::{MS, SECOND, client_events, server_events};
use crate::transport::loopback::*;
use crate::transport::simulated::from_server;

fn blob(number: u32) -> Blob {
    Blob { data: number.to_le_bytes().repeat(250) }
}

fn next_peer(server: &mut Server<Probe>) -> PeerId {
    let mut joined = None;
    wait_until(|| {
        if let Some(ServerEvent::Connected { peer }) = server.poll_event() {
            joined = Some(peer);
        }
        joined.is_some()
    });
    joined.unwrap()
}

#[test]
fn a_15_second_stall_of_every_game_thread_drops_nobody_and_memory_stays_bounded() {
    let heap = HeapMeter::default();
    // With the default of 20 s the stall would prove nothing.
    let brief = ConnectionConfig::default().timeout(SECOND * 6).send_queue_bytes(64 << 10);
    let mut server =
        Server::<Probe>::new(ServerConfig::default().connection(brief.clone())).unwrap();
    let (udp, (tcp, stream)) = (Udp::bind("127.0.0.1:0").unwrap(), listen());
    let datagram = udp.local_addr();
    let carriers = heap.metered(Carriers::new().with(udp).with(tcp));
    let _service = Service::spawn(&mut server, carriers).unwrap();
    // The last client's game stalls too. The others send all that they can.
    let mut players = [datagram.into(), Address::tcp(stream), datagram.into()].map(|address| {
        let config = ClientConfig::default().connection(brief.clone());
        let mut client = Client::<Probe>::new(config).unwrap();
        client.connect(address);
        let carriers = Carriers::new().with(Udp::bind("127.0.0.1:0").unwrap()).with(Tcp::dialer());
        let service = Service::spawn(&mut client, heap.metered(carriers)).unwrap();
        wait_until(|| client.is_connected());
        (client, service, next_peer(&mut server), 0)
    });

    let (end, mut ticker) = (Ticker::now() + SECOND * 15, Ticker::new(50));
    heap.reset();
    while ticker.wait() < end {
        for (client, _, _, sent) in &mut players[..2] {
            for _ in 0..30 {
                let _ = heap.measure(|| client.send(&Unreliable { number: 0 }));
                match heap.measure(|| client.send(&blob(*sent))) {
                    Ok(()) => *sent += 1,
                    Err(error) => assert!(matches!(error, SendError::Full { .. }), "{error}"),
                }
            }
        }
    }
    let growth = heap.peak_growth();
    println!("the heap grew by {growth} bytes, of up to 45,000,000 offered");
    assert!((1..8 << 20).contains(&growth));

    let mut heard = [0; 3];
    wait_until(|| {
        for event in server_events(&mut server) {
            assert!(!matches!(event, ServerEvent::Disconnected { .. }), "{event:?}");
            if let ServerEvent::Message { peer, message: FromClient::Blob(message) } = event {
                let index = players.iter().position(|player| player.2 == peer).unwrap();
                assert_eq!(message, blob(heard[index]));
                heard[index] += 1;
            }
        }
        players.iter().map(|player| player.3).eq(heard)
    });
    assert!(heard[0] > 0 && heard[1] > 0);
    assert!(players[..2].iter().all(|player| player.0.endpoint_stats().full_queues > 0));
    assert!(players.iter().all(|player| player.0.is_connected() && server.is_connected(player.2)));
}

fn served_client(address: std::net::SocketAddr) -> (Client<Probe>, Service) {
    let mut client = new_client();
    let socket = Udp::connect(address, &mut client).unwrap();
    let service = Service::spawn(&mut client, socket).unwrap();
    (client, service)
}

fn served_server(config: ServerConfig) -> (Server<Probe>, Service, std::net::SocketAddr) {
    let (mut server, socket) = (Server::new(config).unwrap(), Udp::bind("127.0.0.1:0").unwrap());
    let address = socket.local_addr();
    let service = Service::spawn(&mut server, socket).unwrap();
    (server, service, address)
}

#[test]
fn a_shutdown_delivers_what_is_queued_and_then_the_reason() {
    let (mut server, service, address) = served_server(ServerConfig::default());
    let (mut client, _service) = served_client(address);
    let peer = next_peer(&mut server);
    (0..200).for_each(|number| server.send(peer, &blob(number)).unwrap());
    service.shutdown("restarting").unwrap();

    let events = client_events(&mut client);
    let blobs = events.iter().filter(|event| matches!(event, ClientEvent::Message(_)));
    assert!(blobs.cloned().eq((0..200).map(|n| ClientEvent::Message(FromServer::Blob(blob(n))))));
    let told = ClientEvent::Disconnected(DisconnectReason::Remote("restarting".into()));
    assert_eq!(events.last(), Some(&told));
}

#[test]
fn what_is_sent_to_a_peer_that_leaves_never_reaches_the_next_owner_of_its_slot() {
    let (mut server, mut service, address) = served_server(ServerConfig::default().max_peers(1));
    let mut gone = Vec::new();
    for round in 0..10 {
        let (mut client, client_service) = served_client(address);
        let peer = next_peer(&mut server);
        for &old in &gone {
            assert_eq!(server.send(old, &Ordered { number: 999 }), Err(SendError::StalePeer));
        }
        server.send(peer, &Ordered { number: round }).unwrap();
        service.flush().unwrap();
        let mut first = None;
        wait_until(|| {
            first = client_events(&mut client)
                .into_iter()
                .find(|e| matches!(e, ClientEvent::Message(_)));
            first.is_some()
        });
        assert_eq!(first, Some(from_server(round)));

        // The game goes on sending while the other threads close the session.
        let leaving = std::thread::spawn(move || client_service.shutdown("").unwrap());
        wait_until(|| server.send(peer, &Ordered { number: 999 }).is_err());
        leaving.join().unwrap();
        server_events(&mut server);
        gone.push(peer);
    }
    let slots: std::collections::HashSet<_> = gone.iter().map(|&p| u64::from(p) as u32).collect();
    assert!(slots.len() <= 2, "slots were reused");
}

struct Broken;

impl Carrier for Broken {
    fn carries(&self, _: Address) -> bool {
        false
    }

    fn receive(&mut self, _: &mut dyn Endpoint, _: Time) -> std::io::Result<()> {
        Err(std::io::Error::other("unplugged"))
    }

    fn transmit(&mut self, _: Address, _: &[u8], _: Time) -> StreamState {
        StreamState::Closed
    }
}

#[test]
fn a_carriers_failure_reaches_the_game_and_one_endpoint_has_one_service() {
    let mut server = new_server();
    let mut service = Service::spawn(&mut server, Broken).unwrap();
    wait_until(|| service.flush().is_err_and(|error| error.to_string() == "unplugged"));
    let _second = Service::spawn(&mut server, InProcess::pair().0).unwrap();
    std::thread::sleep(MS);
    assert!(Service::spawn(&mut server, Broken).is_err());
}
