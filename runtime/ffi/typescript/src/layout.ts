/**
 * What this package uses of sendtable.h, under the header's names: the offsets of structs in wasm,
 * and the values of enums. A test compares it with the header.
 */

/** Room for any of these structs. */
export const STRUCT_BYTES = 360;

// prettier-ignore
export const CLIENT_CONFIG = {
  timeoutNs: 0, connectTimeoutNs: 8, minInterpolationDelayNs: 16, maxInterpolationDelayNs: 24,
  maxExtrapolationNs: 32, correctionEasingNs: 40, credential: 48, serverKey: 56, rateCap: 60,
  arrivalTimeline: 64, manualReady: 65, noEncryption: 66, earlyJoin: 67,
} as const;

// prettier-ignore
export const EVENT = {
  kind: 0, typeId: 4, reason: 8, callResult: 12, call: 16, guess: 20, isTeleport: 28, entity: 48,
  entry: 56, transfer: 64, tick: 72, level: 80, input: 88, size: 96, value: 104, text: 112,
} as const;

// prettier-ignore
export const CONNECTION_STATS = {
  roundTripNs: 0, jitterNs: 8, interpolationDelayNs: 16, sentPackets: 24, sentBytes: 32,
  receivedPackets: 40, receivedBytes: 48, lostPackets: 56, droppedMessages: 64, bytesPerSecond: 72,
  queuedBytes: 80, loss: 88, receivedLoss: 92, choke: 96,
} as const;

export const CONNECTION_INFO = { state: 8, version: 12, isSynced: 16 } as const;
export const ENDPOINT_INFO = { tick: 0, level: 8, tickRate: 16 } as const;
export const ENTITY_INFO = { isOwned: 28 } as const;
export const ENTITY_LIST = { ids: 0, states: 4, len: 8 } as const;
export const FRAME = { displayTime: 0, ticksDue: 8, tickFraction: 12, isStarved: 16 } as const;
export const ID_LIST = { ids: 0, len: 4 } as const;
export const PREDICTION = { state: 0, inputs: 4, len: 8 } as const;
export const STEP = { state: 0, input: 4 } as const;
export const TRANSFER_PROGRESS = { size: 0, doneBytes: 8 } as const;
export const VALUE = { data: 0, size: 4 } as const;

// prettier-ignore
export const EVENT_KIND = {
  connected: 2, disconnected: 3, redirected: 4, synced: 7, level: 9, message: 10, request: 11,
  reply: 12, entitySpawned: 13, entityChanged: 14, ownershipGained: 15, ownershipLost: 16,
  entityHidden: 17, entityDespawned: 18, spawnResolved: 19, table: 20, transferOffered: 21,
  transferAccepted: 22, transferCompleted: 23, transferCancelled: 24,
} as const;

// prettier-ignore
export const DISCONNECT_REASON = {
  other: 0, local: 1, remote: 2, timedOut: 3, forgotten: 4, tooSlow: 5, replaced: 6, seatTaken: 7,
  redirected: 8, violation: 9, denied: 10, serverFull: 11, incompatible: 12, noAnswer: 13,
  wrongServerKey: 14, carrierClosed: 15,
} as const;

/** The errors that a game can cause. Any other is a bug of ours. */
// prettier-ignore
export const STATUS = {
  mismatch: -6, invalidArgument: -7, invalidValue: -8, gone: -10, full: -11, notConnected: -12,
  otherVersion: -13, io: -14,
} as const;

// prettier-ignore
export const CONNECTION_STATE = { disconnected: 0, connecting: 1, connected: 2, closing: 3 } as const;
export const CALL_RESULT = { answered: 0, timedOut: 1 } as const;
export const PROPERTY = { serverKey: 2, levelName: 3 } as const;
export const READING = { newest: 0, owned: 1, interpolated: 2 } as const;

/** The name of an enum's value. */
export function nameOf<T extends string>(values: Record<T, number>, value: number): T | undefined {
  for (const name in values) if (values[name] === value) return name;
  return undefined;
}
