/** What generated code uses. It may change with any release of the `sendtable` command. */

export { createClient } from "./client.js";
export { enumeration, type Protocol, type Read, type Write } from "./protocol.js";
