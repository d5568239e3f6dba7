/** One instance of the wasm file. Each client has its own, which is collected with it. */

import { SendtableError } from "./errors.js";
import type { Exports } from "./exports.js";
import { nameOf, STATUS, STRUCT_BYTES } from "./layout.js";
import { Dialer, type Link } from "./link.js";
import { Reader } from "./reader.js";
import { Writer } from "./writer.js";

export class Library {
  readonly flat = new Reader();
  readonly writer = new Writer(this.flat, (bytes) => this.allocate(bytes));
  readonly dialer = new Dialer();
  wasm!: Exports;
  /** Where calls write their results. */
  result = 0;
  /** The handles of the buffer that results are lent from, and of the client. */
  buffer = 0;
  client = 0;

  static async start(module: WebAssembly.Module): Promise<Library> {
    const library = new Library();
    const { exports } = await WebAssembly.instantiate(module, { sendtable: library.#imports() });
    library.wasm = exports as unknown as Exports;
    library.result = library.allocate(STRUCT_BYTES);
    library.wasm.sendtable_wasm_start(library.result);
    library.dialer.workerScript = library.#current().text(library.result);
    library.check(library.wasm.sendtable_buffer_new(library.result));
    library.buffer = library.flat.u32(library.result);
    return library;
  }

  /** Takes the status of every call. Returns whether it has a result, and throws its error. */
  check(status: number): boolean {
    this.flat.follow(this.wasm.memory);
    if (status < 0) throw new SendtableError(nameOf(STATUS, status) ?? "panic", this.lastError());
    return status === 0;
  }

  lastError(): string {
    const start = this.wasm.sendtable_last_error();
    const flat = this.#current();
    return flat.utf8(start, flat.memory.indexOf(0, start));
  }

  allocate(bytes: number): number {
    const start = this.wasm.sendtable_wasm_allocate(bytes);
    this.#current();
    return start;
  }

  #current(): Reader {
    this.flat.follow(this.wasm.memory);
    return this.flat;
  }

  #imports(): WebAssembly.ModuleImports {
    const links = new Map<number, Link>();
    let serial = 0;
    const bytes = (at: number, len: number): Uint8Array<ArrayBuffer> =>
      this.#current().memory.subarray(at, at + len);
    return {
      fill_random: (at: number, len: number) => crypto.getRandomValues(bytes(at, len)),
      link_open: (at: number, len: number): number => {
        links.set(++serial, this.dialer.open(this.#current().utf8(at, at + len)));
        return serial;
      },
      link_state: (link: number) => links.get(link)?.state,
      link_receive: (link: number, at: number, len: number) =>
        links.get(link)?.receive(bytes(at, len)),
      link_send: (link: number, at: number, len: number) => links.get(link)?.send(bytes(at, len)),
      link_close: (link: number): void => {
        links.get(link)?.close();
        links.delete(link);
      },
    };
  }
}
