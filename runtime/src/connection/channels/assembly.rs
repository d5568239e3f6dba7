//! Unreliable messages that arrive in fragments.

use crate::connection::Violation;
use crate::connection::clock::{Nanos, SECOND};
use crate::connection::frame::Fragment;
use crate::connection::stats::{DropReason, Ledger};

const MOST_ASSEMBLIES: usize = 16;
const PATIENCE: Nanos = 2 * SECOND;

#[derive(Default)]
struct Assembly {
    group: u64,
    total: usize,
    /// At least `total` long. It is not cleared between messages, which a peer could have done
    /// two hundred times with one packet.
    bytes: Vec<u8>,
    /// Zero when the place is free. Nothing is sent twice, so counting is enough.
    missing: usize,
    /// The packet that held the first fragment, which orders sequenced messages.
    first_packet: u64,
    touched_at: Nanos,
}

#[derive(Default)]
pub(in crate::connection) struct Assemblies(Vec<Assembly>);

impl Assemblies {
    /// If the fragment completes its message, returns that and the packet in which it began.
    pub fn add(
        &mut self,
        (now, number): (Nanos, u64),
        fragment: &Fragment<'_>,
        max_size: usize,
        ledger: &mut Ledger,
    ) -> Result<Option<(u64, &[u8])>, Violation> {
        let &Fragment { group, total, offset, bytes } = fragment;
        if total > max_size as u64 || bytes.is_empty() || offset + bytes.len() as u64 > total {
            return Err("a fragment outside its message");
        }
        let found = self.0.iter().position(|it| it.missing > 0 && it.group == group);
        let index = found.unwrap_or_else(|| self.begin(group, total as usize, ledger));
        let assembly = &mut self.0[index];
        if assembly.total as u64 != total || bytes.len() > assembly.missing {
            return Err("fragments that disagree");
        }
        assembly.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        assembly.missing -= bytes.len();
        assembly.touched_at = now;
        assembly.first_packet = assembly.first_packet.min(number);
        Ok((assembly.missing == 0)
            .then_some((assembly.first_packet, &assembly.bytes[..assembly.total])))
    }

    fn begin(&mut self, group: u64, total: usize, ledger: &mut Ledger) -> usize {
        if self.0.len() < MOST_ASSEMBLIES && self.0.iter().all(|it| it.missing > 0) {
            self.0.push(Assembly::default());
        }
        let free_or_oldest = |&index: &usize| (self.0[index].missing > 0, self.0[index].touched_at);
        let index = (0..self.0.len()).min_by_key(free_or_oldest).unwrap_or(0);
        let assembly = &mut self.0[index];
        if assembly.missing > 0 {
            ledger.count_drop(None, DropReason::Incomplete);
        }
        assembly.bytes.resize(total.max(assembly.bytes.len()), 0);
        assembly.total = total;
        (assembly.group, assembly.missing, assembly.first_packet) = (group, total, u64::MAX);
        index
    }

    pub fn trim(&mut self, now: Nanos, ledger: &mut Ledger) {
        for expired in self.0.extract_if(.., |it| now > it.touched_at + PATIENCE) {
            if expired.missing > 0 {
                ledger.count_drop(None, DropReason::Incomplete);
            }
        }
        if self.0.is_empty() {
            self.0.shrink_to_fit();
        }
    }
}
