/** examples/web, as a player meets it. */

import { join } from "node:path";
import { devices, expect, type Page } from "@playwright/test";
import { CHECKOUT, test as base, type Program } from "../src/fixtures.js";

const HTML_NAME = "<i>Eve</i>";
const HTML_LINE = `<img src=x onerror="document.title='run'">`;

interface Match {
  link: string;
  address: string;
  server: Program;
}

const test = base.extend<{ match: (...flags: string[]) => Promise<Match> }>({
  match: async ({ start }, use) => {
    await use(async (...flags) => {
      const bind = flags.includes("--bind") ? [] : ["--bind", "127.0.0.1:0"];
      const server = start(
        "node",
        join(CHECKOUT, "examples/web/serve.js"),
        "--round",
        "3600",
        ...bind,
        ...flags,
      );
      const [link = ""] = await server.prints(/^Play at (\S+)/);
      const [address = ""] = await server.prints(/ client (\S+)$/);
      return { link, address, server };
    });
  },
});

async function play(page: Page, link: string, name = "Ada"): Promise<void> {
  await page.goto(link);
  await page.fill("#name", name);
  await page.click("#play");
}

/**
 * Keeps a control held until a native client has seen the ship move, since a busy server may drop
 * a few inputs. Then the ship must come to rest at the same place on both screens.
 */
async function expectToMove(
  page: Page,
  native: Program,
  press: () => Promise<unknown>,
  release: () => Promise<unknown>,
): Promise<void> {
  const seen = () => native.lines.findLast((line) => line.startsWith("Ada at")) ?? "";
  const numbers = (text: string) => (text.match(/[\d.]+/g) ?? []).map(Number);
  await native.prints(/^Ada at/);
  const from = seen();
  await press();
  await expect.poll(seen).not.toBe(from);
  await release();
  const distance = async () => {
    const [x = NaN, y = NaN] = numbers((await page.textContent("#place")) ?? "");
    const [nativeX = NaN, nativeY = NaN] = numbers(seen());
    return Math.hypot(x - nativeX, y - nativeY);
  };
  // Each prints one decimal, and they round halves differently.
  await expect.poll(distance).toBeLessThan(0.15);
}

for (const carrier of ["WebTransport", "WebSocket"]) {
  test(`over ${carrier} it moves, shoots and chats with a native client`, async ({
    page,
    match,
    start,
  }) => {
    const { link, address } = await match("--bots", "0");
    const native = start("web-host", "parrot", address, HTML_NAME);
    await play(page, `${link}&carrier=${carrier.toLowerCase()}`);
    await expect(page.locator("#carrier")).toHaveText(carrier);
    await expect(page.locator("#ranking bdi")).toHaveCount(2);
    await expect(page.locator("#ranking .own")).toHaveText("Ada0");

    await expectToMove(
      page,
      native,
      () => page.keyboard.down("d"),
      () => page.keyboard.up("d"),
    );

    await page.mouse.move(640, 360);
    await page.mouse.down();
    await native.prints(/^shot by Ada$/);
    await expect(page.locator("#ammo")).not.toHaveJSProperty("value", 20);
    await page.mouse.up();

    await page.keyboard.press("Enter");
    await page.keyboard.insertText(HTML_LINE);
    await page.keyboard.press("Enter");
    await expect(page.locator("#log li").last()).toHaveText(`${HTML_NAME} heard ${HTML_LINE}`);
    await expect(page.locator("#ranking")).toContainText(HTML_NAME);
    await expect(page.locator("#hud :is(i, img)")).toHaveCount(0);
    await expect(page).toHaveTitle("Arena");
  });
}

test("it shows a refusal, a lost server and no server, and rejoins", async ({
  page,
  match,
  start,
}) => {
  const { link, address } = await match("--bots", "15");
  const native = start("web-host", "parrot", address, "Last");
  await native.prints(/^Last at/);
  await expect
    .poll(() => new Set(native.lines.map((line) => / ?(.*) at/.exec(line)?.[1])).size)
    .toBeGreaterThanOrEqual(16);
  await play(page, link);
  await expect(page.locator("#detail")).toHaveText("refused: the server is full");
  await expect(page.locator("#headline")).toHaveText("The server turned you away");

  const serve = (bind: string) => start("arena", "server", "--web", "--bind", bind);
  const first = serve("127.0.0.1:0");
  const [url = "", bind = ""] = await first.prints(/^browsers join at (http:\/\/(\S+)\/)/);
  await play(page, link.replace(/server=.*/, `server=${url}`));
  await expect(page.locator("#ranking .own")).toBeVisible();
  await first.stop("SIGKILL");
  await expect(page.locator("#headline")).toHaveText("Connection lost");
  await page.getByRole("button", { name: "Rejoin" }).click();
  await expect(page.locator("#headline")).toHaveText("No answer from the server");
  await serve(bind).prints(/^browsers join/);
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.locator("#log li").last()).toHaveText("Ada joined");
  await expect(page.locator("#ranking .own")).toBeVisible();
});

test.describe("on a phone", () => {
  const { viewport, hasTouch, isMobile } = devices["Pixel 7"];
  test.use({ viewport, hasTouch, isMobile });

  test("one thumb flies and the other fires", async ({ page, match, start }) => {
    const { link, address } = await match("--bots", "0");
    const native = start("web-host", "parrot", address, "Bob");
    await play(page, link);
    await expect(page.locator("#ranking .own")).toBeVisible();
    const screen = await page.context().newCDPSession(page);
    const touch = (type: "touchStart" | "touchMove" | "touchEnd", ...xs: number[]) =>
      screen.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: xs.map((x, id) => ({ x, y: 400, id })),
      });
    const press = async () => {
      await touch("touchStart", 80, 300);
      await touch("touchMove", 130, 350);
      await native.prints(/^shot by Ada$/);
    };
    await expectToMove(page, native, press, () => touch("touchEnd"));
    await expect(async () => {
      await page.tap("#rocket");
      await expect(page.locator("#reload")).not.toHaveJSProperty("value", 120, { timeout: 2000 });
    }).toPass();
  });
});
