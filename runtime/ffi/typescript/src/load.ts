/** Finding and compiling the wasm file. */

import { SendtableError } from "./errors.js";

/** Where the wasm file is, or the file itself. */
export type WasmSource = string | URL | ArrayBuffer | Uint8Array;

let bundled: WebAssembly.Module | undefined;

/**
 * The package's own file is compiled once.
 * @internal
 */
export async function compile(source: WasmSource | undefined): Promise<WebAssembly.Module> {
  if (source === undefined) {
    // Bundlers recognise this form, and copy the file.
    return (bundled ??= await compile(new URL("./sendtable.wasm", import.meta.url)));
  }

  const isLocation = typeof source === "string" || source instanceof URL;
  try {
    return await WebAssembly.compile(
      isLocation ? await read(source.toString()) : new Uint8Array(source),
    );
  } catch (cause) {
    const from = isLocation ? ` from ${source.toString().slice(0, 200)}` : "";
    const advice = "serve it with the page, or pass its URL as the `wasm` setting";
    const message = `cannot load sendtable.wasm${from}; ${advice} (${String(cause)})`;
    throw new SendtableError("io", message, { cause });
  }
}

async function read(url: string): Promise<BufferSource> {
  if (url.startsWith("file:") && typeof process !== "undefined") {
    return process.getBuiltinModule("node:fs").promises.readFile(new URL(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.arrayBuffer();
}
