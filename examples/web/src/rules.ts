/** The rules that the client predicts. The server's are in examples/arena/src/rules.rs. */

import type { Vec2 } from "sendtable";
import { Ship, type Client, type Command, type Rocket } from "../generated/arena.js";
import { along, type ArenaMap } from "./map.js";

export const SHIP_RADIUS = 3;
export const ROCKET_RELOAD_TICKS = 120;
/** In units a tick. */
export const ROCKET_SPEED = 1;
const TOP_SPEED = 0.5;
const ACCELERATION = 0.125;
const RANGE = 70;
const RELOAD_TICKS = 20;

/** The angles at which a ship's weapons went off in one step. */
export interface Fired {
  shot: number | null;
  rocket: number | null;
}

/** Moves a ship on by one command. */
export function step(client: Client, ship: Ship, command: Command, map: ArenaMap): Fired {
  if (ship.health === 0) return { shot: null, rocket: null };
  const { position, velocity } = ship;
  const wanted = along(
    { x: 0, y: 0 },
    command.thrust ?? 0,
    command.thrust === null ? 0 : TOP_SPEED,
  );
  const share = Math.min(
    1,
    ACCELERATION / Math.hypot(wanted.x - velocity.x, wanted.y - velocity.y),
  );
  ship.heading = command.thrust ?? ship.heading;
  // One axis at a time, so that a ship slides along a wall. The server's floats have 32 bits.
  for (const axis of ["x", "y"] as const) {
    velocity[axis] = Math.fround(velocity[axis] + (wanted[axis] - velocity[axis]) * share);
    const next = { ...position, [axis]: Math.fround(position[axis] + velocity[axis]) };
    if (fits(next, map)) position[axis] = next[axis];
  }

  ship.reload = Math.max(ship.reload - 1, 0);
  const shot = ship.reload === 0 && ship.ammo > 0 ? command.fire : null;
  if (shot !== null) [ship.ammo, ship.reload] = [ship.ammo - 1, RELOAD_TICKS];
  ship.rocketReload = Math.max(ship.rocketReload - 1, 0);
  const rocket = ship.rocketReload === 0 ? command.launch : null;
  if (rocket !== null) ship.rocketReload = ROCKET_RELOAD_TICKS;

  // The server rounds after every step too, so both sides go on from the same numbers.
  Object.assign(ship, client.asReceived(Ship, ship));
  return { shot, rocket };
}

/** Moves a rocket on by one tick. Returns `false` if a wall stops it. */
export function fly(rocket: Rocket, map: ArenaMap): boolean {
  const next = along(rocket.position, rocket.heading, ROCKET_SPEED);
  if (map.isWall(next)) return false;
  rocket.position = next;
  return true;
}

/** Where a shot ends. */
export function trace(from: Vec2, angle: number, targets: readonly Ship[], map: ArenaMap): Vec2 {
  let reach = map.clearance(from, angle, RANGE);
  for (const { position } of targets.filter(({ health }) => health > 0)) {
    const [x, y] = [position.x - from.x, position.y - from.y];
    const ahead = x * Math.cos(angle) + y * Math.sin(angle);
    const aside = y * Math.cos(angle) - x * Math.sin(angle);
    if (ahead >= 0 && ahead <= reach && Math.abs(aside) <= SHIP_RADIUS) reach = ahead;
  }
  return along(from, angle, reach);
}

function fits({ x, y }: Vec2, map: ArenaMap): boolean {
  return [-2, 2].every((dx) => [-2, 2].every((dy) => !map.isWall({ x: x + dx, y: y + dy })));
}
