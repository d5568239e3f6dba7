/** Maps: a grid of walls and places, as a text file. The server's are in examples/arena/maps. */

import type { Vec2 } from "sendtable";

export const COLUMNS = 40;
export const ROWS = 24;
export const TILE = 4;
/** The size of every map. Y points down. */
export const SIZE: Readonly<Vec2> = { x: COLUMNS * TILE, y: ROWS * TILE };
/** The largest file that a client downloads. */
export const MAX_FILE_BYTES = 4096;

export class ArenaMap {
  readonly #rows: string[];

  constructor(file: Uint8Array) {
    const lines = new TextDecoder().decode(file).trim().split("\n");
    this.#rows = lines.map((line) => line.trim());
    if (this.#rows.length !== ROWS || this.#rows.some((row) => row.length !== COLUMNS)) {
      throw new Error(`a map must have ${ROWS} lines of ${COLUMNS} characters`);
    }
  }

  /** `#` is a wall, as is everything outside the map, and `S` a start. */
  tile(column: number, row: number): string {
    return this.#rows[row]?.[column] ?? "#";
  }

  isWall({ x, y }: Vec2): boolean {
    return this.tile(Math.floor(x / TILE), Math.floor(y / TILE)) === "#";
  }

  /** How far one can see from a point at an angle, up to `limit`. */
  clearance(from: Vec2, angle: number, limit: number): number {
    let distance = 0;
    while (distance < limit && !this.isWall(along(from, angle, distance + 1))) distance++;
    return distance;
  }
}

export function along({ x, y }: Vec2, angle: number, distance: number): Vec2 {
  return { x: x + Math.cos(angle) * distance, y: y + Math.sin(angle) * distance };
}
