//! `sendtable train`, and what its model does to the other commands.

use std::fs;

use sendtable::__tools::ServerEndpoint;
use sendtable::{ServerConfig, Time};
use sendtable_codegen::__private::Project;

use crate::Folder;

const RACE: &str = r#"[protocol]
name = "Race"
version = 1

[entity.Car]
fields = [{ name = "place", type = "u16", rate = "speed" }, { name = "speed", type = "u8" }]

[entity.Flag]
fields = [{ name = "laps", type = "u8" }]
"#;

/// Records a car that changes its speed by up to `swing` in each tick, in the folder's present version.
fn record(folder: &Folder, name: &str, ticks: u32, swing: i8) {
    let versions = Project::open(&folder.path().join("race.toml")).unwrap().versions;
    let mut server = ServerEndpoint::new(versions.into(), ServerConfig::default()).unwrap();
    let (recorder, mut random) = (server.record(Vec::new()), fastrand::Rng::with_seed(1));
    let (car, mut place, mut speed) =
        (server.spawn(sendtable::__tools::EntityKind(0), &[0; 3]).unwrap(), 0_u16, 99_u8);
    for _ in 0..ticks {
        speed = speed.saturating_add_signed(random.i8(-swing..=swing));
        place = place.wrapping_add(speed.into());
        server
            .set(car, sendtable::__tools::EntityKind(0), &[place as u8, (place >> 8) as u8, speed])
            .unwrap();
        server.end_tick(Time::ZERO);
    }
    fs::write(folder.path().join(name), recorder.finish().unwrap()).unwrap();
}

fn trained() -> (Folder, String) {
    let folder = Folder::new();
    folder.write("race.toml", RACE);
    record(&folder, "a.demo", 600, 9);
    let report = folder.run(&["train", "race.toml", "a.demo"]).success();
    (folder, report)
}

#[test]
fn it_writes_a_model_beside_the_schema_and_reports_the_saving_on_what_it_held_out() {
    let (folder, report) = trained();
    let row = |name| report.lines().find(|line| line.starts_with(name)).unwrap();
    let saving: f64 = row("Car").rsplit(' ').next().unwrap().trim_end_matches('%').parse().unwrap();
    assert!(
        saving > 25.0
            && row("Flag").ends_with("too few samples")
            && report.contains("wrote race.netmodel"),
        "{report}"
    );
    assert!(folder.run(&["check", "race.toml"]).success().contains("has a model for Car\n"));

    record(&folder, "b.demo", 300, 9);
    assert!(folder.run(&["demo", "profile", "b.demo"]).success().contains("Car.speed"));
    folder.write("copy.toml", &folder.run(&["demo", "info", "b.demo", "--schema"]).success());
    assert_eq!(
        folder.run(&["check", "copy.toml"]).success(),
        folder.run(&["check", "race.toml"]).success()
    );
}

#[test]
fn a_release_keeps_its_model_and_retraining_makes_a_new_version() {
    let (folder, _) = trained();
    record(&folder, "b.demo", 600, 2);
    folder.run(&["release", "race.toml"]).success();
    folder.run(&["train", "race.toml", "a.demo"]).success();
    let released = folder.run(&["check", "race.toml"]).success();

    folder.run(&["train", "race.toml", "b.demo"]).assert_fails(0, "version 1 is released");
    folder.run(&["check", "race.toml"]).assert_fails(1, "compatible[model-changed]");
    folder.edit("race.toml", "version = 1", "version = 2");
    let fingerprint = released.lines().next().unwrap().rsplit(' ').next().unwrap();
    assert!(
        folder
            .run(&["check", "race.toml"])
            .success()
            .contains(&format!("also serves version 1, fingerprint {fingerprint}"))
    );

    folder.edit(
        "race.toml",
        r#""speed", type = "u8""#,
        r#""speed", type = "u9", outside = "clamp""#,
    );
    folder.run(&["check", "race.toml"]).assert_fails(0, "run `sendtable train` again");
    folder.run(&["train", "race.toml", "a.demo", "b.demo"]).success();
    folder.run(&["release", "race.toml"]).success();
}

#[test]
fn bad_input_is_named_and_leaves_the_model_as_it_was() {
    let (folder, _) = trained();
    let path = |name| folder.path().join(name);
    let (model, demo) =
        (fs::read(path("race.netmodel")).unwrap(), fs::read(path("a.demo")).unwrap());
    record(&folder, "short.demo", 20, 9);
    folder.run(&["train", "race.toml", "short.demo"]).assert_fails(1, "record longer play");
    folder
        .run(&["train", "race.toml", "a.demo", "missing.demo"])
        .assert_fails(2, "cannot read missing.demo");
    folder.run(&["train", "race.toml", "race.toml"]).assert_fails(1, "not a sendtable demo");
    folder.run(&["train", "chat.toml", "a.demo"]).assert_fails(1, "Race");
    assert_eq!(fs::read(path("race.netmodel")).unwrap(), model);

    fs::write(path("race.netmodel"), &model[..model.len() - 1]).unwrap();
    folder.run(&["check", "race.toml"]).assert_fails(1, "cannot use race.netmodel: it is damaged");
    fs::write(path("cut.demo"), &demo[..demo.len() - 9]).unwrap();
    folder.run(&["train", "race.toml", "cut.demo"]).assert_fails(0, "truncated");
    folder.run(&["check", "race.toml"]).success();
}
