/**
 * The values that stand for a schema's types. Each is a codec, which its second declaration tells
 * only this package.
 */

/* eslint-disable @typescript-eslint/no-empty-object-type -- Each adds to a declaration. */

import type { EntityCodec, MessageCodec, RequestCodec, TableCodec } from "./protocol.js";

declare const message: unique symbol;
declare const request: unique symbol;
declare const entity: unique symbol;
declare const table: unique symbol;

/** Stands for a message that a client can `send`. */
export interface MessageType<M> {
  readonly [message]: (message: M) => void;
}
/** @internal */
export interface MessageType<M> extends MessageCodec<M> {}

/** Stands for a request that a client can `call`. */
export interface RequestType<M, Answer> {
  readonly [request]: (request: M) => Answer;
}
/** @internal */
export interface RequestType<M, Answer> extends RequestCodec<M, Answer> {}

/** Stands for a kind of entity. */
export interface EntityType<E> {
  readonly [entity]: (state: E) => E;
}
/** @internal */
export interface EntityType<E> extends EntityCodec<E> {}

/** Stands for a string table, and the data beside each of its strings. */
export interface TableType<T extends string, Data = never> {
  readonly [table]: readonly [T, Data];
}
/** @internal */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- Both must have the same parameters.
export interface TableType<T extends string, Data = never> extends TableCodec<Data> {}

export function messageType<M>(codec: MessageCodec<M>): MessageType<M> {
  return codec as MessageType<M>;
}

export function requestType<M, Answer>(codec: RequestCodec<M, Answer>): RequestType<M, Answer> {
  return codec as RequestType<M, Answer>;
}

export function entityType<E>(codec: EntityCodec<E>): EntityType<E> {
  return codec as EntityType<E>;
}

export function tableType<T extends string, Data = never>(
  codec: TableCodec<Data>,
): TableType<T, Data> {
  return codec as TableType<T, Data>;
}
