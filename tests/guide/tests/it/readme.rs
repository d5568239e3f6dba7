//! Holds the README's first screen to the chat example, and the manual's index to its pages.

use std::fs;

use crate::checkout;

fn read(path: &str) -> String {
    fs::read_to_string(checkout().join(path)).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_readme_shows_lines_of_the_chat_example() {
    let readme = read("README.md");
    for (language, file) in [("toml", "chat.toml"), ("rust", "src/server.rs")] {
        let (_, rest) = readme.split_once(&format!("```{language}\n")).unwrap();
        let example = read(&format!("examples/chat/{file}"));
        let mut lines = example.lines();
        for shown in rest.lines().take_while(|&line| line != "```") {
            assert!(lines.any(|line| line == shown), "{file} lacks `{shown}`");
        }
    }
}

#[test]
fn the_index_links_every_page() {
    let index = read("docs/README.md");
    for group in ["", "contributing/", "engines/", "features/", "online/", "reference/", "wire/"] {
        for entry in fs::read_dir(checkout().join("docs").join(group)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if name.ends_with(".md") && name != "README.md" {
                assert!(index.contains(&format!("]({group}{name})")), "{group}{name}");
            }
        }
    }
}
