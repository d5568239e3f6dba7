/** A client's settings. */

import { CLIENT_CONFIG as AT, STRUCT_BYTES } from "./layout.js";
import type { WasmSource } from "./load.js";
import type { CarrierKind } from "./reports.js";
import type { Writer } from "./writer.js";

/** A client's settings, each of which has a default. */
export interface ClientConfig {
  /** What the server's game is shown when it decides whether to admit this client. */
  credential?: string | Uint8Array | undefined;
  /** The server's public key in hex, to accept no other. */
  serverKey?: string | undefined;
  /** Whether a pinned or resuming client is connected as soon as it is promised a place. */
  earlyJoin?: boolean | undefined;
  /** The one carrier to try. The default is WebTransport, and then WebSocket. */
  carrier?: CarrierKind | undefined;
  /** How long WebTransport has to open before a WebSocket is tried beside it: 1,000. */
  fallbackAfterMs?: number | undefined;
  /** How long a link may take to open, and then the handshake: 10,000. */
  connectTimeoutMs?: number | undefined;
  /** How long the server may be silent: 20,000. Chromium gives up on WebTransport after about 6,000. */
  timeoutMs?: number | undefined;
  /** The bounds within which the interpolation delay follows jitter and loss: 0 and 400. */
  interpolationDelayMs?: readonly [least: number, most: number] | undefined;
  /** How long entities go on moving when a snapshot is late: 0. */
  maxExtrapolationMs?: number | undefined;
  /** The time over which `predictBlended` spreads a correction: 0. */
  correctionEasingMs?: number | undefined;
  /** The most bytes a second to the server. The default is no cap. */
  rateCap?: number | undefined;
  /** Whether entities come and go when the display reaches them, the default, or as they arrive. */
  timeline?: "display" | "arrival" | undefined;
  /** With `false`, the game calls `ready` itself once it has loaded a level. */
  autoReady?: boolean | undefined;
  /** With `false`, packets have only a checksum. Both sides must choose the same. */
  encryption?: boolean | undefined;
  /** The URL or bytes of this release's wasm file, for a bundler that does not find it. */
  wasm?: WasmSource | undefined;
}

/** Returns the address of a `sendtable_client_config`. */
export function writeConfig(flat: Writer, config: ClientConfig): number {
  const at = flat.reserve(STRUCT_BYTES);
  const [least, most] = config.interpolationDelayMs ?? [];
  const times = [
    [AT.timeoutNs, "timeoutMs", config.timeoutMs],
    [AT.connectTimeoutNs, "connectTimeoutMs", config.connectTimeoutMs],
    [AT.minInterpolationDelayNs, "interpolationDelayMs", least],
    // The library takes zero for its default.
    [AT.maxInterpolationDelayNs, "interpolationDelayMs", most === 0 ? 1e-6 : most],
    [AT.maxExtrapolationNs, "maxExtrapolationMs", config.maxExtrapolationMs],
    [AT.correctionEasingNs, "correctionEasingMs", config.correctionEasingMs],
  ] as const;
  for (const [offset, name, ms] of times) flat.named(name).duration(at + offset, ms ?? 0);
  const { credential = "" } = config;
  if (typeof credential === "string") flat.text(at + AT.credential, credential);
  else flat.bytes(at + AT.credential, credential);
  flat.unsigned(at + AT.serverKey, 4, flat.string(config.serverKey ?? ""));
  flat.named("rateCap").unsigned(at + AT.rateCap, 4, config.rateCap ?? 0);
  flat.bool(at + AT.arrivalTimeline, config.timeline === "arrival");
  flat.bool(at + AT.manualReady, config.autoReady === false);
  flat.bool(at + AT.noEncryption, config.encryption === false);
  flat.bool(at + AT.earlyJoin, config.earlyJoin === true);
  return at;
}
