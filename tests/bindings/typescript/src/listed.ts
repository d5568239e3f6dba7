/**
 * Joins the first arena that a master lists, and prints the first line of its chat.
 * `.ci/release-check` runs this outside the checkout, on the installed package.
 */

import { setTimeout } from "node:timers/promises";
import type { ListedServer } from "sendtable";
import { Client, Join } from "../generated/arena.js";

async function firstListed(master: string): Promise<ListedServer> {
  for (let tries = 0; tries < 60; tries++) {
    const [server] = await Client.listServers(master);
    if (server) return server;
    await setTimeout(1000);
  }
  throw new Error(`${master} lists no server`);
}

const server = await firstListed(process.argv[2] ?? "");
const client = await Client.create({ serverKey: server.key });
const line = await new Promise<string>((resolve, reject) => {
  client.connect(server.joinUrl, {
    connected() {
      client.send(Join, { name: "Ada" });
    },
    disconnected({ description }) {
      reject(new Error(description));
    },
    onSaid({ text }) {
      resolve(text);
    },
    onShot() {},
    onBurst() {},
    onFrag() {},
  });
});
console.log(line);
client.disconnect();
