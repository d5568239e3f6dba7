// sendtable's C library. cbindgen writes this file from runtime/ffi/src/api; do not edit it.
//
// - The library copies what it is given, and keeps no pointer to the caller's memory.
// - A result that has pointers lives in the `buffer` of its call, until that is used again.
// - Peers, entities, entries, groups, views, join requests and transfers are numbers, and zero
//   names none. A function for both sides takes a `peer`, which a client ignores.
// - Times are nanoseconds. `now` is any monotonic clock, such as `sendtable_now`.
// - Any thread may use a handle, and calls on one handle wait for each other.
// - A program that was built with this header works with every later 0.1 library. Those can add
//   functions, values of any enum, and members in the place of `reserved`. No struct changes its
//   size. So clear a struct before you fill it, and take any status below zero for an error.

#ifndef SENDTABLE_H
#define SENDTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The longest datagram, and so the least room for `sendtable_poll_transmit`.
#define SENDTABLE_MAX_DATAGRAM_BYTES 1472

// The size of a transfer that was opened without one.
#define SENDTABLE_UNKNOWN_SIZE 18446744073709551615ull

// How a call ended. Errors are below zero, and `sendtable_last_error` then says more.
enum sendtable_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It did its work, and has written its results.
  SENDTABLE_STATUS_OK = 0,
  // There is no such event, entity, entry or input. This is no error, and nothing was written.
  SENDTABLE_STATUS_NONE = 1,
  // A pointer or a handle is null.
  SENDTABLE_STATUS_NULL_POINTER = -1,
  // The endpoint or buffer has been freed.
  SENDTABLE_STATUS_STALE_HANDLE = -2,
  // The call is for a server, a client or a demo, and the endpoint is not one.
  SENDTABLE_STATUS_WRONG_ENDPOINT = -3,
  // The memory is too small for what it must hold.
  SENDTABLE_STATUS_SHORT_BUFFER = -4,
  // A string is not UTF-8.
  SENDTABLE_STATUS_INVALID_TEXT = -5,
  // The generated code or a setting does not fit this library.
  SENDTABLE_STATUS_MISMATCH = -6,
  // An argument or a setting cannot work.
  SENDTABLE_STATUS_INVALID_ARGUMENT = -7,
  // A value is outside what the schema declares.
  SENDTABLE_STATUS_INVALID_VALUE = -8,
  // The peer has left.
  SENDTABLE_STATUS_STALE_PEER = -9,
  // The entity, entry, group, view, request, seat or transfer no longer exists.
  SENDTABLE_STATUS_GONE = -10,
  // A queue, a table or the server has no room.
  SENDTABLE_STATUS_FULL = -11,
  // The client has no session.
  SENDTABLE_STATUS_NOT_CONNECTED = -12,
  // The peer's version of the protocol cannot hold this.
  SENDTABLE_STATUS_OTHER_VERSION = -13,
  // A socket or a file failed.
  SENDTABLE_STATUS_IO = -14,
  // The demo is damaged, or is of another protocol.
  SENDTABLE_STATUS_BAD_DEMO = -15,
  // A bug in sendtable. The endpoint can only be freed.
  SENDTABLE_STATUS_PANIC = -16,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_status sendtable_status;
#else
typedef int32_t sendtable_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What has happened. Each kind names the members of `sendtable_event` that it sets; on a server,
// those about a client also set `peer`. Pass over kinds that you do not know.
enum sendtable_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // A client waits for a decision: `request`, `version`, its address in `text`, its credential
  // in `value`, and in `peer` the one that it resumes, or zero.
  SENDTABLE_EVENT_KIND_JOIN_REQUESTED = 1,
  // A session has begun.
  SENDTABLE_EVENT_KIND_CONNECTED = 2,
  // It has ended, or could not be made: `reason`, a sentence in `text`, and in `value` any words
  // of the other side's game.
  SENDTABLE_EVENT_KIND_DISCONNECTED = 3,
  // The client is connecting to the server in `text`.
  SENDTABLE_EVENT_KIND_REDIRECTED = 4,
  // The peer is now at the address in `text`.
  SENDTABLE_EVENT_KIND_MOVED = 5,
  // The peer has loaded the level, and gets entities from now on.
  SENDTABLE_EVENT_KIND_READY = 6,
  // The client has every entity that it could see when it became ready.
  SENDTABLE_EVENT_KIND_SYNCED = 7,
  // The peer's seat is no longer held.
  SENDTABLE_EVENT_KIND_SEAT_EXPIRED = 8,
  // A level has begun: `level`, and its name in `text`.
  SENDTABLE_EVENT_KIND_LEVEL = 9,
  // `type_id` and `value`.
  SENDTABLE_EVENT_KIND_MESSAGE = 10,
  // A request: `type_id`, `value`, and the `call` to answer.
  SENDTABLE_EVENT_KIND_REQUEST = 11,
  // The end of a call: the request's `type_id`, `call`, `call_result`, and any answer in `value`.
  SENDTABLE_EVENT_KIND_REPLY = 12,
  // `entity`, its `type_id`, `tick`, and its first state in `value`.
  SENDTABLE_EVENT_KIND_ENTITY_SPAWNED = 13,
  // The same with `is_teleport`, and in `value` a bit for each field that has changed.
  SENDTABLE_EVENT_KIND_ENTITY_CHANGED = 14,
  // This client has become the owner: `entity`, `type_id` and `tick`.
  SENDTABLE_EVENT_KIND_OWNERSHIP_GAINED = 15,
  // It no longer is.
  SENDTABLE_EVENT_KIND_OWNERSHIP_LOST = 16,
  // It has gone out of sight: `entity`, `type_id`, `tick`, and its last state in `value`.
  SENDTABLE_EVENT_KIND_ENTITY_HIDDEN = 17,
  // The same, for one that is gone for good.
  SENDTABLE_EVENT_KIND_ENTITY_DESPAWNED = 18,
  // A guess is answered: `input`, `guess`, and the `entity`, or zero if none is coming.
  SENDTABLE_EVENT_KIND_SPAWN_RESOLVED = 19,
  // An `entry` of the table `type_id` is new, or has new data.
  SENDTABLE_EVENT_KIND_TABLE = 20,
  // `transfer`, its name in `text`, and its `size`.
  SENDTABLE_EVENT_KIND_TRANSFER_OFFERED = 21,
  // The other side has accepted `transfer`.
  SENDTABLE_EVENT_KIND_TRANSFER_ACCEPTED = 22,
  // All of `transfer` has been read.
  SENDTABLE_EVENT_KIND_TRANSFER_COMPLETED = 23,
  // The other side has stopped `transfer`, for the reason in `text`.
  SENDTABLE_EVENT_KIND_TRANSFER_CANCELLED = 24,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_event_kind sendtable_event_kind;
