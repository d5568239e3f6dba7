/** The scoreboard, the chat log and the ship's gauges. */

import type { Vec2 } from "sendtable";
import type { Said } from "../generated/arena.js";
import type { Scene } from "./game.js";
import { colourOf, element, setText } from "./page.js";
import { ROCKET_RELOAD_TICKS } from "./rules.js";

const LOG_LINES = 7;
const SHIP_PIXELS = 24;

let shownRanking = "";

export function showScene({ own, others }: Scene): void {
  const ships = own ? [...others, own] : [...others];
  ships.sort((a, b) => b.state.score - a.state.score || a.id - b.id);
  const rows = ships.map((ship) => {
    const { name, colour, score } = ship.state;
    return { name, colour, score, isOwn: ship === own };
  });
  if (shownRanking !== (shownRanking = JSON.stringify(rows))) {
    const items = rows.map(({ name, colour, score, isOwn }) => {
      const item = line(name, String(score));
      item.style.color = colourOf(colour);
      item.classList.toggle("own", isOwn);
      return item;
    });
    element("ranking", HTMLOListElement).replaceChildren(...items);
  }

  if (!own) return;
  const { health, shield, ammo, rocketReload, position } = own.state;
  const reload = ROCKET_RELOAD_TICKS - rocketReload;
  for (const [id, value] of Object.entries({ health, shield, ammo, reload })) {
    element(id, HTMLProgressElement).value = value;
  }
  setText("place", `x ${position.x.toFixed(1)} · y ${position.y.toFixed(1)}`);
}

/** A panel fades while the player's ship is under it. */
export function uncover({ x, y }: Vec2): void {
  for (const panel of document.querySelectorAll(".panel")) {
    const { left, right, top, bottom } = panel.getBoundingClientRect();
    const distance = Math.max(left - x, x - right, top - y, y - bottom);
    panel.classList.toggle("faded", distance < SHIP_PIXELS);
  }
}

export function showLine({ name, text }: Said): void {
  const [log, item] = [
    element("log", HTMLOListElement),
    line(name ?? "", name === null ? text : ` ${text}`),
  ];
  item.classList.toggle("notice", name === null);
  log.append(item);
  if (log.childElementCount > LOG_LINES) log.firstElementChild?.remove();
}

/** `append` makes a text node of a string, and `bdi` keeps a name from reordering its line. */
function line(name: string, rest: string): HTMLLIElement {
  const [item, label] = [document.createElement("li"), document.createElement("bdi")];
  label.append(name);
  item.append(label, rest);
  return item;
}
