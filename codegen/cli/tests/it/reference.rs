//! `check`, `docs`, `json-schema` and `completions`, and the manual's own account of the language.

use std::fs;

use sendtable_schema::keys;
use serde_json::{Value, json};

use crate::{Folder, fixture};

#[test]
fn check_prints_each_id_and_size() {
    let out = Folder::new().run(&["check", "chat.toml"]).success();
    let table = "\
message  id  from    channel  min bytes  max bytes  bits
Ping     0   both    Events   1          1          1
Say      1   client  Events   1          128        8..1024
";
    assert!(out.starts_with("Chat version 1, fingerprint ") && out.ends_with(table), "{out}");
}

#[test]
fn docs_give_each_fields_offset_and_width() {
    let folder = Folder::new();
    folder.write("all.toml", include_str!("../../../tests/everything.toml"));
    let page = folder.run(&["docs", "all.toml"]).success();
    for row in [
        "| 0 | 5 | (id) |  | 7 |  |",
        "| 69 | 7 | `small` | `i7` | -3 to 63, as its 7-bit distance from -3 | Default: -1. |",
        "| varies | 32 | `turn` | `quat` |",
        "| 39 | 8 | `ammo` | `u8` | 0 to 255, 8-bit | Sent to its owner alone. |",
        "| 2 | `Railgun` | Fast. |",
    ] {
        assert!(page.contains(row), "{row} is not in:\n{page}");
    }
}

#[test]
fn docs_keep_a_users_text_as_text() {
    let folder = Folder::new();
    folder.edit("chat.toml", "max = 127", r#"max = 127, doc = "<script> a|b\n# [x](y) \u001b""#);
    let page = folder.run(&["docs", "chat.toml"]).success();
    assert!(page.contains("| &lt;script&gt; a\\|b \\# \\[x\\](y) \u{fffd} |"), "{page}");
}

#[test]
fn the_json_schema_has_the_validators_keys() {
    let schema: Value =
        serde_json::from_str(&Folder::new().run(&["json-schema"]).success()).unwrap();
    let declaration = |kind: &str| &schema["properties"][kind]["additionalProperties"];
    assert_eq!(declaration("message")["required"], json!(["from", "channel"]));
    assert_eq!(declaration("channel")["properties"]["delivery"]["enum"][3], "ordered");
    let field = |kind| &declaration(kind)["properties"]["fields"]["items"];
    assert_eq!(field("entity")["properties"]["to"]["enum"][0], "owner");
    assert_eq!(
        (&field("message")["properties"]["to"], &field("message")["additionalProperties"]),
        (&Value::Null, &json!(false))
    );
}

#[test]
fn completions_know_the_subcommands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            Folder::new().run(&["completions", shell]).success().contains("release"),
            "{shell}"
        );
    }
}

#[test]
fn the_manual_names_every_key_and_its_example_is_valid() {
    let manual = fs::read_to_string(fixture("../../docs/schema.md")).unwrap();
    for key in keys::SECTIONS.iter().flat_map(|section| section.keys()).map(|key| key.name) {
        assert!(
            manual.contains(&format!("`{key}`")) || manual.contains(&format!("`[{key}")),
            "{key}"
        );
    }
    let folder = Folder::new();
    folder
        .write("arena.toml", manual.split("```toml").nth(1).unwrap().split("```").next().unwrap());
    folder.run(&["check", "arena.toml"]).success();
}
