// Trials over a whole prefix are slow, so a counterexample is first sought in a small scope around
// the failure. One trial then tells whether it also fails with all other calls put back. If it
// does, it is minimal there too, since more optional calls only make dropping harder. If not, the
// scope grows.

#include "explain/shrink.hpp"

#include <algorithm>
#include <iterator>

#include "explain/weakening.hpp"

namespace plumbline::explaining {
namespace {

/// How many calls before the failing one a scope holds, in turn.
constexpr std::size_t scope_widths[] = {8, 64, 1024};
/// A state may stand for the prefix if the counterexample would otherwise be longer than this.
constexpr std::size_t readable_calls = 12;
/// A model accumulates if it takes more calls than this to rebuild a state.
constexpr std::size_t long_support = 24;
/// Up to this many calls, a counterexample that is not confirmed is given up for a larger one that
/// is.
constexpr std::size_t affordable_prefix = 4096;

class Shrinker {
 public:
  Shrinker(const Evidence& evidence, Trials& trials)
      : evidence_(evidence),
        model_(evidence.model),
        history_(evidence.model.history()),
        failing_(evidence.failure.call),
        replay_(evidence.replay != nullptr && evidence.replay->complete() ? evidence.replay
                                                                          : nullptr),
        trials_(trials) {}

  Counterexample shrink() {
    const Failure& failure = evidence_.failure;
    const bool container = has_elements(model_, evidence_.prefix);
    const bool may_restart = replay_ != nullptr && lacks_plain_states();
    bool restart_first = false;
    until_interrupted([&] {
      restart_first = may_restart && !container && accumulates();
      if (restart_first) cut_from_state();
      if (best_.entries.empty() && !(container ? cut_by_elements() : cut_near_failure())) {
        const bool known = failure.complete && failure.refuted_at == failing_;
        cut_whole(
            {model_, failing_, evidence_.prefix, evidence_.calls, known ? &failure.order : nullptr},
            {});
      }
    });
    const bool good = best_.minimal && best_.confirmed && best_.entries.size() <= readable_calls;
    if (may_restart && !restart_first && !good) {
      // It is most needed where the other ways have spent their budget.
      until_interrupted([&] { cut_from_state(); });
    }
    if (best_.entries.empty() && evidence_.prefix.size() <= affordable_prefix) {
      best_.entries = prefix_ending_in(history_, evidence_.calls, failure.refuted_at);
    }
    best_.minimal = best_.minimal && best_.confirmed;
    return std::move(best_);
  }

 private:
  void until_interrupted(const std::function<void()>& work) {
    trials_.within(evidence_.allowance, work);
    offer(std::exchange(unfinished_, {}));
  }

  void offer(Counterexample counterexample) {
    if (counterexample.entries.empty()) return;
    const auto rank = [](const Counterexample& one) {
      return one.entries.size() + (one.confirmed ? 0 : affordable_prefix);
    };
    if (best_.entries.empty() || rank(counterexample) < rank(best_))
      best_ = std::move(counterexample);
  }

  void cut_whole(const Scope& scope, Counterexample blank) {
    unfinished_ = std::move(blank);
    minimise(scope, trials_, unfinished_);
    offer(std::exchange(unfinished_, {}));
  }

  /// Whether shrinking is over once a counterexample has been sought among these calls.
  bool cut_among(std::vector<CallId> calls) {
    calls.insert(calls.end(), evidence_.producers.begin(), evidence_.producers.end());
    calls.push_back(failing_);
    std::sort(calls.begin(), calls.end());
    calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
    unfinished_ = {.confirmed = false};
    if (!minimise({model_, failing_, prefix_ending_in(history_, calls, failing_), calls}, trials_,
                  unfinished_)) {
      return false;
    }
    const Decision in_full =
        decide_in_background(model_, unfinished_.entries, evidence_.calls, trials_);
    Counterexample counterexample = std::exchange(unfinished_, {});
    if (explained(in_full)) return false;
    counterexample.confirmed = refuted(in_full);
    offer(std::move(counterexample));
    return refuted(in_full) || evidence_.prefix.size() > affordable_prefix;
  }

  [[nodiscard]] std::vector<CallId> open_calls() const {
    std::vector<CallId> calls;
    for (const Entry entry : evidence_.prefix) {
      if (entry.role == Role::open) calls.push_back(entry.call);
    }
    return calls;
  }

