/** What a client tells of itself. */

import type { Reader } from "./reader.js";

/** What carries a session's datagrams. */
export type CarrierKind = "webtransport" | "websocket";

export const CLIENT_STATES = ["disconnected", "connecting", "connected", "closing"] as const;

/** Where a client stands. While it is `closing`, the handler has yet to hear why. */
export type ClientState = (typeof CLIENT_STATES)[number];

/** A level of the server's. */
export interface Level {
  /** Counts the server's levels. */
  readonly number: number;
  readonly name: string;
}

/** What to do and to show in one frame. */
export interface Frame {
  /** The server's time in ticks at which entities are displayed. */
  readonly displayTime: number;
  /** How many inputs to send now. */
  readonly ticksDue: number;
  /** How far it is from the last input to the next, from 0 to 1. */
  readonly tickFraction: number;
  /** Whether the display has run out of snapshots. */
  readonly isStarved: boolean;
}

export function readFrame(flat: Reader, at: number): Frame {
  return {
    displayTime: flat.view.getFloat64(at, true),
    ticksDue: flat.u32(at + 8),
    tickFraction: flat.view.getFloat32(at + 12, true),
    isStarved: flat.bool(at + 16),
  };
}

/** The connection's delay, loss and traffic. Bytes leave out the carrier's own headers. */
export interface Stats {
  /** The smoothed round trip. */
  readonly roundTripMs: number;
  /** Its mean deviation. */
  readonly jitterMs: number;
  /** How far the display is behind the newest snapshot. */
  readonly interpolationDelayMs: number;
  readonly sentPackets: number;
  readonly sentBytes: number;
  readonly receivedPackets: number;
  readonly receivedBytes: number;
  /** Sent packets that were lost. */
  readonly lostPackets: number;
  /** Messages that were dropped, for any reason. */
  readonly droppedMessages: number;
  /** How much may be sent. */
  readonly bytesPerSecond: number;
  /** How much waits to be sent. */
  readonly queuedBytes: number;
  /** The recent share of sent packets that were lost. */
  readonly loss: number;
  /** The same for received ones. */
  readonly receivedLoss: number;
  /** The recent share of the time in which sending was held back. */
  readonly choke: number;
}

export function readStats(flat: Reader, at: number): Stats {
  return {
    roundTripMs: flat.duration(at),
    jitterMs: flat.duration(at + 8),
    interpolationDelayMs: flat.duration(at + 16),
    sentPackets: flat.u53(at + 24),
    sentBytes: flat.u53(at + 32),
    receivedPackets: flat.u53(at + 40),
    receivedBytes: flat.u53(at + 48),
    lostPackets: flat.u53(at + 56),
    droppedMessages: flat.u53(at + 64),
    bytesPerSecond: flat.u53(at + 72),
    queuedBytes: flat.u53(at + 80),
    loss: flat.view.getFloat32(at + 88, true),
    receivedLoss: flat.view.getFloat32(at + 92, true),
    choke: flat.view.getFloat32(at + 96, true),
  };
}

/** How far a transfer has come. */
export interface TransferProgress {
  /** In bytes, if its sender has said. */
  readonly size: number | undefined;
  /** The bytes that the receiver has. */
  readonly doneBytes: number;
}

export function readSize(flat: Reader, at: number): number | undefined {
  return flat.view.getBigInt64(at, true) === -1n ? undefined : flat.u53(at);
}
