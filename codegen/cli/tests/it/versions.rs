//! `release`, the lock's guard and `diff`.

use serde_json::{Value, json};

use crate::{CHAT, Folder};

const CHECK: [&str; 2] = ["check", "chat.toml"];
const RELEASE: [&str; 2] = ["release", "chat.toml"];
const DIFF: [&str; 2] = ["diff", "chat.toml"];

fn released() -> Folder {
    let folder = Folder::new();
    assert!(folder.run(&RELEASE).success().starts_with("released Chat version 1"));
    folder
}

fn add_field(folder: &Folder) {
    folder.edit("chat.toml", "127 },\n", "127 },\n  { name = \"team\", type = \"u2\" },\n");
}

#[test]
fn a_released_version_is_frozen_and_the_next_must_translate() {
    let folder = released();
    let first = folder.read("chat.lock");
    assert!(folder.run(&RELEASE).success().contains("already in chat.lock"));
    folder.edit("chat.toml", "[message.Say]", "[message.Say]\ndoc = \"Outside the fingerprint.\"");
    folder.run(&CHECK).success();

    add_field(&folder);
    for call in [CHECK, RELEASE, ["generate", "chat.toml"]] {
        let outcome = folder.run(&call);
        outcome.assert_fails(1, "Say.team");
        outcome.assert_fails(1, "raise `version` to 2");
    }
    folder.edit("chat.toml", "version = 1", "version = 2");
    folder.run(&RELEASE).assert_fails(1, "version 1 is served, and cannot be translated");
    assert_eq!(folder.read("chat.lock"), first);

    folder.edit("chat.toml", "\"u2\"", "\"u2\", default = 0");
    folder.run(&RELEASE).success();
    assert!(folder.read("chat.lock").starts_with(&first));
    assert!(folder.run(&CHECK).success().contains("also serves version 1"));
    let old = folder.run(&["decode", "chat.toml", "--released", "1", "--from", "client", "056869"]);
    assert_eq!(old.success(), "{\"message\":\"Say\",\"fields\":{\"text\":\"hi\"}}\n");

    folder.write("chat.toml", CHAT);
    folder.run(&CHECK).assert_fails(1, "already holds version 2");
}

#[test]
fn a_lock_of_format_1_is_this_text() {
    let pinned = include_str!("../chat.lock");
    let folder = released();
    assert_eq!(folder.read("chat.lock"), pinned);
    folder.write("chat.lock", &format!("\u{feff}{}", pinned.replace('\n', "\r\n")));
    folder.run(&CHECK).success();
}

#[test]
fn a_damaged_lock_is_reported_and_never_overwritten() {
    let folder = released();
    let lock = folder.read("chat.lock");
    let cases = [
        (lock.replace("127", "126"), "no longer has this fingerprint"),
        (lock.replace("format = 1", "format = 2"), "update sendtable"),
        (lock.replace("version = 1", "version = 5"), "holds version 5"),
        (lock.replace("\"string\"", "\"strung\""), "restore it"),
        (lock.replace("[v1]", "<<<<<<< HEAD\n[v1]"), "merge conflict"),
        (lock[..lock.find("[v1.message.Say]").unwrap()].into(), "no longer has this fingerprint"),
        (lock[..lock.find("[v1]").unwrap()].into(), "holds no version"),
        (String::new(), "not a sendtable lock"),
    ];
    for (damaged, cause) in cases {
        folder.write("chat.lock", &damaged);
        folder.run(&RELEASE).assert_fails(1, cause);
        assert_eq!(folder.read("chat.lock"), damaged);
    }
}

#[test]
fn an_oldest_that_the_lock_lacks_is_a_warning() {
    let folder = Folder::new();
    folder.edit("chat.toml", "version = 1", "version = 2\noldest = 1");
    folder
        .run(&CHECK)
        .assert_fails(0, "warning: `oldest` is 1, but chat.lock holds no such version");
}

#[test]
fn diff_against_the_lock_counts_only_served_versions() {
    Folder::new().run(&DIFF).assert_fails(2, "there is no chat.lock");
    let folder = released();
    assert_eq!(folder.run(&DIFF).success(), "version 1 (chat.lock) -> version 1: same\n");
    add_field(&folder);
    folder.run(&DIFF).assert_fails(1, "version 1 is released");
    folder.edit("chat.toml", "version = 1", "version = 2");
    let outcome = folder.run(&DIFF);
    assert_eq!((outcome.status, outcome.err.as_str()), (1, ""));
    for part in [
        "version 2: breaking",
        "breaking[field-added] Say.team",
        "--> chat.toml:17:12",
        "reaches: Say",
        "remedy: ",
        "size Say: 8..1024 -> 10..1026 bits",
    ] {
        assert!(outcome.out.contains(part), "{part} is not in:\n{}", outcome.out);
    }
    folder.edit("chat.toml", "version = 2", "version = 2\noldest = 2");
    assert!(folder.run(&DIFF).success().contains("breaking, but no longer served"));
}

