// Failure is monotone in the length of a prefix, so the shortest failing one can be bisected for.
// A search of a whole prefix costs as much as the check did, though. So the place is first found by
// small searches: a window that fails from any state shows that a prefix fails, and a continuation
// of the order known so far shows that one passes. Whole prefixes are searched only for the rest.

#include "explain/failing.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "explain/any_state.hpp"
#include "explain/tuning.hpp"
#include "explain/weakening.hpp"

namespace plumbline::explaining {
namespace {

/// Prefixes below `low` are linearizable, and prefix `high` is not.
struct Bracket {
  std::size_t low;
  std::size_t high;
};

/// Closes the bracket in strides that double, starting at `guess`. `probe` moves one end to the
/// prefix that it is given or beyond, or else returns false.
void close_bracket(Bracket& bracket, std::size_t guess,
                   const std::function<bool(std::size_t)>& probe) {
  if (bracket.low < bracket.high && guess < bracket.high && !probe(std::max(guess, bracket.low))) {
    return;
  }
  const bool downward = bracket.high <= guess;
  for (std::size_t stride = 1; bracket.low < bracket.high; stride *= 2) {
    stride = std::min(stride, (bracket.high - bracket.low + 1) / 2);
    if (!probe(downward ? bracket.high - stride : bracket.low + stride - 1)) return;
  }
}

class FailureFinder {
 public:
  FailureFinder(const BoundModel& model, const Result& violation, Trials& trials)
      : model_(model),
        history_(model.history()),
        violation_(violation),
        entries_(entries_of(history_, violation.subject_calls)),
        trials_(trials),
        given_(violation.window),
        found_{.order = violation.order, .suspects = violation.suspects} {
    const CallId reached = violation.reach.deadline;
    for (const auto [call, role] : entries_) {
      if (role != Role::mandatory) continue;
      if (reached == no_call || history_.returned[call] >= history_.returned[reached]) {
        returns_.emplace_back(history_.returned[call], call);
      }
    }
    std::ranges::sort(returns_);
    whole_ = {0, returns_.size() - 1};
    for (const CallId call : found_.suspects) guess_later(entry_of(history_, call));
    for (const Entry entry : violation.window.entries) guess_later(entry);
  }

  Failure find() && {
    if (returns_.empty()) return {.call = entries_.back().call};
    const std::size_t calls = entries_.size();
    const Allowance nearby = stage_allowance(violation_);
    trials_.within(nearby, [&] { look_nearby(); });
    if (window_at_ == nowhere && calls > short_history) {
      trials_.within(nearby, [&] { continue_order(); });
    }
    const std::size_t first_guess = guess_;
    trials_.within(prefix_allowance(violation_), [&] {
      if (!given_.entries.empty() && !window_is_first_) return;
      close_bracket(whole_, guess_, [&](std::size_t k) { return probe_whole(k, first_guess); });
    });
    if (window_at_ != guess_) guess_ = std::clamp(guess_, whole_.low, whole_.high);
    if (window_at_ != guess_ && guess_ != first_guess) {
      trials_.within(nearby, [&] { look_nearby(); });
    }
    // Short of the first failure, one with a small proof is of more use than one without.
    if (whole_.low < whole_.high && window_at_ != nowhere) guess_ = window_at_;

    found_.call = returns_[guess_].second;
    found_.certainty = guess_ < whole_.high  ? Certainty::guess
                       : whole_.low < guess_ ? Certainty::fails
                                             : Certainty::first;
    found_.complete = ordered_up_to_ == guess_;
    if (window_at_ != guess_) found_.window = {};
    if (!found_.complete) found_.replay.reset();
    return std::move(found_);
  }

 private:
  static constexpr std::size_t nowhere = ~std::size_t{0};

  /// How many of `returns_` come before the return of a call.
  [[nodiscard]] std::size_t rank(CallId call) const {
    return std::ranges::lower_bound(returns_, std::pair{history_.returned[call], call}) -
           returns_.begin();
  }
  void guess_later(Entry suspect) {
    if (suspect.role == Role::mandatory) guess_ = std::max(guess_, rank(suspect.call));
  }
  [[nodiscard]] Entries prefix(std::span<const Entry> entries, std::size_t k) const {
    return prefix_ending_in(history_, entries, returns_[k].second);
  }

