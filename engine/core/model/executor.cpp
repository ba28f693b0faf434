// The cache of transitions, and when it grows, is cleared or is bypassed.

#include "model/executor.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace plumbline {
namespace {

constexpr std::size_t smallest_cache = 64;
/// This takes 4 MB, and a larger cache would miss the processor's as often as the machine does.
constexpr std::size_t largest_cache = std::size_t{1} << 18;
/// A full cache that was hit less often than it was filled rests for this many steps.
constexpr std::size_t cache_rest = 16 * largest_cache;
constexpr std::size_t most_listed = std::size_t{1} << 20;

}  // namespace

Executor::Executor(std::unique_ptr<Machine> machine) : machine_(std::move(machine)) {
  clear_cache(smallest_cache);
}

Executor::Executor(std::unique_ptr<Machine> machine, Watch& watch) : Executor(std::move(machine)) {
  machine_->meter().attach(watch, [this] {
    // A machine's tables double as states are added, and for a moment it holds the old and the new.
    const std::size_t now = machine_->bytes();
    return bytes() + (now - std::min(now, loaded_bytes_));
  });
}

std::span<const KindId> Executor::load(std::span<const Entry> entries, Fidelity fidelity) {
  loaded_bytes_ = std::numeric_limits<std::size_t>::max();
  machine_->take_surcharge();
  loaded_.resize(entries.size());
  const Machine::Numbering numbering = machine_->load(entries, fidelity, loaded_);
  if (numbering == Machine::Numbering::renewed) {
    if (cached_ > 0) clear_cache(smallest_cache);
    bypass_ = 0;
  }
  kinds_ = machine_->kinds();
  loaded_bytes_ = machine_->bytes();
  machine_->meter().step(entries.size());
  return loaded_;
}

std::span<const Successor> Executor::listed(StateId result) const {
  const Successor* list = &lists_[result - no_state - 1];
  return {list + 1, list->state};
}

std::size_t Executor::bytes() const {
  return machine_->bytes() + loaded_.capacity() * sizeof(KindId) +
         cache_.capacity() * sizeof(Transition) + lists_.capacity() * sizeof(Successor);
}

StateId Executor::look_further(std::uint64_t key) {
  if (2 * cached_ >= cache_.size() || lists_.size() > most_listed) make_room();
  if (bypass_ > 0) {
    --bypass_;
    lists_.clear();
    return interpret(key);
  }
  std::size_t place = home(key);
  for (; cache_[place].key != Transition{}.key; place = (place + 1) & (cache_.size() - 1)) {
    if (cache_[place].key == key) {
      ++hits_;
      return cache_[place].result;
    }
  }
  const StateId result = interpret(key);
  cache_[place] = {key, result};
  ++cached_;
  return result;
}

StateId Executor::interpret(std::uint64_t key) {
  machine_->meter().step();
  scratch_.clear();
  machine_->step(static_cast<StateId>(key >> 32), static_cast<KindId>(key), scratch_);
  if (scratch_.empty()) return no_state;
  if (scratch_.size() == 1 && scratch_.front().certain) return scratch_.front().state;
  const auto result = static_cast<StateId>(no_state + 1 + lists_.size());
  lists_.push_back({.state = static_cast<StateId>(scratch_.size())});
  lists_.insert(lists_.end(), scratch_.begin(), scratch_.end());
  return result;
}

void Executor::make_room() {
  if (cache_.size() == largest_cache || lists_.size() > most_listed) {
    const bool pays = hits_ >= cached_;
    clear_cache(pays ? cache_.size() : smallest_cache);
    if (!pays) bypass_ = cache_rest;
    return;
  }
  const std::vector<Transition> old =
      std::exchange(cache_, std::vector<Transition>(4 * cache_.size()));
  shift_ -= 2;
  for (const Transition& transition : old) {
    if (transition.key == Transition{}.key) continue;
    std::size_t place = home(transition.key);
    while (cache_[place].key != Transition{}.key) place = (place + 1) & (cache_.size() - 1);
    cache_[place] = transition;
  }
}

void Executor::clear_cache(std::size_t size) {
  cache_.assign(size, {});
  shift_ = 64 - std::countr_zero(size);
  lists_.clear();
  cached_ = 0;
  hits_ = 0;
}

}  // namespace plumbline
