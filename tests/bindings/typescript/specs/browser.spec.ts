/** The package, and the Rust carrier, in Chromium. */

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, type Page } from "@playwright/test";
import { test } from "../src/fixtures.js";

/** Changes what a join URL says of WebTransport. */
async function misinform(page: Page, url: string, change: object): Promise<void> {
  const { webtransport } = (await (await fetch(url)).json()) as { webtransport: object };
  const json = { webtransport: { ...webtransport, ...change } };
  await page.route(url, (route) => route.fulfill({ json }));
}

/** On a busy machine WebTransport may need more than the usual second. */
const PATIENT = { fallbackAfterMs: 60_000, connectTimeoutMs: 60_000 };

test("a page with no frames and no timers keeps its session for a minute", async ({
  lab,
  host,
}) => {
  const { url } = await host(10);
  const report = await lab.evaluateHandle((url) => checks.hide(url), url);
  await sleep(60_000);
  for (const { state, lines } of await report.evaluate((read) => read())) {
    expect(state).toBe("connected");
    expect(lines.length).toBeGreaterThan(1500);
    expect(lines).toEqual(lines.map((_, index) => (lines[0] ?? 0) + index));
  }
});

test("it joins over WebTransport, or over WebSocket when told to", async ({ lab, host }) => {
  const { url } = await host(1);
  const carriers = (url: string, config: object) =>
    lab.evaluate(([url, config]) => checks.carriers(url, config), [url, config] as const);
  expect(await carriers(url, PATIENT)).toEqual(["webtransport", "WebTransport"]);
  expect(await carriers(url, { carrier: "websocket" })).toEqual(["websocket", "WebSocket"]);
  expect(await carriers(url.replace("http", "ws"), {})).toEqual(["websocket", "WebSocket"]);
});

test("it falls back when UDP is silent", async ({ lab, host }) => {
  const { url } = await host(1);
  const silent = createSocket("udp4").bind(0, "127.0.0.1");
  await once(silent, "listening");
  const heard = once(silent, "message");
  await misinform(lab, url, { port: silent.address().port });
  expect(await lab.evaluate((url) => checks.carriers(url), url)).toEqual([
    "websocket",
    "WebSocket",
  ]);
  await heard;

  const config = { carrier: "webtransport", connectTimeoutMs: 2000 } as const;
  const why = await lab.evaluate(([url, config]) => checks.refusal(url, config), [
    url,
    config,
  ] as const);
  expect(why.description).toMatch(/^cannot reach the server \((WebTransport|GET \S+): /);
  silent.close();
});

test("it falls back from a certificate that is not the advertised one", async ({ lab, host }) => {
  const { url } = await host(1);
  await misinform(lab, url, { certificate_hashes: ["00".repeat(32)] });
  const carriers = lab.evaluate(([url, config]) => checks.carriers(url, config), [
    url,
    PATIENT,
  ] as const);
  expect(await carriers).toEqual(["websocket", "WebSocket"]);
});

test("it falls back on a page whose policy forbids workers", async ({ lab, host }) => {
  const { url } = await host(1);
  await lab.evaluate(() => {
    const policy = { httpEquiv: "Content-Security-Policy", content: "worker-src 'none'" };
    document.head.append(Object.assign(document.createElement("meta"), policy));
  });
  expect(await lab.evaluate((url) => checks.carriers(url), url)).toEqual([
    "websocket",
    "WebSocket",
  ]);
  const why = await lab.evaluate((url) => checks.refusal(url, { carrier: "webtransport" }), url);
  expect(why.description).toContain("worker-src blob:");
});

test("it says what it tried on a server that is down", async ({ lab, host }) => {
  const { url, program } = await host(1);
  await program.stop();
  const why = await lab.evaluate((url) => checks.refusal(url), url);
  expect(why.reason).toBe("carrierClosed");
  expect(why.description).toMatch(
    /^cannot reach the server \(GET http:.*; WebSocket: ws:.* is down/,
  );
});

test("it follows a redirect to a URL of either kind", async ({ lab, host }) => {
  const [first, second] = await Promise.all([host(1), host(2)]);
  const follow = (url: string) =>
    lab.evaluate(([from, url]) => checks.redirected(from, url), [first.url, url] as const);
  expect(await follow(second.url)).toEqual([2, expect.stringMatching(/^Web/)]);
  expect(await follow(second.url.replace("http", "ws"))).toEqual([2, "WebSocket"]);
});

test("a frame leaves no garbage that grows with its entities", async ({ lab, host }) => {
  const [few, many] = await Promise.all([host(10), host(1000)]);
  const measure = (url: string, reuses: boolean) =>
    lab.evaluate(([url, reuses]) => checks.garbage(url, reuses), [url, reuses] as const);
  const [crowded, sparse] = [await measure(many.url, true), await measure(few.url, true)];
  const fresh = await measure(many.url, false);
  console.log(
    `bytes a frame: ${sparse.bytes} for 10, ${crowded.bytes} for 1,000, ${fresh.bytes} without reuse`,
  );
  expect([sparse.movers, crowded.movers]).toEqual([10, 1000]);
  expect(crowded.changes).toBeGreaterThan(50_000);
  // The smallest object takes 12 bytes.
  expect(crowded.bytes - sparse.bytes).toBeLessThan(1000);
  expect(fresh.bytes - sparse.bytes, "the measure sees garbage").toBeGreaterThan(50_000);
});

test("a game in Rust joins, follows a redirect, and says why it cannot", async ({ lab, host }) => {
  const [first, second] = await Promise.all([host(3), host(5)]);
  const player = await lab.evaluateHandle((url) => checks.rust(url), first.url);
  const status = () => player.evaluate((player) => player.status());
  await expect.poll(status).toMatch(/^Some\(Web\w+\) 3$/);
  await player.evaluate(
    (player, url) => {
      player.goto(url);
    },
    second.url.replace("http", "ws"),
  );
  await expect.poll(status).toBe("Some(WebSocket) 5");
  await second.program.stop();
  await expect
    .poll(status)
    .toBe("the carrier closed: WebSocket: the server or the network closed it");
});