#else
typedef uint32_t sendtable_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a session has ended. Treat one that you do not know as `OTHER`.
enum sendtable_disconnect_reason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // None of the others; the event's text says which.
  SENDTABLE_DISCONNECT_REASON_OTHER = 0,
  // This side closed it.
  SENDTABLE_DISCONNECT_REASON_LOCAL = 1,
  // The other side closed it.
  SENDTABLE_DISCONNECT_REASON_REMOTE = 2,
  // The other side fell silent.
  SENDTABLE_DISCONNECT_REASON_TIMED_OUT = 3,
  // The server has restarted, or has given the client up.
  SENDTABLE_DISCONNECT_REASON_FORGOTTEN = 4,
  // The peer could not keep up with its reliable messages.
  SENDTABLE_DISCONNECT_REASON_TOO_SLOW = 5,
  // The same client has joined again.
  SENDTABLE_DISCONNECT_REASON_REPLACED = 6,
  // Another session has taken its seat.
  SENDTABLE_DISCONNECT_REASON_SEAT_TAKEN = 7,
  // The client was sent to another server.
  SENDTABLE_DISCONNECT_REASON_REDIRECTED = 8,
  // One side broke the protocol.
  SENDTABLE_DISCONNECT_REASON_VIOLATION = 9,
  // The server's game turned the client away.
  SENDTABLE_DISCONNECT_REASON_DENIED = 10,
  // The server is full.
  SENDTABLE_DISCONNECT_REASON_SERVER_FULL = 11,
  // The two sides have no protocol, version or encryption in common.
  SENDTABLE_DISCONNECT_REASON_INCOMPATIBLE = 12,
  // The server never answered.
  SENDTABLE_DISCONNECT_REASON_NO_ANSWER = 13,
  // The server has another key than the pinned one.
  SENDTABLE_DISCONNECT_REASON_WRONG_SERVER_KEY = 14,
  // The stream under the connection closed, or could not be opened.
  SENDTABLE_DISCONNECT_REASON_CARRIER_CLOSED = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_disconnect_reason sendtable_disconnect_reason;
#else
typedef uint32_t sendtable_disconnect_reason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a call has ended.
enum sendtable_call_result
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // With an answer.
  SENDTABLE_CALL_RESULT_ANSWERED = 0,
  // None came in time.
  SENDTABLE_CALL_RESULT_TIMED_OUT = 1,
  // The session ended first.
  SENDTABLE_CALL_RESULT_SESSION_LOST = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_call_result sendtable_call_result;
#else
typedef uint32_t sendtable_call_result;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where a connection stands.
enum sendtable_connection_state
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // There is none.
  SENDTABLE_CONNECTION_STATE_DISCONNECTED = 0,
  // A client's handshake is under way.
  SENDTABLE_CONNECTION_STATE_CONNECTING = 1,
  // It can be sent to.
  SENDTABLE_CONNECTION_STATE_CONNECTED = 2,
  // A client's session is over, and its event has yet to be polled.
  SENDTABLE_CONNECTION_STATE_CLOSING = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_connection_state sendtable_connection_state;
#else
typedef uint32_t sendtable_connection_state;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an address's bytes are.
enum sendtable_address_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The first four are an IPv4 address.
  SENDTABLE_ADDRESS_KIND_IPV4 = 0,
  // They are an IPv6 address.
  SENDTABLE_ADDRESS_KIND_IPV6 = 1,
  // They are the game's own name for a peer, such as a platform's user id.
  SENDTABLE_ADDRESS_KIND_CUSTOM = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_address_kind sendtable_address_kind;
#else
typedef uint32_t sendtable_address_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A text that an endpoint has.
enum sendtable_property
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The address of its socket.
  SENDTABLE_PROPERTY_LOCAL_ADDRESS = 0,
  // That of the other side.
  SENDTABLE_PROPERTY_PEER_ADDRESS = 1,
  // The server's public key, in hex.
  SENDTABLE_PROPERTY_SERVER_KEY = 2,
  // The name of the level.
  SENDTABLE_PROPERTY_LEVEL_NAME = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_property sendtable_property;
