// Failure is monotone in the length of a prefix, so the shortest failing one can be bisected for.
// A search of a whole prefix is costly, though. So the place is first found among the calls near
// those that the refutation named, and one search of the prefix before it then confirms it.

#include "explain/failing.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "explain/weakening.hpp"
#include "model/executor.hpp"

namespace plumbline::explaining {
namespace {

/// How many calls on either side of a suspect are searched, in turn.
constexpr std::size_t window_margins[] = {16, 256};
constexpr std::size_t quick_to_search_whole = 128;

/// Prefixes below `low` are linearizable, and prefix `high` is not.
struct Bracket {
  std::size_t low;
  std::size_t high;
};

/// Closes the bracket in strides that double, starting at `guess`. `probe` moves one end to the
/// prefix that it is given or beyond, or else returns false.
bool close_bracket(Bracket& bracket, std::size_t guess,
                   const std::function<bool(std::size_t)>& probe) {
  if (bracket.low < bracket.high && guess < bracket.high && !probe(std::max(guess, bracket.low))) {
    return false;
  }
  const bool downward = bracket.high <= guess;
  for (std::size_t stride = 1; bracket.low < bracket.high; stride *= 2) {
    const std::size_t step = std::min(stride, (bracket.high - bracket.low + 1) / 2);
    stride = step;
    if (!probe(downward ? bracket.high - step : bracket.low + step - 1)) return false;
  }
  return true;
}

class FailureFinder {
 public:
  FailureFinder(const BoundModel& model, const Result& violation, Trials& trials)
      : model_(model),
        history_(model.history()),
        calls_(violation.subject_calls),
        trials_(trials),
        allowance_(stage_allowance(violation)),
        order_(violation.order),
        suspects_(violation.suspects) {
    const CallId reached = violation.reach.deadline;
    for (const CallId call : calls_) {
      if (history_.status[call] != Status::ok) continue;
      if (reached == no_call || history_.returned[call] >= history_.returned[reached]) {
        returns_.push_back(call);
      }
    }
    std::stable_sort(returns_.begin(), returns_.end(), [this](CallId a, CallId b) {
      return history_.returned[a] < history_.returned[b];
    });
    whole_ = {0, returns_.size() - 1};
    if (reached != no_call) suspects_.push_back(reached);
    for (const CallId call : suspects_) {
      if (history_.status[call] == Status::ok) guess_ = std::max(guess_, rank(call));
    }
  }

  Failure find() {
    if (returns_.empty()) return {.call = calls_.back(), .refuted_at = calls_.back()};
    bool certain = false;
    trials_.within(allowance_, [&] {
      if (calls_.size() > quick_to_search_whole) look_nearby();
      first_guess_ = guess_;
      certain = close_bracket(whole_, guess_, [this](std::size_t k) { return probe_whole(k); });
      if (!certain && guess_ < first_guess_) look_nearby();
    });
    const std::size_t last = std::clamp(certain ? whole_.high : guess_, whole_.low, whole_.high);
    return {returns_[last], returns_[whole_.high], std::move(order_), ordered_up_to_ == last,
            std::move(suspects_)};
  }

 private:
  /// The place of an answered call in `returns_`; 0 for one that returned before them all.
  [[nodiscard]] std::size_t rank(CallId call) const {
    return rank({history_.returned[call], call});
  }
  [[nodiscard]] std::size_t rank(std::pair<Instant, CallId> moment) const {
    return std::partition_point(
               returns_.begin(), returns_.end(),
               [&](CallId call) { return std::pair{history_.returned[call], call} < moment; }) -
           returns_.begin();
  }

  bool probe_whole(std::size_t k) {
    Decision decision = trials_.run(model_, prefix_ending_in(history_, calls_, returns_[k]), true);
    std::size_t passed = 0;
    if (refuted(decision)) {
      guess_ = whole_.high = k;
      // Those of the whole history are the better suspects, unless they lie elsewhere.
      if (k < first_guess_) suspects_ = std::move(decision.suspects);
      const CallId reached = decision.reach.deadline;
      if (reached != no_call) passed = rank({history_.returned[reached], 0});
    } else if (explained(decision)) {
      passed = k + 1;
    } else {
      return false;
    }
    if (passed > whole_.low) {
      ordered_up_to_ = whole_.low = passed;
      order_ = std::move(decision.order);
    }
    return true;
  }

