/** Transfers that are being read into memory. */

import { SendtableError } from "./errors.js";
import type { TransferEvent } from "./events.js";
import { NO_PEER } from "./exports.js";
import { TRANSFER_PROGRESS } from "./layout.js";
import type { Library } from "./library.js";
import { readSize, type TransferProgress } from "./reports.js";
import type { TransferId } from "./values.js";

const CHUNK_BYTES = 16_384;

interface Download {
  readonly chunks: Uint8Array<ArrayBuffer>[];
  readonly maxBytes: number;
  bytes: number;
  readonly resolve: (file: Uint8Array<ArrayBuffer>) => void;
  readonly reject: (error: SendtableError) => void;
}

export class Downloads {
  readonly #library: Library;
  readonly #open = new Map<TransferId, Download>();

  constructor(library: Library) {
    this.#library = library;
  }

  start(id: TransferId, maxBytes: number): Promise<Uint8Array<ArrayBuffer>> {
    const library = this.#library;
    return new Promise((resolve, reject) => {
      if (this.#open.has(id)) throw new SendtableError("invalidArgument", "it is being downloaded");
      const isTooLarge = (this.progress(id)?.size ?? 0) > maxBytes;
      if (!isTooLarge)
        library.check(library.wasm.sendtable_accept_transfer(library.client, NO_PEER, id));
      this.#open.set(id, { chunks: [], maxBytes, bytes: 0, resolve, reject });
      if (isTooLarge) this.#refuse(id, maxBytes);
    });
  }

  progress(id: TransferId): TransferProgress | undefined {
    const { wasm, client, flat, result } = this.#library;
    if (!this.#library.check(wasm.sendtable_get_transfer_progress(client, NO_PEER, id, result))) {
      return undefined;
    }
    return {
      size: readSize(flat, result + TRANSFER_PROGRESS.size),
      doneBytes: flat.u53(result + TRANSFER_PROGRESS.doneBytes),
    };
  }

  /** Stopping one that has ended does nothing. */
  cancel(id: TransferId, reason: string): void {
    const { wasm, client, writer } = this.#library;
    this.#fail(id, new SendtableError("gone", `the transfer was cancelled: ${reason}`));
    if (!this.progress(id)) return;
    this.#library.check(
      wasm.sendtable_cancel_transfer(client, NO_PEER, id, writer.begin().string(reason)),
    );
  }

  /** Takes the bytes that have arrived. */
  read(): void {
    const { wasm, client, flat, writer, result } = this.#library;
    for (const [id, download] of this.#open) {
      const space = writer.begin().value({ size: CHUNK_BYTES, write: () => undefined }, undefined);
      // An error means that the session has ended, and its event tells how.
      while (wasm.sendtable_read_transfer(client, NO_PEER, id, space, result) === 0) {
        flat.follow(wasm.memory);
        const [start, length] = [flat.u32(space), flat.u32(result)];
        if (length === 0) break;
        download.chunks.push(flat.memory.slice(start, start + length));
        download.bytes += length;
        if (download.bytes > download.maxBytes) this.#refuse(id, download.maxBytes);
      }
      flat.follow(wasm.memory);
    }
  }

  settle(event: TransferEvent): void {
    const download = this.#open.get(event.id);
    if (event.change === "cancelled") {
      const reason = JSON.stringify(event.reason);
      this.#fail(
        event.id,
        new SendtableError("gone", `the server stopped the transfer: ${reason}`),
      );
    } else if (event.change === "completed" && download) {
      const file = new Uint8Array(download.bytes);
      download.chunks.reduce((at, chunk) => (file.set(chunk, at), at + chunk.length), 0);
      this.#open.delete(event.id);
      download.resolve(file);
    }
  }

  endSession(): void {
    for (const id of this.#open.keys()) {
      this.#fail(id, new SendtableError("notConnected", "the session ended during the transfer"));
    }
  }

  #refuse(id: TransferId, maxBytes: number): void {
    const reason = `the transfer has more than ${maxBytes} bytes`;
    this.#fail(id, new SendtableError("full", reason));
    this.cancel(id, reason);
  }

  #fail(id: TransferId, error: SendtableError): void {
    this.#open.get(id)?.reject(error);
    this.#open.delete(id);
  }
}
