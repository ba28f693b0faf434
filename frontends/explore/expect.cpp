// The interpreter says which outcome answers a request. This adds what only an explorer needs:
// whether every correct implementation must agree, and which external outcomes could be arranged.

#include "expect.hpp"

#include <algorithm>

#include "interpret/unknowns.hpp"

namespace plumbline::exploring {
namespace {

constexpr const char* no_record = "no record for the supplied instance";

bool is_among(const std::vector<Index>& stage, Index outcome) {
  return std::find(stage.begin(), stage.end(), outcome) != stage.end();
}

/// The notes are worded as ESS's explorers word them.
class Expecter {
  using Kind = ess::Condition::Kind;

 public:
  Expecter(const ess::System& system, const ess::Store& store, const ess::Request& request)
      : system_(system),
        store_(store),
        request_(request),
        command_(*request.command),
        outcomes_(command_.outcomes),
        row_(addressed_row(store, command_.subject, request.input)) {}

  Expectation run() && {
    const ess::Branches branches = decide(system_, store_, request_);
    undecided_ = branches.undecided;
    if (undecided_ == none) expect_branch(branches.possible.back());
    if (undecided_ == none) return std::move(expected_);
    ess::Gaps gaps;
    ess::holds(system_, store_, request_, undecided_, &gaps);
    const bool of_input = gaps.absent_input || outcomes_[undecided_].condition.kind < Kind::subject;
    return {of_input ? Obstacle::unknown : Obstacle::undetermined,
            "the guard of `" + outcomes_[undecided_].name + "` " +
                (of_input ? "is neither true nor false of an input"
                          : "reads a value that the model lacks")};
  }

 private:
  void expect_branch(ess::Branch branch) {
    const Index chosen = branch.chosen;
    const bool refuses_input = is_among(command_.on_input, chosen);
    const bool needs_no_row = refuses_input || is_among(command_.before_input, chosen) ||
                              (chosen != none && chosen == command_.existing_instance);
    const bool lacks_row = command_.subject && row_.empty() && !needs_no_row;
    const bool unanswerable = lacks_row && command_.unknown_instance == none;
    expected_.note = unanswerable ? no_record : ambiguity_of(branch);
    if (expected_.note.empty()) {
      expected_.ordinary = branch.outcome;
    } else {
      expected_.obstacle = Obstacle::ambiguous;
    }

    const bool last_stage = !unanswerable && !(lacks_row && command_.reads_subject) &&
                            (chosen == command_.otherwise || is_among(command_.accepting, chosen));
    for (Index i = 0; i < outcomes_.size() && !(refuses_input && i > chosen); ++i) {
      if (outcomes_[i].condition.before_row && can_arrange(i)) expected_.externals.push_back(i);
    }
    for (Index i = 0; i < outcomes_.size() && last_stage; ++i) {
      if (outcomes_[i].condition.before_row || !can_arrange(i)) continue;
      if (row_.empty() || outcomes_[i].subject.starts_from(row_[ess::state_field])) {
        expected_.externals.push_back(i);
      }
    }
  }

  /// Why an implementation may answer otherwise than the interpreter does; empty if it may not.
  std::string ambiguity_of(ess::Branch branch) {
    const auto [chosen, outcome] = branch;
    if (chosen == none) return outcome == none ? "no outcome holds" : "";
    const bool on_row = outcomes_[chosen].condition.kind == Kind::subject;
    // A guard on the row competes with the accepting guards before it, and one of those with the
    // ones after it.
    const std::size_t end = on_row ? chosen : (accepts(chosen) ? outcomes_.size() : 0);
    std::string rivals;
    bool all_move = !on_row && outcomes_[chosen].subject.effect == ess::Effect::moves;
    for (Index i = on_row ? 0 : chosen + 1; i < end; ++i) {
      if (!accepts(i) || !guard_holds(i)) continue;
      rivals += on_row ? outcomes_[i].name + ", " : ", " + outcomes_[i].name;
      all_move &= outcomes_[i].subject.effect == ess::Effect::moves;
    }
    if (!rivals.empty() && !(all_move && no_move_starts())) {
      return on_row ? rivals + outcomes_[chosen].name : outcomes_[chosen].name + rivals;
    }
    if (outcome == chosen) return "";
    if (lacks_subject(store_, outcomes_[chosen], request_.input)) {
      return command_.unknown_instance == none ? no_record : "";
    }
    if (!no_move_starts()) {
      return outcomes_[chosen].name + (outcome == none ? "" : ", " + outcomes_[outcome].name);
    }
    return outcome == none ? "no outcome for state " + row_[ess::state_field].text() : "";
  }

  /// Whether no move of the command starts from the row's state.
  [[nodiscard]] bool no_move_starts() const {
    return !row_.empty() &&
           std::none_of(outcomes_.begin(), outcomes_.end(), [&](const ess::Outcome& outcome) {
             return outcome.subject.effect == ess::Effect::moves &&
                    outcome.subject.starts_from(row_[ess::state_field]);
           });
  }

  [[nodiscard]] bool accepts(Index i) const {
    return outcomes_[i].condition.kind == Kind::when && !outcomes_[i].error;
  }

  bool can_arrange(Index i) {
    return outcomes_[i].condition.kind == Kind::external && outcomes_[i].replays == none &&
           guard_holds(i);
  }

  bool guard_holds(Index outcome) {
    const ess::Truth truth = ess::holds(system_, store_, request_, outcome);
    if (truth == ess::Truth::unknown && undecided_ == none) undecided_ = outcome;
    return truth == ess::Truth::yes;
  }

  const ess::System& system_;
  const ess::Store& store_;
  const ess::Request& request_;
  const ess::Command& command_;
  const std::vector<ess::Outcome>& outcomes_;
  std::span<const Value> row_;
  Index undecided_ = none;  ///< the first outcome whose guard is neither true nor false
  Expectation expected_;
};

}  // namespace

Expectation expect(const Plan& plan, const CommandPlan& command, const ess::Store& store,
                   ess::Request request) {
  if (request.input_absent) return {.ordinary = command.command->input_absent};
  // ESS's explorers compare absent values, but send no command that reads other rows.
  request.absent_is_comparable = !command.reads_other_rows;
  return Expecter(plan.system, store, request).run();
}

std::span<const Value> addressed_row(const ess::Store& store, const ess::Address& address,
                                     std::span<const Value> input) {
  if (!address || address.input.field >= input.size()) return {};
  const Index row = store.find(
      address.entity, ess::follow(input[address.input.field], address.input.members, nullptr));
  return row == none ? std::span<const Value>() : store.rows(address.entity)[row];
}

bool lacks_subject(const ess::Store& store, const ess::Outcome& outcome,
                   std::span<const Value> input) {
  const ess::Effect effect = outcome.subject.effect;
  return effect != ess::Effect::nothing && effect != ess::Effect::creates &&
         addressed_row(store, {outcome.subject.entity, outcome.instance}, input).empty();
}

}  // namespace plumbline::exploring
