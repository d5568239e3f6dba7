//! Links that stay as they are.

use super::*;

#[test]
fn entities_beyond_a_slow_link_neither_overflow_it_nor_delay_messages() {
    for (kbit, round_trip_ms, queue_ms) in [(80, 40, 150), (150, 120, 1500), (400, 250, 400)] {
        let schedule = Schedule::new(narrow(kbit, round_trip_ms, queue_ms));
        let outcome = assert_fills_without_delay(schedule, kbit, Load::beyond(kbit), 10..40);
        assert!(outcome.overflow < 0.02, "{kbit} kbit/s: {outcome:?}");
    }
}

#[test]
fn a_load_fills_a_link_with_jitter_or_loss_and_adds_little_delay() {
    for (kbit, round_trip_ms, queue_ms) in [(500, 30, 1000), (3000, 90, 30), (1500, 200, 300)] {
        let clean = narrow(kbit, round_trip_ms, queue_ms);
        for conditions in [clean, clean.jitter(ms(12)), clean.loss(0.07)] {
            for load in [Load::beyond(kbit), Load::Download] {
                assert_fills_without_delay(Schedule::new(conditions), kbit, load, 10..30);
            }
        }
    }
}

#[test]
fn jitter_leaves_a_download_most_of_a_fast_link_on_every_seed() {
    let schedule = Schedule::new(narrow(16_000, 80, 150).jitter(ms(20)));
    for seed in 1..=4 {
        let outcome = play(seed, both_ways(schedule.clone()), Load::Download, 8..16);
        assert!(outcome.download_kbit > 10_000, "seed {seed}: {outcome:?}");
    }
}

#[test]
fn heavy_random_loss_keeps_entities_fresh_and_a_download_going() {
    for (round_trip_ms, loss) in [(250, 0.25), (500, 0.35), (80, 0.5)] {
        let links = both_ways(Schedule::new(narrow(8000, round_trip_ms, 200).loss(loss)));
        let outcome = play(1, links.clone(), Load::Units(100), 20..40);
        assert!(outcome.age_ms < round_trip_ms / 2 + 300, "{loss}: {outcome:?}");
        let outcome = play(1, links, Load::Download, 20..40);
        assert!(outcome.download_kbit > 800, "{loss}: {outcome:?}");
    }
}
