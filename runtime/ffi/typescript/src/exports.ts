/**
 * The wasm file's exports that this package calls: those of sendtable.h, and those of
 * runtime/ffi/src/wasm. A struct that C passes or returns by value is a pointer here.
 */

type Pointer = number;
type Handle = number;
type Status = number;

/** A client ignores the `peer` of a function for both sides. */
export const NO_PEER = 0n;

// prettier-ignore
export interface Exports {
  readonly memory: WebAssembly.Memory;
  sendtable_wasm_start(script: Pointer): void;
  sendtable_wasm_allocate(bytes: number): Pointer;
  sendtable_wasm_connect(client: Handle, url: Pointer, token: Pointer): Status;
  sendtable_wasm_receive(client: Handle, now: number): Status;
  sendtable_wasm_flush(client: Handle, now: number, deadline: Pointer): Status;
  sendtable_wasm_begin_frame(client: Handle, now: number, frame: Pointer): Status;
  sendtable_last_error(): Pointer;
  sendtable_buffer_new(buffer: Pointer): Status;
  sendtable_client_new(protocol: Pointer, config: Pointer, client: Pointer): Status;
  sendtable_client_ready(client: Handle): Status;
  sendtable_client_resume_token(client: Handle, buffer: Handle, token: Pointer): Status;
  sendtable_disconnect(client: Handle, peer: bigint, reason: Pointer): Status;
  sendtable_poll_event(client: Handle, event: Pointer): Status;
  sendtable_send(client: Handle, peer: bigint, type: number, message: Pointer): Status;
  sendtable_call(client: Handle, peer: bigint, type: number, request: Pointer, timeout: bigint, call: Pointer): Status;
  sendtable_reply(client: Handle, peer: bigint, type: number, call: number, answer: Pointer): Status;
  sendtable_client_send_input(client: Handle, input: Pointer, number: Pointer): Status;
  sendtable_client_prediction(client: Handle, type: number, entity: bigint, buffer: Handle, prediction: Pointer): Status;
  sendtable_client_predict_blended(client: Handle, type: number, entity: bigint, stepped: Pointer, buffer: Handle, next: Pointer): Status;
  sendtable_as_received(client: Handle, type: number, state: Pointer, buffer: Handle, received: Pointer): Status;
  sendtable_input_as_received(client: Handle, input: Pointer, buffer: Handle, received: Pointer): Status;
  sendtable_client_predict_spawn(client: Handle, input: bigint, guess: Pointer): Status;
  sendtable_read(client: Handle, reading: number, peer: bigint, type: number, entity: bigint, buffer: Handle, state: Pointer): Status;
  sendtable_read_all(client: Handle, reading: number, peer: bigint, type: number, buffer: Handle, list: Pointer): Status;
  sendtable_get_entity_info(client: Handle, entity: bigint, info: Pointer): Status;
  sendtable_entry_text(client: Handle, table: number, entry: bigint, buffer: Handle, text: Pointer): Status;
  sendtable_entry_data(client: Handle, table: number, entry: bigint, buffer: Handle, data: Pointer): Status;
  sendtable_find_entry(client: Handle, table: number, text: Pointer, entry: Pointer): Status;
  sendtable_entries(client: Handle, table: number, buffer: Handle, entries: Pointer): Status;
  sendtable_send_transfer(client: Handle, peer: bigint, name: Pointer, bytes: Pointer, transfer: Pointer): Status;
  sendtable_accept_transfer(client: Handle, peer: bigint, transfer: bigint): Status;
  sendtable_read_transfer(client: Handle, peer: bigint, transfer: bigint, space: Pointer, len: Pointer): Status;
  sendtable_cancel_transfer(client: Handle, peer: bigint, transfer: bigint, reason: Pointer): Status;
  sendtable_get_transfer_progress(client: Handle, peer: bigint, transfer: bigint, progress: Pointer): Status;
  sendtable_get_endpoint_info(client: Handle, info: Pointer): Status;
  sendtable_get_connection_info(client: Handle, peer: bigint, info: Pointer): Status;
  sendtable_get_stats(client: Handle, peer: bigint, stats: Pointer): Status;
  sendtable_get_text(client: Handle, property: number, peer: bigint, buffer: Handle, text: Pointer): Status;
}
