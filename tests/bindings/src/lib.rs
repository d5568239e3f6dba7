//! Installs the C library and its packages as docs/engines/bindings.md says, and builds projects on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("a checkout").join(path)
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {}\n{out}\n{errors}", output.status);
    out.into_owned()
}

/// An installed library, command, CMake package and NuGet package.
pub struct Kit {
    folder: PathBuf,
}

impl Kit {
    /// Builds them with one of Cargo's profiles in its `target` folder.
    pub fn install(profile: &str, target: &Path) -> Self {
        let kit = Self { folder: target.join("bindings").join(profile) };
        // NuGet would keep the package of an earlier run, which has the same version.
        if kit.folder.exists() {
            fs::remove_dir_all(&kit.folder).expect("the old kit is ours");
        }
        let build = kit.folder.join("build");
        let define = |name: &str, value: &Path| format!("-DSENDTABLE_{name}={}", value.display());
        run(kit
            .command("cmake")
            .arg("-S")
            .arg(checkout("runtime/ffi"))
            .arg("-B")
            .arg(&build)
            .args([define("PROFILE", profile.as_ref()), define("TARGET_DIR", target)]));
        run(kit.command("cmake").arg("--build").arg(&build));
        run(kit.command("cmake").arg("--install").arg(&build).arg("--prefix").arg(kit.prefix()));

        let (library, packages) =
            (kit.prefix().join("lib/libsendtable_ffi.so"), kit.prefix().join("nuget"));
        fs::create_dir_all(&packages).expect("the prefix is ours");
        run(kit
            .dotnet("pack", &checkout("runtime/ffi/csharp"), &kit.folder.join("pack"))
            .arg(format!("-p:NativeLibrary={}", library.display()))
            .arg("-o")
            .arg(packages));
        kit
    }

    /// Where they are.
    pub fn prefix(&self) -> PathBuf {
        self.folder.join("prefix")
    }

    /// A command in whose environment `SENDTABLE` is the prefix.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("SENDTABLE", self.prefix()).env("NUGET_PACKAGES", self.folder.join("nuget"));
        // No build server may outlive us, or hold our pipes open.
        command.env("UseSharedCompilation", "false").env("MSBUILDDISABLENODEREUSE", "1");
        command.env("DOTNET_CLI_TELEMETRY_OPTOUT", "1").env("DOTNET_NOLOGO", "1");
        // With these, a nested Cargo would build some dependencies again.
        let of_cargo = std::env::vars().map(|(name, _)| name).filter(|name| {
            ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|start| name.starts_with(start))
        });
        of_cargo.for_each(|name| _ = command.env_remove(name));
        command
    }

    /// Builds a CMake project of the checkout, and returns the folder of its programs.
    pub fn build_cmake(&self, project: &str, options: &[&str], targets: &[&str]) -> PathBuf {
        let build = self.folder.join(project.replace('/', "-"));
        let prefix = format!("-DCMAKE_PREFIX_PATH={}", self.prefix().display());
        run(self
            .command("cmake")
            .arg("-S")
            .arg(checkout(project))
            .arg("-B")
            .arg(&build)
            .arg(prefix)
            .args(options));
        let targets = targets.iter().flat_map(|target| ["--target", target]);
        run(self
            .command("cmake")
            .arg("--build")
            .arg(&build)
            .args(["--parallel", "2"])
            .args(targets));
        build
    }

    /// Builds a .NET project of the checkout, and returns the folder of its program.
    pub fn build_dotnet(&self, project: &str) -> PathBuf {
        let build = self.folder.join(project.replace('/', "-"));
        run(self.dotnet("build", &checkout(project), &build).arg("-o").arg(build.join("out")));
        build.join("out")
    }

    /// Does what a page says under a heading, in a new folder outside the checkout, and returns what
    /// that printed.
    pub fn follow(&self, page: &str, heading: &str) -> String {
        let folder = TempDir::new().expect("a folder");
        let mut follow = self.command(checkout("tests/bindings/follow"));
        run(follow.arg(checkout(page)).arg(heading).current_dir(&folder))
    }

    fn dotnet(&self, verb: &str, project: &Path, artifacts: &Path) -> Command {
        let mut command = self.command("dotnet");
        command.arg(verb).arg(project).args(["-c", "Release", "--artifacts-path"]).arg(artifacts);
        command.arg("--source").arg(self.prefix().join("nuget"));
        command
    }
}
