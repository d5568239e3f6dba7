//! A server's life, with a sidecar that works and with one that does not.

use std::time::Duration;

use sendtable_online::agones::{Agones, Config, Error, Event, GameServer, State};
use serde_json::json;

use crate::mock::{Fault, Sidecar, eventually};

pub const ALL: [fn(&Sidecar); 13] = [
    a_match_from_ready_to_shutdown,
    a_node_with_a_host_name_has_an_ip_address_too,
    health_follows_ticks,
    a_late_sidecar_gets_the_newest_of_everything_in_order,
    a_failing_sidecar_is_reported_and_caught_up,
    a_silent_sidecar_holds_no_tick_up,
    a_ready_whose_answer_was_lost_does_not_undo_an_allocation,
    a_refused_request_holds_no_other_up,
    a_bad_update_is_reported_and_the_watch_goes_on,
    draining_ends_with_the_last_player,
    draining_ends_with_its_timeout,
    a_server_that_agones_ends_drains,
    shutdown_gives_up_with_the_cause,
];

const LONG: Duration = Duration::from_secs(60);

fn config(sidecar: &Sidecar) -> Config {
    Config::new(sidecar.port)
        .health_interval(Duration::from_millis(10))
        .request_timeout(LONG)
        .drain_timeout(LONG)
        .drain_on_sigterm(false)
}

struct Game {
    agones: Agones,
    players: usize,
    allocations: Vec<GameServer>,
    failures: Vec<Error>,
    drains: usize,
}

impl Game {
    fn new(config: Config) -> Self {
        let agones = Agones::start(config).unwrap();
        Self { agones, players: 0, allocations: Vec::new(), failures: Vec::new(), drains: 0 }
    }

    /// One that the sidecar has made ready, and that has heard so.
    fn ready(sidecar: &Sidecar, config: Config) -> Self {
        sidecar.listen();
        let mut game = Self::new(config);
        game.agones.ready();
        game.until(|game| game.state() == Some(State::Ready));
        game
    }

    #[track_caller]
    fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        eventually(|| {
            self.agones.tick(self.players);
            while let Some(event) = self.agones.poll_event() {
                match event {
                    Event::Allocated(game_server) => self.allocations.push(game_server),
                    Event::Failed(error) => self.failures.push(error),
                    Event::Draining => self.drains += 1,
                    other => panic!("{other:?}"),
                }
            }
            holds(self)
        });
    }

    /// Long enough for the sender to have done whatever else it meant to.
    fn until_more_pings(&mut self, sidecar: &Sidecar) {
        let pings = sidecar.count("/health");
        self.until(|_| sidecar.count("/health") >= pings + 20);
    }

    fn state(&self) -> Option<State> {
        self.agones.game_server().map(|game_server| game_server.state)
    }

    fn failures_with(&self, text: &str) -> usize {
        self.failures.iter().filter(|error| error.to_string().contains(text)).count()
    }
}

fn allocate(sidecar: &Sidecar, time: &str) {
    sidecar.update(|resource| {
        resource["status"]["state"] = json!("Allocated");
        resource["object_meta"]["labels"]["mode"] = json!("duel");
        resource["object_meta"]["annotations"]["agones.dev/last-allocated"] = json!(time);
    });
}

fn a_match_from_ready_to_shutdown(sidecar: &Sidecar) {
    let mut game = Game::ready(sidecar, config(sidecar));
    allocate(sidecar, "noon");
    game.until(|game| game.allocations.len() == 1);
    let server = &game.allocations[0];
    assert_eq!((&*server.name, &*server.address), ("arena-1", "192.0.2.1"));
    assert_eq!((server.ports["game"], &*server.labels["mode"]), (7042, "duel"));

    game.players = 3;
    game.until(|_| sidecar.players() == "3");
    let updates = sidecar.count("/v1beta1/counters/players");
    game.until_more_pings(sidecar);
    assert_eq!(sidecar.count("/v1beta1/counters/players"), updates);
    assert_eq!(game.allocations.len(), 1, "a change of the counter is no allocation");

    allocate(sidecar, "one o'clock");
    game.until(|game| game.allocations.len() == 2);
    game.agones.ready();
    game.until(|game| game.state() == Some(State::Ready));
    game.agones.allocate();
    game.until(|game| game.allocations.len() == 3);

    assert_eq!((game.failures, game.drains), (Vec::new(), 0));
    assert_eq!(game.agones.shutdown(LONG), Ok(()));
    assert_eq!(sidecar.state(), "Shutdown");
}

