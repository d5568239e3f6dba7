// Between C++ values and the C library's flat ones. Only generated code names what is here.
// Games commit that code, so what it names must keep working in later releases.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "values.hpp"

namespace sendtable::detail {

struct Layout {
  std::size_t size, align;
};

template <std::size_t N> struct Members {
  std::array<std::size_t, N + 1> offsets;
  Layout layout;
};

constexpr std::size_t round_up(std::size_t size, std::size_t align) {
  return (size + align - 1) / align * align;
}

/// Lays members out as a C struct.
template <std::size_t N> constexpr Members<N> members(const std::array<Layout, N> &layouts) {
  Members<N> all{{}, {0, 1}};
  for (std::size_t index = 0; index != N; ++index) {
    all.offsets[index] = round_up(all.layout.size, layouts[index].align);
    all.layout.size = all.offsets[index] + layouts[index].size;
    all.layout.align = std::max(all.layout.align, layouts[index].align);
  }
  all.layout.size = round_up(std::max<std::size_t>(all.layout.size, 1), all.layout.align);
  return all;
}

/// Zeroed blocks that stay where they are.
class Arena {
public:
  std::uint8_t *allocate(std::size_t size) { return blocks_.emplace_back(size).data(); }

private:
  std::vector<Bytes> blocks_;
};

/// Numbers, enums, flags, ids and vectors have the same bytes in both forms.
template <class T> struct Flat {
  static_assert(std::is_trivially_copyable_v<T>);
  struct Probe {
    char first;
    T value;
  };
  static constexpr Layout layout{sizeof(T), sizeof(Probe) - sizeof(T)};

  static void read(const std::uint8_t *at, T &value) {
    std::memcpy(static_cast<void *>(&value), at, sizeof(T));
  }
  static void write(std::uint8_t *at, const T &value, Arena & /*arena*/) {
    std::memcpy(at, &value, sizeof(T));
  }
};

template <class T> T read(const void *at) {
  T value{};
  Flat<T>::read(static_cast<const std::uint8_t *>(at), value);
  return value;
}

template <class T> constexpr std::size_t size_of = Flat<T>::layout.size;

template <class... T> constexpr auto members_of = members<sizeof...(T)>({Flat<T>::layout...});

template <class S, class T> T member_type(T S::*);

/// A struct, by pointers to its fields.
template <auto... Fields> struct FlatRecord {
  static constexpr auto all = members_of<decltype(member_type(Fields))...>;
  static constexpr Layout layout = all.layout;

  template <class S> static void read([[maybe_unused]] const std::uint8_t *at, S &value) {
    each(value, [at](auto &field, std::size_t offset) {
      Flat<std::decay_t<decltype(field)>>::read(at + offset, field);
    });
  }
  template <class S> static void write(std::uint8_t *at, const S &value, Arena &arena) {
    each(value, [at, &arena](const auto &field, std::size_t offset) {
      Flat<std::decay_t<decltype(field)>>::write(at + offset, field, arena);
    });
  }

private:
  // Compilers limit the length of a fold, and not that of a list.
  template <class S, class Visit>
  static void each([[maybe_unused]] S &value, [[maybe_unused]] Visit visit) {
    [[maybe_unused]] std::size_t index = 0;
    (void)std::initializer_list<int>{0, (visit(value.*Fields, all.offsets[index++]), 0)...};
  }
};

struct FlatSlice {
  static constexpr Layout layout{sizeof(sendtable_bytes), alignof(sendtable_bytes)};

