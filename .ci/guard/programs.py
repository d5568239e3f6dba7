"""A release's examples and guide, unchanged, compile and pass against today's crates.

Its derived protocols also keep their fingerprints.
"""

import re

from process import GuardError, run
from trees import PROBES, TARGET, Release, cargo

# The tests of this package use hidden items. It is in the workspace for its generated names.
PACKAGES = ["--workspace", "--exclude=test-codec"]


def check(release: Release) -> str:
    expected = {probe: run(release.binaries / probe.binary).strip() for probe in PROBES}

    report = cargo(release.upgraded, "test", "--no-fail-fast", "--tests", *PACKAGES, is_tested=True)
    passed = sum(map(int, re.findall(r"(\d+) passed", report)))
    if passed == 0:
        raise GuardError(f"no test ran\n{report}")

    # `--all-targets` selects the same features as the tests did, so only the binaries are new.
    cargo(release.upgraded, "build", "--all-targets", *PACKAGES, is_tested=True)
    for probe, released in expected.items():
        today = run(TARGET / "debug" / probe.binary).strip()
        if today != released:
            raise GuardError(f"{probe.folder} had the fingerprint {released}, and now has {today}")
    return f"{passed} tests pass, and {len(PROBES)} derived protocols keep their fingerprints"
