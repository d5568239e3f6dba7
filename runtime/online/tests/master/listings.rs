//! Registering, listing and joining.

use std::net::{SocketAddr, UdpSocket};
use std::process::Command;

use sendtable::{Server, ServerConfig, Udp};
use sendtable_online::MasterError;
use sendtable_online::host::{Host, HostConfig, HostStatus};
use sendtable_online::join::{Filter, JoinError, Path};
use serde_json::json;

use crate::fleet::{Fleet, Store};
use crate::support::game::{Echo, Hosted, Player, browse, named};
use crate::support::master::Master;
use crate::support::{PATIENCE, eventually, output_of, until};

pub fn a_host_is_listed_and_joined_with_its_key_pinned(store: Store) {
    let fleet = Fleet::start(store, &[]);
    let mut listing = named("Friday frags");
    listing.join_url = Some("https://example.com/play".into());
    listing.properties.insert("mode".into(), "duel".into());
    let hosted = Hosted::start(fleet.host_config(), &listing);
    let code = hosted.code();
    let entry = eventually("the check has passed", || {
        fleet.last().entry(code).filter(|entry| entry["is_direct"] == true)
    });
    let expected = json!({
        "code": code.to_string(), "address": hosted.local.to_string(), "is_direct": true,
        "key": hosted.key.to_string(), "game": "Echo", "version": 3, "oldest_version": 3,
        "name": "Friday frags", "map": "foundry", "players": 0, "max_players": 8,
        "join_url": "https://example.com/play", "properties": { "mode": "duel" },
    });
    assert_eq!(entry, expected);

    let [server] = &browse(&fleet.for_players(), Filter::default()).unwrap()[..] else { panic!() };
    assert_eq!((server.code, server.address, &server.listing), (code, hosted.local, &listing));
    let player = Player::join(&fleet.for_players(), server.code).unwrap();
    assert_eq!((player.route.path(), player.route.server_key()), (Path::Public, Some(hosted.key)));
    assert_eq!(fleet.last().metric("introductions_total"), 1);
    drop(player);
    until("only the host has a session", || {
        fleet.instances.iter().map(|it| it.metric("sessions")).sum::<u64>() == 1
    });
}

pub fn an_unlisted_game_is_joined_by_its_code_alone(store: Store) {
    let fleet = Fleet::start(store, &[]);
    let hosted = Hosted::start(fleet.host_config().listed(false), &named("private"));
    let code = hosted.code();
    until("the master knows it", || fleet.last().metric("servers") == 1);
    assert_eq!(fleet.last().page(""), json!({ "servers": [], "next": null }));
    assert_eq!(browse(&fleet.for_players(), Filter::default()).unwrap(), []);
    Player::join(&fleet.for_players(), code.to_string().to_lowercase().parse().unwrap()).unwrap();

    let typed = code.to_string().to_lowercase().replace('-', "+");
    assert_eq!(fleet.last().names(&format!("code={typed}&game=Echo")), ["private"]);
    for query in [&format!("code={code}&game=Other"), "code=00000-00000"] {
        assert_eq!(fleet.last().page(query), json!({ "servers": [], "next": null }));
    }

    let guess = Player::join(&fleet.for_players(), "00000-00000".parse().unwrap());
    assert!(matches!(guess, Err(JoinError::Master(MasterError::UnknownCode))));
}

pub fn filters_and_pages_agree_over_http_and_a_session(store: Store) {
    let fleet = Fleet::start(store, &[]);
    // One more than a page of the session's protocol holds.
    let start = |number: u32| {
        let mut listing = named(&format!("{number:02}"));
        listing.players = number.min(9);
        listing.map = if number < 2 { "two words".into() } else { listing.map };
        Hosted::start(fleet.host_config(), &listing)
    };
    let hosts: Vec<_> = (0..51).map(start).collect();
    until("all are listed", || fleet.last().metric("servers") == 51);

    let all = Filter::default;
    for (query, filter, count) in [
        ("", all(), 51),
        ("game=echo&version=3", all().protocol::<Echo>(), 51),
        ("game=Other", all().game("Other"), 0),
        ("version=2", all().version(2), 0),
        ("version=4", all().version(4), 0),
        ("map=two+words", all().map("two words"), 2),
        ("free=1", all().free(1), 8),
        ("free=8&map=two%20words", all().free(8).map("two words"), 1),
        ("limit=7", all().limit(7), 7),
    ] {
        let browsed = browse(&fleet.for_players(), filter).unwrap();
        let mut names: Vec<_> = browsed.into_iter().map(|server| server.listing.name).collect();
        names.sort();
        assert_eq!((names.len(), names), (count, fleet.last().names(query)), "{query}");
    }

    for (query, count) in [("version=4&oldest_version=3", 51), ("version=5&oldest_version=4", 0)] {
        assert_eq!(fleet.last().names(query).len(), count, "{query}");
    }

    let (mut codes, mut query) = (Vec::new(), Some("limit=17".to_owned()));
    while let Some(page) = query.map(|query| fleet.last().page(&query)) {
        let servers = page["servers"].as_array().unwrap();
        assert_eq!(servers.len(), 17);
        codes.extend(servers.iter().map(|it| it["code"].as_str().unwrap().to_owned()));
        query = page["next"].as_str().map(|next| format!("limit=17&after={next}"));
    }
    let mut expected: Vec<_> = hosts.iter().map(|host| host.code().to_string()).collect();
    expected.sort();
    assert_eq!(codes, expected);
}

