"use strict";
// Whatever comes from the report enters the page as a text node, never as markup.

const report = JSON.parse(document.getElementById("report").textContent);
const COLOURS = ["#4269d0", "#efb118", "#ff725c", "#3ca951", "#a463f2", "#6cc5b0", "#ff8ab7", "#9c6b4e"];
const OTHERS = "#9498a0";
const MARGIN = { left: 62, right: 8, top: 22, bottom: 22 };
const HEIGHT = 280;

const ticks = report.last_tick - report.first_tick + 1;
const columns = Math.ceil(ticks / report.column_ticks);
/** The measured columns, both included. */
let range = [0, columns - 1];
let dragStart = null;

const byId = (id) => document.getElementById(id);
const colour = (rank) => COLOURS[rank] ?? OTHERS;
const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const secondsAt = (column) => Math.min(column * report.column_ticks, ticks) / report.tick_rate;
const secondsIn = ([first, last]) => secondsAt(last + 1) - secondsAt(first);

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function draw(tag, attributes, ...children) {
  const node = document.createElementNS(byId("timeline").namespaceURI, tag);
  Object.entries(attributes).forEach(([key, value]) => node.setAttribute(key, value));
  node.append(...children);
  byId("timeline").append(node);
}

function size(bytes) {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(bytes || 1) / 3)));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

function clock(seconds) {
  const hundredths = Math.round(seconds * 100);
  const rest = (hundredths % 6000) / 100;
  return `${Math.floor(hundredths / 6000)}:${rest < 10 ? "0" : ""}${rest}`;
}

/** The parts from the whole payload down to the one that the address names. */
function path() {
  const parts = [report.payload];
  for (const name of location.hash.slice(1).split("/")) {
    const next = parts.at(-1).parts.find((part) => encodeURIComponent(part.name) === name);
    if (next) parts.push(next);
  }
  return parts;
}

const link = (parts) => "#" + parts.slice(1).map((part) => encodeURIComponent(part.name)).join("/");
const within = (part) => (part.parts.length ? part.parts : [part]);

function measure(part, [first, last]) {
  const chosen = part.columns.filter(([column]) => first <= column && column <= last);
  const sum = (index) => chosen.reduce((total, column) => total + column[index], 0);
  return { bits: sum(1), count: sum(2) };
}

/** Bytes a second in each column, for some parts together. */
function rates(parts) {
  const values = new Array(columns).fill(0);
  for (const [column, bits] of parts.flatMap((part) => part.columns)) {
    values[column] += bits / 8 / secondsIn([column, column]);
  }
  return values;
}

/** One layer for each colour, and one for all the smaller parts. */
function layers(owner) {
  const parts = within(owner);
  const groups = parts.slice(0, COLOURS.length).map((part) => [part.name, [part]]);
  if (parts.length > COLOURS.length) groups.push(["others", parts.slice(COLOURS.length)]);
  return groups.map(([name, group], rank) => ({ name, fill: colour(rank), values: rates(group) }));
}

function swatch(fill) {
  return make("span", { className: "swatch", style: `background: ${fill}` });
}

