// Making a mandatory call optional can only help an order, so "still fails with the rest optional"
// is monotone, and bisection finds a core of calls that suffice. The core need not make sense
// alone: a read may have lost its write. The order that explains everything before the failing
// call supplies what is missing. Last, whatever can still go is dropped.

#include "explain/counterexample.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "explain/producers.hpp"
#include "explain/replay.hpp"
#include "explain/weakening.hpp"

namespace plumbline::explaining {
namespace {

bool holds_call(std::span<const CallId> ascending, CallId call) {
  return std::binary_search(ascending.begin(), ascending.end(), call);
}

class Minimiser {
 public:
  Minimiser(const Scope& scope, Trials& trials, Counterexample& counterexample)
      : scope_(scope),
        model_(scope.model),
        history_(scope.model.history()),
        trials_(trials),
        counterexample_(counterexample) {}

  bool cut() {
    Decision before;
    if (scope_.order == nullptr) {
      before = trials_.run(model_, with_open(scope_.entries, scope_.failing), true);
      if (!explained(before) || !refuted(trials_.run(model_, scope_.entries))) return false;
    }
    counterexample_.entries = scope_.entries;
    if (has_elements(model_, scope_.entries)) {
      keep_needed_elements();
    } else {
      keep_needed_steps(scope_.order != nullptr ? *scope_.order : before.order);
    }
    add_late_producer();
    if (answer_can_arise(counterexample_.entries)) {
      answer_must_arise_ = true;
      pinned_.clear();
    }
    restore_answers();
    drop_what_can_go();
    return true;
  }

 private:
  /// The scope with only the given places, and the other calls on their elements, left mandatory.
  [[nodiscard]] Entries requiring(std::span<const std::size_t> core,
                                  std::span<const std::size_t> more) const {
    Entries entries = scope_.entries;
    for (Entry& entry : entries) {
      if (entry.role == Role::mandatory) entry.role = Role::optional;
    }
    std::unordered_set<ValueId> elements;
    for (const auto places : {core, more}) {
      for (const std::size_t place : places) {
        entries[place].role = Role::mandatory;
        elements.insert(model_.element(entries[place]));
      }
    }
    elements.erase(absent);
    for (Entry& entry : entries) {
      if (!elements.empty() && entry.role == Role::optional &&
          elements.contains(model_.element(entry))) {
        entry.role = Role::mandatory;
      }
    }
    return entries;
  }

  /// The shortest run of the latest calls that is enough must need its earliest call. That one
  /// joins the core, and the search goes on among the later ones.
  std::vector<CallId> find_core() {
    std::vector<std::size_t> core;
    std::vector<std::size_t> latest;
    for (std::size_t place = scope_.entries.size(); place-- > 0;) {
      const Entry entry = scope_.entries[place];
      if (entry.role != Role::mandatory) continue;
      (entry.call == scope_.failing ? core : latest).push_back(place);
    }
    std::stable_sort(latest.begin(), latest.end(), [&](std::size_t a, std::size_t b) {
      return history_.returned[scope_.entries[a].call] > history_.returned[scope_.entries[b].call];
    });
    const auto enough = [&](std::size_t count) {
      return refuted(trials_.run(
          model_,
          without_irrelevant(model_, requiring(core, std::span(latest).first(count)), trials_)));
    };
    for (std::size_t high = latest.size(); high > 0; --high) {
      for (std::size_t low = 0; low < high;) {
        const std::size_t count = std::min(2 * low, (low + high) / 2);
        if (enough(count)) {
          high = count;
        } else {
          low = count + 1;
        }
      }
      if (high == 0) break;
      core.push_back(latest[high - 1]);
    }
    Entries required = requiring(core, {});
    std::erase_if(required, [](Entry entry) { return entry.role != Role::mandatory; });
    return calls_of(required);
  }

  void keep_needed_steps(std::span<const CallId> order) {
    Replay replay(model_, scope_.entries, order, scope_.failing, trials_);
    if (!replay.last_chance())
      pinned_ = producers_of(model_, scope_.failing, scope_.background, trials_);
    if (!replay.complete()) return;
    const std::vector<CallId> core = find_core();
    const auto source = replay.source();
    std::vector<std::size_t> required;
    for (std::size_t p = 0; p < replay.size(); ++p) {
      const CallId call = replay.order()[p];
      if (call == scope_.failing) continue;
      if (p == source || holds_call(core, call) || holds_call(pinned_, call)) required.push_back(p);
    }
    std::vector<CallId> kept = core;
    kept.insert(kept.end(), pinned_.begin(), pinned_.end());
    for (const std::size_t p : replay.support(required)) kept.push_back(replay.order()[p]);
    std::sort(kept.begin(), kept.end());
    std::erase_if(counterexample_.entries,
                  [&](Entry entry) { return !holds_call(kept, entry.call); });
  }