#else
typedef uint32_t sendtable_property;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which state of an entity to read.
enum sendtable_reading
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // On a client, the newest. On a server, exactly what the game has set.
  SENDTABLE_READING_NEWEST = 0,
  // The same, if this client owns the entity, or on a server `peer`.
  SENDTABLE_READING_OWNED = 1,
  // On a client: as it is displayed in this frame.
  SENDTABLE_READING_INTERPOLATED = 2,
  // On a server: as `peer` was displaying it when it made the input last polled.
  SENDTABLE_READING_REWOUND = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_reading sendtable_reading;
#else
typedef uint32_t sendtable_reading;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Whether one peer or group sees an entity.
enum sendtable_sight
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // As the entity's visibility says.
  SENDTABLE_SIGHT_DEFAULT = 0,
  // It does.
  SENDTABLE_SIGHT_SHOWN = 1,
  // It does not.
  SENDTABLE_SIGHT_HIDDEN = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_sight sendtable_sight;
#else
typedef uint32_t sendtable_sight;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Who sees an entity, of the peers for which nothing else is set.
enum sendtable_visibility
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Every peer.
  SENDTABLE_VISIBILITY_ALL = 0,
  // No peer, not even its owner.
  SENDTABLE_VISIBILITY_NONE = 1,
  // Its owner, its team, and the peers that have it in a view.
  SENDTABLE_VISIBILITY_NEARBY = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum sendtable_visibility sendtable_visibility;
#else
typedef uint32_t sendtable_visibility;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Holds the results of one call, until it is passed to another or freed.
typedef struct sendtable_buffer sendtable_buffer;

// A server, a client, or a client that plays a demo.
typedef struct sendtable_endpoint sendtable_endpoint;

// UTF-8 before a zero.
typedef const char *sendtable_string;

// Bytes to read.
typedef struct {
  // It may be null if `len` is zero.
  const uint8_t *data;
  // How many.
  size_t len;
} sendtable_bytes;

// A client's settings. Zero asks for the default.
typedef struct {
  // How long the server may be silent, which must be over a second: 20 s.
  uint64_t timeout_ns;
  // How long the handshake may take: 10 s.
  uint64_t connect_timeout_ns;
  // The least interpolation delay: none.
  uint64_t min_interpolation_delay_ns;
  // The most: 400 ms.
  uint64_t max_interpolation_delay_ns;
  // How long entities go on moving when a snapshot is late: not at all.
  uint64_t max_extrapolation_ns;
  // The time over which a blended prediction spreads a correction: none.
  uint64_t correction_easing_ns;
  // What the server's game is shown when it decides whether to admit this client.
  sendtable_bytes credential;
  // The server's public key in hex, to accept no other: any.
  sendtable_string server_key;
  // The most bytes a second to the server: no cap.
  uint32_t rate_cap;
  // Whether entities come and go as they arrive, rather than when the display reaches them.
  bool arrival_timeline;
  // Whether the game calls `sendtable_client_ready` itself, once it has loaded a level.
  bool manual_ready;
  // Whether packets have only a checksum. Both sides must choose the same.
  bool no_encryption;
  // Whether a pinned or resuming client is connected as soon as it is promised a place.
  bool early_join;
  // Must be zero. Later releases put new members here.
  uint64_t reserved[32];
} sendtable_client_config;

// A demo, and how far it has been played.
typedef struct {
  // Its first tick.
  uint64_t first_tick;
  // Its last.
  uint64_t last_tick;
  // The last that has been played.
  uint64_t tick;
  // The version of the protocol that it was recorded in.
  uint32_t version;
  // Whether its recording was finished.
  bool is_complete;
  // Whether it has been played to its end.
  bool is_finished;
  // For the members of later releases.
  uint64_t reserved[4];
} sendtable_demo_info;

// A value of one of the schema's types, in its flat form.
typedef struct {
  // The generated struct.
  const void *data;
  // Its `sizeof`.
  size_t size;
} sendtable_value;

// UTF-8. What the library gives also has a zero after its end.
typedef struct {
  // It may be null if `len` is zero.
  const char *data;
  // In bytes.
  size_t len;
} sendtable_text;

// Something that has happened. The members that its kind does not name are zero. `value` and
// `text` stay valid until the endpoint is polled again or freed.
typedef struct {
  sendtable_event_kind kind;
  uint32_t type_id;
  sendtable_disconnect_reason reason;
  sendtable_call_result call_result;
  uint32_t call;
  uint32_t guess;
  uint32_t version;
  bool is_teleport;
  uint64_t peer;
  uint64_t request;
  uint64_t entity;
  uint64_t entry;
  uint64_t transfer;
  uint64_t tick;
  uint64_t level;
  uint64_t input;
  uint64_t size;
  sendtable_value value;
  sendtable_text text;
  // For the members of later releases.
  uint64_t reserved[8];
} sendtable_event;

// Peers or entries.
typedef struct {
  // Their ids.
  const uint64_t *ids;
  // How many.
  size_t len;
} sendtable_id_list;

// Where a view is, and how far it sees.
typedef struct {
  // The entity that it follows, or zero.
  uint64_t entity;
  // Where it is otherwise. In two dimensions the third coordinate is zero.
  float point[3];
  // How far it sees.
  float radius;
  // Must be zero. Later releases put new members here.
  uint64_t reserved[4];
} sendtable_view;

