// Which of a user's states are kept whole.
//
// The states that were used longest ago go first, but one whose depth is a multiple of 2^k ages 2^k
// times more slowly. So the states kept on the search's path are dense near its end and thin out
// exponentially behind it. A step back then replays few calls, and a retreat over n calls about
// n log n (Griewank, "Achieving logarithmic growth of temporal and spatial complexity in reverse
// automatic differentiation", 1992).

#include <algorithm>
#include <bit>
#include <limits>

#include <plumbline/detail/state_store.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::typed {
namespace {

/// The allocator's share of a state.
constexpr std::size_t bytes_a_block = 16;
/// States are first given this much, which the allocator reuses while it is still in cache.
constexpr std::size_t usual_room = std::size_t{8} << 20;
/// The room doubles while states are often made again: up to this much, or this much a state.
constexpr std::size_t ample_room = std::size_t{64} << 20;
constexpr std::size_t ample_room_a_state = 1024;
/// However large they are, this many states are kept, or every step would be replayed from afar.
constexpr std::size_t fewest_kept = 8;

}  // namespace

void refuse_impure_step() {
  throw Refusal("model.impure",
                "the model's step() gave different results for the same state and call; it must "
                "depend on its arguments alone");
}

void Lineage::add(Origin origin, std::uint64_t hash, std::size_t bytes) {
  const bool root = origin.parent == no_state;
  const std::uint32_t depth = root ? 0 : records_[origin.parent].depth + 1;
  records_.push_back({hash, bytes + bytes_a_block, origin, depth, clock_});
  if (root) {
    root_bytes_ += records_.back().bytes;
  } else {
    ++added_;
    hold(static_cast<StateId>(records_.size() - 1));
  }
}

void Lineage::restore(StateId state) {
  ++restored_;
  hold(state);
}

void Lineage::hold(StateId state) {
  records_[state].used = ++clock_;
  held_.push_back(state);
  held_bytes_ += records_[state].bytes;
}

std::vector<StateId> Lineage::evict(const Watch* watch) {
  const std::size_t share =
      watch != nullptr ? watch->memory().limit() / 4 : std::numeric_limits<std::size_t>::max();
  const std::size_t most = std::max(ample_room, ample_room_a_state * records_.size());
  room_ = std::min({std::max(usual_room, 4 * restored_ > added_ ? 2 * room_ : room_), most, share});
  if (!crowded() || held_.size() <= fewest_kept) return {};
  added_ = restored_ = 0;

  std::vector<std::pair<float, StateId>> by_age;
  by_age.reserve(held_.size());
  const StateId newest = held_.back();
  for (const StateId state : std::span(held_).first(held_.size() - 1)) {
    const Record& record = records_[state];
    const auto slowness = static_cast<float>(1U << std::countr_zero(record.depth));
    by_age.emplace_back(static_cast<float>(clock_ - record.used) / slowness, state);
  }
  const std::size_t kept = std::max(fewest_kept - 1, by_age.size() / 2);
  std::ranges::nth_element(by_age, by_age.begin() + static_cast<std::ptrdiff_t>(kept));
  held_.clear();
  std::vector<StateId> dropped;
  for (const auto& [age, state] : by_age) (held_.size() < kept ? held_ : dropped).push_back(state);
  held_.push_back(newest);
  for (const StateId state : dropped) held_bytes_ -= records_[state].bytes;
  return dropped;
}

std::size_t Lineage::bytes() const {
  return records_.capacity() * sizeof(Record) + held_.capacity() * sizeof(StateId) + held_bytes_ +
         root_bytes_;
}

}  // namespace plumbline::typed
