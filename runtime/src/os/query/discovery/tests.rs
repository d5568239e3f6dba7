//! Discovery on a network that exists only here.

use std::collections::VecDeque;

use super::*;
use crate::a2s::{Responder, Status};
use crate::transport::Entropy;
use crate::{Address, MAX_DATAGRAM_BYTES, Time};

const HOME: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);

struct Host {
    /// What it hears, and the address from which it answers that.
    routes: Vec<(SocketAddr, SocketAddr)>,
    responder: Responder,
}

#[derive(Default)]
struct MockLan {
    hosts: Vec<Host>,
    inbox: VecDeque<(SocketAddr, Vec<u8>)>,
    sends_to_lose: usize,
    /// How many receives fail first, as on Windows after requests to closed ports.
    resets: usize,
}

impl MockLan {
    fn add(&mut self, name: &str, routes: &[(&str, &str)]) {
        let seed = self.hosts.len() as u64;
        let mut responder = Responder::new(&mut Entropy::new(Some(seed)).unwrap());
        let info = Info { name: name.into(), ..Info::default() };
        responder.set_status(&Status { info, ..Status::default() }).unwrap();
        let routes = routes.iter().map(|(to, from)| (to.parse().unwrap(), from.parse().unwrap()));
        self.hosts.push(Host { routes: routes.collect(), responder });
    }
}

impl Lan for MockLan {
    fn interfaces(&self) -> io::Result<Vec<Interface>> {
        let down = Interface::V6 { index: 9 };
        let v4 = Interface::V4 { ip: HOME, broadcast: Some(Ipv4Addr::new(192, 0, 2, 255)) };
        Ok(vec![down, v4, Interface::V6 { index: 2 }])
    }

    fn send(&mut self, to: SocketAddr, through: Option<Ipv4Addr>, bytes: &[u8]) -> io::Result<()> {
        assert_eq!(through, (to.ip() == IPV4_GROUP).then_some(HOME));
        if matches!(to, SocketAddr::V6(to) if to.scope_id() == 9) {
            return Err(io::ErrorKind::NetworkDown.into());
        }
        if self.sends_to_lose > 0 {
            self.sends_to_lose -= 1;
            return Ok(());
        }
        for Host { routes, responder } in &mut self.hosts {
            if let Some(&(_, from)) = routes.iter().find(|route| route.0 == to || route.1 == to) {
                responder
                    .handle_datagram(Time::ZERO, Address::udp((HOME, 1).into()), bytes)
                    .unwrap();
                let mut out = [0; MAX_DATAGRAM_BYTES];
                while let Some(reply) = responder.poll_transmit(&mut out) {
                    self.inbox.push_back((from, out[..reply.len].to_vec()));
                }
            }
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        if self.resets > 0 {
            self.resets -= 1;
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        let (from, bytes) = self.inbox.pop_front().ok_or(io::ErrorKind::WouldBlock)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok((bytes.len(), from))
    }
}

fn found(search: &mut Search<MockLan>) -> Vec<String> {
    let line = |found: Found| format!("{} {}", found.info.name, found.address);
    std::iter::from_fn(|| search.poll()).map(line).collect()
}

#[test]
fn each_server_is_found_once_by_whatever_reaches_it() {
    let mut lan = MockLan::default();
    lan.add("broadcast", &[("192.0.2.255:1", "192.0.2.2:1")]);
    lan.add("group", &[("239.255.83.84:1", "192.0.2.3:1")]);
    lan.add("six", &[("[ff02::1%2]:2", "[fe80::4%2]:2")]);
    lan.add("both", &[("192.0.2.255:2", "192.0.2.5:2"), ("[ff02::1%2]:2", "[fe80::5%2]:2")]);
    lan.add("elsewhere", &[("192.0.2.255:3", "192.0.2.6:3")]);
    lan.inbox.push_back(("192.0.2.7:1".parse().unwrap(), b"noise".to_vec()));
    let mut search = Search::new(lan, &[1, 2]);
    search.ask().unwrap();
    assert_eq!(
        found(&mut search),
        ["broadcast 192.0.2.2:1", "group 192.0.2.3:1", "both 192.0.2.5:2", "six [fe80::4%2]:2"]
    );
    search.ask().unwrap();
    assert_eq!(found(&mut search), [""; 0]);
}

#[test]
fn asking_again_recovers_from_a_lost_answer_to_the_challenge() {
    let mut lan = MockLan::default();
    lan.add("one", &[("192.0.2.255:1", "192.0.2.2:1")]);
    let mut search = Search::new(lan, &[1]);
    search.ask().unwrap();
    search.lan.sends_to_lose = 1;
    assert_eq!(found(&mut search), [""; 0]);
    search.ask().unwrap();
    assert_eq!(found(&mut search), ["one 192.0.2.2:1"]);
}

#[test]
fn reports_of_closed_ports_do_not_hold_up_the_answers_behind_them() {
    let mut lan = MockLan { resets: 20, ..MockLan::default() };
    lan.add("one", &[("192.0.2.255:1", "192.0.2.2:1")]);
    let mut search = Search::new(lan, &[1]);
    search.ask().unwrap();
    assert_eq!(found(&mut search), ["one 192.0.2.2:1"]);
}

#[test]
fn a_crowd_of_addresses_is_bounded() {
    let mut search = Search::new(MockLan::default(), &[1]);
    for port in 0..1000 {
        search.lan.inbox.push_back(((HOME, port).into(), b"\xFF\xFF\xFF\xFFAabcd".to_vec()));
        assert_eq!(search.poll(), None);
    }
    assert_eq!(search.exchanges.len(), MAX_SERVERS);
}