// A server's settings. Zero asks for the default.
typedef struct {
  // How many clients may be connected at once: 64.
  uint32_t max_peers;
  // How many may be in their handshake: 128.
  uint32_t max_pending;
  // How many times a second the game ends a tick: 60.
  uint32_t tick_rate;
  // How many ticks of entity states are kept: 64.
  uint32_t history_ticks;
  // How many inputs a peer can catch up on in one tick: 16.
  uint32_t input_burst;
  // The most bytes a second to each peer: no cap.
  uint32_t rate_cap;
  // How long a peer may be silent, which must be over a second: 20 s.
  uint64_t timeout_ns;
  // How long the game may take over a join request: 30 s.
  uint64_t admission_timeout_ns;
  // How long the seat of a peer that leaves is held: not at all. It needs `asks_admission`.
  uint64_t hold_seats_ns;
  // The furthest that entities are rewound: as far as the history goes.
  uint64_t max_rewind_ns;
  // The secret key, of 32 random bytes: a new one for each server.
  sendtable_bytes key;
  // Whether the game decides who may join.
  bool asks_admission;
  // Whether packets toward clients leave the connection id out.
  bool short_headers;
  // Whether every client must prove its address first.
  bool always_challenge;
  // Whether packets have only a checksum. Both sides must choose the same.
  bool no_encryption;
  // Must be zero. Later releases put new members here.
  uint64_t reserved[32];
} sendtable_server_config;

// One of a peer's inputs.
typedef struct {
  // The generated struct.
  const void *input;
  // The number that the client got for it.
  uint64_t number;
  // How many inputs before it never arrived.
  uint64_t missed;
  // The time in ticks that the client was displaying.
  double display_time;
  // For the members of later releases.
  uint64_t reserved[4];
} sendtable_peer_input;

// What a client is to do and to show in one frame.
typedef struct {
  // The server's time in ticks at which entities are displayed.
  double display_time;
  // How many inputs to send now.
  uint32_t ticks_due;
  // How far it is from the last input to the next, from 0 to 1.
  float tick_fraction;
  // Whether the display has run out of snapshots.
  bool is_starved;
  // For the members of later releases.
  uint64_t reserved[4];
} sendtable_frame;

// An entity's newest state, with the inputs that the server had not taken by then.
typedef struct {
  // The entity's generated struct.
  const void *state;
  // An array of the input's, oldest first. Apply each to the state with the game's own step.
  const void *inputs;
  // How many.
  size_t len;
  // The number of the last input that the state follows.
  uint64_t confirmed;
} sendtable_prediction;

// A step for the game to run, or the end of a blended prediction.
typedef struct {
  // The entity's generated struct.
  const void *state;
  // The input to apply to a copy of it. If this is null, `state` is the one to draw.
  const void *input;
} sendtable_step;

// Entities of one kind.
typedef struct {
  // Their ids.
  const uint64_t *ids;
  // An array of the generated struct, in the same order.
  const void *states;
  // How many.
  size_t len;
} sendtable_entity_list;

// What is known of an entity beside its state.
typedef struct {
  // On a server: its owner, or zero.
  uint64_t owner;
  // On a server: what it is attached to, or zero.
  uint64_t parent;
  // On a server: its team, or zero.
  uint64_t team;
  // Its kind.
  uint32_t type_id;
  // On a client: whether that owns it.
  bool is_owned;
  // For the members of later releases.
  uint64_t reserved[4];
} sendtable_entity_info;

// The other end of the caller's own socket.
typedef struct {
  // A `sendtable_address_kind`.
  uint32_t kind;
  // An IPv6 scope.
  uint32_t scope;
  // In network order.
  uint8_t bytes[16];
  // In the host's order.
  uint16_t port;
} sendtable_address;

// Room that the library may write to.
typedef struct {
  // It may be null if `len` is zero.
  uint8_t *data;
  // In bytes.
  size_t len;
} sendtable_space;

// An endpoint's clock and level. A client's are zero until its first level.
typedef struct {
  // On a server, the tick that the game is working on. On a client, the newest heard from.
  uint64_t tick;
  // The number of the level.
  uint64_t level;
  // Ticks a second.
  uint32_t tick_rate;
  // Whether no connection has anything left to deliver.
  bool is_drained;
  // For the members of later releases.
  uint64_t reserved[8];
} sendtable_endpoint_info;

// One connection.
typedef struct {
  // On a server: the earlier peer that this one has resumed, or zero.
  uint64_t resumed_peer;
  // Where it stands.
  sendtable_connection_state state;
  // The version of the protocol that it speaks, or zero.
  uint32_t version;
  // Whether the client has every entity that it could see when it became ready.
  bool is_synced;
  // On a server: whether the peer has left and its seat is held.
  bool is_seat_held;
  // For the members of later releases.
  uint64_t reserved[8];
} sendtable_connection_info;

