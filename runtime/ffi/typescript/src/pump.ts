/**
 * Keeps a client's datagrams and events moving, whether or not the game draws frames.
 *
 * A hidden tab gets no frames and few timers, but its datagrams still arrive. So each of those
 * drives the session too, and stands in for a frame when there has been none for a while.
 */

import { SendtableError } from "./errors.js";
import type { Library } from "./library.js";
import { readFrame, type Frame } from "./reports.js";

/** After this long without a frame, events are no longer left for the next. */
const FRAMELESS_AFTER_MS = 250;
/** The longest that an event then waits. */
const LONGEST_SLEEP_MS = 50;

export class Pump {
  readonly #library: Library;
  readonly #dispatch: () => void;
  readonly #isIdle: () => boolean;
  #lastFrameAt = -Infinity;
  /** Whether anything has happened since the last dispatch, which may have left an event. */
  #hasNews = false;
  #isFlushQueued = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerDueAt = Infinity;

  /** `isIdle` tells whether the client has no session and nothing to deliver. */
  constructor(library: Library, dispatch: () => void, isIdle: () => boolean) {
    this.#library = library;
    this.#dispatch = dispatch;
    this.#isIdle = isIdle;
    library.dialer.wake = this.#wake;
  }

  beginFrame(): Frame {
    this.#lastFrameAt = performance.now();
    this.flushSoon();
    this.#receive(this.#lastFrameAt);
    return this.#frame(this.#lastFrameAt);
  }

  /** Sends once the game's present task is done, so that a frame's messages share packets. */
  flushSoon(): void {
    this.#hasNews = true;
    if (this.#isFlushQueued) return;
    this.#isFlushQueued = true;
    queueMicrotask(this.#flush);
  }

  readonly #wake = (): void => {
    const now = performance.now();
    this.flushSoon();
    this.#receive(now);
    if (now - this.#lastFrameAt > FRAMELESS_AFTER_MS) this.#frame(now);
  };

  #receive(now: number): void {
    const library = this.#library;
    try {
      library.check(library.wasm.sendtable_wasm_receive(library.client, now));
    } catch (error) {
      throw this.#explained(error);
    }
  }

  #frame(now: number): Frame {
    const library = this.#library;
    library.check(library.wasm.sendtable_wasm_begin_frame(library.client, now, library.result));
    const frame = readFrame(library.flat, library.result);
    this.#dispatch();
    // Only an idle client's flush cannot end its session, and so make another event.
    this.#hasNews = !this.#isIdle();
    return frame;
  }

  readonly #flush = (): void => {
    const [library, now] = [this.#library, performance.now()];
    this.#isFlushQueued = false;
    library.check(library.wasm.sendtable_wasm_flush(library.client, now, library.result));
    const deadline = library.flat.view.getFloat64(library.result, true);
    // With no timer left, a Node process can end and the client can be collected.
    const dueAt = Math.min(deadline, this.#hasNews ? now + LONGEST_SLEEP_MS : Infinity);
    if (dueAt >= this.#timerDueAt) return;
    clearTimeout(this.#timer);
    this.#timerDueAt = dueAt;
    this.#timer = setTimeout(this.#ring, Math.ceil(dueAt - now));
  };

  readonly #ring = (): void => {
    this.#timerDueAt = Infinity;
    this.#wake();
  };

  /** A panic in wasm is a trap with no text of its own. */
  #explained(error: unknown): unknown {
    if (!(error instanceof WebAssembly.RuntimeError)) return error;
    return new SendtableError("panic", this.#library.lastError(), { cause: error });
  }
}
