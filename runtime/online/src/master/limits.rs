//! Limits for each address.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use sendtable::Time;

/// A limiter that has this many addresses in debt refuses new ones.
const MAX_ORIGINS: usize = 200_000;

/// What limits are shared by: an IPv4 address or an IPv6 /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin(IpAddr);

impl Origin {
    pub fn of(ip: IpAddr) -> Self {
        Self(match ip.to_canonical() {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Rate {
    pub interval: Duration,
    pub burst: u32,
}

impl Rate {
    /// The rate of `--max-requests`, with five seconds' worth at once. Zero is no limit.
    pub fn requests(per_second: u32) -> Self {
        let interval = Duration::from_secs(1).checked_div(per_second).unwrap_or_default();
        Self { interval, burst: 5 * per_second }
    }
}

/// A token bucket, kept as the time at which it is full again.
#[derive(Clone, Copy, Default)]
pub struct Bucket(Time);

impl Bucket {
    pub fn take(&mut self, rate: Rate, now: Time) -> bool {
        let full_at = self.0.max(now) + rate.interval;
        let has_token = full_at - now <= rate.interval * rate.burst;
        if has_token {
            self.0 = full_at;
        }
        has_token
    }
}

/// A bucket for each origin.
pub struct Limiter {
    rate: Rate,
    buckets: HashMap<Origin, Bucket>,
    prune_at: Time,
}

impl Limiter {
    pub fn new(rate: Rate) -> Self {
        Self { rate, buckets: HashMap::new(), prune_at: Time::ZERO }
    }

    pub fn take(&mut self, ip: IpAddr, now: Time) -> bool {
        if now >= self.prune_at {
            self.buckets.retain(|_, bucket| bucket.0 > now);
            self.prune_at = now + Duration::from_secs(1);
        }
        let origin = Origin::of(ip);
        (self.buckets.len() < MAX_ORIGINS || self.buckets.contains_key(&origin))
            && self.buckets.entry(origin).or_default().take(self.rate, now)
    }

    pub fn give_back(&mut self, ip: IpAddr) {
        if let Some(bucket) = self.buckets.get_mut(&Origin::of(ip)) {
            bucket.0 = bucket.0 - self.rate.interval;
        }
    }
}

/// How many of something each origin holds.
#[derive(Default)]
pub struct Counts(HashMap<Origin, usize>);

impl Counts {
    pub fn get(&self, ip: IpAddr) -> usize {
        self.0.get(&Origin::of(ip)).copied().unwrap_or(0)
    }

    pub fn add(&mut self, ip: IpAddr) {
        *self.0.entry(Origin::of(ip)).or_default() += 1;
    }

    pub fn remove(&mut self, ip: IpAddr) {
        if let Entry::Occupied(mut count) = self.0.entry(Origin::of(ip)) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subnet_shares_a_burst_that_refills_and_is_then_forgotten() {
        let mut limiter = Limiter::new(Rate { interval: Duration::from_secs(1), burst: 2 });
        let mut take = |ip: &str, seconds| {
            limiter.take(ip.parse().unwrap(), Time::ZERO + Duration::from_secs(seconds))
        };
        assert!(take("2001:db8::1", 0) && take("2001:db8::2", 0) && !take("2001:db8::3", 0));
        assert!(take("2001:db8:0:1::1", 0));
        assert!(take("2001:db8::1", 1) && !take("2001:db8::1", 1));
        assert!(take("192.0.2.1", 9) && take("::ffff:192.0.2.1", 9) && !take("192.0.2.1", 9));
        assert_eq!(limiter.buckets.len(), 1);
    }
}
