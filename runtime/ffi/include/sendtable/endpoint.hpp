// What servers and clients share. sendtable.h documents each call under the same name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events.hpp"
#include "result.hpp"

namespace sendtable {

/// An entity with its id.
template <class E> struct EntityState {
  Id<E> id;
  E state;
};

template <class E> using Entities = std::vector<EntityState<E>>;

/// A datagram that `poll_transmit` has written.
struct Transmit {
  sendtable_address to{};
  std::size_t len = 0;
};

/// The transfers and statistics of one connection. It does not own its endpoint.
class Connection {
public:
  Connection(sendtable_endpoint *endpoint, PeerId peer)
      : endpoint_(endpoint), peer_(detail::bits(peer)) {}

  [[nodiscard]] sendtable_connection_info info() const {
    sendtable_connection_info info{};
    sendtable_get_connection_info(endpoint_, peer_, &info);
    return info;
  }
  [[nodiscard]] std::optional<sendtable_connection_stats> stats() const {
    return detail::if_present<sendtable_connection_stats>(
        [&](auto *stats) { return sendtable_get_stats(endpoint_, peer_, stats); });
  }
  /// Zero lifts the cap.
  void set_rate_cap(std::uint32_t bytes_per_second) const {
    sendtable_set_rate_cap(endpoint_, peer_, bytes_per_second);
  }

