// The clock, the progress report and the memory account of one history.

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>

#include <plumbline/detail/watch.hpp>

namespace plumbline {
namespace {

constexpr double seconds_between_reports = 0.1;
constexpr double report_under_way = std::numeric_limits<double>::infinity();
/// Any process may use this much, so a smaller total needs no look at the system's limits.
constexpr std::size_t trifling_bytes = std::size_t{4} << 20;
/// Giving memory back takes time too, so a check that holds much stops that much earlier.
constexpr double seconds_to_free_a_byte = 1e-10;

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

std::string_view to_string(Limit limit) {
  constexpr std::array names = {"budget", "timeout",  "memory", "cancelled",
                                "model",  "evidence", "dropped"};
  return names.at(static_cast<std::size_t>(limit));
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
  const double freeing = seconds_to_free_a_byte * static_cast<double>(memory_->used());
  if (timeout_ && elapsed + freeing >= *timeout_) return Limit::timeout;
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
