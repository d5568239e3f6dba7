/** The conformance scenario's client. Its arguments are a version, `client` and a URL. */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Disconnect, Entry, Id } from "sendtable";
import * as behind from "../generated/behind.js";
import * as current from "../generated/conformance.js";

const [version, , url = ""] = process.argv.slice(2);
// The scenario reads only what both versions have.
const protocol = version === "1" ? (behind as unknown as typeof current) : current;
const { Add, Beacon, Client, Done, Echo, MAP_BYTES, Sounds, STEPS, Unit } = protocol;

function sample(unit: Id<current.Unit>, sound: Entry<"Sounds">): current.Everything {
  return {
    flag: true,
    tiny: 5,
    ranged: -299,
    negative: -8_000_000,
    large: 2n ** 64n - 1n,
    huge: -2n,
    count: 1n << 40n,
    delta: -77n,
    raw: Math.fround(0.1),
    precise: -7.875,
    heading: Math.fround(Math.PI / 2),
    flat: { x: 1.5, y: -2.5 },
    place: { x: 0.25, y: -8, z: 8 },
    turn: { x: 0, y: 1, z: 0, w: 0 },
    up: { x: 1, y: 0, z: 0 },
    wait: 1500,
    name: "Zoë 🚀",
    path: "a/b",
    blob: Uint8Array.of(0, 255, 7),
    mask: Array.from({ length: 9 }, (_, bit) => bit % 8 === 0),
    buttons: { jump: true, fire: false, duck: true },
    rank: "High",
    weapons: [
      { kind: "Fists" },
      { kind: "Rocket", fuse: 500, label: "red" },
      { kind: "Laser", power: 0.1 },
    ],
    corners: [
      { x: -1, y: 2 },
      { x: 3, y: -70_000 },
    ],
    rows: [[1, 2], []],
    present: "here",
    absent: null,
    nested: { some: null },
    scores: new Map([
      ["ada", 3],
      ["bob", 4],
    ]),
    visited: new Set([
      { x: 1, y: 1 },
      { x: 1, y: 2 },
    ]),
    anyone: unit,
    unit,
    sound,
    when: 99,
  };
}

const client = await Client.create({ credential: "sesame" });
const seen: { unit?: Id<current.Unit>; sum?: number; map?: Uint8Array; ending?: Disconnect } = {};
let moves = 0;

client.connect(url, {
  onWelcome({ all }) {
    assert.deepEqual(structuredClone(all), sample(all.unit, all.sound));
    assert.deepEqual(
      [client.text(Sounds, all.sound), client.data(Sounds, all.sound)],
      ["laser", 7],
    );
    const unit = client.get(Unit, all.unit);
    assert.deepEqual([unit?.health, unit?.name, unit?.ammo], [75, "scout", 9]);
    assert.deepEqual(client.owned(Unit), [all.unit]);
    client.send(Echo, { all: sample(all.unit, all.sound) });
    void client.call(Add, { a: 200, b: 100 }, 60_000).then((sum) => (seen.sum = sum));
    seen.unit = all.unit;
  },
  // One version answers at once, and the other later.
  onAdd: ({ a, b }) => (version === "1" ? a + b : Promise.resolve(a + b)),
  entityEvent(event) {
    const unit = event.of(Unit);
    if (unit?.change === "changed") {
      assert(unit.hasChanged("at") && !unit.hasChanged("name"));
      moves++;
    } else if (unit?.change === "despawned") {
      assert.equal(unit.state()?.at.x, STEPS);
      client.disconnect("passed");
    }
  },
  transferEvent(event) {
    if (event.change === "completed") return;
    assert.deepEqual(event, { change: "offered", id: event.id, name: "map", size: MAP_BYTES });
    void client.download(event.id, MAP_BYTES).then((map) => (seen.map = map));
  },
  disconnected(why) {
    seen.ending = why;
  },
});

let [steps, shown, isDone] = [0, 0, false];
for (let frames = 0; !seen.ending; frames++) {
  assert(frames < 60 * 60, "the scenario did not end");
  await sleep(16);
  const { ticksDue } = client.beginFrame();
  if (seen.unit === undefined || isDone) continue;
  for (let due = ticksDue; due > 0 && steps < STEPS; due--, steps++) client.sendInput({ dx: 1 });
  assert.equal(client.predict(Unit, seen.unit, (unit, { dx }) => (unit.at.x += dx))?.at.x, steps);
  const before = shown;
  shown = client.interpolated(Unit, seen.unit)?.at.x ?? -1;
  assert(shown >= before);
  isDone = shown === STEPS && seen.map !== undefined && seen.sum !== undefined;
  if (isDone) {
    assert.deepEqual(
      [client.level?.name, seen.sum, client.version],
      ["dunes", 300, Number(version)],
    );
    assert.deepEqual(
      seen.map,
      Uint8Array.from({ length: MAP_BYTES }, (_, at) => at % 251),
    );
    const beacons = client.interpolatedAll(Beacon).map(({ state }) => ({ ...state.at }));
    assert.deepEqual(beacons, [{ x: 5, y: 5, z: 0 }]);
    assert(moves > 0 && (client.stats()?.receivedPackets ?? 0) > 0);
    client.send(Done, {});
  }
}
assert(isDone && seen.ending.reason === "local", seen.ending.description);
