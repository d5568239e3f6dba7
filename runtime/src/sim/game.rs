//! One server and its clients on a simulated network.

use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::time::Duration;

use super::{Conditions, Network, Node};
use crate::{
    Client, ClientConfig, ClientEvent, ClientState, ConfigError, Endpoint, PeerId, Protocol,
    Server, ServerConfig, Time,
};

/// One server and any number of clients on a [`Network`], all drawing from one seed.
///
/// ```
/// use std::time::Duration;
/// use sendtable::sim::{Conditions, Match};
/// use sendtable::{ClientConfig, Protocol, ServerConfig};
///
/// # fn run<Arena: Protocol>() -> Result<(), sendtable::ConfigError> {
/// let mut game = Match::<Arena>::new(7, ServerConfig::default())?;
/// let (client, peer) = game.join(ClientConfig::default(), Conditions::default().loss(0.3));
/// game.server.disconnect(peer, "bye");
/// game.heal();
/// game.run_for(Duration::from_secs(1));
/// assert!(!game.clients[client].is_connected());
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Match<P> {
    /// The server, which has perfect links.
    pub server: Server<P>,
    /// The clients, in the order in which they were added.
    pub clients: Vec<Client<P>>,
    /// The network.
    pub network: Network,
    /// How much time a [`tick`](Self::tick) takes.
    pub tick_length: Duration,
    server_node: Node,
    client_nodes: Vec<Node>,
    guests: Vec<(Node, Box<dyn AnyClient>)>,
}

trait AnyClient: Endpoint + Any + Debug + Send + Sync {}

impl<T: Endpoint + Any + Debug + Send + Sync> AnyClient for T {}

/// Names a client of a [`Match`] that was built from another version, `Q`, of its protocol.
pub struct Guest<Q>(usize, PhantomData<fn() -> Q>);

impl<Q> Clone for Guest<Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Q> Copy for Guest<Q> {}

impl<Q> Debug for Guest<Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Guest({})", self.0)
    }
}

impl<P: Protocol> Match<P> {
    /// A server with no clients.
    pub fn new(seed: u64, config: ServerConfig) -> Result<Self, ConfigError> {
        let mut network = Network::new(seed);
        let server = Server::new(config.insecure_seed(network.draw_seed()))?;
        Ok(Self {
            clients: Vec::new(),
            server_node: network.add(Conditions::default()),
            client_nodes: Vec::new(),
            guests: Vec::new(),
            tick_length: Duration::from_secs(1) / server.tick_rate(),
            server,
            network,
        })
    }

    /// Adds a client that starts to connect, with these conditions in each direction, and returns
    /// its place in [`clients`](Self::clients).
    ///
    /// # Panics
    ///
    /// If the config cannot work.
    #[track_caller]
    pub fn add_client(&mut self, config: ClientConfig, conditions: Conditions) -> usize {
        let client = self.dial(config);
        self.clients.push(client);
        self.client_nodes.push(self.network.add(conditions));
        self.clients.len() - 1
    }

    /// Adds a client and ticks until it is connected. Takes the `Connected` event on both sides,
    /// and no other.
    ///
    /// # Panics
    ///
    /// If the client does not get in by itself, which it cannot with
    /// [`Admission::Ask`](crate::Admission). For that, call [`add_client`](Self::add_client), and
    /// answer the request between ticks.
    #[track_caller]
    pub fn join(&mut self, config: ClientConfig, conditions: Conditions) -> (usize, PeerId) {
        let index = self.add_client(config, conditions);
        (index, self.admit(self.client_node(index), |game| &mut game.clients[index]))
    }

    /// [Adds](Self::add_client) a client of another version of the protocol, older or newer.
    ///
    /// # Panics
    ///
    /// If the config cannot work.
    #[track_caller]
    pub fn add_guest<Q: Protocol>(
        &mut self,
        config: ClientConfig,
        conditions: Conditions,
    ) -> Guest<Q> {
        let client = self.dial::<Q>(config);
        self.guests.push((self.network.add(conditions), Box::new(client)));
        Guest(self.guests.len() - 1, PhantomData)
    }

