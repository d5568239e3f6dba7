/** Reading and predicting a client's entities and tables. */

import { SendtableError } from "./errors.js";
import { NO_PEER } from "./exports.js";
import { ENTITY_INFO, ENTITY_LIST, ID_LIST, PREDICTION, READING, STEP } from "./layout.js";
import type { Library } from "./library.js";
import type { Protocol, Readable, Writable } from "./protocol.js";
import type { EntityType, TableType } from "./types.js";
import type { EntityId, EntityState, Entry, Id } from "./values.js";

/** The game's rule for what one input does to an entity. The server must apply the same. */
export type Step<E, Input> = (state: E, input: Input) => void;

/**
 * The part of a client that reads the replicated state.
 *
 * Each result is the caller's own. To make no garbage, pass the last result as `into`, and it is
 * overwritten.
 */
export class World<Input> {
  readonly #library: Library;
  readonly #input: Protocol<never, Input>["input"];

  /** @internal */
  constructor(library: Library, input: Protocol<never, Input>["input"]) {
    this.#library = library;
    this.#input = input;
  }

  /** An entity's newest state, if the client has it and it is of this kind. */
  get<E>(type: EntityType<E>, id: EntityId, into?: E): E | undefined {
    return this.#read(READING.newest, type, id, into);
  }

  /** An entity as it is displayed in this frame. */
  interpolated<E>(type: EntityType<E>, id: EntityId, into?: E): E | undefined {
    return this.#read(READING.interpolated, type, id, into);
  }

  /** The newest state of every entity of one kind. */
  entities<E>(type: EntityType<E>, into: EntityState<E>[] = []): EntityState<E>[] {
    return this.#readAll(READING.newest, type, into);
  }

  /** Every entity of one kind, as it is displayed in this frame. */
  interpolatedAll<E>(type: EntityType<E>, into: EntityState<E>[] = []): EntityState<E>[] {
    return this.#readAll(READING.interpolated, type, into);
  }

  /** The entities of one kind that this client owns. */
  owned<E>(type: EntityType<E>): Id<E>[] {
    return this.#readAll(READING.owned, type, []).map(({ id }) => id);
  }

  /** Whether this client owns the entity. */
  owns(id: EntityId): boolean {
    const { wasm, client, flat, result } = this.#library;
    const status = wasm.sendtable_get_entity_info(client, BigInt(id), result);
    return this.#library.check(status) && flat.bool(result + ENTITY_INFO.isOwned);
  }

  /**
   * Replays the inputs that the server has not confirmed over an entity's newest state. The result
   * answers the player at once, and moves once a tick.
   */
  predict<E>(type: EntityType<E>, id: EntityId, step: Step<E, Input>): E | undefined {
    const { wasm, client, buffer, flat, result } = this.#library;
    const input = this.inputType();
    const status = wasm.sendtable_client_prediction(
      client,
      type.entity,
      BigInt(id),
      buffer,
      result,
    );
    if (!this.#library.check(status)) return undefined;
    // A step may read the client, which would reuse the buffer.
    const state = type.read(flat, flat.u32(result + PREDICTION.state));
    const start = flat.u32(result + PREDICTION.inputs);
    const length = flat.u32(result + PREDICTION.len);
    const inputs = Array.from({ length }, (_, index) =>
      input.read(flat, start + index * input.size),
    );
    for (const next of inputs) step(state, next);
    return state;
  }

  /**
   * The prediction for drawing, which moves in every frame and eases corrections out. Call it in
   * every frame, after sending the inputs. `step` may be called for one input several times.
   */
  predictBlended<E>(type: EntityType<E>, id: EntityId, step: Step<E, Input>): E | undefined {
    const { wasm, client, buffer, flat, writer, result } = this.#library;
    const [input, entity] = [this.inputType(), BigInt(id)];
    let stepped = writer.begin().reserve(8);
    while (
      this.#library.check(
        wasm.sendtable_client_predict_blended(client, type.entity, entity, stepped, buffer, result),
      )
    ) {
      const state = type.read(flat, flat.u32(result + STEP.state));
      const inputAt = flat.u32(result + STEP.input);
      if (inputAt === 0) return state;
      step(state, input.read(flat, inputAt));
      stepped = writer.begin().value(type, state);
    }
    return undefined;
  }

