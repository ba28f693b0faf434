#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <limits>
#include <string>

#include <sys/resource.h>
#include <unistd.h>

#include <plumbline/detail/watch.hpp>

namespace plumbline {
namespace {

constexpr double seconds_between_reports = 0.1;
constexpr double report_under_way = std::numeric_limits<double>::infinity();
/// Any process may use this much, so a smaller total needs no look at the system's limits.
constexpr std::size_t trifling_bytes = std::size_t{4} << 20;

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Lowers `least` to the limit of the control group at `path` under `root`, and of each one above.
void lower_to_cgroups(const std::string& root, std::string path, const char* file,
                      std::size_t& least) {
  while (true) {
    std::size_t limit = 0;
    if (std::ifstream(root + path + "/" + file) >> limit) least = std::min(least, limit);
    if (path.empty()) return;
    path.resize(path.rfind('/'));
  }
}

}  // namespace

std::string_view to_string(Limit limit) {
  constexpr std::array names = {"budget", "timeout", "memory", "cancelled", "model", "evidence"};
  return names.at(static_cast<std::size_t>(limit));
}

std::size_t default_memory_limit() {
  auto least = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) least = std::min<std::size_t>(least, limit.rlim_cur);
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string path = line.substr(std::min(line.find('/'), line.size()));
    if (line.starts_with("0::")) {
      lower_to_cgroups("/sys/fs/cgroup", path, "memory.max", least);
    } else if (line.find(":memory:") != std::string::npos) {
      lower_to_cgroups("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes", least);
    }
  }
  return least / 4 * 3;
}

std::size_t MemoryAccount::limit() const {
  if (limit_.load(std::memory_order_relaxed) == 0) limit_ = default_memory_limit();
  return limit_.load(std::memory_order_relaxed);
}

bool MemoryAccount::has_room(std::size_t more) const {
  const std::size_t total = used() + more;
  if (total <= trifling_bytes && limit_.load(std::memory_order_relaxed) == 0) return true;
  return total <= limit();
}

bool MemoryCharge::set(std::size_t bytes) {
  if (bytes != bytes_) account_->used_.fetch_add(bytes - bytes_, std::memory_order_relaxed);
  bytes_ = bytes;
  return bytes == 0 || account_->has_room();
}

Watch::Watch(const Options& options, MemoryAccount* shared)
    : started_(seconds_now()),
      timeout_(options.timeout),
      cancel_(options.cancel),
      progress_(options.progress),
      own_memory_(options.memory_limit),
      memory_(shared != nullptr ? shared : &own_memory_),
      next_report_(seconds_between_reports) {}

std::optional<Limit> Watch::poll() {
  if (cancel_ != nullptr && cancel_->load(std::memory_order_relaxed)) return Limit::cancelled;
  if (!timeout_ && !progress_) return std::nullopt;
  const double elapsed = elapsed_seconds();
  if (timeout_ && elapsed >= *timeout_) return Limit::timeout;
  double due = next_report_.load(std::memory_order_relaxed);
  if (progress_ && elapsed >= due && next_report_.compare_exchange_strong(due, report_under_way)) {
    progress_({.calls_done = std::min(calls_done_.load(), calls_.load()),
               .calls = calls_,
               .steps = steps_,
               .in_flight = in_flight_,
               .unanswered = unanswered_});
    next_report_ = elapsed + seconds_between_reports;
  }
  return std::nullopt;
}

void Watch::require_time() {
  if (const auto limit = poll()) throw Interrupted(*limit);
}

double Watch::elapsed_seconds() const { return seconds_now() - started_; }

void Watch::expect_calls(std::size_t calls) {
  calls_ = calls;
  calls_done_ = 0;
}

void Watch::add_progress(std::size_t calls_done, std::uint64_t steps) {
  if (!progress_) return;
  calls_done_ += calls_done;
  steps_ += steps;
}

void Watch::note_stuck(std::size_t in_flight, std::size_t unanswered) {
  in_flight_ = in_flight;
  unanswered_ = unanswered;
}

}  // namespace plumbline
