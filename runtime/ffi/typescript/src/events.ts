/** What a client's handler is told, beside its protocol's messages. */

import type { DISCONNECT_REASON } from "./layout.js";
import type { Level } from "./reports.js";
import type { EntityType, TableType } from "./types.js";
import type { EntityId, Entry, Id, TransferId } from "./values.js";

/** The methods that every protocol's handler may have. */
export interface ClientHooks {
  /** A session has begun. */
  connected?(): void;
  /** It has ended, or could not be made. */
  disconnected?(why: Disconnect): void;
  /** The session has ended, and the client is connecting to the server that it was sent to. */
  redirected?(): void;
  /** A level has begun. The last one's entities are gone. */
  levelStarted?(level: Level): void;
  /** The client has every entity that it could see when it became ready. */
  synced?(): void;
  /** An entity has come, changed or gone. The event is valid only during this call. */
  entityEvent?(event: EntityEvent): void;
  /** Answers a `predictSpawn`, with the entity or with none. */
  spawnResolved?(guess: SpawnGuess, entity: EntityId | undefined): void;
  /** An entry of a table is new, or has new data. */
  tableEvent?(event: TableEvent): void;
  /** News of a transfer in either direction. Without this method, offers are refused. */
  transferEvent?(event: TransferEvent): void;
}

/**
 * Why a session has ended. With `carrierClosed`, no link could be opened, or the link was lost. A
 * later release may add reasons.
 */
export type DisconnectReason = keyof typeof DISCONNECT_REASON;

/** The end of a session, or of an attempt at one. */
export interface Disconnect {
  readonly reason: DisconnectReason;
  /** A sentence that names the cause, with what happened to each carrier that was tried. */
  readonly description: string;
  /** With `remote` and `denied`, what the server's game said. Show it as text, never as HTML. */
  readonly words: string;
}

/** A change to one entity. */
export interface EntityEvent<E = unknown> {
  /** With `hidden` it has gone out of sight, and may come back. */
  readonly change:
    "spawned" | "changed" | "ownershipGained" | "ownershipLost" | "hidden" | "despawned";
  readonly id: Id<E>;
  readonly tick: number;
  /** Whether a change is a jump, which is not interpolated. */
  readonly isTeleport: boolean;
  /** This event with its types, if the entity is of this kind. */
  of<T>(type: EntityType<T>): EntityEvent<T> | undefined;
  /** The first state with `spawned`, and the last with `hidden` and `despawned`. */
  state(): E | undefined;
  /** With `changed`, whether this field has. */
  hasChanged(field: keyof E & string): boolean;
}

/** An entry that is new, or has new data. */
export interface TableEvent {
  /** The entry, if it is of this table. */
  of<T extends string>(table: TableType<T, unknown>): Entry<T> | undefined;
}

/** One entity that an input is expected to spawn. */
export interface SpawnGuess {
  /** The input's number. */
  readonly input: number;
  /** Counts the guesses for that input. */
  readonly index: number;
}

/** News of a transfer. Answer an offer with `download` or `cancelTransfer`. */
export type TransferEvent = { readonly id: TransferId } & (
  | { readonly change: "offered"; readonly name: string; readonly size: number | undefined }
  | { readonly change: "accepted" | "completed" }
  | { readonly change: "cancelled"; readonly reason: string }
);
