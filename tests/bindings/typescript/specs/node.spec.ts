/** The package in Node, over WebSocket. */

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { NO_ENTITY, type TransferId } from "sendtable";
import * as ahead from "../generated/ahead.js";
import * as clashing from "../generated/clashing.js";
import {
  Client,
  Goto,
  Ignore,
  Listen,
  Mover,
  Shove,
  Walker,
  Whoami,
  Words,
} from "../generated/crowd.js";
import * as frame from "../generated/frame.js";
import { test } from "../src/fixtures.js";
import { connect, join, refusal } from "../src/session.js";

const WASM = new URL(import.meta.resolve("sendtable/sendtable.wasm"));

test("the wasm file is at most 350 KB gzipped", () => {
  const bytes = gzipSync(readFileSync(WASM)).length;
  console.log(`sendtable.wasm: ${bytes} bytes gzipped`);
  expect(bytes).toBeLessThanOrEqual(350_000);
});

test("the wasm file can be given, and one that is missing is named", async () => {
  expect((await Client.create({ wasm: readFileSync(WASM) })).state).toBe("disconnected");
  await expect(Client.create({ wasm: new URL("none.wasm", WASM) })).rejects.toThrow(
    /none\.wasm; serve it/,
  );
  await expect(Client.create({ serverKey: "abc" })).rejects.toThrow("64 hexadecimal digits");
  await expect(Client.create({ timeoutMs: -1 })).rejects.toThrow("`timeoutMs`: -1");
});

test("a wasm file of another release, or of another program, is refused", async () => {
  const later = readFileSync(WASM);
  const release = later.lastIndexOf("sendtable") + "sendtable".length;
  const ours = later.toString("utf8", release);
  later.write("9", release);
  for (const [wasm, theirs] of [
    [later, `9${ours.slice(1)}`],
    [later.subarray(0, 8), "unknown"],
  ] as const) {
    await expect(Client.create({ wasm })).rejects.toMatchObject({
      code: "mismatch",
      message: `the release of the wasm file is ${theirs}, and this package needs ${ours}`,
    });
  }
});

test("each way of failing to join has its reason", async ({ host }) => {
  const { url } = await host(1);
  expect(await refusal(url, { credential: "x" })).toMatchObject({
    reason: "denied",
    words: "<b>banned</b>",
  });
  expect(await refusal(url, { serverKey: "11".repeat(32) })).toMatchObject({
    reason: "wrongServerKey",
  });
  expect(await refusal(url, { encryption: false })).toMatchObject({ reason: "incompatible" });
  expect((await refusal(url, { carrier: "webtransport" })).description).toContain("missing here");
  expect((await refusal("localhost:27015")).description).toContain("must start with http://");
  const stranger = await frame.Client.create();
  const why = await new Promise((disconnected) => {
    stranger.connect(url, { onHit: () => undefined, disconnected });
  });
  expect(why).toMatchObject({ description: "refused: the server speaks another protocol" });
});

