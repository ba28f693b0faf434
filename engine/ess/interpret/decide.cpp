// ESS's order of outcomes: which condition is tried when, and what is then answered.

#include <limits>
#include <optional>
#include <utility>

#include "interpret/context.hpp"
#include "interpret/interpreter.hpp"

namespace plumbline::ess {
namespace {

/// Walks a command's outcomes in their order of precedence.
class Decider {
 public:
  explicit Decider(const Context& context, Gaps* gaps = nullptr)
      : context_(context), request_(context.request), command_(*request_.command), gaps_(gaps) {}

  Truth test(Index outcome) {
    const Condition& condition = command_.outcomes[outcome].condition;
    const Truth rows = rows_agree(condition);
    if (rows == Truth::no) return rows;
    const Truth input = evaluate(condition.input, context_.scope(), gaps_);
    return input == Truth::yes ? rows : input;
  }

  Branches run() && {
    if (request_.input_absent) {
      answer(command_.input_absent);
    } else if (!try_stage(command_.before_input) && !try_stage(command_.on_input) &&
               !try_existence() && !try_stage(command_.on_subject) && !try_related() &&
               !try_stage(command_.accepting)) {
      answer(command_.otherwise);
    }
    return std::move(branches_);
  }

 private:
  // Each of these returns whether the search has ended.

  bool answer(Index chosen) {
    branches_.possible.push_back({chosen, resolve(chosen)});
    return true;
  }

  bool try_stage(const std::vector<Index>& stage) {
    for (const Index outcome : stage) {
      const Truth truth = holds(outcome);
      if (truth == Truth::no) continue;
      if (truth == Truth::unknown) return true;
      if (!is_external(outcome)) return answer(outcome);
      // Among unknowns each branch has a run of its own, so that later guards do not bind it.
      if (request_.unknowns == nullptr) {
        answer(outcome);
      } else if (request_.unknowns->choose(2) == 1) {
        return answer(outcome);
      }
    }
    return false;
  }

  bool try_existence() {
    const Index existing = command_.existing_instance;
    if (existing != none && holds(existing) == Truth::yes) return answer(existing);
    if (!command_.reads_subject || !subject().empty()) return false;
    branches_.possible.push_back({none, command_.missing_row});
    return true;
  }

  /// A refusal over other rows gives way to a missing row or a wrong state of the subject.
  bool try_related() {
    for (const Index outcome : command_.on_related) {
      const Truth truth = holds(outcome);
      if (truth == Truth::no) continue;
      if (truth == Truth::unknown) return true;
      const Index ordinary = ordinary_choice();
      return branches_.undecided != none ||
             answer(resolve(ordinary) != ordinary ? ordinary : outcome);
    }
    return false;
  }

  Index ordinary_choice() {
    for (const Index outcome : command_.accepting) {
      if (!is_external(outcome) && holds(outcome) != Truth::no) return outcome;
    }
    return command_.otherwise;
  }

  [[nodiscard]] bool is_external(Index outcome) const {
    return command_.outcomes[outcome].condition.kind == Condition::Kind::external;
  }

  /// What is answered when an outcome is chosen.
  Index resolve(Index chosen) {
    if (chosen == none) return none;
    const Outcome& outcome = command_.outcomes[chosen];
    const RowEffect& effect = outcome.subject;
    if (effect.effect == Effect::nothing || effect.effect == Effect::creates) return chosen;
    const std::span<const Value> row = addressed({effect.entity, outcome.instance});
    if (row.empty()) return command_.missing_row;
    return effect.starts_from(row[state_field]) ? chosen : command_.wrong_state;
  }

  [[nodiscard]] std::span<const Value> addressed(const Address& address) const {
    if (!address) return {};
    const Value identity = context_.open(context_.read(request_.input, address.input));
    if (identity.is_null()) return {};
    return context_.row(address.entity, context_.find(address.entity, identity));
  }

  std::span<const Value> subject() {
    if (!subject_) subject_ = addressed(command_.subject);
    return *subject_;
  }

  /// Notes an outcome whose condition is unknown.
  Truth holds(Index outcome) {
    const Truth truth = test(outcome);
    if (truth != Truth::unknown) return truth;
    if (request_.unknowns != nullptr) {
      return request_.unknowns->guess(Imprecision::undecided_guard) ? Truth::yes : Truth::no;
    }
    branches_.undecided = outcome;
    return truth;
  }

