// The conformance scenario: `client ADDRESS`, or `server DEMO VERSION`. `session` runs session.hpp.
#include <iostream>
#include <thread>

#include SCHEMA_HPP
#include "check.h"
#ifndef CLIENT_ONLY
#include "session.hpp"
#endif

using namespace Conformance;
using namespace std::chrono_literals;
using sendtable::Entry;
using sendtable::Id;
using sendtable::PeerId;

static_assert(!std::is_copy_constructible_v<Client> && std::is_move_constructible_v<Client>);

static Everything sample(Id<Unit> unit, Entry<Sounds> sound) {
  Everything all;
  all.flag = true;
  all.tiny = 5;
  all.ranged = -299;
  all.negative = -8000000;
  all.large = UINT64_MAX;
  all.huge = {UINT64_MAX - 1, UINT64_MAX};
  all.count = UINT64_C(1) << 40;
  all.delta = -77;
  all.raw = 0.1F;
  all.precise = -7.875;
  all.heading = 1.57079637F;
  all.flat = {1.5F, -2.5F};
  all.place = {0.25F, -8, 8};
  all.turn = {0, 1, 0, 0};
  all.up = {1, 0, 0};
  all.wait = 1500ms;
  all.name = "Zoë 🚀";
  all.path = "a/b";
  all.blob = {0, 255, 7};
  all.mask = {true, false, false, false, false, false, false, false, true};
  all.buttons = Buttons::Jump | Buttons::Duck;
  all.rank = Rank::High;
  all.weapons = {WeaponFists{}, WeaponRocket{500, "red"}, WeaponLaser{0.1}};
  all.corners = {Cell{-1, 2}, Cell{3, -70000}};
  all.rows = {{1, 2}, {}};
  all.present = "here";
  all.nested.emplace();
  all.scores = {{"ada", 3}, {"bob", 4}};
  all.visited = {{1, 1}, {1, 2}};
  all.anyone = unit;
  all.unit = unit;
  all.sound = sound;
  all.when = 99;
  return all;
}

static sendtable::Bytes map() {
  sendtable::Bytes bytes(kMapBytes);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    bytes[at] = static_cast<std::uint8_t>(at % 251);
  }
  return bytes;
}

static void step(Unit &unit, const Move &input) { unit.at.x += static_cast<float>(input.dx); }

struct Player : ClientHandler {
  Id<Unit> unit;
  std::string level;
  std::optional<std::uint16_t> sum;
  std::optional<sendtable::TransferId> transfer;
  sendtable::Bytes received;
  std::uint32_t moves = 0, steps = 0;
  float shown = 0;
  bool has_map = false, is_done = false, has_left = false;

  void on_welcome(Client &client, const Welcome &message) override {
    const Everything &all = message.all;
    CHECK(all == sample(all.unit, all.sound) && sendtable::has(all.buttons, Buttons::Duck));
    CHECK(client.text(all.sound) == "laser" && client.data(all.sound) == 7);
    CHECK(client.find<Sounds>("laser") == all.sound && client.entries<Sounds>().size() == 1);
    const Unit state = client.get(all.unit).value_or(Unit{});
    CHECK(state.health == 75 && state.name == "scout" && state.ammo == 9);
    CHECK(client.owned<Unit>().at(0).id == all.unit && client.typed<Unit>(all.anyone) == all.unit);
    CHECK(client.send(Echo{sample(all.unit, all.sound)}) && client.call(Add{200, 100}, 60s));
    unit = all.unit;
  }
  void on_add(Client &client, const sendtable::Request<Add> &request) override {
    CHECK(client.reply(request.call,
                       static_cast<std::uint16_t>(request.message.a + request.message.b)));
  }
  void on_add_reply(Client & /*client*/, const sendtable::Reply<Add> &reply) override {
    sum = reply.answer;
  }
  void level_started(Client & /*client*/, const sendtable::Level &started) override {
    level = started.name;
  }
  void entity_event(Client &client, const sendtable::EntityEvent &event) override {
    if (event.change() == sendtable::EntityChange::Changed) {
      CHECK(event.has_changed<Unit>(UnitField::At) && !event.has_changed<Unit>(UnitField::Name));
      ++moves;
    } else if (event.change() == sendtable::EntityChange::Despawned && event.of<Unit>()) {
      CHECK(event.state<Unit>().value_or(Unit{}).at.x == kSteps && client.disconnect("passed"));
    }
  }
  void transfer_event(Client &client, const sendtable::TransferEvent &event) override {
    has_map = event.change == sendtable::TransferChange::Completed;
    transfer = has_map ? std::nullopt : std::optional(event.id);
    CHECK(has_map || (event.text == "map" && event.size == kMapBytes &&
                      client.connection().accept_transfer(event.id)));
  }
  void disconnected(Client & /*client*/, const sendtable::Disconnect &why) override {
    CHECK(why.reason == SENDTABLE_DISCONNECT_REASON_LOCAL && is_done);
    has_left = true;
  }

