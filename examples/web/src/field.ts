/** The canvas: a camera on the map, and a scene drawn through it. */

import type { Vec2 } from "sendtable";
import type { Stick } from "./controls.js";
import { Effects } from "./effects.js";
import type { Scene } from "./game.js";
import { SIZE, type ArenaMap } from "./map.js";
import { colourOf, penOf } from "./page.js";
import { at, drawMap, drawPickup, drawRocket, drawShip, ring } from "./sprites.js";

/** A screen that would show the whole map smaller than this follows the player's ship. */
const LEAST_PIXELS_PER_UNIT = 6;
/** The camera may pass the map's edge by this share of the screen, so that panels hide no corner. */
const OVERSCAN = 0.25;
const STICK_PIXELS = 44;

export class Field {
  readonly effects = new Effects();
  readonly #canvas: HTMLCanvasElement;
  readonly #pen: CanvasRenderingContext2D;
  #scale = 1;
  #centre: Vec2 = { x: SIZE.x / 2, y: SIZE.y / 2 };
  #floor: { map: ArenaMap | undefined; scale: number; image: HTMLCanvasElement } | undefined;
  /** Where each ship was in the last frame. Only a ship's owner is sent its velocity. */
  #places = new Map<number, Vec2>();

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
    this.#pen = penOf(canvas);
  }

  readonly toWorld = ({ x, y }: Vec2): Vec2 => ({
    x: this.#centre.x + (x - innerWidth / 2) / this.#scale,
    y: this.#centre.y + (y - innerHeight / 2) / this.#scale,
  });

  toScreen({ x, y }: Vec2): Vec2 {
    return {
      x: innerWidth / 2 + (x - this.#centre.x) * this.#scale,
      y: innerHeight / 2 + (y - this.#centre.y) * this.#scale,
    };
  }

  draw(scene: Scene | undefined, sticks: Iterable<Stick>, now: number): void {
    const [pen, density] = [this.#pen, Math.min(devicePixelRatio, 2)];
    const [width, height] = [Math.round(innerWidth * density), Math.round(innerHeight * density)];
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      [this.#canvas.width, this.#canvas.height] = [width, height];
    }
    this.#aim(scene?.own?.state.position);
    pen.resetTransform();
    pen.clearRect(0, 0, width, height);
    const scale = this.#scale * density;
    pen.translate(
      Math.round(width / 2 - this.#centre.x * scale + this.effects.jolt(now)),
      Math.round(height / 2 - this.#centre.y * scale),
    );
    if (this.#floor?.scale !== scale || this.#floor.map !== scene?.map) {
      this.#floor = { map: scene?.map, scale, image: drawMap(scene?.map, scale) };
    }
    pen.drawImage(this.#floor.image, 0, 0);
    pen.scale(scale, scale);
    if (scene) this.#drawScene(scene, now);

    pen.setTransform(density, 0, 0, density, 0, 0);
    for (const { from, to } of sticks) {
      const reach = Math.min(Math.hypot(to.x - from.x, to.y - from.y), STICK_PIXELS);
      at(pen, from, Math.atan2(to.y - from.y, to.x - from.x), () => {
        ring(pen, "#ffffff40", STICK_PIXELS, 2);
        pen.translate(reach, 0);
        ring(pen, "#ffffff59", 10, 20);
      });
    }
  }

  #aim(ship: Vec2 | undefined): void {
    const whole = Math.min(innerWidth / SIZE.x, innerHeight / SIZE.y);
    this.#scale = Math.max(whole, LEAST_PIXELS_PER_UNIT);
    for (const [axis, pixels] of [
      ["x", innerWidth],
      ["y", innerHeight],
    ] as const) {
      const margin = ((0.5 - OVERSCAN) * pixels) / this.#scale;
      const wanted = Math.min(Math.max((ship ?? this.#centre)[axis], margin), SIZE[axis] - margin);
      this.#centre[axis] = whole >= LEAST_PIXELS_PER_UNIT ? SIZE[axis] / 2 : wanted;
    }
  }

  #drawScene({ own, others, pickups, rockets }: Scene, now: number): void {
    const [pen, ships] = [this.#pen, own ? [...others, own] : others];
    for (const { position, sprite } of pickups) drawPickup(pen, position, sprite, now);
    for (const { id, state } of ships) {
      const last = this.#places.get(id) ?? state.position;
      if (last.x !== state.position.x || last.y !== state.position.y) {
        this.effects.exhaust(state.position, state.heading, colourOf(state.colour));
      }
    }
    this.#places = new Map(ships.map(({ id, state }) => [id, state.position]));
    for (const rocket of rockets) this.effects.exhaust(rocket.position, rocket.heading, "#ff9a4d");
    this.effects.draw(pen, now);
    for (const rocket of rockets) drawRocket(pen, rocket);
    for (const ship of ships) drawShip(pen, ship.state, ship === own);
  }
}
