// Awkward names compile, also from the C header, and fields that would clash stay apart.
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdio>
#include <sys/stat.h>

#include "awkward.hpp"
#include "blending.hpp"
#include "check.h"
#include "clashing.h"
#include "clashing.hpp"
#include "everything.hpp"
#include "market.hpp"

struct Handler : System::ServerHandler {
  std::optional<System::Server_> received;

  void on_server(System::Server & /*server*/, sendtable::PeerId /*peer*/,
                 const System::Server_ &message) override {
    received = message;
  }
  void on_client_hooks(System::Server & /*server*/, sendtable::PeerId /*peer*/,
                       const sendtable::Request<System::ClientHooks_> & /*request*/) override {}
};

template <class From, class To> static void pass(From &from, To &to, sendtable::Time now) {
  std::array<std::uint8_t, SENDTABLE_MAX_DATAGRAM_BYTES> datagram{};
  while (const auto sent = from.poll_transmit(now, datagram)) {
    CHECK(to.handle_datagram(now, sendtable_address{}, datagram.data(), sent->len));
  }
}

int main() {
  System::Server_ message;
  message.class_ = 1;
  message.class_2 = 2;
  message.class_3 = 3;
  message.errno_ = 4;
  message.server_ = System::Client_::IntMax;
  message.a = {System::KindKind_{}, System::KindUnion{{1, 2}}};
  message.b = {{{5, 6}, true}};
  message.value = {true, false, true};
  message.flat = {{7, 8}};

  System::Server server = *System::Server::create();
  System::Client client = *System::Client::create();
  CHECK(client.connect_to(sendtable_address{}) && client.send(message));
  const auto mount = server.spawn(System::Mount{});
  CHECK(server.get(*mount) == System::Mount{});
  Handler handler;
  for (int turn = 0; turn < 20; ++turn) {
    pass(client, server, std::chrono::milliseconds(turn));
    pass(server, client, std::chrono::milliseconds(turn));
    handler.dispatch(server);
  }
  CHECK(handler.received == message);
  std::puts("passed");
}