fn a_node_with_a_host_name_has_an_ip_address_too(sidecar: &Sidecar) {
    let mut game = Game::ready(sidecar, config(sidecar));
    assert_eq!(game.agones.game_server().unwrap().ip, Some([192, 0, 2, 1].into()));
    sidecar.update(|resource| {
        resource["status"]["address"] = json!("node.example.com");
        resource["status"]["addresses"] = json!([
            {"type": "InternalIP", "address": "10.0.0.2"},
            {"type": "ExternalDNS", "address": "node.example.com"},
            {"type": "ExternalIP", "address": "192.0.2.2"},
        ]);
    });
    game.until(|game| game.agones.game_server().unwrap().ip == Some([192, 0, 2, 2].into()));
}

fn health_follows_ticks(sidecar: &Sidecar) {
    sidecar.listen();
    let mut agones = Agones::start(config(sidecar).player_counter(None)).unwrap();
    for ticks in 0..3 {
        eventually(|| sidecar.count("/health") >= ticks);
        std::thread::sleep(Duration::from_millis(150));
        assert_eq!(sidecar.world().done, vec!["/health"; ticks]);
        agones.tick(1);
    }
}

fn a_late_sidecar_gets_the_newest_of_everything_in_order(sidecar: &Sidecar) {
    // Some systems let a connection to such a port time out, and do not refuse it.
    let mut game = Game::new(config(sidecar).request_timeout(Duration::from_secs(4)));
    game.agones.set_label("map", "foundry");
    game.agones.set_annotation("motd", "\"hi\"\n");
    game.agones.ready();
    for players in 0..=10_000 {
        game.agones.tick(players % 16);
    }
    game.agones.set_label("map", "pillars");
    game.players = 5;
    game.until(|game| game.failures_with("no answer from the Agones sidecar to /metadata") >= 2);
    assert_eq!(game.state(), None);

    sidecar.listen();
    game.until(|game| game.state() == Some(State::Ready) && sidecar.players() == "5");
    let server = game.agones.game_server().unwrap();
    assert_eq!(server.labels["agones.dev/sdk-map"], "pillars");
    assert_eq!(server.annotations["agones.dev/sdk-motd"], "\"hi\"\n");
    let mut done = sidecar.world().done.clone();
    done.retain(|path| path.starts_with("/metadata") || path == "/ready");
    assert!(done.len() == 3 && done[2] == "/ready", "{done:?}");
    assert!(sidecar.count("/v1beta1/counters/players") <= 2);
}

