/** The types that a game meets beside those of its generated code. */

export type { Client } from "./client.js";
export type { ClientConfig } from "./config.js";
export { CallError, SendtableError, type ErrorCode } from "./errors.js";
export type { ClientHooks, Disconnect, DisconnectReason, EntityEvent } from "./events.js";
export type { SpawnGuess, TableEvent, TransferEvent } from "./events.js";
export type { EntityType, MessageType, RequestType, TableType } from "./protocol.js";
export type { CarrierKind, ClientState, Frame, Level, Stats, TransferProgress } from "./reports.js";
export * from "./values.js";