  /// The scope is the end of the order, the call that the failing one saw, and their support.
  bool cut_near_failure() {
    if (replay_ == nullptr) return false;
    const std::size_t earliest = replay_->earliest(failing_);
    for (const std::size_t width : scope_widths) {
      if (2 * width > earliest) break;
      std::vector<CallId> calls = open_calls();
      for (const std::size_t p : replay_->support(positions_from(earliest - width))) {
        calls.push_back(replay_->order()[p]);
      }
      if (cut_among(std::move(calls))) return true;
    }
    return false;
  }

  /// The positions from `begin` on, after the earlier ones that produced what the failing call saw.
  [[nodiscard]] std::vector<std::size_t> positions_from(std::size_t begin) const {
    std::vector<std::size_t> positions;
    if (const auto source = replay_->source(); source && *source < begin) {
      positions.push_back(*source);
    }
    const auto producers = evidence_.producers;
    for (std::size_t p = producers.empty() ? begin : 0; p < replay_->size(); ++p) {
      if (p >= begin ||
          std::binary_search(producers.begin(), producers.end(), replay_->order()[p])) {
        positions.push_back(p);
      }
    }
    return positions;
  }

  /// The scope is the elements of the suspects, then also of the open calls and the latest ones.
  bool cut_by_elements() {
    std::vector<CallId> chosen = evidence_.failure.suspects;
    const auto cut = [&] {
      trials_.charge(evidence_.calls.size());
      chosen.push_back(failing_);
      return cut_among(calls_on_elements_of(model_, chosen, evidence_.calls));
    };
    if (cut()) return true;
    const std::vector<CallId> open = open_calls();
    chosen.insert(chosen.end(), open.begin(), open.end());
    for (const std::size_t width : scope_widths) {
      if (2 * width > evidence_.prefix.size()) break;
      for (const Entry entry : std::span(evidence_.prefix).last(width))
        chosen.push_back(entry.call);
      if (cut()) return true;
    }
    return false;
  }

  /// Whether some call leaves a state that depends on the one before, unlike those of a register.
  [[nodiscard]] bool lacks_plain_states() const {
    for (std::size_t p = 0; p < replay_->size(); ++p) {
      if (replay_->facts(replay_->kind(p)).leaves == no_state && replay_->changes(p)) return true;
    }
    return false;
  }

  [[nodiscard]] bool accumulates() const {
    return replay_->support(positions_from(replay_->size() - 1)).size() > long_support;
  }

  /// Where the order is cut for a state to stand for the calls before: ahead of all that overlaps
  /// the failing call, and if possible at a state that it, or else another call, saw.
  [[nodiscard]] std::size_t restart_position() const {
    const auto order = replay_->order();
    const auto precedes = [&](CallId call) {
      return history_.status[call] != Status::ok ||
             history_.returned[call] < history_.invoked[failing_];
    };
    const std::size_t overlap =
        std::find_if_not(order.begin(), order.end(), precedes) - order.begin();
    if (const auto chance = replay_->last_chance(); chance && *chance + long_support >= overlap) {
      return std::min(*chance, overlap);
    }
    for (std::size_t p = overlap; p > 0 && p + long_support > overlap; --p) {
      if (replay_->facts(replay_->kind(p - 1)).read_only) return p;
    }
    return overlap;
  }

  void cut_from_state() {
    const std::size_t position = restart_position();
    Counterexample blank{.initial = replay_->machine().to_value(replay_->state(position))};
    if (position == 0 || !blank.initial) return;
    const std::shared_ptr<const BoundModel> model = model_.starting_from(*blank.initial);
    if (!model) return;
    blank.restarted = model;
    std::vector<bool> replaced(history_.size());
    for (const CallId call : replay_->order().first(position)) replaced[call] = true;
    std::vector<CallId> rest;
    std::copy_if(evidence_.calls.begin(), evidence_.calls.end(), std::back_inserter(rest),
                 [&](CallId call) { return !replaced[call]; });
    cut_whole({*model, failing_, prefix_ending_in(history_, rest, failing_), rest},
              std::move(blank));
  }

  const Evidence& evidence_;
  const BoundModel& model_;
  const History& history_;
  CallId failing_;
  Replay* replay_;
  Trials& trials_;
  Counterexample best_;
  Counterexample unfinished_;
};

}  // namespace

Counterexample shrink(const Evidence& evidence, Trials& trials) {
  return Shrinker(evidence, trials).shrink();
}

}  // namespace plumbline::explaining
