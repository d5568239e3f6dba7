"""Checks that users of the releases in .ci/releases notice nothing of today's code.

Run it with `.ci/run guard`. `python3 .ci/guard CHECK...` runs only the named checks, and
nothing else runs `long-soak`.
"""

import sys
import time
from collections.abc import Callable

import committed
import names
import play
import programs
import schemas
import soak
from process import GuardError
from trees import ROOT, Release

CHECKS: dict[str, Callable[[Release], str]] = {
    "schemas": schemas.check,
    "play": play.check,
    "soak": soak.check,
    "names": names.check,
    "programs": programs.check,
    "committed": committed.check,
    "long-soak": soak.check_at_length,
}
USUAL_CHECKS = [name for name in CHECKS if name != "long-soak"]


def released_commits() -> list[str]:
    lines = (ROOT / ".ci/releases").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def passes(name: str, release: Release) -> bool:
    start = time.monotonic()
    try:
        summary = CHECKS[name](release)
    except GuardError as error:
        print(f"guard {release.commit} {name}: FAILED: {error}", flush=True)
        return False
    print(
        f"guard {release.commit} {name}: {summary} ({time.monotonic() - start:.0f} s)", flush=True
    )
    return True


def main(wanted: list[str]) -> int:
    if not set(wanted) <= set(CHECKS):
        print(f"error: the checks are {', '.join(CHECKS)}", file=sys.stderr)
        return 2
    try:
        releases = [Release(commit) for commit in released_commits()]
    except GuardError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    results = [passes(name, release) for release in releases for name in wanted or USUAL_CHECKS]
    return 0 if results and all(results) else 1


sys.exit(main(sys.argv[1:]))
