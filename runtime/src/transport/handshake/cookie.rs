//! The stateless challenge: proof that a sender receives what is sent to its address.

use std::time::Duration;

use subtle::ConstantTimeEq;

use crate::Time;
use crate::transport::Address;
use crate::transport::crypto::{Entropy, MacKey};

/// A cookie holds for the rest of the period in which it was made, and for the next.
const PERIOD: Duration = Duration::from_secs(10);

/// A truncated HMAC-SHA-256 of the period, the address and what the cookie is for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cookie(pub [u8; 20]);

pub(crate) struct CookieJar(MacKey);

impl CookieJar {
    pub fn new(entropy: &mut Entropy) -> Self {
        Self(MacKey::new(&entropy.bytes()))
    }

    pub fn make(&self, now: Time, address: &Address, subject: &[u8]) -> Cookie {
        let period = now.as_nanos() / PERIOD.as_nanos() as u64;
        Cookie(self.0.sign(&[&period.to_le_bytes(), &address.to_bytes(), subject]))
    }

    /// Checks a cookie, or its first bytes. The error holds the one that the sender should have.
    pub fn check(
        &self,
        now: Time,
        address: &Address,
        subject: &[u8],
        shown: &[u8],
    ) -> Result<(), Cookie> {
        let matches = |cookie: Cookie| bool::from(cookie.0[..shown.len()].ct_eq(shown));
        let current = self.make(now, address, subject);
        if matches(current) || matches(self.make(now - PERIOD, address, subject)) {
            return Ok(());
        }
        Err(current)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_is_for_one_address_one_subject_and_a_short_time() {
        let jar = CookieJar::new(&mut Entropy::new(Some(1)).unwrap());
        let [here, there] = [1, 2].map(|peer| Address::custom_datagram(0, peer));
        let now = Time::ZERO + PERIOD * 7;
        let cookie = jar.make(now, &here, b"a").0;
        assert!(jar.check(now + PERIOD, &here, b"a", &cookie).is_ok());
        assert!(jar.check(now + PERIOD * 2, &here, b"a", &cookie).is_err());
        assert!(jar.check(now, &there, b"a", &cookie).is_err());
        assert!(jar.check(now, &here, b"b", &cookie).is_err());
    }
}
