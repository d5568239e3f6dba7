/** How generated code describes a protocol. */

import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

/** Reads a flat value. Given one that it has read before, it overwrites that where it can. */
export type Read<T> = (flat: Reader, at: number, into?: T | null) => T;
/** Writes a flat value into zeroed memory. */
export type Write<T> = (flat: Writer, at: number, value: T) => void;

/** A type that the client receives. */
export interface Readable<T> {
  readonly size: number;
  readonly read: Read<T>;
}

/** A type that it sends. */
export interface Writable<T> {
  readonly size: number;
  readonly write: Write<T>;
}

/** How a message is written. */
export interface MessageCodec<M> extends Writable<M> {
  readonly message: number;
}

/** How a request is written, and its answer read. */
export interface RequestCodec<M, Answer> extends Writable<M> {
  readonly request: number;
  readonly answer: Read<Answer>;
}

/** How a kind of entity is read and written. */
export interface EntityCodec<E> extends Readable<E>, Writable<E> {
  readonly entity: number;
  readonly fields: readonly string[];
}

/** How a table's data is read. */
export interface TableCodec<Data> {
  readonly table: number;
  readonly data?: (flat: Reader, at: number) => Data;
}

/** A message or a request that has arrived. */
export interface Delivery {
  readonly typeId: number;
  readonly flat: Reader;
  readonly at: number;
  /** Answers the request. */
  readonly reply: <T>(type: Writable<T>, answer: T | Promise<T>) => void;
}

/** A protocol's name, and the versions that a client speaks. */
export interface ProtocolVersions {
  readonly name: string;
  readonly version: number;
  readonly oldestVersion: number;
}

/** All that a client needs of its schema. */
export interface Protocol<Handler, Input> extends ProtocolVersions {
  /** Those versions in the prepared form. */
  readonly embedded: Uint8Array;
  readonly input?: Readable<Input> & Writable<Input>;
  readonly deliver?: (handler: Handler, delivery: Delivery) => void;
}

/** The codec of a plain enum, whose flat form is its variant's value in 4 or 8 bytes. */
export function enumeration<T extends string>(
  size: 4 | 8,
  variantNames: readonly T[],
  variantValues: readonly bigint[],
): Readable<T> & Writable<T> {
  const variants = variantValues.map((value, index) => [variantNames[index], value] as const);
  const key = (value: bigint): number | bigint =>
    size === 4 ? Number(value) : BigInt.asIntN(64, value);
  const names = new Map(variants.map(([name, value]) => [key(value), name]));
  const values = new Map(variants);
  return {
    size,
    read: ({ view }, at) =>
      names.get(size === 4 ? view.getInt32(at, true) : view.getBigInt64(at, true)) as T,
    write(flat, at, name) {
      flat.bits(at, size, values.get(name) ?? flat.refuse(name, "is no variant"));
    },
  };
}
