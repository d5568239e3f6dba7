//! The C, C++, C# and TypeScript bindings, built as their users build them.

#[cfg(all(unix, target_pointer_width = "64"))]
mod layout;
mod programs;
mod scenario;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use programs::{dotnet, kit, native, node, released_dotnet};
use test_bindings::run;

/// Plays the scenario. A server's arguments are a demo's path and the client's version.
fn play(server: &str, client: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (demo, version) =
        (folder.path().join("match.demo"), if client.ends_with("behind") { 1 } else { 2 });
    let program = |name: &str| match name {
        "csharp" => dotnet(),
        "csharp_released" => released_dotnet(),
        "typescript" | "typescript_behind" => node(version),
        _ => Command::new(native(name)),
    };
    let join = |address: &str| match client {
        "rust" => scenario::current::play(address),
        "rust_behind" => scenario::behind::play(address),
        "rust_released" => scenario::released::play(address),
        _ => _ = run(program(client).args(["client", address])),
    };
    if server == "rust" {
        let (address, serve) =
            scenario::server::listen(demo, version, client.starts_with("typescript"));
        let server = std::thread::spawn(serve);
        join(&address);
        return server.join().unwrap();
    }
    let mut command = program(server);

    command.arg("server").arg(demo).arg(version.to_string()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let joined = std::panic::catch_unwind(|| join(&address));
    assert!(child.wait().unwrap().success() && joined.is_ok(), "{client} on a server in {server}");
}

#[test]
fn rust_plays_the_scenario_with_itself() {
    play("rust", "rust");
    play("rust", "rust_behind");
    play("rust", "rust_released");
}

#[test]
#[ignore = "needs CMake, a C++ compiler, clang-tidy and the .NET SDK"]
fn every_client_plays_the_scenario_on_every_server() {
    // Building takes longer than a server waits.
    _ = (native("cpp"), dotnet());
    for server in ["rust", "cpp", "csharp"] {
        for client in ["rust", "cpp", "csharp", "c", "rust_behind", "cpp_behind", "c_behind"] {
            play(server, client);
        }
    }
}

#[test]
#[ignore = "needs CMake, a C++ compiler, clang-tidy and the .NET SDK"]
fn released_code_plays_the_scenario_on_todays_libraries() {
    _ = (native("c_released"), released_dotnet());
    for client in ["c_released", "cpp_released", "csharp_released"] {
        play("rust", client);
    }
}

#[test]
#[ignore = "needs Node, and the npm workspaces built"]
fn typescript_plays_the_scenario_in_both_versions() {
    play("rust", "typescript");
    play("rust", "typescript_behind");
}

#[test]
#[ignore = "needs CMake, a C++ compiler, clang-tidy and the .NET SDK"]
fn misuse_gets_an_error_code_and_a_message() {
    assert_eq!(run(&mut Command::new(native("misuse"))), "passed\n");
    assert_eq!(run(dotnet().arg("misuse")), "passed\n");
}

#[test]
#[ignore = "needs CMake, a C++ compiler, clang-tidy and the .NET SDK"]
fn a_player_predicts_streams_resumes_a_seat_and_is_redirected() {
    assert_eq!(run(Command::new(native("cpp")).arg("session")), "passed\n");
    assert_eq!(run(dotnet().arg("session")), "passed\n");
}

#[test]
#[ignore = "needs CMake, a C++ compiler, clang-tidy and the .NET SDK"]
fn awkward_names_and_docs_compile_and_keep_their_values() {
    assert_eq!(run(&mut Command::new(native("awkward"))), "passed\n");
}

#[test]
#[ignore = "needs CMake and the .NET SDK"]
fn a_csharp_frame_makes_no_garbage() {
    let printed = run(dotnet().arg("frame"));
    let figures: Vec<_> = printed.split_whitespace().collect();
    assert_eq!(figures[1..], ["1000", "16", "0"], "entities read, messages and bytes allocated");
}

#[test]
#[ignore = "needs CMake, a C++ compiler, clang-tidy and the .NET SDK"]
fn the_chat_examples_hold_their_conversation() {
    let cpp = kit().build_cmake("examples/chat-cpp", &programs::STRICT, &["chat"]).join("chat");
    let csharp = kit().build_dotnet("examples/chat-csharp").join("Chat.dll");
    for printed in [run(&mut Command::new(cpp)), run(kit().command("dotnet").arg(csharp))] {
        for line in
            ["[bob] ada: Anyone here?", "[ada] bob: Loud and clear.", "[bob] ada: Good. Bye!"]
        {
            assert!(printed.lines().any(|printed| printed == line), "{printed}");
        }
    }
}

#[test]
#[ignore = "needs CMake, a C++ compiler and the .NET SDK"]
fn each_page_leads_from_an_empty_folder_to_a_moving_entity() {
    for (page, title) in [("c.md", "C"), ("cpp.md", "C++"), ("csharp.md", "C#")] {
        let printed = kit().follow(&format!("docs/engines/{page}"), title);
        let places = printed.lines().filter_map(|line| line.strip_prefix("x = ")?.parse().ok());
        let places: Vec<f32> = places.collect();
        assert!(places.len() > 10 && places.is_sorted(), "{page}: {printed}");
        assert!(places[0] < 10.0 && places.ends_with(&[10.0]), "{page}: {printed}");
    }
}
