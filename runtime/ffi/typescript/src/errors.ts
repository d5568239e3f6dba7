/** What the client throws. */

/** The C library's statuses, from -1 down. */
export const ERROR_CODES = [
  "NullPointer",
  "StaleHandle",
  "WrongEndpoint",
  "ShortBuffer",
  "InvalidText",
  "Mismatch",
  "InvalidArgument",
  "InvalidValue",
  "StalePeer",
  "Gone",
  "Full",
  "NotConnected",
  "OtherVersion",
  "Io",
  "BadDemo",
  "Panic",
] as const;

/**
 * The kind of an error. A game meets `NotConnected`, `Full` for a queue with no room,
 * `InvalidValue` for a value outside the schema, `OtherVersion` for one that the server's version
 * cannot hold, `Gone` for a transfer that has ended, and `Io` if the wasm file does not load.
 */
export type ErrorCode = (typeof ERROR_CODES)[number];

/** A call that the library has refused. */
export class SendtableError extends Error {
  override readonly name = "SendtableError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A request that has ended without an answer. */
export class CallError extends Error {
  override readonly name = "CallError";
  readonly code: "TimedOut" | "SessionLost";

  constructor(code: "TimedOut" | "SessionLost") {
    super(code === "TimedOut" ? "no answer came in time" : "the session ended before the answer");
    this.code = code;
  }
}
