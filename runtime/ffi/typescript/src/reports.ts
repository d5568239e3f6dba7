/** What a client tells of itself. */

import { FRAME, CONNECTION_STATS } from "./layout.js";
import type { Reader } from "./reader.js";

/** What carries a session's datagrams. */
export type CarrierKind = "webtransport" | "websocket";

/** Where a client stands. While it is `closing`, the handler has yet to hear why. */
export type ClientState = "disconnected" | "connecting" | "connected" | "closing";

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
  /** How many inputs to send now. Without a session it is 0. */
  readonly ticksDue: number;
  /** How far it is from the last input to the next, from 0 to 1. */
  readonly tickFraction: number;
  /** Whether the display has run out of snapshots. */
  readonly isStarved: boolean;
}

export function readFrame(flat: Reader, at: number): Frame {
  return {
    displayTime: flat.view.getFloat64(at + FRAME.displayTime, true),
    ticksDue: flat.u32(at + FRAME.ticksDue),
    tickFraction: flat.view.getFloat32(at + FRAME.tickFraction, true),
    isStarved: flat.bool(at + FRAME.isStarved),
  };
}

/** The connection's delay, loss and traffic. Bytes leave out the carrier's own headers. */
export interface ConnectionStats {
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

export function readStats(flat: Reader, at: number): ConnectionStats {
  return {
    roundTripMs: flat.duration(at + CONNECTION_STATS.roundTripNs),
    jitterMs: flat.duration(at + CONNECTION_STATS.jitterNs),
    interpolationDelayMs: flat.duration(at + CONNECTION_STATS.interpolationDelayNs),
    sentPackets: flat.u53(at + CONNECTION_STATS.sentPackets),
    sentBytes: flat.u53(at + CONNECTION_STATS.sentBytes),
    receivedPackets: flat.u53(at + CONNECTION_STATS.receivedPackets),
    receivedBytes: flat.u53(at + CONNECTION_STATS.receivedBytes),
    lostPackets: flat.u53(at + CONNECTION_STATS.lostPackets),
    droppedMessages: flat.u53(at + CONNECTION_STATS.droppedMessages),
    bytesPerSecond: flat.u53(at + CONNECTION_STATS.bytesPerSecond),
    queuedBytes: flat.u53(at + CONNECTION_STATS.queuedBytes),
    loss: flat.view.getFloat32(at + CONNECTION_STATS.loss, true),
    receivedLoss: flat.view.getFloat32(at + CONNECTION_STATS.receivedLoss, true),
    choke: flat.view.getFloat32(at + CONNECTION_STATS.choke, true),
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