  /// Takes an order that explains the first `passed` returns.
  void advance(std::size_t passed, std::vector<CallId> order) {
    if (passed <= whole_.low) return;
    ordered_up_to_ = whole_.low = passed;
    found_.order = std::move(order);
    found_.replay.reset();
  }

  bool probe_whole(std::size_t k, std::size_t first_guess) {
    Decision decision = trials_.run(model_, prefix(entries_, k), true);
    if (explained(decision)) advance(k + 1, std::move(decision.order));
    if (!refuted(decision)) return explained(decision);
    guess_ = whole_.high = k;
    if (!given_.entries.empty() && !decision.window.entries.empty())
      given_ = std::move(decision.window);
    // Those of the whole history are the better suspects, unless they lie elsewhere.
    if (k < first_guess) found_.suspects = std::move(decision.suspects);
    if (const CallId reached = decision.reach.deadline; reached != no_call) {
      const auto instant = std::pair{history_.returned[reached], CallId{0}};
      advance(std::ranges::lower_bound(returns_, instant) - returns_.begin(),
              std::move(decision.order));
    }
    return true;
  }

  /// Looks for a small part of a prefix near the guess that fails by itself.
  void look_nearby() {
    if (!given_.entries.empty()) {
      // Open calls can make a window far harder than it was with their answers.
      if (!refute_with_bystanders(given_) || !window_is_first_) take_as_given();
      return;
    }
    const bool container = has_elements(model_, entries_);
    if (container && !found_.suspects.empty()) {
      trials_.charge(entries_.size() / calls_a_step);
      if (refute_with_bystanders(
              {on_elements_of(model_, found_.suspects, entries_), nullptr, true}))
        return;
    }
    if (entries_.size() <= short_history) return;
    for (const std::size_t margin : window_margins) {
      trials_.charge(entries_.size() / calls_a_step);
      const Bracket range = around_guess(margin);
      if (container) {
        std::vector<CallId> chosen = calls_of(running_during(range));
        chosen.insert(chosen.end(), found_.suspects.begin(), found_.suspects.end());
        if (refute({on_elements_of(model_, chosen, entries_), nullptr, true}, range)) return;
      } else if (refute({window_before(range, margin), from_any_state(model_)}, range)) {
        return;
      }
    }
  }

  /// The search's window ends at the call that no order got past, or else at its last.
  void take_as_given() {
    found_.window = given_;
    Entries& entries = found_.window.entries;
    guess_ = 0;
    for (const Entry entry : entries) guess_later(entry);
    window_at_ = guess_;
    if (found_.suspects.size() != 1 || rank(found_.suspects[0]) >= guess_) return;
    const CallId obstacle = found_.suspects[0];
    Entries shorter = entries;
    for (Entry& entry : shorter) {
      if (entry.role == Role::mandatory && returns_before(history_, obstacle, entry.call))
        entry.role = Role::optional;
    }
    std::erase_if(shorter, [&](Entry entry) {
      return history_.invoked[entry.call] > history_.returned[obstacle];
    });
    if (returns_[rank(obstacle)].second != obstacle ||
        !refuted(trials_.run(given_.model ? *given_.model : model_, shorter)))
      return;
    entries = std::move(shorter);
    window_at_ = guess_ = rank(obstacle);
  }

  /// A call that cannot matter with its answer may do so while it is in flight.
  bool refute_with_bystanders(const RefutedWindow& near) {
    const Bracket range = around_guess(window_margins[1]);
    return refute(near, range, running_during(range));
  }

  /// The prefixes within a margin of the guess, from `low` to `high`, that may be the first to
  /// fail.
  [[nodiscard]] Bracket around_guess(std::size_t margin) const {
    return {std::max(whole_.low, guess_ - std::min(guess_, margin)),
            std::min(whole_.high, guess_ + margin)};
  }

  /// The answered calls that are in flight at some cut of the range.
  [[nodiscard]] Entries running_during(Bracket range) const {
    Entries running;
    std::ranges::copy_if(entries_, std::back_inserter(running), [&](Entry entry) {
      return history_.returned[entry.call] >= returns_[range.low].first &&
             history_.invoked[entry.call] <= returns_[range.high].first &&
             entry.role == Role::mandatory;
    });
    return running;
  }

