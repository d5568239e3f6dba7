//! `diff --against`, in repositories that these tests make.

use std::process::Command;

use crate::{CHAT, Folder, command};

#[track_caller]
fn git(folder: &Folder, arguments: &[&str]) {
    let settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
    let mut git = Command::new("git");
    git.args(settings.iter().flat_map(|setting| ["-c", setting]));
    // These would name the caller's repository if a hook ran the tests.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = git.args(arguments).current_dir(folder.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn commit_all(folder: &Folder) {
    git(folder, &["init", "--quiet"]);
    git(folder, &["add", "--all", "--", ":!chat.toml"]);
    git(folder, &["commit", "--quiet", "--message", "First"]);
}

/// A repository in which `net/game.toml` includes `shared/say.toml`.
fn repository() -> Folder {
    let folder = Folder::new();
    let (head, say) = CHAT.split_at(CHAT.find("[message.Say]").unwrap());
    folder.write("net/game.toml", &format!("include = [\"../shared/say.toml\"]\n{head}"));
    folder.write("shared/say.toml", say);
    commit_all(&folder);
    folder
}

#[test]
fn includes_are_read_from_the_commit() {
    let folder = repository();
    let against = |name| folder.run(&["diff", "net/game.toml", "--against", name]);
    assert!(against("HEAD").success().ends_with("(HEAD) -> version 1: same\n"));
    folder.edit("shared/say.toml", "127", "100");
    let outcome = against("HEAD");
    assert!(outcome.status == 1 && outcome.out.contains("say.toml:5:12"), "{outcome:#?}");
    let inside =
        crate::run_in(&folder.path().join("net"), &["diff", "game.toml", "--against", "HEAD"], b"");
    assert!(inside.status == 1 && inside.out.contains("Say.text"), "{inside:#?}");

    folder.edit("net/game.toml", "version = 1", "version = 2");
    assert_eq!(against("HEAD").status, 1);
    folder.edit("net/game.toml", "version = 2", "version = 2\noldest = 2");
    assert!(against("HEAD").success().contains("breaking, but no longer served"));

    against("nowhere").assert_fails(2, "cannot find the commit `nowhere`");
    folder
        .run(&["diff", "chat.toml", "--against", "HEAD"])
        .assert_fails(2, "cannot read chat.toml: at `HEAD`");
    folder
        .run(&["diff", "chat.toml", "--against=--help"])
        .assert_fails(2, "cannot find the commit");
}

#[test]
fn the_variables_that_git_gives_a_hook_do_not_hide_the_schema() {
    let folder = repository();
    git(&folder, &["worktree", "add", "--quiet", "linked"]);
    let linked = folder.path().join(".git/worktrees/linked");
    for (start, variables) in [
        ("linked", &[("GIT_DIR", linked.to_str().unwrap())][..]),
        (".", &[("GIT_DIR", ".git")]),
        (".", &[("GIT_DIR", ".git"), ("GIT_WORK_TREE", ".")]),
    ] {
        let arguments = ["diff", "net/game.toml", "--against", "HEAD"];
        let mut diff = command(&folder.path().join(start), &arguments);
        let output = diff.envs(variables.iter().copied()).output().unwrap();
        assert!(output.stdout.ends_with(b": same\n"), "{variables:?}: {output:?}");
    }
}

#[test]
fn a_repository_that_is_kept_apart_from_its_files_is_found() {
    let folder = repository();
    let store = folder.path().join("store");
    std::fs::rename(folder.path().join(".git"), &store).unwrap();
    let mut diff = command(folder.path(), &["diff", "net/game.toml", "--against", "HEAD"]);
    let output = diff.env("GIT_DIR", store).env("GIT_WORK_TREE", folder.path()).output().unwrap();
    assert!(output.stdout.ends_with(b": same\n"), "{output:?}");
}

// Making a symbolic link takes a privilege on Windows.
#[cfg(unix)]
#[test]
fn links_are_followed_as_they_stood_at_the_commit() {
    let folder = Folder::new();
    let link = |name: &str, target: &str| {
        _ = std::fs::remove_file(folder.path().join(name));
        std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
    };
    let (head, say) = CHAT.split_at(CHAT.find("[message.Say]").unwrap());
    // Both includes reach one file, which is read once.
    let includes = "include = ['parts/../say.toml', '../shared/say.toml']";
    folder.write("net/real.toml", &format!("{includes}\n{head}"));
    folder.write("shared/say.toml", say);
    folder.write("shared/parts/empty.toml", "");
    link("net/parts", "../shared/parts");
    link("net/game.toml", "./real.toml");
    let broken = [
        ("net/loop.toml", "loop.toml", "too many symbolic links"),
        ("net/gone.toml", "absent.toml", "absent.toml"),
        ("net/above.toml", "../../real.toml", "outside repository"),
        ("net/absolute.toml", "/real.toml", "an absolute path is in no commit"),
    ];
    broken.iter().for_each(|(name, target, _)| link(name, target));
    commit_all(&folder);

    let against = |schema| folder.run(&["diff", schema, "--against", "HEAD"]);
    assert!(against("net/game.toml").success().ends_with(": same\n"));
    for (name, _, cause) in broken {
        link(name, "real.toml");
        against(name).assert_fails(2, cause);
    }
    folder.edit("shared/say.toml", "127", "100");
    let outcome = against("net/game.toml");
    assert!(outcome.status == 1 && outcome.out.contains("Say.text"), "{outcome:#?}");
}

#[test]
fn a_huge_file_in_a_commit_is_refused() {
    let folder = Folder::new();
    folder.write("game.toml", &"#".repeat(33 << 20));
    commit_all(&folder);
    folder.write("game.toml", CHAT);
    folder.run(&["diff", "game.toml", "--against", "HEAD"]).assert_fails(2, "larger than 32 MiB");
}
