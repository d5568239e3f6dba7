/** A client's session, and what it sends. */

import { writeConfig, type ClientConfig } from "./config.js";
import { Dispatcher } from "./dispatch.js";
import { Downloads } from "./downloads.js";
import type { ClientHooks, SpawnGuess } from "./events.js";
import { NO_PEER } from "./exports.js";
import { CONNECTION_INFO, CONNECTION_STATE, ENDPOINT_INFO, nameOf, PROPERTY } from "./layout.js";
import { Library } from "./library.js";
import { compile } from "./load.js";
import type { Protocol } from "./protocol.js";
import { Pump } from "./pump.js";
import { readStats } from "./reports.js";
import type {
  CarrierKind,
  ClientState,
  Frame,
  Level,
  ConnectionStats,
  TransferProgress,
} from "./reports.js";
import type { MessageType, RequestType } from "./types.js";
import type { TransferId } from "./values.js";
import { World } from "./world.js";

export async function createClient<Handler extends ClientHooks, Input>(
  protocol: Protocol<Handler, Input>,
  config: ClientConfig = {},
): Promise<Client<Handler, Input>> {
  const library = await Library.start(await compile(config.wasm));
  const { wasm, dialer, flat, writer, result } = library;
  const schema = writer.begin().slice(protocol.embedded);
  library.check(wasm.sendtable_client_new(schema, writeConfig(writer, config), result));
  library.client = flat.u32(result);
  dialer.only = config.carrier;
  dialer.fallbackAfterMs = config.fallbackAfterMs ?? dialer.fallbackAfterMs;
  return new Client(library, protocol);
}

/**
 * A client of one protocol, which generated code's `Client.create` makes.
 *
 * It sends and receives by itself. Its handler is called in `beginFrame`, or as events come when
 * there has been no frame for 250 ms, as in a hidden tab or a program that draws nothing.
 */
export class Client<Handler extends ClientHooks, Input> extends World<Input> {
  readonly #library: Library;
  readonly #downloads: Downloads;
  readonly #dispatcher: Dispatcher;
  readonly #pump: Pump;
  /** One for each `connect` whose end has yet to be dispatched, oldest first. */
  readonly #handlers: Handler[] = [];