  void walk(Client &client, std::uint32_t ticks) {
    for (; ticks > 0 && steps < kSteps; --ticks, ++steps) {
      CHECK(client.send_input(Move{1}));
    }
    const auto x = [](const std::optional<Unit> &state) { return state ? state->at.x : -9; };
    const float predicted = x(client.predict(unit, step)),
                drawn = x(client.predict_blended(unit, step));
    CHECK(predicted == static_cast<float>(steps) && drawn <= predicted && drawn >= predicted - 1);
    CHECK(x(client.interpolated(unit)) >= shown);
    shown = x(client.interpolated(unit));
    is_done = shown == kSteps && has_map && sum;
    if (is_done) {
      const auto beacons = client.interpolated_all<Beacon>();
      CHECK(beacons.size() == 1 && beacons[0].state.at == sendtable::Vec3{5, 5, 0});
      CHECK(level == "dunes" && sum == 300 && received == map() && moves > 0);
      CHECK(client.connection().stats().value_or(sendtable_connection_stats{}).received_packets >
            0);
      CHECK(client.send(Done{}));
    }
  }
};

static void play(const std::string &address) {
  const sendtable::Bytes credential{'s', 'e', 's', 'a', 'm', 'e'};
  sendtable::ClientConfig config{};
  config.credential = {credential.data(), credential.size()};
  Client client = *Client::create(config);
  const auto refused = client.send(Done{});
  CHECK(refused.error().code == SENDTABLE_STATUS_NOT_CONNECTED &&
        refused.error().message == "not connected");
  CHECK(client.connect(address));
  Player player;
  for (int frames = 0; !player.has_left; ++frames) {
    std::this_thread::sleep_for(10ms);
    const sendtable::Time now = sendtable::now();
    CHECK(frames < 6000 && client.receive(now));
    const sendtable::Frame frame = client.begin_frame(now);
    player.dispatch(client);
    if (player.transfer) {
      std::array<std::uint8_t, 700> bytes{};
      const std::size_t len =
          *client.connection().read_transfer(*player.transfer, bytes.data(), bytes.size());
      player.received.insert(player.received.end(), bytes.data(), bytes.data() + len);
    }
    if (player.unit && !player.is_done) {
      player.walk(client, frame.ticks_due);
    }
    CHECK(client.flush(now));
  }
}

#ifndef CLIENT_ONLY
struct Host : ServerHandler {
  std::uint32_t version = 0, checks = 0;
  Entry<Sounds> sound;
  PeerId player{};
  Id<Unit> unit;
  bool has_ended = false;

