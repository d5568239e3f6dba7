//! Data packets that leave the connection id out, and those with long numbers.

use sendtable::__tools::PacketFormat;
use sendtable::sim::Verdict;
use sendtable::{ClientConfig, ClientEvent, ConnectionId, DisconnectReason, ServerConfig};

use crate::support::protocols::probe::{Ordered, Unreliable};
use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

#[test]
fn only_data_toward_new_clients_loses_its_id_and_statistics_count_what_was_sent() {
    for (encryption, format) in
        BOTH_MODES.into_iter().flat_map(|it| PacketFormat::ALL.map(|format| (it, format)))
    {
        let mut game = game(ServerConfig::default().encryption(encryption).short_headers(true));
        let recording = Recording::start(&mut game.network);
        let (_, peer) = game.join(
            ClientConfig::default().encryption(encryption).newest_packet_format(format),
            link(25),
        );
        assert_talks(&mut game, 0, peer);
        let home = game.network.address(game.client_node(0));
        let (down, up): (Vec<_>, Vec<_>) =
            recording.datagrams().into_iter().partition(|it| it.to == home);
        let has_id = |datagrams: &[sendtable::sim::Datagram]| {
            ConnectionId::of_datagram(&datagrams.last().unwrap().bytes).is_some()
        };
        assert_eq!([has_id(&up), has_id(&down)], [true, format == PacketFormat::V1]);
        let counted = [
            game.server.stats(peer).unwrap().sent.bytes,
            game.clients[0].stats().unwrap().sent.bytes,
        ];
        assert_eq!(
            counted,
            [down, up].map(|all| all.iter().map(|it| it.bytes.len() as u64).sum::<u64>())
        );
    }
}

#[test]
fn a_client_tells_its_old_session_from_its_new_one() {
    let mut game = game(ServerConfig::default().short_headers(true));
    let (_, old) = game.join(ClientConfig::default(), link(25));
    (0..3000).for_each(|number| game.server.send(old, &Ordered { number }).unwrap());
    game.tick();
    let server = game.network.address(game.server_node());
    game.clients[0].connect(server);
    let new = let_in(&mut game)[0];
    assert_eq!(
        client_events(&mut game.clients[0]),
        [ClientEvent::Disconnected(DisconnectReason::Local), ClientEvent::Connected]
    );
    assert_talks(&mut game, 0, new);
}

#[test]
fn a_copy_that_is_a_whole_cycle_of_short_numbers_late_is_not_taken_for_a_new_packet() {
    for encryption in BOTH_MODES {
        let (mut game, peer) = pair(encryption);
        let recording = Recording::start(&mut game.network);
        let (mut first, mut heard) = (Vec::new(), 0);
        for number in 0..17_000 {
            game.server.send(peer, &Unreliable { number }).unwrap();
            game.exchange(MS * 2);
            heard += client_events(&mut game.clients[0]).len();
            if number == 100 {
                first = recording.datagrams();
                game.network.set_tap(|_| Verdict::Pass);
            } else if number % 500 == 0 {
                first.iter().for_each(|it| game.network.inject(it));
            }
        }
        game.run_for(SECOND);
        assert_eq!(heard + client_events(&mut game.clients[0]).len(), 17_000);
        assert_eq!(server_events(&mut game.server), []);
    }
}