  /** @internal */
  constructor(library: Library, protocol: Protocol<Handler, Input>) {
    super(library, protocol.input);
    const { wasm, client, writer } = (this.#library = library);
    this.#downloads = new Downloads(library);
    this.#dispatcher = new Dispatcher(library, {
      downloads: this.#downloads,
      handlers: this.#handlers,
      deliver: (delivery) => {
        if (this.#handlers[0]) protocol.deliver?.(this.#handlers[0], delivery);
      },
      reply: (typeId, call, type, answer) => {
        if (!this.isConnected) return;
        this.#act(
          wasm.sendtable_reply(client, NO_PEER, typeId, call, writer.begin().value(type, answer)),
        );
      },
    });
    const dispatch = (): void => {
      this.#dispatcher.dispatch();
    };
    this.#pump = new Pump(library, dispatch, () => this.state === "disconnected");
  }

  /**
   * Starts connecting to a join URL, such as `https://game.example.com/`, or to a `ws://` or
   * `wss://` URL. `handler` gets that session's events, among them `connected` or `disconnected`.
   * It replaces any earlier session, whose handler gets what is left of its events, but for `disconnected`.
   * With a `resumeToken`, the server can tell that this is the client that it was.
   */
  connect(url: string | URL, handler: Handler, resumeToken: Uint8Array = new Uint8Array()): void {
    const { wasm, client, writer } = this.#library;
    const text = writer.begin().string(String(url));
    this.#act(wasm.sendtable_wasm_connect(client, text, writer.slice(resumeToken)));
    this.#handlers.push(handler);
  }

  /** Closes the connection after its reliable messages, or gives up connecting. */
  disconnect(reason = ""): void {
    const { wasm, client, writer } = this.#library;
    this.#act(wasm.sendtable_disconnect(client, NO_PEER, writer.begin().string(reason)));
  }

  /** Moves the display time on, and calls the handler. Call it at the start of each frame. */
  beginFrame(): Frame {
    const frame = this.#pump.beginFrame();
    // A handler may have ended the session since the ticks were counted.
    return frame.ticksDue === 0 || this.isConnected ? frame : { ...frame, ticksDue: 0 };
  }

  /** Asks for the entities of the present level, with `autoReady: false`. */
  ready(): void {
    this.#act(this.#library.wasm.sendtable_client_ready(this.#library.client));
  }

  /** Queues a message, on the channel that the schema gives it. */
  send<M>(type: MessageType<M>, message: NoInfer<M>): void {
    const { wasm, client, writer } = this.#library;
    this.#act(
      wasm.sendtable_send(client, NO_PEER, type.message, writer.begin().value(type, message)),
    );
  }

  /** Sends a request. Without an answer in time, the promise fails with a `CallError`. */
  async call<M, Answer>(
    type: RequestType<M, Answer>,
    request: NoInfer<M>,
    timeoutMs: number,
  ): Promise<Answer> {
    const { wasm, client, flat, writer, result } = this.#library;
    writer.begin().named("timeoutMs").duration(result, timeoutMs);
    const timeout = flat.view.getBigUint64(result, true);
    this.#act(
      wasm.sendtable_call(
        client,
        NO_PEER,
        type.request,
        writer.value(type, request),
        timeout,
        result,
      ),
    );
    return this.#dispatcher.awaitAnswer(flat.u32(result), type.answer);
  }

  /** Queues one tick's input, and returns its number. Send `ticksDue` of them in each frame. */
  sendInput(input: Input): number {
    const { wasm, client, flat, writer, result } = this.#library;
    this.#act(
      wasm.sendtable_client_send_input(
        client,
        writer.begin().value(this.inputType(), input),
        result,
      ),
    );
    return flat.u53(result);
  }

  /**
   * Says that the game is showing something which it expects the input with this number to spawn.
   * Exactly one `spawnResolved` follows, with an equal guess.
   */
  predictSpawn(input: number): SpawnGuess {
    const { wasm, client, flat, result } = this.#library;
    this.#act(wasm.sendtable_client_predict_spawn(client, BigInt(input), result));
    return { input, index: flat.u32(result) };
  }

  /** Accepts a transfer that was offered, and reads it. One over `maxBytes` is cancelled. */
  download(id: TransferId, maxBytes: number): Promise<Uint8Array<ArrayBuffer>> {
    this.#pump.flushSoon();
    return this.#downloads.start(id, maxBytes);
  }

  /** Offers the server a copy of these bytes, and sends them if it accepts. */
  sendTransfer(name: string, bytes: Uint8Array): TransferId {
    const { wasm, client, flat, writer, result } = this.#library;
    const text = writer.begin().string(name);
    this.#act(wasm.sendtable_send_transfer(client, NO_PEER, text, writer.slice(bytes), result));
    return flat.view.getBigUint64(result, true) as TransferId;
  }

  /** Refuses an offer, or stops a transfer in either direction. */
  cancelTransfer(id: TransferId, reason: string): void {
    this.#pump.flushSoon();
    this.#downloads.cancel(id, reason);
  }

  /** How far a transfer has come, while it is open. */
  transferProgress(id: TransferId): TransferProgress | undefined {
    return this.#downloads.progress(id);
  }

  /** Where the client stands. */
  get state(): ClientState {
    const state = this.#library.flat.u32(this.#connectionInfo() + CONNECTION_INFO.state);
    return nameOf(CONNECTION_STATE, state) ?? "disconnected";
  }

  /** Whether it has a session, and so can send. */
  get isConnected(): boolean {
    return this.state === "connected";
  }

  /** Whether it has every entity that it could see when it became ready. */
  get isSynced(): boolean {
    return this.#library.flat.bool(this.#connectionInfo() + CONNECTION_INFO.isSynced);
  }

  /** The version of the protocol that the session speaks. */
  get version(): number | undefined {
    return this.#library.flat.u32(this.#connectionInfo() + CONNECTION_INFO.version) || undefined;
  }

  /** What carries the session. */
  get carrier(): CarrierKind | undefined {
    return this.isConnected ? this.#library.dialer.carrier : undefined;
  }

  /** The server's ticks a second, once it has said. */
  get tickRate(): number | undefined {
    return this.#library.flat.u32(this.#endpointInfo() + ENDPOINT_INFO.tickRate) || undefined;
  }

  /** The tick of the newest snapshot. */
  get newestTick(): number | undefined {
    return this.#library.flat.u53(this.#endpointInfo() + ENDPOINT_INFO.tick) || undefined;
  }

  /** The present level. */
  get level(): Level | undefined {
    const name = this.#property(PROPERTY.levelName);
    if (name === undefined) return undefined;
    return { number: this.#library.flat.u53(this.#endpointInfo() + ENDPOINT_INFO.level), name };
  }

  /** The public key that the server proved to hold, in hex. */
  get serverKey(): string | undefined {
    return this.#property(PROPERTY.serverKey);
  }

  /** What to pass to `connect` to resume the present session, or else the last. It is a secret. */
  resumeToken(): Uint8Array | undefined {
    const { wasm, client, buffer, flat, result } = this.#library;
    const status = wasm.sendtable_client_resume_token(client, buffer, result);
    return this.#library.check(status) ? flat.bytes(result) : undefined;
  }

  /** The connection's statistics, while it exists. */
  stats(): ConnectionStats | undefined {
    const { wasm, client, flat, result } = this.#library;
    const status = wasm.sendtable_get_stats(client, NO_PEER, result);
    return this.#library.check(status) ? readStats(flat, result) : undefined;
  }

  /** Takes the status of a call that may have queued something. */
  #act(status: number): void {
    this.#pump.flushSoon();
    this.#library.check(status);
  }

  /** Returns the address of a `sendtable_connection_info`. */
  #connectionInfo(): number {
    const { wasm, client, result } = this.#library;
    this.#library.check(wasm.sendtable_get_connection_info(client, NO_PEER, result));
    return result;
  }

  /** Returns the address of a `sendtable_endpoint_info`. */
  #endpointInfo(): number {
    const { wasm, client, result } = this.#library;
    this.#library.check(wasm.sendtable_get_endpoint_info(client, result));
    return result;
  }

  #property(property: number): string | undefined {
    const { wasm, client, buffer, flat, result } = this.#library;
    const status = wasm.sendtable_get_text(client, property, NO_PEER, buffer, result);
    return this.#library.check(status) ? flat.text(result) : undefined;
  }
}
