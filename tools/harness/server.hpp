#pragma once

// What a harness needs to run a store's server on loopback: a port, a directory and a process.

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

/// A socket that is bound and never listens keeps the port ours while its server is down.
class LoopbackPort {
 public:
  LoopbackPort() : holder_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    const int shared = 1;
    if (bind(holder_, generic, size) != 0 || getsockname(holder_, generic, &size) != 0 ||
        setsockopt(holder_, SOL_SOCKET, SO_REUSEADDR, &shared, sizeof shared) != 0) {
      throw std::runtime_error("cannot reserve a port on loopback");
    }
    number_ = ntohs(address.sin_port);
  }
  LoopbackPort(const LoopbackPort&) = delete;
  LoopbackPort& operator=(const LoopbackPort&) = delete;
  ~LoopbackPort() { close(holder_); }

  [[nodiscard]] unsigned short number() const { return number_; }

 private:
  int holder_;
  unsigned short number_ = 0;
};

/// A server with a directory of its own, which outlasts a restart. Both go with this object.
class Server {
 public:
  Server() {
    if (mkdtemp(directory_.data()) == nullptr)
      throw std::runtime_error("cannot make " + directory_);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    kill();
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  /// On Linux the server also dies with the calling thread, however that ends.
  void start(std::vector<std::string> words) {
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
    std::array<char*, 1> no_environment{};

    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot start " + words[0]);
    if (pid_ > 0) return;
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    execve(arguments[0], arguments.data(), no_environment.data());
    _exit(127);
  }

  void pause() const { signal(SIGSTOP); }
  void resume() const { signal(SIGCONT); }
  void kill() {
    signal(SIGKILL);
    if (pid_ > 0) waitpid(std::exchange(pid_, 0), nullptr, 0);
  }
  [[nodiscard]] const std::string& directory() const { return directory_; }

 private:
  void signal(int number) const {
    if (pid_ > 0) ::kill(pid_, number);
  }

  std::string directory_ = std::filesystem::temp_directory_path() / "harness-XXXXXX";
  pid_t pid_ = 0;
};
