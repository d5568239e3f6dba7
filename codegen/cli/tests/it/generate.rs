//! `generate`.

use std::process::Stdio;

use crate::{CHAT, Folder, command};

#[test]
fn many_processes_in_two_folders_generate_the_same_bytes() {
    let folders = [Folder::new(), Folder::new()];
    for folder in &folders {
        folder.write("net/all.toml", include_str!("../../../tests/everything.toml"));
    }
    let absolute = folders[1].path().join("net/all.toml");
    let spawn = |index: usize| {
        let path = if index < 4 { "net/all.toml" } else { absolute.to_str().unwrap() };
        command(folders[index % 2].path(), &["generate", path])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = (0..8).map(spawn).collect();
    let outputs: Vec<_> =
        children.into_iter().map(|child| child.wait_with_output().unwrap().stdout).collect();
    assert!(outputs.iter().all(|output| *output == outputs[0]));
    let code = str::from_utf8(&outputs[0]).unwrap();
    assert!(code.contains("pub struct Blast") && !code.contains("all.toml"));
}

#[test]
fn the_options_reach_the_code() {
    let folder = Folder::new();
    let call = [
        "generate",
        "chat.toml",
        "-o",
        "chat.rs",
        "--crate-path",
        "engine::net",
        "--derive",
        "a::Reflect",
    ];
    assert_eq!(folder.run(&call).success(), "");
    let code = folder.read("chat.rs");
    assert!(
        code.contains("engine::net::")
            && code.contains("a::Reflect")
            && !code.contains("::sendtable")
    );
    folder
        .run(&["generate", "chat.toml", "--crate-path", "my-engine"])
        .assert_fails(2, "not a Rust path");
}

#[test]
fn no_file_is_lost() {
    let folder = Folder::new();
    folder
        .run(&["generate", "chat.toml", "-o", "./chat.toml"])
        .assert_fails(2, "part of the schema");
    assert_eq!(folder.read("chat.toml"), CHAT);
    folder.run(&["generate", "chat.toml", "-o", "absent/chat.rs"]).assert_fails(2, "cannot write");
    folder.write("chat.rs", "kept");
    folder.edit("chat.toml", "string", "strung");
    folder.run(&["generate", "chat.toml", "-o", "chat.rs"]).assert_fails(1, "no type");
    assert_eq!(folder.read("chat.rs"), "kept");
}

#[test]
fn a_shared_default_derive_passes_over_the_message_enums() {
    let folder = Folder::new();
    let code =
        folder.run(&["generate", "chat.toml", "--derive", "std::default::Default"]).success();
    let has_default = |name| code.contains(&format!("Default for {name} {{"));
    assert_eq!(["Say", "FromClient", "FromServer"].map(has_default), [true, false, false]);
}

#[test]
fn types_from_imports_the_types_of_an_include() {
    let folder = Folder::new();
    folder.write("common.toml", "[struct.Item]\nfields = [{ name = \"gold\", type = \"u8\" }]");
    folder.edit("chat.toml", "[protocol]", "include = \"common.toml\"\n[protocol]");
    let call =
        |include| folder.run(&["generate", "chat.toml", "--types-from", include, "crate::lobby"]);
    let code = call("./common.toml").success();
    assert!(code.contains("pub use crate::lobby::Item;") && !code.contains("pub struct Item"));
    call("chat.toml").assert_fails(2, "does not include chat.toml");
}
