//! The cases that must hold for one instance in memory, and for two that share Valkey.

use sendtable_online::MasterAddress;
use sendtable_online::host::HostConfig;

use crate::support::game::{Hosted, named};
use crate::support::master::{Files, KEY, Master, Valkey};
use crate::support::{in_parallel, until};
use crate::{guards, listings, outages};

#[derive(Clone, Copy)]
pub enum Store {
    Memory,
    Valkey,
}

/// Hosts register with the first instance, and players use the last.
pub struct Fleet {
    pub instances: Vec<Master>,
    pub valkey: Option<Valkey>,
    _files: Files,
}

impl Fleet {
    pub fn start(store: Store, flags: &[&str]) -> Self {
        let files = Files::new();
        let valkey = matches!(store, Store::Valkey).then(Valkey::start);
        let (key, url) = (files.key(), valkey.as_ref().map(Valkey::url));
        let mut flags = [flags, &["--key-file", &key, "--max-requests", "0"]].concat();
        flags.extend(url.iter().flat_map(|url| ["--store", url]));
        let instances: Vec<_> =
            (0..=valkey.iter().count()).map(|_| Master::start(&flags)).collect();
        for instance in instances.iter().filter(|_| valkey.is_some()) {
            until("the store is up", || instance.metric("store_up") == 1);
        }
        Self { instances, valkey, _files: files }
    }

    pub fn first(&self) -> &Master {
        &self.instances[0]
    }

    pub fn last(&self) -> &Master {
        self.instances.last().unwrap()
    }

    pub fn host_config(&self) -> HostConfig {
        HostConfig::new(self.first().address().with_key(KEY.public_key()))
    }

    pub fn for_players(&self) -> MasterAddress {
        self.last().address().with_key(KEY.public_key())
    }

    /// A host that the players' instance lists.
    pub fn host(&self, name: &str) -> Hosted {
        let hosted = Hosted::start(self.host_config(), &named(name));
        until("the host is listed", || self.last().entry(hosted.code()).is_some());
        hosted
    }
}

macro_rules! cases {
    ($($module:ident::$case:ident,)*) => {
        mod in_memory {
            use super::*;

            $(#[test]
            fn $case() {
                $module::$case(Store::Memory);
            })*
        }

        #[test]
        #[ignore = "needs valkey-server"]
        fn the_same_hold_for_two_instances_on_valkey() {
            let cases = [$((stringify!($case), $module::$case as fn(Store)),)*];
            for some in cases.chunks(5) {
                in_parallel(some.iter().map(|&(name, case)| (name, move || case(Store::Valkey))));
            }
        }
    };
}

cases! {
    listings::a_host_is_listed_and_joined_with_its_key_pinned,
    listings::an_unlisted_game_is_joined_by_its_code_alone,
    listings::filters_and_pages_agree_over_http_and_a_session,
    listings::a_listing_follows_its_host_to_the_end,
    listings::valves_query_lists_and_filters,
    guards::text_from_hosts_stays_text,
    guards::registration_can_need_a_token,
    guards::an_address_and_the_list_have_limits,
    guards::nobody_lists_an_address_of_another,
    guards::nobody_has_a_host_knock_at_a_false_relay,
    outages::a_killed_host_is_dropped,
    outages::a_match_outlasts_a_killed_master_and_the_code_stays,
}
