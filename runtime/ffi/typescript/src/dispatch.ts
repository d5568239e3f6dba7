/** From the library's events to a handler's methods. */

import type { Downloads } from "./downloads.js";
import { CallError } from "./errors.js";
import type { ClientHooks, Disconnect, EntityEvent, TransferEvent } from "./events.js";
import { CALL_RESULT, DISCONNECT_REASON, EVENT as AT, EVENT_KIND as KIND } from "./layout.js";
import { nameOf, STRUCT_BYTES, VALUE } from "./layout.js";
import type { Library } from "./library.js";
import type { Delivery, Read, Writable } from "./protocol.js";
import type { Reader } from "./reader.js";
import { readSize } from "./reports.js";
import type { EntityType, TableType } from "./types.js";
import type { EntityId, Entry, TransferId } from "./values.js";

const ENTITY_CHANGES: Record<number, EntityEvent["change"]> = {
  [KIND.entitySpawned]: "spawned",
  [KIND.entityChanged]: "changed",
  [KIND.ownershipGained]: "ownershipGained",
  [KIND.ownershipLost]: "ownershipLost",
  [KIND.entityHidden]: "hidden",
  [KIND.entityDespawned]: "despawned",
};

/** The last event that was polled, as an entity's. There are thousands a second, so it is reused. */
class PolledEntityEvent implements EntityEvent {
  readonly #flat: Reader;
  readonly #at: number;
  #type: (Pick<EntityType<unknown>, "fields"> & { read: Read<unknown> }) | undefined;

  constructor(flat: Reader, at: number) {
    this.#flat = flat;
    this.#at = at;
  }

  get change(): EntityEvent["change"] {
    return ENTITY_CHANGES[this.#flat.u32(this.#at + AT.kind)] ?? "changed";
  }

  get id(): EntityId {
    return this.#flat.u53(this.#at + AT.entity) as EntityId;
  }

  get tick(): number {
    return this.#flat.u53(this.#at + AT.tick);
  }

  get isTeleport(): boolean {
    return this.#flat.bool(this.#at + AT.isTeleport);
  }

  untyped(): this {
    this.#type = undefined;
    return this;
  }

  of<T>(type: EntityType<T>): EntityEvent<T> | undefined {
    if (type.entity !== this.#flat.u32(this.#at + AT.typeId)) return undefined;
    this.#type = type as unknown as EntityType<unknown>;
    return this as unknown as EntityEvent<T>;
  }

  state(): unknown {
    const value = this.#flat.u32(this.#at + AT.value);
    return value === 0 || this.change === "changed"
      ? undefined
      : this.#type?.read(this.#flat, value);
  }

  hasChanged(field: string): boolean {
    const bit = this.#type?.fields.indexOf(field) ?? -1;
    const bits =
      this.change === "changed" ? 8 * this.#flat.u32(this.#at + AT.value + VALUE.size) : 0;
    return bit >= 0 && bit < bits && this.#flat.bit(this.#flat.u32(this.#at + AT.value), bit);
  }
}

/** What a dispatcher needs of its client. */
export interface Recipient {
  readonly downloads: Downloads;
  /** The first gets the events until its session's end, which removes it. */
  readonly handlers: ClientHooks[];
  deliver(delivery: Delivery): void;
  reply<T>(typeId: number, call: number, type: Writable<T>, answer: T): void;
}

export class Dispatcher {
  readonly #library: Library;
  readonly #recipient: Recipient;
  readonly #event: number;
  readonly #entityEvent: PolledEntityEvent;
  /** What ends each of the client's calls, given its result and where any answer is. */
  readonly #calls = new Map<number, (result: number, at: number) => void>();
  /** Counts the sessions that have ended, so that an answer goes to no later one. */
  #endedSessions = 0;
  #isDispatching = false;

  constructor(library: Library, recipient: Recipient) {
    this.#library = library;
    this.#recipient = recipient;
    this.#event = library.allocate(STRUCT_BYTES);
    this.#entityEvent = new PolledEntityEvent(library.flat, this.#event);
  }

  awaitAnswer<T>(call: number, read: Read<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#calls.set(call, (result, at) => {
        if (result === CALL_RESULT.answered) resolve(read(this.#library.flat, at));
        else reject(new CallError(result === CALL_RESULT.timedOut ? "timedOut" : "sessionLost"));
      });
    });
  }