  void look_nearby() {
    // Other removals in flight, being open, might take these elements. So this is only a guess.
    if (const auto few = calls_on_elements_of(model_, suspects_, calls_); !few.empty()) {
      guess_ = first_refuted(guess_, [&](CallId last) {
                 return prefix_ending_in(history_, few, last);
               }).value_or(guess_);
      return;
    }
    for (const std::size_t margin : window_margins) {
      if (const auto k = refute_after_overwrite(margin)) {
        guess_ = whole_.high = *k;
        return;
      }
    }
  }

  /// Only an overwrite, some way before the guess, and the calls that follow it stay mandatory.
  std::optional<std::size_t> refute_after_overwrite(std::size_t margin) {
    const CallId anchor = overwrite_before(returns_[guess_], margin);
    if (anchor == no_call) return std::nullopt;
    const std::size_t top = std::min(whole_.high, guess_ + margin);
    std::vector<CallId> near;
    for (const CallId call : calls_) {
      if (history_.invoked[call] > history_.returned[returns_[top]]) continue;
      if (history_.status[call] != Status::ok ||
          history_.returned[call] >= history_.invoked[anchor]) {
        near.push_back(call);
      }
    }
    return first_refuted(top, [&](CallId last) {
      Entries entries = prefix_ending_in(history_, near, last);
      for (Entry& entry : entries) {
        if (entry.role == Role::mandatory && entry.call != anchor &&
            history_.invoked[entry.call] <= history_.returned[anchor]) {
          entry.role = Role::optional;
        }
      }
      // A prefix that ends before the overwrite returns cannot be judged without its past.
      const bool anchored =
          std::count(entries.begin(), entries.end(), Entry{anchor, Role::mandatory}) == 1;
      return anchored ? without_irrelevant(model_, std::move(entries), trials_) : Entries{};
    });
  }

  [[nodiscard]] CallId overwrite_before(CallId call, std::size_t margin) const {
    Entries earlier;
    for (auto at = std::lower_bound(calls_.begin(), calls_.end(), call);
         at != calls_.begin() && earlier.size() < 4 * margin;) {
      --at;
      if (history_.status[*at] == Status::ok && history_.returned[*at] < history_.invoked[call]) {
        earlier.push_back({*at, Role::mandatory});
      }
    }
    std::reverse(earlier.begin(), earlier.end());
    Executor executor(model_.machine(), trials_.watch());
    const auto kinds = executor.load(earlier, Fidelity::exact);
    for (std::size_t i = earlier.size(); i > margin; --i) {
      if (executor.kinds()[kinds[i - margin - 1]].overwrites) return earlier[i - margin - 1].call;
    }
    return no_call;
  }

  /// The shortest prefix, up to `top`, whose weakened form is refuted.
  std::optional<std::size_t> first_refuted(std::size_t top,
                                           const std::function<Entries(CallId)>& weakened) {
    Bracket bracket{whole_.low, top + 1};
    close_bracket(bracket, guess_, [&](std::size_t k) {
      const Decision decision = trials_.run(model_, weakened(returns_[k]));
      if (refuted(decision)) bracket.high = k;
      if (explained(decision)) bracket.low = k + 1;
      return refuted(decision) || explained(decision);
    });
    return bracket.high <= top ? std::optional(bracket.high) : std::nullopt;
  }

  const BoundModel& model_;
  const History& history_;
  std::span<const CallId> calls_;
  Trials& trials_;
  Allowance allowance_;
  /// The answered calls that the refutation did not get past. Prefix k ends in the k-th.
  std::vector<CallId> returns_;
  Bracket whole_{};
  std::size_t guess_ = 0;
  std::size_t first_guess_ = 0;
  std::vector<CallId> order_;
  std::size_t ordered_up_to_ = 0;
  std::vector<CallId> suspects_;
};

}  // namespace

Failure find_failure(const BoundModel& model, const Result& violation, Trials& trials) {
  return FailureFinder(model, violation, trials).find();
}

}  // namespace plumbline::explaining
