// The stages of an explanation, in order: the failing call, a reason from the whole order, the
// mistakes of a harness, the shrunk history, and a reason from that.

#include "explain/explain.hpp"

#include <algorithm>
#include <optional>

#include "explain/any_state.hpp"
#include "explain/mistakes.hpp"
#include "explain/producers.hpp"
#include "explain/reason.hpp"
#include "explain/tuning.hpp"
#include "explain/weakening.hpp"
#include "explain/words.hpp"

namespace plumbline {
namespace {

using namespace explaining;

/// The lists of calls that an explanation holds at once take about this much.
constexpr std::size_t listed_bytes_a_call = 32;
/// So few calls are explained under the whole model, with nothing hidden or inferred.
constexpr std::size_t too_few_for_a_window = 32;
/// No report shows the states of a longer shrunk history.
constexpr std::size_t most_states_worded = 64;

/// Open calls at the end of an order explain nothing.
void trim_order(const History& history, CallId failing, std::vector<CallId>& order) {
  while (!order.empty() && !returns_before(history, order.back(), failing)) order.pop_back();
}

class Explainer {
 public:
  Explainer(const BoundModel& model, const Options& options, Watch& watch, Result& result)
      : model_(model),
        history_(model.history()),
        result_(result),
        trials_(options, result.steps, watch),
        allowance_(stage_allowance(result)) {}

  void explain(bool shrinks) {
    failure_ = find_failure(model_, result_, trials_);
    trim_order(history_, failure_.call, failure_.order);
    prefix_ =
        prefix_ending_in(history_, entries_of(history_, result_.subject_calls), failure_.call);
    result_.order = failure_.order;
    result_.explanation = {.failing = cite(model_, entry_of(history_, failure_.call)),
                           .certainty = failure_.certainty,
                           .reason = bare_reason()};
    producers_ = producers_of(model_, failure_.call, result_.subject_calls, trials_);
    trials_.within(allowance_, [&] { tell_from_whole_order(); });

    const Evidence evidence{model_, result_, failure_, prefix_, replay_.get(), producers_};
    std::vector<std::string>& mistakes = result_.explanation->mistakes;
    trials_.within(prefix_allowance(result_), [&] { find_mistakes(evidence, trials_, mistakes); });
    if (!shrinks) return;
    Counterexample found = shrink(evidence, trials_);
    // The calls up to a failing one that is proven are a violation as they are.
    if (found.entries.empty() && prefix_.size() <= most_calls_to_sift) {
      found = {.entries = failure_.certainty != Certainty::guess
                              ? prefix_
                              : entries_of(history_, result_.subject_calls),
               .conclusive = true};
      if (found.entries.size() <= most_calls_to_sift) add_shrunk(found, found.entries);
    } else if (!found.entries.empty()) {
      trials_.within(allowance_, [&] { doubt_unless_it_fails_alone(found); });
      Entries shown = found.entries;
      trials_.within(allowance_, [&] { restore_answers(found, shown); });
      add_shrunk(found, shown);
      trials_.within(allowance_, [&] { tell_from(found); });
      name_the_other_call(found);
    }
  }

 private:
  [[nodiscard]] std::string bare_reason() const {
    const std::string call = mention(model_, failure_.call);
    return failure_.certainty == Certainty::guess
               ? "No order explains all the calls, and the search was stopped near " + call + "."
               : "No order of the calls explains " + call + ".";
  }
  [[nodiscard]] const BoundModel& model_of(const Counterexample& found) const {
    return found.model ? *found.model : model_;
  }
  void tell(Narration told) {
    Explanation& explanation = *result_.explanation;
    explanation.reason = std::move(told.reason);
    explanation.conflict = std::move(told.conflict);
    explanation.differences = std::move(told.differences);
  }

  void tell_from_whole_order() {
    replay_ = std::move(failure_.replay);
    if (replay_ && replay_->size() != failure_.order.size()) replay_.reset();
    if (!replay_ && failure_.complete && can_replay(model_, prefix_)) {
      replay_ = std::make_unique<Replay>(model_, prefix_, failure_.order, failure_.call, trials_);
    }
    if (replay_ && !replay_->complete()) replay_.reset();
    if (!replay_) return;
    result_.explanation->states = possible_states(*replay_);
    whole_ =
        narrate(model_, prefix_, *replay_, {producers_, failure_.certainty != Certainty::guess});
    tell(*whole_);
  }

  /// A window's model may know more than its calls say: a bound that the initial state sets, or
  /// something from later in the history.
  void doubt_unless_it_fails_alone(Counterexample& found) {
    if (result_.window.entries.empty()) return;
    found.from_any_state =
        found.from_any_state && refuted(trials_.run(*from_any_state(model_), found.entries));
    if (found.from_any_state || !explained(trials_.run(model_, found.entries))) return;
    found.conclusive = false;
    result_.explanation->certainty = Certainty::guess;
  }

