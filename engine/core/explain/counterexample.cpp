// Making a mandatory call optional can only help an order, so "still fails with the rest optional"
// is monotone, and bisection finds a core of calls that suffice (Junker's QuickXplain). The core
// need not make sense alone: a read may have lost its write. An order that explains everything but
// the failing call supplies what is missing. Last, whatever can still go is dropped, in ever
// smaller runs (Zeller and Hildebrandt's delta debugging).

#include "explain/counterexample.hpp"

#include <algorithm>
#include <map>

#include "explain/replay.hpp"
#include "explain/weakening.hpp"

namespace plumbline::explaining {
namespace {

/// A call that saw the effects of more calls than this, such as a read of a set, keeps none of
/// them.
constexpr std::size_t most_pinned_producers = 4;
/// How many more calls a core may have for the sake of holding a write.
constexpr std::size_t price_of_a_write = 2;

bool holds_call(std::span<const CallId> ascending, CallId call) {
  return std::ranges::binary_search(ascending, call);
}

/// `anchor` stays mandatory too.
bool answer_arises(const BoundModel& model, Entries entries, CallId failing, CallId anchor,
                   Trials& trials) {
  for (Entry& entry : entries) {
    if (entry.role == Role::mandatory && entry.call != failing && entry.call != anchor) {
      entry.role = Role::optional;
    }
  }
  return explained(trials.run(model, without_irrelevant(model, std::move(entries), trials)));
}

class Minimiser {
 public:
  Minimiser(const Scope& scope, Trials& trials, Counterexample& found)
      : scope_(scope),
        model_(scope.model),
        history_(scope.model.history()),
        trials_(trials),
        found_(found),
        kept_(found.entries) {
    // From any state, a call's other producers have nothing to do with the proof.
    if (scope.producers.size() <= (found.from_any_state ? 1 : most_pinned_producers))
      pinned_ = scope.producers;
  }

  bool run() {
    Decision before;
    if (scope_.order == nullptr) {
      before = trials_.run(model_, with_open(scope_.entries, scope_.failing), true);
      // A scope that is a proof already is worth shrinking, whichever of its calls fails first.
      if (!found_.conclusive && (!explained(before) || !fails(scope_.entries))) return false;
      if (!explained(before)) before.order.clear();
    }
    kept_ = scope_.entries;
    if (has_elements(model_, kept_)) {
      drop_elements();
    } else if (scope_.put_back) {
      keep_needed_steps(scope_.order != nullptr ? *scope_.order : before.order);
    }
    if (found_.from_any_state) add_earlier_producers();
    answer_must_arise_ = answer_can_arise(kept_);
    if (answer_must_arise_) pinned_ = {};
    drop_what_can_go();
    return true;
  }

 private:
  bool fails(const Entries& entries) {
    return refuted(trials_.run(
        model_, without_irrelevant(model_, without_idle(entries, scope_.readers), trials_)));
  }
  bool only_the_answer_fails(const Entries& entries) {
    return explained(
        trials_.run(model_, without_idle(with_open(entries, scope_.failing), scope_.readers)));
  }
  /// Any answer can arise from some state, so an unknown start is fixed by the first call to
  /// return.
  bool answer_can_arise(Entries entries) {
    CallId first = scope_.failing;
    for (const auto [call, role] : entries) {
      if (role == Role::mandatory && history_.returned[call] < history_.returned[first])
        first = call;
    }
    std::erase_if(entries, [&](Entry entry) {
      return entry.call != first && entry.call != scope_.failing &&
             holds_call(scope_.readers, entry.call);
    });
    return answer_arises(model_, std::move(entries), scope_.failing,
                         found_.from_any_state ? first : no_call, trials_);
  }

