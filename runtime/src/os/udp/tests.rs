//! The driver over sockets that fail on demand.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::UdpSocket;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use quinn_udp::RecvMeta;
use sendtable_schema::Versions;

use super::driver::{Driver, Socket};
use super::system::SystemSocket;
use crate::endpoint::{ClientEndpoint, ServerEndpoint};
use crate::{
    Address, ClientConfig, ClientEvent, ClientState, Endpoint, MAX_DATAGRAM_BYTES, ServerConfig,
    ServerEvent, Time,
};

type DatagramQueue = Rc<RefCell<VecDeque<io::Result<Vec<u8>>>>>;

#[derive(Default)]
struct Mock {
    incoming: DatagramQueue,
    outgoing: DatagramQueue,
    send_error: Cell<Option<ErrorKind>>,
    lacks_offload: bool,
    /// How many datagrams each successful call took.
    calls: RefCell<Vec<usize>>,
}

fn far_end() -> Address {
    Address::udp(([192, 0, 2, 1], 1).into())
}

impl Socket for Mock {
    fn receive(&self, buffers: &mut [IoSliceMut<'_>], meta: &mut [RecvMeta]) -> io::Result<usize> {
        let mut queue = self.incoming.borrow_mut();
        let mut count = 0;
        while count < buffers.len() && (count == 0 || matches!(queue.front(), Some(Ok(_)))) {
            let datagram = queue.pop_front().ok_or(ErrorKind::WouldBlock)??;
            buffers[count][..datagram.len()].copy_from_slice(&datagram);
            (meta[count].len, meta[count].stride) = (datagram.len(), datagram.len());
            meta[count].addr = far_end().socket_addr().unwrap();
            count += 1;
        }
        Ok(count)
    }

    fn send(&self, _: Address, contents: &[u8], segment_bytes: usize) -> io::Result<()> {
        self.send_error.get().map_or(Ok(()), Err)?;
        if self.lacks_offload && contents.len() > segment_bytes {
            return Err(ErrorKind::InvalidInput.into());
        }
        self.calls.borrow_mut().push(contents.len().div_ceil(segment_bytes));
        self.outgoing.borrow_mut().extend(contents.chunks(segment_bytes).map(|d| Ok(d.to_vec())));
        Ok(())
    }

    fn max_send_segments(&self) -> usize {
        4
    }

    fn max_receive_segments(&self) -> usize {
        1
    }
}

fn pump(driver: &mut Driver<impl Socket>, endpoint: &mut dyn Endpoint, now: Time) {
    driver.receive(endpoint, now).unwrap();
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    while let Some(transmit) = endpoint.poll_transmit(now, &mut buffer) {
        driver.transmit(transmit.to, &buffer[..transmit.len]);
    }
    driver.flush();
}

fn endpoints() -> (ServerEndpoint, ClientEndpoint) {
    let schema = sendtable_codegen::__private::parse(
        r#"protocol.name = "Count"
        channel.Main.delivery = "ordered"
        message.Number = { from = "both", channel = "Main", fields = [{ name = "n", type = "u16" }] }"#,
    );
    let versions = Arc::new(Versions::new(schema.unwrap(), Vec::new()).unwrap());
    let server = ServerEndpoint::new(Arc::clone(&versions), ServerConfig::default()).unwrap();
    (server, ClientEndpoint::new(versions, ClientConfig::default()).unwrap())
}

#[test]
fn resets_between_datagrams_and_two_seconds_of_failed_sends_drop_nobody() {
    let (mut server, mut client) = endpoints();
    let (up, down) = (DatagramQueue::default(), DatagramQueue::default());
    let mut host =
        Driver::new(Mock { incoming: up.clone(), outgoing: down.clone(), ..Mock::default() });
    let mut home = Driver::new(Mock { incoming: down, outgoing: up.clone(), ..Mock::default() });
    client.connect(far_end());

    let mut heard = Vec::new();
    for tick in 0..500_u16 {
        let now = Time::ZERO + Duration::from_millis(10) * tick.into();
        let is_unreachable = (100..300).contains(&tick);
        home.socket.send_error.set(is_unreachable.then_some(ErrorKind::NetworkUnreachable));
        if tick < 400 {
            client.send(&tick.to_le_bytes()).unwrap();
        }
        pump(&mut home, &mut client, now);
        up.borrow_mut().push_back(Err(ErrorKind::ConnectionReset.into()));
        pump(&mut home, &mut client, now + Duration::from_millis(5));
        pump(&mut host, &mut server, now + Duration::from_millis(5));
        assert!(up.borrow().is_empty(), "what followed the reset was read in the same call");
        while let Some(event) = server.poll_event(|bytes| Some(bytes.to_vec())) {
            match event {
                ServerEvent::Message { message, .. } => heard.push(message.to_vec()),
                event => assert!(matches!(event, ServerEvent::Connected { .. }), "{event:?}"),
            }
        }
    }
    assert!(heard.into_iter().eq((0..400_u16).map(u16::to_le_bytes)));
    assert_eq!(client.poll_event(|bytes| Some(bytes.to_vec())), Some(ClientEvent::Connected));
    assert_eq!(client.state(), ClientState::Connected);
    assert_eq!(host.stats.receive_errors, 500);
    assert_eq!(home.stats.last_error, Some(ErrorKind::NetworkUnreachable));
    let attempts = home.stats.sent_datagrams + home.stats.send_errors;
    assert_eq!(attempts, client.endpoint_stats().sent_datagrams);
}

#[test]
fn a_broken_socket_is_an_error_and_endless_resets_are_not_a_hang() {
    let (mut server, _) = endpoints();
    let mut driver = Driver::new(Mock::default());
    let queue = driver.socket.incoming.clone();
    queue.borrow_mut().push_back(Err(ErrorKind::NotConnected.into()));
    assert!(driver.receive(&mut server, Time::ZERO).is_err());
    queue.borrow_mut().extend((0..20_000).map(|_| Err(ErrorKind::ConnectionReset.into())));
    driver.receive(&mut server, Time::ZERO).unwrap();
    assert!(!queue.borrow().is_empty());
}

#[test]
fn no_error_about_one_datagram_ends_a_server() {
    let (mut server, _) = endpoints();
    let mut driver = Driver::new(Mock::default());
    // Winsock's WSAENETRESET and WSAEMSGSIZE, and kinds that other ICMP messages have on Linux.
    let errors = [10052, 10040].map(io::Error::from_raw_os_error).into_iter();
    let errors =
        errors.chain([ErrorKind::PermissionDenied, ErrorKind::Unsupported].map(Into::into));
    driver.socket.incoming.borrow_mut().extend(errors.flat_map(|error| [Err(error), Ok(vec![1])]));
    driver.receive(&mut server, Time::ZERO).unwrap();
    assert_eq!((driver.stats.receive_errors, driver.stats.received_datagrams), (4, 4));
}

#[test]
fn a_socket_whose_options_were_refused_still_carries_a_session() {
    let plain = || SystemSocket::with_state(UdpSocket::bind("127.0.0.1:0").unwrap(), None).unwrap();
    let (mut host, mut home) = (Driver::new(plain()), Driver::new(plain()));
    assert!(!host.socket.drains_in_one_batch());
    let (mut server, mut client) = endpoints();
    client.connect(host.socket.local);

    let (mut sent, mut heard) = (0_u16, Vec::new());
    for tick in 0..5000 {
        let now = Time::ZERO + Duration::from_millis(tick);
        if client.is_connected() && sent < 2000 {
            // These take several datagrams.
            (sent..sent + 1000).for_each(|number| client.send(&number.to_le_bytes()).unwrap());
            sent += 1000;
        }
        pump(&mut home, &mut client, now);
        pump(&mut host, &mut server, now);
        while let Some(event) = server.poll_event(|bytes| Some(bytes.to_vec())) {
            if let ServerEvent::Message { message, .. } = event {
                heard.push(message);
            }
        }
        if heard.len() == 2000 {
            break;
        }
        std::thread::sleep(Duration::from_micros(100));
    }
    assert!(heard.into_iter().eq((0..2000_u16).map(u16::to_le_bytes)));
}

fn sent_lengths(driver: &Driver<Mock>) -> Vec<usize> {
    driver.socket.outgoing.take().into_iter().map(|datagram| datagram.unwrap().len()).collect()
}

#[test]
fn runs_of_one_length_share_a_call_with_or_without_offload() {
    let lengths = [9, 9, 9, 9, 9, 9, 5, 5, 20, 7];
    for (lacks_offload, calls) in [(false, &[4, 3, 1, 1, 1][..]), (true, &[1; 10])] {
        let mut driver = Driver::new(Mock { lacks_offload, ..Mock::default() });
        lengths.iter().for_each(|&len| driver.transmit(far_end(), &vec![0; len]));
        driver.flush();
        assert_eq!(sent_lengths(&driver), lengths);
        assert_eq!(*driver.socket.calls.borrow(), calls);
    }
}

#[test]
fn a_full_kernel_buffer_delays_datagrams_in_order_up_to_a_limit() {
    let mut driver = Driver::new(Mock::default());
    driver.socket.send_error.set(Some(ErrorKind::WouldBlock));
    (1..=1100).for_each(|len| driver.transmit(far_end(), &vec![0; len]));
    driver.flush();
    driver.socket.send_error.set(None);
    driver.flush();
    assert!(sent_lengths(&driver).into_iter().eq(1..=1024));
    assert_eq!(driver.stats.send_errors, 76);
}

#[test]
#[cfg(target_os = "linux")]
fn a_batch_keeps_each_datagrams_source_and_goes_on_after_a_bad_address() {
    let socket = SystemSocket::new(UdpSocket::bind("0.0.0.0:0").unwrap()).unwrap();
    let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
    receiver.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let to = Address::udp(receiver.local_addr().unwrap());
    let from = |host: u8| to.with_local_ip([127, 0, 0, host].into());
    let other_family = Address::udp("[::1]:9".parse().unwrap());
    let heard = |count: usize| -> Vec<_> {
        let next = || receiver.recv_from(&mut [0; 300]).unwrap();
        std::iter::repeat_with(next).take(count).map(|(len, at)| (len, at.ip())).collect()
    };

    let direct = [from(2), from(2), from(3)].map(|to| (to, &[0_u8][..]));
    assert_eq!(socket.send_batch(direct.into_iter()), 2);
    assert_eq!(heard(2), [(1, [127, 0, 0, 2].into()); 2]);

    // Lengths that grow keep datagrams out of runs.
    let mut driver = Driver::new(socket);
    let addresses = [from(2), from(2), to, to, other_family, to, from(3), from(3), to];
    let mut expected = Vec::new();
    for (len, address) in (1..=90).zip(addresses.iter().cycle()) {
        driver.transmit(*address, &vec![0; len]);
        if *address != other_family {
            expected.push((len, address.local_ip().unwrap_or([127, 0, 0, 1].into())));
        }
    }
    driver.flush();
    assert_eq!(heard(80), expected);
    assert_eq!((driver.stats.sent_datagrams, driver.stats.send_errors), (80, 10));
}