    /// [Joins](Self::join) with a client of another version of the protocol, older or newer.
    ///
    /// ```
    /// # use sendtable::sim::{Conditions, Match};
    /// # use sendtable::{ClientConfig, Protocol};
    /// # fn run<Arena: Protocol, OldArena: Protocol>(game: &mut Match<Arena>) {
    /// let (old, peer) = game.join_guest::<OldArena>(ClientConfig::default(), Conditions::default());
    /// assert_eq!(game.guest(old).version(), game.server.peer_version(peer));
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// As `join` does, and so if the two have no version in common.
    #[track_caller]
    pub fn join_guest<Q: Protocol>(
        &mut self,
        config: ClientConfig,
        conditions: Conditions,
    ) -> (Guest<Q>, PeerId) {
        let guest = self.add_guest(config, conditions);
        (guest, self.admit(self.guest_node(guest), |game| game.guest(guest)))
    }

    /// A guest's client.
    ///
    /// # Panics
    ///
    /// If it is a guest of another match.
    #[track_caller]
    pub fn guest<Q: Protocol>(&mut self, guest: Guest<Q>) -> &mut Client<Q> {
        let client: &mut dyn Any = &mut *self.guests[guest.0].1;
        client.downcast_mut().expect("the guest must be one of this match")
    }

    /// A guest's node.
    pub fn guest_node<Q>(&self, guest: Guest<Q>) -> Node {
        self.guests[guest.0].0
    }

    #[track_caller]
    fn dial<Q: Protocol>(&mut self, config: ClientConfig) -> Client<Q> {
        let config = config.insecure_seed(self.network.draw_seed());
        let mut client = Client::new(config).expect("the client's config must be usable");
        client.connect(self.network.address(self.server_node));
        client
    }

    /// Ticks until the client at `node` is connected.
    #[track_caller]
    fn admit<Q: Protocol>(
        &mut self,
        node: Node,
        client: impl Fn(&mut Self) -> &mut Client<Q>,
    ) -> PeerId {
        let (address, mut peer) = (self.network.address(node), None);
        // A client that is promised its place is connected before the server has heard from it.
        while client(self).state() == ClientState::Connecting
            || (peer.is_none() && client(self).is_connected())
        {
            self.tick();
            peer = peer.or_else(|| self.server.take_connected_event(&address));
        }
        match (client(self).poll_event(), peer) {
            (Some(ClientEvent::Connected), Some(peer)) => peer,
            (Some(ClientEvent::Disconnected(reason)), _) => panic!("could not join: {reason}"),
            _ => panic!("could not join"),
        }
    }

    /// Ends the server's tick, has everyone send, lets [`tick_length`](Self::tick_length) pass and
    /// has everyone receive. Events are left for the caller to poll.
    pub fn tick(&mut self) {
        self.server.end_tick(self.network.now());
        self.exchange(self.tick_length);
    }

    /// Has everyone send, lets `duration` pass and has everyone receive, without ending a tick.
    pub fn exchange(&mut self, duration: Duration) {
        self.network.send(self.server_node, &mut self.server);
        for (&node, client) in self.client_nodes.iter().zip(&mut self.clients) {
            self.network.send(node, client);
        }
        for (node, guest) in &mut self.guests {
            self.network.send(*node, &mut **guest);
        }
        self.network.advance(duration);
        self.network.receive(self.server_node, &mut self.server);
        for (&node, client) in self.client_nodes.iter().zip(&mut self.clients) {
            self.network.receive(node, client);
        }
        for (node, guest) in &mut self.guests {
            self.network.receive(*node, &mut **guest);
        }
    }

    /// [Ticks](Self::tick) until at least `duration` has passed.
    pub fn run_for(&mut self, duration: Duration) {
        for _ in 0..duration.as_nanos().div_ceil(self.tick_length.as_nanos().max(1)) {
            self.tick();
        }
    }

    /// Makes every link [healed](Conditions::healed), and ends its schedule and its trace.
    pub fn heal(&mut self) {
        self.network.heal();
    }

    /// The network's clock.
    pub fn now(&self) -> Time {
        self.network.now()
    }

    /// The server's node.
    pub fn server_node(&self) -> Node {
        self.server_node
    }

    /// The node of `clients[index]`.
    pub fn client_node(&self, index: usize) -> Node {
        self.client_nodes[index]
    }
}
