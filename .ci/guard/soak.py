"""The soak converges with a release's own clients in it.

Cargo would build both runtimes again to put them into one program, so rustc links the libraries
that the two workspaces have built.
"""

import json
import os
import shutil
from pathlib import Path

from process import GuardError, run
from trees import ROOT, Release, cargo

SOAK = ROOT / "tests/soak"
JSON = "--message-format=json"
LONG_RUN = {"SOAK_SEEDS": "1..=20", "SOAK_ROUNDS": "96"}
# The long run alone takes 15 to 20 minutes of processor time.
LIMIT_SECONDS = 2 * 3600


def library(report: str, name: str) -> Path:
    """The file of the library with this name that a build has given to its programs."""
    files = {
        file
        for message in map(json.loads, report.splitlines())
        if message["reason"] == "compiler-artifact" and message["target"]["name"] == name
        if name != "sendtable" or "net" in message["features"]
        for file in message["filenames"]
        if file.endswith(".rlib")
    }
    if len(files) != 1:
        raise GuardError(f"expected one build of {name}, and found {sorted(files)}")
    return Path(files.pop())


def play(release: Release, *options: str, todays_build: str, released_build: str) -> str:
    """Takes rustc's options and Cargo's reports of the two builds. Returns the soak's output."""
    today = library(todays_build, "sendtable")
    folder = release.folder / "soak"
    folder.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_suffix(".rs"), folder)
    shutil.copy(SOAK / "src/client/session.rs", folder)
    generate = ["generate", str(SOAK / "schemas/v1.toml"), "--crate-path=released"]
    run(release.binaries / "sendtable", *generate, "-o", folder / "v1.rs")
    run(
        "rustc",
        "--edition=2024",
        *options,
        f"-Ldependency={today.parent}",
        f"--extern=sendtable={today}",
        f"--extern=test_soak={library(todays_build, 'test_soak')}",
        f"--extern=released={library(released_build, 'sendtable')}",
        "soak.rs",
        cwd=folder,
    )
    return run(folder / "soak", limit_seconds=LIMIT_SECONDS).strip()


def check(release: Release) -> str:
    # The tests have built this already, and any other selection would build it anew.
    today = cargo(ROOT, "test", "--locked", "--workspace", "--no-run", JSON, is_tested=True)
    return play(release, todays_build=today, released_build=release.build(JSON)).splitlines()[-1]


def check_at_length(release: Release) -> str:
    """Many seeds, each for long enough to judge the heap. Optimising pays for itself here."""
    os.environ.update(LONG_RUN | dict(os.environ))
    fast = ["--release", "--config=profile.release.overflow-checks=true", JSON]
    today = cargo(ROOT, "test", "--locked", "--package=test-soak", "--no-run", *fast)
    released = cargo(release.original, "build", "--package=sendtable", *fast)
    return "\n" + play(release, "-O", todays_build=today, released_build=released)
