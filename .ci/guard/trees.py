"""The three Cargo workspaces that the guard builds: today's, a release, and a mix of the two.

They share one target folder, so that dependencies are built once. Cargo tells packages apart there
by name, version, dependencies and path within the workspace, and trusts modification times. Each
scratch workspace therefore sees to it that nothing of another is taken for its own.
"""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from process import GuardError, attempt, run

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
SCRATCH = TARGET / "guard"

# The folders of the crates that users depend on.
CRATE_FOLDERS = ["codegen", "derive", "runtime"]
# The packages that stand for users' programs, by folder.
USER_PACKAGES = ["examples/*", "tests/guide", "tests/codec", "tests/codec/twin"]


@dataclass(frozen=True)
class Probe:
    """A program that is added to a package to print the fingerprint of its derived protocol."""

    package: str
    folder: str
    source: str

    @property
    def binary(self) -> str:
        return f"{self.package}-fingerprint"


PROBES = [
    Probe(
        package="chat-derive",
        folder="examples/chat-derive",
        source='#[path = "../protocol.rs"] mod chat; use {chat::Chat as P, sendtable::Protocol};',
    ),
    Probe(
        package="codec-twin",
        folder="tests/codec/twin",
        source="use {codec_twin::everything::Everything as P, netcode::Protocol};",
    ),
]
PROBE_MAIN = 'fn main() { println!("{:016x}", P::fingerprint().unwrap()); }'


def cargo(workspace: Path, command: str, *arguments: str, is_tested: bool = False) -> str:
    # A release's profile optimises these in every build, and only its tests need that.
    plain = [] if is_tested else ["sendtable", "sendtable-schema"]
    options = [f"--config=profile.dev.package.{package}.opt-level=0" for package in plain]
    return run(
        "cargo", command, "--quiet", "--target-dir", TARGET, *options, *arguments, cwd=workspace
    )


def select(*packages: str) -> list[str]:
    return [f"--package={package}" for package in packages]


def keep_binaries(folder: Path, binaries: list[str]) -> Path:
    """Copies what Cargo has just built, before another workspace's build replaces it."""
    folder.mkdir(parents=True, exist_ok=True)
    for binary in binaries:
        shutil.copy(TARGET / "debug" / binary, folder)
    return folder


@cache
def todays_binaries() -> Path:
    """The folder of today's `arena` and `sendtable`."""
    # The tests have built both already, and any other selection would build them anew.
    cargo(ROOT, "test", "--locked", "--workspace", "--no-run", is_tested=True)
    return keep_binaries(SCRATCH / "today", ["arena", "sendtable"])


def edit_manifest(workspace: Path, pattern: str, replacement: str) -> None:
    manifest = workspace / "Cargo.toml"
    text, count = re.subn(pattern, replacement, manifest.read_text(), flags=re.MULTILINE)
    if count == 0:
        raise GuardError(f"nothing in {manifest} matches {pattern}")
    manifest.write_text(text)


class Release:
    """A released commit. Its workspaces and programs are made when a check first asks for them."""

    def __init__(self, commit: str) -> None:
        self.commit = commit
        self.folder = SCRATCH / commit
        if attempt("git", "cat-file", "-e", f"{commit}^{{commit}}", cwd=ROOT).returncode != 0:
            raise GuardError(
                f"the release {commit} is not in this clone's history; "
                "if the clone is shallow, run `git fetch --unshallow`"
            )

    def unpack(self, name: str, *tar_options: str) -> Path:
        workspace, archive = self.folder / name, self.folder / "source.tar"
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.mkdir(parents=True)
        run("git", "archive", "--output", archive, self.commit, cwd=ROOT)
        run("tar", "--extract", "--file", archive, *tar_options, cwd=workspace)
        for probe in PROBES:
            path = workspace / probe.folder / "src/bin" / f"{probe.binary}.rs"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"//! Added by the guard.\n{probe.source}\n{PROBE_MAIN}\n")
        return workspace

    @cached_property
    def original(self) -> Path:
        """The release's workspace. A suffix on the version keeps its crates apart from today's."""
        workspace = self.unpack("original")
        edit_manifest(workspace, r'^version = "(.*)"', rf'version = "\1+{self.commit}"')
        return workspace

    @cached_property
    def upgraded(self) -> Path:
        """The release's programs on today's crates, as a user has them after `cargo update`."""
        # New modification times keep these programs apart from those of another release.
        workspace = self.unpack("upgraded", "--touch")
        for folder in CRATE_FOLDERS:
            shutil.rmtree(workspace / folder)
            # The guide tells users these paths, and its tests look there.
            (workspace / folder).symlink_to(ROOT / folder)
        manifests = (path for it in USER_PACKAGES for path in workspace.glob(f"{it}/Cargo.toml"))
        members = sorted(str(path.parent.relative_to(workspace)) for path in manifests)
        edit_manifest(workspace, r"^members = \[[^\]]*\]", f"members = {members}")
        # A user's requirement is not exact, so any compatible version meets it.
        edit_manifest(
            workspace, r'path = "([^"]*)", version = "=', rf'path = "{ROOT}/\1", version = "'
        )
        shutil.copy(ROOT / "Cargo.lock", workspace)
        return workspace

    def build(self, *options: str) -> str:
        """Builds the release's `arena`, `sendtable` and probes, and returns what Cargo printed."""
        packages = select("arena", "sendtable-cli", *(probe.package for probe in PROBES))
        return cargo(self.original, "build", *packages, *options)

    @cached_property
    def binaries(self) -> Path:
        """The folder of the release's `arena`, `sendtable` and probes."""
        self.build()
        binaries = ["arena", "sendtable", *(probe.binary for probe in PROBES)]
        return keep_binaries(self.folder / "binaries", binaries)
