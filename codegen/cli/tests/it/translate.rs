//! `translate`.

use serde_json::{Value, json};

use crate::{Folder, fixture, run_in};

fn translate(versions: [&str; 2], more: &[&str], input: &str) -> crate::Outcome {
    let call =
        [&["translate", "fleet3.toml", "--from", versions[0], "--to", versions[1]], more].concat();
    run_in(&fixture("../../tests/versions/fleet"), &call, input.as_bytes())
}

#[test]
fn messages_entities_and_the_input_are_shown_as_another_version_sees_them() {
    let old = json!([
        { "entity": "Ship", "fields": { "health": 750, "sensor_km": 3, "speed": 9, "fuel": 50 } },
        { "message": "Repair", "fields": { "health": 20 } },
        { "input": "Order", "fields": { "speed": 4 } },
    ]);
    let defence = |hull, shield| json!({ "hull": hull, "shield": shield });
    let new = json!([
        { "entity": "Ship", "fields": { "defence": defence(600, 150), "sensor_m": 3000, "speed": 9.0, "fuel": 0.5 } },
        { "message": "Repair", "fields": { "defence": defence(20, 0) } },
        { "input": "Order", "fields": { "speed": 4.0 } },
    ]);
    for (versions, sent, seen) in
        [(["1", "3"], &old, &new), (["3", "1"], &new, &old), (["3", "3"], &new, &new)]
    {
        let lines: String = sent.as_array().unwrap().iter().map(|it| format!("{it}\n")).collect();
        let out = translate(versions, &[], &lines).success();
        assert_eq!(Value::from_iter(out.lines().map(|it| it.parse::<Value>().unwrap())), *seen);
    }
    let public = translate(["3", "2"], &["--public", &new[0].to_string()], "").success();
    assert!(public.contains(r#""shield":150,"#) && public.contains(r#""fuel":0}"#), "{public}");
}

#[test]
fn what_cannot_be_translated_is_named() {
    translate(["1", "4"], &["{}"], "").assert_fails(2, "holds version 4");
    translate(["1", "3"], &[r#"{"entity":"Shp"}"#], "").assert_fails(1, "did you mean `Ship`?");
    translate(["1", "3"], &[r#"{"input":"Order","fields":{"speed":101}}"#], "")
        .assert_fails(1, "speed");

    let folder = Folder::new();
    folder.run(&["release", "chat.toml"]).success();
    folder.edit("chat.toml", "version = 1", "version = 2");
    folder.edit("chat.toml", "[message.Ping]", "[message.Pong]\nrenamed_from = []");
    let call = ["translate", "chat.toml", "--from", "1", "--to", "2", r#"{"message":"Ping"}"#];
    folder.run(&call).assert_fails(1, "`Ping` does not reach version 2");
    folder.edit("chat.toml", "127", "20");
    folder.run(&call).assert_fails(1, "cannot be translated: Say.text");
}
