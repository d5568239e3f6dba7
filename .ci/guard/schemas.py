"""Today's command gives each schema of a release the same fingerprints, or refuses it alike."""

import re
from dataclasses import dataclass
from pathlib import Path

from process import GuardError, attempt
from trees import Release, todays_binaries

NOT_SCHEMAS = {"Cargo.toml", "rustfmt.toml", "ruff.toml"}


@dataclass(frozen=True)
class Outcome:
    """What `sendtable check` makes of a schema and its lock."""

    status: int
    fingerprints: dict[str, str]

    def __str__(self) -> str:
        versions = (f"version {number} = {value}" for number, value in self.fingerprints.items())
        return ", ".join([f"exit status {self.status}", *versions])


def outcome(binaries: Path, schema: Path) -> Outcome:
    result = attempt(binaries / "sendtable", "check", schema)
    found = re.findall(r"version (\d+), fingerprint ([0-9a-f]{16})", result.stdout)
    return Outcome(result.returncode, dict(found))


def check(release: Release) -> str:
    paths = sorted(release.original.rglob("*.toml"))
    released = {
        path: outcome(release.binaries, path) for path in paths if path.name not in NOT_SCHEMAS
    }
    changes = [
        f"  {path.relative_to(release.original)}\n    was {before}\n    now {now}"
        for path, before in released.items()
        if (now := outcome(todays_binaries(), path)) != before
    ]
    if changes:
        raise GuardError("\n".join([f"{len(changes)} schemas have changed", *changes]))

    accepted = [before for before in released.values() if before.status == 0]
    if not accepted or not all(before.fingerprints for before in accepted):
        raise GuardError("cannot find the fingerprints in what the release's command prints")
    refused = len(released) - len(accepted)
    return f"{len(accepted)} keep their fingerprints, and {refused} are refused as before"
