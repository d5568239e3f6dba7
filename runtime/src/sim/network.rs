//! Many nodes, each behind its own pair of links.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::{Conditions, Link, LinkStats, Schedule};
use crate::{Address, Endpoint, MAX_DATAGRAM_BYTES, Time};

/// A simulated network with a clock. It owns no endpoints, so any mix of them can share it.
///
/// Each node has an uplink and a downlink to a perfect core. A datagram crosses its sender's uplink
/// and then its receiver's downlink, so a server usually gets perfect links and each client the
/// conditions under test. [`send`](Self::send) and [`receive`](Self::receive) stand in for a socket.
///
/// ```
/// use std::time::Duration;
/// use sendtable::sim::{Conditions, Network};
/// use sendtable::{Client, ClientConfig, Protocol, Server, ServerConfig};
///
/// # fn run<Old: Protocol, New: Protocol>() -> Result<(), sendtable::ConfigError> {
/// let mut network = Network::new(7);
/// let mut server = Server::<New>::new(ServerConfig::default().insecure_seed(1))?;
/// let mut client = Client::<Old>::new(ClientConfig::default().insecure_seed(2))?;
/// let host = network.add(Conditions::default());
/// let home = network.add(Conditions::default().loss(0.2));
/// client.connect(network.address(host));
/// while !client.is_connected() {
///     network.step(Duration::from_millis(16), &mut [(host, &mut server), (home, &mut client)]);
/// }
/// # Ok(())
/// # }
/// ```
pub struct Network {
    now: Time,
    rng: fastrand::Rng,
    nodes: Vec<NodeLinks>,
    routes: HashMap<Address, Node>,
    /// When datagrams reach the core, and from whose uplink.
    crossings: BTreeSet<(Time, Node)>,
    tap: Option<Tap>,
}

type Tap = Box<dyn FnMut(&mut Datagram) -> Verdict + Send>;

/// One host of a [`Network`]. Using it with another network may panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(usize);

/// A datagram as a [tap](Network::set_tap) sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datagram {
    /// Its sender.
    pub from: Address,
    /// Its receiver.
    pub to: Address,
    /// Its payload.
    pub bytes: Vec<u8>,
}

/// What a [tap](Network::set_tap) does with a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Lets it go on, with any changes made.
    Pass,
    /// Drops it.
    Drop,
    /// Lets it go on twice.
    Double,
}

struct NodeLinks {
    socket: SocketAddr,
    /// Labelled with the sender and the receiver.
    uplink: Link<(Address, Address)>,
    /// Labelled with the sender.
    downlink: Link<Address>,
}

impl Network {
    /// An empty network at time zero.
    pub fn new(seed: u64) -> Self {
        Self {
            now: Time::ZERO,
            rng: fastrand::Rng::with_seed(seed),
            nodes: Vec::new(),
            routes: HashMap::new(),
            crossings: BTreeSet::new(),
            tap: None,
        }
    }

    /// Adds a host with these conditions in each direction.
    pub fn add(&mut self, conditions: Conditions) -> Node {
        let node = Node(self.nodes.len());
        let socket = SocketAddr::from((Ipv4Addr::from_bits(0x0A00_0001 + node.0 as u32), 27015));
        self.routes.insert(socket.into(), node);
        self.nodes.push(NodeLinks {
            socket,
            uplink: Link::labelled(conditions, self.rng.u64(..)),
            downlink: Link::labelled(conditions, self.rng.u64(..)),
        });
        node
    }

    /// A node's present address.
    pub fn address(&self, node: Node) -> Address {
        self.nodes[node.0].socket.into()
    }

    /// Gives a node another port, as a NAT may. What is sent to the old one is lost.
    pub fn change_port(&mut self, node: Node) {
        let socket = self.nodes[node.0].socket;
        self.change_address(node, SocketAddr::new(socket.ip(), socket.port().wrapping_add(1)));
    }

    /// Gives a node another address. What is sent to the old one is lost.
    pub fn change_address(&mut self, node: Node, socket: SocketAddr) {
        let old = std::mem::replace(&mut self.nodes[node.0].socket, socket);
        self.routes.remove(&old.into());
        self.routes.insert(socket.into(), node);
    }

    /// Changes both of a node's links.
    pub fn set_conditions(&mut self, node: Node, conditions: Conditions) {
        self.set_uplink(node, conditions);
        self.set_downlink(node, conditions);
    }

    /// Changes the link on which a node sends.
    pub fn set_uplink(&mut self, node: Node, conditions: Conditions) {
        self.nodes[node.0].uplink.set_conditions(conditions);
    }

    /// Changes the link on which a node receives.
    pub fn set_downlink(&mut self, node: Node, conditions: Conditions) {
        self.nodes[node.0].downlink.set_conditions(conditions);
    }

