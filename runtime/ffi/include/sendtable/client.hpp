// The client. sendtable.h documents each call under the same name.
#pragma once

#include "endpoint.hpp"

namespace sendtable {

/// Zero asks for the default of each setting.
using ClientConfig = sendtable_client_config;
using Frame = sendtable_frame;

/// An entity's newest state, with the inputs that the server had not taken by then.
template <class E, class I> struct Prediction {
  E state;
  std::uint64_t confirmed = 0;
  std::vector<I> inputs;
};

template <class P> class Client : public Endpoint<P> {
  using Base = Endpoint<P>;

public:
  using Base::handle;

  static Result<Client> create(const ClientConfig &config = {}) {
    return Base::make(Client(), [&](auto *client) {
      return sendtable_client_new(P::embedded(), &config, client);
    });
  }

  /// Starts connecting over UDP. The outcome reaches a handler's `connected` or `disconnected`.
  Result<> connect(const std::string &address, const Bytes &token = {}) {
    return Result<>(sendtable_client_connect(handle(), address.c_str(), detail::view(token)));
  }
  /// The same, over the game's own socket.
  Result<> connect_to(const sendtable_address &address, const Bytes &token = {}) {
    return Result<>(sendtable_client_connect_to(handle(), &address, detail::view(token)));
  }
  /// What to pass to `connect` to resume this session. It is empty if there is none.
  [[nodiscard]] Bytes resume_token() const {
    sendtable_bytes token{};
    sendtable_client_resume_token(handle(), this->buffer(), &token);
    return {token.data, token.data + token.len};
  }
  Result<> disconnect(const std::string &reason) {
    return Result<>(sendtable_disconnect(handle(), 0, reason.c_str()));
  }
  /// The transfers and statistics of the connection to the server.
  [[nodiscard]] Connection connection() const { return {handle(), PeerId{}}; }
  [[nodiscard]] bool is_connected() const {
    return connection().info().state == SENDTABLE_CONNECTION_STATE_CONNECTED;
  }
  [[nodiscard]] std::string server_address() const {
    return this->property(SENDTABLE_PROPERTY_PEER_ADDRESS);
  }
  void ready() { sendtable_client_ready(handle()); }

  template <class M> Result<> send(const M &message) {
    return this->template send_as<detail::kFromClient>({}, message);
  }
  template <class M> Result<Call<M>> call(const M &request, Duration timeout) {
    return this->template call_as<detail::kClientRequest>({}, request, timeout);
  }
  template <class M> Result<> reply(Call<M> call, const detail::Extra<M> &answer) {
    return this->template reply_to<detail::kServerRequest>({}, call, answer);
  }

  /// Moves the display time on. Call it once a frame, after `receive`.
  Frame begin_frame(Time now) {
    Frame frame{};
    sendtable_client_begin_frame(handle(), now.count(), &frame);
    return frame;
  }
  template <class E> [[nodiscard]] std::optional<E> interpolated(Id<E> id) const {
    return this->read(SENDTABLE_READING_INTERPOLATED, {}, id);
  }
  /// Every `E` as it is displayed. Moving the last frame's vector in reuses its memory.
  template <class E> [[nodiscard]] Entities<E> interpolated_all(Entities<E> reused = {}) const {
    return this->read_all(SENDTABLE_READING_INTERPOLATED, {}, std::move(reused));
  }
  template <class E> [[nodiscard]] Entities<E> owned() const {
    return this->template read_all<E>(SENDTABLE_READING_OWNED, {});
  }
  [[nodiscard]] bool owns(EntityId id) const {
    const auto info = this->entity_info(id);
    return info && info->is_owned;
  }

  /// Returns the input's number.
  template <class I> Result<std::uint64_t> send_input(const I &input) {
    (void)detail::type_id<P, detail::kInput, I>();
    return detail::with_result<std::uint64_t, std::uint64_t>([&](auto *number) {
      return sendtable_client_send_input(handle(), detail::Packed(input).get(), number);
    });
  }
  template <class E> [[nodiscard]] auto prediction(Id<E> id) const {
    using Input = typename P::Input;
    std::optional<Prediction<E, Input>> found;
    sendtable_prediction flat{};
    if (sendtable_client_prediction(handle(), Base::template kind<E>(), id.bits, this->buffer(),
                                    &flat) == SENDTABLE_STATUS_OK) {
      found = {detail::read<E>(flat.state), flat.confirmed, {}};
      const auto *inputs = static_cast<const std::uint8_t *>(flat.inputs);
      for (std::size_t index = 0; index != flat.len; ++index) {
        found->inputs.push_back(detail::read<Input>(inputs + index * detail::size_of<Input>));
      }
    }
    return found;
  }
  /// Replays the unconfirmed inputs through `step(state, input)`. The result moves once a tick.
  template <class E, class Step> [[nodiscard]] std::optional<E> predict(Id<E> id, Step step) const {
    auto found = prediction(id);
    if (!found) {
      return std::nullopt;
    }
    for (const auto &input : found->inputs) {
      step(found->state, input);
    }
    return std::move(found->state);
  }
  /// The same for drawing: it moves in every frame, and eases corrections out. Call it in every
  /// frame, after sending the inputs. `step` may be called for one input several times.
  template <class E, class Step>
  [[nodiscard]] std::optional<E> predict_blended(Id<E> id, Step step) const {
    sendtable_step next{};
    const auto ask = [&](sendtable_value stepped) {
      return sendtable_client_predict_blended(handle(), Base::template kind<E>(), id.bits, stepped,
                                              this->buffer(), &next) == SENDTABLE_STATUS_OK;
    };
    for (bool has_next = ask({}); has_next;) {
      E state = detail::read<E>(next.state);
      if (next.input == nullptr) {
        return state;
      }
      const auto input = detail::read<typename P::Input>(next.input);
      step(state, input);
      has_next = ask(detail::Packed(state).get());
    }
    return std::nullopt;
  }
  SpawnGuess predict_spawn(std::uint64_t input) {
    SpawnGuess guess{input, 0};
    sendtable_client_predict_spawn(handle(), input, &guess.index);
    return guess;
  }

  /// A client that plays a demo, and has `advance` in place of `receive` and `flush`.
  static Result<Client> open_demo(const std::string &path, const ClientConfig &config = {}) {
    return Base::make(Client(), [&](auto *demo) {
      return sendtable_demo_open(P::embedded(), &config, path.c_str(), demo);
    });
  }
  Result<> advance(Duration elapsed) {
    return Result<>(sendtable_demo_advance(handle(), elapsed.count()));
  }
  Result<> seek(Tick tick) { return Result<>(sendtable_demo_seek(handle(), tick)); }
  Result<> view_as(GroupId group) {
    return Result<>(sendtable_demo_view_as(handle(), detail::bits(group)));
  }
  [[nodiscard]] std::optional<sendtable_demo_info> demo_info() const {
    return detail::if_present<sendtable_demo_info>(
        [&](auto *info) { return sendtable_demo_get_info(handle(), info); });
  }

private:
  Client() = default;
};

/// The part of a generated `ClientHandler` that every protocol has.
template <class P> class ClientHooks {
public:
  virtual ~ClientHooks() = default;

  virtual void connected(Client<P> & /*client*/) {}
  /// The session has ended, or could not be made.
  virtual void disconnected(Client<P> & /*client*/, const Disconnect & /*why*/) {}
  virtual void level_started(Client<P> & /*client*/, const Level & /*level*/) {}
  virtual void redirected(Client<P> & /*client*/, const std::string & /*address*/) {}
  virtual void synced(Client<P> & /*client*/) {}
  virtual void entity_event(Client<P> & /*client*/, const EntityEvent & /*event*/) {}
  /// `entity` names nothing if none is coming.
  virtual void spawn_resolved(Client<P> & /*client*/, SpawnGuess /*guess*/, EntityId /*entity*/) {}
  virtual void table_event(Client<P> & /*client*/, TableEvent /*event*/) {}
  virtual void transfer_event(Client<P> & /*client*/, const TransferEvent & /*event*/) {}
  /// An event that has no method of its own.
  virtual void other_event(Client<P> & /*client*/, const sendtable_event & /*event*/) {}

  /// Polls every event that the client has, and calls its method.
  void dispatch(Client<P> &client) {
    sendtable_event event;
    while (sendtable_poll_event(client.handle(), &event) == SENDTABLE_STATUS_OK) {
      handle(client, event);
    }
  }

private:
  virtual void deliver(Client<P> &client, const sendtable_event &event) = 0;

  void handle(Client<P> &client, const sendtable_event &event) {
    switch (event.kind) {
    case SENDTABLE_EVENT_KIND_MESSAGE:
    case SENDTABLE_EVENT_KIND_REQUEST:
    case SENDTABLE_EVENT_KIND_REPLY:
      return deliver(client, event);
    case SENDTABLE_EVENT_KIND_ENTITY_SPAWNED:
    case SENDTABLE_EVENT_KIND_ENTITY_CHANGED:
    case SENDTABLE_EVENT_KIND_OWNERSHIP_GAINED:
    case SENDTABLE_EVENT_KIND_OWNERSHIP_LOST:
    case SENDTABLE_EVENT_KIND_ENTITY_HIDDEN:
    case SENDTABLE_EVENT_KIND_ENTITY_DESPAWNED:
      return entity_event(client, EntityEvent(event));
    case SENDTABLE_EVENT_KIND_CONNECTED:
      return connected(client);
    case SENDTABLE_EVENT_KIND_DISCONNECTED:
      return disconnected(client, detail::disconnect(event));
    case SENDTABLE_EVENT_KIND_REDIRECTED:
      return redirected(client, detail::copy(event.text));
    case SENDTABLE_EVENT_KIND_SYNCED:
      return synced(client);
    case SENDTABLE_EVENT_KIND_LEVEL:
      return level_started(client, {event.level, detail::copy(event.text)});
    case SENDTABLE_EVENT_KIND_SPAWN_RESOLVED:
      return spawn_resolved(client, {event.input, event.guess}, {event.entity});
    case SENDTABLE_EVENT_KIND_TABLE:
      return table_event(client, TableEvent(event));
    case SENDTABLE_EVENT_KIND_TRANSFER_OFFERED:
    case SENDTABLE_EVENT_KIND_TRANSFER_ACCEPTED:
    case SENDTABLE_EVENT_KIND_TRANSFER_COMPLETED:
    case SENDTABLE_EVENT_KIND_TRANSFER_CANCELLED:
      return transfer_event(client, detail::transfer(event));
    default:
      return other_event(client, event);
    }
  }
};

} // namespace sendtable
