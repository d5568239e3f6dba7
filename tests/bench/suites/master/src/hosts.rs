//! Real hosts, each with a socket on a loopback address of its own.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};

use sendtable::{Carrier, Server, ServerConfig, Ticker, Udp};
use sendtable_online::Listing;
use sendtable_online::host::{Host, HostConfig};

use crate::Result;

mod game {
    sendtable::include_protocol!("game");
}

const TICK_RATE: u32 = 100;

/// Each host has a frame in one of this many ticks, so that one thread can run them all.
const SLICES: usize = 20;
const STARTS_PER_TICK: usize = 5;

/// A player comes or goes this often on each server, on average.
const FRAMES_PER_CHANGE: usize = 30 * TICK_RATE as usize / SLICES;

/// One server in this many is on the map `rare`.
pub const RARITY: usize = 1000;

pub fn run(master: SocketAddr, count: usize, is_over: &AtomicBool) -> Result<()> {
    let mut server = Server::<game::Game>::new(ServerConfig::default())?;
    let config = HostConfig::new(master.to_string().parse()?);
    let (mut hosts, mut ticker) = (Vec::new(), Ticker::new(TICK_RATE));
    for slice in (0..SLICES).cycle().take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let now = ticker.wait();
        for number in hosts.len()..count.min(hosts.len() + STARTS_PER_TICK) {
            let ip = Ipv4Addr::from_bits(Ipv4Addr::new(127, 1, 0, 1).to_bits() + number as u32);
            let listing = listing(number);
            let (host, socket) =
                Host::start(Udp::bind((ip, 0))?, &server, config.clone(), &listing)?;
            hosts.push((host, socket, listing));
        }
        for (host, socket, listing) in hosts.iter_mut().skip(slice).step_by(SLICES) {
            if fastrand::usize(..FRAMES_PER_CHANGE) == 0 {
                listing.players = (listing.players + 1) % listing.max_players;
                host.update(listing)?;
            }
            socket.receive(&mut server, now)?;
        }
    }
    Ok(())
}

fn listing(number: usize) -> Listing {
    let mut listing = Listing::default();
    listing.name = format!("Community server number {number} | all welcome");
    listing.map = if number.is_multiple_of(RARITY) { "rare" } else { "foundry" }.to_owned();
    listing.max_players = 16;
    listing.properties.insert("mode".to_owned(), "capture the flag".to_owned());
    listing.properties.insert("region".to_owned(), "eu-west".to_owned());
    listing
}
