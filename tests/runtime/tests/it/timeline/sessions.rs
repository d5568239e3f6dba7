//! What outlives a level or a session, and what must not.

use sendtable::__tools::PacketFormat;
use sendtable::EntityChange;

use super::*;

#[test]
fn the_end_of_a_session_despawns_everything_before_it_is_reported() {
    for (ending, config) in (0..6).zip([ClientConfig::default(), on_display()].into_iter().cycle())
    {
        let mut rig = Rig::new(config, link(40));
        let (ids, peer) = ([0; 3].map(|_| rig.server().spawn(mover(0.0)).unwrap()), rig.peer);
        rig.watch(ids[0], SECOND);
        assert!(rig.client().is_synced());
        let address = rig.game.network.address(rig.game.server_node());
        match ending / 2 {
            0 => rig.server().disconnect(peer, "kicked"),
            1 => rig.set_link(link(40).loss(1.0)),
            _ => {
                rig.set_link(link(40).loss(1.0));
                rig.client().connect(address);
            }
        }
        let mut events = Vec::new();
        rig.run(25 * SECOND, |_, _| {}, |client, _| events.extend(client_events(client)));
        let before = events.iter().take_while(|event| !matches!(event, Event::Disconnected(_)));
        let despawned = before.filter_map(|event| match event {
            Event::Entity(event) => match event.of::<Mover>()? {
                EntityChange::Despawned { id, .. } => Some(id),
                _ => None,
            },
            _ => None,
        });
        assert!(despawned.eq(ids), "{events:?}");
        assert!(rig.client().ids::<Mover>().is_empty() && !rig.client().is_synced());
    }
}

#[test]
fn handles_of_one_server_name_nothing_on_the_next() {
    let mut rig = Rig::new(on_display(), link(20));
    let fill = |server: &mut Server<Stage>, text| {
        let entries =
            (server.intern::<Models>(text).unwrap(), server.intern::<Settings>(text).unwrap());
        (server.spawn(mover(0.0)).unwrap(), entries)
    };
    let (old, (model, setting)) = fill(rig.server(), "old");
    rig.watch(old, SECOND);
    let found = rig.client().find::<Models>("old").unwrap();

    *rig.server() = Server::new(ServerConfig::default().insecure_seed(2)).unwrap();
    let (new, (new_model, _)) = fill(rig.server(), "new");
    let address = rig.game.network.address(rig.game.server_node());
    rig.client().connect(address);
    rig.watch(new, SECOND);
    let client = rig.client();
    assert!(client.contains(new) && client.text(new_model).is_some());
    assert!(!client.contains(old));
    assert_eq!([client.text(model), client.text(found), client.text(setting)], [None, None, None]);
    assert!(!rig.server().contains(old) && rig.server().text(model).is_none());
}

#[test]
fn inputs_of_an_old_level_are_neither_handed_over_nor_replayed() {
    for (seed, format) in (0..6).zip(PacketFormat::ALL.into_iter().cycle()) {
        let link = if format == PacketFormat::V1 { link(40) } else { link(40).loss(0.3) };
        let mut rig = Rig::with(
            seed,
            ServerConfig::default(),
            on_display().newest_packet_format(format),
            link,
            60,
        );
        let mut handed_over = [0; 3];
        for level in 0..3 {
            let (id, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
            rig.server().set_owner(id, peer).unwrap();
            rig.run(
                3 * SECOND,
                |server, peer| {
                    while let Some(next) = server.poll_input::<Push>(peer) {
                        assert_eq!(next.input.mark, level, "seed {seed}");
                        handed_over[level as usize] += 1;
                    }
                },
                |client, frame| {
                    let mark = client.level().map_or(99, |level| level.number as u32);
                    for _ in 0..frame.ticks_due {
                        client.send_input(&Push { mark }).unwrap();
                    }
                    client.predict(id, |_, input: &Push| assert_eq!(input.mark, level));
                },
            );
            rig.server().change_level("next").unwrap();
        }
        assert!(handed_over.iter().all(|&count| count > 120), "{handed_over:?}");
    }
}
