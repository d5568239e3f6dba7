// Builds the C library as wasm, and copies in what the package takes from elsewhere in the checkout.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const TARGET = "wasm32-unknown-unknown";
/** The name of the wasm file's custom section. */
const SECTION = "sendtable";
const here = import.meta.dirname;
const checkout = join(here, "../../..");

const build = `rustc --locked -p sendtable-ffi --crate-type cdylib --target ${TARGET} --profile wasm`;
// The linker otherwise pads every index and address to five bytes.
const link = ["--", "-Clink-arg=--compress-relocations"];
const report = execFileSync(
  "cargo",
  [...build.split(" "), "--message-format=json-render-diagnostics", ...link],
  { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] },
);
/** @type {unknown} */
const messages = JSON.parse(`[${report.trim().split("\n").join()}]`);
const crates = /** @type {{ manifest_path: string, filenames?: string[] }[]} */ (messages).filter(
  ({ filenames }) => filenames?.some((file) => file.includes(TARGET)),
);

const wasm = crates.flatMap(({ filenames }) => filenames).find((file) => file?.endsWith(".wasm"));
if (!wasm) throw new Error("cargo has built no wasm file");

// The wasm file and the JavaScript both get the release's number, and load.ts compares them.
/** @type {unknown} */
const manifest = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
const { version } = /** @type {{ version: string }} */ (manifest);
const section = [SECTION.length, ...Buffer.from(SECTION + version)];
const custom = Buffer.from([0, section.length, ...section]);
mkdirSync(join(here, "dist"), { recursive: true });
writeFileSync(join(here, "dist/sendtable.wasm"), Buffer.concat([readFileSync(wasm), custom]));
writeFileSync(join(here, "src/release.ts"), `export const RELEASE = "${version}";\n`);

cpSync(join(checkout, "runtime/src/browser/link.js"), join(here, "src/link.js"));
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"])
  cpSync(join(checkout, name), join(here, name));

/** @type {Map<string, string[]>} The crates in the wasm file, by the text of a licence. */
const licences = new Map();
for (const folder of crates.map((crate) => dirname(crate.manifest_path)).sort()) {
  if (folder.startsWith(join(checkout, "runtime"))) continue;
  for (const name of readdirSync(folder).filter((name) => /^(licen[cs]e|notice)/i.test(name))) {
    const text = readFileSync(join(folder, name), "utf8").trim();
    licences.set(text, [...(licences.get(text) ?? []), basename(folder)]);
  }
}
const notices = [...licences].map(([text, names]) => `==== ${names.join(", ")}\n\n${text}\n`);
writeFileSync(join(here, "LICENSE-THIRD-PARTY"), notices.join("\n"));
