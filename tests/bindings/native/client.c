// The client's side of the conformance scenario.
#include <string.h>
#include <threads.h>

#include "check.h"
#include "sample.h"

typedef struct {
  sendtable_endpoint *client;
  sendtable_buffer *buffer;
  uint64_t unit, transfer;
  uint32_t moves, steps, map_bytes;
  float shown;
  bool has_level, has_sum, is_reading, has_map, is_done, has_left;
} Player;

static bool is_text(sendtable_text text, const char *expected) {
  return text.len == strlen(expected) && strcmp(text.data, expected) == 0;
}

static void compare(const conformance_everything *a) {
  const conformance_everything b = sample(a->unit, a->sound);
  CHECK(a->flag && a->tiny == b.tiny && a->ranged == b.ranged && a->negative == b.negative);
  CHECK(a->large == b.large && a->huge.low == b.huge.low && a->huge.high == b.huge.high);
  CHECK(a->count == b.count && a->delta == b.delta && a->raw == b.raw && a->precise == b.precise);
  CHECK(a->heading == b.heading && a->flat.x == b.flat.x && a->flat.y == b.flat.y);
  CHECK(a->place.x == b.place.x && a->place.z == b.place.z && a->turn.y == 1 && a->up.x == 1);
  CHECK(a->wait == b.wait && is_text(a->name, b.name.data) && is_text(a->path, b.path.data));
  CHECK(a->blob.len == 3 && memcmp(a->blob.data, b.blob.data, 3) == 0);
  CHECK(a->mask.len == 9 && memcmp(a->mask.data, b.mask.data, 2) == 0);
  CHECK(a->buttons == b.buttons && a->rank == b.rank && a->weapons.len == 3);
  const conformance_weapon *weapons = a->weapons.data;
  CHECK(weapons[0].tag == CONFORMANCE_WEAPON_FISTS && weapons[1].tag == CONFORMANCE_WEAPON_ROCKET);
  CHECK(weapons[1].as.rocket.fuse == 500 && is_text(weapons[1].as.rocket.label, "red"));
  CHECK(weapons[2].tag == CONFORMANCE_WEAPON_LASER && weapons[2].as.laser.power == 0.1);
  CHECK(a->corners[0].x == -1 && a->corners[1].y == -70000);
  CHECK(a->rows.len == 2 && a->rows.data[0].data[1] == 2 && a->rows.data[1].len == 0);
  CHECK(a->present.has_value && is_text(a->present.value, "here") && !a->absent.has_value);
  CHECK(a->nested.has_value && !a->nested.value.has_value);
  CHECK(a->scores.len == 2 && is_text(a->scores.data[1].key, "bob") &&
        a->scores.data[1].value == 4);
  CHECK(a->visited.len == 2 && a->visited.data[1].y == 2 && a->anyone == a->unit && a->when == 99);
}

static void welcome(Player *player, const conformance_everything *all) {
  compare(all);
  sendtable_text text;
  const uint8_t *data = NULL;
  OK(sendtable_entry_text(player->client, CONFORMANCE_TABLE_SOUNDS, all->sound, player->buffer,
                          &text));
  CHECK(is_text(text, "laser"));
  OK(conformance_entry_data_sounds(player->client, all->sound, player->buffer, &data));
  CHECK(*data == 7);
  conformance_unit_list units;
  OK(conformance_read_all_unit(player->client, SENDTABLE_READING_OWNED, 0, player->buffer, &units));
  CHECK(units.len == 1 && units.ids[0] == all->unit && is_text(units.states[0].name, "scout"));
  CHECK(units.states[0].health == 75 && units.states[0].ammo == 9);
  uint32_t call = 0;
  OK(conformance_client_send_echo(player->client,
                                  &(conformance_echo){sample(all->unit, all->sound)}));
  OK(conformance_client_call_add(player->client, &(conformance_add){200, 100},
                                 UINT64_C(60000000000), &call));
  player->unit = all->unit;
}

