/** Beams, sparks and exhaust, which only this screen knows of. */

import type { Vec2 } from "sendtable";
import { along } from "./map.js";

/** A hidden tab is told of effects and draws none. */
const MAX_EFFECTS = 600;

interface Effect {
  bornAt: number;
  lifeMs: number;
  colour: string;
  /** Draws it at an age from 0 to 1. */
  draw(pen: CanvasRenderingContext2D, age: number): void;
}

export class Effects {
  #all: Effect[] = [];
  #shakenAt = -Infinity;

  beam(from: Vec2, to: Vec2, colour: string): void {
    const start = { ...from };
    this.#add(320, colour, (pen, age) => {
      for (const width of [1.5, 0.45]) {
        pen.globalAlpha = (1 - age) * (width > 1 ? 0.25 : 1);
        line(pen, start, to, width * (1 - age / 2));
      }
    });
    this.sparks(to, colour, 5, 4);
  }

  sparks(at: Vec2, colour: string, count: number, reach: number): void {
    for (let index = 0; index < count; index++) {
      this.#streak(at, Math.random() * 2 * Math.PI, reach * (0.3 + Math.random()), colour, 550);
    }
  }

  explosion(at: Vec2, colour: string): void {
    this.sparks(at, colour, 30, 13);
    this.sparks(at, "#ffb347", 20, 9);
    this.#add(600, colour, (pen, age) => {
      pen.lineWidth = 1.4 * (1 - age);
      pen.beginPath();
      pen.arc(at.x, at.y, 2 + 13 * Math.sqrt(age), 0, 2 * Math.PI);
      pen.stroke();
    });
  }

  exhaust(at: Vec2, heading: number, colour: string): void {
    this.#streak(
      along(at, heading, -1.8),
      heading + Math.PI + (Math.random() - 0.5) * 0.6,
      3,
      colour,
      420,
    );
  }

  shake(): void {
    if (!matchMedia("(prefers-reduced-motion)").matches) this.#shakenAt = performance.now();
  }

  /** How far the picture is thrown, in pixels. */
  jolt(now: number): number {
    const ms = now - this.#shakenAt;
    return ms < 250 ? Math.sin(ms / 14) * 6 * (1 - ms / 250) : 0;
  }

  draw(pen: CanvasRenderingContext2D, now: number): void {
    this.#all = this.#all.filter(({ bornAt, lifeMs }) => now - bornAt < lifeMs);
    pen.save();
    pen.globalCompositeOperation = "lighter";
    pen.lineCap = "round";
    for (const effect of this.#all) {
      const age = Math.max(now - effect.bornAt, 0) / effect.lifeMs;
      pen.strokeStyle = effect.colour;
      pen.globalAlpha = 1 - age;
      effect.draw(pen, age);
    }
    pen.restore();
  }

  #streak(from: Vec2, angle: number, reach: number, colour: string, lifeMs: number): void {
    const start = { ...from };
    this.#add(lifeMs, colour, (pen, age) => {
      const distance = reach * (1 - (1 - age) ** 2);
      line(
        pen,
        along(start, angle, distance * 0.8),
        along(start, angle, distance),
        0.55 * (1 - age),
      );
    });
  }

  #add(lifeMs: number, colour: string, draw: Effect["draw"]): void {
    if (this.#all.length < MAX_EFFECTS)
      this.#all.push({ bornAt: performance.now(), lifeMs, colour, draw });
  }
}

function line(pen: CanvasRenderingContext2D, from: Vec2, to: Vec2, width: number): void {
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  pen.stroke();
}
