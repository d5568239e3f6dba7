/** The net graph: a bar for each tenth of a second, as high as the bytes that came in it. */

import type { CarrierKind, ConnectionStats } from "sendtable";
import { element, penOf, setText } from "./page.js";

const BAR_MS = 100;
const BARS = 60;
const CARRIERS = { webtransport: "WebTransport", websocket: "WebSocket" };

interface Sample {
  at: number;
  stats: ConnectionStats;
  wasStarved: boolean;
}

export class NetGraph {
  readonly #pen = penOf(element("graph", HTMLCanvasElement));
  #samples: Sample[] = [];
  #wasStarved = false;

  /** How long nothing has come from the server, within the graph's span. */
  get silenceMs(): number {
    const last = this.#samples.at(-1);
    const first = this.#samples.find(
      ({ stats }) => stats.receivedBytes === last?.stats.receivedBytes,
    );
    return last && first ? last.at - first.at : 0;
  }

  clear(): void {
    this.#samples = [];
  }

  update(stats: ConnectionStats, carrier: CarrierKind, isStarved: boolean, now: number): void {
    this.#wasStarved ||= isStarved;
    if (now - (this.#samples.at(-1)?.at ?? -Infinity) < BAR_MS) return;
    this.#samples = [
      ...this.#samples.slice(-BARS),
      { at: now, stats, wasStarved: this.#wasStarved },
    ];
    this.#wasStarved = false;

    const earlier = this.#samples.at(-11) ?? this.#samples[0];
    const rate = (key: "sentBytes" | "receivedBytes"): string =>
      (earlier && earlier.at < now
        ? (stats[key] - earlier.stats[key]) / (now - earlier.at)
        : 0
      ).toFixed(1);
    setText("carrier", CARRIERS[carrier]);
    setText(
      "figures",
      `ping ${stats.roundTripMs.toFixed(0)} ms · loss ${(100 * stats.receivedLoss).toFixed(0)}%\n` +
        `in ${rate("receivedBytes")} · out ${rate("sentBytes")} kB/s\n` +
        `interpolation ${stats.interpolationDelayMs.toFixed(0)} ms`,
    );
    this.#draw();
  }

  /** Red is a lost packet, and yellow a display that ran out of snapshots. */
  #draw(): void {
    const [pen, { width, height }] = [this.#pen, this.#pen.canvas];
    const bars = this.#samples.slice(1).map(({ at, stats, wasStarved }, index) => {
      const before = this.#samples[index] ?? { at, stats };
      const hasLoss = stats.lostPackets > before.stats.lostPackets;
      const rate = (stats.receivedBytes - before.stats.receivedBytes) / (at - before.at);
      return { rate, colour: hasLoss ? "#ff5d5d" : wasStarved ? "#ffd84d" : "#35e0ffa0" };
    });
    const most = Math.max(4, ...bars.map(({ rate }) => rate));
    pen.clearRect(0, 0, width, height);
    for (const [index, { rate, colour }] of bars.reverse().entries()) {
      pen.fillStyle = colour;
      pen.fillRect(
        width - ((index + 1) * width) / BARS,
        height,
        width / BARS - 2,
        -2 - (rate / most) * (height - 2),
      );
    }
  }
}
