/**
 * What generated code uses, and a game should not.
 *
 * Games commit generated code, so whatever a release's generator has used stays: these names, the
 * members of `Reader` and `Writer` that are in their declarations, and the flat form's layout.
 */

export { createClient } from "./client.js";
export { findServer, listServers } from "./master.js";
export { enumeration, type Protocol, type Read, type Write } from "./protocol.js";
export { entityType, messageType, requestType, tableType } from "./types.js";
