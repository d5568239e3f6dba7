"""Runs other programs, each for a limited time."""

import shlex
import subprocess
from pathlib import Path

LIMIT_SECONDS = 1200


class GuardError(Exception):
    """A check has failed, or cannot be made."""


def attempt(
    *command: str | Path, cwd: Path | None = None, limit_seconds: int = LIMIT_SECONDS
) -> subprocess.CompletedProcess[str]:
    """Runs a command whose exit status the caller judges."""
    try:
        return subprocess.run(
            command,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limit_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise GuardError(str(error)) from error


def run(*command: str | Path, cwd: Path | None = None, limit_seconds: int = LIMIT_SECONDS) -> str:
    """Runs a command that must succeed, and returns what it printed."""
    result = attempt(*command, cwd=cwd, limit_seconds=limit_seconds)
    if result.returncode != 0:
        line = shlex.join(map(str, command))
        raise GuardError(
            f"`{line}` exited with {result.returncode}\n{result.stdout}{result.stderr}"
        )
    return result.stdout
