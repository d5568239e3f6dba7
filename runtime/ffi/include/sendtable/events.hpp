// What handlers are given.
#pragma once

#include <optional>
#include <string>

#include "flat.hpp"

namespace sendtable {

/// A request as its handler gets it.
template <class M> struct Request {
  /// What to pass to `reply`, now or later.
  Call<M> call;
  M message;
};

/// The end of a call. Each has exactly one.
template <class M> struct Reply {
  Call<M> call;
  sendtable_call_result result = SENDTABLE_CALL_RESULT_ANSWERED;
  /// Absent after a timeout or a lost session.
  std::optional<detail::Extra<M>> answer;
};

/// Why a session has ended.
struct Disconnect {
  sendtable_disconnect_reason reason = SENDTABLE_DISCONNECT_REASON_OTHER;
  /// A sentence that says so.
  std::string description;
  /// What the other side's game said, if it closed or refused the session.
  std::string words;
};

/// A client that waits to be accepted or refused.
struct JoinRequest {
  RequestId id{};
  std::string address;
  std::uint32_t version = 0;
  Bytes credential;
  /// The peer that it was, if it has resumed that session.
  PeerId resumes{};
};

struct Level {
  std::uint64_t number = 0;
  std::string name;
};

/// What `predict_spawn` returns, and its event repeats.
struct SpawnGuess {
  std::uint64_t input = 0;
  std::uint32_t index = 0;

  friend bool operator==(SpawnGuess a, SpawnGuess b) {
    return a.input == b.input && a.index == b.index;
  }
  friend bool operator!=(SpawnGuess a, SpawnGuess b) { return !(a == b); }
};

enum class TransferChange { Offered, Accepted, Completed, Cancelled };

struct TransferEvent {
  TransferChange change = TransferChange::Offered;
  TransferId id{};
  /// The name of an offer, or the reason for a cancel.
  std::string text;
  /// The size of an offer, if it has one.
  std::optional<std::uint64_t> size;
};

/// An entry is new, or has new data.
class TableEvent {
public:
  explicit TableEvent(const sendtable_event &event) : table_(event.type_id), entry_(event.entry) {}

  /// The entry, if it is one of table `T`, and otherwise the one that names nothing.
  template <class T> [[nodiscard]] Entry<T> of() const {
    return {table_ == detail::Info<T>::type_id ? entry_ : 0};
  }

private:
  std::uint32_t table_;
  std::uint64_t entry_;
};

enum class EntityChange { Spawned, Changed, OwnershipGained, OwnershipLost, Hidden, Despawned };

/// Something that has happened to an entity. It is valid only while its handler runs.
class EntityEvent {
public:
  explicit EntityEvent(const sendtable_event &event) : event_(event) {}
  EntityEvent(const EntityEvent &) = delete;
  EntityEvent &operator=(const EntityEvent &) = delete;

  [[nodiscard]] EntityChange change() const {
    return static_cast<EntityChange>(event_.kind - SENDTABLE_EVENT_KIND_ENTITY_SPAWNED);
  }
  [[nodiscard]] EntityId id() const { return {event_.entity}; }
  [[nodiscard]] Tick tick() const { return event_.tick; }
  [[nodiscard]] bool is_teleport() const { return event_.is_teleport; }

  /// Its id if it is an `E`, and otherwise the one that names nothing.
  template <class E> [[nodiscard]] Id<E> of() const {
    return {event_.type_id == detail::Info<E>::type_id ? id() : EntityId{}};
  }

  /// The first state of an `E` that was spawned, or the last of one that was hidden or despawned.
  template <class E> [[nodiscard]] std::optional<E> state() const {
    if (!of<E>() || change() == EntityChange::Changed || event_.value.data == nullptr) {
      return std::nullopt;
    }
    return detail::read<E>(event_.value.data);
  }

  /// Whether it is an `E`, and this field has changed.
  template <class E> [[nodiscard]] bool has_changed(detail::Extra<E> field) const {
    const auto bit = static_cast<std::size_t>(field);
    return of<E>() && change() == EntityChange::Changed && bit / 8 < event_.value.size &&
           (static_cast<const std::uint8_t *>(event_.value.data)[bit / 8] >> bit % 8 & 1) != 0;
  }

private:
  const sendtable_event &event_;
};

namespace detail {

/// Tells apart what a handler has methods for: a request and its reply share a type id.
constexpr std::uint32_t method_of(const sendtable_event &event) {
  return 2 * event.type_id + (event.kind == SENDTABLE_EVENT_KIND_REPLY ? 1 : 0);
}

template <class M> M message(const sendtable_event &event) { return read<M>(event.value.data); }

template <class M> Request<M> request(const sendtable_event &event) {
  return {{event.call}, message<M>(event)};
}

template <class M> Reply<M> reply(const sendtable_event &event) {
  Reply<M> ended{{event.call}, event.call_result, std::nullopt};
  if (event.call_result == SENDTABLE_CALL_RESULT_ANSWERED) {
    ended.answer.emplace(message<Extra<M>>(event));
  }
  return ended;
}

template <class Blob> Blob value_bytes(const sendtable_event &event) {
  const auto *start = static_cast<const std::uint8_t *>(event.value.data);
  return Blob(start, start + event.value.size);
}

inline Disconnect disconnect(const sendtable_event &event) {
  return {event.reason, copy(event.text), value_bytes<std::string>(event)};
}

inline TransferEvent transfer(const sendtable_event &event) {
  const auto change =
      static_cast<TransferChange>(event.kind - SENDTABLE_EVENT_KIND_TRANSFER_OFFERED);
  const bool has_size = change == TransferChange::Offered && event.size != SENDTABLE_UNKNOWN_SIZE;
  return {change, TransferId{event.transfer}, copy(event.text),
          has_size ? std::optional(event.size) : std::nullopt};
}

} // namespace detail
} // namespace sendtable
