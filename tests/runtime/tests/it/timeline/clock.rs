//! The client's clock, when the server or the client itself does not keep time.

use sendtable::sim::Link;
use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Relay, RelayConfig};

use super::*;
use crate::support::{far_end, pump_relay};

fn moving(rig: &mut Rig) -> Id<Mover> {
    let id = rig.server().spawn(mover(0.0)).unwrap();
    rig.watch(id, 3 * SECOND);
    id
}

#[test]
fn a_pause_of_a_minute_stops_the_clock_and_leaves_no_trace() {
    let server = ServerConfig::default().tick_rate(20);
    let mut rig = Rig::with(1, server, on_display(), link(30), 240);
    let id = moving(&mut rig);
    rig.is_paused = true;
    let (mut due, mut last) = (0, Frame::default());
    rig.run(
        60 * SECOND,
        |_, _| {},
        |client, frame| {
            send_due(client, frame);
            (due, last) = (due + frame.ticks_due, frame);
        },
    );
    let (ended, now) = (rig.server().tick().0 as f64 - 1.0, rig.game.now());
    assert_eq!((last.display_time, last.is_starved), (ended, false));
    assert_eq!(rig.client().server_time(now), Some(ended));
    assert!(due < 8, "{due} inputs");

    rig.is_paused = false;
    rig.watch(id, ms(300));
    assert_always_moves(&rig.watch(id, 5 * SECOND));
}

#[test]
fn a_still_world_that_stalls_is_smooth_again_within_a_second() {
    let mut rig = Rig::with(1, ServerConfig::default(), on_display(), link(30), 144);
    let id = moving(&mut rig);
    rig.run(3 * SECOND, |_, _| {}, |_, _| {});
    rig.next_tick += 10 * SECOND;
    rig.run(10 * SECOND, |_, _| {}, |_, _| {});
    rig.watch(id, SECOND);
    assert_always_moves(&rig.watch(id, 3 * SECOND));
}

#[test]
fn the_display_of_a_still_world_keeps_time() {
    let mut rig = Rig::new(on_display(), link(30));
    moving(&mut rig);
    let mut times = Vec::new();
    rig.run(3 * SECOND, |_, _| {}, |_, _| {});
    rig.run(10 * SECOND, |_, _| {}, |_, frame| times.push(frame.display_time));
    assert_always_moves(&times);
}

#[test]
fn the_clients_own_hitches_do_not_lengthen_the_delay() {
    let mut rig = Rig::new(on_display(), link(40));
    let id = moving(&mut rig);
    let before = rig.client().state_stats().interpolation_delay;
    for hitch in [300, 100, 700, 300] {
        rig.next_frame += ms(hitch);
        let shown = rig.watch(id, ms(hitch + 200));
        assert_always_moves(&shown);
        let behind = rig.server().get(id).unwrap().x - shown[shown.len() - 1];
        assert!(behind < 6.0, "{behind} ticks after {hitch} ms");
        assert!(rig.client().state_stats().interpolation_delay < before + ms(10));
    }
}

