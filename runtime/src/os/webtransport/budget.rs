//! How many TLS handshakes may start between two sweeps. Each costs a signature.

use std::collections::HashMap;

use crate::Address;

const MAX_UNVALIDATED: usize = 16;
const MAX_FOR_ONE_HOST: usize = 16;
const MAX_VALIDATED: usize = 128;

/// An address that has not been validated may be forged, so it is charged to no host, and cannot
/// use up the share of those that have been.
#[derive(Default)]
pub(super) struct HandshakeBudget {
    unvalidated: usize,
    validated: usize,
    by_host: HashMap<u128, usize>,
}

impl HandshakeBudget {
    pub fn take_unvalidated(&mut self) -> bool {
        take(&mut self.unvalidated, MAX_UNVALIDATED)
    }

    pub fn take_validated(&mut self, from: Address) -> bool {
        self.validated < MAX_VALIDATED
            && take(self.by_host.entry(from.origin()).or_default(), MAX_FOR_ONE_HOST)
            && take(&mut self.validated, MAX_VALIDATED)
    }
}

fn take(count: &mut usize, limit: usize) -> bool {
    let is_left = *count < limit;
    *count += usize::from(is_left);
    is_left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_forged_addresses_nor_one_host_can_use_it_up() {
        let mut budget = HandshakeBudget::default();
        assert_eq!((0..1000).filter(|_| budget.take_unvalidated()).count(), 16);
        let taken = [1, 2, 3, 4, 5, 6, 7, 8, 9].map(|host| {
            let from = |port| Address::webtransport(([192, 0, 2, host], port).into());
            (0..1000).filter(|&port| budget.take_validated(from(port))).count()
        });
        assert_eq!(taken, [16, 16, 16, 16, 16, 16, 16, 16, 0]);
    }
}