test("a join URL that answers with anything else is bounded and named", async () => {
  const answers = ["<html>", `{"pad": "${"x".repeat(1 << 20)}"}`];
  const server = createServer(({ url }, response) => response.end(answers[Number(url?.at(-1))]));
  await once(server.listen(0, "127.0.0.1"), "listening");
  for (const path of answers.keys()) {
    const why = await refusal(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${path}`);
    expect(why.description).toContain("the answer is no join document");
  }
  server.close();
});

test("a value outside the schema is refused by name, and the session goes on", async ({ host }) => {
  const { client } = await join((await host(1)).url);
  const call = (strict: number, lenient = 0) => client.call(Ignore, { strict, lenient }, 100);
  for (const strict of [10, 256, -1, 1.5, NaN]) {
    await expect(call(strict)).rejects.toMatchObject({
      code: "invalidValue",
      message: expect.stringMatching(/Ignore\S*\.strict/),
    });
  }
  await expect(call(1, 9000)).rejects.toMatchObject({ name: "CallError", code: "timedOut" });
  expect(() => {
    client.send(Goto, { url: "x".repeat(1 << 22) });
  }).toThrow("Goto.url");
  // That has grown the wasm memory.
  expect(await client.call(Whoami, {}, 60_000)).toBe("WebSocket");
  const lost = client.call(Ignore, { strict: 0, lenient: 0 }, 60_000);
  client.disconnect();
  await expect(lost).rejects.toMatchObject({ code: "sessionLost" });
  expect(() => {
    client.send(Shove, {});
  }).toThrow(expect.objectContaining({ code: "notConnected" }));
});

test("entities and tables read the same into old objects as into new", async ({ host }) => {
  const { client } = await join((await host(12)).url);
  const movers = client.entities(Mover);
  expect(movers.map(({ state }) => state.name)).toEqual(
    movers.map((_, index) => `Zoë 🚀 ${index}`),
  );
  const old = client.entities(Mover).reverse();
  const names = ["", "Zoe 🚀 1", "Zoë 🚁 2", "Zoë 🚀 ", "Zoë 🚀 44"];
  old.forEach(({ state }, index) =>
    Object.assign(state, { name: names[index] ?? state.name, gear: [7, 7, 7] }),
  );
  expect(client.entities(Mover, [...old, ...client.entities(Mover)])).toEqual(movers);
  expect(client.get(Mover, NO_ENTITY)).toBeUndefined();
  expect(client.entries(Words).map((entry) => client.text(Words, entry))).toEqual(["\ufeffhi"]);
  expect([client.find(Words, "\ufeffhi"), client.find(Words, "hi")]).toEqual([
    client.entries(Words)[0],
    undefined,
  ]);
  client.disconnect();
});

test("a client that is ahead of its server translates", async ({ host }) => {
  const [client, { url }] = await Promise.all([ahead.Client.create(), host(1)]);
  await new Promise<void>((synced) => {
    client.connect(url, { synced });
  });
  expect([ahead.Client.version, client.version]).toEqual([2, 1]);
  expect(client.entities(ahead.Mover)[0]?.state).toEqual({
    leader: client.entities(ahead.Mover)[0]?.id,
    title: "Zoë 🚀 0",
    gearCount: 2,
    shield: 7,
  });
  expect(await client.call(ahead.Whoami, {}, 60_000)).toBe("WebSocket");
  expect(() => {
    client.send(ahead.Wave, {});
  }).toThrow(expect.objectContaining({ code: "otherVersion" }));
  client.disconnect();
});

test("awkward names keep their values", async () => {
  const client = await clashing.Client.create();
  const facing = [
    { x: 1, y: 0, z: 0 },
    { x: 0, y: 1, z: 0 },
  ];
  const mount: clashing.Mount = {
    rider: NO_ENTITY,
    goal: { kind: "Follow", leader: NO_ENTITY },
    stMtime: ["Run", "Walk"],
    facing,
  };
  expect(structuredClone(client.asReceived(clashing.Mount, mount))).toEqual(mount);
  const rider = { mount: null, last: { some: NO_ENTITY } };
  expect(client.asReceived(clashing.Rider, rider)).toEqual(rider);
  expect(() => client.asReceived(clashing.Mount, { ...mount, stMtime: ["Run"] })).toThrow(
    "Mount.stMtime",
  );
});

const step = (walker: Walker, { dx }: { dx: number }) => (walker.x += dx);

test("a blended prediction eases a correction out, with no step back", async ({ host }) => {
  const { client } = await join((await host(0)).url, { correctionEasingMs: 3000 });
  await expect.poll(() => client.owned(Walker)).toHaveLength(1);
  const id = client.owned(Walker)[0] ?? NO_ENTITY;
  const places: number[] = [];
  while (places.at(-1) !== 50) {
    await sleep(5);
    const { ticksDue } = client.beginFrame();
    for (let tick = 0; tick < ticksDue; tick++) client.sendInput({ dx: 0 });
    if (places.push(client.predictBlended(Walker, id, step)?.x ?? NaN) === 20)
      client.send(Shove, {});
  }
  expect(places).toEqual(places.toSorted((a, b) => a - b));
  expect(places.filter((x) => x > 1 && x < 49).length).toBeGreaterThan(2);
  client.disconnect();
});

test("a blended prediction lies between the last two inputs, and passes an error on", async ({
  host,
}) => {
  const { client } = await join((await host(0)).url);
  await expect.poll(() => client.owned(Walker)).toHaveLength(1);
  const id = client.owned(Walker)[0] ?? NO_ENTITY;
  for (let frames = 0; frames < 30;) {
    await sleep(5);
    const { ticksDue, tickFraction } = client.beginFrame();
    if (ticksDue === 0) continue;
    for (let tick = 0; tick < ticksDue; tick++) client.sendInput({ dx: 1 });
    const newest = client.predict(Walker, id, step)?.x ?? NaN;
    expect(client.predictBlended(Walker, id, step)?.x).toBeCloseTo(newest - 1 + tickFraction, 2);
    frames++;
  }

  client.sendInput({ dx: 1 });
  const fail = () => {
    throw new Error("the game's own");
  };
  expect(() => client.predictBlended(Walker, id, fail)).toThrow("the game's own");
  expect(client.predictBlended(Walker, id, step)).toBeDefined();
  client.disconnect();
});

for (const ending of ["disconnect", "connect"]) {
  test(`no input is due in the frame in which a handler's ${ending} ends the session`, async ({
    host,
  }) => {
    const { url } = await host(0);
    const [dues, seen] = [[] as number[], { hasEnded: false }];
    const hooks = {
      onLine() {
        if (!dues.at(-1) || seen.hasEnded) return;
        seen.hasEnded = true;
        if (ending === "connect") connect(client, url);
        else client.disconnect();
      },
    };
    const { client } = await join(url, {}, hooks);
    client.send(Listen, {});
    while (!seen.hasEnded) {
      // Several ticks pass between two frames.
      await sleep(100);
      const { ticksDue } = client.beginFrame();
      for (let tick = 0; tick < ticksDue; tick++) client.sendInput({ dx: 0 });
      dues.push(ticksDue);
    }
    expect(dues.at(-1)).toBe(0);
    client.disconnect();
  });
}

