// Prints the median microseconds of a client's frame, and its last entities and messages.
// The benchmark's main.rs says what a frame is.
#include <cstdio>

#include "check.h"
#include "frame.hpp"

using namespace Busy;

struct Screen : ClientHandler {
  std::uint32_t hits = 0;

  void on_hit(Client & /*client*/, const Hit &hit) override { hits += hit.damage; }
};

static Mover mover(std::uint32_t index, std::uint32_t tick) {
  const auto place = static_cast<float>(index), time = static_cast<float>(tick);
  return {{place + time * 0.25F, place - time * 0.5F, 0}, (place + time) * 0.015625F, 100};
}

int main() {
  Server server = *Server::create();
  Client client = *Client::create();
  CHECK(server.listen("127.0.0.1:0") && client.connect(server.local_address()));
  std::vector<sendtable::Id<Mover>> ids(kMovers);
  for (std::uint32_t index = 0; index < kMovers; ++index) {
    ids[index] = *server.spawn(mover(index, 0));
  }

  Screen screen;
  sendtable::Entities<Mover> shown;
  std::vector<double> micros;
  std::size_t read = 0;
  for (std::uint32_t tick = 1; tick <= kWarmFrames + kFrames; ++tick) {
    const sendtable::Time now(tick * UINT64_C(16666700));
    sendtable_event event;
    CHECK(server.receive(now));
    while (sendtable_poll_event(server.handle(), &event) == SENDTABLE_STATUS_OK) {
    }
    for (std::uint32_t index = 0; index < kMovers; ++index) {
      CHECK(server.set(ids[index], mover(index, tick)));
      CHECK(index >= kHits || server.broadcast(Hit{ids[index], 1, mover(index, tick).at}));
    }
    server.end_tick(now);
    CHECK(server.flush(now));

    const auto start = std::chrono::steady_clock::now();
    screen.hits = 0;
    CHECK(client.receive(now));
    client.begin_frame(now);
    screen.dispatch(client);
    shown = client.interpolated_all<Mover>(std::move(shown));
    read = 0;
    for (const auto &[id, state] : shown) {
      read += state.at.x > state.at.y ? 1 : 0;
    }
    CHECK(client.flush(now));
    if (tick > kWarmFrames) {
      micros.push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
              .count());
    }
  }
  std::sort(micros.begin(), micros.end());
  std::printf("%f %zu %u\n", micros[micros.size() / 2], read, screen.hits);
}
