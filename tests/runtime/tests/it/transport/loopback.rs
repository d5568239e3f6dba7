//! Helpers for tests on real sockets.

use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use sendtable::{Carrier, Client, ClientConfig, Endpoint, Server, ServerConfig, Tcp, Time};

use crate::support::protocols::probe::Probe;

/// A clock that ticks by calls, so that a busy machine cannot make anything time out.
#[derive(Default)]
pub struct Clock(Time);

impl Clock {
    /// Moves on by 5 ms, and gives the kernel a moment.
    pub fn tick(&mut self) -> Time {
        std::thread::sleep(Duration::from_micros(100));
        self.0 += Duration::from_millis(5);
        self.0
    }

    /// Calls `step` each tick until it returns true.
    #[track_caller]
    pub fn run_until(&mut self, mut step: impl FnMut(Time) -> bool) {
        assert!((0..10_000).any(|_| step(self.tick())), "it never happened");
    }
}

#[track_caller]
pub fn run_until(step: impl FnMut(Time) -> bool) {
    Clock::default().run_until(step);
}

/// Endpoints on real carriers, which a test moves on a tick at a time.
pub trait Stepped {
    fn step(&mut self);

    #[track_caller]
    fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let mut step = |_| {
            self.step();
            is_done(self)
        };
        assert!((0..5000).any(&mut step), "it never happened");
    }
}

/// Waits for other threads. The bound only ends a hang.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let mut check = |_| {
        std::thread::sleep(Duration::from_millis(2));
        is_done()
    };
    assert!((0..30_000).any(&mut check), "it never happened");
}

pub fn pump(carrier: &mut (impl Carrier + ?Sized), endpoint: &mut dyn Endpoint, now: Time) {
    carrier.receive(endpoint, now).unwrap();
    carrier.send(endpoint, now).unwrap();
}

pub fn new_server() -> Server<Probe> {
    Server::new(ServerConfig::default()).unwrap()
}

pub fn new_client() -> Client<Probe> {
    Client::new(ClientConfig::default()).unwrap()
}

/// The same for the protocol that has entities and tables.
pub mod with_world {
    use sendtable::{Client, ClientConfig, ClientEvent, Server, ServerConfig};

    use crate::support::protocols::world::{FromServer, Ordered, World};

    pub fn new_server() -> Server<World> {
        Server::new(ServerConfig::default()).unwrap()
    }

    pub fn new_client() -> Client<World> {
        Client::new(ClientConfig::default()).unwrap()
    }

    pub fn from_server(number: u32) -> ClientEvent<FromServer> {
        ClientEvent::Message(Ordered { number }.into())
    }
}

pub fn listen() -> (Tcp, SocketAddr) {
    let tcp = Tcp::listen("127.0.0.1:0").unwrap().with_websockets();
    let address = tcp.local_addr().unwrap();
    (tcp, address)
}

/// What a command printed. It must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}\n{out}\n{err}");
    out
}