  /**
   * A state as the other side would get it, with its floats rounded to their steps. A step that
   * ends with this, on both sides, predicts exactly.
   */
  asReceived<E>(type: EntityType<E>, state: NoInfer<E>): E {
    return this.#rounded(type, type.entity, state);
  }

  /** The same for an input. */
  inputAsReceived(input: Input): Input {
    return this.#rounded(this.inputType(), undefined, input);
  }

  /** An entry's string, unless the entry names nothing or belongs to another level. */
  text<T extends string>(
    table: TableType<T, unknown>,
    entry: Entry<NoInfer<T>>,
  ): string | undefined {
    const { wasm, client, buffer, flat, result } = this.#library;
    const status = wasm.sendtable_entry_text(client, table.table, BigInt(entry), buffer, result);
    return this.#library.check(status) ? flat.text(result) : undefined;
  }

  /** The data beside an entry's string. */
  data<T extends string, Data>(
    table: TableType<T, Data>,
    entry: Entry<NoInfer<T>>,
  ): Data | undefined {
    const { wasm, client, buffer, flat, result } = this.#library;
    const status = wasm.sendtable_entry_data(client, table.table, BigInt(entry), buffer, result);
    return this.#library.check(status) ? table.data?.(flat, flat.u32(result)) : undefined;
  }

  /** The entry that has this string. */
  find<T extends string>(table: TableType<T, unknown>, text: string): Entry<T> | undefined {
    const { wasm, client, flat, writer, result } = this.#library;
    const status = wasm.sendtable_find_entry(
      client,
      table.table,
      writer.begin().slice(text),
      result,
    );
    return this.#library.check(status) ? (flat.u53(result) as Entry<T>) : undefined;
  }

  /** Every entry of a table, in the order of interning. */
  entries<T extends string>(table: TableType<T, unknown>): Entry<T>[] {
    const { wasm, client, buffer, flat, result } = this.#library;
    this.#library.check(wasm.sendtable_entries(client, table.table, buffer, result));
    const [start, length] = [flat.u32(result + ID_LIST.ids), flat.u32(result + ID_LIST.len)];
    return Array.from({ length }, (_, index) => flat.u53(start + 8 * index) as Entry<T>);
  }

  /** @internal */
  protected inputType(): Readable<Input> & Writable<Input> {
    if (!this.#input) throw new SendtableError("invalidArgument", "the protocol has no input");
    return this.#input;
  }

  #read<E>(reading: number, type: EntityType<E>, id: EntityId, into?: E): E | undefined {
    const { wasm, client, buffer, flat, result } = this.#library;
    const status = wasm.sendtable_read(
      client,
      reading,
      NO_PEER,
      type.entity,
      BigInt(id),
      buffer,
      result,
    );
    return this.#library.check(status) ? type.read(flat, flat.u32(result), into) : undefined;
  }

  #readAll<E>(reading: number, type: EntityType<E>, into: EntityState<E>[]): EntityState<E>[] {
    const { wasm, client, buffer, flat, result } = this.#library;
    this.#library.check(
      wasm.sendtable_read_all(client, reading, NO_PEER, type.entity, buffer, result),
    );
    const ids = flat.u32(result + ENTITY_LIST.ids);
    const states = flat.u32(result + ENTITY_LIST.states);
    const length = flat.u32(result + ENTITY_LIST.len);
    for (let index = 0; index < length; index++) {
      const at = states + index * type.size;
      const entity = (into[index] ??= new ReadEntity(type.read(flat, at)));
      entity.id = flat.u53(ids + 8 * index) as Id<E>;
      entity.state = type.read(flat, at, entity.state);
    }
    into.length = length;
    return into;
  }

  #rounded<T>(type: Readable<T> & Writable<T>, entity: number | undefined, value: T): T {
    const { wasm, client, buffer, flat, writer, result } = this.#library;
    const written = writer.begin().value(type, value);
    this.#library.check(
      entity === undefined
        ? wasm.sendtable_input_as_received(client, written, buffer, result)
        : wasm.sendtable_as_received(client, entity, written, buffer, result),
    );
    return type.read(flat, flat.u32(result));
  }
}

/** With a class of its own, engines store the id in place, whatever else has an `id`. */
class ReadEntity<E> implements EntityState<E> {
  id = 0 as Id<E>;
  state: E;

  constructor(state: E) {
    this.state = state;
  }
}
