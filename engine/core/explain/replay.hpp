#pragma once

// The states that the real model goes through along an order. Reasons and pages are told from them.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "explain/trials.hpp"
#include "model/executor.hpp"

namespace plumbline::explaining {

/// A history taken up from a position of its order.
struct Restart {
  std::size_t position = 0;
  std::optional<Value> state;
  /// The model that starts in that state; null if it cannot be made to.
  std::shared_ptr<const BoundModel> model;
  Entries rest;  ///< the calls that the order does not have before the position
};

/// Whether replaying a whole order of these calls costs no more than a check. Building every state
/// of a long queue takes many times what its monitor took, and so do those of a model on cells.
bool can_replay(const BoundModel& model, std::span<const Entry> entries);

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
  [[nodiscard]] CallId failing() const { return failing_; }
  [[nodiscard]] KindId failing_kind() const { return failing_kind_; }
  [[nodiscard]] const Kind& facts(KindId kind) const { return executor_.kinds()[kind]; }
  [[nodiscard]] bool changes(std::size_t position) const {
    return states_[position] != states_[position + 1];
  }
  /// The kinds of the open entries that the order leaves out.
  [[nodiscard]] std::span<const KindId> unused_kinds() const { return unused_; }

  /// Valid until the next step.
  std::span<const Successor> step(StateId state, KindId kind);
  [[nodiscard]] Machine& machine() const { return executor_.machine(); }

  /// The last position at which the failing call could give its answer, real time aside.
  [[nodiscard]] std::optional<std::size_t> last_chance() const { return last_chance_; }
  /// The position of the call that brought about the state of the last chance, if any did.
  [[nodiscard]] std::optional<std::size_t> source() const;
  /// The first position at which real time allows a call to be placed.
  [[nodiscard]] std::size_t earliest(CallId call) const;
  /// The first position whose call is answered, but not before `call` is invoked.
  [[nodiscard]] std::size_t first_overlap(CallId call) const;
  /// `entries` hold those of the replay. At position 0 no state needs stating.
  [[nodiscard]] Restart restart_at(std::size_t position, std::span<const Entry> entries) const;

  /// A short legal subsequence of the order that holds the given ascending positions.
  std::vector<std::size_t> support(std::span<const std::size_t> required);

 private:
  void follow();
  bool leads_to(StateId from, KindId kind, StateId to);
  std::size_t shortcut(std::size_t from, std::size_t goal);

  const BoundModel* model_;
  const History* history_;
  CallId failing_;
  Executor executor_;
  Trials* trials_;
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
