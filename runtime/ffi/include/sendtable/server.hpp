// The server. sendtable.h documents each call under the same name.
#pragma once

#include "endpoint.hpp"

namespace sendtable {

/// Zero asks for the default of each setting.
using ServerConfig = sendtable_server_config;

template <class I> struct PeerInput {
  I input;
  std::uint64_t number = 0;
  /// How many inputs before it never arrived.
  std::uint64_t missed = 0;
  double display_time = 0;
};

/// Who a view or a visibility is for: a peer or a group.
struct Viewer {
  Viewer(PeerId id) : peer(detail::bits(id)) {}
  Viewer(GroupId id) : group(detail::bits(id)) {}

  std::uint64_t peer = 0, group = 0;
};

/// Where a view is: at an entity or at a point.
struct ViewOrigin {
  template <class E> ViewOrigin(Id<E> id) : entity(id) {}
  ViewOrigin(EntityId id) : entity(id) {}
  ViewOrigin(Vec3 at) : point(at) {}

  EntityId entity;
  Vec3 point;
};

template <class P> class Server : public Endpoint<P> {
  using Base = Endpoint<P>;

public:
  using Base::handle;

  static Result<Server> create(const ServerConfig &config = {}) {
    return Base::make(Server(), [&](auto *server) {
      return sendtable_server_new(P::embedded(), &config, server);
    });
  }

  Result<> listen(const std::string &address) {
    return Result<>(sendtable_server_listen(handle(), address.c_str()));
  }
  void end_tick(Time now) { sendtable_server_end_tick(handle(), now.count()); }
  Result<> change_level(const std::string &name) {
    return Result<>(sendtable_server_change_level(handle(), name.c_str()));
  }

  Result<PeerId> accept(RequestId request) { return accept_as(request, {}); }
  /// The client takes the seat of that peer.
  Result<PeerId> accept_as(RequestId request, PeerId seat) {
    return detail::with_result<PeerId, std::uint64_t>([&](auto *peer) {
      return sendtable_server_accept(handle(), detail::bits(request), detail::bits(seat), peer);
    });
  }
  Result<> refuse(RequestId request, const std::string &reason) {
    return Result<>(sendtable_server_refuse(handle(), detail::bits(request), reason.c_str()));
  }
  void release_seat(PeerId peer) { sendtable_server_release_seat(handle(), detail::bits(peer)); }
  Result<> disconnect(PeerId peer, const std::string &reason) {
    return Result<>(sendtable_disconnect(handle(), detail::bits(peer), reason.c_str()));
  }
  Result<> disconnect_all(const std::string &reason) {
    return Result<>(sendtable_server_disconnect_all(handle(), reason.c_str()));
  }
  Result<> redirect(PeerId peer, const std::string &address, const std::string &key = {},
                    const Bytes &credential = {}) {
    return Result<>(sendtable_server_redirect(handle(), detail::bits(peer), address.c_str(),
                                              key.c_str(), detail::view(credential)));
  }
  [[nodiscard]] std::vector<PeerId> peers() const {
    return Base::template ids<PeerId>(
        [&](auto *list) { return sendtable_server_peers(handle(), this->buffer(), list); });
  }
  [[nodiscard]] std::string peer_address(PeerId peer) const {
    return this->property(SENDTABLE_PROPERTY_PEER_ADDRESS, peer);
  }
  /// A peer's transfers and statistics.
  [[nodiscard]] Connection connection(PeerId peer) const { return {handle(), peer}; }

  template <class M> Result<> send(PeerId peer, const M &message) {
    return this->template send_as<detail::kFromServer>(peer, message);
  }
  template <class M> Result<> broadcast(const M &message) { return broadcast_except({}, message); }
  template <class M> Result<> broadcast_except(PeerId except, const M &message) {
    return send_to_many(sendtable_server_broadcast, detail::bits(except), message);
  }
  template <class M> Result<> send_to_group(GroupId group, const M &message) {
    return send_to_many(sendtable_server_send_to_group, detail::bits(group), message);
  }
  template <class M> Result<> send_to_viewers(EntityId id, const M &message) {
    return send_to_many(sendtable_server_send_to_viewers, id.bits, message);
  }
  template <class M> Result<Call<M>> call(PeerId peer, const M &request, Duration timeout) {
    return this->template call_as<detail::kServerRequest>(peer, request, timeout);
  }
  template <class M> Result<> reply(PeerId peer, Call<M> call, const detail::Extra<M> &answer) {
    return this->template reply_to<detail::kClientRequest>(peer, call, answer);
  }

  template <class E> Result<Id<E>> spawn(const E &state) { return spawn_for({}, 0, state); }
  template <class E> Result<Id<E>> spawn_for(PeerId peer, std::uint64_t input, const E &state) {
    Id<E> id;
    const sendtable_status status =
        sendtable_server_spawn(handle(), detail::bits(peer), input, Base::template kind<E>(),
                               detail::Packed(state).get(), &id.bits);
    return {status, id};
  }
  template <class E> Result<> set(Id<E> id, const E &state) {
    return Result<>(sendtable_server_set(handle(), id.bits, Base::template kind<E>(),
                                         detail::Packed(state).get()));
  }
  Result<> despawn(EntityId id) { return Result<>(sendtable_server_despawn(handle(), id.bits)); }
  Result<> attach(EntityId child, EntityId parent) {
    return Result<>(sendtable_server_attach(handle(), child.bits, parent.bits));
  }
  Result<> detach(EntityId child) { return attach(child, {}); }
  Result<> teleport(EntityId id) { return Result<>(sendtable_server_teleport(handle(), id.bits)); }
  Result<> set_owner(EntityId id, PeerId owner) {
    return Result<>(sendtable_server_set_owner(handle(), id.bits, detail::bits(owner)));
  }
  Result<> set_update_interval(EntityId id, std::uint32_t ticks) {
    return Result<>(sendtable_server_set_update_interval(handle(), id.bits, ticks));
  }
  Result<> set_glide(EntityId id, std::uint32_t ticks) {
    return Result<>(sendtable_server_set_glide(handle(), id.bits, ticks));
  }
  Result<> set_priority(EntityId id, float priority) { return set_priority_for(id, {}, priority); }
  Result<> set_priority_for(EntityId id, PeerId peer, float factor) {
    return Result<>(sendtable_server_set_priority(handle(), id.bits, detail::bits(peer), factor));
  }
  void set_snapshot_interval(PeerId peer, std::uint32_t ticks) {
    sendtable_server_set_snapshot_interval(handle(), detail::bits(peer), ticks);
  }
  template <class E> [[nodiscard]] Entities<E> owned(PeerId peer) const {
    return this->template read_all<E>(SENDTABLE_READING_OWNED, peer);
  }

  template <class I> std::optional<PeerInput<I>> poll_input(PeerId peer) {
    (void)detail::type_id<P, detail::kInput, I>();
    const auto next = detail::if_present<sendtable_peer_input>([&](auto *input) {
      return sendtable_server_poll_input(handle(), detail::bits(peer), this->buffer(), input);
    });
    if (!next) {
      return std::nullopt;
    }
    return PeerInput<I>{detail::read<I>(next->input), next->number, next->missed,
                        next->display_time};
  }
  /// An entity as a peer was displaying it when it made the input last polled.
  template <class E> [[nodiscard]] std::optional<E> rewind(PeerId peer, Id<E> id) const {
    return this->read(SENDTABLE_READING_REWOUND, peer, id);
  }
  template <class E> [[nodiscard]] Entities<E> rewind_all(PeerId peer) const {
    return this->template read_all<E>(SENDTABLE_READING_REWOUND, peer);
  }

  template <class T> Result<Entry<T>> intern(std::string_view text) {
    return intern_flat<T>(text, {});
  }
  template <class T>
  Result<Entry<T>> intern_with(std::string_view text, const detail::Extra<T> &data) {
    return intern_flat<T>(text, detail::Packed(data).get());
  }
  template <class T> Result<> set_data(Entry<T> entry, const detail::Extra<T> &data) {
    return Result<>(sendtable_server_set_data(handle(), Base::template table<T>(), entry.bits,
                                              detail::Packed(data).get()));
  }

  GroupId create_group() {
    std::uint64_t group = 0;
    sendtable_server_create_group(handle(), &group);
    return GroupId{group};
  }
  void remove_group(GroupId group) { sendtable_server_remove_group(handle(), detail::bits(group)); }
  Result<> join_group(GroupId group, PeerId peer) {
    return Result<>(sendtable_server_join_group(handle(), detail::bits(group), detail::bits(peer)));
  }
  Result<> leave_group(GroupId group, PeerId peer) {
    return Result<>(
        sendtable_server_leave_group(handle(), detail::bits(group), detail::bits(peer)));
  }
  [[nodiscard]] std::vector<PeerId> group_members(GroupId group) const {
    return Base::template ids<PeerId>([&](auto *list) {
      return sendtable_server_group_members(handle(), detail::bits(group), this->buffer(), list);
    });
  }
  Result<> set_team(EntityId id, GroupId team) {
    return Result<>(sendtable_server_set_team(handle(), id.bits, detail::bits(team)));
  }
  Result<> set_visibility(EntityId id, sendtable_visibility visibility) {
    return Result<>(sendtable_server_set_visibility(handle(), id.bits, visibility));
  }
  /// Without a value, the viewer sees the entity as its visibility says.
  Result<> set_visible(EntityId id, Viewer viewer, std::optional<bool> is_visible) {
    const sendtable_sight sight = !is_visible   ? SENDTABLE_SIGHT_DEFAULT
                                  : *is_visible ? SENDTABLE_SIGHT_SHOWN
                                                : SENDTABLE_SIGHT_HIDDEN;
    return Result<>(
        sendtable_server_set_visible(handle(), id.bits, viewer.peer, viewer.group, sight));
  }
  [[nodiscard]] bool is_visible(EntityId id, PeerId peer) const {
    bool sees = false;
    sendtable_server_is_visible(handle(), id.bits, detail::bits(peer), &sees);
    return sees;
  }
  Result<ViewId> create_view(Viewer viewer, ViewOrigin origin, float radius) {
    const sendtable_view view = view_at(origin, radius);
    return detail::with_result<ViewId, std::uint64_t>([&](auto *id) {
      return sendtable_server_create_view(handle(), viewer.peer, viewer.group, &view, id);
    });
  }
  Result<> set_view(ViewId id, ViewOrigin origin, float radius) {
    const sendtable_view view = view_at(origin, radius);
    return Result<>(sendtable_server_set_view(handle(), detail::bits(id), &view));
  }
  void remove_view(ViewId id) { sendtable_server_remove_view(handle(), detail::bits(id)); }

private:
  Server() = default;

  static sendtable_view view_at(ViewOrigin origin, float radius) {
    return {origin.entity.bits, {origin.point.x, origin.point.y, origin.point.z}, radius, {}};
  }
  template <class Send, class M>
  Result<> send_to_many(Send function, std::uint64_t to, const M &message) {
    return Result<>(function(handle(), to, detail::type_id<P, detail::kFromServer, M>(),
                             detail::Packed(message).get()));
  }
  template <class T> Result<Entry<T>> intern_flat(std::string_view text, sendtable_value data) {
    return detail::with_result<Entry<T>, std::uint64_t>([&](auto *entry) {
      return sendtable_server_intern(handle(), Base::template table<T>(), detail::view(text), data,
                                     entry);
    });
  }
};

/// The part of a generated `ServerHandler` that every protocol has.
template <class P> class ServerHooks {
public:
  virtual ~ServerHooks() = default;

  /// Only with `asks_admission`. The default refuses.
  virtual void join_requested(Server<P> &server, const JoinRequest &request) {
    (void)server.refuse(request.id, "this server admits nobody");
  }
  virtual void peer_connected(Server<P> & /*server*/, PeerId /*peer*/) {}
  /// A client has loaded the level. This is the place to spawn its player.
  virtual void peer_ready(Server<P> & /*server*/, PeerId /*peer*/) {}
  virtual void peer_synced(Server<P> & /*server*/, PeerId /*peer*/) {}
  virtual void peer_moved(Server<P> & /*server*/, PeerId /*peer*/,
                          const std::string & /*address*/) {}
  virtual void peer_disconnected(Server<P> & /*server*/, PeerId /*peer*/,
                                 const Disconnect & /*why*/) {}
  virtual void seat_expired(Server<P> & /*server*/, PeerId /*peer*/) {}
  virtual void transfer_event(Server<P> & /*server*/, PeerId /*peer*/,
                              const TransferEvent & /*event*/) {}
  /// An event that has no method of its own.
  virtual void other_event(Server<P> & /*server*/, const sendtable_event & /*event*/) {}

  /// Polls every event that the server has, and calls its method.
  void dispatch(Server<P> &server) {
    sendtable_event event;
    while (sendtable_poll_event(server.handle(), &event) == SENDTABLE_STATUS_OK) {
      handle(server, PeerId{event.peer}, event);
    }
  }

private:
  virtual void deliver(Server<P> &server, PeerId peer, const sendtable_event &event) = 0;

  void handle(Server<P> &server, PeerId peer, const sendtable_event &event) {
    switch (event.kind) {
    case SENDTABLE_EVENT_KIND_MESSAGE:
    case SENDTABLE_EVENT_KIND_REQUEST:
    case SENDTABLE_EVENT_KIND_REPLY:
      return deliver(server, peer, event);
    case SENDTABLE_EVENT_KIND_JOIN_REQUESTED:
      return join_requested(server, {RequestId{event.request}, detail::copy(event.text),
                                     event.version, detail::value_bytes<Bytes>(event), peer});
    case SENDTABLE_EVENT_KIND_CONNECTED:
      return peer_connected(server, peer);
    case SENDTABLE_EVENT_KIND_READY:
      return peer_ready(server, peer);
    case SENDTABLE_EVENT_KIND_SYNCED:
      return peer_synced(server, peer);
    case SENDTABLE_EVENT_KIND_MOVED:
      return peer_moved(server, peer, detail::copy(event.text));
    case SENDTABLE_EVENT_KIND_DISCONNECTED:
      return peer_disconnected(server, peer, detail::disconnect(event));
    case SENDTABLE_EVENT_KIND_SEAT_EXPIRED:
      return seat_expired(server, peer);
    case SENDTABLE_EVENT_KIND_TRANSFER_OFFERED:
    case SENDTABLE_EVENT_KIND_TRANSFER_ACCEPTED:
    case SENDTABLE_EVENT_KIND_TRANSFER_COMPLETED:
    case SENDTABLE_EVENT_KIND_TRANSFER_CANCELLED:
      return transfer_event(server, peer, detail::transfer(event));
    default:
      return other_event(server, event);
    }
  }
};

} // namespace sendtable