/** The smallest round step that is at least `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

const plotWidth = () => byId("timeline").clientWidth - MARGIN.left - MARGIN.right;
const xAt = (seconds) => MARGIN.left + (plotWidth() * seconds) / secondsAt(columns);

function drawTimeline(owner) {
  byId("timeline").replaceChildren();
  const peak = Math.max(1, ...rates([owner]));
  const step = roundStep(peak / 5);
  const top = Math.ceil(peak / step) * step;
  const [floor, end] = [HEIGHT - MARGIN.bottom, xAt(secondsAt(columns))];
  const y = (rate) => floor - ((floor - MARGIN.top) * rate) / top;
  const x = (column) => xAt(secondsAt(column));

  for (let rate = 0; rate < top + step / 2; rate += step) {
    draw("line", { class: "grid", x1: MARGIN.left, x2: end, y1: y(rate), y2: y(rate) });
    draw("text", { x: MARGIN.left - 8, y: y(rate) + 4, "text-anchor": "end" }, size(rate));
  }
  const least = (secondsAt(columns) * 80) / Math.max(plotWidth(), 80);
  const pace = least > 20 ? Math.max(30, 60 * roundStep(least / 60)) : roundStep(least);
  for (let seconds = 0; xAt(seconds) < end - 12 && plotWidth() > 0; seconds += pace) {
    draw("text", { x: xAt(seconds), y: HEIGHT - 5, "text-anchor": "middle" }, clock(seconds));
  }

  let below = new Array(columns).fill(0);
  const edge = (sums) => sums.flatMap((sum, at) => [`${x(at)},${y(sum)}`, `${x(at + 1)},${y(sum)}`]);
  for (const { fill, values } of layers(owner)) {
    const above = below.map((sum, column) => sum + values[column]);
    draw("polygon", { fill, points: [...edge(above), ...edge(below).reverse()].join(" ") });
    below = above;
  }

  const marks = report.levels.map(([tick]) => xAt((tick - report.first_tick) / report.tick_rate));
  report.levels.forEach(([, name], index) => {
    const at = marks[index];
    const room = Math.floor(((marks[index + 1] ?? end) - at - 8) / 7);
    const letters = [...name];
    const label = letters.length <= room ? name : letters.slice(0, room - 1).join("") + "…";
    draw("line", { class: "level", x1: at, x2: at, y1: 4, y2: floor });
    if (room > 2) draw("text", { x: at + 5, y: 13 }, label);
  });
  for (const [from, to] of [[0, range[0]], [range[1] + 1, columns]]) {
    const box = { x: x(from), width: x(to) - x(from), y: MARGIN.top, height: floor - MARGIN.top };
    draw("rect", { class: "outside", ...box });
  }
}

function drawFigures(owner) {
  const { bits } = measure(owner, range);
  const share = (100 * bits) / (measure(report.payload, range).bits || 1);
  const peak = Math.max(...rates([owner]).slice(range[0], range[1] + 1));
  const figures = [
    ["Average", `${size(bits / 8 / secondsIn(range))}/s`],
    [`Peak, over ${Number(secondsAt(1).toPrecision(2))} s`, `${size(peak)}/s`],
    ["In all", size(bits / 8)],
    ["Share of the payload", `${number(share, 1)}%`],
  ];
  const card = ([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value));
  byId("figures").replaceChildren(...figures.map(card));
}

function drawTable(parts) {
  const owner = parts.at(-1);
  const whole = measure(owner, range).bits || 1;
  const rows = within(owner).map((part, rank) => ({ part, rank, ...measure(part, range) }));
  rows.sort((a, b) => b.bits - a.bits);
  byId("parts").replaceChildren();
  for (const { part, rank, bits, count } of rows) {
    const [opens, href, share] = [part !== owner, link([...parts, part]), (100 * bits) / whole];
    const name = opens && part.parts.length ? make("a", { href }, part.name) : part.name;
    const bar = make("div", { style: `width: ${share}%; background: ${colour(rank)}` });
    const cells = [
      `${number(share, 1)}%`,
      number(bits / 8 / secondsIn(range), 1),
      number(bits),
      number(count),
      count ? number(bits / count, 1) : "",
    ];
    const row = make(
      "tr",
      opens ? { className: "opens", onclick: () => (location.hash = href) } : {},
      make("td", {}, swatch(colour(rank)), name),
      make("td", { className: "bar" }, bar),
      ...cells.map((text) => make("td", {}, text)),
    );
    byId("parts").append(row);
  }
}

function render() {
  const parts = path();
  const crumb = (part, at) =>
    at + 1 < parts.length
      ? make("a", { href: link(parts.slice(0, at + 1)) }, part.name)
      : make("span", {}, part.name);
  byId("path").replaceChildren(...parts.map(crumb));
  const isWhole = range[0] === 0 && range[1] === columns - 1;
  const tickAt = (column) => report.first_tick + Math.min(column * report.column_ticks, ticks);
  byId("reset").hidden = isWhole;
  byId("hint").textContent = isWhole
    ? "Drag to measure a stretch of time"
    : `Ticks ${tickAt(range[0])} to ${tickAt(range[1] + 1) - 1}`;
  drawFigures(parts.at(-1));
  drawTimeline(parts.at(-1));
  drawTable(parts);
}

function columnAt(event) {
  const x = event.clientX - byId("timeline").getBoundingClientRect().left - MARGIN.left;
  const column = Math.floor(((x / plotWidth()) * ticks) / report.column_ticks);
  return Math.min(Math.max(column, 0), columns - 1);
}

function showTip(column) {
  const line = ({ name, fill, values }) =>
    make("div", {}, make("b", {}, `${size(values[column])}/s`), swatch(fill), name);
  const tick = report.first_tick + column * report.column_ticks;
  const [tip, x] = [byId("tip"), xAt(secondsAt(column))];
  tip.replaceChildren(`${clock(secondsAt(column))}, tick ${tick}`, ...layers(path().at(-1)).map(line));
  tip.hidden = false;
  tip.style.left = `${column < columns / 2 ? x + 16 : x - 12 - tip.offsetWidth}px`;
}

function choose(chosen) {
  range = chosen;
  render();
}

Object.assign(byId("timeline"), {
  onpointerdown(event) {
    dragStart = columnAt(event);
    this.setPointerCapture(event.pointerId);
  },
  onpointermove(event) {
    const column = columnAt(event);
    if (dragStart !== null) choose([Math.min(dragStart, column), Math.max(dragStart, column)]);
    showTip(column);
  },
  onpointerup: () => (dragStart = null),
  onpointercancel: () => (dragStart = null),
  onpointerleave: () => (byId("tip").hidden = true),
});
byId("reset").onclick = () => choose([0, columns - 1]);
window.onhashchange = window.onresize = render;

document.title = `${report.file}: bandwidth profile`;
byId("file").textContent = report.file;
byId("about").textContent =
  `${report.protocol} version ${report.version}, recorded on the ${report.origin}. ` +
  `Ticks ${report.first_tick} to ${report.last_tick} at ${report.tick_rate} Hz.`;
byId("problem").textContent = `These figures are incomplete, because ${report.problem}.`;
byId("problem").hidden = report.problem === null;
render();
