/** Keyboard, mouse and touch, as commands. */

import type { Vec2 } from "sendtable";
import type { Command, Ship } from "../generated/arena.js";
import { element } from "./page.js";

/** By their places, which are the same in every layout. */
const KEYS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  fire: ["Space", "LeftButton"],
  launch: ["KeyR", "RightButton", "RocketButton"],
} as const;

const DEAD_ZONE_PIXELS = 10;

/** A finger: where it came down, and where it is. */
export interface Stick {
  pointer: number;
  from: Vec2;
  to: Vec2;
}

export class Controls {
  /** The left half of the screen flies, and the right fires. */
  readonly sticks = new Map<"fly" | "fire", Stick>();
  readonly #held = new Set<string>();
  /** A tap between two ticks still counts. */
  readonly #tapped = new Set<string>();
  #mouse: Vec2 | undefined;

  constructor(field: HTMLCanvasElement) {
    addEventListener("keydown", (event) => {
      const isForPage = event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey;
      if (!isForPage) this.#set(event.code, true);
    });
    addEventListener("keyup", (event) => {
      this.#set(event.code, false);
    });
    addEventListener("blur", () => {
      this.#held.clear();
    });
    field.addEventListener("contextmenu", (event) => {
      event.preventDefault();
    });
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
      field.addEventListener(type, (event) => {
        if (type === "pointerdown") field.setPointerCapture(event.pointerId);
        if (event.pointerType === "touch") this.#touch(event);
        else this.#point(event);
      });
    }
    element("rocket", HTMLButtonElement).addEventListener("pointerdown", () => {
      this.#tapped.add("RocketButton");
    });
  }

  /** One tick's command. `toWorld` turns a place on the screen into one on the map. */
  command(ship: Ship | undefined, toWorld: (point: Vec2) => Vec2): Command {
    const is = (action: keyof typeof KEYS): boolean =>
      KEYS[action].some((key) => this.#held.has(key) || this.#tapped.has(key));
    const [x, y] = [
      Number(is("right")) - Number(is("left")),
      Number(is("down")) - Number(is("up")),
    ];
    const thrust = x || y ? Math.atan2(y, x) : angleOf(this.sticks.get("fly"));
    const pointed = this.#mouse && ship && angle(ship.position, toWorld(this.#mouse));
    const aim = angleOf(this.sticks.get("fire")) ?? pointed ?? ship?.heading ?? 0;
    const fire = is("fire") || angleOf(this.sticks.get("fire")) !== null ? aim : null;
    const launch = is("launch") ? aim : null;
    this.#tapped.clear();
    return { thrust, fire, launch };
  }

  #set(key: string, isDown: boolean): void {
    if (isDown) [this.#held, this.#tapped].forEach((keys) => keys.add(key));
    else this.#held.delete(key);
  }

  #point({ clientX: x, clientY: y, buttons }: PointerEvent): void {
    this.#mouse = { x, y };
    this.#set("LeftButton", (buttons & 1) !== 0);
    this.#set("RightButton", (buttons & 2) !== 0);
  }

  #touch({ type, pointerId: pointer, clientX: x, clientY: y }: PointerEvent): void {
    this.#mouse = undefined;
    if (type === "pointerdown") {
      this.sticks.set(x < innerWidth / 2 ? "fly" : "fire", {
        pointer,
        from: { x, y },
        to: { x, y },
      });
    }
    for (const [side, stick] of this.sticks) {
      if (stick.pointer !== pointer) continue;
      stick.to = { x, y };
      if (type !== "pointerup" && type !== "pointercancel") continue;
      // A tap on the right fires straight ahead.
      if (side === "fire" && angleOf(stick) === null) this.#tapped.add("Space");
      this.sticks.delete(side);
    }
  }
}

function angle(from: Vec2, to: Vec2): number {
  return Math.atan2(to.y - from.y, to.x - from.x);
}

function angleOf(stick: Stick | undefined): number | null {
  if (!stick) return null;
  const { from, to } = stick;
  return Math.hypot(to.x - from.x, to.y - from.y) < DEAD_ZONE_PIXELS ? null : angle(from, to);
}
