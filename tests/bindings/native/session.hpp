// One player's time on two servers, in virtual time. csharp/Session.cs does the same.
// scenario.cpp includes this, so that the library's templates are compiled only once.
#pragma once

#include "check.h"
#include "conformance.hpp"

namespace session {

using namespace Conformance;
using sendtable::PeerId;

inline Server seated_server() {
  sendtable::ServerConfig config{};
  config.asks_admission = true;
  config.hold_seats_ns = sendtable::Duration(std::chrono::minutes(1)).count();
  return *Server::create(config);
}

inline Client easing_client() {
  sendtable::ClientConfig config{};
  config.correction_easing_ns = sendtable::Duration(std::chrono::milliseconds(500)).count();
  return *Client::create(config);
}

inline sendtable_address address(std::uint16_t port) {
  return {SENDTABLE_ADDRESS_KIND_IPV4, 0, {127, 0, 0, 1}, port};
}

/// It moves by no whole number of the field's steps.
inline auto step_on(const sendtable::Endpoint<Protocol> &endpoint) {
  return [&endpoint](Unit &unit, const Move &input) {
    unit.at.x += 0.3F * static_cast<float>(input.dx);
    unit = *endpoint.as_received(unit);
  };
}

struct Session : sendtable::ServerHooks<Protocol>, sendtable::ClientHooks<Protocol> {
  Server first = seated_server(), second = seated_server();
  Client client = easing_client();
  sendtable::Time now{};
  PeerId player{};
  sendtable::Id<Unit> unit;
  sendtable::EntityId shot;
  std::uint64_t shot_input = 0;
  std::map<std::uint32_t, sendtable::EntityId> resolved;
  sendtable::Bytes credential;
  std::string redirected_to;
  std::optional<sendtable::TransferId> download;
  int syncs = 0, downloads = 0;

  void deliver(Server & /*server*/, PeerId /*peer*/, const sendtable_event & /*event*/) override {}
  void deliver(Client & /*client*/, const sendtable_event & /*event*/) override {}
  void join_requested(Server &server, const sendtable::JoinRequest &request) override {
    CHECK(request.id != sendtable::RequestId{});
    credential = request.credential;
    player = *server.accept_as(request.id, request.resumes);
  }
  void synced(Client & /*client*/) override { ++syncs; }
  void redirected(Client & /*client*/, const std::string &to) override { redirected_to = to; }
  void spawn_resolved(Client & /*client*/, sendtable::SpawnGuess guess,
                      sendtable::EntityId entity) override {
    CHECK(guess.input == shot_input && resolved.emplace(guess.index, entity).second);
  }
  using ServerHooks::transfer_event;
  void transfer_event(Client & /*client*/, const sendtable::TransferEvent &event) override {
    const bool is_offer = event.change == sendtable::TransferChange::Offered;
    download = is_offer ? std::optional(event.id) : std::nullopt;
    downloads += event.change == sendtable::TransferChange::Completed ? 1 : 0;
    CHECK(!is_offer || (!event.size && client.connection().accept_transfer(event.id)));
  }

  void tick() {
    now += sendtable::Duration(16666667);
    std::array<std::uint8_t, SENDTABLE_MAX_DATAGRAM_BYTES> bytes{};
    while (const auto sent = client.poll_transmit(now, bytes)) {
      Server &server = sent->to.port == 1 ? first : second;
      CHECK(server.handle_datagram(now, address(7), bytes.data(), sent->len));
    }
    for (Server *server : {&first, &second}) {
      while (const auto sent = server->poll_transmit(now, bytes)) {
        CHECK(client.handle_datagram(now, address(server == &first ? 1 : 2), bytes.data(),
                                     sent->len));
      }
      ServerHooks::dispatch(*server);
    }
    while (const auto next = first.poll_input<Move>(player)) {
      Unit state = first.get(unit).value_or(Unit{});
      step_on(first)(state, next->input);
      CHECK(first.set(unit, state));
      if (next->number == shot_input) {
        shot = *first.spawn_for(player, next->number, Beacon{});
      }
    }
    first.end_tick(now);
    second.end_tick(now);
    client.begin_frame(now);
    ClientHooks::dispatch(client);
  }

  void until(const std::function<bool()> &holds) {
    for (int ticks = 0; !holds(); ++ticks) {
      CHECK(ticks < 600);
      tick();
    }
  }