  static sendtable_bytes get(const std::uint8_t *at) { return read<sendtable_bytes>(at); }
  static void put(std::uint8_t *at, const void *data, std::size_t len) {
    const sendtable_bytes slice{static_cast<const std::uint8_t *>(data), len};
    std::memcpy(at, &slice, sizeof slice);
  }
};

/// Strings and bytes, which the library reads in place.
template <class Blob> struct FlatBlob : FlatSlice {
  static void read(const std::uint8_t *at, Blob &value) {
    value.assign(get(at).data, get(at).data + get(at).len);
  }
  static void write(std::uint8_t *at, const Blob &value, Arena & /*arena*/) {
    put(at, value.data(), value.size());
  }
};

template <> struct Flat<std::string> : FlatBlob<std::string> {};
template <> struct Flat<Bytes> : FlatBlob<Bytes> {};

template <> struct Flat<Bits> : FlatSlice {
  static void read(const std::uint8_t *at, Bits &value) {
    value.resize(get(at).len);
    for (std::size_t bit = 0; bit != value.size(); ++bit) {
      value[bit] = (get(at).data[bit / 8] >> bit % 8 & 1) != 0;
    }
  }
  static void write(std::uint8_t *at, const Bits &value, Arena &arena) {
    std::uint8_t *bytes = arena.allocate((value.size() + 7) / 8);
    for (std::size_t bit = 0; bit != value.size(); ++bit) {
      bytes[bit / 8] = static_cast<std::uint8_t>(bytes[bit / 8] | (value[bit] ? 1 : 0) << bit % 8);
    }
    put(at, bytes, value.size());
  }
};

/// Lists, sets and maps.
template <class Collection, class Item> struct FlatItems : FlatSlice {
  static void read(const std::uint8_t *at, Collection &value) {
    value.clear();
    for (std::size_t index = 0; index != get(at).len; ++index) {
      value.insert(value.end(), detail::read<Item>(get(at).data + index * size_of<Item>));
    }
  }
  static void write(std::uint8_t *at, const Collection &value, Arena &arena) {
    std::uint8_t *next = arena.allocate(value.size() * size_of<Item>);
    put(at, next, value.size());
    for (const auto &item : value) {
      Flat<Item>::write(next, item, arena);
      next += size_of<Item>;
    }
  }
};

template <class K, class V>
struct Flat<std::pair<K, V>> : FlatRecord<&std::pair<K, V>::first, &std::pair<K, V>::second> {
  // A map's own pair has a constant key, and the flat form must not point into a copy.
  static void write(std::uint8_t *at, const std::pair<const K, V> &value, Arena &arena) {
    Flat<K>::write(at, value.first, arena);
    Flat<V>::write(at + members_of<K, V>.offsets[1], value.second, arena);
  }
};

template <class T> struct Flat<std::vector<T>> : FlatItems<std::vector<T>, T> {};
template <class T> struct Flat<std::set<T>> : FlatItems<std::set<T>, T> {};
template <class K, class V>
struct Flat<std::map<K, V>> : FlatItems<std::map<K, V>, std::pair<K, V>> {};

template <class T, std::size_t N> struct Flat<std::array<T, N>> {
  static constexpr Layout layout{N * size_of<T>, Flat<T>::layout.align};

  static void read(const std::uint8_t *at, std::array<T, N> &value) {
    for (std::size_t index = 0; index != N; ++index) {
      Flat<T>::read(at + index * size_of<T>, value[index]);
    }
  }
  static void write(std::uint8_t *at, const std::array<T, N> &value, Arena &arena) {
    for (std::size_t index = 0; index != N; ++index) {
      Flat<T>::write(at + index * size_of<T>, value[index], arena);
    }
  }
};

template <class T> struct Flat<std::optional<T>> {
  static constexpr Layout layout = members_of<bool, T>.layout;
  static constexpr std::size_t offset = members_of<bool, T>.offsets[1];

  static void read(const std::uint8_t *at, std::optional<T> &value) {
    value.reset();
    if (*at != 0) {
      Flat<T>::read(at + offset, value.emplace());
    }
  }
  static void write(std::uint8_t *at, const std::optional<T> &value, Arena &arena) {
    if (value) {
      *at = 1;
      Flat<T>::write(at + offset, *value, arena);
    }
  }
};

template <class... T> struct Flat<std::variant<T...>> {
  using Variant = std::variant<T...>;
  static constexpr std::size_t align = std::max({Flat<T>::layout.align...});
  static constexpr Members<2> all = members<2>(
      {Flat<std::uint32_t>::layout, Layout{round_up(std::max({size_of<T>...}), align), align}});
  static constexpr Layout layout = all.layout;

  static void read(const std::uint8_t *at, Variant &value) {
    constexpr std::array<void (*)(const std::uint8_t *, Variant &), sizeof...(T)> readers{
        &read_as<T>...};
    readers[detail::read<std::uint32_t>(at)](at + all.offsets[1], value);
  }
  static void write(std::uint8_t *at, const Variant &value, Arena &arena) {
    Flat<std::uint32_t>::write(at, static_cast<std::uint32_t>(value.index()), arena);
    (void)std::initializer_list<int>{(write_if<T>(at + all.offsets[1], value, arena), 0)...};
  }

private:
  template <class One> static void read_as(const std::uint8_t *at, Variant &value) {
    Flat<One>::read(at, value.template emplace<One>());
  }
  template <class One> static void write_if(std::uint8_t *at, const Variant &value, Arena &arena) {
    if (const One *one = std::get_if<One>(&value)) {
      Flat<One>::write(at, *one, arena);
    }
  }
};

/// A value in the flat form. It points into the original, which must outlive it.
class Packed {
public:
  template <class T>
  explicit Packed(const T &value) : start_(arena_.allocate(size_of<T>)), size_(size_of<T>) {
    Flat<T>::write(start_, value, arena_);
  }

  [[nodiscard]] sendtable_value get() const { return {start_, size_}; }

private:
  Arena arena_;
  std::uint8_t *start_;
  std::size_t size_;
};

template <std::size_t N, class T> std::array<T, N> filled(const T &item) {
  std::array<T, N> items{};
  items.fill(item);
  return items;
}

inline sendtable_bytes view(const Bytes &bytes) { return {bytes.data(), bytes.size()}; }
inline sendtable_text view(std::string_view text) { return {text.data(), text.size()}; }
inline std::string copy(sendtable_text text) { return {text.data, text.len}; }

template <class Id> constexpr std::uint64_t bits(Id id) { return static_cast<std::uint64_t>(id); }

/// What a declared type is to its protocol.
enum Role : unsigned {
  kFromClient = 1,
  kFromServer = 2,
  kClientRequest = 4,
  kServerRequest = 8,
  kEntity = 16,
  kInput = 32,
  kTable = 64,
};

/// `Extra` is a request's answer, a table's data, or the enum of an entity's fields.
template <class P, unsigned Roles, std::uint32_t TypeId, class E = void> struct Declared {
  using Protocol = P;
  using Extra = E;
  static constexpr unsigned roles = Roles;
  static constexpr std::uint32_t type_id = TypeId;
};

template <class T> struct Info : Declared<void, 0, 0> {};

template <class T> using Extra = typename Info<T>::Extra;

template <class P, Role R, class T> constexpr std::uint32_t type_id() {
  static_assert(
      std::is_same_v<P, typename Info<T>::Protocol> && (Info<T>::roles & R) != 0,
      "the schema does not declare this type for this call: check its `from` and `reply`");
  return Info<T>::type_id;
}

} // namespace sendtable::detail
