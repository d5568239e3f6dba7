/** The types that a game meets beside those of its generated code. */

export type { Client } from "./client.js";
export type { ClientConfig } from "./config.js";
export { CallError, MasterError, SendtableError, type ErrorCode } from "./errors.js";
export type { ClientHooks, Disconnect, DisconnectReason, EntityEvent } from "./events.js";
export type { SpawnGuess, TableEvent, TransferEvent } from "./events.js";
export type { WasmSource } from "./load.js";
export type { Filter, ListedServer } from "./master.js";
export type { CarrierKind, ClientState, ConnectionStats } from "./reports.js";
export type { Frame, Level, TransferProgress } from "./reports.js";
export type { EntityType, MessageType, RequestType, TableType } from "./types.js";
export * from "./values.js";
export type { Step } from "./world.js";
