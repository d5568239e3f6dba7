/** Reading the flat form from wasm memory. */

import type { Quat, Vec2, Vec3 } from "./values.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

// With classes of their own, engines store these numbers in place, whatever else has an `x`.
class Vector2 {
  x = 0;
  y = 0;
}

class Vector3 {
  x = 0;
  y = 0;
  z = 0;
}

class Quaternion {
  x = 0;
  y = 0;
  z = 0;
  w = 0;
}

/** Views of an instance's memory. */
export class Reader {
  view = new DataView<ArrayBuffer>(new ArrayBuffer(0));
  /** @internal */
  memory = new Uint8Array(0);

  /**
   * Memory that grows detaches its views, so this follows each call into wasm.
   * @internal
   */
  follow(memory: WebAssembly.Memory): void {
    if (this.memory.length > 0) return;
    this.view = new DataView(memory.buffer);
    this.memory = new Uint8Array(memory.buffer);
  }

  bool(at: number): boolean {
    return this.view.getUint8(at) !== 0;
  }

  bit(at: number, bit: number): boolean {
    return ((this.view.getUint8(at + (bit >> 3)) >> (bit & 7)) & 1) === 1;
  }

  u32(at: number): number {
    return this.view.getUint32(at, true);
  }

  /** An unsigned integer of 64 bits, which is exact up to 53. */
  u53(at: number): number {
    return this.view.getUint32(at, true) + this.view.getUint32(at + 4, true) * 2 ** 32;
  }

  i53(at: number): number {
    return this.view.getUint32(at, true) + this.view.getInt32(at + 4, true) * 2 ** 32;
  }

  u128(at: number): bigint {
    return (this.view.getBigUint64(at + 8, true) << 64n) | this.view.getBigUint64(at, true);
  }

  i128(at: number): bigint {
    return BigInt.asIntN(128, this.u128(at));
  }

  /** Nanoseconds, as milliseconds. */
  duration(at: number): number {
    return this.u53(at) / 1e6;
  }

  vec2(at: number, into?: Vec2 | null): Vec2 {
    into ??= new Vector2();
    into.x = this.view.getFloat32(at, true);
    into.y = this.view.getFloat32(at + 4, true);
    return into;
  }

  vec3(at: number, into?: Vec3 | null): Vec3 {
    into ??= new Vector3();
    into.x = this.view.getFloat32(at, true);
    into.y = this.view.getFloat32(at + 4, true);
    into.z = this.view.getFloat32(at + 8, true);
    return into;
  }

  quat(at: number, into?: Quat | null): Quat {
    into ??= new Quaternion();
    into.x = this.view.getFloat32(at, true);
    into.y = this.view.getFloat32(at + 4, true);
    into.z = this.view.getFloat32(at + 8, true);
    into.w = this.view.getFloat32(at + 12, true);
    return into;
  }

  /** The text of a slice. One that is still `last` is not decoded again. */
  text(at: number, last?: string | null): string {
    const start = this.u32(at);
    const end = start + this.u32(at + 4);
    return typeof last === "string" && this.#spells(start, end, last)
      ? last
      : this.utf8(start, end);
  }

  /** @internal */
  utf8(start: number, end: number): string {
    return decoder.decode(this.memory.subarray(start, end));
  }

  bytes(at: number, into?: Uint8Array | null): Uint8Array {
    const start = this.u32(at);
    const length = this.u32(at + 4);
    if (into?.length !== length) return this.memory.slice(start, start + length);
    for (let index = 0; index < length; index++) into[index] = this.view.getUint8(start + index);
    return into;
  }

  bits(at: number, into?: boolean[] | null): boolean[] {
    const start = this.u32(at);
    const length = this.u32(at + 4);
    into ??= [];
    for (let index = 0; index < length; index++) into[index] = this.bit(start, index);
    into.length = length;
    return into;
  }

  /** Whether valid UTF-8 is this text. */
  #spells(start: number, end: number, text: string): boolean {
    let index = 0;
    for (let at = start; at < end;) {
      let code = this.view.getUint8(at++);
      if (code >= 0x80) {
        const following = Math.clz32(~code << 24) - 1;
        code &= 0x3f >> following;
        for (let left = following; left > 0; left--) {
          code = (code << 6) | (this.view.getUint8(at++) & 0x3f);
        }
      }
      if (index >= text.length || text.codePointAt(index) !== code) return false;
      index += code > 0xffff ? 2 : 1;
    }
    return index === text.length;
  }
}
