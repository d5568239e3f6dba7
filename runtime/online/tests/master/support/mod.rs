//! Masters, hosts and players for the tests.

pub mod game;
pub mod master;
pub mod rogue;

use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// For what should take a moment, on a machine that may be very busy.
pub const PATIENCE: Duration = Duration::from_secs(30);

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// A port for a server that will restart. No system gives these out to sockets that ask for any.
pub fn steady_port() -> u16 {
    eventually("a port is free", || {
        let address = ("127.0.0.1", fastrand::u16(10_000..27_000));
        std::net::UdpSocket::bind(address).and(std::net::TcpListener::bind(address)).ok()?;
        Some(address.1)
    })
}

/// A process that is killed even if the test fails.
pub struct Running(pub Child);

impl Running {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")))
    }

    pub fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
    }
}

/// What a command prints, if it succeeds.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {text}");
    text
}

/// Runs cases that mostly wait, all at once, each on a thread of its name.
pub fn in_parallel<'a>(cases: impl IntoIterator<Item = (&'a str, impl FnOnce() + Send)>) {
    std::thread::scope(|scope| {
        for (name, case) in cases {
            std::thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, case).unwrap();
        }
    });
}
