/** What each thing looks like, in the map's units. */

import type { Vec2 } from "sendtable";
import type { Rocket, Ship } from "../generated/arena.js";
import { COLUMNS, ROWS, SIZE, TILE, type ArenaMap } from "./map.js";
import { colourOf, penOf } from "./page.js";

type Pen = CanvasRenderingContext2D;

const HULL = new Path2D("M3.2 0 -2.4 2.5 -1.2 0 -2.4 -2.5Z");
const COCKPIT = new Path2D("M1.5 0 -.4 .7 -.4 -.7Z");
const ROCKET = new Path2D("M1.7 0 .6 .6 -1 .6 -1.6 1.1 -1.6 -1.1 -1 -.6 .6 -.6Z");
const PICKUPS = new Map([
  ["ammo", { colour: "#ffd84d", icon: new Path2D("M-.8 -.8v1.6M0 -.8v1.6M.8 -.8v1.6") }],
  ["repair", { colour: "#5dffa0", icon: new Path2D("M-1 0h2M0 -1v2") }],
  ["shield", { colour: "#6aa8ff", icon: new Path2D("M0 -1 .9 -.6 .7 .5 0 1.1 -.7 .5 -.9 -.6Z") }],
]);

/** The floor and the walls, which are drawn once for each map and size. */
export function drawMap(map: ArenaMap | undefined, pixelsPerUnit: number): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [SIZE.x * pixelsPerUnit, SIZE.y * pixelsPerUnit];
  const pen = penOf(canvas);
  pen.scale(canvas.width / SIZE.x, canvas.height / SIZE.y);
  const floor = pen.createRadialGradient(SIZE.x / 2, SIZE.y / 2, 0, SIZE.x / 2, SIZE.y / 2, 95);
  floor.addColorStop(0, "#141c45");
  floor.addColorStop(1, "#070a18");
  pen.fillStyle = floor;
  pen.fillRect(0, 0, SIZE.x, SIZE.y);

  const [grid, walls, edges] = [new Path2D(), new Path2D(), new Path2D()];
  for (let row = 0; row < ROWS; row++) {
    for (let column = 0; column < COLUMNS; column++) {
      const [x, y] = [column * TILE, row * TILE];
      const isWall = (dx: number, dy: number): boolean => map?.tile(column + dx, row + dy) === "#";
      (isWall(0, 0) ? walls : grid).rect(x, y, TILE, TILE);
      if (isWall(0, 0) !== isWall(-1, 0)) edges.rect(x, y, 0, TILE);
      if (isWall(0, 0) !== isWall(0, -1)) edges.rect(x, y, TILE, 0);
    }
  }
  [pen.strokeStyle, pen.lineWidth] = ["#5a6fff24", 0.1];
  pen.stroke(grid);
  pen.fillStyle = "#0b1030";
  pen.fill(walls);
  [pen.strokeStyle, pen.lineWidth, pen.lineJoin] = ["#6f86ff", 0.3, "round"];
  [pen.shadowColor, pen.shadowBlur] = ["#3d5bff", 2 * pixelsPerUnit];
  pen.stroke(edges);
  pen.stroke(edges);
  return canvas;
}

export function drawShip(pen: Pen, ship: Ship, isOwn: boolean): void {
  const colour = colourOf(ship.colour);
  at(pen, ship.position, ship.heading, () => {
    pen.globalAlpha = ship.health > 0 ? 1 : 0.25;
    if (ship.health > 0) glow(pen, colour, isOwn ? 8 : 6);
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["#0b1030", colour, 0.45];
    pen.fill(HULL);
    pen.stroke(HULL);
    pen.fillStyle = isOwn ? "#fff" : colour;
    pen.fill(COCKPIT);
    if (ship.shield > 0) ring(pen, `rgb(106 168 255 / ${0.25 + ship.shield / 160})`, 4.1, 0.3);
  });
  if (ship.health === 0) return;
  at(pen, ship.position, 0, () => {
    pen.fillStyle = "#ffffff26";
    pen.fillRect(-3, 4.6, 6, 0.5);
    pen.fillStyle = ship.health > 25 ? "#5dffa0" : "#ff5d5d";
    pen.fillRect(-3, 4.6, (6 * ship.health) / 100, 0.5);
    // Browsers draw tiny fonts badly, however far they are then scaled up.
    pen.scale(0.1, 0.1);
    [pen.font, pen.textAlign] = [`${isOwn ? 700 : 500} 19px system-ui, sans-serif`, "center"];
    pen.fillStyle = isOwn ? "#fff" : colour;
    pen.fillText(ship.name, 0, -48, 200);
  });
}

export function drawRocket(pen: Pen, { position, heading }: Rocket): void {
  at(pen, position, heading, () => {
    glow(pen, "#ff7a59", 4);
    pen.fillStyle = "#ffe3d1";
    pen.fill(ROCKET);
  });
}

export function drawPickup(
  pen: Pen,
  position: Vec2,
  sprite: string | undefined,
  now: number,
): void {
  const look = PICKUPS.get(sprite ?? "");
  if (!look) return;
  at(pen, position, 0, () => {
    glow(pen, look.colour, 4.5);
    ring(pen, look.colour, 2 + 0.15 * Math.sin(now / 220 + position.x), 0.2);
    [pen.lineWidth, pen.lineCap] = [0.4, "round"];
    pen.stroke(look.icon);
  });
}

export function ring(pen: Pen, colour: string, radius: number, width: number): void {
  [pen.strokeStyle, pen.lineWidth] = [colour, width];
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  pen.stroke();
}

export function at(pen: Pen, { x, y }: Vec2, angle: number, draw: () => void): void {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  pen.lineJoin = "round";
  draw();
  pen.restore();
}

function glow(pen: Pen, colour: string, radius: number): void {
  const light = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  light.addColorStop(0, `${colour}59`);
  light.addColorStop(1, `${colour}00`);
  pen.fillStyle = light;
  pen.fillRect(-radius, -radius, 2 * radius, 2 * radius);
}
