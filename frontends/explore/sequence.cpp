#include "sequence.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/format.h>

#include "expect.hpp"

namespace plumbline::exploring {
namespace {

/// An eventual view is first read this often with no pause, as ESS's explorers read it.
constexpr unsigned eventual_reads = 8;
/// After that, a pause is a quarter of the time waited so far, within these seconds.
constexpr double shortest_pause = 0.001;
constexpr double longest_pause = 0.05;

/// Whether ESS's explorers keep the value that an assignment stores. What they forget decides which
/// requests they skip.
bool ess_remembers(const ess::System& system, const ess::Assignment& set) {
  using enum ess::Type::Kind;
  if (set.kind == ess::Assignment::Kind::input) return set.parts.empty();
  if (set.kind != ess::Assignment::Kind::literal) return false;
  const ess::Type::Kind kind = system.underlying(set.type).kind;
  return set.literal.is_null() ||
         (!system.is_optional(set.type) && (kind <= integer || kind == enumeration));
}

}  // namespace

Sequence::Sequence(const Plan& plan, const MakeTarget& make_target, std::string name, Timing timing,
                   Coverage& coverage)
    : plan_(plan),
      coverage_(coverage),
      scenario_(plan.scenario(std::move(name))),
      target_(begin_scenario(make_target, scenario_)),
      population_(plan.system, timing.now),
      trace_{.timing = timing},
      arranged_(plan.commands.size()) {
  query_.correlation = plan.correlation;
  if (!plan.options.ltl.empty()) monitors_.emplace(plan);
  for (const ess::Precondition& precondition : plan.system.preconditions) {
    run_precondition(precondition);
  }
  trace_.moves.reserve(std::min<std::uint64_t>(plan.options.steps, 1024));
}

template <class Call>
Sequence::Reply Sequence::ask(const Call& call) {
  try {
    call();
    return Reply::given;
  } catch (const Unsupported& unsupported) {
    reason_ = unsupported.what();
    return Reply::unsupported;
  } catch (const Refusal& refusal) {
    refuse_here(refusal);
  } catch (const std::exception& error) {
    trace_.failure = {"target", error.what()};
    return Reply::error;
  }
}

void Sequence::refuse_here(const Refusal& refusal) const {
  throw Refusal(refusal.code(),
                fmt::format("{} ({}, step {}: {})", refusal.what(), scenario_.name,
                            trace_.moves.size(), describe_move(plan_, trace_.moves.back())));
}

void Sequence::run_precondition(const ess::Precondition& precondition) {
  const ess::Command& command = plan_.system.commands[precondition.command];
  const auto require = [&](bool holds, const std::string& fault) {
    if (holds) return;
    throw Refusal("explore.precondition", "the precondition `" + command.name + "` " + fault);
  };
  require(!precondition.uses_fixtures, "uses fixtures, which the explorer has none of");
  require(command.unsupported.empty(), "cannot be executed: " + command.unsupported);
  std::optional<std::vector<Value>> input =
      conform(plan_.system, command.input, precondition.input);
  require(input.has_value(), "has an input that does not fit the command");

  Move move{.command = 0, .input = std::move(*input)};
  while (plan_.commands[move.command].command != &command) ++move.command;
  const std::span<const Index> offered = choices(move);
  require(!offered.empty() && offered[0] == none && step_.outcome == precondition.outcome,
          "does not lead to `" + command.outcomes[precondition.outcome].name + "` in the model");
  const std::vector<std::uint8_t> reached = coverage_.reached;
  actor_ = &precondition.actor;
  const bool sent = send(std::move(move));
  actor_ = nullptr;
  require(sent, "is not supported by the target: " + reason_);
  if (failed()) require(false, "failed: " + trace_.failure->kind + ": " + trace_.failure->detail);
  coverage_.reached = reached;
  --coverage_.executed;
  trace_.moves.clear();
  replayed_ = none;
}

std::optional<Move> Sequence::repetition() const {
  if (replayed_ == none) return std::nullopt;
  Move move = trace_.moves[last_sent_];
  std::erase_if(move.uses, [](const RowUse& use) { return use.row == none; });
  move.external = replayed_;
  return move;
}

/// Works out what the outcome does. Returns false, with a note, if the model cannot tell.
bool Sequence::prepare(const Move& move, Index outcome) {
  const ess::Request request = request_of(plan_, population_, move);
  step_ = perform(plan_.system, population_.store, request, outcome);
  if (step_.status == ess::Step::Status::undecided &&
      request.command->outcomes[outcome].subject.effect == ess::Effect::creates) {
    // A filter may read the identity, which is not yet known but is no other row's.
    const Value unused(std::string(1, '\0'));
    ess::Request named = request;
    named.identity = &unused;
    if (perform(plan_.system, population_.store, named, outcome).status ==
        ess::Step::Status::done) {
      step_.status = ess::Step::Status::done;
    }
  }
  if (step_.status == ess::Step::Status::done) return true;
  const std::string start = request.command->name + ": `" + request.command->outcomes[outcome].name;
  if (step_.status == ess::Step::Status::undecided) {
    coverage_.undetermined.insert(start + "` depends on a value that the model lacks");
  } else {
    coverage_.ambiguous.insert(start + "` holds, but its identity is taken or its row is missing");
  }
  return false;
}

std::span<const Index> Sequence::choices(const Move& move) {
  const CommandPlan& planned = plan_.commands[move.command];
  const ess::Command& command = *planned.command;
  choices_.clear();
  if (move.external != none && command.outcomes[move.external].replays != none) {
    const std::optional<Move> again = repetition();
    if (again && again->command == move.command && again->input == move.input) {
      choices_.push_back(again->external);
    }
    return choices_;
  }

  const Expectation expected =
      expect(plan_, planned, population_.store, request_of(plan_, population_, move));
  if (expected.ordinary != none) {
    if (!prepare(move, expected.ordinary)) return {};
    if (!arranged_[move.command] || expected.externals.empty()) choices_.push_back(none);
  }
  for (const Index external : expected.externals) {
    if (coverage_.unarrangeable.contains(planned.first_outcome + external)) continue;
    choices_.push_back(external);
  }
  if (!choices_.empty() || expected.obstacle == Obstacle::no) return choices_;

  if (expected.obstacle == Obstacle::unknown && plan_.options.ess_subset) {
    coverage_.excluded.emplace(command.name, expected.note);
  } else {
    (expected.obstacle == Obstacle::ambiguous ? coverage_.ambiguous : coverage_.undetermined)
        .insert(command.name + ": " + expected.note);
  }
  return {};
}

/// Counts a refusal of the command in its row's state, if that is new or was met before.
bool Sequence::was_refused(const Move& move, bool just_now) {
  if (!just_now && coverage_.refusals.empty()) return false;
  const CommandPlan& planned = plan_.commands[move.command];
  const ess::Command& command = *planned.command;
  const std::span<const Value> row = addressed_row(population_.store, command.subject, move.input);
  const std::pair<std::string, std::string> key{
      command.name,
      row.empty() ? (command.subject ? "(no row)" : "(no state)") : row[ess::state_field].text()};
  if (just_now) coverage_.refusals[key] = {key.first, key.second, reason_};
  const auto refusal = coverage_.refusals.find(key);
  if (refusal == coverage_.refusals.end()) return false;
  ++refusal->second.count;
  coverage_.refused_outcomes.insert(planned.first_outcome + step_.outcome);
  return true;
}

bool Sequence::send(Move given) {
  const CommandPlan& planned = plan_.commands[given.command];
  const ess::Command& command = *planned.command;
  const ess::Outcome* external =
      given.external == none ? nullptr : &command.outcomes[given.external];
  const bool again = external != nullptr && external->replays != none;
  if (external != nullptr) {
    const bool no_row = command.unknown_instance != none &&
                        lacks_subject(population_.store, *external, given.input);
    if (!prepare(given, no_row ? command.unknown_instance : given.external)) return false;
  }
  if (was_refused(given, false)) return false;

  const Move& move = trace_.moves.emplace_back(std::move(given));
  if (external != nullptr && !again) {
    const Reply reply = ask([&] { target_->arrange(command.name, external->name); });
    if (reply == Reply::error) return true;
    if (reply == Reply::unsupported) {
      coverage_.unarrangeable.emplace(planned.first_outcome + move.external, reason_);
      trace_.moves.pop_back();
      return false;
    }
    arranged_[move.command] = true;
  }

  fill_request(plan_, move, request_);
  if (actor_ != nullptr && !actor_->empty()) request_.actor = *actor_;
  // Where a repeated request has an outcome of its own, each new one must be told apart.
  if (!again) request_.correlation = plan_.correlation;
  if (!again && planned.replays) request_.correlation += fmt::format("-{}", ++numbered_);
  Answer answer;
  const Reply reply = ask([&] { answer = target_->execute(request_); });
  replayed_ = none;
  if (reply == Reply::unsupported) {
    was_refused(move, true);
    trace_.moves.pop_back();
    return false;
  }
  ++coverage_.executed;
  coverage_.reached[planned.first_outcome + step_.outcome] = 1;
  last_sent_ = trace_.moves.size() - 1;
  for (Index i = 0; planned.replays && i < command.outcomes.size(); ++i) {
    if (command.outcomes[i].replays == step_.outcome) replayed_ = i;
  }
  if (reply == Reply::given) check(move, answer);
  return true;
}

void Sequence::check(const Move& move, const Answer& answer) {
  const ess::Command& command = *plan_.commands[move.command].command;
  const ess::Outcome& outcome = command.outcomes[step_.outcome];
  trace_.failure = compare_answer(plan_.system, command, step_, answer);
  if (!failed() && outcome.subject.effect == ess::Effect::creates) {
    trace_.failure = adopt_identity(move, answer);
  }
  if (failed()) return;

  Finding defect = broken_invariant();
  try {
    if (!defect && monitors_) defect = monitors_->step(population_.store, step_.changes);
  } catch (const Refusal& refusal) {
    refuse_here(refusal);
  }
  commit(outcome);
  token_ = answer.token;
  check_views();
  if (!failed()) trace_.failure = std::move(defect);
}

Finding Sequence::adopt_identity(const Move& move, const Answer& answer) {
  ess::Request request = request_of(plan_, population_, move);
  const ess::Outcome& outcome = request.command->outcomes[step_.outcome];
  const Value identity = published_identity(plan_.system, outcome, answer);
  if (identity.is_null()) {
    return Disagreement{"identity", "the target published no identity for the row it created"};
  }
  if (population_.store.find(outcome.subject.entity, identity) != none) {
    return Disagreement{
        "identity", "the target created " + to_json(identity) + " again, over an existing record"};
  }
  if (outcome.instances || !outcome.affects.empty()) {
    request.identity = &identity;
    step_ = perform(plan_.system, population_.store, request, step_.outcome);
  }
  if (!step_.changes.empty()) step_.changes[0].after[ess::identity_field] = identity;
  return std::nullopt;
}

/// Rows that the step leaves alone kept their invariants before.
Finding Sequence::broken_invariant() {
  for (const ess::Change& change : step_.changes) {
    const ess::Entity& entity = plan_.system.entities[change.entity];
    for (const ess::Guard& invariant : entity.invariants) {
      if (change.after.empty() || !invariant.unusable.empty()) continue;
      const ess::Scope scope{
          .row = change.after, .now = &population_.now, .absent_is_comparable = true};
      ess::Gaps gaps;
      const ess::Truth truth = evaluate(invariant, scope, &gaps);
      if (truth == ess::Truth::unknown) {
        coverage_.undetermined.insert(
            fmt::format("{}: the invariant `{}` reads a value that the model lacks", entity.name,
                        invariant.text));
        // An invariant over an optional field says nothing of a row in which that is absent.
        if (gaps.undetermined) coverage_.unchecked_invariants.insert(&invariant);
      } else if (truth == ess::Truth::no) {
        return Disagreement{
            "specification",
            fmt::format("its own outcomes break the invariant `{}` of `{}` {}", invariant.text,
                        entity.name, to_json(change.after[ess::identity_field]))};
      }
    }
  }
  return std::nullopt;
}

void Sequence::commit(const ess::Outcome& outcome) {
  const ess::RowEffect& effect = outcome.instances ? *outcome.instances : outcome.subject;
  for (auto& [entity, row, after] : step_.changes) {
    if (after.empty()) {
      population_.deleted[entity].push_back(
          population_.store.rows(entity)[row][ess::identity_field]);
    } else if (plan_.options.ess_subset && entity == effect.entity) {
      for (const ess::Assignment& set : effect.sets) {
        if (set.field == ess::identity_field || ess_remembers(plan_.system, set)) continue;
        after[set.field] = ess::undetermined();
      }
    }
  }
  population_.store.commit(std::move(step_.changes));
}

void Sequence::check_views() {
  for (const ViewPlan& planned : plan_.views) {
    const ess::View& view = *planned.view;
    if (coverage_.excluded.contains(view.name)) continue;
    ExpectedView expected(plan_, planned, population_);
    if (!expected.known()) {
      coverage_.undetermined.insert(view.name +
                                    ": its rows depend on a value that the model lacks");
      continue;
    }
    poll_view(view, expected);
    if (failed()) return;
  }
}

/// Reads a view until it agrees with the model or has had its time.
void Sequence::poll_view(const ess::View& view, ExpectedView& expected) {
  query_.view = view.name;
  query_.token = view.read_your_writes ? std::string_view(token_) : std::string_view();
  query_.attempts = view.read_your_writes ? 1 : eventual_reads;
  std::optional<std::chrono::steady_clock::time_point> first_difference;
  for (double waited = 0;;) {
    std::vector<Value> rows;
    const Reply reply = ask([&] { rows = target_->query(query_); });
    if (reply == Reply::unsupported) {
      coverage_.excluded.emplace(view.name, "the target does not expose it: " + reason_);
    }
    if (reply != Reply::given) return;
    Finding difference = expected.compare(rows);
    if (!difference) {
      trace_.longest_lag = std::max(trace_.longest_lag, waited);
      return;
    }
    if (query_.attempts > 1) {
      --query_.attempts;
    } else if (view.read_your_writes || waited >= trace_.timing.patience) {
      difference->polled = !view.read_your_writes;
      trace_.failure = std::move(difference);
      return;
    } else {
      require_not_cancelled(plan_.options.cancel);
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::clamp(waited / 4, shortest_pause, longest_pause)));
    }
    if (!first_difference) first_difference = std::chrono::steady_clock::now();
    waited =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - *first_difference).count();
  }
}

bool Sequence::restart() {
  trace_.moves.emplace_back();
  const Reply reply = ask([&] { target_->restart(scenario_); });
  if (reply == Reply::unsupported) {
    coverage_.restart_unsupported = reason_;
    trace_.moves.pop_back();
  }
  if (reply == Reply::given) check_views();
  return reply != Reply::unsupported;
}

Trace Sequence::finish() {
  try {
    end_scenario(*target_, scenario_);
  } catch (const Refusal&) {
    if (!failed()) throw;
  }
  return std::move(trace_);
}

}  // namespace plumbline::exploring
