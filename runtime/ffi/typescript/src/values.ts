/** The types of a schema's values that JavaScript lacks. */

declare const entity: unique symbol;
declare const table: unique symbol;
declare const transfer: unique symbol;

/** Names one entity of kind `E` for its whole life, on the server and on every client. */
export type Id<E> = number & { readonly [entity]: E };
/** Names one entity of any kind. */
export type EntityId = Id<unknown>;
/** Names one string of the table `T`. */
export type Entry<T extends string = string> = number & { readonly [table]: T };
/** Names one transfer of a session. */
export type TransferId = bigint & { readonly [transfer]: true };

/** The id that names no entity. */
export const NO_ENTITY = 0 as Id<never>;
/** The entry that names no string. */
export const NO_ENTRY = 0 as Entry<never>;

/** An entity with its state. */
export interface EntityState<E> {
  id: Id<E>;
  state: E;
}

/** The schema's `vec2`. */
export interface Vec2 {
  x: number;
  y: number;
}

/** The schema's `vec3` and `normal`. */
export interface Vec3 extends Vec2 {
  z: number;
}

/** The schema's `quat`. */
export interface Quat extends Vec3 {
  w: number;
}
