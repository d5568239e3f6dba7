/** Writing the flat form into wasm memory. */

import { SendtableError } from "./errors.js";
import type { Writable, Write } from "./protocol.js";
import type { Reader } from "./reader.js";
import type { Quat, Vec2, Vec3 } from "./values.js";

/** The library takes no larger value. */
const MAX_BYTES = 64 << 20;

const encoder = new TextEncoder();

/**
 * Writes the arguments of one call. It checks what the flat form could not show the library, such
 * as a fraction in an integer, and leaves the schema's limits to that.
 */
export class Writer {
  readonly #flat: Reader;
  readonly #allocate: (bytes: number) => number;
  #start = 0;
  #capacity = 0;
  #used = 0;
  #field = "";

  /** @internal */
  constructor(flat: Reader, allocate: (bytes: number) => number) {
    this.#flat = flat;
    this.#allocate = allocate;
  }

  /**
   * Starts on another call's arguments, over those of the last.
   * @internal
   */
  begin(): this {
    this.#used = 0;
    return this.named("the argument");
  }

  /** Names what is written next, for errors. */
  named(field: string): this {
    this.#field = field;
    return this;
  }

  /** @internal */
  refuse(value: unknown, problem: string): never {
    const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
    throw new SendtableError("invalidValue", `\`${this.#field}\`: ${shown} ${problem}`);
  }

  /**
   * Returns the address of zeroed room.
   * @internal
   */
  reserve(bytes: number): number {
    if (bytes > MAX_BYTES) this.refuse(bytes, "bytes are above any limit");
    const room = (bytes + 7) & ~7;
    if (this.#used + room > this.#capacity) {
      // The old block may hold part of this value. Sizes double, so all are less than the newest.
      this.#capacity = Math.max(2 * this.#capacity, room, 4096);
      this.#start = this.#allocate(this.#capacity);
      this.#used = 0;
    }
    const at = this.#start + this.#used;
    this.#used += room;
    this.#flat.memory.fill(0, at, at + room);
    return at;
  }

  /**
   * Returns the address of a `sendtable_value`.
   * @internal
   */
  value<T>(type: Writable<T>, value: T): number {
    const at = this.reserve(8);
    type.write(this, this.#slice(at, type.size, type.size), value);
    return at;
  }

  /**
   * Returns the address of a `sendtable_bytes` or a `sendtable_text`.
   * @internal
   */
  slice(value: Uint8Array | string): number {
    const at = this.reserve(8);
    this.bytes(at, typeof value === "string" ? encoder.encode(value) : value);
    return at;
  }

  /**
   * Returns the address of a string that ends in a zero.
   * @internal
   */
  string(value: string): number {
    const at = this.slice(`${value}\0`);
    return this.#flat.u32(at);
  }

  bool(at: number, value: boolean): void {
    this.#flat.view.setUint8(at, value ? 1 : 0);
  }

  bit(at: number, bit: number, value: boolean): void {
    const { view } = this.#flat;
    if (value) view.setUint8(at + (bit >> 3), view.getUint8(at + (bit >> 3)) | (1 << (bit & 7)));
  }

  /**
   * The low bytes of any integer.
   * @internal
   */
  bits(at: number, size: number, value: bigint): void {
    for (let index = 0; index < size; index++, value >>= 8n) {
      this.#flat.view.setUint8(at + index, Number(value & 0xffn));
    }
  }

  unsigned(at: number, size: number, value: number | bigint, clamps = false): void {
    this.#integer(at, size, value, 0n, clamps);
  }

  signed(at: number, size: number, value: number | bigint, clamps = false): void {
    this.#integer(at, size, value, -1n << BigInt(8 * size - 1), clamps);
  }

  /** Milliseconds, as nanoseconds. */
  duration(at: number, ms: number, clamps = false): void {
    if (!(ms >= 0 || (clamps && ms < 0))) this.refuse(ms, "is no length of time");
    this.unsigned(at, 8, Math.round(Math.min(ms * 1e6, 2 ** 64)), true);
  }

  f32(at: number, value: number): void {
    this.#flat.view.setFloat32(at, value, true);
  }

  f64(at: number, value: number): void {
    this.#flat.view.setFloat64(at, value, true);
  }

  vec2(at: number, value: Vec2): void {
    this.f32(at, value.x);
    this.f32(at + 4, value.y);
  }

  vec3(at: number, value: Vec3): void {
    this.vec2(at, value);
    this.f32(at + 8, value.z);
  }

  quat(at: number, value: Quat): void {
    this.vec3(at, value);
    this.f32(at + 12, value.w);
  }

  text(at: number, value: string): void {
    if (typeof value !== "string") this.refuse(value, "is no string");
    this.bytes(at, encoder.encode(value));
  }

  bytes(at: number, value: Uint8Array): void {
    const start = this.#slice(at, value.length, value.length);
    this.#flat.memory.set(value, start);
  }

  bitList(at: number, value: readonly boolean[]): void {
    const start = this.#slice(at, value.length, Math.ceil(value.length / 8));
    value.forEach((bit, index) => {
      this.bit(start, index, bit);
    });
  }

  /** The position of a variant. */
  tag(at: number, kinds: readonly string[], kind: string): void {
    if (!kinds.includes(kind)) this.refuse(kind, "is no variant");
    this.unsigned(at, 4, kinds.indexOf(kind));
  }

  optional<T>(at: number, offset: number, value: T | null | undefined, write: Write<T>): void {
    if (value === null || value === undefined) return;
    this.bool(at, true);
    write(this, at + offset, value);
  }

  array<T>(at: number, size: number, length: number, items: readonly T[], write: Write<T>): void {
    if (items.length !== length) this.refuse(items.length, `items are not the array's ${length}`);
    const field = this.#field;
    for (const [index, item] of items.entries()) write(this.named(field), at + index * size, item);
  }

  /** A list, a set or a map. */
  list<T>(at: number, size: number, collection: Iterable<T>, write: Write<T>): void {
    const items = [...collection];
    this.array(
      this.#slice(at, items.length, items.length * size),
      size,
      items.length,
      items,
      write,
    );
  }

  #integer(at: number, size: number, value: number | bigint, least: bigint, clamps: boolean): void {
    if (typeof value !== "bigint" && !Number.isInteger(value)) this.refuse(value, "is no integer");
    const [exact, most] = [BigInt(value), least + (1n << BigInt(8 * size)) - 1n];
    const held = exact < least ? least : exact > most ? most : exact;
    if (held !== exact && !clamps) this.refuse(value, "is outside its type's range");
    this.bits(at, size, held);
  }

  /** Points the slice at `at` to new room, and returns the address of that. */
  #slice(at: number, length: number, bytes: number): number {
    const start = this.reserve(bytes);
    this.#flat.view.setUint32(at, start, true);
    this.#flat.view.setUint32(at + 4, length, true);
    return start;
  }
}
