/** docs/engines/browser.md, followed in a folder outside the checkout. */

import { execFile } from "node:child_process";
import { copyFile, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, type Page } from "@playwright/test";
import { CHECKOUT, test } from "../src/fixtures.js";

async function useLobby(page: Page, url: string, code: string): Promise<void> {
  const status = page.locator("p");
  // A server's URL reaches the master a moment after its code has been printed.
  await expect(async () => {
    await page.goto(url);
    await expect(page.locator("nav button")).toHaveText([/^<i>Friday<\/i> \d+\/16$/], {
      timeout: 5000,
    });
  }).toPass();
  await page.click("nav button");
  await expect(status).toHaveText("Bob joined");
  for (const [typed, outcome] of [
    ["00000-00000", "no game has this code"],
    ["nonsense", "a join code is ten digits"],
    [` ${code.toLowerCase()} `, "Bob joined"],
  ] as const) {
    await expect(async () => {
      await page.fill("input", typed);
      await page.click("form button");
      await expect(status).toContainText(outcome, { timeout: 15_000 });
    }).toPass();
  }
}

test("the packed package leads from an empty folder to a moving entity, also through a master", async ({
  page,
  start,
}) => {
  const folder = await mkdtemp(join(tmpdir(), "sendtable-"));
  const [kit, project] = [join(folder, "kit"), join(folder, "project")];
  await Promise.all([mkdir(join(kit, "bin"), { recursive: true }), mkdir(project)]);
  // Those of the npm that runs this test would point the new one at the checkout.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_prefix|workspace))/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), SENDTABLE: kit };
  const run = (script: string, cwd: string) =>
    promisify(execFile)("sh", ["-ec", script], { cwd, env });

  // The page's installation, without building again what other tests are using.
  await run(
    'npm pack --workspace sendtable --ignore-scripts --pack-destination "$SENDTABLE"',
    CHECKOUT,
  );
  await run('cp "$(command -v sendtable)" "$SENDTABLE/bin"', CHECKOUT);
  for (const file of ["arena.toml", "arena.lock"])
    await copyFile(join(CHECKOUT, "schemas", file), join(kit, file));

  const follow = join(CHECKOUT, "tests/bindings/follow");
  for (const heading of ["A first page", "Finding a server"]) {
    const words = [join(CHECKOUT, "docs/engines/browser.md"), heading];
    await promisify(execFile)(follow, words, { cwd: project, env });
  }

  // Node's types must be enough too, without the DOM's.
  const types = `--types node --typeRoots ${join(CHECKOUT, "node_modules/@types")}`;
  await run(
    `npx tsc --noEmit --strict --lib es2023 --module preserve ${types} generated/arena.ts`,
    project,
  );

  const any = "127.0.0.1:0";
  const master = start("sendtable-master", "--listen", any, "--http", any);
  const [udp = ""] = await master.prints(/^listening on (\S+)/);
  const [http = ""] = await master.prints(/^http on (\S+)/);
  const host = (...flags: string[]) =>
    start("arena", "server", "--web", "--bind", any, "--master", udp, ...flags);
  const [arena, unlisted] = [host("--title", "<i>Friday</i>"), host("--unlisted")];
  const [server = ""] = await arena.prints(/^browsers join at (\S+)/);
  for (const command of ["dev", "preview"]) {
    const vite = start(
      "node",
      join(project, "node_modules/vite/bin/vite.js"),
      command,
      project,
      "--host",
      "127.0.0.1",
      "--port",
      "0",
    );
    const [port = ""] = await vite.prints(/127\.0\.0\.1:(?:\W\[1m)?(\d+)/);
    await page.goto(`http://127.0.0.1:${port}/?server=${server}`);
    await expect(page.locator("p")).toHaveText("Ada joined");
    const pictures = new Set<string>();
    const picture = () =>
      page.locator("canvas").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
    await expect
      .poll(async () => pictures.add(await picture()).size, { intervals: [50] })
      .toBeGreaterThan(5);
    if (command === "dev") {
      const [code = ""] = await unlisted.prints(/^join code (\S+)/);
      await useLobby(page, `http://127.0.0.1:${port}/lobby.html?master=http://${http}`, code);
    }
    await page.goto("about:blank");
    await vite.stop();
  }
  await rm(folder, { recursive: true });
});
