//! What a host or a player cannot make the master do.

use std::net::{SocketAddr, UdpSocket};

use sendtable::{Codec, DisconnectReason, SecretKey, Udp};
use sendtable_online::MasterError;
use sendtable_online::host::{HostConfig, HostStatus};
use sendtable_online::join::{Filter, JoinError};

use crate::fleet::{Fleet, Store};
use crate::support::game::{Hosted, Player, browse, named};
use crate::support::master::{Files, Master};
use crate::support::rogue::wire::{self, FromServer, List, Probing, Refusal, Refused};
use crate::support::rogue::{Rogue, count_datagrams};
use crate::support::{eventually, until};

pub fn text_from_hosts_stays_text(store: Store) {
    let fleet = Fleet::start(store, &[]);
    let mut listing = named("\x1b[2J\r\n\u{9b}\u{202E}é\"},{\\ <script>");
    listing.properties.insert("a\0".into(), "\u{2028}".into());
    let hosted = Hosted::start(fleet.host_config(), &listing);
    let entry = eventually("it is listed", || fleet.last().entry(hosted.code()));
    let plain = "?[2J????é\"},{\\ <script>";
    assert_eq!((&entry["name"], &entry["properties"]["a?"]), (&plain.into(), &"?".into()));
    assert_eq!(browse(&fleet.for_players(), Filter::default()).unwrap()[0].listing.name, plain);
    let head = fleet.last().get("/servers").head;
    assert!(head.contains("content-type: application/json") && head.contains("nosniff"), "{head}");
}

pub fn registration_can_need_a_token(store: Store) {
    let files = Files::new();
    let fleet = Fleet::start(
        store,
        &["--tokens-file", &files.write("tokens", "first\n\nsecond\n#revoked")],
    );
    for token in ["", "third", "#revoked"] {
        let hosted = Hosted::start(fleet.host_config().token(token), &named("refused"));
        assert_eq!(hosted.failure(), MasterError::Token);
    }
    let start = |token| Hosted::start(fleet.host_config().token(token), &named("admitted"));
    let hosts = ["first", "\u{FEFF}second\r\n"].map(start);
    until("both are listed", || fleet.last().names("") == ["admitted"; 2]);
    Player::join(&fleet.for_players(), hosts[0].code()).unwrap();
}

pub fn an_address_and_the_list_have_limits(store: Store) {
    for (flag, error) in
        [("--max-per-address", MasterError::AddressFull), ("--max-servers", MasterError::Full)]
    {
        let fleet = Fleet::start(store, &[flag, "2"]);
        let (first, _second) = (fleet.host("first"), fleet.host("second"));
        // Another instance is no way round.
        let third = Hosted::start(HostConfig::new(fleet.for_players()), &named("third"));
        assert_eq!(third.failure(), error);
        drop(first);
        until("it has the free place", || fleet.last().names("") == ["second", "third"]);
    }
}

pub fn nobody_lists_an_address_of_another(store: Store) {
    let fleet = Fleet::start(store, &[]);
    // An honest host passes on the checks that it gets, but in its own session.
    let (honest, bystander) = (fleet.host("honest"), UdpSocket::bind("127.0.0.1:0").unwrap());
    let claim = |address| Hosted::claiming(fleet.host_config(), address);
    let liars = [honest.local, bystander.local_addr().unwrap()].map(claim);
    until("the liars are listed", || fleet.last().metric("servers") == 3);
    assert!((1..=4).contains(&count_datagrams(&bystander)));
    for liar in &liars {
        let entry = fleet.last().entry(liar.code()).unwrap();
        assert_eq!(entry["address"], liar.local.to_string());
        assert_eq!(entry["is_direct"], false);
    }
}

