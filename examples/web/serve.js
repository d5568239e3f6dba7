// Starts `arena server` from the PATH with bots, serves the built page beside it, and prints the address.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { preview } from "vite";

const given = process.argv.slice(2);
const bots = given.some((flag) => flag.startsWith("--bots")) ? [] : ["--bots", "5"];
const server = spawn("arena", ["server", "--web", ...bots, ...given], {
  stdio: ["ignore", "pipe", "inherit"],
});
server.on("exit", (status) => process.exit(status ?? 1));
process.on("exit", () => server.kill());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => server.kill());

let address = "";
for await (const line of createInterface(server.stdout)) {
  address = /^listening on (\S+)/.exec(line)?.[1] ?? address;
  const url = /^browsers join at (\S+)/.exec(line)?.[1];
  if (url === undefined) continue;
  const pages = await preview({ root: import.meta.dirname, preview: { host: "127.0.0.1" } });
  console.log(`\nPlay at ${pages.resolvedUrls?.local[0] ?? ""}?server=${url}`);
  console.log(`or in a terminal: cargo run -p arena -- client ${address}`);
}
