//! `check`, `docs`, `json-schema` and `completions`, and the manual's own account of the language.

use std::fs;
use std::process::Command;

use sendtable_schema::keys;
use serde_json::{Value, json};

use crate::{CHAT, Folder, fixture};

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
        "| 2 | `Railgun` = 2 | Fast. |",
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
    assert_eq!(schema["x-tombi-toml-version"], "v1.1.0");
    assert_eq!(declaration("message")["properties"]["removed"]["additionalProperties"], true);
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
fn output_writes_what_would_be_printed_but_never_over_the_schema() {
    let folder = Folder::new();
    for call in [&["json-schema"][..], &["docs", "chat.toml"]] {
        assert_eq!(folder.run(&[call, &["--output", "saved"]].concat()).success(), "");
        assert_eq!(folder.read("saved"), folder.run(call).success());
        folder.run(&[call, &["-o", "absent/saved"]].concat()).assert_fails(2, "cannot write");
    }
    folder.run(&["docs", "chat.toml", "-o", "chat.toml"]).assert_fails(2, "part of the schema");
}

#[test]
#[ignore = "needs tombi on the PATH"]
fn tombi_passes_valid_schemas_and_finds_a_wrong_key() {
    let folder = Folder::new();
    folder.run(&["json-schema", "-o", "sendtable.schema.json"]).success();
    let lint = |text: &str| {
        folder.write("game.toml", &format!("#:schema ./sendtable.schema.json\n\n{text}"));
        let arguments = ["lint", "--offline", "--no-cache", "--error-on-warnings", "game.toml"];
        Command::new("tombi").args(arguments).current_dir(folder.path()).output().unwrap()
    };
    // An inline table of several lines is TOML 1.1.
    let free_form = format!(
        "{CHAT}removed = {{\n  team = 0,\n  spot = {{ x = 1 }},\n}}\n
[struct.Spot]\nfields = [{{ name = 'x', type = 'u8' }}]\n
[struct.Map]\nfields = [{{ name = 'home', type = 'Spot', default = {{ x = 1 }} }}]\n"
    );
    folder.write("chat.toml", &free_form);
    folder.run(&["check", "chat.toml"]).success();
    for text in [&free_form, include_str!("../../../../schemas/arena.toml")] {
        let output = lint(text);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let output = lint(&CHAT.replace("max =", "most ="));
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("most"));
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
