// The meter, through which loops count their steps, look at the clock and charge their memory.

#include <algorithm>
#include <utility>

#include <plumbline/detail/watch.hpp>

namespace plumbline {
namespace {

/// A look costs about 50 ns, and little memory can be filled in this time.
constexpr double seconds_between_looks = 0.00025;
/// This bounds the delay when steps suddenly become slower.
constexpr std::uint64_t longest_stride = 1024;
/// A full account is overdrawn by this fraction of the limit before a meter throws. Until then a
/// search that shares the account can make room by forgetting.
constexpr std::size_t overdraft_divisor = 32;

}  // namespace

Meter::Meter(Watch& watch, std::uint64_t budget, Bytes bytes) : budget_(budget) {
  attach(watch, std::move(bytes));
}

void Meter::attach(Watch& watch, Bytes bytes) {
  watch_ = &watch;
  bytes_ = std::move(bytes);
  charge_.emplace(watch.memory());
  next_look_ = 0;
}

void Meter::hold(std::size_t bytes) {
  if (charge_ && !charge_->set(bytes)) throw Interrupted(Limit::memory);
  fitted_bytes_ = bytes;
}

void Meter::look() {
  if (steps_ > budget_) throw Interrupted(Limit::budget);
  if (watch_ == nullptr) {
    next_look_ = budget_;
    return;
  }
  watch_->require_time();
  if (bytes_) {
    const std::size_t bytes = bytes_();
    if (charge_ && charge_->set(bytes)) {
      fitted_bytes_ = bytes;
    } else if (bytes > fitted_bytes_ + watch_->memory().limit() / overdraft_divisor) {
      throw Interrupted(Limit::memory);
    }
  }
  const double now = watch_->elapsed_seconds();
  const double pace = seconds_between_looks / std::max(now - std::exchange(looked_at_, now), 1e-9);
  const auto wanted =
      static_cast<std::uint64_t>(static_cast<double>(stride_) * std::min(pace, 4.0));
  stride_ = std::clamp<std::uint64_t>(wanted, 1, longest_stride);
  next_look_ = steps_ + std::min(stride_, budget_ - steps_);
}

}  // namespace plumbline