// One connection's delay, loss and traffic. Bytes leave out the IP and UDP headers.
typedef struct {
  // The smoothed round trip.
  uint64_t round_trip_ns;
  // Its mean deviation.
  uint64_t jitter_ns;
  // On a client: how far the display is behind the newest snapshot.
  uint64_t interpolation_delay_ns;
  // Packets sent.
  uint64_t sent_packets;
  // Their bytes.
  uint64_t sent_bytes;
  // Packets received.
  uint64_t received_packets;
  // Their bytes.
  uint64_t received_bytes;
  // Sent packets that were lost.
  uint64_t lost_packets;
  // Messages that were dropped, for any reason.
  uint64_t dropped_messages;
  // How much may be sent.
  uint64_t bytes_per_second;
  // How much waits to be sent.
  uint64_t queued_bytes;
  // The recent share of sent packets that were lost.
  float loss;
  // The same for received ones.
  float received_loss;
  // The recent share of the time in which sending was held back.
  float choke;
  // For the members of later releases.
  uint64_t reserved[32];
} sendtable_connection_stats;

// How far a transfer has come.
typedef struct {
  // Its size, or `SENDTABLE_UNKNOWN_SIZE`.
  uint64_t size;
  // The bytes that the receiver has.
  uint64_t done_bytes;
  // How many can be written, or read, now.
  uint64_t ready_bytes;
  // For the members of later releases.
  uint64_t reserved[4];
} sendtable_transfer_progress;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Starts recording to a file, which is replaced: a server's whole world, or what a client sees.
// An endpoint has one recording at a time.
sendtable_status sendtable_start_recording(sendtable_endpoint *endpoint, sendtable_string path);

// Writes what has been recorded. Call it at least every few seconds. After an error nothing is
// lost, and the next call goes on at the same byte.
sendtable_status sendtable_write_recording(sendtable_endpoint *endpoint);

// Ends the recording, and writes the rest with its index.
sendtable_status sendtable_stop_recording(sendtable_endpoint *endpoint);

// Opens a demo as a client, which is polled and read like any other. `config` may be null.
sendtable_status sendtable_demo_open(sendtable_bytes protocol,
                                     const sendtable_client_config *config,
                                     sendtable_string path,
                                     sendtable_endpoint **demo);

// Plays this much of a demo. Call it once a frame, with the frame's time multiplied by a speed.
sendtable_status sendtable_demo_advance(sendtable_endpoint *demo, uint64_t elapsed_ns);

// Jumps to a tick, or to the nearer end of the demo.
sendtable_status sendtable_demo_seek(sendtable_endpoint *demo, uint64_t tick);

// Plays a server's demo as a group saw it, or with zero as a whole.
sendtable_status sendtable_demo_view_as(sendtable_endpoint *demo, uint64_t group);

// A demo's ticks, and how far it has been played.
sendtable_status sendtable_demo_get_info(sendtable_endpoint *demo, sendtable_demo_info *info);

// Adds an entity that nobody owns. With a `peer` other than zero, it is what that peer has
// guessed its `input` to spawn.
sendtable_status sendtable_server_spawn(sendtable_endpoint *server,
                                        uint64_t peer,
                                        uint64_t input,
                                        uint32_t type_id,
                                        sendtable_value state,
                                        uint64_t *entity);

// Replaces an entity's state. One that is invalid is refused, and the last one stays.
sendtable_status sendtable_server_set(sendtable_endpoint *server,
                                      uint64_t entity,
                                      uint32_t type_id,
                                      sendtable_value state);

// Removes an entity, with all that are attached to it.
sendtable_status sendtable_server_despawn(sendtable_endpoint *server, uint64_t entity);

// Makes `child` part of the family of `parent`, or with zero of none.
sendtable_status sendtable_server_attach(sendtable_endpoint *server,
                                         uint64_t child,
                                         uint64_t parent);

// Marks this tick's change of an entity as a jump, which clients do not interpolate.
sendtable_status sendtable_server_teleport(sendtable_endpoint *server, uint64_t entity);

// Gives an entity to a peer, or with zero to nobody.
sendtable_status sendtable_server_set_owner(sendtable_endpoint *server,
                                            uint64_t entity,
                                            uint64_t peer);

// Publishes an entity's changes at most once in this many ticks.
sendtable_status sendtable_server_set_update_interval(sendtable_endpoint *server,
                                                      uint64_t entity,
                                                      uint32_t ticks);

// Has clients spread each of an entity's changes over up to this many ticks.
sendtable_status sendtable_server_set_glide(sendtable_endpoint *server,
                                            uint64_t entity,
                                            uint32_t ticks);

// Sets how often an entity is sent, against others, on a crowded link. With a `peer` other than
// zero, it sets a factor for that peer.
sendtable_status sendtable_server_set_priority(sendtable_endpoint *server,
                                               uint64_t entity,
                                               uint64_t peer,
                                               float priority);

// Takes the next event. Call it until it gives `SENDTABLE_STATUS_NONE` in each frame, and act on
// each event before polling again: entities and peers are as of the last one polled.
sendtable_status sendtable_poll_event(sendtable_endpoint *endpoint, sendtable_event *event);

// Adds a group with no members.
sendtable_status sendtable_server_create_group(sendtable_endpoint *server, uint64_t *group);

// Removes a group with its views and settings.
sendtable_status sendtable_server_remove_group(sendtable_endpoint *server, uint64_t group);

// Makes a peer a member of a group.
sendtable_status sendtable_server_join_group(sendtable_endpoint *server,
                                             uint64_t group,
                                             uint64_t peer);

// Takes a peer out of a group.
sendtable_status sendtable_server_leave_group(sendtable_endpoint *server,
                                              uint64_t group,
                                              uint64_t peer);

