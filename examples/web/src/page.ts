/** The page's elements, and the ships' colours. */

const COLOURS = [
  "#35e0ff",
  "#ff5d8f",
  "#ffd84d",
  "#5dffa0",
  "#c78bff",
  "#ff9a4d",
  "#7d9bff",
  "#f2f5ff",
];

export function colourOf(index: number): string {
  return COLOURS[index] ?? "#fff";
}

export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

export function penOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

/** Text from other players only ever enters the page through `textContent`. */
export function setText(id: string, text: string): void {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}
