/** Code that a release has generated, as a game would have committed it, on today's package. */

import { expect } from "@playwright/test";
import * as ahead from "../released/ahead.js";
import * as conformance from "../released/conformance.js";
import * as everything from "../released/everything.js";
import * as fleet from "../released/fleet3.js";
import { test } from "../src/fixtures.js";

test("released code loads, and plays through a translation", async ({ host }) => {
  for (const { Client } of [conformance, everything, fleet]) {
    expect((await Client.create()).state).toBe("disconnected");
  }
  const [client, { url }] = await Promise.all([ahead.Client.create(), host(1)]);
  await new Promise<void>((synced) => {
    client.connect(url, { synced });
  });
  expect(client.entities(ahead.Mover)[0]?.state).toMatchObject({ title: "Zoë 🚀 0", gearCount: 2 });
  expect(await client.call(ahead.Whoami, {}, 60_000)).toBe("WebSocket");
  client.disconnect();
});
