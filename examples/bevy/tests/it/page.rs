//! Holds docs/engines/bevy.md to this package's files.

use std::fs::read_to_string;
use std::path::Path;

#[test]
fn the_page_shows_these_files() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |name: &str| read_to_string(package.join(name)).unwrap().replace("\r\n", "\n");
    let page = read("../../docs/engines/bevy.md");
    let mut names = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let [language, title, code] = block.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            panic!("a block has no title: {block}");
        };
        let name = title.trim_start_matches(['/', '#', ' ']);
        // The manifest in the page has paths where this one has the workspace's keys.
        if language != "console" && name != "Cargo.toml" {
            assert_eq!(code, read(name), "{name}");
            names.push(name);
        }
    }
    assert_eq!(names, ["build.rs", "space.toml", "src/main.rs", "src/server.rs", "src/client.rs"]);
}
