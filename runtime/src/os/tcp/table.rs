//! A carrier's open streams, by address.

use std::collections::HashMap;

use super::stream::Stream;
use crate::os::waiting;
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

    /// If more than `limit` streams have no session, the index of the one to give up.
    pub fn eviction_candidate(&mut self, limit: usize, endpoint: &dyn Endpoint) -> Option<usize> {
        if self.streams.iter().filter(|stream| stream.idle.is_waiting()).count() <= limit {
            return None;
        }
        let if_waiting = |Stream { idle, address, .. }: &mut Stream| {
            idle.recheck(|| endpoint.uses(*address)).then_some(*address)
        };
        let waiting: Vec<_> = self.streams.iter_mut().filter_map(if_waiting).collect();
        self.indices.get(&key(waiting::eviction_candidate(&waiting, limit)?)).copied()
    }
}
