/** What the tests run inside a page. */

import type { CarrierKind, ClientConfig, EntityState } from "sendtable";
import loadRust, { Player } from "../bindgen/test_wasm.js";
import { Clock, Goto, Listen, Mover, Whoami } from "../generated/crowd.js";
import { join, refusal } from "../src/session.js";

/** From a task, as docs/engines/typescript.md advises. */
const nextFrame = (): Promise<number> =>
  new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve)));
const heapBytes = (): number =>
  (performance as unknown as { memory: { usedJSHeapSize: number } }).memory.usedJSHeapSize;

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

const all = {
  refusal,

  /** The carrier, as the client and the server each see it. */
  async carriers(url: string, config: ClientConfig = {}): Promise<unknown[]> {
    const { client } = await join(url, config);
    return [client.carrier, await client.call(Whoami, {}, 60_000)];
  },

  /** Has one server redirect to another. Returns that one's movers and its view of the carrier. */
  async redirected(from: string, url: string): Promise<unknown[]> {
    let sessions = 0;
    const { client } = await join(from, {}, { connected: () => sessions++ });
    client.send(Goto, { url });
    while (sessions < 2 || !client.isSynced) await nextFrame();
    return [client.entities(Mover).length, await client.call(Whoami, {}, 60_000)];
  },

  /** The median bytes that a frame allocates, as it handles events and reads every mover. */
  async garbage(
    url: string,
    reuses: boolean,
  ): Promise<{ bytes: number; movers: number; changes: number }> {
    let [changes, total] = [0, 0];
    const { client } = await join(
      url,
      {},
      {
        entityEvent(event) {
          if (event.of(Mover)?.hasChanged("at")) changes++;
        },
      },
    );
    const [bytes, shown]: [number[], EntityState<Mover>[]] = [[], []];
    while (bytes.length < 240) {
      await nextFrame();
      const before = heapBytes();
      client.beginFrame();
      total = client.interpolatedAll(Mover, reuses ? shown : []).length;
      bytes.push(heapBytes() - before);
    }
    client.disconnect();
    // The first frames are before the engine has optimised anything.
    return { bytes: median(bytes.slice(-100)), movers: total, changes };
  },

  /** Joins over each carrier, draws a frame, and then stops frames and timers for good. */
  async hide(url: string): Promise<() => { state: string; lines: number[] }[]> {
    const carriers: CarrierKind[] = ["webtransport", "websocket"];
    const sessions = await Promise.all(carriers.map((carrier) => join(url, { carrier })));
    Object.assign(globalThis, { setTimeout: () => 0, setInterval: () => 0 });
    for (const { client } of sessions) {
      client.beginFrame();
      client.send(Listen, {});
    }
    return () => sessions.map(({ client, lines }) => ({ state: client.state, lines }));
  },

  /** In each frame, the ages in milliseconds of the newest and the displayed state, and its movers. */
  async ages(
    url: string,
    seconds: number,
    carrier: CarrierKind,
    busyMs: number,
  ): Promise<number[][]> {
    const { client } = await join(url, { carrier });
    const [ages, shown]: [number[][], EntityState<Mover>[]] = [[], []];
    for (const end = performance.now() + 1000 * seconds; (await nextFrame()) < end;) {
      const { ticksDue } = client.beginFrame();
      for (let tick = 0; tick < ticksDue; tick++) client.sendInput({ dx: 1 });
      const movers = client.interpolatedAll(Mover, shown).length;
      const clocks = [client.entities(Clock)[0], client.interpolatedAll(Clock)[0]];
      const now = performance.timeOrigin + performance.now();
      ages.push([...clocks.map((clock) => now - (clock?.state.ms ?? NaN)), movers]);
      for (const done = performance.now() + busyMs; performance.now() < done;);
    }
    client.disconnect();
    return ages;
  },

  async rust(url: string): Promise<Player> {
    await loadRust();
    return new Player(url);
  },
};

declare global {
  var checks: typeof all;
}
globalThis.checks = all;
