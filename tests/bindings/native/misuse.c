// Each mistake gets its code and a message, and leaves the endpoint working. The two endpoints
// meet with no socket, so this also tests the caller's own.
#include <string.h>

#include "check.h"
#include "sample.h"

#define FAILS(call, status, words)                                                                 \
  CHECK((call) == SENDTABLE_STATUS_##status && strstr(sendtable_last_error(), words))

static const sendtable_address addresses[] = {
    {.kind = SENDTABLE_ADDRESS_KIND_IPV4, .bytes = {127, 0, 0, 1}, .port = 9},
    {.kind = SENDTABLE_ADDRESS_KIND_CUSTOM, .bytes = {7}},
};

// Returns the server's last event.
static sendtable_event exchange(sendtable_endpoint *const endpoints[2], uint64_t *now) {
  sendtable_event event, last = {0};
  for (int turn = 0; turn < 40; turn++, *now += 10000000) {
    const int from = turn % 2, other = 1 - from;
    uint8_t bytes[SENDTABLE_MAX_DATAGRAM_BYTES];
    sendtable_address to;
    size_t len = 0;
    while (sendtable_poll_transmit(endpoints[from], *now, (sendtable_space){bytes, sizeof bytes},
                                   &to, &len) == SENDTABLE_STATUS_OK) {
      CHECK(to.kind == addresses[other].kind && to.port == addresses[other].port);
      CHECK(memcmp(to.bytes, addresses[other].bytes, sizeof to.bytes) == 0);
      OK(sendtable_handle_datagram(endpoints[other], *now, &addresses[from],
                                   (sendtable_bytes){bytes, len}));
    }
    while (sendtable_poll_event(endpoints[other], &event) == SENDTABLE_STATUS_OK) {
      last = other == 0 ? event : last;
    }
  }
  return last;
}

static void mismatches(void) {
  const sendtable_bytes protocol = conformance_protocol();
  uint8_t *copy = malloc(protocol.len);
  CHECK(copy);
  for (size_t at = 0; at < protocol.len; at++) {
    copy[at] = protocol.data[at];
  }
  sendtable_endpoint *server = NULL;
  copy[4]++;
  FAILS(sendtable_server_new((sendtable_bytes){copy, protocol.len}, NULL, &server), MISMATCH,
        "interface 2");
  copy[4]--;
  copy[8]++;
  FAILS(sendtable_server_new((sendtable_bytes){copy, protocol.len}, NULL, &server), MISMATCH,
        "generate it again");
  copy[8]--;
  FAILS(sendtable_server_new((sendtable_bytes){copy, protocol.len - 1}, NULL, &server), MISMATCH,
        "not a protocol");
  FAILS(sendtable_server_new((sendtable_bytes){NULL, 9}, NULL, &server), NULL_POINTER, "null");
  FAILS(sendtable_server_new(protocol, NULL, NULL), NULL_POINTER, "result");
  FAILS(sendtable_server_new(protocol, &(sendtable_server_config){.tick_rate = 5000}, &server),
        INVALID_ARGUMENT, "tick_rate");
  FAILS(sendtable_server_new(protocol, &(sendtable_server_config){.reserved = {1}}, &server),
        MISMATCH, "newer than this library");
  FAILS(sendtable_client_new(protocol, &(sendtable_client_config){.reserved[31] = 1}, &server),
        MISMATCH, "newer than this library");
  FAILS(sendtable_demo_open(protocol, NULL, "no/such.demo", &server), IO, "no/such.demo");
  CHECK(server == NULL);
  free(copy);
}

static void bad_values(sendtable_endpoint *client) {
  conformance_echo echo = {sample(0, 0)};
  const conformance_everything good = echo.all;
  echo.all.name = SENDTABLE_TEXT("\xff");
  FAILS(conformance_client_send_echo(client, &echo), INVALID_TEXT,
        "`Echo.all.name`: the text is not UTF-8");
  echo.all.name = (sendtable_text){NULL, 3};
  FAILS(conformance_client_send_echo(client, &echo), NULL_POINTER, "`Echo.all.name`");
  echo.all.name = (sendtable_text){"", SIZE_MAX};
  FAILS(conformance_client_send_echo(client, &echo), INVALID_VALUE, "above any limit");
  echo.all = good;
  echo.all.ranged = 301;
  FAILS(conformance_client_send_echo(client, &echo), INVALID_VALUE,
        "`Echo.all.ranged`: 301 is outside");
  echo.all = good;
  echo.all.rank = 0;
  FAILS(conformance_client_send_echo(client, &echo), INVALID_VALUE, "no variant has the value 0");
  echo.all = good;
  echo.all.weapons = (conformance_list_weapon){&(conformance_weapon){.tag = 3}, 1};
  FAILS(conformance_client_send_echo(client, &echo), INVALID_VALUE, "`Echo.all.weapons[0]`");
  echo.all = good;
  echo.all.buttons = 8;
  FAILS(conformance_client_send_echo(client, &echo), INVALID_VALUE, "no flag");

  FAILS(conformance_client_send_echo(client, NULL), NULL_POINTER, "null");
  FAILS(sendtable_send(client, 0, CONFORMANCE_MESSAGE_ECHO, (sendtable_value){&echo, 8}),
        SHORT_BUFFER, "8 bytes");
  FAILS(sendtable_send(client, 0, CONFORMANCE_MESSAGE_DONE, (sendtable_value){&echo, 8}), MISMATCH,
        "takes 1");
  FAILS(sendtable_send(client, 0, 999, (sendtable_value){&echo, 8}), INVALID_ARGUMENT, "999");
  FAILS(
      sendtable_send(client, 0, CONFORMANCE_MESSAGE_WELCOME, (sendtable_value){&echo, sizeof echo}),
      INVALID_ARGUMENT, "not sent by the client");
  FAILS(sendtable_disconnect(client, 0, "\xc3"), INVALID_TEXT, "UTF-8");
  FAILS(sendtable_disconnect(client, 0, NULL), NULL_POINTER, "string");
}

static void bad_steps(sendtable_endpoint *client, sendtable_buffer *buffer) {
  conformance_beacon beacon = {{999, 0, 0}};
  sendtable_step next;
  FAILS(conformance_as_received_beacon(client, &beacon, buffer), INVALID_VALUE, "`Beacon.at[0]`");
  FAILS(conformance_input_as_received(client, &(conformance_move){2}, buffer), INVALID_VALUE,
        "`Move.dx`");
  FAILS(sendtable_client_predict_blended(client, CONFORMANCE_ENTITY_BEACON, 1,
                                         (sendtable_value){&beacon, sizeof beacon}, buffer, &next),
        INVALID_ARGUMENT, "no step");
}

static void stale_ids(sendtable_endpoint *server, sendtable_buffer *buffer, uint64_t peer) {
  const conformance_beacon beacon = {{0.25F, 0, 0}}, *read = NULL;
  const conformance_unit *other = NULL;
  uint64_t id = 0;
  OK(conformance_server_spawn_beacon(server, &beacon, &id));
  FAILS(conformance_server_set_beacon(server, id, &(conformance_beacon){{999, 0, 0}}),
        INVALID_VALUE, "`Beacon.at[0]`");
  OK(conformance_read_beacon(server, SENDTABLE_READING_NEWEST, 0, id, buffer, &read));
  CHECK(read->at.x == 0.25F);
  CHECK(conformance_read_unit(server, SENDTABLE_READING_NEWEST, 0, id, buffer, &other) ==
        SENDTABLE_STATUS_NONE);
  FAILS(conformance_read_beacon(server, 9, 0, id, buffer, &read), INVALID_ARGUMENT, "no reading");
  FAILS(conformance_read_beacon(server, SENDTABLE_READING_INTERPOLATED, 0, id, buffer, &read),
        WRONG_ENDPOINT, "client");
  FAILS(sendtable_server_set_owner(server, id, UINT64_MAX), STALE_PEER, "peer");
  FAILS(sendtable_server_join_group(server, 77, peer), GONE, "group");
  OK(sendtable_server_despawn(server, id));
  FAILS(conformance_server_set_beacon(server, id, &beacon), GONE, "entity");
  FAILS(sendtable_server_despawn(server, UINT64_MAX), GONE, "entity");
  FAILS(sendtable_server_redirect(server, peer, "nowhere", NULL, (sendtable_bytes){0}),
        INVALID_ARGUMENT, "`ip:port`, not `nowhere`");
  FAILS(sendtable_accept_transfer(server, peer, 42), GONE, "transfer");
}

int main(void) {
  mismatches();
  sendtable_endpoint *server = NULL, *client = NULL;
  sendtable_buffer *buffer = NULL;
  OK(sendtable_server_new(conformance_protocol(), NULL, &server));
  OK(sendtable_client_new(conformance_protocol(), NULL, &client));
  OK(sendtable_buffer_new(&buffer));
  FAILS(conformance_client_send_done(client, &(conformance_done){0}), NOT_CONNECTED,
        "not connected");
  FAILS(sendtable_receive(server, 0), NOT_CONNECTED, "no socket");
  FAILS(sendtable_server_listen(server, "127.0.0.1"), IO, "127.0.0.1");
  FAILS(sendtable_server_end_tick(client, 0), WRONG_ENDPOINT, "server");
  FAILS(sendtable_demo_seek(client, 0), WRONG_ENDPOINT, "demo");
  FAILS(sendtable_flush(NULL, 0), NULL_POINTER, "endpoint");
  FAILS(sendtable_flush((sendtable_endpoint *)(void *)buffer, 0), STALE_HANDLE, "endpoint");

  uint8_t small[100];
  sendtable_address to;
  size_t len = 0;
  uint64_t now = 0;
  OK(sendtable_client_connect_to(client, &addresses[0], (sendtable_bytes){0}));
  FAILS(sendtable_poll_transmit(client, 0, (sendtable_space){small, sizeof small}, &to, &len),
        SHORT_BUFFER, "needs 1472");
  sendtable_endpoint *const both[] = {server, client};
  const uint64_t peer = exchange(both, &now).peer;
  CHECK(peer != 0);
  bad_values(client);
  bad_steps(client, buffer);
  stale_ids(server, buffer, peer);
  OK(conformance_client_send_done(client, &(conformance_done){0}));
  CHECK(exchange(both, &now).type_id == CONFORMANCE_MESSAGE_DONE);

  sendtable_id_list peers;
  OK(sendtable_buffer_free(buffer));
  FAILS(sendtable_server_peers(server, buffer, &peers), STALE_HANDLE, "buffer was freed");
  OK(sendtable_endpoint_free(client));
  sendtable_endpoint *successor = NULL;
  OK(sendtable_client_new(conformance_protocol(), NULL, &successor));
  FAILS(sendtable_client_ready(client), STALE_HANDLE, "endpoint was freed");
  FAILS(sendtable_endpoint_free(client), STALE_HANDLE, "endpoint was freed");
  OK(sendtable_endpoint_free(successor));
  OK(sendtable_endpoint_free(server));
  OK(sendtable_endpoint_free(NULL));
  puts("passed");
}