  /** Handles every event. If a handler throws, the rest stay for the next time. */
  dispatch(): void {
    if (this.#isDispatching) return;
    const library = this.#library;
    this.#isDispatching = true;
    try {
      this.#recipient.downloads.read();
      while (library.check(library.wasm.sendtable_poll_event(library.client, this.#event))) {
        const kind = library.flat.u32(this.#event + AT.kind);
        const hooks = this.#recipient.handlers[0] ?? {};
        if (!ENTITY_CHANGES[kind]) this.#handle(kind, hooks);
        else hooks.entityEvent?.(this.#entityEvent.untyped());
      }
    } finally {
      this.#isDispatching = false;
    }
  }

  #handle(kind: number, hooks: ClientHooks): void {
    const [flat, at] = [this.#library.flat, this.#event];
    const [typeId, call] = [flat.u32(at + AT.typeId), flat.u32(at + AT.call)];
    switch (kind) {
      case KIND.message:
      case KIND.request:
        this.#deliver(typeId, call);
        break;
      case KIND.reply:
        this.#calls.get(call)?.(flat.u32(at + AT.callResult), flat.u32(at + AT.value));
        this.#calls.delete(call);
        break;
      case KIND.connected:
        hooks.connected?.();
        break;
      case KIND.disconnected:
        this.#endSession();
        this.#recipient.handlers.shift();
        // A handler that connects again on hearing this would end the session that has replaced its own.
        if (this.#recipient.handlers.length === 0) hooks.disconnected?.(this.#disconnect());
        break;
      case KIND.redirected:
        this.#endSession();
        hooks.redirected?.();
        break;
      case KIND.level:
        hooks.levelStarted?.({ number: flat.u53(at + AT.level), name: flat.text(at + AT.text) });
        break;
      case KIND.synced:
        hooks.synced?.();
        break;
      case KIND.spawnResolved: {
        const guess = { input: flat.u53(at + AT.input), index: flat.u32(at + AT.guess) };
        const entity = flat.u53(at + AT.entity);
        hooks.spawnResolved?.(guess, entity === 0 ? undefined : (entity as EntityId));
        break;
      }
      case KIND.table: {
        const entry = flat.u53(at + AT.entry);
        hooks.tableEvent?.({
          of: <T extends string>({ table }: TableType<T, unknown>) =>
            table === typeId ? (entry as Entry<T>) : undefined,
        });
        break;
      }
      case KIND.transferOffered:
      case KIND.transferAccepted:
      case KIND.transferCompleted:
      case KIND.transferCancelled: {
        const event = this.#transferEvent(kind);
        this.#recipient.downloads.settle(event);
        if (hooks.transferEvent) hooks.transferEvent(event);
        else if (kind === KIND.transferOffered)
          this.#recipient.downloads.cancel(event.id, "not wanted");
        break;
      }
    }
  }

  #deliver(typeId: number, call: number): void {
    const [flat, session] = [this.#library.flat, this.#endedSessions];
    const reply = <T>(type: Writable<T>, answer: T | Promise<T>): void => {
      if (answer instanceof Promise) {
        void answer.then((value) => {
          reply(type, value);
        });
      } else if (session === this.#endedSessions) {
        this.#recipient.reply(typeId, call, type, answer);
      }
    };
    this.#recipient.deliver({ typeId, flat, at: flat.u32(this.#event + AT.value), reply });
  }

  #endSession(): void {
    this.#endedSessions++;
    this.#recipient.downloads.endSession();
  }

  #disconnect(): Disconnect {
    const { flat, dialer } = this.#library;
    const reason = nameOf(DISCONNECT_REASON, flat.u32(this.#event + AT.reason)) ?? "other";
    const text = flat.text(this.#event + AT.text);
    const problem =
      reason === "carrierClosed" || reason === "noAnswer" ? dialer.problem : undefined;
    const outcome = dialer.carrier ? "the connection was lost" : "cannot reach the server";
    const description = problem ? `${outcome} (${problem})` : text;
    return { reason, description, words: flat.text(this.#event + AT.value) };
  }

  #transferEvent(kind: number): TransferEvent {
    const [flat, at] = [this.#library.flat, this.#event];
    const id = flat.view.getBigUint64(at + AT.transfer, true) as TransferId;
    const text = flat.text(at + AT.text);
    if (kind === KIND.transferOffered) {
      return { change: "offered", id, name: text, size: readSize(flat, at + AT.size) };
    }
    if (kind === KIND.transferCancelled) return { change: "cancelled", id, reason: text };
    return { change: kind === KIND.transferAccepted ? "accepted" : "completed", id };
  }
}