test("a transfer goes up and comes down, unless it is too large", async ({ host }) => {
  let offered: (id: TransferId) => void;
  const { client } = await join(
    (await host(0)).url,
    {},
    {
      transferEvent(event) {
        if (event.change === "offered") offered(event.id);
      },
    },
  );
  const file = Uint8Array.from({ length: 200_000 }, (_, at) => at % 251);
  const echo = async (maxBytes: number) => {
    client.sendTransfer("file", file);
    return client.download(
      await new Promise<TransferId>((resolve) => (offered = resolve)),
      maxBytes,
    );
  };
  expect(Buffer.from(await echo(file.length)).equals(file)).toBe(true);
  await expect(echo(file.length - 1)).rejects.toThrow("more than 199999 bytes");
  client.disconnect();
});

test("a connect replaces the session, and neither handler takes that for a loss", async ({
  host,
}) => {
  const { url } = await host(2);
  const [client, heard] = [await Client.create(), [] as string[]];
  const dial = (name: string) =>
    connect(client, url, {
      entityEvent(event) {
        if (event.of(Mover) && event.change !== "changed") heard.push(`${name} ${event.change}`);
      },
      disconnected: () => heard.push(`${name} lost`),
    });
  await dial("a").outcome;
  expect(() => {
    client.connect(url, { onLine: () => undefined }, new Uint8Array(3));
  }).toThrow("no resume token");
  expect(client.carrier).toBe("websocket");
  await expect.poll(() => heard.length).toBe(2);
  dial("b");
  client.disconnect();
  await dial("c").outcome;
  await expect.poll(() => heard.length).toBe(6);
  expect([...new Set(heard)]).toEqual(["a spawned", "a despawned", "c spawned"]);
  client.disconnect();
  await expect.poll(() => heard).toContain("c lost");
});

test("a client that redials a bad URL at once lets timers run", async () => {
  const client = await Client.create();
  const progress = { tries: 0, hasSlept: false };
  void sleep(0).then(() => (progress.hasSlept = true));
  await new Promise<void>((resolve) => {
    const disconnected = () => {
      if (progress.tries++ < 50) connect(client, "127.0.0.1:9", { disconnected });
      else resolve();
    };
    disconnected();
  });
  expect(progress.hasSlept).toBe(true);
});

test("a client resumes, and is told of a redirect that it cannot follow", async ({ host }) => {
  const { url } = await host(0);
  const first = await join(url);
  const second = connect(await Client.create(), url, {}, first.client.resumeToken());
  expect(await second.outcome).toBeUndefined();
  expect(await second.client.call(Whoami, {}, 60_000)).toBe("WebSocket again");
  await first.ending;
  second.client.send(Goto, { url: "" });
  expect((await second.ending).description).toContain("a redirect without `with_url`");
});
