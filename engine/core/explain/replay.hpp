#pragma once

// The states that the real model goes through along an order. Reasons and pages are told from them.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "explain/trials.hpp"
#include "model/executor.hpp"

namespace plumbline::explaining {

/// One run of the real model along an order. Position p lies before the p-th call of the order.
class Replay {
 public:
  /// Follows the order as far as the model allows. `failing`, if given, is a mandatory entry that
  /// the order does not explain; where the order holds it, it acts as an open call. Throws
  /// Interrupted.
  Replay(const BoundModel& model, std::span<const Entry> entries, std::span<const CallId> order,
         CallId failing, Trials& trials);

  [[nodiscard]] std::span<const CallId> order() const { return order_; }
  [[nodiscard]] std::size_t size() const { return order_.size(); }
  /// Whether the order holds every mandatory call but the failing one.
  [[nodiscard]] bool complete() const { return complete_; }

  [[nodiscard]] StateId state(std::size_t position) const { return states_[position]; }
  [[nodiscard]] KindId kind(std::size_t position) const { return kinds_[position]; }
  [[nodiscard]] KindId failing_kind() const { return failing_kind_; }
  [[nodiscard]] const Kind& facts(KindId kind) const { return executor_.kinds()[kind]; }
  [[nodiscard]] bool changes(std::size_t position) const {
    return states_[position] != states_[position + 1];
  }
  /// The kinds of the open entries that the order leaves out.
  [[nodiscard]] std::span<const KindId> unused_kinds() const { return unused_; }

  /// Valid until the next step.
  std::span<const Successor> step(StateId state, KindId kind) {
    return executor_.step(state, kind);
  }
  [[nodiscard]] Machine& machine() const { return executor_.machine(); }

  /// The last position at which the failing call could give its answer, real time aside.
  [[nodiscard]] std::optional<std::size_t> last_chance() const { return last_chance_; }
  /// The position of the call that brought about the state of the last chance, if any did.
  [[nodiscard]] std::optional<std::size_t> source() const;
  /// The first position at which real time allows a call to be placed.
  [[nodiscard]] std::size_t earliest(CallId call) const;

  /// A short legal subsequence of the order that holds the given ascending positions.
  std::vector<std::size_t> support(std::span<const std::size_t> required);

 private:
  void follow();
  bool leads_to(StateId from, KindId kind, StateId to);
  std::size_t shortcut(std::size_t from, std::size_t goal);

  const History* history_;
  Executor executor_;
  Meter meter_;
  std::vector<CallId> order_;
  std::vector<KindId> kinds_;
  std::vector<StateId> states_;
  std::vector<KindId> unused_;
  KindId failing_kind_ = 0;
  std::optional<std::size_t> last_chance_;
  bool complete_ = false;
};

}  // namespace plumbline::explaining