#[test]
fn inputs_follow_a_slow_server() {
    for (rate, jitter) in [(57, 0), (45, 0), (45, 10), (30, 10), (20, 0)] {
        let mut rig = Rig::new(on_display(), link(40).jitter(ms(jitter)));
        let (id, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
        rig.server().set_owner(id, peer).unwrap();
        rig.game.tick_length = SECOND / rate;
        let (mut missed, mut shown) = (0, Vec::new());
        for duration in [3 * SECOND, 20 * SECOND] {
            (missed, _) = (0, shown.clear());
            rig.run(
                duration,
                |server, peer| {
                    while let Some(input) = server.poll_input::<Push>(peer) {
                        missed += input.missed;
                        server.update(id, |it| it.x += 1.0).unwrap();
                    }
                },
                |client, frame| {
                    send_due(client, frame);
                    shown.extend(client.predict(id, |it, _: &Push| it.x += 1.0).map(|it| it.x));
                },
            );
        }
        assert_eq!(missed, 0, "{rate} Hz");
        assert!(shown.is_sorted(), "{rate} Hz");
        let sent = shown[shown.len() - 1] - shown[0];
        assert!((sent - f64::from(20 * rate)).abs() < 5.0, "{sent} inputs at {rate} Hz");
    }
}

#[test]
fn a_clock_that_steps_back_freezes_nothing() {
    for (is_servers, step) in
        [(true, SECOND), (true, 30 * SECOND), (false, SECOND), (false, 30 * SECOND)]
    {
        let mut server = Server::<Stage>::new(ServerConfig::default().insecure_seed(1)).unwrap();
        let mut client = Client::<Stage>::new(on_display().insecure_seed(2)).unwrap();
        let [mut up, mut down] = [1, 2].map(|seed| Link::new(link(30), seed));
        client.connect(far_end());
        let id = server.spawn(mover(0.0)).unwrap();
        let (mut shown, mut buffer) = (Vec::new(), [0; MAX_DATAGRAM_BYTES]);
        for tick in 0..600 {
            let real = Time::ZERO + 100 * SECOND + SECOND * tick / 60;
            let own =
                |has_stepped: bool| if has_stepped && tick >= 300 { real - step } else { real };
            let (servers, clients) = (own(is_servers), own(!is_servers));
            while let Some(mut datagram) = up.receive(real) {
                server.handle_datagram(servers, far_end(), &mut datagram);
            }
            server_events(&mut server);
            server.update(id, |it| it.x += 1.0).unwrap();
            server.end_tick(servers);
            while let Some(transmit) = server.poll_transmit(servers, &mut buffer) {
                down.send(real, &buffer[..transmit.len]);
            }
            while let Some(mut datagram) = down.receive(real) {
                client.handle_datagram(clients, far_end(), &mut datagram);
            }
            client.begin_frame(clients);
            while let Some(transmit) = client.poll_transmit(clients, &mut buffer) {
                up.send(real, &buffer[..transmit.len]);
            }
            client_events(&mut client);
            if tick > 302 {
                shown.push(client.interpolated(id).unwrap().x);
                assert!(client.next_deadline().unwrap() <= clients + SECOND);
            }
        }
        assert_always_moves(&shown);
        assert!(shown[shown.len() - 1] > 594.0);
    }
}

#[test]
fn a_spectator_gets_the_servers_stall_after_the_delay_and_can_join_during_it() {
    let mut game = Match::<Stage>::new(1, ServerConfig::default()).unwrap();
    let mut relay = Relay::new::<Stage>(RelayConfig::default().delay(4 * SECOND)).unwrap();
    let [up, down, early, late] =
        [link(10), link(0), link(10), link(10)].map(|it| game.network.add(it));
    relay.connect(game.network.address(game.server_node()));
    let mut spectators =
        [early, late].map(|node| (node, Client::<Stage>::new(on_display()).unwrap()));
    spectators[0].1.connect(game.network.address(down));
    let id = game.server.spawn(mover(0.0)).unwrap();
    let mut shown = Vec::new();
    for tick in 0..20 * 60 {
        // The server stalls from 8 s to 11 s, and so the spectators from 12 s to 15 s.
        if !(8 * 60..11 * 60).contains(&tick) {
            game.network.receive(game.server_node(), &mut game.server);
            server_events(&mut game.server);
            game.server.update(id, |it| it.x += 1.0).unwrap();
            game.server.end_tick(game.now());
            game.network.send(game.server_node(), &mut game.server);
        }
        for _ in 0..4 {
            pump_relay(&mut game.network, &mut relay, up, down);
            game.network.advance(SECOND / 240);
        }
        if tick == 13 * 60 {
            spectators[1].1.connect(game.network.address(down));
        }
        for (node, spectator) in &mut spectators {
            game.network.receive(*node, spectator);
            spectator.begin_frame(game.now());
            client_events(spectator);
            game.network.send(*node, spectator);
        }
        shown.push(spectators[0].1.interpolated(id).map_or(0.0, |it| it.x));
        assert!(tick != 14 * 60 || spectators[1].1.get(id).is_some_and(|it| it.x == 480.0));
    }
    assert_always_moves(&shown[6 * 60..12 * 60]);
    assert_eq!(shown[13 * 60], shown[15 * 60]);
    assert_always_moves(&shown[16 * 60..]);
    assert!(shown[6 * 60..].windows(2).all(|pair| pair[1] - pair[0] < 2.0));
}
