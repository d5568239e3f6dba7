//! Hosts, masters and stores that die.

use std::time::{Duration, Instant};

use sendtable_online::MasterAddress;
use sendtable_online::host::{HostConfig, HostStatus};
use sendtable_online::join::JoinError;

use crate::fleet::{Fleet, Store};
use crate::support::game::{Hosted, Life, Player, named};
use crate::support::master::{Files, Master};
use crate::support::{eventually, in_parallel, until};

pub fn a_killed_host_is_dropped(store: Store) {
    let fleet = Fleet::start(store, &["--timeout", "1"]);
    let (killed, _alive) = (fleet.host("killed"), fleet.host("alive"));
    killed.set(Life::Frozen);
    until("only one is left", || fleet.last().names("") == ["alive"]);
    // One that had only stalled comes back.
    killed.set(Life::Running);
    until("it is back", || fleet.last().names("") == ["alive", "killed"]);
}

pub fn a_match_outlasts_a_killed_master_and_the_code_stays(store: Store) {
    let mut fleet = Fleet::start(store, &[]);
    let config = fleet.host_config().timeout(Duration::from_secs(1));
    let hosted = Hosted::start(config, &named("lasting"));
    let code = hosted.code();
    let mut player = eventually("it is joined", || Player::join(&fleet.for_players(), code).ok());

    fleet.instances.iter_mut().for_each(|instance| instance.process.kill());
    while !matches!(hosted.host.status(), HostStatus::Retrying(_)) {
        player.echo("with no master");
    }
    fleet.instances.iter_mut().for_each(Master::restart);
    until("it is listed again", || {
        player.echo("meanwhile");
        fleet.last().entry(code).is_some()
    });
    eventually("it is joined again", || Player::join(&fleet.for_players(), code).ok());
}

/// All of these have the default timeouts, and `until` allows them 30 s.
#[test]
#[ignore = "needs valkey-server, and waits for real timeouts"]
fn nothing_is_lost_or_left_for_over_30_seconds() {
    in_parallel([
        ("killed host", (|| killed_host(Store::Memory, false)) as fn()),
        ("killed host on another instance", || killed_host(Store::Valkey, false)),
        ("killed host and Valkey", || killed_host(Store::Valkey, true)),
        ("killed master", || killed_master(&["--key-file", &Files::new().key()])),
        ("killed master with no key", || killed_master(&[])),
        ("killed instance", killed_instance),
        ("killed Valkey", killed_valkey),
    ]);
}

fn report(what: &str, since: Instant) {
    println!("{}: {what} after {:.1?}", std::thread::current().name().unwrap(), since.elapsed());
    assert!(since.elapsed() < Duration::from_secs(30));
}

fn killed_host(store: Store, kills_valkey: bool) {
    let mut fleet = Fleet::start(store, &[]);
    let hosted = fleet.host("killed");
    hosted.set(Life::Frozen);
    let killed_at = Instant::now();
    let attempt = Player::join(&fleet.for_players(), hosted.code());
    assert!(matches!(attempt, Err(JoinError::HostSilent)));
    if kills_valkey {
        // The worst time: just before the host's instance would tell the other.
        std::thread::sleep(Duration::from_secs(13).saturating_sub(killed_at.elapsed()));
        fleet.valkey.as_mut().unwrap().process.kill();
    }
    until("it has gone", || fleet.instances.iter().all(|it| it.metric("servers") == 0));
    report("gone", killed_at);
}

fn killed_master(flags: &[&str]) {
    let mut master = Master::start(flags);
    let hosted = Hosted::start(HostConfig::new(master.address()), &named("lasting"));
    let code = hosted.code();
    master.restart();
    let killed_at = Instant::now();
    until("it is listed again", || master.metric("servers") == 1);
    Player::join(&master.address(), code).unwrap();
    report("joined by the same code", killed_at);
}

fn killed_instance() {
    let mut fleet = Fleet::start(Store::Valkey, &[]);
    let both: MasterAddress =
        format!("{},{}", fleet.first().udp, fleet.last().udp).parse().unwrap();
    let hosted = Hosted::start(HostConfig::new(both.clone()), &named("moving"));
    let code = hosted.code();
    until("both list it", || fleet.instances.iter().all(|it| it.entry(code).is_some()));
    let mut player = Player::join(&both, code).unwrap();

    let holder = fleet.instances.iter().position(|it| it.metric("hosts") == 1).unwrap();
    drop(fleet.instances.remove(holder));
    let killed_at = Instant::now();
    until("the other has its session", || {
        player.echo("meanwhile");
        fleet.last().metric("hosts") == 1
    });
    assert!(fleet.last().entry(code).is_some());
    Player::join(&both, code).unwrap();
    report("joined through the other", killed_at);
}

fn killed_valkey() {
    let mut fleet = Fleet::start(Store::Valkey, &[]);
    let hosted = fleet.host("lasting");
    let code = hosted.code();
    fleet.valkey.as_mut().unwrap().process.kill();
    until("the other's copy has lapsed", || fleet.last().entry(code).is_none());
    assert_eq!((fleet.first().metric("store_up"), fleet.first().get("/healthz").status), (0, 200));
    assert!(fleet.first().entry(code).is_some());
    Player::join(&fleet.first().address(), code).unwrap();

    fleet.valkey.as_mut().unwrap().restart();
    let restarted_at = Instant::now();
    eventually("it is joined across", || Player::join(&fleet.for_players(), code).ok());
    report("joined across the restarted store", restarted_at);
}
