#pragma once

// Three etcd members on loopback, and a client for their JSON gateway.

#include <array>
#include <chrono>
#include <iterator>
#include <optional>
#include <string>

#include <boost/asio/ip/tcp.hpp>

#include <plumbline/value.hpp>

#include "server.hpp"

class EtcdCluster {
  using tcp = boost::asio::ip::tcp;

 public:
  static constexpr int members = 3;

  struct Reply {
    bool sent = false;                     ///< if not, the request had no effect
    std::optional<plumbline::Value> body;  ///< unset after a timeout or an error
  };

  explicit EtcdCluster(std::string program) : program_(std::move(program)) {}

  void start(int member) {
    std::string cluster;
    for (int other = 0; other < members; ++other) {
      cluster += (other == 0 ? "m" : ",m") + std::to_string(other) + "=" + url(members + other);
    }
    const std::string name = "m" + std::to_string(member);
    servers_[member].start(
        {program_, "--name=" + name, "--data-dir=" + servers_[member].directory() + "/data",
         "--listen-client-urls=" + url(member), "--advertise-client-urls=" + url(member),
         "--listen-peer-urls=" + url(members + member),
         "--initial-advertise-peer-urls=" + url(members + member), "--initial-cluster=" + cluster,
         "--heartbeat-interval=50", "--election-timeout=500"});
  }

  void pause(int member) { servers_[member].pause(); }
  void resume(int member) { servers_[member].resume(); }
  void kill(int member) { servers_[member].kill(); }

  /// Safe from many threads.
  [[nodiscard]] Reply post(int member, const std::string& method, const std::string& json,
                           std::chrono::milliseconds patience) const {
    tcp::iostream stream;
    stream.expires_after(patience);
    stream.connect(tcp::endpoint(boost::asio::ip::address_v4::loopback(), ports_[member].number()));
    if (!stream) return {};
    stream << "POST /v3/kv/" + method +
                  " HTTP/1.0\r\nContent-Length: " + std::to_string(json.size()) + "\r\n\r\n" + json
           << std::flush;
    const std::string text(std::istreambuf_iterator<char>(stream), {});
    const bool whole = stream.error() == boost::asio::error::eof && text.ends_with('}');
    if (!whole || !text.starts_with("HTTP/1.0 200")) return {.sent = true};
    return {true, plumbline::parse_json(text.substr(text.find("\r\n\r\n")))};
  }

 private:
  [[nodiscard]] std::string url(int port) const {
    return "http://127.0.0.1:" + std::to_string(ports_[port].number());
  }

  std::string program_;
  std::array<LoopbackPort, 2 * members> ports_;  ///< those for clients, then those for peers
  std::array<Server, members> servers_;
};
