//! The test programs, each built once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use test_bindings::Kit;

/// Warnings are errors, also in the library's own headers, and memory is checked.
pub const STRICT: [&str; 7] = [
    "-DCMAKE_CXX_STANDARD=17",
    "-DCMAKE_CXX_EXTENSIONS=OFF",
    "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON",
    "-DCMAKE_C_FLAGS=-Wall -Wextra -Wpedantic -Wconversion -Werror -fsanitize=address,undefined -fno-sanitize-recover=all",
    "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Wconversion -Werror -fsanitize=address,undefined -fno-sanitize-recover=all -fno-exceptions",
    "-DCMAKE_C_CLANG_TIDY=clang-tidy",
    "-DCMAKE_CXX_CLANG_TIDY=clang-tidy",
];

pub fn kit() -> &'static Kit {
    static KIT: LazyLock<Kit> = LazyLock::new(|| {
        Kit::install("dev", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
    });
    &KIT
}

/// A program in C or C++.
pub fn native(name: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> =
        LazyLock::new(|| kit().build_cmake("tests/bindings/native", &STRICT, &[]));
    BUILT.join(name)
}

/// The tests in C#.
pub fn dotnet() -> Command {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| kit().build_dotnet("tests/bindings/csharp"));
    managed(&BUILT.join("Tests.dll"))
}

/// The scenario in C#, on what a release generated.
pub fn released_dotnet() -> Command {
    static BUILT: LazyLock<PathBuf> =
        LazyLock::new(|| kit().build_dotnet("tests/bindings/released/csharp"));
    managed(&BUILT.join("Released.dll"))
}

fn managed(program: &Path) -> Command {
    let mut command = kit().command("dotnet");
    command.arg(program);
    command
}

/// The scenario's client in TypeScript, which `npm run build` has compiled.
pub fn node(version: u32) -> Command {
    let mut command = Command::new("node");
    command.arg("--experimental-websocket");
    command.arg(test_bindings::checkout("tests/bindings/typescript/dist/src/scenario.js"));
    command.arg(version.to_string());
    command
}
