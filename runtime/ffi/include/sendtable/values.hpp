// Ids, and the types of a schema's fields that the standard library lacks.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "../sendtable.h"

namespace sendtable {

/// A span of time, or a moment on a monotonic clock.
using Duration = std::chrono::duration<std::uint64_t, std::nano>;
using Time = Duration;
using Tick = std::uint64_t;
using Bytes = std::vector<std::uint8_t>;

/// The library's monotonic clock.
inline Time now() { return Time(sendtable_now()); }

// The default value of each id names nothing.
enum class PeerId : std::uint64_t {};
enum class GroupId : std::uint64_t {};
enum class ViewId : std::uint64_t {};
enum class RequestId : std::uint64_t {};
enum class TransferId : std::uint64_t {};

/// Names one entity of any kind: the schema's `ref`.
struct EntityId {
  std::uint64_t bits = 0;

  explicit operator bool() const { return bits != 0; }
  friend bool operator==(EntityId a, EntityId b) { return a.bits == b.bits; }
  friend bool operator!=(EntityId a, EntityId b) { return a.bits != b.bits; }
  friend bool operator<(EntityId a, EntityId b) { return a.bits < b.bits; }
};

/// Names an entity of kind `E`: the schema's `ref<E>`.
template <class E> struct Id : EntityId {};

/// Names one string of table `T`: the schema's `entry<T>`.
template <class T> struct Entry {
  std::uint64_t bits = 0;

  explicit operator bool() const { return bits != 0; }
  friend bool operator==(Entry a, Entry b) { return a.bits == b.bits; }
  friend bool operator!=(Entry a, Entry b) { return a.bits != b.bits; }
  friend bool operator<(Entry a, Entry b) { return a.bits < b.bits; }
};

/// Names one call of the request `M`.
template <class M> struct Call {
  std::uint32_t number = 0;

  friend bool operator==(Call a, Call b) { return a.number == b.number; }
  friend bool operator!=(Call a, Call b) { return a.number != b.number; }
  friend bool operator<(Call a, Call b) { return a.number < b.number; }
};

struct Vec2 {
  float x = 0, y = 0;

  friend bool operator==(Vec2 a, Vec2 b) { return a.x == b.x && a.y == b.y; }
  friend bool operator!=(Vec2 a, Vec2 b) { return !(a == b); }
};

/// A `vec3` or a `normal`.
struct Vec3 {
  float x = 0, y = 0, z = 0;

  friend bool operator==(Vec3 a, Vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
  friend bool operator!=(Vec3 a, Vec3 b) { return !(a == b); }
};

struct Quat {
  float x = 0, y = 0, z = 0, w = 1;

  friend bool operator==(Quat a, Quat b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
  }
  friend bool operator!=(Quat a, Quat b) { return !(a == b); }
};

/// A `u128`, or an `i128` in two's complement. It is ordered as the former.
struct Int128 {
  std::uint64_t low = 0, high = 0;

  friend bool operator==(Int128 a, Int128 b) { return a.low == b.low && a.high == b.high; }
  friend bool operator!=(Int128 a, Int128 b) { return !(a == b); }
  friend bool operator<(Int128 a, Int128 b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
  }
};

/// The schema's `bits`.
struct Bits : std::vector<bool> {
  using std::vector<bool>::vector;
};

/// Whether a set of flags has all of `wanted`.
template <class Flags> constexpr bool has(Flags flags, Flags wanted) {
  return (flags & wanted) == wanted;
}

} // namespace sendtable

template <> struct std::hash<sendtable::EntityId> {
  std::size_t operator()(sendtable::EntityId id) const { return hash<std::uint64_t>()(id.bits); }
};

template <class E> struct std::hash<sendtable::Id<E>> : hash<sendtable::EntityId> {};

template <class T> struct std::hash<sendtable::Entry<T>> {
  std::size_t operator()(sendtable::Entry<T> it) const { return hash<std::uint64_t>()(it.bits); }
};