// A group's members.
sendtable_status sendtable_server_group_members(sendtable_endpoint *server,
                                                uint64_t group,
                                                sendtable_buffer *buffer,
                                                sendtable_id_list *peers);

// Puts an entity on a group's team, or with zero on none.
sendtable_status sendtable_server_set_team(sendtable_endpoint *server,
                                           uint64_t entity,
                                           uint64_t group);

// Sets an entity's `sendtable_visibility`.
sendtable_status sendtable_server_set_visibility(sendtable_endpoint *server,
                                                 uint64_t entity,
                                                 uint32_t visibility);

// Sets the `sendtable_sight` of a peer or of a group; the other is zero.
sendtable_status sendtable_server_set_visible(sendtable_endpoint *server,
                                              uint64_t entity,
                                              uint64_t peer,
                                              uint64_t group,
                                              uint32_t sight);

// Whether a peer is to see an entity.
sendtable_status sendtable_server_is_visible(sendtable_endpoint *server,
                                             uint64_t entity,
                                             uint64_t peer,
                                             bool *is_visible);

// Lets a peer or a group, the other being zero, see the nearby entities in a view.
sendtable_status sendtable_server_create_view(sendtable_endpoint *server,
                                              uint64_t peer,
                                              uint64_t group,
                                              const sendtable_view *view,
                                              uint64_t *id);

// Moves a view, or changes its radius.
sendtable_status sendtable_server_set_view(sendtable_endpoint *server,
                                           uint64_t id,
                                           const sendtable_view *view);

// Ends a view.
sendtable_status sendtable_server_remove_view(sendtable_endpoint *server, uint64_t id);

// Sends a peer entity changes only once in this many ticks.
sendtable_status sendtable_server_set_snapshot_interval(sendtable_endpoint *server,
                                                        uint64_t peer,
                                                        uint32_t ticks);

// The message of this thread's last error, which stays valid until its next. It is never null.
const char *sendtable_last_error(void);

// A monotonic clock in nanoseconds, to pass as `now`. An engine's own clock does as well.
uint64_t sendtable_now(void);

// Makes a server with no peers. `protocol` comes from generated code, and `config` may be null.
sendtable_status sendtable_server_new(sendtable_bytes protocol,
                                      const sendtable_server_config *config,
                                      sendtable_endpoint **server);

// Makes a client that is not connected. `config` may be null.
sendtable_status sendtable_client_new(sendtable_bytes protocol,
                                      const sendtable_client_config *config,
                                      sendtable_endpoint **client);

// Frees an endpoint with its socket, and finishes its recording. Its peers are not told.
// Freeing null does nothing.
sendtable_status sendtable_endpoint_free(sendtable_endpoint *endpoint);

// Makes an empty buffer, which grows as its results need.
sendtable_status sendtable_buffer_new(sendtable_buffer **buffer);

// Frees a buffer and the results in it. Freeing null does nothing.
sendtable_status sendtable_buffer_free(sendtable_buffer *buffer);

// Queues a message, on the channel that the schema gives it.
sendtable_status sendtable_send(sendtable_endpoint *endpoint,
                                uint64_t peer,
                                uint32_t type_id,
                                sendtable_value message);

// Queues a message for every peer but `except`, which may be zero. A peer with no room for a
// reliable message is closed as too slow.
sendtable_status sendtable_server_broadcast(sendtable_endpoint *server,
                                            uint64_t except,
                                            uint32_t type_id,
                                            sendtable_value message);

// Broadcasts to the members of a group.
sendtable_status sendtable_server_send_to_group(sendtable_endpoint *server,
                                                uint64_t group,
                                                uint32_t type_id,
                                                sendtable_value message);

// Broadcasts to the peers that see an entity.
sendtable_status sendtable_server_send_to_viewers(sendtable_endpoint *server,
                                                  uint64_t entity,
                                                  uint32_t type_id,
                                                  sendtable_value message);

// Queues a request. Unless this fails, exactly one reply event with the same `call` follows.
sendtable_status sendtable_call(sendtable_endpoint *endpoint,
                                uint64_t peer,
                                uint32_t type_id,
                                sendtable_value request,
                                uint64_t timeout_ns,
                                uint32_t *call);

// Answers a call of the request `type_id`, now or later.
sendtable_status sendtable_reply(sendtable_endpoint *endpoint,
                                 uint64_t peer,
                                 uint32_t type_id,
                                 uint32_t call,
                                 sendtable_value answer);

// Ends the game's tick, and lets peers have its entities and entries. Call it before flushing.
sendtable_status sendtable_server_end_tick(sendtable_endpoint *server, uint64_t now);

// Despawns every entity, empties the tables that are not kept, and begins the next level.
sendtable_status sendtable_server_change_level(sendtable_endpoint *server, sendtable_string name);

// Takes a peer's next input. Call it until it gives `SENDTABLE_STATUS_NONE` in every tick.
sendtable_status sendtable_server_poll_input(sendtable_endpoint *server,
                                             uint64_t peer,
                                             sendtable_buffer *buffer,
                                             sendtable_peer_input *input);

// Asks for the entities of the present level, with `manual_ready`.
sendtable_status sendtable_client_ready(sendtable_endpoint *client);

// Moves the display time on. Call it once a frame, after receiving and before polling.
sendtable_status sendtable_client_begin_frame(sendtable_endpoint *client,
                                              uint64_t now,
                                              sendtable_frame *frame);

