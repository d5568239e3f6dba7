/** Finding servers, on a master that says what a test likes. page.spec.ts has the real one. */

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect } from "@playwright/test";
import { Client } from "../generated/ahead.js";
import { test as base } from "../src/fixtures.js";

type Answer = (query: URLSearchParams) => [status: number, body: unknown];

const test = base.extend<{ master: (answer: Answer) => string }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  master: async ({}, use) => {
    const answers: Answer[] = [];
    const server = createServer(({ url = "" }, response) => {
      const [, index, query] = /^\/(\d+)\/servers\?(.*)/.exec(url) ?? [];
      const [status, body] = answers[Number(index)]?.(new URLSearchParams(query)) ?? [404];
      response.writeHead(status).end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    await use((answer) => `http://127.0.0.1:${port}/${answers.push(answer) - 1}/`);
    server.close();
  },
});

const listed = (changes: object = {}) => ({
  code: "7QK2M-X9D4B",
  game: "Crowd",
  version: 1,
  oldest_version: 1,
  key: null,
  name: "Friday frags",
  map: "foundry",
  players: 1,
  max_players: 16,
  join_url: "https://eu1.example.com/",
  properties: { mode: "duel" },
  ...changes,
});

test("a list has the servers of all pages that a browser can join", async ({ master }) => {
  const queries: string[] = [];
  const url = master((query) => {
    queries.push(query.toString());
    const unusable = [null, "javascript:alert(1)"].map((join_url) => listed({ join_url }));
    return query.has("after")
      ? [200, { servers: [listed({ name: "Last", added_later: 1 })], next: null }]
      : [200, { servers: [...unusable, listed()], next: "7QK2M-X9D4B" }];
  });
  const [first, ...rest] = await Client.listServers(url, { map: "a&b", free: 1 });
  expect(first).toEqual({
    code: "7QK2M-X9D4B",
    joinUrl: "https://eu1.example.com/",
    version: 1,
    oldestVersion: 1,
    name: "Friday frags",
    map: "foundry",
    players: 1,
    maxPlayers: 16,
    properties: new Map([["mode", "duel"]]),
  });
  expect(rest.map(({ name }) => name)).toEqual(["Last"]);
  const query = "game=Crowd&version=2&oldest_version=1&map=a%26b&free=1&limit=500";
  expect(queries).toEqual([query, `${query}&after=7QK2M-X9D4B`]);

  const endless = master(() => [200, { servers: [listed(), listed()], next: "7QK2M-X9D4B" }]);
  expect(await Client.listServers(endless, { limit: 3 })).toHaveLength(3);
});

test("each way of not finding a server has its code", async ({ master }) => {
  const page = (changes: object) => ({ servers: [listed(changes)], next: null });
  for (const [status, body, code, message] of [
    [200, { servers: [], next: null }, "unknownCode", "no game has this code"],
    [200, page({ game: "Arena" }), "incompatible", "another game"],
    [200, page({ version: 4, oldest_version: 3 }), "incompatible", "too new"],
    [200, page({ join_url: null }), "noJoinUrl", "no browsers"],
    [429, {}, "tooFast", "too many requests"],
    [502, undefined, "unreachable", "status 502"],
    [200, "<html>", "unreachable", "gives no list"],
  ] as const) {
    const url = master(() => [status, body]);
    await expect(Client.findServer(url, "7QK2M-X9D4B")).rejects.toMatchObject({
      name: "MasterError",
      code,
      message: expect.stringContaining(message),
    });
  }
  await expect(Client.listServers("localhost:27980")).rejects.toThrow("is no http://");
});