  Result<TransferId> send_transfer(const std::string &name, const Bytes &bytes) const {
    return detail::with_result<TransferId, std::uint64_t>([&](auto *id) {
      return sendtable_send_transfer(endpoint_, peer_, name.c_str(), detail::view(bytes), id);
    });
  }
  Result<TransferId> open_transfer(const std::string &name,
                                   std::optional<std::uint64_t> size = std::nullopt) const {
    return detail::with_result<TransferId, std::uint64_t>([&](auto *id) {
      return sendtable_open_transfer(endpoint_, peer_, name.c_str(),
                                     size.value_or(SENDTABLE_UNKNOWN_SIZE), id);
    });
  }
  /// Returns how many of the bytes it took.
  Result<std::size_t> write_transfer(TransferId id, const std::uint8_t *data,
                                     std::size_t len) const {
    return detail::with_result<std::size_t, std::size_t>([&](auto *taken) {
      return sendtable_write_transfer(endpoint_, peer_, detail::bits(id), {data, len}, taken);
    });
  }
  Result<> finish_transfer(TransferId id) const {
    return Result<>(sendtable_finish_transfer(endpoint_, peer_, detail::bits(id)));
  }
  Result<> accept_transfer(TransferId id) const {
    return Result<>(sendtable_accept_transfer(endpoint_, peer_, detail::bits(id)));
  }
  /// Returns how many bytes it wrote, which is zero if none are waiting or the transfer has ended.
  Result<std::size_t> read_transfer(TransferId id, std::uint8_t *data, std::size_t len) const {
    return detail::with_result<std::size_t, std::size_t>([&](auto *read) {
      return sendtable_read_transfer(endpoint_, peer_, detail::bits(id), {data, len}, read);
    });
  }
  Result<> cancel_transfer(TransferId id, const std::string &reason) const {
    return Result<>(sendtable_cancel_transfer(endpoint_, peer_, detail::bits(id), reason.c_str()));
  }
  [[nodiscard]] std::optional<sendtable_transfer_progress> transfer_progress(TransferId id) const {
    return detail::if_present<sendtable_transfer_progress>([&](auto *progress) {
      return sendtable_get_transfer_progress(endpoint_, peer_, detail::bits(id), progress);
    });
  }

private:
  sendtable_endpoint *endpoint_;
  std::uint64_t peer_;
};

/// Owns a server or a client of protocol `P`. One thread uses it at a time.
template <class P> class Endpoint {
public:
  /// For the C library's own functions.
  [[nodiscard]] sendtable_endpoint *handle() const { return endpoint_.get(); }

  /// Takes what has arrived on the socket.
  Result<> receive(Time now) { return Result<>(sendtable_receive(handle(), now.count())); }
  /// Sends what is due on the socket.
  Result<> flush(Time now) { return Result<>(sendtable_flush(handle(), now.count())); }

  /// Takes a datagram from the game's own socket.
  Result<> handle_datagram(Time now, const sendtable_address &from, const std::uint8_t *data,
                           std::size_t len) {
    return Result<>(sendtable_handle_datagram(handle(), now.count(), &from, {data, len}));
  }
  /// Writes the next datagram for the game's own socket, if there is one.
  std::optional<Transmit>
  poll_transmit(Time now, std::array<std::uint8_t, SENDTABLE_MAX_DATAGRAM_BYTES> &datagram) {
    return detail::if_present<Transmit>([&](auto *sent) {
      return sendtable_poll_transmit(handle(), now.count(), {datagram.data(), datagram.size()},
                                     &sent->to, &sent->len);
    });
  }
  [[nodiscard]] std::optional<Time> next_deadline() const {
    std::uint64_t deadline = 0;
    const bool has_one = sendtable_next_deadline(handle(), &deadline) == SENDTABLE_STATUS_OK;
    return has_one ? std::optional(Time(deadline)) : std::nullopt;
  }

  /// The tick, the level's number, and whether all has been delivered.
  [[nodiscard]] sendtable_endpoint_info info() const {
    sendtable_endpoint_info info{};
    sendtable_get_endpoint_info(handle(), &info);
    return info;
  }
  // Each of these is empty while the endpoint has none.
  [[nodiscard]] std::string local_address() const {
    return property(SENDTABLE_PROPERTY_LOCAL_ADDRESS);
  }
  [[nodiscard]] std::string server_key() const { return property(SENDTABLE_PROPERTY_SERVER_KEY); }
  [[nodiscard]] std::string level_name() const { return property(SENDTABLE_PROPERTY_LEVEL_NAME); }

  /// An entity's newest state.
  template <class E> [[nodiscard]] std::optional<E> get(Id<E> id) const {
    return read(SENDTABLE_READING_NEWEST, {}, id);
  }
  /// The newest state of every `E`. Like each such list, it is empty past the limit of 256 MiB.
  template <class E> [[nodiscard]] Entities<E> entities() const {
    return read_all<E>(SENDTABLE_READING_NEWEST, {});
  }
  [[nodiscard]] std::optional<sendtable_entity_info> entity_info(EntityId id) const {
    return detail::if_present<sendtable_entity_info>(
        [&](auto *info) { return sendtable_get_entity_info(handle(), id.bits, info); });
  }
  /// The id of an entity that exists and is an `E`, and otherwise the one that names nothing.
  template <class E> [[nodiscard]] Id<E> typed(EntityId id) const {
    const auto info = entity_info(id);
    return {info && info->type_id == kind<E>() ? id : EntityId{}};
  }
  /// A state or an input as the other side would get it, with its floats rounded to their steps.
  /// A step that ends with this, on both sides, predicts exactly.
  template <class T> Result<T> as_received(const T &value) const {
    const void *flat = nullptr;
    const detail::Packed packed(value);
    sendtable_status status = SENDTABLE_STATUS_OK;
    if constexpr (std::is_same_v<T, typename P::Input>) {
      status = sendtable_input_as_received(handle(), packed.get(), buffer(), &flat);
    } else {
      status = sendtable_as_received(handle(), kind<T>(), packed.get(), buffer(), &flat);
    }
    return {status, flat != nullptr ? detail::read<T>(flat) : T{}};
  }

  template <class T> [[nodiscard]] std::optional<std::string> text(Entry<T> entry) const {
    const auto found = detail::if_present<sendtable_text>([&](auto *text) {
      return sendtable_entry_text(handle(), table<T>(), entry.bits, buffer(), text);
    });
    return found ? std::optional(detail::copy(*found)) : std::nullopt;
  }
  template <class T> [[nodiscard]] std::optional<detail::Extra<T>> data(Entry<T> entry) const {
    return lent<detail::Extra<T>>([&](auto *data) {
      return sendtable_entry_data(handle(), table<T>(), entry.bits, buffer(), data);
    });
  }
  /// The entry that has this string, or the one that names nothing.
  template <class T> [[nodiscard]] Entry<T> find(std::string_view text) const {
    Entry<T> entry;
    sendtable_find_entry(handle(), table<T>(), detail::view(text), &entry.bits);
    return entry;
  }
  template <class T> [[nodiscard]] std::vector<Entry<T>> entries() const {
    return ids<Entry<T>>(
        [&](auto *list) { return sendtable_entries(handle(), table<T>(), buffer(), list); });
  }

  Result<> start_recording(const std::string &path) {
    return Result<>(sendtable_start_recording(handle(), path.c_str()));
  }
  Result<> write_recording() { return Result<>(sendtable_write_recording(handle())); }
  Result<> stop_recording() { return Result<>(sendtable_stop_recording(handle())); }

protected:
  template <class E> static constexpr std::uint32_t kind() {
    return detail::type_id<P, detail::kEntity, E>();
  }
  template <class T> static constexpr std::uint32_t table() {
    return detail::type_id<P, detail::kTable, T>();
  }

  /// Makes a `Self` with a function that writes its handle.
  template <class Self, class Make> static Result<Self> make(Self self, Make make_handle) {
    sendtable_buffer *buffer = nullptr;
    sendtable_endpoint *endpoint = nullptr;
    sendtable_status status = sendtable_buffer_new(&buffer);
    if (status == SENDTABLE_STATUS_OK) {
      status = make_handle(&endpoint);
    }
    self.buffer_.reset(buffer);
    self.endpoint_.reset(endpoint);
    return {status, std::move(self)};
  }

  [[nodiscard]] sendtable_buffer *buffer() const { return buffer_.get(); }

  [[nodiscard]] std::string property(sendtable_property which, PeerId peer = {}) const {
    sendtable_text text{"", 0};
    sendtable_get_text(handle(), which, detail::bits(peer), buffer(), &text);
    return detail::copy(text);
  }

  template <class T, class Function> static std::optional<T> lent(Function function) {
    const auto flat = detail::if_present<const void *>(function);
    return flat ? std::optional<T>(std::in_place, detail::read<T>(*flat)) : std::nullopt;
  }

  template <class Id, class Function> static std::vector<Id> ids(Function function) {
    const auto list = detail::if_present<sendtable_id_list>(function).value_or(sendtable_id_list{});
    std::vector<Id> all(list.len);
    std::transform(list.ids, list.ids + list.len, all.begin(), [](auto bits) { return Id{bits}; });
    return all;
  }

  template <class E>
  [[nodiscard]] std::optional<E> read(sendtable_reading reading, PeerId peer, Id<E> id) const {
    return lent<E>([&](auto *state) {
      return sendtable_read(handle(), reading, detail::bits(peer), kind<E>(), id.bits, buffer(),
                            state);
    });
  }

  template <class E>
  [[nodiscard]] Entities<E> read_all(sendtable_reading reading, PeerId peer,
                                     Entities<E> all = {}) const {
    sendtable_entity_list list{};
    sendtable_read_all(handle(), reading, detail::bits(peer), kind<E>(), buffer(), &list);
    all.resize(list.len);
    const auto *states = static_cast<const std::uint8_t *>(list.states);
    for (std::size_t index = 0; index != list.len; ++index) {
      all[index].id.bits = list.ids[index];
      detail::Flat<E>::read(states + index * detail::size_of<E>, all[index].state);
    }
    return all;
  }

  template <detail::Role R, class M> Result<> send_as(PeerId peer, const M &message) {
    return Result<>(sendtable_send(handle(), detail::bits(peer), detail::type_id<P, R, M>(),
                                   detail::Packed(message).get()));
  }
  template <detail::Role R, class M>
  Result<Call<M>> call_as(PeerId peer, const M &request, Duration timeout) {
    return detail::with_result<Call<M>, std::uint32_t>([&](auto *call) {
      return sendtable_call(handle(), detail::bits(peer), detail::type_id<P, R, M>(),
                            detail::Packed(request).get(), timeout.count(), call);
    });
  }
  template <detail::Role R, class M>
  Result<> reply_to(PeerId peer, Call<M> call, const detail::Extra<M> &answer) {
    return Result<>(sendtable_reply(handle(), detail::bits(peer), detail::type_id<P, R, M>(),
                                    call.number, detail::Packed(answer).get()));
  }

private:
  struct Free {
    void operator()(sendtable_endpoint *endpoint) const { sendtable_endpoint_free(endpoint); }
    void operator()(sendtable_buffer *buffer) const { sendtable_buffer_free(buffer); }
  };

  std::unique_ptr<sendtable_endpoint, Free> endpoint_;
  std::unique_ptr<sendtable_buffer, Free> buffer_;
};

} // namespace sendtable