// Queues one tick's input, and gives its number.
sendtable_status sendtable_client_send_input(sendtable_endpoint *client,
                                             sendtable_value input,
                                             uint64_t *number);

// Says that the game is showing what it expects the input with this number to spawn. Exactly one
// event with the same `input` and `guess` follows.
sendtable_status sendtable_client_predict_spawn(sendtable_endpoint *client,
                                                uint64_t input,
                                                uint32_t *guess);

// What the game needs to predict an entity. One that this client does not own has no inputs.
sendtable_status sendtable_client_prediction(sendtable_endpoint *client,
                                             uint32_t type_id,
                                             uint64_t entity,
                                             sendtable_buffer *buffer,
                                             sendtable_prediction *prediction);

// Predicts an entity for drawing: between its last two inputs, and with corrections eased out.
// Do it in every frame, after sending the inputs. Start with a `stepped` that is all zero. While
// `next` has an input, run the game's step on it, and call again with the result as `stepped`.
// An input can come several times.
sendtable_status sendtable_client_predict_blended(sendtable_endpoint *client,
                                                  uint32_t type_id,
                                                  uint64_t entity,
                                                  sendtable_value stepped,
                                                  sendtable_buffer *buffer,
                                                  sendtable_step *next);

// An entity's state as the other side would get it, with its floats rounded to their steps. A
// step that ends with this, on both sides, predicts exactly.
sendtable_status sendtable_as_received(sendtable_endpoint *endpoint,
                                       uint32_t type_id,
                                       sendtable_value state,
                                       sendtable_buffer *buffer,
                                       const void **received);

// The same for an input.
sendtable_status sendtable_input_as_received(sendtable_endpoint *endpoint,
                                             sendtable_value input,
                                             sendtable_buffer *buffer,
                                             const void **received);

// Reads one entity, if it is of the kind `type_id`. `reading` is a `sendtable_reading`.
sendtable_status sendtable_read(sendtable_endpoint *endpoint,
                                uint32_t reading,
                                uint64_t peer,
                                uint32_t type_id,
                                uint64_t entity,
                                sendtable_buffer *buffer,
                                const void **state);

// Reads every entity of one kind. If they take more than 256 MiB, it gives
// `SENDTABLE_STATUS_FULL`.
sendtable_status sendtable_read_all(sendtable_endpoint *endpoint,
                                    uint32_t reading,
                                    uint64_t peer,
                                    uint32_t type_id,
                                    sendtable_buffer *buffer,
                                    sendtable_entity_list *list);

// An entity's kind, owner, parent and team.
sendtable_status sendtable_get_entity_info(sendtable_endpoint *endpoint,
                                           uint64_t entity,
                                           sendtable_entity_info *info);

// Gives a waiting client a place. `seat` is zero, or a peer whose seat it is to take.
sendtable_status sendtable_server_accept(sendtable_endpoint *server,
                                         uint64_t request,
                                         uint64_t seat,
                                         uint64_t *peer);

// Turns a waiting client away.
sendtable_status sendtable_server_refuse(sendtable_endpoint *server,
                                         uint64_t request,
                                         sendtable_string reason);

// Gives up a held seat.
sendtable_status sendtable_server_release_seat(sendtable_endpoint *server, uint64_t peer);

// Closes a connection after its reliable messages. Go on pumping until its event has come.
sendtable_status sendtable_disconnect(sendtable_endpoint *endpoint,
                                      uint64_t peer,
                                      sendtable_string reason);

// Closes every connection. Go on pumping until the server is drained.
sendtable_status sendtable_server_disconnect_all(sendtable_endpoint *server,
                                                 sendtable_string reason);

// Sends a peer to the server at `ip:port`. `server_key` may be null, and `credential` empty.
sendtable_status sendtable_server_redirect(sendtable_endpoint *server,
                                           uint64_t peer,
                                           sendtable_string address,
                                           sendtable_string server_key,
                                           sendtable_bytes credential);

// The peers that can be sent to.
sendtable_status sendtable_server_peers(sendtable_endpoint *server,
                                        sendtable_buffer *buffer,
                                        sendtable_id_list *peers);

// The token with which to resume the present session, or else the last.
sendtable_status sendtable_client_resume_token(sendtable_endpoint *client,
                                               sendtable_buffer *buffer,
                                               sendtable_bytes *token);

// Starts connecting over the caller's own socket.
sendtable_status sendtable_client_connect_to(sendtable_endpoint *client,
                                             const sendtable_address *address,
                                             sendtable_bytes resume_token);

// Takes any datagram that has arrived on the caller's own socket.
sendtable_status sendtable_handle_datagram(sendtable_endpoint *endpoint,
                                           uint64_t now,
                                           const sendtable_address *from,
                                           sendtable_bytes datagram);

// Runs the timers, and writes the next datagram for the caller's own socket. Call it until it
// gives `SENDTABLE_STATUS_NONE`.
sendtable_status sendtable_poll_transmit(sendtable_endpoint *endpoint,
                                         uint64_t now,
                                         sendtable_space space,
                                         sendtable_address *to,
                                         size_t *len);

// When there is next something to send, if nothing else happens first. A time in the past means
// at once.
sendtable_status sendtable_next_deadline(sendtable_endpoint *endpoint, uint64_t *deadline);

// An endpoint's clock and level.
sendtable_status sendtable_get_endpoint_info(sendtable_endpoint *endpoint,
                                             sendtable_endpoint_info *info);

