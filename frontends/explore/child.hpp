#pragma once

// Starts a target's process, talks to it in lines, and makes sure that it ends.

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

#include <sys/types.h>

#include <plumbline/explore/target.hpp>

namespace plumbline::exploring {

/// A process in a group of its own, which answers each line with a line. Its standard error is
/// ours.
class Child {
 public:
  /// Children that share `starting` start one at a time, so that none inherits another's pipes.
  /// Throws Refusal (`target.not-started`).
  Child(ProcessOptions options, std::mutex& starting);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Closes its input, gives it five seconds to leave and then kills the group.
  ~Child();

  /// Queues a line. The lines that are queued go out together, at the next flush() or read_line().
  void queue(std::string_view line) { unsent_ += line; }
  /// Writes as much as the pipe takes.
  void flush();
  /// Waits for a line. `what` names the request in a fault.
  std::string read_line(const std::string& what);
  /// Kills the group and throws the Refusal `target.<fault>`.
  [[noreturn]] void fail(const std::string& fault, const std::string& detail);
  [[nodiscard]] bool running() const { return pid_ > 0; }

 private:
  struct Pipe {
    Pipe() = default;
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();
    void open();
    static void close_end(int& end);

    int reading = -1;
    int writing = -1;
  };

  [[nodiscard]] bool cancelled() const;
  /// How it ended, if it does so within the time; otherwise empty.
  [[nodiscard]] std::string ending(std::chrono::milliseconds patience) const;
  void receive(const std::string& what);
  void kill_group();

  ProcessOptions options_;
  /// Our copy of its reading end stays open, so that a write to a dead child raises no SIGPIPE.
  Pipe input_;
  Pipe output_;
  pid_t pid_ = 0;
  std::string unsent_;
  std::string received_;
};

}  // namespace plumbline::exploring
