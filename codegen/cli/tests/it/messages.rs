//! `encode` and `decode`.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::{env, fs, io};

use serde_json::Value;

use crate::{CHAT, Folder, command, fixture, run_in};

const HI: &str = "{\"message\":\"Say\",\"fields\":{\"text\":\"hi\"}}\n";
const DECODE: [&str; 4] = ["decode", "chat.toml", "--from", "client"];

#[test]
fn a_message_goes_both_ways() {
    let folder = Folder::new();
    // The id 1 in one bit, the length 2 in seven, then the text.
    assert_eq!(folder.run(&["encode", "chat.toml", HI]).success(), "056869\n");
    assert_eq!(folder.run(&["encode", "chat.toml", r#"{"message":"Ping"}"#]).success(), "00\n");
    for hex in ["056869", "0x056869", "05 68 69", "05:68:69", "0x05, 0x68, 0x69"] {
        assert_eq!(folder.run(&[&DECODE[..], &[hex]].concat()).success(), HI);
    }
}

#[test]
fn a_bad_line_is_reported_by_number_and_the_rest_are_converted() {
    let outcome =
        Folder::new().pipe(&DECODE, "\u{feff}056869\r\n\n05686\n0568zz\n0568\n05686900\n056869");
    assert_eq!(outcome.out, HI.repeat(2));
    for cause in
        ["line 3: `05686` has an odd", "line 4: `z` is not", "line 5: `Say.text`", "line 6: `Say`"]
    {
        outcome.assert_fails(1, cause);
    }
}

#[test]
fn json_that_does_not_fit_names_the_cause() {
    let folder = Folder::new();
    let long = HI.replace("hi", &"x".repeat(128));
    let cases = [
        ("{", "invalid JSON"),
        (&"[".repeat(10_000), "invalid JSON"),
        ("[]", "expected {\"message\""),
        (r#"{"message":"Sya"}"#, "did you mean `Say`?"),
        (r#"{"message":"Say"}"#, "`text` is missing"),
        (r#"{"message":"Say","text":"hi"}"#, "`text` is unknown"),
        (r#"{"message":"Ping","message":"Say"}"#, "repeated"),
        (r#"{"message":"Say","fields":{"text":"a","text":"b"}}"#, "given twice"),
        (r#"{"message":"Say","fields":{"text":5}}"#, "expected a string"),
        (&long, "Say.text"),
    ];
    for (json, cause) in cases {
        folder.run(&["encode", "chat.toml", json]).assert_fails(1, cause);
    }
}

#[test]
fn decoded_text_is_escaped_and_still_encodes() {
    let folder = Folder::new();
    let json = HI.replace("hi", r"é\u001b[2J\u009b\u007f\u202e");
    let hex = folder.pipe(&["encode", "chat.toml"], &json).success();
    assert_eq!(folder.pipe(&DECODE, &hex).success(), json);
}

#[test]
fn a_message_of_no_bytes_is_a_blank_line() {
    let folder = Folder::new();
    folder.write("chat.toml", CHAT.split("[message.Say]").next().unwrap());
    let ping = "{\"message\":\"Ping\",\"fields\":{}}\n";
    assert_eq!(folder.pipe(&["encode", "chat.toml"], ping).success(), "\n");
    assert_eq!(folder.pipe(&DECODE, "\n").success(), ping);
}

#[test]
fn each_line_is_answered_before_the_next_arrives() {
    let folder = Folder::new();
    let mut child = command(folder.path(), &DECODE)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.as_mut().unwrap().write_all(b"056869\n").unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, HI);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = Folder::new();
    let calls: [&[&str]; _] = [
        &["check", "chat.toml"],
        &["generate", "chat.toml"],
        &["docs", "chat.toml"],
        &["encode", "chat.toml", HI],
        &["diff", "chat.toml", "chat.toml"],
        &["json-schema"],
        &["completions", "zsh"],
    ];
    for call in calls {
        let (_, writer) = io::pipe().unwrap();
        let output = command(folder.path(), call).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{call:?}: {output:?}");
    }
}

#[test]
#[ignore = "needs the recordings in SENDTABLE_DATA"]
fn decode_piped_into_encode_gives_back_every_recorded_source_message() {
    let data = PathBuf::from(env::var_os("SENDTABLE_DATA").expect("SENDTABLE_DATA is not set"));
    let files = fs::read_dir(data.join("source-messages")).unwrap();
    let text: String =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let rows: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), 346);
    let hex: String =
        rows.iter().map(|row| format!("{}\n", row["hex"].as_str().unwrap())).collect();

    let schemas = fixture("../../schemas");
    let json =
        run_in(&schemas, &["decode", "source.toml", "--from", "server"], hex.as_bytes()).success();
    assert_eq!(run_in(&schemas, &["encode", "source.toml"], json.as_bytes()).success(), hex);
    for (line, row) in json.lines().zip(&rows) {
        let decoded: Value = serde_json::from_str(line).unwrap();
        let name = decoded["message"].as_str().unwrap();
        assert!(row["type"].as_str().unwrap()[4..].eq_ignore_ascii_case(name), "{line}");
        // The recordings give these three another shape.
        if !matches!(name, "ServerInfo" | "Sounds" | "UpdateStringTable") {
            assert_eq!(decoded["fields"], row["fields"]);
        }
    }
}