  /// The shortest run of the candidates that is enough must need its last call. That one joins the
  /// core, and the search goes on among those before it.
  std::vector<CallId> core_among(std::span<const Entry> candidates) {
    Entries core{{scope_.failing, Role::mandatory}};
    const auto enough = [&](std::size_t count) {
      Entries required = core;
      required.insert(required.end(), candidates.begin(), candidates.begin() + count);
      std::ranges::sort(required, by_call);
      // What does not fail alone cannot fail with more calls to help, and that is quicker to see.
      return refuted(trials_.run(model_, required)) &&
             fails(with_rest_optional(history_, required, scope_.entries));
    };
    for (std::size_t high = candidates.size(); high > 0; --high) {
      for (std::size_t low = 0; low < high;) {
        const std::size_t count = std::min(2 * low, (low + high) / 2);
        if (enough(count)) {
          high = count;
        } else {
          low = count + 1;
        }
      }
      if (high == 0) break;
      core.push_back(candidates[high - 1]);
    }
    std::ranges::sort(core, by_call);
    return calls_of(core);
  }

  /// It prefers late calls. From any state, two reads may contradict each other with no write in
  /// sight, and a core that has the write is then easier to understand.
  std::vector<CallId> find_core() {
    Entries candidates = scope_.entries;
    std::erase_if(candidates, [&](Entry entry) {
      return entry.role != Role::mandatory || entry.call == scope_.failing;
    });
    std::ranges::stable_sort(candidates, std::greater(),
                             [&](Entry entry) { return history_.returned[entry.call]; });
    std::vector<CallId> core = core_among(candidates);
    if (scope_.readers.empty() || core.size() < 2) return core;
    const auto writes = [&](Entry entry) { return !holds_call(scope_.readers, entry.call); };
    if (std::ranges::any_of(candidates,
                            [&](Entry one) { return holds_call(core, one.call) && writes(one); })) {
      return core;
    }
    std::ranges::stable_partition(candidates, writes);
    std::vector<CallId> with_writes = core_among(candidates);
    return with_writes.size() <= core.size() + price_of_a_write ? with_writes : core;
  }

  void keep_needed_steps(std::span<const CallId> order) {
    Replay replay(model_, scope_.entries, order, scope_.failing, trials_);
    if (replay.source()) pinned_ = {};
    std::vector<CallId> needed = find_core();
    needed.insert(needed.end(), pinned_.begin(), pinned_.end());
    std::ranges::sort(needed);
    if (replay.complete()) {
      std::vector<std::size_t> required;
      for (std::size_t p = 0; p < replay.size(); ++p) {
        const CallId call = replay.order()[p];
        if (call != scope_.failing && (p == replay.source() || holds_call(needed, call))) {
          required.push_back(p);
        }
      }
      for (const std::size_t p : replay.support(required)) needed.push_back(replay.order()[p]);
      std::ranges::sort(needed);
    }
    Entries unwanted = kept_;
    std::erase_if(unwanted, [&](Entry entry) { return holds_call(needed, entry.call); });
    if (try_dropping(unwanted) || replay.complete()) return;

    // With no order to go by, the core is supported by whatever produces what it saw. If even that
    // is not seen to pass without the failing answer, it is a proof all the same.
    std::erase_if(unwanted, [&](Entry entry) {
      return std::ranges::any_of(
          needed, [&](CallId call) { return model_.produces(entry.call, call).value_or(false); });
    });
    if (try_dropping(unwanted) || only_the_answer_fails(kept_)) return;
    Entries core = kept_;
    std::erase_if(core, [&](Entry entry) { return !holds_call(needed, entry.call); });
    if (fails(core)) kept_ = std::move(core);
  }

  /// As long as each element of a container has all of its calls or none, a monitor can decide the
  /// trials. So elements go before single calls do.
  void drop_elements() {
    std::vector<Entries> groups;
    std::map<ValueId, std::size_t> group_of;
    for (const Entry entry : kept_) {
      const ValueId element = model_.element(entry_of(history_, entry.call));
      const std::size_t group = element == absent
                                    ? groups.size()
                                    : group_of.try_emplace(element, groups.size()).first->second;
      if (group == groups.size()) groups.emplace_back();
      groups[group].push_back(entry);
    }
    std::erase_if(groups, [&](const Entries& group) {
      return std::ranges::any_of(group, [&](Entry entry) { return must_stay(entry); });
    });
    for (std::size_t run = groups.size(); run > 0; run = run == 1 ? 0 : (run + 1) / 2) {
      for (auto begin = groups.begin(); begin != groups.end();) {
        const auto end = begin + std::min<std::ptrdiff_t>(run, groups.end() - begin);
        Entries unwanted;
        for (const Entries& group : std::span(begin, end)) {
          unwanted.insert(unwanted.end(), group.begin(), group.end());
        }
        std::ranges::sort(unwanted, by_call);
        begin = try_dropping(unwanted) ? groups.erase(begin, end) : end;
      }
    }
  }