  /// Calls that the cut made open get their answers back, wherever the rest explains them.
  void restore_answers(const Counterexample& found, Entries& shown) {
    for (std::size_t i = 0; i < shown.size(); ++i) {
      if (shown[i].role == Role::mandatory || history_.status[shown[i].call] != Status::ok)
        continue;
      Entries answered = with_open(shown, failure_.call);
      answered[i].role = Role::mandatory;
      if (explained(trials_.run(model_of(found), answered))) shown[i].role = Role::mandatory;
    }
  }

  void add_shrunk(const Counterexample& found, const Entries& shown) {
    Shrunk shrunk{.initial = found.initial,
                  .initial_words = found.initial ? found.model->initial() : "",
                  .from_any_state = found.from_any_state,
                  .conclusive = found.conclusive,
                  .minimal = found.minimal};
    for (const Entry entry : shown) shrunk.calls.push_back(cite(model_, entry));
    std::ranges::stable_sort(shrunk.calls, {}, &CitedCall::invoked);
    result_.explanation->shrunk = std::move(shrunk);
  }

  /// Of two calls that cannot both be right, the other is the conflict, even if no order shows how.
  void name_the_other_call(const Counterexample& found) {
    if (result_.explanation->conflict || found.entries.size() != 2 || !found.conclusive) return;
    const Entry other = found.entries[found.entries[0].call == failure_.call ? 1 : 0];
    if (other.role != Role::mandatory || model_.produces(other.call, failure_.call).value_or(false))
      return;
    result_.explanation->conflict = {cite(model_, other)};
  }

  /// An order without the failing call is the easier to follow, where there is one.
  std::vector<CallId> order_of(const Counterexample& found) {
    Entries others = found.entries;
    std::erase(others, Entry{failure_.call, Role::mandatory});
    Decision decision = trials_.run(model_of(found), others, true);
    if (!explained(decision)) {
      decision = trials_.run(model_of(found), with_open(found.entries, failure_.call), true);
    }
    trim_order(history_, failure_.call, decision.order);
    return std::move(decision.order);
  }

  /// Tells the reason again, so that it names only calls that the reader is shown.
  void tell_from(const Counterexample& found) {
    const BoundModel& model = model_of(found);
    Shrunk& shrunk = *result_.explanation->shrunk;
    shrunk.order = order_of(found);
    const std::optional<Reason> own = model.reason_for(found.entries, failure_.call, shrunk.order);
    if (own) {
      tell({.reason = own->sentences, .differences = own->differences});
      if (own->conflict != no_call) {
        result_.explanation->conflict = {cite(model_, entry_of(history_, own->conflict))};
      }
    }
    Replay replay(model, found.entries, shrunk.order, failure_.call, trials_);
    for (std::size_t p = 1; p <= std::min(replay.size(), most_states_worded); ++p) {
      shrunk.states.push_back(state_after(replay, p));
    }
    if (own || !replay.complete()) return;
    Narration told = narrate(
        model, found.entries, replay,
        {.producers = producers_, .known_start = !found.model || found.initial.has_value()});
    // Where neither order shows a conflict, the real states say more.
    if (whole_ && !whole_->cites_order && !told.cites_order) return;
    if (found.entries != prefix_ && (!whole_ || whole_->reason != told.reason)) {
      told.reason.insert(0, "In the shrunk history, ");
    }
    tell(std::move(told));
  }

  const BoundModel& model_;
  const History& history_;
  Result& result_;
  Trials trials_;
  Allowance allowance_;
  Failure failure_;
  Entries prefix_;
  std::vector<CallId> producers_;
  std::unique_ptr<Replay> replay_;  ///< of the whole order, if it is complete and can be replayed
  std::optional<Narration> whole_;  ///< what that replay shows
};

}  // namespace

void explain(const BoundModel& model, const Options& options, Watch& watch, Result& result) {
  if (result.subject_calls.empty()) return;
  if (options.on_violation) options.on_violation();
  if (result.subject_calls.size() <= too_few_for_a_window) result.window = {};
  attempt([&] {
    Meter lists(watch);
    lists.hold(listed_bytes_a_call * result.subject_calls.size());
    Explainer(model, options, watch, result).explain(options.shrink);
  });
  result.window = {};
  if (!result.explanation || (options.shrink && !result.explanation->shrunk)) {
    result.notes.emplace_back("A limit was reached before the violation could be shrunk.");
  }
}

}  // namespace plumbline
