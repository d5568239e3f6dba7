//! `sendtable demo`, on the committed demo, whose texts hold markup and terminal escapes.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Folder, command, fixture};

const LEVEL: &str = "</script><img src=x onerror=alert(1)>\u{1b}]0;owned\u{7}";

/// A folder with the demo as `raid.demo`, and the demo's bytes.
fn folder() -> (Folder, Vec<u8>) {
    let demo = fs::read(fixture("../../tests/demo/fixtures/format-1.demo")).unwrap();
    let folder = Folder::new();
    fs::write(folder.path().join("raid.demo"), &demo).unwrap();
    (folder, demo)
}

fn lines(folder: &Folder, arguments: &str) -> Vec<Value> {
    let out = folder.run(&arguments.split(' ').collect::<Vec<_>>()).success();
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn info_describes_the_demo_and_can_print_its_schema() {
    let (folder, demo) = folder();
    let text = folder.run(&["demo", "info", "raid.demo"]).success();
    assert!(text.contains("Raid version 1") && text.contains("1 to 720 at 60 Hz"), "{text}");
    let info = &lines(&folder, "demo info raid.demo --json")[0];
    assert_eq!([&info["bytes"], &info["messages"], &info["spawns"]], [demo.len(), 24, 8]);
    assert_eq!(info["levels"][1], json!({"tick": 400, "name": LEVEL}));

    folder.write("raid.toml", &folder.run(&["demo", "info", "raid.demo", "--schema"]).success());
    let checked = folder.run(&["check", "raid.toml"]).success();
    assert!(checked.contains(info["fingerprint"].as_str().unwrap()), "{checked}");
}

#[test]
fn dump_filters_by_tick_and_type() {
    let (folder, _) = folder();
    let all = lines(&folder, "demo dump raid.demo");
    let within = |line: &&Value| (620..=650).contains(&line["tick"].as_u64().unwrap());
    let part = lines(&folder, "demo dump raid.demo --from 620 --to 650");
    assert_eq!(part, all.iter().filter(within).cloned().collect::<Vec<_>>());
    assert_eq!(
        lines(&folder, "demo dump raid.demo --from 20 --to 20 --type Say,Player"),
        [
            json!({"tick": 20, "event": "message", "type": "Say", "fields": {"text": "\u{1b}[2J<i>"}}),
            json!({
                "tick": 20, "event": "change", "type": "Player",
                "id": {"slot": 0, "generation": 1}, "changed": ["x", "hp"],
                "fields": {"x": 10.0, "hp": 2, "ammo": 30, "gold": 12, "mass": 250.0},
            }),
        ]
    );
    let run =
        |arguments: &[&str]| folder.run(&[&["demo", "dump", "raid.demo"], arguments].concat());
    run(&["--type", "Playr"]).assert_fails(2, "did you mean `Player`?");
    run(&["--from", "9", "--to", "8"]).assert_fails(2, "--from 9 is after --to 8");
}

fn check_sums(part: &Value) {
    let bits = part["bits"].as_u64().unwrap();
    let columns = part["columns"].as_array().unwrap().iter();
    assert_eq!(columns.map(|column| column[1].as_u64().unwrap()).sum::<u64>(), bits);
    let parts = part["parts"].as_array().unwrap();
    let within: u64 = parts.iter().map(|part| part["bits"].as_u64().unwrap()).sum();
    assert!(parts.is_empty() || within == bits, "{part}");
    parts.iter().for_each(check_sums);
}

#[test]
fn the_profile_adds_up_to_the_recorded_payload() {
    let (folder, demo) = folder();
    let (mut payload_bytes, mut at) = (0, 16);
    while at < demo.len() {
        let len = u32::from_le_bytes(demo[at + 1..][..4].try_into().unwrap()) as usize;
        payload_bytes += if demo[at] == 2 { len } else { 0 };
        at += 21 + len;
    }
    let profile = |range| {
        lines(&folder, &format!("demo profile raid.demo --json{range}"))[0]["payload"].take()
    };
    let whole = profile("");
    assert_eq!(whole["bits"], 8 * payload_bytes);
    check_sums(&whole);
    let halves = [" --to 333", " --from 334"].map(|range| profile(range)["bits"].as_u64().unwrap());
    assert_eq!(whole["bits"], halves[0] + halves[1]);

    // Six shots, each with an eight-bit `damage` inside its `hit`.
    let within = |part: Value, name| {
        part["parts"].as_array().unwrap().iter().find(|part| part["name"] == name).unwrap().clone()
    };
    let damage = ["messages", "Shot", "hit", "damage"].into_iter().fold(whole, within);
    assert_eq!([&damage["bits"], &damage["count"]], [48, 6]);

    let table = folder.run(&["demo", "profile", "raid.demo"]).success();
    let total: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(total[..3], ["total", &(8 * payload_bytes).to_string(), "100.0%"]);
}

#[test]
fn recorded_text_stays_text_on_the_terminal_and_in_the_page() {
    let (folder, _) = folder();
    for arguments in ["info", "info --json", "dump", "profile --json", "profile --html page.html"] {
        let arguments: Vec<_> =
            ["demo"].into_iter().chain(arguments.split(' ')).chain(["raid.demo"]).collect();
        let out = folder.run(&arguments).success();
        assert!(!out.contains(|c: char| c.is_control() && c != '\n'), "{arguments:?}");
    }
    let page = folder.read("page.html");
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    let (report, rest) = rest.split_once('<').unwrap();
    assert_eq!(serde_json::from_str::<Value>(report).unwrap()["levels"][1][1], LEVEL);
    assert!(rest.starts_with("/script>"));
    for forbidden in ["<img", "innerHTML", "http:", "https:"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn a_bad_file_gives_what_it_can_and_then_the_cause() {
    let (folder, mut demo) = folder();
    let (whole, at) = (folder.run(&["demo", "dump", "raid.demo"]).success(), demo.len() * 3 / 4);
    fs::write(folder.path().join("cut.demo"), &demo[..at]).unwrap();
    demo[at] ^= 0x10;
    fs::write(folder.path().join("flipped.demo"), &demo).unwrap();
    for (file, cause) in
        [("cut.demo", "truncated".into()), ("flipped.demo", format!("damaged at byte {at}:"))]
    {
        for action in ["info", "dump", "profile"] {
            let outcome = folder.run(&["demo", action, file]);
            outcome.assert_fails(1, &cause);
            assert!(
                !outcome.out.is_empty() && (action != "dump" || whole.starts_with(&outcome.out))
            );
        }
    }
    let profile = |file| folder.run(&["demo", "profile", file]).out;
    assert_eq!(profile("flipped.demo"), profile("cut.demo"));
    folder.run(&["demo", "info", "chat.toml"]).assert_fails(1, "not a sendtable demo");
    folder.run(&["demo", "info", "missing.demo"]).assert_fails(2, "cannot read missing.demo");
    folder
        .run(&["demo", "profile", "raid.demo", "--html", "./raid.demo"])
        .assert_fails(2, "overwrite");
    folder
        .run(&["demo", "profile", "raid.demo", "--from", "900"])
        .assert_fails(2, "ticks 1 to 720");
}

#[test]
fn a_closed_pipe_ends_them_quietly() {
    let (folder, _) = folder();
    for action in ["info", "dump", "profile"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = command(folder.path(), &["demo", action, "raid.demo"]);
        let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
