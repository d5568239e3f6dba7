"""A release's arena client plays on today's server, and the reverse, over loopback.

Both sides record the match, and the two demos show what crossed the wire.
"""

import json
import select
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from process import GuardError, attempt, run
from trees import Release, todays_binaries

PLAYER = "guest"
# Bots act at random and the machine may be busy, so a match in which too little has happened is
# followed by a longer one. A disconnection or a wrong value fails at once.
MATCH_SECONDS = [3, 6, 12, 48]
SERVER_WAIT_SECONDS = 60
LEAST_POSITIONS = 30

Event = dict[str, Any]


@dataclass(frozen=True)
class ShipState:
    """The fields of a ship that every client is sent."""

    name: str
    position: tuple[float, ...]
    heading: float
    health: int


@contextmanager
def serving(binaries: Path, demo: Path) -> Iterator[str]:
    """Runs a server with three bots on a free port, and gives its address."""
    lifetime = max(MATCH_SECONDS) + SERVER_WAIT_SECONDS
    options = ["--bind=127.0.0.1:0", "--bots=3", f"--seconds={lifetime}", f"--record={demo}"]
    command = [str(binaries / "arena"), "server", *options]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    try:
        assert server.stdout
        has_spoken = select.select([server.stdout], [], [], SERVER_WAIT_SECONDS)[0]
        line = server.stdout.readline() if has_spoken else ""
        if not line.startswith("listening on "):
            raise GuardError("the server did not start")
        yield line.split()[-1]
        # The server finishes its demo on this signal.
        server.terminate()
        if server.wait(SERVER_WAIT_SECONDS) != 0:
            raise GuardError(f"the server exited with {server.returncode}")
    finally:
        server.kill()
        server.communicate()


def read_demo(demo: Path) -> list[Event]:
    dump = run(todays_binaries() / "sendtable", "demo", "dump", demo)
    return [json.loads(line) for line in dump.splitlines()]


def fields_of(events: list[Event], type_name: str) -> list[Event]:
    return [event["fields"] for event in events if event["type"] == type_name and "fields" in event]


def ship_states(events: list[Event]) -> set[ShipState]:
    return {
        ShipState(ship["name"], tuple(ship["position"]), ship["heading"], ship["health"])
        for ship in fields_of(events, "Ship")
    }


def missing_play(seen: list[Event]) -> list[str]:
    """What a client should have seen and has not. Only the server moves ships and fires shots."""
    states = ship_states(seen)
    own = {state.position for state in states if state.name == PLAYER}
    others = {state.position for state in states if state.name != PLAYER}
    own_ammo = {ship["ammo"] for ship in fields_of(seen, "Ship") if ship["name"] == PLAYER}
    chat = [said["text"] for said in fields_of(seen, "Said")]
    signs = {
        "the map and its table": any(event["event"] == "entry" for event in seen),
        "the notice that it joined": f"{PLAYER} joined" in chat,
        "its ship obey its inputs": len(own) >= LEAST_POSITIONS,
        "its ship fire": len(own_ammo) > 1,
        "other ships move": len(others) >= LEAST_POSITIONS,
        "a shot": bool(fields_of(seen, "Shot")),
    }
    return [sign for sign, is_seen in signs.items() if not is_seen]


def play(*, client: Path, server: Path, folder: Path) -> int:
    """Returns how many states of ships the client saw, all of which the server had."""
    client_demo, server_demo = folder / "client.demo", folder / "server.demo"
    for seconds in MATCH_SECONDS:
        with serving(server, server_demo) as address:
            options = [f"--name={PLAYER}", f"--seconds={seconds}", f"--record={client_demo}"]
            result = attempt(client / "arena", "client", address, *options)
        if "no answer from" in result.stderr:
            missing = ["an answer"]
            continue
        if result.returncode != 0:
            raise GuardError(f"the client exited with {result.returncode}: {result.stderr.strip()}")

        seen = read_demo(client_demo)
        if wrong := ship_states(seen) - ship_states(read_demo(server_demo)):
            raise GuardError(f"the client saw what the server never had, such as {wrong.pop()}")
        if not (missing := missing_play(seen)):
            return len(ship_states(seen))
    raise GuardError(f"in {seconds} s the client did not see: {'; '.join(missing)}")


def check(release: Release) -> str:
    released, today = release.binaries, todays_binaries()
    pairings = {
        "its client on today's server": (released, today),
        "today's client on its server": (today, released),
    }
    lines = []
    for pairing, (client, server) in pairings.items():
        with tempfile.TemporaryDirectory() as folder:
            try:
                states = play(client=client, server=server, folder=Path(folder))
            except GuardError as error:
                raise GuardError(f"{pairing}: {error}") from error
        lines.append(f"{pairing} saw {states} true states")
    return ", and ".join(lines)
