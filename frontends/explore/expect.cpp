#include "expect.hpp"

#include <algorithm>
#include <optional>

namespace plumbline::exploring {
namespace {

bool needs_row(const ess::Outcome& outcome) {
  return outcome.subject.effect != ess::Effect::nothing &&
         outcome.subject.effect != ess::Effect::creates;
}

/// Follows the order in which ESS's explorers evaluate guards, since a skipped request changes the
/// draws after it. Guards over other rows, which they lack, are left to the interpreter.
class Expecter {
  using Doubt = Expectation::Doubt;
  using Kind = ess::Condition::Kind;
  using Truth = ess::Truth;

 public:
  Expecter(const Plan& plan, const CommandPlan& planned, const ess::Store& store,
           const ess::Request& request)
      : system_(plan.system),
        planned_(planned),
        command_(*planned.command),
        outcomes_(command_.outcomes),
        store_(store),
        request_(request),
        scope_{.input = request.input,
               .row = addressed_row(store, command_.subject, request.input),
               .caller = request.caller,
               .now = request.now,
               .absent_is_comparable = true} {}

  Expectation run() && {
    if (planned_.reads_other_rows ? !try_interpreter() : !try_refusals() && !try_row_guards()) {
      accept();
      add_externals();
    }
    add_externals_before_row();
    return std::move(undecided_ ? *undecided_ : expected_);
  }

 private:
  // Each try_ returns whether it settled the answer.

  bool try_interpreter() {
    const ess::Branches branches = ess::decide(system_, store_, request_);
    if (branches.undecided != none) {
      give_up(branches.undecided, Doubt::undetermined);
      return true;
    }
    const auto [chosen, outcome] = branches.possible.back();
    if (chosen != none && (chosen == command_.otherwise || is_accepting(chosen))) return false;
    if (outcome == none) return ambiguous("no outcome holds");
    if (chosen != none && outcomes_[chosen].condition.kind == Kind::when) refusal_ = chosen;
    expected_.ordinary = outcome;
    if (std::count(command_.accepting.begin(), command_.accepting.end(), chosen) > 0) {
      add_externals();
    }
    return true;
  }

  bool try_refusals() {
    for (Index i = 0; i < outcomes_.size(); ++i) {
      if (outcomes_[i].condition.kind == Kind::when && outcomes_[i].error && input_holds(i)) {
        return take(refusal_ = i);
      }
    }
    if (command_.existing_instance != none &&
        !addressed_row(store_, command_.creation, request_.input).empty()) {
      return take(command_.existing_instance);
    }
    if (!command_.subject || !scope_.row.empty()) return false;
    if (command_.unknown_instance == none) return ambiguous("no record for the supplied instance");
    return command_.reads_subject && take(command_.unknown_instance);
  }

  bool try_row_guards() {
    for (const Index candidate : command_.on_subject) {
      ess::Gaps gaps;
      const Truth truth = evaluate(outcomes_[candidate].condition.row, scope_, &gaps);
      if (truth == Truth::unknown && gaps.absent_input) give_up(candidate, Doubt::unknown);
      if (truth == Truth::no || !input_holds(candidate)) continue;
      if (truth == Truth::unknown) give_up(candidate, Doubt::undetermined);
      std::string rivals;
      for (Index i = 0; i < candidate; ++i) {
        if (is_accepting(i) && input_holds(i)) rivals += outcomes_[i].name + ", ";
      }
      return rivals.empty() ? resolve(candidate) : ambiguous(rivals + outcomes_[candidate].name);
    }
    return false;
  }

  bool accept() {
    Index first = none;
    std::string rivals;
    bool all_move = true;
    for (Index i = 0; i < outcomes_.size(); ++i) {
      if (!is_accepting(i) || !input_holds(i)) continue;
      all_move &= outcomes_[i].subject.effect == ess::Effect::moves;
      if (first != none) rivals += ", " + outcomes_[i].name;
      first = std::min(first, i);
    }
    if (!rivals.empty()) {
      return all_move && stranded() ? wrong_state() : ambiguous(outcomes_[first].name + rivals);
    }
    if (first == none) first = command_.otherwise;
    return first == none ? ambiguous("no outcome holds") : resolve(first);
  }

  bool resolve(Index candidate) {
    const ess::Outcome& outcome = outcomes_[candidate];
    if (!needs_row(outcome)) return take(candidate);
    const std::span<const Value> row = row_of(outcome);
    if (row.empty()) {
      return command_.unknown_instance != none ? take(command_.unknown_instance)
                                               : ambiguous("no record for the supplied instance");
    }
    if (outcome.subject.starts_from(row[ess::state_field])) return take(candidate);
    if (stranded()) return wrong_state();
    const Index rival = command_.wrong_state;
    return ambiguous(outcome.name + (rival == none ? "" : ", " + outcomes_[rival].name));
  }

