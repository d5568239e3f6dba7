// The chat room in C++. It talks to those in Rust and C#.
#include <future>
#include <iostream>
#include <map>
#include <thread>

#include "chat.hpp"

namespace {

/// Ends the program on an error.
void check(const sendtable::Result<> &result) {
  if (!result) {
    std::cerr << "error: " << result.error().message << '\n';
    std::_Exit(1);
  }
}

template <class T> T take(sendtable::Result<T> result) {
  check(result);
  return *std::move(result);
}

/// Text from the network must not be able to steer the terminal.
std::string printable(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = [&](std::size_t ahead) {
      return static_cast<unsigned char>(text[at + ahead]);
    };
    const bool is_wide_control = byte(0) == 0xc2 && byte(1) < 0xa0;
    if (byte(0) < 0x20 || byte(0) == 0x7f || is_wide_control) {
      text.replace(at, is_wide_control ? 2 : 1, "?");
    }
  }
  return text;
}

sendtable::Time next_tick() {
  std::this_thread::sleep_for(std::chrono::milliseconds(16));
  return sendtable::now();
}

/// Remembers names and passes lines on.
class Host : Chat::ServerHandler {
public:
  explicit Host(const std::string &address) {
    check(server_.listen(address));
    std::cout << "[server] listening on " << this->address() << '\n';
  }

  [[nodiscard]] std::string address() const { return server_.local_address(); }

  void tick(sendtable::Time now) {
    check(server_.receive(now));
    dispatch(server_);
    server_.end_tick(now);
    check(server_.flush(now));
  }

private:
  void on_introduce(Chat::Server & /*server*/, sendtable::PeerId peer,
                    const Chat::Introduce &introduce) override {
    std::cout << "[server] " << printable(introduce.name) << " joined\n";
    names_[peer] = introduce.name;
  }

  void on_say(Chat::Server &server, sendtable::PeerId peer, const Chat::Say &say) override {
    const auto name = names_.find(peer);
    check(name == names_.end() ? server.disconnect(peer, "give your name first")
                               : server.broadcast(Chat::Line{name->second, say.text}));
  }

  void peer_disconnected(Chat::Server & /*server*/, sendtable::PeerId peer,
                         const sendtable::Disconnect &why) override {
    if (const auto name = names_.extract(peer)) {
      std::cout << "[server] " << printable(name.mapped()) << " left (" << why.description << ")\n";
    }
  }

  Chat::Server server_ = take(Chat::Server::create());
  std::map<sendtable::PeerId, std::string> names_;
};

/// Says things and prints what it hears.
class Guest : Chat::ClientHandler {
public:
  Guest(const std::string &address, const Chat::Introduce &introduce)
      : name_(printable(introduce.name)) {
    check(client.connect(address));
    // It waits in the client until the handshake is done.
    check(client.send(introduce));
  }

  void tick(sendtable::Time now) {
    check(client.receive(now));
    dispatch(client);
    check(client.flush(now));
  }

  Chat::Client client = take(Chat::Client::create());
  std::size_t lines_heard = 0;
  bool has_left = false;

private:
  void on_line(Chat::Client & /*client*/, const Chat::Line &line) override {
    std::cout << '[' << name_ << "] " << printable(line.name) << ": " << printable(line.text)
              << '\n';
    ++lines_heard;
  }

  void disconnected(Chat::Client & /*client*/, const sendtable::Disconnect &why) override {
    if (why.reason != SENDTABLE_DISCONNECT_REASON_LOCAL) {
      std::cerr << "error: " << why.description << '\n';
      std::_Exit(1);
    }
    has_left = true;
  }

  std::string name_;
};

void talk(Guest guest) {
  const auto read_line = [] {
    std::string line;
    return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
  };
  auto typed = std::async(std::launch::async, read_line);
  while (!guest.has_left) {
    guest.tick(next_tick());
    if (guest.client.is_connected() && typed.valid() &&
        typed.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      const auto line = typed.get();
      check(line ? guest.client.send(Chat::Say{*line}) : guest.client.disconnect("bye"));
      if (line) {
        typed = std::async(std::launch::async, read_line);
      }
    }
  }
}

void demo() {
  Host host("127.0.0.1:0");
  std::array<Guest, 2> guests{Guest(host.address(), {"ada"}), Guest(host.address(), {"bob"})};
  const auto run_until = [&](auto is_done) {
    while (!std::all_of(guests.begin(), guests.end(), is_done)) {
      const sendtable::Time now = next_tick();
      host.tick(now);
      for (Guest &guest : guests) {
        guest.tick(now);
      }
    }
  };
  run_until([](const Guest &guest) { return guest.client.is_connected(); });
  std::size_t turn = 0;
  for (const char *text : {"Anyone here?", "Loud and clear.", "Good. Bye!"}) {
    check(guests[turn++ % 2].client.send(Chat::Say{text}));
    run_until([&](const Guest &guest) { return guest.lines_heard == turn; });
  }
  for (Guest &guest : guests) {
    check(guest.client.disconnect("bye"));
  }
  run_until([](const Guest &guest) { return guest.has_left; });
}

} // namespace

int main(int count, char **arguments) {
  std::cout << std::unitbuf;
  const std::string mode = count > 1 ? arguments[1] : "";
  const std::string address = count > 2 ? arguments[2] : "127.0.0.1:27015";
  if (count == 1) {
    demo();
  } else if (mode == "server" && count <= 3) {
    for (Host host(address);;) {
      host.tick(next_tick());
    }
  } else if (mode == "client" && count <= 4) {
    talk(Guest(address, {count > 3 ? arguments[3] : "guest"}));
  } else {
    std::cerr << "usage: chat                          a server and two clients on loopback\n"
                 "       chat server [ADDRESS]         listen, by default on 127.0.0.1:27015\n"
                 "       chat client [ADDRESS [NAME]]  say each line of standard input\n";
    return 2;
  }
}
