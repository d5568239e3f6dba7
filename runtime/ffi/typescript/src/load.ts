/** Finding and compiling the wasm file. */

import { SendtableError } from "./errors.js";
import { RELEASE } from "./release.js";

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
  const from = isLocation ? ` from ${source.toString().slice(0, 200)}` : "";
  let module: WebAssembly.Module;
  try {
    module = await WebAssembly.compile(
      isLocation ? await read(source.toString()) : new Uint8Array(source),
    );
  } catch (cause) {
    const advice = "serve it with the page, or pass its URL as the `wasm` setting";
    const message = `cannot load sendtable.wasm${from}; ${advice} (${String(cause)})`;
    throw new SendtableError("io", message, { cause });
  }

  // A cached page can be given a later release's file, whose exports and offsets may differ.
  const [section] = WebAssembly.Module.customSections(module, "sendtable");
  const release = section ? new TextDecoder().decode(section).slice(0, 40) : "unknown";
  if (release !== RELEASE) {
    const message = `the release of the wasm file${from} is ${release}, and this package needs ${RELEASE}`;
    throw new SendtableError("mismatch", message);
  }
  return module;
}

async function read(url: string): Promise<BufferSource> {
  if (url.startsWith("file:") && typeof process !== "undefined") {
    return process.getBuiltinModule("node:fs").promises.readFile(new URL(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.arrayBuffer();
}