    /// Has the link on which a node sends follow a schedule, from now until it is next set.
    pub fn play_uplink(&mut self, node: Node, schedule: Schedule) {
        self.nodes[node.0].uplink.play(self.now, schedule);
    }

    /// Has the link on which a node receives follow a schedule, from now until it is next set.
    pub fn play_downlink(&mut self, node: Node, schedule: Schedule) {
        self.nodes[node.0].downlink.play(self.now, schedule);
    }

    /// Makes every link [healed](Conditions::healed), and ends its schedule and its trace.
    pub fn heal(&mut self) {
        for NodeLinks { uplink, downlink, .. } in &mut self.nodes {
            uplink.set_conditions(uplink.conditions().healed());
            downlink.set_conditions(downlink.conditions().healed());
        }
    }

    /// The counts of the link on which a node sends.
    pub fn uplink_stats(&self, node: Node) -> LinkStats {
        self.nodes[node.0].uplink.stats()
    }

    /// The counts of the link on which a node receives.
    pub fn downlink_stats(&self, node: Node) -> LinkStats {
        self.nodes[node.0].downlink.stats()
    }

    /// Shows every datagram that crosses the core to `tap`, which can record, change or drop it.
    pub fn set_tap(&mut self, tap: impl FnMut(&mut Datagram) -> Verdict + Send + 'static) {
        self.tap = Some(Box::new(tap));
    }

    /// Puts a datagram with any sender on its receiver's downlink, past the tap.
    pub fn inject(&mut self, datagram: &Datagram) {
        self.forward(self.now, datagram);
    }

    /// The network's clock.
    pub fn now(&self) -> Time {
        self.now
    }

    /// When the next datagram reaches the core or a node.
    pub fn next_deadline(&self) -> Option<Time> {
        let arrivals = self.nodes.iter().filter_map(|links| links.downlink.next_deadline());
        arrivals.chain(self.crossings.first().map(|&(at, _)| at)).min()
    }

    /// Lets time pass.
    pub fn advance(&mut self, duration: Duration) {
        self.now += duration;
        while let Some(&(at, node)) = self.crossings.first().filter(|(at, _)| *at <= self.now) {
            self.crossings.pop_first();
            while let Some(arrival) = self.nodes[node.0].uplink.receive_labelled(at) {
                let (from, to) = arrival.label;
                let mut datagram = Datagram { from, to, bytes: arrival.bytes };
                let copies = match self.tap.as_mut().map(|tap| tap(&mut datagram)) {
                    Some(Verdict::Drop) => 0,
                    Some(Verdict::Pass) | None => 1,
                    Some(Verdict::Double) => 2,
                };
                (0..copies).for_each(|_| self.forward(at, &datagram));
            }
            self.schedule_crossing(node);
        }
    }

    /// Puts all that `endpoint` has to send on the node's uplink.
    pub fn send(&mut self, node: Node, endpoint: &mut (impl Endpoint + ?Sized)) {
        let (from, mut buffer) = (self.address(node), [0; MAX_DATAGRAM_BYTES]);
        let uplink = &mut self.nodes[node.0].uplink;
        while let Some(transmit) = endpoint.poll_transmit(self.now, &mut buffer) {
            uplink.send_labelled(self.now, (from, transmit.to), &buffer[..transmit.len]);
        }
        self.schedule_crossing(node);
        self.advance(Duration::ZERO);
    }

    /// Gives `endpoint` all that has arrived at the node.
    pub fn receive(&mut self, node: Node, endpoint: &mut (impl Endpoint + ?Sized)) {
        while let Some(mut arrival) = self.nodes[node.0].downlink.receive_labelled(self.now) {
            endpoint.handle_datagram(self.now, arrival.label, &mut arrival.bytes);
        }
    }

    /// Has all the endpoints send, lets `duration` pass, and has them all receive.
    pub fn step(&mut self, duration: Duration, endpoints: &mut [(Node, &mut dyn Endpoint)]) {
        endpoints.iter_mut().for_each(|(node, endpoint)| self.send(*node, *endpoint));
        self.advance(duration);
        endpoints.iter_mut().for_each(|(node, endpoint)| self.receive(*node, *endpoint));
    }

    pub(super) fn draw_seed(&mut self) -> u64 {
        self.rng.u64(..)
    }

    fn schedule_crossing(&mut self, node: Node) {
        self.crossings.extend(self.nodes[node.0].uplink.next_deadline().map(|at| (at, node)));
    }

    fn forward(&mut self, at: Time, datagram: &Datagram) {
        if let Some(node) = self.routes.get(&datagram.to) {
            self.nodes[node.0].downlink.send_labelled(at, datagram.from, &datagram.bytes);
        }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("now", &self.now)
            .field("nodes", &self.nodes.len())
            .finish_non_exhaustive()
    }
}