  /// In a container the calls on the core's elements need no others. And as long as each element
  /// has all of its calls or none, a monitor can decide the trials.
  void keep_needed_elements() {
    pinned_ = producers_of(model_, scope_.failing, scope_.background, trials_);
    std::unordered_set<ValueId> needed{absent};
    for (const auto& calls : {find_core(), pinned_}) {
      for (const CallId call : calls) needed.insert(model_.element(entry_of(history_, call)));
    }
    std::erase_if(counterexample_.entries,
                  [&](Entry entry) { return !needed.contains(model_.element(entry)); });

    std::map<ValueId, Entries> calls_on;
    std::vector<ValueId> elements;
    for (const Entry entry : counterexample_.entries) {
      const ValueId element = model_.element(entry_of(history_, entry.call));
      if (element != absent && !calls_on.contains(element)) elements.push_back(element);
      calls_on[element].push_back(entry);
    }
    for (const ValueId element : elements) try_dropping(calls_on[element]);
  }

  /// A call invoked after the failing one returned changes no verdict while it is open.
  void add_late_producer() {
    if (pinned_.empty() || history_.invoked[pinned_[0]] <= history_.returned[scope_.failing])
      return;
    Entries& entries = counterexample_.entries;
    entries.insert(std::partition_point(entries.begin(), entries.end(),
                                        [&](Entry entry) { return entry.call < pinned_[0]; }),
                   {pinned_[0], Role::open});
  }

  /// Calls that the cut made open get their answers back, wherever the rest explains them.
  void restore_answers() {
    for (std::size_t i = 0; i < counterexample_.entries.size(); ++i) {
      const Entry entry = counterexample_.entries[i];
      if (entry.role != Role::open || history_.status[entry.call] != Status::ok) continue;
      Entries answered = counterexample_.entries;
      answered[i].role = Role::mandatory;
      if (only_the_answer_fails(answered) && (!answer_must_arise_ || answer_can_arise(answered))) {
        counterexample_.entries = std::move(answered);
      }
    }
  }

  bool only_the_answer_fails(const Entries& entries) {
    return explained(trials_.run(model_, with_open(entries, scope_.failing)));
  }

  /// Whether some of the calls bring about a state in which the failing one gives its answer.
  bool answer_can_arise(Entries entries) {
    for (Entry& entry : entries) {
      if (entry.role == Role::mandatory && entry.call != scope_.failing)
        entry.role = Role::optional;
    }
    return explained(trials_.run(model_, without_irrelevant(model_, std::move(entries), trials_)));
  }

  /// The cheap tests come first. Failing in the background implies failing alone.
  bool try_dropping(std::span<const Entry> unwanted) {
    Entries rest = counterexample_.entries;
    std::erase_if(rest, [&](Entry entry) {
      return entry.call != scope_.failing && !holds_call(pinned_, entry.call) &&
             std::binary_search(unwanted.begin(), unwanted.end(), entry, by_call);
    });
    if (rest.size() == counterexample_.entries.size() || !only_the_answer_fails(rest) ||
        !refuted(trials_.run(model_, rest)) || (answer_must_arise_ && !answer_can_arise(rest)) ||
        !refuted(decide_in_background(model_, rest, scope_.background, trials_))) {
      return false;
    }
    counterexample_.entries = std::move(rest);
    return true;
  }

  bool try_dropping(std::size_t begin, std::size_t count) {
    const std::span<const Entry> entries = counterexample_.entries;
    return try_dropping(entries.subspan(begin, std::min(count, entries.size() - begin)));
  }

  /// Halves, quarters and so on, and then single calls until none goes.
  void drop_what_can_go() {
    for (std::size_t run = counterexample_.entries.size() / 2; run > 1; run = (run + 1) / 2) {
      for (std::size_t begin = 0; begin + 1 < counterexample_.entries.size();) {
        if (!try_dropping(begin, run)) begin += run;
      }
    }
    for (bool dropped = true; dropped;) {
      const std::size_t abandoned = trials_.abandoned();
      dropped = false;
      for (std::size_t i = 0; i < counterexample_.entries.size();) {
        if (try_dropping(i, 1)) {
          dropped = true;
        } else {
          ++i;
        }
      }
      if (!dropped) counterexample_.minimal = trials_.abandoned() == abandoned;
    }
  }

  const Scope& scope_;
  const BoundModel& model_;
  const History& history_;
  Trials& trials_;
  Counterexample& counterexample_;
  /// What the failing call saw stays in one of two ways: some of the calls must be able to bring
  /// its answer about or, if none can, its producers are never dropped.
  bool answer_must_arise_ = false;
  std::vector<CallId> pinned_;
};

}  // namespace

Decision decide_in_background(const BoundModel& model, std::span<const Entry> kept,
                              std::span<const CallId> background, Trials& trials) {
  const Entries entries =
      without_irrelevant(model, with_rest_optional(model.history(), kept, background), trials);
  Decision decision = trials.run(model, entries);
  if (refuted(decision) || explained(decision)) return decision;

  // Making the bystanders open allows more orders, so a refutation still holds. It can be far
  // quicker, since the model may then merge all the values that only they saw.
  Entries relaxed = entries;
  for (Entry& entry : relaxed) {
    const auto concerns = [&](Entry one) {
      return model.produces(entry.call, one.call).value_or(true);
    };
    if (entry.role == Role::optional && std::none_of(kept.begin(), kept.end(), concerns)) {
      entry.role = Role::open;
    }
  }
  if (relaxed == entries) return decision;
  Decision second = trials.run(model, relaxed);
  return refuted(second) ? second : decision;
}

bool minimise(const Scope& scope, Trials& trials, Counterexample& counterexample) {
  return Minimiser(scope, trials, counterexample).cut();
}

}  // namespace plumbline::explaining
