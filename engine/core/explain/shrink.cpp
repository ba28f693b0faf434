// Trials over a whole prefix are slow, so a counterexample is sought in small scopes, one after
// another, until one is short enough to read. The scopes that prove the most come first: those that
// start from the initial state or from any state, and then those that start from a state which the
// order reaches. Each has its own allowance, so that a hard one cannot starve the next.

#include "explain/shrink.hpp"

#include <algorithm>
#include <utility>

#include "explain/any_state.hpp"
#include "explain/tuning.hpp"
#include "explain/weakening.hpp"

namespace plumbline::explaining {
namespace {

/// How many calls of the order a scope holds, in turn.
constexpr std::size_t scope_widths[] = {8, 64, 1024};
/// How far before the failing call a state is looked for from which its answer can arise.
constexpr std::size_t restart_distances[] = {0, 4, 16};
/// A model accumulates if it takes more calls than this to rebuild a state.
constexpr std::size_t long_support = 24;
/// Building the states of a long container takes about this many steps a call.
constexpr std::size_t container_steps_a_call = 4;

/// Its length, with a few calls added for each thing that it leaves unproven.
std::size_t cost_of(const Counterexample& one) {
  return one.entries.size() + (one.initial ? 6 : 0) + (one.conclusive ? 0 : one.initial ? 3 : 11);
}

class Shrinker {
 public:
  Shrinker(const Evidence& evidence, Trials& trials)
      : evidence_(evidence),
        model_(evidence.model),
        history_(evidence.model.history()),
        failing_(evidence.failure.call),
        prefix_(evidence.prefix),
        replay_(evidence.replay),
        trials_(trials) {}

