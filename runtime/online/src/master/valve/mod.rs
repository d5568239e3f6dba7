//! Answers Valve's master query with the servers that can be queried in turn.
//!
//! The protocol has no challenge, and a reply is up to 100 times as long as its request. So the
//! limits here are all that keeps a forged request from hurting the address that it names.

mod query;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use sendtable::{Time, Udp};

use self::query::Query;
use super::directory::SharedDirectory;
use super::limits::{Bucket, Limiter, Rate};
use super::metrics::Metrics;
use crate::common::net;
use crate::common::wire::Filter;

const ADDRESS_RATE: Rate = Rate { interval: Duration::from_secs(2), burst: 10 };
const TOTAL_RATE: Rate = Rate { interval: Duration::from_millis(20), burst: 50 };

pub struct Valve {
    udp: Udp,
    directory: SharedDirectory,
    metrics: Arc<Metrics>,
    by_address: Limiter,
    total: Bucket,
}

impl Valve {
    pub fn new(udp: Udp, directory: SharedDirectory, metrics: Arc<Metrics>) -> Self {
        let by_address = Limiter::new(ADDRESS_RATE);
        Self { udp, directory, metrics, by_address, total: Bucket::default() }
    }

    pub fn tick(&mut self, now: Time) -> io::Result<()> {
        let mut replies = Vec::new();
        net::receive(&mut self.udp, now, |from, datagram| {
            let Some((query, sender)) = Query::parse(datagram).zip(from.socket_addr()) else {
                return;
            };
            if self.by_address.take(sender.ip(), now) && self.total.take(TOTAL_RATE, now) {
                replies.push((from, answer(&self.directory, &query)));
                self.metrics.valve_replies.count();
            } else {
                self.metrics.limited.count();
            }
        })?;
        for (to, reply) in replies {
            net::transmit(&mut self.udp, to, &reply, now);
        }
        net::flush(&mut self.udp, now)
    }
}

fn answer(directory: &SharedDirectory, query: &Query<'_>) -> Vec<u8> {
    let (game, map) = (query.game.map(str::to_owned), query.map.map(str::to_owned));
    let filter = Filter { game, map, free: query.wants_room.into(), ..Filter::ANY };
    let directory = directory.read();
    let servers = directory.matching(&filter, None).map(|it| &it.listed).filter(|listed| {
        listed.is_direct && query.wants_players.is_none_or(|it| it == (listed.details.players > 0))
    });
    query.reply(servers.filter_map(|listed| match listed.address {
        SocketAddr::V4(address) => Some(address),
        SocketAddr::V6(_) => None,
    }))
}
