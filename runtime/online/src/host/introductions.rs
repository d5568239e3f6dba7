//! The host's half of hole punching.
//!
//! Some NATs remember a packet that arrives before they have sent anything to its source, and then
//! pick another port for that flow, which defeats the punch. So neither side sends the other a
//! packet until it has heard, through the master, that the other's NAT expects one.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use sendtable::{Address, Time, Udp};

use crate::common::net::{self, PROVEN_PROBES, Prober, UNPROVEN_PROBES, is_global_ipv6};
use crate::common::probe::{Kind, Probe};
use crate::common::wire::{Introduce, Knock, Tokens};

const LIFETIME: Duration = Duration::from_secs(15);
const MAX_INTRODUCTIONS: usize = 256;
const MAX_PONGS: u32 = 32;

/// Enough to pass the host's own NAT, and too few to reach the client's.
const PRIMER_HOPS: u32 = 2;

#[derive(Default)]
pub struct Introductions {
    /// Oldest first.
    open: VecDeque<Introduction>,
    pongs: Vec<(Address, u128)>,
}

struct Introduction {
    caller: u128,
    tokens: Tokens,
    address: SocketAddr,
    expires_at: Time,
    pongs: u32,
    ipv6: Option<Prober>,
    punched: Option<Prober>,
    relayed: Option<Prober>,
}

impl Introductions {
    /// Makes the host's NAT and firewall expect a client.
    pub fn open(&mut self, introduce: Introduce, udp: &mut Udp, now: Time) -> io::Result<()> {
        let Introduce { caller, tokens, address, ipv6 } = introduce;
        prime(udp, address, tokens.knock, now)?;
        if self.open.len() == MAX_INTRODUCTIONS {
            self.open.pop_front();
        }
        let ipv6 = ipv6.filter(|ipv6| is_global_ipv6(ipv6.ip()));
        self.open.push_back(Introduction {
            caller,
            address,
            expires_at: now + LIFETIME,
            pongs: 0,
            ipv6: ipv6.map(|to| Prober::new(to, Kind::Knock, tokens.knock, UNPROVEN_PROBES)),
            punched: None,
            relayed: None,
            tokens,
        });
        Ok(())
    }

    pub fn knock(&mut self, knock: &Knock) {
        if let Some(it) = self.open.iter_mut().find(|it| it.caller == knock.caller) {
            let prober = if knock.relayed.is_some() { &mut it.relayed } else { &mut it.punched };
            let to = knock.relayed.unwrap_or(it.address);
            prober.get_or_insert(Prober::new(to, Kind::Knock, it.tokens.knock, PROVEN_PROBES));
        }
    }

    pub fn handle_ping(&mut self, from: Address, token: u128) {
        if let Some(it) = self.open.iter_mut().find(|it| it.tokens.ping == token)
            && it.pongs < MAX_PONGS
        {
            it.pongs += 1;
            self.pongs.push((from, it.tokens.pong));
        }
    }

    pub fn transmit(&mut self, udp: &mut Udp, now: Time) {
        for (to, token) in self.pongs.drain(..) {
            net::transmit(udp, to, &Probe { kind: Kind::Pong, token }.to_bytes(), now);
        }
        while self.open.pop_front_if(|it| now >= it.expires_at).is_some() {}
        for it in &mut self.open {
            for prober in [&mut it.ipv6, &mut it.punched, &mut it.relayed].into_iter().flatten() {
                prober.poll(udp, now);
            }
        }
    }
}

/// Sends a knock that dies on the way, twice in case of a lossy LAN.
fn prime(udp: &mut Udp, to: SocketAddr, token: u128, now: Time) -> io::Result<()> {
    net::flush(udp, now)?;
    // Where the system refuses the option, the knock goes all the way, which most NATs forgive.
    let usual = udp.socket().ttl().ok().filter(|_| udp.socket().set_ttl(PRIMER_HOPS).is_ok());
    for _ in 0..2 {
        net::transmit(udp, to, &Probe { kind: Kind::Knock, token }.to_bytes(), now);
    }
    let flushed = net::flush(udp, now);
    usual.map_or(Ok(()), |hops| udp.socket().set_ttl(hops)).and(flushed)
}
