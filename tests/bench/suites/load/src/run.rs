//! One match in real time: the server on one thread, and all of its clients on another.

use std::net::SocketAddr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use bench_network::p99_ms;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::{TimeVal, TimeValLike};
use sendtable::{Ticker, Time};

use crate::game::Game;

const TICK_RATE: u32 = 60;
const JOINS_A_TICK: usize = 8;
const JOIN_LIMIT: Duration = Duration::from_secs(60);
/// Play before the measurement starts.
const WARM_UP: Duration = Duration::from_secs(1);
/// The least and the most time that messages get to arrive after play has stopped.
const SETTLING: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(10)];

/// A server, or all of the clients.
pub trait Side {
    /// Receives, hands the game its messages, and sends the game's.
    fn tick(&mut self, now: Time, game: &mut Game);

    fn connected(&self) -> usize;
}

pub trait Subject {
    type Server: Side + Send;
    type Client: Client + Send;

    fn server(max_clients: usize) -> (Self::Server, SocketAddr);
}

pub trait Client {
    fn connect(server: SocketAddr, index: usize) -> Self;

    fn tick(&mut self, now: Time, index: usize, game: &mut Game);

    fn is_connected(&self) -> bool;
}

struct Crowd<C> {
    clients: Vec<C>,
    count: usize,
    server: SocketAddr,
}

impl<C: Client> Side for Crowd<C> {
    fn tick(&mut self, _: Time, game: &mut Game) {
        let joining = (self.clients.len()..self.count).take(JOINS_A_TICK);
        self.clients.extend(joining.map(|index| C::connect(self.server, index)));
        for (index, client) in self.clients.iter_mut().enumerate() {
            client.tick(Ticker::now(), index, game);
        }
    }

    fn connected(&self) -> usize {
        self.clients.iter().filter(|client| client.is_connected()).count()
    }
}

/// What the two threads share.
struct Referee {
    clients: usize,
    length: Duration,
    created_at: Time,
    /// When each side had all of its connections.
    joined_at: [OnceLock<Time>; 2],
    actions_in_flight: AtomicI64,
}

/// One side's figures. Shares are of one core.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub user_share: f64,
    pub kernel_share: f64,
    pub tick_p99_ms: f64,
    pub ticks_per_second: f64,
}

impl Figures {
    pub fn cpu_share(&self) -> f64 {
        self.user_share + self.kernel_share
    }
}

/// Messages count in both directions.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub server: Figures,
    pub clients: Figures,
    pub states_lost_share: f64,
    pub actions_lost: u64,
    pub disconnects: usize,
}

impl Outcome {
    pub fn is_sustained(&self) -> bool {
        let rate = self.server.ticks_per_second.min(self.clients.ticks_per_second);
        rate >= 0.99 * f64::from(TICK_RATE)
            && self.states_lost_share <= 0.01
            && self.actions_lost == 0
            && self.disconnects == 0
    }
}

pub fn run<S: Subject>(count: usize, length: Duration) -> Outcome {
    let (mut server, address) = S::server(count);
    let mut crowd = Crowd::<S::Client> { clients: Vec::new(), count, server: address };
    let referee = Referee {
        clients: count,
        length,
        created_at: Ticker::now(),
        joined_at: Default::default(),
        actions_in_flight: AtomicI64::new(0),
    };
    let ((figures, game), (crowd_figures, crowd_game)) = std::thread::scope(|scope| {
        let thread = |name: &str| std::thread::Builder::new().name(name.into());
        let server = thread("server").spawn_scoped(scope, || referee.drive(0, &mut server));
        let crowd = thread("clients").spawn_scoped(scope, || referee.drive(1, &mut crowd));
        (server.unwrap().join().unwrap(), crowd.unwrap().join().unwrap())
    });
    let both = |count: fn(&Game) -> u64| count(&game) + count(&crowd_game);
    let states = both(|game| game.sent.states);
    Outcome {
        server: figures,
        clients: crowd_figures,
        states_lost_share: 1.0 - both(|game| game.received.states) as f64 / states as f64,
        actions_lost: both(|game| game.sent.actions) - both(|game| game.received.actions),
        disconnects: count - server.connected().min(crowd.connected()),
    }
}

impl Referee {
    fn drive(&self, place: usize, side: &mut impl Side) -> (Figures, Game) {
        let (mut game, mut ticker) = (Game::new(self.clients), Ticker::new(TICK_RATE));
        // Returns when the tick began and how long it took.
        let mut tick = |side: &mut dyn Side, game: &mut Game| {
            let now = ticker.wait();
            let balance = |game: &Game| game.sent.actions as i64 - game.received.actions as i64;
            let before = balance(game);
            game.start_tick(now);
            side.tick(now, game);
            self.actions_in_flight.fetch_add(balance(game) - before, Relaxed);
            (now, Ticker::now() - now)
        };

        let start = loop {
            let (now, _) = tick(side, &mut game);
            if side.connected() == self.clients || now - self.created_at > JOIN_LIMIT {
                self.joined_at[place].get_or_init(|| now);
            }
            if let [Some(&one), Some(&other)] = self.joined_at.each_ref().map(OnceLock::get) {
                break one.max(other) + WARM_UP;
            }
        };
        game.is_playing = true;
        while tick(side, &mut game).0 < start {}

        let (began_at, usage, mut ticks) = (Ticker::now(), thread_seconds(), Vec::new());
        while Ticker::now() < start + self.length || ticks.is_empty() {
            ticks.push(tick(side, &mut game).1);
        }
        let (ended_at, [user, kernel]) = (Ticker::now(), thread_seconds());
        let seconds = (ended_at - began_at).as_secs_f64();
        let figures = Figures {
            user_share: (user - usage[0]) / seconds,
            kernel_share: (kernel - usage[1]) / seconds,
            ticks_per_second: ticks.len() as f64 / seconds,
            tick_p99_ms: p99_ms(&mut ticks),
        };

        game.is_playing = false;
        let settling = || SETTLING[usize::from(self.actions_in_flight.load(Relaxed) != 0)];
        while tick(side, &mut game).0 - ended_at < settling() {}
        (figures, game)
    }
}

/// This thread's CPU time so far, in user space and in the kernel.
fn thread_seconds() -> [f64; 2] {
    let usage = getrusage(UsageWho::RUSAGE_THREAD).unwrap();
    [usage.user_time(), usage.system_time()]
        .map(|time: TimeVal| time.num_microseconds() as f64 / 1e6)
}