  /// What the failing call saw may have been written long before a window. That changes no proof.
  void add_earlier_producers() {
    for (const CallId call : pinned_) {
      const Entries producer =
          prefix_ending_in(history_, Entries{entry_of(history_, call)}, scope_.failing);
      Entries more = merged(kept_, producer);
      if (more.size() > kept_.size() && only_the_answer_fails(more)) kept_ = std::move(more);
    }
  }

  [[nodiscard]] Entries background_for(const Entries& kept) const {
    return without_idle(with_rest_optional(history_, kept, scope_.entries), scope_.readers);
  }
  [[nodiscard]] bool must_stay(Entry entry) const {
    return entry.call == scope_.failing || holds_call(pinned_, entry.call);
  }

  /// The cheap tests come first. Failing in the background implies failing alone.
  bool try_dropping(std::span<const Entry> unwanted) {
    Entries rest = kept_;
    std::erase_if(rest, [&](Entry entry) {
      return !must_stay(entry) && std::ranges::binary_search(unwanted, entry, by_call);
    });
    if (rest.size() == kept_.size() || !refuted(trials_.run(model_, rest)) ||
        !only_the_answer_fails(rest) || (answer_must_arise_ && !answer_can_arise(rest)) ||
        (scope_.put_back &&
         !refuted(decide_in_background(model_, rest, background_for(rest), trials_)))) {
      return false;
    }
    kept_ = std::move(rest);
    return true;
  }

  /// Returns whether any run of this length went.
  bool drop_runs(std::size_t length) {
    const std::size_t before = kept_.size();
    for (std::size_t begin = 0; begin < kept_.size();) {
      const auto run = std::span(kept_).subspan(begin, std::min(length, kept_.size() - begin));
      const std::size_t staying =
          std::ranges::count_if(run, [&](Entry one) { return must_stay(one); });
      begin += try_dropping(run) ? staying : length;
    }
    return kept_.size() < before;
  }

  void drop_what_can_go() {
    for (std::size_t length = kept_.size() / 2; length > 1; length = (length + 1) / 2) {
      drop_runs(length);
    }
    std::size_t abandoned = trials_.abandoned();
    while (drop_runs(1)) abandoned = trials_.abandoned();
    found_.minimal = trials_.abandoned() == abandoned;
  }

  const Scope& scope_;
  const BoundModel& model_;
  const History& history_;
  Trials& trials_;
  Counterexample& found_;
  Entries& kept_;
  /// What the failing call saw stays in one of two ways: some of the calls must be able to bring
  /// its answer about or, if none can, its producers are never dropped.
  bool answer_must_arise_ = false;
  std::span<const CallId> pinned_;
};

}  // namespace

Decision decide_in_background(const BoundModel& model, std::span<const Entry> kept,
                              std::span<const Entry> background, Trials& trials) {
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
    if (entry.role == Role::optional && std::ranges::none_of(kept, concerns))
      entry.role = Role::open;
  }
  if (relaxed == entries) return decision;
  Decision second = trials.run(model, relaxed);
  return refuted(second) ? second : decision;
}

bool answer_can_arise(const BoundModel& model, Entries entries, CallId failing, Trials& trials) {
  return answer_arises(model, std::move(entries), failing, no_call, trials);
}

bool minimise(const Scope& scope, Trials& trials, Counterexample& found) {
  return Minimiser(scope, trials, found).run();
}

}  // namespace plumbline::explaining
