// The C types of a schema's fields, beside those of the language itself. sendtable.h includes this.
#ifndef SENDTABLE_TYPES_H
#define SENDTABLE_TYPES_H

#include <stddef.h>
#include <stdint.h>

// A `vec2`.
typedef struct {
  float x, y;
} sendtable_vec2;

// A `vec3` or a `normal`.
typedef struct {
  float x, y, z;
} sendtable_vec3;

// A `quat`.
typedef struct {
  float x, y, z, w;
} sendtable_quat;

// A `u128`, or an `i128` in two's complement.
typedef struct {
  uint64_t low, high;
} sendtable_int128;

// `bits`, low bit first. `len` counts bits.
typedef struct {
  const uint8_t *data;
  size_t len;
} sendtable_bits;

// A `sendtable_text` for a string literal, in C.
#define SENDTABLE_TEXT(literal) ((sendtable_text){"" literal, sizeof(literal) - 1})

#endif
