//! Every host that this instance knows, its own and those of the others.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::ops::Bound;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use sendtable::Time;
use serde::{Deserialize, Serialize};

use super::limits::Counts;
use crate::common::wire::{Code, Filter, Listed};

/// Names one run of one master process.
pub type InstanceId = u64;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub listed: Listed,
    pub is_listed: bool,
    /// Where the host's session comes from.
    pub source: SocketAddr,
    /// A host that has moved to another instance has a higher one there.
    pub epoch: u32,
}

impl Registration {
    pub fn passes(&self, filter: &Filter) -> bool {
        let details = &self.listed.details;
        let oldest = filter.oldest_version.or(filter.version);
        details.max_players.saturating_sub(details.players) >= filter.free
            && filter.version.is_none_or(|newest| details.oldest_version <= newest)
            && oldest.is_none_or(|oldest| oldest <= details.version)
            && filter.map.as_ref().is_none_or(|map| *map == details.map)
            && filter.game.as_ref().is_none_or(|game| game.eq_ignore_ascii_case(&details.game))
    }
}

pub struct Record {
    pub registration: Arc<Registration>,
    /// The instance that has the host's session.
    pub instance: InstanceId,
    /// When another instance's record lapses, unless that instance repeats it.
    pub expires_at: Option<Time>,
}

#[derive(Default)]
pub struct Directory {
    records: BTreeMap<Code, Record>,
    counts: Counts,
}

pub struct Page {
    pub servers: Vec<Arc<Registration>>,
    /// What to ask for the next page `after`, if there is one.
    pub next: Option<Code>,
}

impl Directory {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn count_from(&self, ip: IpAddr) -> usize {
        self.counts.get(ip)
    }

    pub fn get(&self, code: Code) -> Option<&Record> {
        self.records.get(&code)
    }

    /// Adds or replaces a record, unless the host has a newer session.
    pub fn put(&mut self, record: Record) {
        let Registration { listed: Listed { code, .. }, source, epoch, .. } = *record.registration;
        if self.get(code).is_none_or(|old| old.registration.epoch <= epoch) {
            self.counts.add(source.ip());
            if let Some(old) = self.records.insert(code, record) {
                self.counts.remove(old.registration.source.ip());
            }
        }
    }

    /// Removes a record, unless the host has gone to another instance.
    pub fn remove(&mut self, code: Code, instance: InstanceId) {
        if self.get(code).is_some_and(|record| record.instance == instance)
            && let Some(old) = self.records.remove(&code)
        {
            self.counts.remove(old.registration.source.ip());
        }
    }

    pub fn expire(&mut self, now: Time) {
        let has_lapsed = |_: &Code, it: &mut Record| it.expires_at.is_some_and(|at| now >= at);
        for (_, old) in self.records.extract_if(.., has_lapsed) {
            self.counts.remove(old.registration.source.ip());
        }
    }

    /// The listed servers that pass a filter, in order of their codes.
    pub fn matching<'a>(
        &'a self,
        filter: &'a Filter,
        after: Option<Code>,
    ) -> impl Iterator<Item = &'a Arc<Registration>> {
        let start = after.map_or(Bound::Unbounded, Bound::Excluded);
        let all = self.records.range((start, Bound::Unbounded)).map(|(_, it)| &it.registration);
        all.filter(|registration| registration.is_listed && registration.passes(filter))
    }

    /// The server with this code, listed or not, if it passes a filter.
    pub fn find(&self, filter: &Filter, code: Code) -> Page {
        let found = self.get(code).map(|it| &it.registration).filter(|it| it.passes(filter));
        Page { servers: found.into_iter().cloned().collect(), next: None }
    }

    /// Paging by code neither skips nor repeats a server while others come and go.
    pub fn page(&self, filter: &Filter, after: Option<Code>, limit: usize) -> Page {
        let mut matching = self.matching(filter, after).cloned();
        let servers: Vec<_> = matching.by_ref().take(limit).collect();
        let next = matching.next().and(servers.last()).map(|last| last.listed.code);
        Page { servers, next }
    }
}

#[derive(Clone, Default)]
pub struct SharedDirectory(Arc<RwLock<Directory>>);

impl SharedDirectory {
    pub fn read(&self) -> RwLockReadGuard<'_, Directory> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Directory> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