pub fn nobody_has_a_host_knock_at_a_false_relay(store: Store) {
    let files = Files::new();
    let secret = files.write("secret", "test");
    let fleet = Fleet::start(store, &["--turn", "127.0.0.2:3478", "--turn-secret-file", &secret]);
    let (hosted, bystander) = (fleet.host("host"), UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut rogue = Rogue::connect(fleet.last().udp);
    rogue.join(hosted.code(), bystander.local_addr().ok());
    let answer = rogue.ask(&Probing { relayed: bystander.local_addr().ok() });
    assert_eq!(answer, Ok(FromServer::Refused(Refused { reason: Refusal::UnknownRelay })));
    assert_eq!(count_datagrams(&bystander), 0);
}

/// Only Linux has all of 127.0.0.0/8 on its loopback interface.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a second loopback address")]
fn a_forwarded_address_is_listed_and_a_strangers_gets_few_probes_however_many_claim_it() {
    let fleet = Fleet::start(Store::Memory, &[]);
    // More than the budget for one address, which a check that passes does not use up.
    let pod = |_| Hosted::on(Udp::bind("0.0.0.0:0").unwrap(), fleet.host_config(), &named("pod"));
    for hosted in [0, 1, 2].map(pod) {
        let (code, public) = (hosted.code(), ([127, 0, 0, 2], hosted.local.port()).into());
        hosted.host.set_public_address(public);
        until("it is listed there", || {
            fleet.last().entry(code).is_some_and(|entry| entry["address"] == public.to_string())
        });
    }

    let bystander = UdpSocket::bind("127.0.0.3:0").unwrap();
    let claim = |_| Hosted::claiming(fleet.host_config(), bystander.local_addr().unwrap());
    let liars: Vec<_> = (0..10).map(claim).collect();
    liars.iter().for_each(|liar| _ = liar.code());
    assert!((1..=8).contains(&count_datagrams(&bystander)));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a second loopback address")]
fn the_pods_of_one_node_may_all_claim_its_address_at_once() {
    let fleet = Fleet::start(Store::Memory, &[]);
    let pod = |_| Hosted::on(Udp::bind("0.0.0.0:0").unwrap(), fleet.host_config(), &named("pod"));
    let pods = [(); 6].map(pod);
    let public = |pod: &Hosted| SocketAddr::from(([127, 0, 0, 2], pod.local.port()));
    pods.iter().for_each(|pod| pod.host.set_public_address(public(pod)));
    for pod in &pods {
        until("it is listed there", || is_registered_at(pod, public(pod)));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a second loopback address")]
fn false_checks_do_not_stop_a_later_one() {
    let fleet = Fleet::start(Store::Memory, &[]);
    let pod = Hosted::on(Udp::bind("0.0.0.0:0").unwrap(), fleet.host_config(), &named("pod"));
    let [own, public] = [1, 2].map(|last| SocketAddr::from(([127, 0, 0, last], pod.local.port())));
    until("it is checked", || is_registered_at(&pod, own));
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    for token in 0..40 {
        stranger.send_to(&[&b"\xFESTP\x03"[..], &[token; 16]].concat(), own).unwrap();
    }
    // The host has read them once it has answered a player.
    Player::join(&fleet.for_players(), pod.code()).unwrap();
    pod.host.set_public_address(public);
    until("it is listed there", || is_registered_at(&pod, public));
}

fn is_registered_at(hosted: &Hosted, expected: SocketAddr) -> bool {
    let status = hosted.host.status();
    matches!(status, HostStatus::Registered { address, is_direct: true, .. } if address == expected)
}

#[test]
fn the_largest_listings_come_in_small_pages() {
    let master = Master::start(&[]);
    let mut listing = named(&"n".repeat(64));
    listing.properties.extend((0..8).map(|key| (format!("{key:32}"), "v".repeat(200))));
    let start = |_| Hosted::start(HostConfig::new(master.address()), &listing);
    let hosts: Vec<_> = (0..20).map(start).collect();
    until("all are listed", || master.metric("servers") == 20);
    assert_eq!(browse(&master.address(), Filter::default()).unwrap().len(), hosts.len());

    let filter = wire::Filter::ANY;
    let page = Rogue::connect(master.udp).ask(&List { filter, after: None }).unwrap();
    let mut bytes = Vec::new();
    page.encode(&mut bytes).unwrap();
    assert!(bytes.len() <= 16 << 10, "{} bytes", bytes.len());
}

#[test]
fn a_master_with_another_key_than_the_pinned_one_is_told_nothing() {
    let master = Master::start(&[]);
    let pinned = master.address().with_key(SecretKey::from_bytes([1; 32]).public_key());
    let failure = Hosted::start(HostConfig::new(pinned), &named("careful")).failure();
    assert!(matches!(failure, MasterError::Disconnected(DisconnectReason::WrongServerKey(_))));
    assert_eq!(master.metric("registrations_total"), 0);
}

#[test]
fn codes_cannot_be_guessed_quickly_and_sessions_are_few_and_orderly() {
    let master = Master::start(&["--max-requests", "1", "--max-per-address", "1"]);
    let guess = || Player::join(&master.address(), "00000-00000".parse().unwrap()).err().unwrap();
    until("a guess is too fast", || matches!(guess(), JoinError::Master(MasterError::TooFast)));

    let ending = Rogue::connect(master.udp).ask(&Probing { relayed: None }).unwrap_err();
    assert!(ending.contains("out of turn"), "{ending}");

    let master = Master::start(&["--max-per-address", "1"]);
    let filter = wire::Filter::ANY;
    let list = List { filter, after: None };
    let mut visitors: Vec<_> = (0..40).map(|_| Rogue::connect(master.udp)).collect();
    let answers = std::thread::scope(|scope| {
        let asking = visitors.iter_mut().map(|visitor| scope.spawn(|| visitor.ask(&list)));
        asking.collect::<Vec<_>>().into_iter().map(|it| it.join().unwrap()).collect::<Vec<_>>()
    });
    let refusals: Vec<_> = answers.into_iter().filter_map(Result::err).collect();
    assert_eq!(refusals.len(), 40 - 33);
    assert!(refusals[0].contains("too many sessions from this address"), "{refusals:?}");
}

#[test]
fn valves_query_gives_one_address_few_replies() {
    let master = Master::start(&["--valve", "127.0.0.1:0"]);
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for request in
        [&b""[..], b"1", b"1\xFFnonsense\0\0"].into_iter().chain([&b"1\xFF0.0.0.0:0\0\0"[..]; 50])
    {
        socket.send_to(request, master.valve.unwrap()).unwrap();
    }
    until("all are handled", || {
        master.metric("limited_total") + master.metric("valve_replies_total") == 50
    });
    assert!((10..15).contains(&count_datagrams(&socket)));
}

#[test]
fn a_join_url_that_is_no_web_address_is_not_passed_on() {
    let master = Master::start(&[]);
    for url in ["javascript:alert(1)", "https://example.com/\x1b[2J", "//example.com"] {
        let details = wire::Details {
            game: "Echo".into(),
            version: 1,
            oldest_version: 1,
            key: None,
            name: String::new(),
            map: String::new(),
            players: 0,
            max_players: 0,
            join_url: Some(url.into()),
            properties: Default::default(),
        };
        let (secret, token) = ([url.len() as u8; 32], String::new());
        let (epoch, public_address, is_listed) = (1, None, true);
        let register = wire::Register { secret, epoch, token, public_address, is_listed, details };
        Rogue::connect(master.udp).ask(&register).unwrap();
    }
    let page = master.page("");
    let urls = page["servers"].as_array().unwrap().iter().map(|server| &server["join_url"]);
    assert_eq!(urls.collect::<Vec<_>>(), [&serde_json::Value::Null; 3]);
}