  void join_requested(Server &server, const sendtable::JoinRequest &request) override {
    CHECK(std::string(request.credential.begin(), request.credential.end()) == "sesame");
    CHECK(request.version == version && server.accept(request.id));
  }
  void peer_ready(Server &server, PeerId peer) override {
    player = peer;
    unit = *server.spawn(Unit{1, "scout", {}, 75, 9});
    const sendtable::GroupId group = server.create_group();
    CHECK(server.set_owner(unit, peer) && server.join_group(group, peer) &&
          server.create_view(group, unit, 50));
    CHECK(server.spawn(Beacon{{5, 5, 0}}) && server.spawn(Beacon{{400, 0, 0}}));
    CHECK(server.group_members(group) == server.peers() && server.owned<Unit>(peer).size() == 1);
    CHECK(server.send_to_group(group, Welcome{sample(unit, sound)}) &&
          server.call(peer, Add{2, 3}, 60s));
    CHECK(server.connection(peer).send_transfer("map", map()));
  }
  void on_echo(Server & /*server*/, PeerId /*peer*/, const Echo &message) override {
    CHECK(message.all == sample(unit, sound));
    ++checks;
  }
  void on_add(Server &server, PeerId peer, const sendtable::Request<Add> &request) override {
    CHECK(server.reply(peer, request.call,
                       static_cast<std::uint16_t>(request.message.a + request.message.b)));
  }
  void on_add_reply(Server & /*server*/, PeerId /*peer*/,
                    const sendtable::Reply<Add> &reply) override {
    CHECK(reply.answer == 5);
    ++checks;
  }
  void on_aim(Server & /*server*/, PeerId /*peer*/, const Aim & /*message*/) override {
    CHECK(false);
  }
  void on_done(Server &server, PeerId /*peer*/, const Done & /*message*/) override {
    CHECK(server.despawn(std::exchange(unit, {})));
  }
  void peer_disconnected(Server & /*server*/, PeerId /*peer*/,
                         const sendtable::Disconnect &why) override {
    CHECK(why.reason == SENDTABLE_DISCONNECT_REASON_REMOTE && why.words == "passed" && checks == 3);
    has_ended = true;
  }

  void apply_inputs(Server &server) {
    while (const auto next = unit ? server.poll_input<Move>(player) : std::nullopt) {
      Unit state = server.get(unit).value_or(Unit{});
      step(state, next->input);
      CHECK(server.set(unit, state));
      if (state.at.x == kSteps) {
        CHECK(server.rewind_all<Beacon>(player).size() == 1);
        ++checks;
      }
    }
  }
};

static void serve(const std::string &demo, std::uint32_t version) {
  sendtable::ServerConfig config{};
  config.asks_admission = true;
  Server server = *Server::create(config);
  CHECK(server.listen("127.0.0.1:0") && server.change_level("dunes") &&
        server.start_recording(demo));
  std::cout << server.local_address() << '\n' << std::flush;
  Host host;
  host.version = version;
  host.sound = *server.intern_with<Sounds>("laser", 7);
  for (int ticks = 0; !host.has_ended || !server.info().is_drained; ++ticks) {
    std::this_thread::sleep_for(16ms);
    const sendtable::Time now = sendtable::now();
    CHECK(ticks < 3600 && server.receive(now));
    host.dispatch(server);
    host.apply_inputs(server);
    server.end_tick(now);
    CHECK(server.flush(now) && server.write_recording());
  }
  CHECK(server.stop_recording());
  Client playback = *Client::open_demo(demo);
  CHECK(playback.seek(playback.demo_info().value_or(sendtable_demo_info{}).last_tick));
  CHECK(playback.entities<Beacon>().size() == 2);
}

// What the scenario does not call must compile too.
template class sendtable::Server<Protocol>;
template class sendtable::Client<Protocol>;
template class sendtable::Endpoint<Protocol>;
#endif

int main(int count, char **arguments) {
#ifndef CLIENT_ONLY
  if (count == 2) {
    session::run(map());
    return 0;
  }
  if (count == 4) {
    serve(arguments[2], static_cast<std::uint32_t>(arguments[3][0] - '0'));
    return 0;
  }
#endif
  CHECK(count == 3);
  play(arguments[2]);
}
