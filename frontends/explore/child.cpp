#include "child.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <plumbline/refusal.hpp>

#include "plan.hpp"

namespace plumbline::exploring {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t longest_line = std::size_t{16} << 20;
constexpr int milliseconds_a_look = 20;

[[noreturn]] void refuse_start(const std::string& what, int error) {
  throw Refusal("target.not-started", what + ": " + std::generic_category().message(error));
}

/// Returns 0 or an error number. The child gets default signal handling, whatever ours is.
int spawn_in_own_group(pid_t& pid, std::vector<std::string> words, int input, int output) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&pid, argv[0], &streams, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  return error;
}

}  // namespace

void Child::Pipe::open() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) refuse_start("cannot make a pipe", errno);
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  reading = ends[0];
  writing = ends[1];
}

Child::Pipe::~Pipe() {
  close_end(reading);
  close_end(writing);
}

void Child::Pipe::close_end(int& end) {
  if (end >= 0) close(std::exchange(end, -1));
}

Child::Child(ProcessOptions options, std::mutex& starting) : options_(std::move(options)) {
  const std::lock_guard lock(starting);
  input_.open();
  output_.open();
  if (const int error =
          spawn_in_own_group(pid_, options_.command, input_.reading, output_.writing)) {
    refuse_start("cannot start `" + options_.command[0] + "`", error);
  }
  Pipe::close_end(output_.writing);
  fcntl(input_.writing, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  Pipe::close_end(input_.writing);
  if (running()) static_cast<void>(ending(std::chrono::seconds(5)));
  kill_group();
}

bool Child::cancelled() const { return options_.cancel != nullptr && *options_.cancel; }

/// The child is not reaped here, so its number cannot pass to another group before the kill.
std::string Child::ending(std::chrono::milliseconds patience) const {
  for (const auto deadline = Clock::now() + patience;;) {
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "exited";
    if (info.si_pid != 0) {
      return (info.si_code == CLD_EXITED ? "exited with status " : "was killed by signal ") +
             std::to_string(info.si_status);
    }
    if (Clock::now() >= deadline || cancelled()) return {};
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void Child::kill_group() {
  if (!running()) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);  // in case it has left its group
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
}

void Child::fail(const std::string& fault, const std::string& detail) {
  kill_group();
  throw Refusal("target." + fault, "`" + options_.command[0] + "` " + detail);
}

void Child::receive(const std::string& what) {
  std::array<char, std::size_t{1} << 16> block;
  const ssize_t count = read(output_.reading, block.data(), block.size());
  if (count > 0) received_.append(block.data(), count);
  if (count > 0 || (count < 0 && errno == EINTR)) return;
  const std::string end = ending(std::chrono::seconds(1));
  fail(end.empty() ? "closed-stdout" : "exited",
       (end.empty() ? "closed its standard output" : end) + " before it answered " + what);
}

void Child::flush() {
  const ssize_t written =
      unsent_.empty() ? 0 : write(input_.writing, unsent_.data(), unsent_.size());
  if (written > 0) unsent_.erase(0, written);
}

std::string Child::read_line(const std::string& what) {
  if (!running()) fail("exited", "was stopped after an earlier fault");
  const auto began = Clock::now();
  for (std::size_t searched = 0;;) {
    if (cancelled()) {
      kill_group();
      require_not_cancelled(options_.cancel);
    }
    flush();
    const std::size_t end = received_.find('\n', searched);
    searched = std::min(end, received_.size());
    if (searched > longest_line) fail("line-too-long", "answered " + what + " with over 16 MiB");
    if (end != std::string::npos) {
      std::string answer = received_.substr(0, end);
      received_.erase(0, end + 1);
      return answer;
    }
    if (std::chrono::duration<double>(Clock::now() - began).count() > options_.timeout) {
      fail("timeout", fmt::format("did not answer {} within {} s; it must end each answer with a "
                                  "newline and flush it",
                                  what, options_.timeout));
    }

    std::array<pollfd, 2> streams = {pollfd{output_.reading, POLLIN},
                                     pollfd{unsent_.empty() ? -1 : input_.writing, POLLOUT}};
    if (poll(streams.data(), streams.size(), milliseconds_a_look) == 0) {
      // Another process of its group may keep the pipe open after it has gone.
      const std::string gone = ending({});
      if (!gone.empty() && poll(streams.data(), 1, 0) == 0) {
        fail("exited", gone + " before it answered " + what);
      }
    }
    if (streams[0].revents != 0) receive(what);
  }
}

}  // namespace plumbline::exploring
