/** The programs and pages that tests run. `arena`, `sendtable-master` and `web-host` must be on the PATH. */

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, type Page } from "@playwright/test";
import { preview } from "vite";

export const CHECKOUT = join(import.meta.dirname, "../../../..");

export class Program {
  readonly lines: string[] = [];
  readonly process: ChildProcess;

  constructor(command: string, words: string[]) {
    const child = spawn(command, words, { stdio: ["pipe", "pipe", "inherit"] });
    createInterface(child.stdout).on("line", (line) => this.lines.push(line));
    this.process = child;
  }

  /** Waits for a line, and returns the pattern's groups. */
  async prints(pattern: RegExp): Promise<string[]> {
    const match = (): RegExpExecArray | undefined =>
      this.lines.map((line) => pattern.exec(line)).find((found) => found !== null);
    await expect
      .poll(match, { message: `a line with ${pattern.source}`, intervals: [25] })
      .toBeDefined();
    return match()?.slice(1) ?? [];
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    if (this.process.kill(signal)) await once(this.process, "exit");
  }
}

interface Fixtures {
  /** Starts a program, which is stopped after the test. */
  start: (command: string, ...words: string[]) => Program;
  /** Starts `web-host serve`. */
  host: (movers: number) => Promise<{ url: string; udp: string; program: Program }>;
  /** Serves a built Vite project, and returns its URL. */
  site: (root: string) => Promise<string>;
  /** A page on `page/`, whose `checks` the test can call. */
  lab: Page;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  start: async ({}, use) => {
    const programs: Program[] = [];
    await use((command, ...words) => {
      const program = new Program(command, words);
      programs.push(program);
      return program;
    });
    await Promise.all(programs.map((program) => program.stop()));
  },
  host: async ({ start }, use) => {
    await use(async (movers) => {
      const program = start("web-host", "serve", String(movers));
      const [url = "", udp = ""] = await program.prints(/^(\S+) (\S+)$/);
      return { url, udp, program };
    });
  },
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  site: async ({}, use) => {
    const servers: Awaited<ReturnType<typeof preview>>[] = [];
    await use(async (root) => {
      const server = await preview({ root, preview: { host: "127.0.0.1", port: 0 } });
      servers.push(server);
      return server.resolvedUrls?.local[0] ?? "";
    });
    await Promise.all(servers.map((server) => server.close()));
  },
  // An error in a page fails its test.
  page: async ({ page }, use) => {
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await use(page);
    expect(errors).toEqual([]);
  },
  lab: async ({ page, site }, use) => {
    await page.goto(await site(join(import.meta.dirname, "../page")));
    await use(page);
  },
});
