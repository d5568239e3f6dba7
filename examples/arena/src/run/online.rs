//! The master server: a server's place in its list, and a player's way to a game.

use std::io::Write;
use std::net::SocketAddr;

use sendtable::{Server, Ticker, Udp, query};
use sendtable_online::host::{Host, HostConfig, HostSocket, HostStatus};
use sendtable_online::join::{Filter, Join, ListedServer, Route, ServerBrowser};
use sendtable_online::{JoinCode, Listing, MasterAddress};

use crate::options::Announcement;
use crate::protocol::Arena;
use crate::rules::TICK_RATE;
use crate::{Result, say};

pub struct Registration {
    host: Host,
    listing: Listing,
    /// The port on which browsers join. Without `--join-url`, it completes the listed address.
    pub web_port: Option<u16>,
    /// The last line printed about it.
    news: String,
}

impl Registration {
    /// The returned socket takes the place of `udp`.
    pub fn start(
        udp: Udp,
        server: &Server<Arena>,
        master: MasterAddress,
        announcement: &Announcement,
    ) -> Result<(Self, HostSocket)> {
        let token = announcement.token.clone().unwrap_or_default();
        let config = HostConfig::new(master).listed(!announcement.unlisted).token(token);
        let mut listing = Listing::default();
        listing.name.clone_from(&announcement.title);
        listing.join_url.clone_from(&announcement.join_url);
        let (host, socket) = Host::start(udp, server, config, &listing)
            .map_err(|error| format!("--title, --token or --join-url: {error}"))?;
        Ok((Self { host, listing, web_port: None, news: String::new() }, socket))
    }

    pub fn update(&mut self, info: &query::Info, public_address: Option<SocketAddr>) -> Result<()> {
        self.listing.map.clone_from(&info.map);
        (self.listing.players, self.listing.max_players) =
            (info.players.into(), info.max_players.into());
        self.host.update(&self.listing)?;
        if let Some(address) = public_address {
            self.host.set_public_address(address);
        }
        let news = match self.host.status() {
            HostStatus::Registered { code, address, .. } => {
                if let Some(port) = self.web_port.filter(|_| self.listing.join_url.is_none()) {
                    let address = SocketAddr::new(address.ip(), port);
                    self.listing.join_url = Some(format!("http://{address}/"));
                }
                format!("join code {code}")
            }
            HostStatus::Retrying(error) => format!("{error}; trying again"),
            _ => return Ok(()),
        };
        if news != self.news {
            say(&news);
            self.news = news;
        }
        Ok(())
    }

    pub fn stop(&self) {
        self.host.stop();
    }
}

/// Shows the list, and asks which server to join. There is no answer if the input has ended.
pub fn pick(master: &MasterAddress) -> Result<Option<JoinCode>> {
    let mut browser = ServerBrowser::start(master, Filter::default().protocol::<Arena>())?;
    wait_for(|now| browser.poll(now))?;
    let mut servers = browser.servers().to_vec();
    if servers.is_empty() {
        return Err("the master lists no arena server".into());
    }
    servers.sort_by_key(|server| std::cmp::Reverse(server.listing.players));
    say(&format!("{:>4}  {:11}  {:7}  {:12}  name", "", "code", "players", "map"));
    for (number, ListedServer { code, listing, .. }) in (1..).zip(&servers) {
        let players = format!("{}/{}", listing.players, listing.max_players);
        say(&format!("{number:>4}  {code}  {players:7}  {:12}  {}", listing.map, listing.name));
    }
    loop {
        let _ = write!(std::io::stderr(), "Join which? ");
        let Some(line) = std::io::stdin().lines().next().transpose()? else { return Ok(None) };
        let numbered =
            line.trim().parse::<usize>().ok().and_then(|it| servers.get(it.checked_sub(1)?));
        match numbered.map(|server| server.code).or(line.parse().ok()) {
            Some(code) => return Ok(Some(code)),
            None => say(&format!("type a number from 1 to {}, or a join code", servers.len())),
        }
    }
}

pub fn reach(master: &MasterAddress, code: JoinCode) -> Result<Route> {
    let mut join = Join::start(master, code)?;
    let route = wait_for(|now| join.poll(now)).map_err(|error| format!("{code}: {error}"))?;
    say(&format!("path        {}, to {}", route.path(), route.address()));
    Ok(route)
}

/// A game with a menu would draw it between these polls.
fn wait_for<T>(mut poll: impl FnMut(sendtable::Time) -> Option<T>) -> T {
    let mut ticker = Ticker::new(TICK_RATE);
    loop {
        if let Some(outcome) = poll(ticker.wait()) {
            return outcome;
        }
    }
}
