/** What the package throws. A later release may add codes. */

/** The kind of a `SendtableError`. */
export type ErrorCode =
  /** The session has not begun, or has ended. */
  | "notConnected"
  /** A queue has no room, or a download is too large. */
  | "full"
  /** A value is outside the schema. */
  | "invalidValue"
  /** Another argument or a setting is wrong. */
  | "invalidArgument"
  /** The server's version of the protocol cannot hold the message. */
  | "otherVersion"
  /** The transfer has ended. */
  | "gone"
  /** The wasm file does not load. */
  | "io"
  /** The generated code is damaged or too new, or the wasm file is of another release. */
  | "mismatch"
  /** A bug in sendtable. */
  | "panic";

/** A call that the client has refused. */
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
  readonly code: "timedOut" | "sessionLost";

  constructor(code: CallError["code"]) {
    super(code === "timedOut" ? "no answer came in time" : "the session ended before the answer");
    this.code = code;
  }
}

/** Why a master server has given no list or no server. Its message is fit to show to a player. */
export class MasterError extends Error {
  override readonly name = "MasterError";
  readonly code:
    /** It does not answer, or not as a master does. */
    | "unreachable"
    /** This address has asked too often. */
    | "tooFast"
    /** The text is no join code. */
    | "invalidCode"
    /** No server that is alive has the code. */
    | "unknownCode"
    /** That server runs another game, or has no version in common with this page. */
    | "incompatible"
    /** That server takes no browsers. */
    | "noJoinUrl";

  constructor(code: MasterError["code"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
