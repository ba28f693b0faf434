#pragma once

// Three etcd members on loopback, and a client for their JSON gateway.

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <plumbline/value.hpp>

class EtcdCluster {
  using tcp = boost::asio::ip::tcp;

 public:
  static constexpr int members = 3;

  struct Reply {
    bool sent = false;                     ///< if not, the request had no effect
    std::optional<plumbline::Value> body;  ///< unset after a timeout or an error
  };

  explicit EtcdCluster(std::string program) : program_(std::move(program)) {
    // A socket that is bound and never listens keeps each port ours while its member is down.
    for (int port = 0; port < 2 * members; ++port) {
      tcp::socket& holder = holders_.emplace_back(io_, tcp::v4());
      holder.bind({boost::asio::ip::address_v4::loopback(), 0});
      holder.set_option(tcp::socket::reuse_address(true));
      ports_.push_back(holder.local_endpoint());
    }
    if (mkdtemp(directory_.data()) == nullptr)
      throw std::runtime_error("cannot make " + directory_);
  }
  ~EtcdCluster() {
    for (int member = 0; member < members; ++member) kill(member);
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  /// The member dies with the calling thread, however that ends.
  void start(int member) {
    std::string cluster;
    for (int other = 0; other < members; ++other) {
      cluster += (other == 0 ? "m" : ",m") + std::to_string(other) + "=" + url(members + other);
    }
    const std::string name = "m" + std::to_string(member);
    std::vector<std::string> words{program_,
                                   "--name=" + name,
                                   "--data-dir=" + directory_ + "/" + name,
                                   "--listen-client-urls=" + url(member),
                                   "--advertise-client-urls=" + url(member),
                                   "--listen-peer-urls=" + url(members + member),
                                   "--initial-advertise-peer-urls=" + url(members + member),
                                   "--initial-cluster=" + cluster,
                                   "--heartbeat-interval=50",
                                   "--election-timeout=500"};
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
    std::array<char*, 1> no_environment{};

    pids_[member] = fork();
    if (pids_[member] < 0) throw std::runtime_error("cannot start " + program_);
    if (pids_[member] > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execve(arguments[0], arguments.data(), no_environment.data());
    _exit(127);
  }

  void pause(int member) { signal(member, SIGSTOP); }
  void resume(int member) { signal(member, SIGCONT); }
  void kill(int member) {
    signal(member, SIGKILL);
    if (pids_[member] > 0) waitpid(std::exchange(pids_[member], 0), nullptr, 0);
  }

  /// Safe from many threads.
  [[nodiscard]] Reply post(int member, const std::string& method, const std::string& json,
                           std::chrono::milliseconds patience) const {
    tcp::iostream stream;
    stream.expires_after(patience);
    stream.connect(ports_[member]);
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
    return "http://127.0.0.1:" + std::to_string(ports_[port].port());
  }
  void signal(int member, int number) {
    if (pids_[member] > 0) ::kill(pids_[member], number);
  }

  std::string program_;
  std::string directory_ = std::filesystem::temp_directory_path() / "etcd-harness-XXXXXX";
  boost::asio::io_context io_;
  std::vector<tcp::socket> holders_;
  std::vector<tcp::endpoint> ports_;  ///< those for clients, then those for peers
  std::array<pid_t, members> pids_{};
};