#[test]
fn diff_uses_the_hints_that_only_the_lock_remembers() {
    let folder = released();
    folder.write("first.toml", CHAT);
    folder.edit("chat.toml", "version = 1", "version = 2");
    folder.edit("chat.toml", "\"text\"", "\"line\", renamed_from = \"text\"");
    folder.run(&RELEASE).success();
    folder.edit("chat.toml", ", renamed_from = \"text\"", "");
    folder.run(&RELEASE).success();
    folder.edit("chat.toml", "version = 2", "version = 3");
    let out = folder.run(&DIFF).success();
    assert!(
        out.contains("2 (chat.lock) -> version 3: same")
            && out.contains("1 (chat.lock) -> version 3: compatible"),
        "{out}"
    );
    assert!(folder.run(&["diff", "first.toml", "chat.toml"]).success().contains("compatible"));
}

#[test]
fn diff_prints_json_and_github_annotations() {
    let folder = Folder::new();
    folder.write("old.toml", CHAT);
    add_field(&folder);
    folder.write("a,b%.toml", &folder.read("chat.toml"));

    let outcome = folder.run(&["diff", "old.toml", "chat.toml", "--format", "json"]);
    let all: Value = serde_json::from_str(&outcome.out).unwrap();
    assert_eq!((outcome.status, &all["verdict"]), (1, &json!("breaking")));
    let change = &all["against"][0]["changes"][0];
    let found = ["rule", "place", "file", "line", "reaches"].map(|key| change[key].clone());
    assert_eq!(json!(found), json!(["field-added", "Say.team", "chat.toml", 17, ["Say"]]));
    assert_eq!(all["against"][0]["sizes"][0]["new"]["max_bits"], 1026);

    let out = folder.run(&["diff", "old.toml", "a,b%.toml", "--format", "github"]).out;
    let annotation = out.lines().nth(1).unwrap();
    let start = "::error file=a%2Cb%25.toml,line=17,col=12,title=breaking[field-added] against version 1::Say.team";
    assert!(annotation.starts_with(start) && annotation.contains("%0Aremedy: "), "{annotation}");
}

#[test]
fn an_annotation_names_an_include_by_its_path_from_the_root() {
    let folder = Folder::new();
    folder.write("old.toml", CHAT);
    add_field(&folder);
    folder.write("shared/chat.toml", &folder.read("chat.toml"));
    folder.write("net/game.toml", "include = ['../shared/chat.toml']\n");
    let out = folder.run(&["diff", "old.toml", "./net/game.toml", "--format", "github"]).out;
    assert!(out.contains("::error file=shared/chat.toml,line=17,"), "{out}");
}

#[test]
fn a_lock_failure_gives_its_line() {
    let folder = released();
    add_field(&folder);
    folder.run(&CHECK).assert_fails(1, "--> chat.toml:17:12");
    folder.edit("chat.toml", "version = 1", "version = 2");
    folder.run(&CHECK).assert_fails(1, "--> chat.toml:17:12");
}

#[test]
fn a_warning_fails_the_diff_only_when_denied_and_only_until_its_release() {
    let (folder, deny) = (released(), ["diff", "chat.toml", "--deny-warnings"]);
    folder.edit("chat.toml", "version = 1", "version = 2");
    folder.edit("chat.toml", "127", "200, outside = \"clamp\"");
    assert!(folder.run(&DIFF).success().contains("warning[clamped] Say.text"));
    assert_eq!(folder.run(&deny).status, 1);

    let json = folder.run(&["diff", "chat.toml", "--format", "json"]).success();
    let warning = &json.parse::<Value>().unwrap()["against"][0]["warnings"][0];
    assert_eq!([&warning["kind"], &warning["line"]], [&json!("clamped"), &json!(16)]);
    let github = folder.run(&["diff", "chat.toml", "--format", "github"]).success();
    assert!(github.contains("::warning file=chat.toml,line=16"), "{github}");

    folder.run(&RELEASE).success();
    folder.run(&deny).success();
}
