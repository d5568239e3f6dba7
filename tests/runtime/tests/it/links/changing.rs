//! Links whose rate or route changes after ten seconds.

use super::*;

fn change(before: Conditions, after: Conditions) -> Schedule {
    Schedule::new(before).after(seconds(10), after)
}

#[test]
fn a_fall_or_rise_in_rate_is_followed_within_five_seconds() {
    for (from, to, round_trip_ms) in [(1500, 150, 50), (900, 90, 150), (300, 2500, 80)] {
        for queue_ms in [100, 1500] {
            let [before, after] = [from, to].map(|kbit| narrow(kbit, round_trip_ms, queue_ms));
            for load in [Load::beyond(from.max(to)), Load::Download] {
                // In a queue of under two packets, the loss depends on the moment of the change.
                let moments: u64 = if to * queue_ms < 2 * 1200 * 8 { 3 } else { 1 };
                let overflow = |moment: u64| {
                    let schedule = Schedule::new(before).after(ms(10_000 + 150 * moment), after);
                    assert_fills_without_delay(schedule, to, load, 15..45).overflow
                };
                let mean = (0..moments).map(overflow).sum::<f64>() / moments as f64;
                assert!(mean < 0.05, "{from} to {to} kbit/s, {load:?}: {mean}");
            }
        }
    }
}

#[test]
fn a_new_route_is_not_taken_for_a_queue_and_costs_no_input() {
    for (from_ms, to_ms) in [(30, 110), (60, 260), (220, 50)] {
        let [before, after] = [from_ms, to_ms].map(|round_trip| narrow(3000, round_trip, 1200));
        let outcome =
            assert_fills_without_delay(change(before, after), 3000, Load::Download, 15..25);
        assert!(outcome.missed_inputs == 0 && outcome.age_ms < to_ms / 2 + 100, "{outcome:?}");
    }
}

#[test]
fn a_longer_route_has_no_lasting_cost() {
    for (kbit, queue_ms, to_ms) in [(1500, 20, 260), (400, 400, 200), (800, 120, 300)] {
        let [before, after] = [30, to_ms].map(|round_trip| narrow(kbit, round_trip, queue_ms));
        let [started_there, moved] = [Schedule::new(after), change(before, after)]
            .map(|schedule| play(1, both_ways(schedule), Load::Download, 90..150).download_kbit);
        assert!(100 * moved >= 95 * started_there, "{kbit} kbit/s: {moved} of {started_there}");
    }
}

#[test]
fn a_light_game_keeps_its_budget_through_a_spike_of_delay() {
    let (mut game, peer) = pair::<Crowded>(1, link(40));
    let mut budgets = Vec::new();
    for conditions in [link(40), link(110), link(40)] {
        game.network.set_conditions(game.client_node(0), conditions);
        for tick in 0..150 {
            game.server.send(peer, &Ping { tick, score: Entry::NULL }).unwrap();
            game.tick();
        }
        budgets.push(game.server.budget(peer).unwrap().bytes_per_second);
    }
    assert!(budgets[0] > 100_000 && budgets[2] >= budgets[0] / 2, "{budgets:?}");
}