  bool wrong_state() {
    if (command_.wrong_state != none) return take(command_.wrong_state);
    return ambiguous("no outcome for state " + scope_.row[ess::state_field].text());
  }

  /// No move of the command starts from the row's state.
  [[nodiscard]] bool stranded() const {
    return !scope_.row.empty() &&
           std::none_of(outcomes_.begin(), outcomes_.end(), [&](const ess::Outcome& outcome) {
             return outcome.subject.effect == ess::Effect::moves &&
                    outcome.subject.starts_from(scope_.row[ess::state_field]);
           });
  }

  void add_externals() {
    for (Index i = 0; i < outcomes_.size(); ++i) {
      if (!is_arranged(i) || !input_holds(i)) continue;
      const std::span<const Value> row = row_of(outcomes_[i]);
      if (row.empty() || outcomes_[i].subject.starts_from(row[ess::state_field])) {
        expected_.externals.push_back(i);
      }
    }
  }

  void add_externals_before_row() {
    std::vector<Index>& externals = expected_.externals;
    std::ptrdiff_t front = 0;
    for (Index i = 0; i < outcomes_.size() && i < refusal_; ++i) {
      if (!outcomes_[i].condition.before_row || !is_arranged(i) || !input_holds(i)) continue;
      std::erase(externals, i);
      externals.insert(externals.begin() + front++, i);
    }
  }

  [[nodiscard]] std::span<const Value> row_of(const ess::Outcome& outcome) const {
    if (!needs_row(outcome)) return {};
    if (outcome.subject.entity == command_.subject.entity &&
        outcome.instance == command_.subject.input) {
      return scope_.row;
    }
    return addressed_row(store_, {outcome.subject.entity, outcome.instance}, request_.input);
  }

  [[nodiscard]] bool is_accepting(Index i) const {
    return outcomes_[i].condition.kind == Kind::when && !outcomes_[i].error;
  }

  [[nodiscard]] bool is_arranged(Index i) const {
    return outcomes_[i].condition.kind == Kind::external && outcomes_[i].replays == none;
  }

  bool input_holds(Index outcome) {
    const Truth truth = evaluate(outcomes_[outcome].condition.input, scope_);
    if (truth == Truth::unknown) give_up(outcome, Doubt::unknown);
    return truth == Truth::yes;
  }

  /// The first guard that cannot be decided overrides whatever is found after it.
  void give_up(Index outcome, Doubt doubt) {
    if (undecided_) return;
    undecided_ = {doubt, "the guard of `" + outcomes_[outcome].name + "` " +
                             (doubt == Doubt::unknown ? "is neither true nor false of an input"
                                                      : "reads a value that the model lacks")};
  }

  bool take(Index outcome) {
    expected_.ordinary = outcome;
    return true;
  }

  bool ambiguous(std::string note) {
    expected_.doubt = Doubt::ambiguous;
    expected_.note = std::move(note);
    return true;
  }

  const ess::System& system_;
  const CommandPlan& planned_;
  const ess::Command& command_;
  const std::vector<ess::Outcome>& outcomes_;
  const ess::Store& store_;
  const ess::Request& request_;
  ess::Scope scope_;
  Index refusal_ = none;  ///< the first refusal of the input that holds
  Expectation expected_;
  std::optional<Expectation> undecided_;
};

}  // namespace

Expectation expect(const Plan& plan, const CommandPlan& command, const ess::Store& store,
                   const ess::Request& request) {
  if (request.input_absent) return {.ordinary = command.command->input_absent};
  return Expecter(plan, command, store, request).run();
}

std::span<const Value> addressed_row(const ess::Store& store, const ess::Address& address,
                                     std::span<const Value> input) {
  if (!address || address.input.field >= input.size()) return {};
  const Value* identity = &input[address.input.field];
  for (const std::string& member : address.input.members) identity = &(*identity)[member];
  const Index row = store.find(address.entity, *identity);
  return row == none ? std::span<const Value>() : store.rows(address.entity)[row];
}

bool lacks_subject(const ess::Store& store, const ess::Outcome& outcome,
                   std::span<const Value> input) {
  return needs_row(outcome) &&
         addressed_row(store, {outcome.subject.entity, outcome.instance}, input).empty();
}

}  // namespace plumbline::exploring