  /// A window that begins `margin` calls before the one guessed at was invoked, and covers the
  /// range.
  [[nodiscard]] Entries window_before(Bracket range, std::size_t margin) const {
    const Entry suspect{returns_[guess_].second, Role::mandatory};
    const std::size_t place =
        std::ranges::lower_bound(entries_, suspect, by_call) - entries_.begin();
    const Instant begin = std::min(history_.invoked[entries_[place - std::min(place, margin)].call],
                                   history_.invoked[suspect.call]);
    return window_between(history_, entries_, begin, returns_[range.high].first);
  }

  /// Finds the first prefix in the range that fails when only `near` is left of it, with those
  /// `bystanders` that are in flight.
  bool refute(const RefutedWindow& near, Bracket range, const Entries& bystanders = {}) {
    ++range.high;
    close_bracket(range, guess_, [&](std::size_t k) {
      const BoundModel& judge = near.model ? *near.model : model_;
      Entries running = prefix(bystanders, k);
      std::erase_if(running, [](Entry entry) { return entry.role != Role::open; });
      Entries entries = merged(prefix(near.entries, k), running);
      if (near.model) entries = without_idle(entries, readers_among(model_, entries, trials_));
      const Decision decision = trials_.run(judge, without_irrelevant(judge, entries, trials_));
      if (explained(decision)) range.low = k + 1;
      if (!refuted(decision)) return explained(decision);
      window_at_ = range.high = whole_.high = k;
      entries = merged(Entries{{returns_[k].second, Role::mandatory}}, entries);
      found_.window = {std::move(entries), near.model, near.from_initial};
      return true;
    });
    window_is_first_ = range.low == range.high;
    if (window_at_ != range.high) return false;
    guess_ = window_at_;
    return true;
  }

  /// Searches on from a late state of the order. A pass extends the order. A failure proves
  /// nothing, since another order may reach another state, but it is a good guess.
  void continue_order() {
    if (found_.order.empty() || !can_replay(model_, entries_)) return;
    const CallId next = returns_[whole_.low].second;
    const Entries known = prefix(entries_, whole_.low);
    found_.replay = std::make_unique<Replay>(model_, known, found_.order, next, trials_);
    if (!found_.replay->complete()) return;
    const std::size_t overlap = found_.replay->first_overlap(next);
    const Restart restart =
        found_.replay->restart_at(overlap - std::min(overlap, window_margins[0]), entries_);
    if (!restart.model) return;
    const std::vector<CallId> before(found_.order.begin(), found_.order.begin() + restart.position);
    const std::size_t top = std::min(whole_.high, std::max(guess_, whole_.low) + window_margins[1]);
    Bracket range{whole_.low, top + 1};
    close_bracket(range, guess_, [&](std::size_t k) {
      trials_.charge(restart.rest.size() / calls_a_step);
      Decision decision = trials_.run(*restart.model, prefix(restart.rest, k), true);
      if (refuted(decision)) guess_ = range.high = k;
      if (decision.verdict != Verdict::linearizable) return refuted(decision);
      decision.order.insert(decision.order.begin(), before.begin(), before.end());
      advance(range.low = k + 1, std::move(decision.order));
      return true;
    });
  }

  const BoundModel& model_;
  const History& history_;
  const Result& violation_;
  const Entries entries_;
  Trials& trials_;
  RefutedWindow given_;  ///< by the search that refuted the shortest prefix
  Failure found_;
  /// The answered calls that the refutation did not get past. Prefix k ends in the k-th.
  std::vector<std::pair<Instant, CallId>> returns_;
  Bracket whole_{};
  std::size_t guess_ = 0;
  std::size_t ordered_up_to_ = 0;    ///< the order explains the returns before this one
  bool window_is_first_ = false;     ///< it was seen to pass at the cut before
  std::size_t window_at_ = nowhere;  ///< the prefix that the window refutes
};

}  // namespace

Failure find_failure(const BoundModel& model, const Result& violation, Trials& trials) {
  return FailureFinder(model, violation, trials).find();
}

}  // namespace plumbline::explaining