  Counterexample shrink() && {
    const RefutedWindow& window = evidence_.failure.window;
    const bool container = has_elements(model_, prefix_);
    const bool given = !evidence_.violation.window.entries.empty();
    const bool small_window = window.entries.size() <= most_calls_to_sift;
    bool accumulates = container;
    if (given) stage([&] { from_window(); });
    if (prefix_.size() <= short_history) stage([&] { from_start(); });
    if (!given && !evidence_.failure.suspects.empty()) stage([&] { from_suspects(); });
    if (replay_ != nullptr && !container) {
      stage([&] {
        accumulates = replay_->support(positions_from(replay_->size() - 1)).size() > long_support;
        if (!accumulates) from_end_of_order();
      });
    }
    // The newer write that a window from any state may lack is the first call after a stated one.
    const bool window_first = !given && small_window && (container || !accumulates);
    if (window_first) stage([&] { from_window(); });
    from_stated_state();
    if (!given && !window_first) stage([&] { from_window(); });
    if (replay_ != nullptr && !container && accumulates) stage([&] { from_end_of_order(); });
    if (prefix_.size() > short_history && prefix_.size() <= most_calls_to_sift)
      stage([&] { from_start(); });
    if (!best_.entries.empty() && !best_.model) restart_within(Entries(best_.entries));
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool satisfied() const {
    return !best_.entries.empty() && cost_of(best_) <= readable_calls;
  }

  /// What a stage has found is offered even if it is interrupted.
  void stage(const std::function<void()>& work) {
    if (satisfied()) return;
    trials_.within(stage_allowance(evidence_.violation), work);
    offer();
  }
  void offer() {
    Counterexample found = std::exchange(found_, {});
    if (!found.entries.empty() && (best_.entries.empty() || cost_of(found) < cost_of(best_))) {
      best_ = std::move(found);
    }
  }

  bool minimise_among(Entries entries, Counterexample start, bool put_back = true) {
    found_ = std::move(start);
    return minimise({found_.model ? *found_.model : model_, failing_, std::move(entries),
                     evidence_.producers, put_back},
                    trials_, found_);
  }

  void from_start() {
    const Failure& failure = evidence_.failure;
    const bool known = failure.certainty == Certainty::first && failure.complete;
    if (failure.certainty == Certainty::guess && !refuted(trials_.run(model_, prefix_))) return;
    found_ = {.conclusive = true};
    minimise(
        {model_, failing_, prefix_, evidence_.producers, true, known ? &failure.order : nullptr},
        trials_, found_);
  }

  void from_window() {
    const auto& [entries, model, from_initial] = evidence_.failure.window;
    if (entries.empty()) return;
    found_ = {.model = model, .from_any_state = !from_initial, .conclusive = true};
    minimise({.model = model ? *model : model_,
              .failing = failing_,
              .entries = entries,
              .producers = evidence_.producers,
              .readers = model ? readers_among(model_, entries, trials_) : std::vector<CallId>()},
             trials_, found_);
  }

  /// Shrinks among some calls and the open ones, and then puts the whole prefix back. If what is
  /// left still fails, it is minimal there too, since more optional calls only make dropping
  /// harder.
  void minimise_then_confirm(std::vector<CallId> calls) {
    calls.push_back(failing_);
    std::ranges::sort(calls);
    trials_.charge(prefix_.size() / calls_a_step);
    Entries scope;
    std::ranges::copy_if(prefix_, std::back_inserter(scope), [&](Entry entry) {
      return std::ranges::binary_search(calls, entry.call) ||
             (entry.role == Role::open && model_.element(entry) == absent);
    });
    if (!minimise_among(std::move(scope), {})) return;
    found_.conclusive = found_.from_any_state = fails_from_any_state(found_.entries);
    if (found_.conclusive) return;
    found_.conclusive = refuted(decide_in_background(model_, found_.entries, prefix_, trials_));
  }

  bool fails_from_any_state(const Entries& kept) {
    const auto model = from_any_state(model_);
    if (has_elements(model_, kept) || !refuted(trials_.run(*model, kept))) return false;
    Instant begin = never;
    for (const auto [call, role] : kept) {
      if (role == Role::mandatory) begin = std::min(begin, history_.invoked[call]);
    }
    const Entries window = window_between(history_, prefix_, begin, never);
    return refuted(decide_in_background(*model, kept, window, trials_));
  }

  /// The scope is the calls that a monitor named, with the others on their elements.
  void from_suspects() {
    std::vector<CallId> calls = evidence_.failure.suspects;
    if (evidence_.producers.size() <= readable_calls) {
      calls.insert(calls.end(), evidence_.producers.begin(), evidence_.producers.end());
    }
    calls.push_back(failing_);
    // Calls on no element may be needed to clear the way, but there can be many of them.
    const Entries near =
        has_elements(model_, prefix_) ? on_elements_of(model_, calls, prefix_) : Entries();
    for (const bool with_others : {false, true}) {
      const std::size_t before = calls.size();
      for (const Entry entry : near) {
        if ((model_.element(entry_of(history_, entry.call)) == absent) == with_others)
          calls.push_back(entry.call);
      }
      if (calls.size() > most_calls_to_sift || (with_others && calls.size() == before)) return;
      // Nothing but the confirmation ties this scope to the real history.
      trials_.within(stage_allowance(evidence_.violation), [&] { minimise_then_confirm(calls); });
      if (found_.conclusive) return;
      found_ = {};
    }
  }

  /// The scope is the end of the order, the call that the failing one saw, and their support.
  void from_end_of_order() {
    const std::size_t earliest = replay_->earliest(failing_);
    for (const std::size_t width : scope_widths) {
      if (2 * width > earliest || satisfied()) return;
      std::vector<CallId> calls;
      for (const std::size_t p : replay_->support(positions_from(earliest - width))) {
        calls.push_back(replay_->order()[p]);
      }
      minimise_then_confirm(std::move(calls));
      offer();
    }
  }

  /// The positions from `begin` on, after the earlier ones that produced what the failing call saw.
  [[nodiscard]] std::vector<std::size_t> positions_from(std::size_t begin) const {
    const auto source = replay_->source();
    const bool by_producers = !source && !evidence_.producers.empty();
    std::vector<std::size_t> positions;
    if (source && *source < begin) positions.push_back(*source);
    for (std::size_t p = by_producers ? 0 : begin; p < replay_->size(); ++p) {
      if (p >= begin || std::ranges::binary_search(evidence_.producers, replay_->order()[p])) {
        positions.push_back(p);
      }
    }
    return positions;
  }

  void from_stated_state() {
    if (replay_ != nullptr) return restart(*replay_, prefix_);
    if (!evidence_.failure.complete || !has_elements(model_, prefix_)) return;
    std::optional<Replay> replay;
    stage([&] {
      trials_.charge(container_steps_a_call * prefix_.size() - prefix_.size());
      replay.emplace(model_, prefix_, evidence_.failure.order, failing_, trials_);
    });
    if (replay && replay->complete()) restart(*replay, prefix_);
  }

  /// A long counterexample may have an order that was too hard to find for the whole prefix.
  void restart_within(const Entries& entries) {
    std::optional<Replay> replay;
    stage([&] {
      const Decision before = trials_.run(model_, with_open(entries, failing_), true);
      replay.emplace(model_, entries, before.order, failing_, trials_);
    });
    if (!replay || !replay->complete()) return;
    restart(*replay, entries);
    // It was tested against these calls only.
    if (best_.entries.size() < entries.size()) best_.conclusive = false;
  }

  /// The calls of `restart` that the order has within `width` of its start, and the failing one.
  /// With `in_flight`, the answered calls that the order leaves out are added.
  [[nodiscard]] Entries next_calls(const Replay& replay, const Restart& restart, std::size_t width,
                                   bool in_flight) const {
    const auto later = replay.order().subspan(restart.position);
    std::vector<CallId> calls(later.begin(), later.begin() + std::min(width, later.size()));
    calls.push_back(failing_);
    std::ranges::sort(calls);
    Entries entries = restart.rest;
    std::erase_if(entries, [&](Entry entry) {
      return !std::ranges::binary_search(calls, entry.call) &&
             !(in_flight && history_.status[entry.call] == Status::ok);
    });
    return entries;
  }

  /// The last state of the order in which the failing call is legal, so that the next call is the
  /// one it conflicts with. Failing that, a late one from which another order gives its answer.
  Restart choose_restart(Replay& replay, const Entries& entries) {
    if (const auto chance = replay.last_chance()) return replay.restart_at(*chance, entries);
    const std::size_t overlap = replay.first_overlap(failing_);
    for (const std::size_t distance : restart_distances) {
      Restart restart = replay.restart_at(overlap - std::min(overlap, distance), entries);
      if (!restart.model ||
          answer_can_arise(*restart.model, next_calls(replay, restart, replay.size(), true),
                           failing_, trials_)) {
        return restart;
      }
    }
    return replay.restart_at(overlap, entries);
  }

  /// What follows a position of the order fails from the state there, or the prefix would pass. It
  /// is first shrunk with no regard to the dropped calls, which is cheap and gives a few calls.
  void restart(Replay& replay, const Entries& entries) {
    Restart restart;
    const auto start = [&](bool conclusive) {
      return Counterexample{
          .model = restart.model, .initial = restart.state, .conclusive = conclusive};
    };
    bool conclusive = false;
    stage([&] {
      restart = choose_restart(replay, entries);
      if (!restart.model) return;
      const bool along_order = replay.last_chance().has_value();
      for (std::size_t width = along_order ? 2 : replay.size() + 1;; width *= 4) {
        if (minimise_among(next_calls(replay, restart, width, !along_order), start(false), false))
          break;
        if (restart.position + width >= replay.size()) return;
      }
      trials_.within(extra_allowance, [&] {
        conclusive = found_.conclusive =
            refuted(decide_in_background(*restart.model, found_.entries, restart.rest, trials_));
      });
    });
    if (!restart.model || conclusive || restart.rest.size() > short_history) return;
    trials_.within(extra_allowance, [&] {
      if (refuted(trials_.run(*restart.model, restart.rest)))
        minimise_among(restart.rest, start(true));
    });
    offer();
  }

  const Evidence& evidence_;
  const BoundModel& model_;
  const History& history_;
  CallId failing_;
  const Entries& prefix_;
  Replay* replay_;
  Trials& trials_;
  Counterexample best_;
  Counterexample found_;  ///< by the stage at hand
};

}  // namespace

Counterexample shrink(const Evidence& evidence, Trials& trials) {
  return Shrinker(evidence, trials).shrink();
}

}  // namespace plumbline::explaining
