#pragma once

// The one way in which a search steps a model.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <plumbline/detail/machine.hpp>

namespace plumbline {

/// Steps a Machine and caches its transitions, for as long as they repeat. One thread uses it at a
/// time.
class Executor {
 public:
  /// Looks at the watch while the machine works, and charges it the memory of the machine and the
  /// cache. So any member that reaches the machine may throw Interrupted.
  Executor(std::unique_ptr<Machine> machine, Watch& watch);
  /// For a machine whose work and memory do not grow with a history.
  explicit Executor(std::unique_ptr<Machine> machine);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() = default;

  /// As Machine::load(). Returns the kind of each entry, valid until the next load().
  std::span<const KindId> load(std::span<const Entry> entries, Fidelity fidelity);

  [[nodiscard]] Machine& machine() const { return *machine_; }
  [[nodiscard]] std::span<const Kind> kinds() const { return kinds_; }

  /// The states that a call leads to. Valid until the next call of any member.
  std::span<const Successor> step(StateId state, KindId kind) {
    const StateId only = next(state, kind);
    if (only == no_state) return {};
    if (only > no_state) return listed(only);
    single_ = {.state = only};
    return {&single_, 1};
  }

  /// The fast form of step(): the one certain successor, `no_state` for none, or a greater number
  /// that listed() turns into successors if it is called next.
  StateId next(StateId state, KindId kind) {
    const Kind& facts = kinds_[kind];
    if (facts.leaves != no_state) {
      if (facts.overwrites || facts.needs == state) return facts.leaves;
      if (facts.needs != no_state) return no_state;
    }
    const std::uint64_t key = (std::uint64_t{state} << 32) | kind;
    const Transition& cached = cache_[home(key)];
    if (cached.key != key) return look_further(key);
    ++hits_;
    return cached.result;
  }
  [[nodiscard]] std::span<const Successor> listed(StateId result) const;

  /// The memory held here and in the machine.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Transition {
    std::uint64_t key = ~std::uint64_t{0};
    StateId result = no_state;
  };

  [[nodiscard]] std::size_t home(std::uint64_t key) const {
    return static_cast<std::size_t>((key * 0xC13FA9A991E10DA5ULL) >> shift_);
  }
  StateId look_further(std::uint64_t key);
  StateId interpret(std::uint64_t key);
  void make_room();
  void clear_cache(std::size_t size);

  std::unique_ptr<Machine> machine_;
  std::span<const Kind> kinds_;
  Column<KindId> loaded_;
  std::vector<Transition> cache_;
  Successors lists_;  ///< each list is its length, held as a state, and then its successors
  Successors scratch_;
  Successor single_{};
  unsigned shift_ = 0;
  std::size_t loaded_bytes_ = 0;  ///< the machine's, after the last load()
  std::size_t cached_ = 0;
  std::size_t hits_ = 0;
  std::size_t bypass_ = 0;  ///< how many more steps skip the cache
};

}  // namespace plumbline