  Truth rows_agree(const Condition& condition) {
    switch (condition.kind) {
      case Condition::Kind::existing_instance:
        return addressed(command_.creation).empty() ? Truth::no : Truth::yes;
      case Condition::Kind::subject:
        return evaluate(condition.row, context_.scope(subject()), gaps_);
      case Condition::Kind::related_absent:
      case Condition::Kind::related:
        return related_row_agrees(condition);
      case Condition::Kind::selection_count:
      case Condition::Kind::selection_all:
        return selection_agrees(condition);
      default:
        return Truth::yes;
    }
  }

  std::span<const Value> subject_if_read() {
    return command_.reads_subject ? subject() : std::span<const Value>();
  }

  Truth related_row_agrees(const Condition& condition) {
    const Reference& reference = condition.reference;
    const Value identity =
        context_.target(reference, reference.stored ? subject() : std::span<const Value>());
    if (identity.is_null()) return Truth::no;
    if (identity == undetermined()) return Truth::unknown;
    const Index position = is_unknown(identity) ? request_.unknowns->find_alike(
                                                      reference.entity, identity, condition.row)
                                                : context_.find(reference.entity, identity);
    const std::span<const Value> row = context_.row(reference.entity, position);
    if (condition.kind == Condition::Kind::related_absent)
      return row.empty() ? Truth::yes : Truth::no;
    return row.empty() ? Truth::no
                       : evaluate(condition.row, context_.scope(row, subject_if_read()), gaps_);
  }

  /// A row whose filter is unknown may be a member, so both possibilities must agree.
  Truth selection_agrees(const Condition& condition) {
    const Selection& selection = condition.selection;
    const std::span<const Value> addressed_row = subject_if_read();
    std::int64_t members = 0;
    std::int64_t doubtful = 0;
    const auto [rows, is_complete] = context_.scan(selection.entity, true);
    for (Index i = 0; i < rows; ++i) {
      const Scope scope = context_.scope(context_.row(selection.entity, i), addressed_row);
      const Truth member = evaluate(selection.filter, scope);
      if (member == Truth::no) continue;
      if (condition.kind == Condition::Kind::selection_all) {
        const Truth passed = evaluate(condition.row, scope);
        if (passed == Truth::no && member == Truth::yes) return Truth::no;
        doubtful += passed == Truth::yes ? 0 : 1;
        continue;
      }
      ++(member == Truth::yes ? members : doubtful);
      if (members > condition.most || (members >= condition.least && condition.most >= rows)) break;
    }
    // Rows that the store lacks can only add members.
    const bool is_settled =
        condition.kind == Condition::Kind::selection_count &&
        (members > condition.most || (members >= condition.least &&
                                      condition.most == std::numeric_limits<std::int64_t>::max()));
    if (!is_complete && !is_settled)
      return request_.unknowns->guess(Imprecision::unseen_rows) ? Truth::yes : Truth::no;
    if (condition.kind == Condition::Kind::selection_all) {
      return doubtful == 0 ? Truth::yes : Truth::unknown;
    }
    const bool within = members >= condition.least && members + doubtful <= condition.most;
    const bool beyond = members > condition.most || members + doubtful < condition.least;
    if (!within && !beyond) return Truth::unknown;
    return within != condition.outside ? Truth::yes : Truth::no;
  }

  const Context& context_;
  const Request& request_;
  const Command& command_;
  Gaps* gaps_;
  std::optional<std::span<const Value>> subject_;
  Branches branches_;
};

}  // namespace

Branches decide(const System& system, const Store& store, const Request& request) {
  const Context context{system, store, request};
  return Decider(context).run();
}

Truth holds(const System& system, const Store& store, const Request& request, Index outcome,
            Gaps* gaps) {
  const Context context{system, store, request};
  return Decider(context, gaps).test(outcome);
}

std::vector<Step> execute(const System& system, const Store& store, const Request& request) {
  const Branches branches = decide(system, store, request);
  std::vector<Step> steps;
  for (const Branch& branch : branches.possible) {
    Step step = branch.outcome == none ? Step{} : perform(system, store, request, branch.outcome);
    if (step.status != Step::Status::impossible) steps.push_back(std::move(step));
  }
  if (branches.undecided != none) steps.push_back({Step::Status::undecided, branches.undecided});
  return steps;
}

}  // namespace plumbline::ess
