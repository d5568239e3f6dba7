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
    is_url_given: bool,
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
        let is_url_given = listing.join_url.is_some();
        Ok((Self { host, listing, web_port: None, is_url_given, news: String::new() }, socket))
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
                self.follow(address);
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

    /// The listed address changes when a public one has been checked, or the host has moved.
    fn follow(&mut self, listed: SocketAddr) {
        if let Some(port) = self.web_port.filter(|_| !self.is_url_given) {
            self.listing.join_url = Some(format!("http://{}/", SocketAddr::new(listed.ip(), port)));
        }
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

#[cfg(test)]
mod tests {
    use sendtable::ServerConfig;

    use super::*;

    #[test]
    fn the_join_url_follows_the_listed_address_unless_it_was_given() {
        let server = Server::<Arena>::new(ServerConfig::default()).unwrap();
        for given in [None, Some("https://eu1.example.com/")] {
            let (title, join_url) = (String::new(), given.map(str::to_owned));
            let announcement = Announcement { title, unlisted: false, token: None, join_url };
            let udp = Udp::bind("127.0.0.1:0").unwrap();
            // The socket is never polled, so nothing is sent.
            let master = udp.local_addr().to_string().parse().unwrap();
            let (mut registration, _socket) =
                Registration::start(udp, &server, master, &announcement).unwrap();
            registration.web_port = Some(80);
            for (listed, url) in [
                ("192.0.2.1:7042", "http://192.0.2.1:80/"),
                ("[2001:db8::1]:7042", "http://[2001:db8::1]:80/"),
            ] {
                registration.follow(listed.parse().unwrap());
                assert_eq!(registration.listing.join_url.as_deref(), given.or(Some(url)));
            }
        }
    }
}
