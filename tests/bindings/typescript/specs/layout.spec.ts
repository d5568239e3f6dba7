/** The package's picture of the C library, against the library's own. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { CHECKOUT, test } from "../src/fixtures.js";

const FFI = join(CHECKOUT, "runtime/ffi");
const read = (path: string) => readFileSync(join(FFI, path), "utf8").replace(/\/\/.*/g, "");
const camel = (name: string) =>
  name.toLowerCase().replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

interface Layout {
  size: number;
  align: number;
}

const scalar = (size: number): Layout => ({ size, align: size });
const roundUp = (size: number, align: number) => Math.ceil(size / align) * align;

/** The members of each enum and struct of sendtable.h, as wasm32's C lays them out. */
function parseHeader() {
  const header = read("include/sendtable.h");
  const members = new Map<string, Record<string, number>>();
  const layouts = new Map(
    Object.entries({ bool: 1, float: 4, double: 8, size_t: 4, sendtable_string: 4 }).map(
      ([name, size]) => [name, scalar(size)],
    ),
  );
  for (const [, name = "", body = ""] of header.matchAll(/^enum (\w+)[^{]*\{([^}]*)/gm)) {
    const values = [...body.matchAll(/(\w+) = (-?\d+)/g)].map(
      ([, member = "", value]) => [camel(member.slice(name.length + 1)), Number(value)] as const,
    );
    members.set(name, Object.fromEntries(values));
    layouts.set(name, scalar(4));
  }
  for (const [, body = "", name = ""] of header.matchAll(/struct \{([^}]*)\} (\w+);/g)) {
    const offsets: Record<string, number> = {};
    let [end, align] = [0, 1];
    for (const member of body.split(";").slice(0, -1)) {
      const [, type = "", pointer, field = "", count = 1] =
        /(\w+) (\*)?(\w+)(?:\[(\d+)\])?$/.exec(member) ?? [];
      const bits = pointer ? 32 : /^u?int(\d+)_t$/.exec(type)?.[1];
      const layout = bits ? scalar(Number(bits) / 8) : layouts.get(type);
      if (!layout) throw new Error(`cannot lay out ${member} of ${name}`);
      end = (offsets[camel(field)] = roundUp(end, layout.align)) + layout.size * Number(count);
      align = Math.max(align, layout.align);
    }
    members.set(name, offsets);
    layouts.set(name, { size: roundUp(end, align), align });
  }
  return { members, layouts };
}

test("its offsets and enums are those of sendtable.h", async () => {
  const layout = new URL("layout.js", import.meta.resolve("sendtable")).href;
  const { STRUCT_BYTES, ...rest } = (await import(layout)) as { STRUCT_BYTES: number };
  const tables = Object.entries(rest).filter(([, table]) => typeof table === "object");
  const { members, layouts } = parseHeader();
  expect(tables.length).toBeGreaterThan(15);
  for (const [name, table] of tables) {
    const type = `sendtable_${name.toLowerCase()}`;
    expect(members.get(type), type).toMatchObject(table as Record<string, number>);
    expect(layouts.get(type)?.size, type).toBeLessThanOrEqual(STRUCT_BYTES);
  }
});

test("it passes each function of the wasm file as many arguments as that takes", async () => {
  const anything = new Proxy({}, { get: () => () => 0 });
  const wasm = readFileSync(new URL(import.meta.resolve("sendtable/sendtable.wasm")));
  const { exports } = (await WebAssembly.instantiate(wasm, { sendtable: anything })).instance;
  const declared = [...read("typescript/src/exports.ts").matchAll(/(sendtable_\w+)\((.*)\)/g)];
  expect(declared.length).toBeGreaterThan(30);
  for (const [, name = "", parameters = ""] of declared) {
    expect(exports[name], name).toHaveLength(parameters.split(":").length - 1);
  }
});
