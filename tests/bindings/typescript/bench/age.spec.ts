/** How old a page's state is beside a native client's, on the same bad link. */

import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@playwright/test";
import { test } from "../src/fixtures.js";

const [MOVERS, DELAY_MS, LOSS, SECONDS] = [200, 50, 0.05, 40];
/** The share of frames that is left out at the start, while the delays settle. */
const WARM_SHARE = 0.25;

/** Relays one client's UDP to a port, below QUIC, and returns the port to dial. */
async function badLink(port: number): Promise<number> {
  const [front, back] = [createSocket("udp4"), createSocket("udp4")];
  let client: RemoteInfo | undefined;
  const forward = (socket: Socket, datagram: Buffer, to: number): void => {
    if (Math.random() < LOSS) return;
    setTimeout(() => {
      socket.send(datagram, to, "127.0.0.1");
    }, DELAY_MS).unref();
  };
  front.on("message", (datagram, from) => {
    client = from;
    forward(back, datagram, port);
  });
  back.on("message", (datagram) => {
    if (client) forward(front, datagram, client.port);
  });
  await Promise.all(
    [front, back].map((socket) => once(socket.bind(0, "127.0.0.1").unref(), "listening")),
  );
  return front.address().port;
}

function summary(name: string, frames: number[][]): void {
  const settled = frames.slice(WARM_SHARE * frames.length);
  expect(settled.length).toBeGreaterThan(300);
  expect(settled.every(([, , movers]) => movers === MOVERS)).toBe(true);
  const cells = [0, 1].flatMap((column) => {
    const ages = settled.map((frame) => frame[column] ?? NaN).sort((a, b) => a - b);
    return [0.5, 0.99].map((share) => ages[Math.floor(share * ages.length)]?.toFixed(1));
  });
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}

test("the age of state", async ({ lab, host, start }) => {
  const { url, udp } = await host(MOVERS);
  const { webtransport } = (await (await fetch(url)).json()) as { webtransport: { port: number } };
  const json = { webtransport: { ...webtransport, port: await badLink(webtransport.port) } };
  await lab.route(url, (route) => route.fulfill({ json }));
  const native = start(
    "web-host",
    "watch",
    `127.0.0.1:${await badLink(Number(udp.split(":")[1]))}`,
  );
  const page = await lab.evaluate(
    ([url, seconds]) => checks.ages(url, seconds, "webtransport", 0),
    [url, SECONDS] as const,
  );

  console.log("| Client | Newest, median ms | p99 | Displayed, median ms | p99 |");
  summary(
    "Rust, UDP",
    native.lines.map((line) => line.split(" ").map(Number)),
  );
  summary("Chromium, WebTransport", page);
});

for (const carrier of ["webtransport", "websocket"] as const) {
  test(`the age of state over ${carrier}, in slow frames with a key held`, async ({
    lab,
    host,
  }) => {
    const { url } = await host(MOVERS);
    const page = lab.evaluate(([url, carrier]) => checks.ages(url, 25, carrier, 40), [
      url,
      carrier,
    ] as const);
    const progress = { isDone: false };
    void page.then(() => (progress.isDone = true));
    while (!progress.isDone) await Promise.all([sleep(30), lab.keyboard.down("w")]);
    summary(`Chromium, ${carrier}, 40 ms frames`, await page);
  });
}