pub fn a_listing_follows_its_host_to_the_end(store: Store) {
    // No timeout can be what ends these listings.
    let fleet = Fleet::start(store, &["--timeout", "600"]);
    let (stopping, dropped) = (fleet.host("stopping"), fleet.host("dropped"));
    let mut player = Player::join(&fleet.for_players(), stopping.code()).unwrap();

    stopping.host.update(&named("renamed")).unwrap();
    let error = stopping.host.update(&named(&"x".repeat(65))).unwrap_err();
    assert!(error.to_string().contains("name"), "{error}");
    until("the name has changed", || fleet.last().names("") == ["dropped", "renamed"]);

    stopping.host.stop();
    drop(dropped);
    until("both have gone", || fleet.last().metric("servers") == 0);
    assert_eq!(stopping.host.status(), HostStatus::Stopped);
    player.echo("still playing");
}

pub fn valves_query_lists_and_filters(store: Store) {
    let fleet = Fleet::start(store, &["--valve", "127.0.0.1:0"]);
    let mut full = named("full");
    (full.players, full.map) = (8, "pillars".into());
    let hosts = [named("empty"), full].map(|listing| Hosted::start(fleet.host_config(), &listing));
    let _unlisted = Hosted::start(fleet.host_config().listed(false), &named("private"));
    hosts.iter().for_each(|hosted| wait_until_direct(&fleet, hosted));
    let [empty, full] = [0, 1].map(|index| hosts[index].local);

    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.connect(fleet.last().valve.unwrap()).unwrap();
    let (low, high, start) = (empty.min(full), empty.max(full), "0.0.0.0:0".parse().unwrap());
    for (after, filter, expected) in [
        (start, r"\gamedir\echo", &[low, high][..]),
        (low, "", &[high]),
        (start, r"\gamedir\cstrike", &[]),
        (start, r"\secure\1\full\1", &[empty]),
        (start, r"\empty\1", &[full]),
        (start, r"\map\pillars", &[full]),
    ] {
        socket.send(&[b"1\xFF", format!("{after}\0{filter}\0").as_bytes()].concat()).unwrap();
        let mut reply = [0; 1500];
        let len = socket.recv(&mut reply).unwrap();
        let (addresses, _) = reply[..len].strip_prefix(b"\xFF\xFF\xFF\xFFf\n").unwrap().as_chunks();
        let read = |&[a, b, c, d, port @ ..]: &[u8; 6]| ([a, b, c, d], u16::from_be_bytes(port));
        let addresses: Vec<SocketAddr> = addresses.iter().map(|it| read(it).into()).collect();
        assert_eq!(addresses, [expected, &[start]].concat(), "{filter}");
    }
}

fn wait_until_direct(fleet: &Fleet, hosted: &Hosted) {
    until("it is checked", || {
        fleet.last().entry(hosted.code()).is_some_and(|it| it["is_direct"] == true)
    });
}

#[test]
#[ignore = "needs quakestat and valkey-server"]
fn quakestat_reads_the_list_and_queries_its_servers() {
    for store in [Store::Memory, Store::Valkey] {
        let fleet = Fleet::start(store, &["--valve", "127.0.0.1:0"]);
        let hosts = [fleet.host("Friday frags"), fleet.host("Second server")];
        hosts.iter().for_each(|hosted| wait_until_direct(&fleet, hosted));
        // Its own entry for Steam's master expects servers of an older protocol.
        let types = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&types, "gametype OURS new extend STM\nmaster for gametype = A2S\nend\n")
            .unwrap();
        let mut command = Command::new("quakestat");
        command.arg("-cfg").arg(types.path()).args(["-raw", "|", "-ours"]);
        let text = output_of(command.arg(fleet.last().valve.unwrap().to_string()));
        for (hosted, name) in hosts.iter().zip(["Friday frags", "Second server"]) {
            assert!(text.contains(&format!("A2S|{}|{name}|", hosted.local)), "{text}");
        }
    }
}

#[test]
fn a_master_is_found_by_name_and_past_a_dead_instance() {
    let master = Master::start(&[]);
    let dead = UdpSocket::bind("127.0.0.1:0").unwrap();
    let both = format!("{}, localhost:{}", dead.local_addr().unwrap(), master.udp.port());
    let hosted = Hosted::start(HostConfig::new(both.parse().unwrap()), &named("found"));
    Player::join(&both.parse().unwrap(), hosted.code()).unwrap();
}

#[test]
fn mistakes_of_a_game_are_named() {
    for text in ["", "master.example.com", "http://example.com:80", "a:1,", ":1", "a:65536"] {
        let error = text.parse::<sendtable_online::MasterAddress>().unwrap_err();
        assert!(error.to_string().contains("is not a host and a port"), "{error}");
    }
    let server = Server::<Echo>::new(ServerConfig::default()).unwrap();
    let config = HostConfig::new("127.0.0.1:9".parse().unwrap());
    let mut crowded = named("crowded");
    crowded.properties.extend((0..9).map(|key| (key.to_string(), String::new())));
    let mut scripted = named("scripted");
    scripted.join_url = Some("javascript:alert(1)".into());
    for (config, listing, cause) in [
        (config.clone(), scripted, "`join_url` must be an http(s)://"),
        (config.clone(), crowded, "properties"),
        (config.token("x".repeat(257)), named(""), "token"),
    ] {
        let error = Host::start(Udp::bind("127.0.0.1:0").unwrap(), &server, config, &listing);
        assert!(error.unwrap_err().to_string().contains(cause));
    }
    let other_family = Hosted::start(HostConfig::new("[::1]:9".parse().unwrap()), &named(""));
    assert!(matches!(other_family.failure(), MasterError::Lookup(_)));
}
