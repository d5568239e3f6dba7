//! Holds the pages under docs/engines/ to the files of their examples.

use std::fs;

use crate::checkout;

/// Compares each block of a page with the example's file that it is titled with, and returns the titles.
fn files_shown(engine: &str) -> Vec<String> {
    let read =
        |path: String| fs::read_to_string(checkout().join(path)).unwrap().replace("\r\n", "\n");
    let mut names = Vec::new();
    for block in read(format!("docs/engines/{engine}.md")).split("```").skip(1).step_by(2) {
        let [language, title, code] = block.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            panic!("a block has no title: {block}");
        };
        let name = title.trim_start_matches(['/', '#', ' ']);
        // The manifest in the page has paths where the example's has the workspace's keys.
        if language != "console" && name != "Cargo.toml" {
            assert_eq!(code, read(format!("examples/{engine}/{name}")), "{name}");
            names.push(name.to_owned());
        }
    }
    names
}

#[test]
fn the_bevy_page_shows_its_example() {
    let files = ["build.rs", "space.toml", "src/main.rs", "src/server.rs", "src/client.rs"];
    assert_eq!(files_shown("bevy"), files);
}

#[test]
fn the_tokio_page_shows_its_example() {
    assert_eq!(
        files_shown("tokio"),
        ["lobby.toml", "src/driver.rs", "src/lobby.rs", "src/main.rs"]
    );
}