// Where a connection stands.
sendtable_status sendtable_get_connection_info(sendtable_endpoint *endpoint,
                                               uint64_t peer,
                                               sendtable_connection_info *info);

// A connection's statistics, while it exists.
sendtable_status sendtable_get_stats(sendtable_endpoint *endpoint,
                                     uint64_t peer,
                                     sendtable_connection_stats *stats);

// A `sendtable_property`, if the endpoint has it.
sendtable_status sendtable_get_text(sendtable_endpoint *endpoint,
                                    uint32_t property,
                                    uint64_t peer,
                                    sendtable_buffer *buffer,
                                    sendtable_text *text);

// Replaces a connection's rate cap. Zero lifts it.
sendtable_status sendtable_set_rate_cap(sendtable_endpoint *endpoint,
                                        uint64_t peer,
                                        uint32_t bytes_per_second);

// The entry for `text`, which is added if it is new. If `data` is all zero, a new entry gets the
// table's default and an old one keeps its own.
sendtable_status sendtable_server_intern(sendtable_endpoint *server,
                                         uint32_t table,
                                         sendtable_text text,
                                         sendtable_value data,
                                         uint64_t *entry);

// Changes an entry's data.
sendtable_status sendtable_server_set_data(sendtable_endpoint *server,
                                           uint32_t table,
                                           uint64_t entry,
                                           sendtable_value data);

// An entry's string, unless the entry is zero or belongs to another level.
sendtable_status sendtable_entry_text(sendtable_endpoint *endpoint,
                                      uint32_t table,
                                      uint64_t entry,
                                      sendtable_buffer *buffer,
                                      sendtable_text *text);

// The data beside an entry's string.
sendtable_status sendtable_entry_data(sendtable_endpoint *endpoint,
                                      uint32_t table,
                                      uint64_t entry,
                                      sendtable_buffer *buffer,
                                      const void **data);

// The entry that has this string.
sendtable_status sendtable_find_entry(sendtable_endpoint *endpoint,
                                      uint32_t table,
                                      sendtable_text text,
                                      uint64_t *entry);

// Every entry of a table, in the order of interning.
sendtable_status sendtable_entries(sendtable_endpoint *endpoint,
                                   uint32_t table,
                                   sendtable_buffer *buffer,
                                   sendtable_id_list *entries);

// Offers a stream of bytes. With a `size` other than `SENDTABLE_UNKNOWN_SIZE`, it finishes with
// its last byte.
sendtable_status sendtable_open_transfer(sendtable_endpoint *endpoint,
                                         uint64_t peer,
                                         sendtable_string name,
                                         uint64_t size,
                                         uint64_t *transfer);

// Offers a copy of these bytes, and sends them with no further calls.
sendtable_status sendtable_send_transfer(sendtable_endpoint *endpoint,
                                         uint64_t peer,
                                         sendtable_string name,
                                         sendtable_bytes bytes,
                                         uint64_t *transfer);

// Takes as many of the bytes as the other side has room for.
sendtable_status sendtable_write_transfer(sendtable_endpoint *endpoint,
                                          uint64_t peer,
                                          uint64_t transfer,
                                          sendtable_bytes bytes,
                                          size_t *taken);

// Marks the end of a transfer that was opened without a size.
sendtable_status sendtable_finish_transfer(sendtable_endpoint *endpoint,
                                           uint64_t peer,
                                           uint64_t transfer);

// Lets the other side start sending what it has offered.
sendtable_status sendtable_accept_transfer(sendtable_endpoint *endpoint,
                                           uint64_t peer,
                                           uint64_t transfer);

// Moves the next bytes into `space`. A `len` of zero means that none are waiting, or that the
// transfer has ended. Its event says how.
sendtable_status sendtable_read_transfer(sendtable_endpoint *endpoint,
                                         uint64_t peer,
                                         uint64_t transfer,
                                         sendtable_space space,
                                         size_t *len);

// Refuses an offer, or stops a transfer in either direction.
sendtable_status sendtable_cancel_transfer(sendtable_endpoint *endpoint,
                                           uint64_t peer,
                                           uint64_t transfer,
                                           sendtable_string reason);

// How far a transfer has come, while it is open.
sendtable_status sendtable_get_transfer_progress(sendtable_endpoint *endpoint,
                                                 uint64_t peer,
                                                 uint64_t transfer,
                                                 sendtable_transfer_progress *progress);

// Gives a server a UDP socket. `[::]:port` serves IPv6 and IPv4, and port 0 is any free one.
// A server has one socket, so this closes any earlier one.
sendtable_status sendtable_server_listen(sendtable_endpoint *server, sendtable_string address);

// Gives a client a UDP socket, and starts connecting to `host:port`. Resolving a name may block.
// `resume_token` is empty, or from `sendtable_client_resume_token`.
sendtable_status sendtable_client_connect(sendtable_endpoint *client,
                                          sendtable_string address,
                                          sendtable_bytes resume_token);

// Takes the datagrams that have arrived on the endpoint's socket, without blocking.
sendtable_status sendtable_receive(sendtable_endpoint *endpoint, uint64_t now);

// Runs the timers, and sends all that is due on the endpoint's socket, without blocking.
sendtable_status sendtable_flush(sendtable_endpoint *endpoint, uint64_t now);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SENDTABLE_H */


#include "sendtable/types.h"