static void handle(Player *player, const sendtable_event *event) {
  const conformance_add *add = conformance_event_add(event);
  if (conformance_event_welcome(event)) {
    welcome(player, &conformance_event_welcome(event)->all);
  } else if (add) {
    const uint16_t sum = (uint16_t)(add->a + add->b);
    OK(conformance_client_reply_add(player->client, event->call, &sum));
  } else if (event->kind == SENDTABLE_EVENT_KIND_REPLY) {
    CHECK(conformance_event_add_answer(event) && *conformance_event_add_answer(event) == 300);
    player->has_sum = true;
  } else if (event->kind == SENDTABLE_EVENT_KIND_LEVEL) {
    player->has_level = is_text(event->text, "dunes");
  } else if (event->kind == SENDTABLE_EVENT_KIND_ENTITY_CHANGED) {
    CHECK(*(const uint8_t *)event->value.data == 1U << CONFORMANCE_UNIT_FIELD_AT);
    player->moves++;
  } else if (event->kind == SENDTABLE_EVENT_KIND_ENTITY_DESPAWNED &&
             conformance_event_unit(event)) {
    CHECK(conformance_event_unit(event)->at.x == (float)CONFORMANCE_STEPS);
    OK(sendtable_disconnect(player->client, 0, "passed"));
  } else if (event->kind == SENDTABLE_EVENT_KIND_TRANSFER_OFFERED) {
    CHECK(is_text(event->text, "map") && event->size == CONFORMANCE_MAP_BYTES);
    OK(sendtable_accept_transfer(player->client, 0, event->transfer));
    player->transfer = event->transfer;
    player->is_reading = true;
  } else if (event->kind == SENDTABLE_EVENT_KIND_TRANSFER_COMPLETED) {
    player->is_reading = false;
    player->has_map = true;
  } else if (event->kind == SENDTABLE_EVENT_KIND_DISCONNECTED) {
    CHECK(event->reason == SENDTABLE_DISCONNECT_REASON_LOCAL && player->is_done);
    player->has_left = true;
  }
}

static void read_map(Player *player) {
  uint8_t bytes[700];
  size_t len = 0;
  OK(sendtable_read_transfer(player->client, 0, player->transfer,
                             (sendtable_space){bytes, sizeof bytes}, &len));
  for (size_t at = 0; at < len; at++) {
    CHECK(bytes[at] == player->map_bytes++ % 251);
  }
}

static void step(conformance_unit *unit, const conformance_move *input, void *context) {
  const Player *player = context;
  unit->at.x += (float)input->dx + 0.01F;
  OK(conformance_as_received_unit(player->client, unit, player->buffer));
}

static void walk(Player *player, uint32_t ticks) {
  for (uint64_t number = 0; ticks > 0 && player->steps < CONFORMANCE_STEPS; ticks--) {
    const conformance_move input = {1};
    OK(conformance_client_send_input(player->client, &input, &number));
    player->steps += input.dx;
  }
  sendtable_prediction prediction;
  OK(sendtable_client_prediction(player->client, CONFORMANCE_ENTITY_UNIT, player->unit,
                                 player->buffer, &prediction));
  float predicted = ((const conformance_unit *)prediction.state)->at.x;
  for (size_t index = 0; index < prediction.len; index++) {
    predicted += (float)((const conformance_move *)prediction.inputs)[index].dx;
  }
  CHECK(predicted == (float)player->steps);

  const conformance_unit *unit = NULL;
  OK(conformance_client_predict_blended_unit(player->client, player->unit, step, player,
                                             player->buffer, &unit));
  CHECK(unit->at.x <= predicted && unit->at.x >= predicted - 1 && is_text(unit->name, "scout"));
  OK(conformance_read_unit(player->client, SENDTABLE_READING_INTERPOLATED, 0, player->unit,
                           player->buffer, &unit));
  CHECK(unit->at.x >= player->shown);
  player->shown = unit->at.x;
  player->is_done = player->shown == (float)CONFORMANCE_STEPS && player->has_map && player->has_sum;
  if (player->is_done) {
    conformance_beacon_list beacons;
    sendtable_connection_stats stats;
    OK(conformance_read_all_beacon(player->client, SENDTABLE_READING_INTERPOLATED, 0,
                                   player->buffer, &beacons));
    OK(sendtable_get_stats(player->client, 0, &stats));
    CHECK(beacons.len == 1 && beacons.states[0].at.y == 5 && stats.received_packets > 0);
    CHECK(player->has_level && player->moves > 0 && player->map_bytes == CONFORMANCE_MAP_BYTES);
    OK(conformance_client_send_done(player->client, &(conformance_done){0}));
  }
}

int main(int count, char **arguments) {
  CHECK(count == 3);
  Player player = {0};
  const sendtable_client_config config = {.credential = {(const uint8_t *)"sesame", 6}};
  OK(sendtable_client_new(conformance_protocol(), &config, &player.client));
  OK(sendtable_buffer_new(&player.buffer));
  OK(sendtable_client_connect(player.client, arguments[2], (sendtable_bytes){0}));
  for (int frames = 0; !player.has_left; frames++) {
    CHECK(frames < 6000);
    thrd_sleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    const uint64_t now = sendtable_now();
    sendtable_frame frame;
    sendtable_event event;
    OK(sendtable_receive(player.client, now));
    OK(sendtable_client_begin_frame(player.client, now, &frame));
    while (sendtable_poll_event(player.client, &event) == SENDTABLE_STATUS_OK) {
      handle(&player, &event);
    }
    if (player.is_reading) {
      read_map(&player);
    }
    if (player.unit != 0 && !player.is_done) {
      walk(&player, frame.ticks_due);
    }
    OK(sendtable_flush(player.client, now));
  }
  OK(sendtable_buffer_free(player.buffer));
  OK(sendtable_endpoint_free(player.client));
}