  void join() {
    CHECK(client.connect_to(address(1)));
    until([&] { return syncs == 1; });
    unit = *first.spawn(Unit{0, "scout", {}, 0, 0});
    CHECK(first.set_owner(unit, player) && first.create_view(player, sendtable::Vec3{}, 50));
    until([&] { return client.owns(unit); });
  }

  void predict() {
    std::map<std::uint64_t, float> predicted;
    int compared = 0;
    for (int ticks = 0; ticks < 40; ++ticks) {
      const std::uint64_t number = *client.send_input(*client.as_received(Move{1}));
      predicted[number] = client.predict(unit, step_on(client)).value_or(Unit{}).at.x;
      tick();
      if (const auto known = client.prediction(unit); known && known->confirmed > 0) {
        CHECK(predicted[known->confirmed] == known->state.at.x);
        ++compared;
      }
    }
    CHECK(compared > 30);

    shot_input = *client.send_input(Move{});
    const auto right = client.predict_spawn(shot_input), wrong = client.predict_spawn(shot_input);
    until([&] { return resolved.size() == 2; });
    CHECK(shot && resolved[right.index] == shot && !resolved[wrong.index]);
  }

  void ease() {
    float last = 10;
    for (int ticks = 0; ticks < 60; ++ticks) {
      CHECK(ticks != 5 || first.set(unit, Unit{0, "", {40, 0, 0}, 0, 0}));
      tick();
      CHECK(client.send_input(Move{}));
      const float drawn = client.predict_blended(unit, step_on(client)).value_or(Unit{}).at.x;
      CHECK(drawn >= last && drawn < last + 3);
      last = drawn;
    }
    CHECK(last == 40);
  }

  void stream(const sendtable::Bytes &map) {
    const sendtable::Connection sender = first.connection(player);
    const sendtable::TransferId id = *sender.open_transfer("map");
    CHECK(id != sendtable::TransferId{} && !sender.transfer_progress({}));
    sendtable::Bytes received, bytes(700);
    std::size_t sent = 0;
    until([&] {
      if (sent < map.size()) {
        sent += *sender.write_transfer(id, map.data() + sent, map.size() - sent);
        CHECK(sent < map.size() || sender.finish_transfer(id));
      }
      for (std::size_t len = 1; download && len > 0;) {
        len = *client.connection().read_transfer(*download, bytes.data(), bytes.size());
        received.insert(received.end(), bytes.data(), bytes.data() + len);
      }
      return downloads == 1;
    });
    CHECK(received == map);
  }

  void resume() {
    const PeerId earlier = player;
    CHECK(client.disconnect("back soon"));
    until([&] { return first.connection(earlier).info().is_seat_held; });
    CHECK(client.connect_to(address(1), client.resume_token()));
    until([&] { return syncs == 2; });
    CHECK(player != earlier && PeerId{first.connection(player).info().resumed_peer} == earlier);
    CHECK(client.owns(unit));
  }

  void redirect() {
    CHECK(first.redirect(player, "127.0.0.1:2", second.server_key(), {42}));
    until([&] { return syncs == 3; });
    CHECK(redirected_to == "127.0.0.1:2" && client.server_key() == second.server_key());
    CHECK(credential == sendtable::Bytes{42} && !client.get(unit));
  }
};

inline int round_trips_to_join(bool is_early) {
  Server server = *Server::create();
  const std::string key = server.server_key();
  sendtable::ClientConfig config{};
  config.server_key = key.c_str();
  config.early_join = is_early;
  Client client = *Client::create(config);
  CHECK(client.connect_to(address(1)));
  std::array<std::uint8_t, SENDTABLE_MAX_DATAGRAM_BYTES> bytes{};
  const sendtable::Time now{};
  int round_trips = 0;
  for (; !client.is_connected() && round_trips < 5; ++round_trips) {
    while (const auto sent = client.poll_transmit(now, bytes)) {
      CHECK(server.handle_datagram(now, address(7), bytes.data(), sent->len));
    }
    while (const auto sent = server.poll_transmit(now, bytes)) {
      CHECK(client.handle_datagram(now, address(1), bytes.data(), sent->len));
    }
  }
  return round_trips;
}

inline void run(const sendtable::Bytes &map) {
  CHECK(round_trips_to_join(false) == 2 && round_trips_to_join(true) == 1);
  Session session;
  session.join();
  session.predict();
  session.ease();
  session.stream(map);
  session.resume();
  session.redirect();
  puts("passed");
}

} // namespace session
