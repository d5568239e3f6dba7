//! Certificates: rotating, replacing and reading them, and `wss://`.

use sendtable::{CarrierKind, DisconnectReason, Redirect, ServerCertificate, Tcp};

use super::*;
use crate::support::protocols::world::Crate;
use crate::transport::loopback::listen;

fn certificate(issued: &Issued) -> ServerCertificate {
    ServerCertificate::from_pem(&issued.chain, &issued.key).unwrap()
}

#[test]
fn hashes_outlast_one_rotation_and_sessions_outlast_all() {
    let mut site = Site::new(bind());
    let (handle, address) = (site.host.certificate(), site.host.local_addr());
    let old = std::thread::spawn(move || handle.hashes()).join().unwrap();
    let first = site.join(Browser::new(address, Trust::Hashes(old.clone())));
    site.host.certificate().rotate().unwrap();
    site.join(Browser::new(address, Trust::Hashes(old.clone())));
    site.host.certificate().rotate().unwrap();
    let (said, _) = site.turn_away(Browser::new(address, Trust::Hashes(old)));
    assert!(said.contains("certificate"), "{said}");
    site.join(browser(&site.host));
    assert!(site.server.is_connected(first) && site.server.peer_count() == 3);
}

#[test]
fn an_authoritys_certificate_can_be_replaced_while_it_runs() {
    let (old, new) = (issue("127.0.0.1"), issue("127.0.0.1"));
    let handle = certificate(&old);
    let mut site = Site::new(WebTransport::bind_with_certificate("127.0.0.1:0", &handle).unwrap());
    let address = site.host.local_addr();
    assert!(handle.hashes().is_empty());
    handle.replace(&new.chain, &old.key).unwrap_err();
    let first = site.join(Browser::new(address, Trust::Authority(&old.authority)));
    handle.replace(&new.chain, &new.key).unwrap();
    site.turn_away(Browser::new(address, Trust::Authority(&old.authority)));
    site.join(Browser::new(address, Trust::Authority(&new.authority)));
    assert!(site.server.is_connected(first));
}

#[test]
fn pem_is_read_as_people_save_it_and_a_mistake_is_named() {
    let (Issued { chain, key, authority }, other) = (issue("a"), issue("a"));
    let from_windows =
        |text: &str| format!("\u{FEFF}{}", text.replace('\r', "").replace('\n', "\r\n"));
    ServerCertificate::from_pem(from_windows(&chain), from_windows(&key)).unwrap();
    let both = format!("{key}\nsubject=a\n{chain}{authority}");
    ServerCertificate::from_pem(&both, &both).unwrap();

    let garbled = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (chain, key, cause) in [
        (&key[..], &chain[..], "no certificate"),
        ("cert.pem", &key, "no certificate"),
        (&chain, &key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "unencrypted"),
        (&chain, &key[..80], "not valid PEM"),
        (&chain[..80], &key, "not valid PEM"),
        (&chain, &other.key, "does not belong"),
        (&format!("{authority}{chain}"), &key, "first certificate"),
        (garbled, &key, "unusable"),
    ] {
        let error = ServerCertificate::from_pem(chain, key).unwrap_err();
        assert!(error.to_string().contains(cause), "{cause}: {error}");
    }
    assert!(Tcp::dialer().trusting(garbled).unwrap_err().to_string().contains("unusable"));
}

#[test]
fn one_port_serves_wss_and_ws_and_tcp() {
    let (issued, (tcp, address)) = (issue("127.0.0.1"), listen());
    let mut site = Site::new(tcp.with_tls(&certificate(&issued)));
    let [mut secure, mut plain, mut native] = [(); 3].map(|()| new_client());
    let home = Tcp::connect_websocket(&wss(address), &mut secure).unwrap();
    let peer = site.join_with(secure, home.trusting(&issued.authority).unwrap());
    assert_eq!(site.server.peer_address(peer).unwrap().carrier(), CarrierKind::WebSocket);
    let home = Tcp::connect_websocket(&format!("ws://{address}"), &mut plain).unwrap();
    site.join_with(plain, home);
    let home = Tcp::connect(address, &mut native).unwrap();
    site.join_with(native, home);

    let mut rng = fastrand::Rng::with_seed(1);
    let mut made = || Crate { weight: 1, noise: std::array::from_fn(|_| rng.u64(..)) };
    let crates: Vec<_> = (0..1000).map(|_| site.server.spawn(made()).unwrap()).collect();
    site.run_until(|site| site.players.iter().all(|it| it.0.entities::<Crate>().len() == 1000));
    assert!(crates.iter().all(|&id| site.players[0].0.get(id) == site.server.get(id)));
}

#[test]
fn a_client_sends_nothing_to_a_server_that_it_cannot_verify() {
    let (ours, misnamed) = (issue("127.0.0.1"), issue("game.example"));
    // Mozilla's list, another authority, another name, and no TLS at all.
    for (served, trusted) in [
        (Some(&ours), None),
        (Some(&ours), Some(&misnamed)),
        (Some(&misnamed), Some(&misnamed)),
        (None, Some(&ours)),
    ] {
        let ((mut tcp, address), mut client) = (listen(), new_client());
        let mut home = Tcp::connect_websocket(&wss(address), &mut client).unwrap();
        if let Some(issued) = served {
            tcp = tcp.with_tls(&certificate(issued));
        }
        if let Some(issued) = trusted {
            home = home.trusting(&issued.authority).unwrap();
        }
        let (mut site, closed) = (Site::new(tcp), DisconnectReason::CarrierClosed);
        site.run_until(|site| {
            pump(&mut home, &mut client, site.clock.tick());
            client_events(&mut client).contains(&ClientEvent::Disconnected(closed.clone()))
        });
        assert_eq!(site.server.endpoint_stats().received_bytes, 0);
        assert!(site.host.stats().tls_errors > 0);
        assert_eq!(home.stats().tls_errors > 0, served.is_some());
    }
}

#[test]
fn a_websocket_client_takes_a_redirects_url_unless_it_is_a_proxys() {
    for is_proxys in [false, true] {
        let (issued, (first, from), (second, to)) = (issue("game.example"), listen(), listen());
        let (mut site, mut client) = (Site::new(first), new_client());
        let home = Tcp::connect_websocket(&format!("ws://{from}"), &mut client).unwrap();
        let peer = site.join_with(client, home.trusting(&issued.authority).unwrap());
        // The name is never resolved: it is for TLS and the `Host` header.
        let url = format!("wss://game.example:{}/", to.port() - u16::from(is_proxys));
        let redirect = Redirect::to(Address::websocket(to)).with_url(url).unwrap();
        site.server.redirect(peer, &redirect);

        // A second certificate shows whether the client tries TLS: it would refuse that one.
        let handle = certificate(&issue("game.example"));
        let (mut second, mut server) = (second.with_tls(&handle), new_server());
        site.run_until(|site| {
            pump(&mut second, &mut server, site.clock.tick());
            client_events(&mut site.players[0].0);
            server_events(&mut server);
            if second.stats().tls_errors > 0 {
                handle.replace(&issued.chain, &issued.key).unwrap();
            }
            server.peer_count() == 1
        });
        assert_eq!(second.stats().tls_errors > 0, !is_proxys);
    }
}
