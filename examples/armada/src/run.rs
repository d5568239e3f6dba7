//! Sockets and the clock. The server, the bots and the player take turns on one thread.

use std::io::{IsTerminal, Write};

use sendtable::{Client, Server, Ticker, Time, Udp};

use crate::chart::Chart;
use crate::client::{self, Bridge};
use crate::protocol::Armada;
use crate::rules::TICK_RATE;
use crate::screen::Screen;
use crate::server::{self, Game};
use crate::{Options, Result, bot};

struct Host {
    server: Server<Armada>,
    socket: Udp,
    game: Game,
}

impl Host {
    fn bind(address: &str) -> Result<Self> {
        let socket =
            Udp::bind(address).map_err(|it| format!("cannot listen on {address}: {it}"))?;
        let mut server = Server::new(server::config())?;
        Ok(Self { game: Game::new(&mut server, fastrand::u64(..))?, server, socket })
    }

    fn tick(&mut self, now: Time) -> Result<()> {
        self.socket.receive(&mut self.server, now)?;
        self.game.tick(&mut self.server)?;
        self.server.end_tick(now);
        Ok(self.socket.send(&mut self.server, now)?)
    }
}

pub struct Player {
    pub client: Client<Armada>,
    pub bridge: Bridge,
    socket: Udp,
    address: String,
    secret: u128,
}

impl Player {
    fn join(address: &str, secret: u128) -> Result<Self> {
        let mut client = Client::new(client::config(secret))?;
        let socket = Udp::connect(address, &mut client)
            .map_err(|error| format!("cannot reach {address}: {error}"))?;
        Ok(Self { client, bridge: Bridge::default(), socket, address: address.into(), secret })
    }

    /// Falls silent, as after a crash, and comes back from another port.
    pub fn rejoin(&mut self) -> Result<()> {
        *self = Self::join(&self.address, self.secret)?;
        Ok(())
    }

    fn frame(&mut self, now: Time, bot: Option<&mut fastrand::Rng>) -> Result<()> {
        self.socket.receive(&mut self.client, now)?;
        self.bridge.frame(&mut self.client, now);
        if let Some(order) = bot.and_then(|random| bot::think(&self.client, random)) {
            order.give(&mut self.client)?;
        }
        self.socket.send(&mut self.client, now)?;
        self.bridge.ending.clone().map_or(Ok(()), |reason| Err(reason.into()))
    }
}

pub fn play(options: &Options) -> Result<()> {
    let mut host = options.join.is_none().then(|| Host::bind(&options.listen)).transpose()?;
    let own_address = host.as_ref().map(|host| host.socket.local_addr().to_string());
    let address = own_address.or(options.join.clone()).unwrap_or_default();
    let mut random = fastrand::Rng::new();
    let mut player = Player::join(&address, random.u128(..))?;
    let bots = (0..options.bots).map(|_| Player::join(&address, random.u128(..)));
    let mut bots = bots.collect::<Result<Vec<_>>>()?;

    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let mut screen = has_terminal.then(Screen::open).transpose()?;
    let seconds = options.seconds.or((!has_terminal).then_some(6));
    let ticks = seconds.map_or(u64::MAX, |seconds| u64::from(seconds) * u64::from(TICK_RATE));
    let mut ticker = Ticker::new(TICK_RATE);
    for tick in 0..ticks {
        let now = ticker.wait();
        host.iter_mut().try_for_each(|host| host.tick(now))?;
        bots.iter_mut().try_for_each(|bot| bot.frame(now, Some(&mut random)))?;
        player.frame(now, screen.is_none().then_some(&mut random))?;
        if let Some(screen) = &mut screen {
            if !screen.frame(&mut player)? {
                break;
            }
        } else if tick == ticks / 2 {
            player.rejoin()?;
        }
    }
    drop(screen);
    Ok(std::io::stdout().write_all(Chart::new(&player.client, &player.bridge).text().as_bytes())?)
}
