//! A carrier's open streams, by address.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::stream::Stream;
use crate::{Address, CarrierKind, Endpoint};

#[derive(Default)]
pub(super) struct StreamTable {
    streams: Vec<Stream>,
    indices: HashMap<Address, usize>,
}

/// An accepted stream learns its carrier from its first bytes, and its serial number is enough.
fn key(address: Address) -> Address {
    if address.serial() == 0 { address } else { address.with_carrier(CarrierKind::Tcp) }
}

impl StreamTable {
    pub fn len(&self) -> usize {
        self.streams.len()
    }

    pub fn contains(&self, address: Address) -> bool {
        self.indices.contains_key(&key(address))
    }

    pub fn get_mut(&mut self, address: Address) -> Option<&mut Stream> {
        self.streams.get_mut(*self.indices.get(&key(address))?)
    }

    pub fn insert(&mut self, stream: Stream) {
        self.indices.insert(key(stream.address), self.streams.len());
        self.streams.push(stream);
    }

    pub fn close(&mut self, index: usize, endpoint: &mut dyn Endpoint) {
        let stream = self.streams.swap_remove(index);
        self.indices.remove(&key(stream.address));
        if let Some(moved) = self.streams.get(index) {
            self.indices.insert(key(moved.address), index);
        }
        stream.close(endpoint);
    }

    /// Visits every stream, and closes those for which `visit` is true.
    pub fn close_where(
        &mut self,
        endpoint: &mut dyn Endpoint,
        mut visit: impl FnMut(&mut Stream, &mut dyn Endpoint) -> bool,
    ) {
        for index in (0..self.streams.len()).rev() {
            if visit(&mut self.streams[index], endpoint) {
                self.close(index, endpoint);
            }
        }
    }

    /// If more than `limit` streams have no session, the index of the one to give up: the oldest of
    /// the host with the most.
    pub fn eviction_candidate(&mut self, limit: usize, endpoint: &dyn Endpoint) -> Option<usize> {
        if self.streams.iter().filter(|stream| stream.idle_sweeps > 0).count() <= limit {
            return None;
        }
        let mut shares = HashMap::new();
        for stream in self.streams.iter_mut().filter(|stream| stream.idle_sweeps > 0) {
            if endpoint.uses(stream.address) {
                stream.idle_sweeps = 0;
            } else {
                *shares.entry(stream.address.origin()).or_insert(0_usize) += 1;
            }
        }
        let waiting = self.streams.iter().enumerate().filter(|(_, stream)| stream.idle_sweeps > 0);
        let (index, _) = waiting.max_by_key(|(_, Stream { address, .. })| {
            (shares[&address.origin()], Reverse(address.serial()))
        })?;
        (shares.values().sum::<usize>() > limit).then_some(index)
    }
}
