// The scenario's `Everything`, in C.
#ifndef SAMPLE_H
#define SAMPLE_H

#include SCHEMA_H

static inline conformance_everything sample(uint64_t unit, uint64_t sound) {
  static const uint8_t blob[] = {0, 255, 7}, mask[] = {1, 1};
  static const conformance_weapon weapons[] = {
      {.tag = CONFORMANCE_WEAPON_FISTS},
      {.tag = CONFORMANCE_WEAPON_ROCKET, .as.rocket = {500, {"red", 3}}},
      {.tag = CONFORMANCE_WEAPON_LASER, .as.laser = {0.1}},
  };
  static const uint16_t row[] = {1, 2};
  static const conformance_list_uint16 rows[] = {{row, 2}, {NULL, 0}};
  static const conformance_pair_text_uint32 scores[] = {{{"ada", 3}, 3}, {{"bob", 3}, 4}};
  static const conformance_cell visited[] = {{1, 1}, {1, 2}};
  return (conformance_everything){
      .flag = true,
      .tiny = 5,
      .ranged = -299,
      .negative = -8000000,
      .large = UINT64_MAX,
      .huge = {UINT64_MAX - 1, UINT64_MAX},
      .count = UINT64_C(1) << 40,
      .delta = -77,
      .raw = 0.1F,
      .precise = -7.875,
      .heading = 1.57079637F,
      .flat = {1.5F, -2.5F},
      .place = {0.25F, -8, 8},
      .turn = {0, 1, 0, 0},
      .up = {1, 0, 0},
      .wait = 1500000000,
      .name = SENDTABLE_TEXT("Zoë 🚀"),
      .path = SENDTABLE_TEXT("a/b"),
      .blob = {blob, 3},
      .mask = {mask, 9},
      .buttons = CONFORMANCE_BUTTONS_JUMP | CONFORMANCE_BUTTONS_DUCK,
      .rank = CONFORMANCE_RANK_HIGH,
      .weapons = {weapons, 3},
      .corners = {{-1, 2}, {3, -70000}},
      .rows = {rows, 2},
      .present = {true, SENDTABLE_TEXT("here")},
      .nested = {.has_value = true},
      .scores = {scores, 2},
      .visited = {visited, 2},
      .anyone = unit,
      .unit = unit,
      .sound = sound,
      .when = 99,
  };
}

#endif
