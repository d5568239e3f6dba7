//! Each schema in `tests/mistakes` has its report pinned beside it. `SENDTABLE_BLESS=1` rewrites them.

use std::{env, fs};

use crate::{CHAT, Folder, fixture, run_in};

#[test]
fn every_mistake_has_its_pinned_report() {
    let folder = fixture("tests/mistakes");
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let schemas: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "toml")).collect();
    assert!(schemas.len() >= 80);
    for schema in schemas {
        let name = schema.file_name().unwrap().to_str().unwrap();
        let outcome = run_in(&folder, &["check", name], b"");
        assert_eq!((outcome.status, outcome.out.as_str()), (1, ""), "{name}");
        let pinned = schema.with_extension("stderr");
        if env::var_os("SENDTABLE_BLESS").is_some() {
            fs::write(&pinned, &outcome.err).unwrap();
        }
        assert_eq!(outcome.err, fs::read_to_string(pinned).unwrap(), "{name}");
    }
}

#[test]
fn a_wrong_call_or_an_unreadable_file_is_status_2() {
    let folder = Folder::new();
    folder.run(&["check"]).assert_fails(2, "<SCHEMA>");
    folder.run(&["decode", "chat.toml", "00"]).assert_fails(2, "--from");
    folder.run(&["check", "absent.toml"]).assert_fails(2, "cannot read absent.toml");
    folder.run(&["check", "."]).assert_fails(2, "cannot read .");
}

#[test]
fn a_missing_include_is_shown_where_it_is_named() {
    let folder = Folder::new();
    folder.write("chat.toml", &format!("include = [\"absent.toml\"]\n{CHAT}"));
    let outcome = folder.run(&["check", "chat.toml"]);
    outcome.assert_fails(1, "cannot read `absent.toml`");
    outcome.assert_fails(1, "chat.toml:1:12");
}

#[test]
fn escapes_in_a_file_never_reach_the_terminal() {
    let folder = Folder::new();
    for text in ["\u{1b}]0;title\u{7}", "\u{9b}2J\u{202e}", "\\u001b[2J\\u009b"] {
        for (from, to) in [
            ("string", text.into()),
            ("version", format!("\"{text}\"")),
            ("127", format!("1, default = [\"{text}\"]")),
        ] {
            folder.write("chat.toml", &CHAT.replace(from, &to));
            let outcome = folder.run(&["check", "chat.toml"]);
            assert_eq!(outcome.status, 1);
            assert!(
                !outcome.err.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
                "{outcome:?}"
            );
        }
    }
    assert!(!folder.run(&["check", "\u{1b}[2J"]).err.contains('\u{1b}'));
}

#[test]
fn a_report_names_a_file_by_its_plain_path() {
    let folder = Folder::new();
    folder.write("net/game.toml", "include = ['..\\shared\\.\\chat.toml']\n");
    folder.write("shared/chat.toml", &CHAT.replace("string", "strung"));
    folder.run(&["check", "./net/game.toml"]).assert_fails(1, "--> shared/chat.toml:16:27");
    crate::run_in(&folder.path().join("net"), &["check", "game.toml"], b"")
        .assert_fails(1, "--> ../shared/chat.toml:16:27");
}

// Making a symbolic link takes a privilege on Windows.
#[cfg(unix)]
#[test]
fn a_path_that_climbs_out_of_a_link_is_shown_as_it_is() {
    let folder = Folder::new();
    folder.write("deep/net/game.toml", "include = ['../chat.toml']\n");
    folder.write("deep/chat.toml", &CHAT.replace("string", "strung"));
    std::os::unix::fs::symlink("deep/net", folder.path().join("net")).unwrap();
    folder.run(&["check", "net/game.toml"]).assert_fails(1, "--> net/../chat.toml:16:27");
}