fn a_failing_sidecar_is_reported_and_caught_up(sidecar: &Sidecar) {
    let mut game = Game::ready(sidecar, config(sidecar).request_timeout(Duration::from_secs(1)));
    let faults = [
        (Fault::Unavailable, r#"refused /health with status 503: "not\u{1b}[2J now""#),
        (Fault::HangUp, "no answer from the Agones sidecar to /health"),
        (Fault::Silence, "/health: timeout"),
    ];
    for (round, (fault, report)) in (1..).zip(faults) {
        game.failures.clear();
        sidecar.world().fault = fault;
        sidecar.world().watchers.clear();
        game.players = round;
        allocate(sidecar, &round.to_string());
        game.until(|game| game.failures_with(report) > 0);
        assert_eq!((game.allocations.len(), game.drains), (round - 1, 0));

        sidecar.world().fault = Fault::None;
        game.until(|game| {
            game.allocations.len() == round && sidecar.players() == *round.to_string()
        });
        game.until_more_pings(sidecar);
    }
}

fn a_silent_sidecar_holds_no_tick_up(sidecar: &Sidecar) {
    sidecar.world().fault = Fault::Silence;
    sidecar.listen();
    let mut game = Game::new(config(sidecar));
    // Both threads now wait for an answer, for longer than `until` would.
    game.until(|_| sidecar.world().received.len() == 2);
    game.agones.ready();
    game.agones.drain();
    game.until(|game| game.drains == 1 && game.state().is_none());
    assert_eq!(game.failures, []);
    let error = game.agones.shutdown(Duration::from_millis(50)).unwrap_err();
    assert!(error.to_string().ends_with("/shutdown: timed out"), "{error}");
}

fn a_ready_whose_answer_was_lost_does_not_undo_an_allocation(sidecar: &Sidecar) {
    sidecar.listen();
    let mut game = Game::new(config(sidecar));
    game.until(|game| game.state() == Some(State::Starting));
    sidecar.world().fault = Fault::LoseReadyAnswer;
    game.agones.ready();
    game.until(|game| game.state() == Some(State::Ready) && game.failures_with("/ready") > 0);
    allocate(sidecar, "noon");
    game.until(|game| game.allocations.len() == 1);
    // One thread sends, so a repeat that was already on its way has failed before these pings.
    let pings = || sidecar.world().received.iter().filter(|path| *path == "/health").count();
    let before = pings();
    game.until(|_| pings() > before);

    sidecar.world().fault = Fault::None;
    let before = pings();
    game.until(|_| pings() > before + 120);
    assert_eq!((sidecar.state(), sidecar.count("/ready")), (json!("Allocated"), 1));
}

fn a_refused_request_holds_no_other_up(sidecar: &Sidecar) {
    sidecar.listen();
    let mut game = Game::new(config(sidecar).player_counter(Some("undeclared")));
    game.agones.tick(0);
    game.agones.set_label("not valid", "x");
    game.agones.ready();
    let tries = |end| sidecar.world().received.iter().filter(|path| path.ends_with(end)).count();
    game.until(|game| {
        tries("undeclared") >= 3 && game.state() == Some(State::Ready) && game.failures.len() >= 2
    });
    game.until_more_pings(sidecar);
    assert_eq!(game.failures_with("counter not found: undeclared"), 1);
    assert_eq!((game.failures_with("invalid key"), tries("label")), (1, 1));
    assert_eq!(game.agones.shutdown(LONG), Ok(()));
}

fn a_bad_update_is_reported_and_the_watch_goes_on(sidecar: &Sidecar) {
    let mut game = Game::ready(sidecar, config(sidecar).player_counter(None));
    for (text, report) in [
        ("<html>\n".to_owned(), "expected value"),
        (json!({"error": {"code": 14, "message": "closing"}}).to_string() + "\n", "closing"),
        (json!({"result": {"status": {"ports": [{"port": -1}]}}}).to_string() + "\n", "u16"),
        (" ".repeat(2 << 20), "2 MiB"),
    ] {
        sidecar.world().stream(&text);
        game.until(|game| game.failures_with(report) == 1);
        assert_eq!(game.state(), Some(State::Ready));
        sidecar.update(|resource| resource["object_meta"]["name"] = json!(report));
        game.until(|game| game.agones.game_server().unwrap().name == report);
    }
    // The real sidecar writes absent messages as `null`, and later ones will have new fields.
    sidecar.world().stream("{\"result\":{\"object_meta\":null,\"status\":null,\"new\":1}}\n");
    game.until(|game| game.state() == Some(State::Starting));
}

fn draining_ends_with_the_last_player(sidecar: &Sidecar) {
    let mut game = Game::ready(sidecar, config(sidecar));
    assert!(!game.agones.is_drained());
    game.players = 2;
    game.agones.drain();
    game.agones.drain();
    game.agones.ready();
    game.until_more_pings(sidecar);
    assert_eq!((game.drains, game.agones.is_drained(), sidecar.count("/ready")), (1, false, 1));
    game.agones.tick(0);
    assert!(game.agones.is_drained());
}

fn draining_ends_with_its_timeout(sidecar: &Sidecar) {
    let mut game = Game::new(config(sidecar).drain_timeout(Duration::from_millis(100)));
    game.players = 2;
    game.agones.drain();
    game.until(|game| game.agones.is_drained());
}

fn a_server_that_agones_ends_drains(sidecar: &Sidecar) {
    sidecar.listen();
    for (state, deleted_at) in [("Unhealthy", "0"), ("Shutdown", "0"), ("Ready", "1700000000")] {
        sidecar.update(|resource| {
            resource["status"]["state"] = json!(state);
            resource["object_meta"]["deletion_timestamp"] = json!(deleted_at);
        });
        Game::new(config(sidecar)).until(|game| game.drains == 1 && game.agones.is_drained());
    }
}

fn shutdown_gives_up_with_the_cause(sidecar: &Sidecar) {
    let error = Game::new(config(sidecar)).agones.shutdown(Duration::from_millis(200));
    assert!(matches!(error, Err(Error::Unreachable { path, .. }) if path == "/shutdown"));
}
