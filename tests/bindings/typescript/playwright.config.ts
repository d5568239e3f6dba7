import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium =
  process.env.CHROMIUM ??
  execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  outputDir: "dist/results",
  reporter: "list",
  fullyParallel: true,
  // One of them waits out the minute without frames.
  workers: 3,
  // Nothing here is a test of speed.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: {
    launchOptions: {
      executablePath: chromium,
      args: ["--disable-gpu", "--disable-quic", "--enable-precise-memory-info"],
    },
  },
  projects: [
    { name: "tests", testDir: "specs" },
    { name: "bench", testDir: "bench" },
  ],
});
