#include "check/views/rules.hpp"

#include <algorithm>
#include <iterator>
#include <memory>

#include "check/machine.hpp"
#include "check/views/queries.hpp"

namespace plumbline::ess {
namespace {

/// Whether rows of an entity may come from something that is no call of the history.
bool has_unrecorded_rows(const Model& model, Index entity) {
  const System& system = model.system();
  const Relevance& relevance = model.relevance(Fidelity::merged);
  const auto makes_rows = [&](Index command, bool by_creating) {
    bool found = false;
    for (const Outcome& outcome : system.commands[command].outcomes) {
      for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
        const bool rekeys = effect.effect != Effect::deletes && removes(outcome, entity);
        found |= effect.entity == entity && ((rows != nullptr && rows->each) || rekeys ||
                                             (by_creating && effect.effect == Effect::creates));
      });
    }
    return found;
  };
  bool found = false;
  for (const Precondition& precondition : system.preconditions)
    found |= makes_rows(precondition.command, true);
  for (Index i = 0; i < system.bindings.size(); ++i)
    found |= relevance.fires[i] && makes_rows(system.bindings[i].command, true);
  for (Index i = 0; i < system.commands.size(); ++i)
    found |= relevance.runs[i] && makes_rows(i, model.calls().naming(i).manifold);
  return found;
}

/// The calls that may have changed a row of an entity without naming it, ascending.
std::vector<CallId> writers_of(const Model& model, Index entity) {
  const Calls& calls = model.calls();
  const auto writes = [&](const Outcome& one) {
    return !model.relevance(Fidelity::merged).is_inert(one);
  };
  std::vector<bool> writing;
  for (const CallShape& shape : calls.shapes()) {
    const std::vector<Address>& addresses = calls.naming(shape.command).addresses;
    writing.push_back(shape.anonymous && !addresses.empty() && addresses[0].entity == entity &&
                      calls.occurs(static_cast<Index>(writing.size())) &&
                      may_answer(model.system(), shape, writes));
  }
  std::vector<CallId> writers;
  if (std::ranges::count(writing, true) == 0) return writers;
  for (CallId call = 0; call < calls.codes().size(); ++call) {
    if (calls.is_command(call) && writing[calls.codes()[call] & ~Calls::detailed])
      writers.push_back(call);
  }
  return writers;
}

/// Whether each listed row that no call names can have a writer of its own that began in time.
bool writers_cover_rows(const Model& model, const std::vector<CallId>& writers, Index entity,
                        const Queries& queries, const ViewRules& rules) {
  const History& history = model.history();
  std::vector<Instant> first_listed(history.values.size(), never);
  for (const auto& [call, query, rows] : rules.reads) {
    if (!rows || !rules.queries[query].lists_rows || queries.entity(query) != entity) continue;
    for (const ValueId row : *rows)
      first_listed[row] = std::min(first_listed[row], history.returned[call]);
  }
  for (CallId call = 0; call < history.size(); ++call) {
    const ValueId row = model.calls().is_command(call) ? rules.subject(call) : absent;
    if (row < first_listed.size()) first_listed[row] = never;
  }
  std::erase(first_listed, never);
  std::vector<Instant> offered;
  offered.reserve(writers.size());
  for (const CallId writer : writers) offered.push_back(history.invoked[writer]);
  std::ranges::sort(first_listed);
  std::ranges::sort(offered);
  return first_listed.size() <= offered.size() &&
         std::equal(first_listed.begin(), first_listed.end(), offered.begin(),
                    std::greater_equal());
}

/// Says where the rows that no call names may come from.
void add_unnamed_rows(const Model& model, const std::shared_ptr<const Queries>& queries,
                      ViewRules& rules) {
  const System& system = model.system();
  std::vector<bool> may_be_made(system.entities.size());
  std::vector<CallId> joined(system.entities.size(), no_call);
  std::vector<Visibility> unnamed(system.entities.size(), Visibility::either);
  const Grouping& grouping = model.grouping();
  for (Index entity = 0; entity < system.entities.size(); ++entity) {
    const std::vector<CallId> writers = writers_of(model, entity);
    const auto is_movable = [&](CallId writer) { return grouping.can_be_moved(writer); };
    std::ranges::copy_if(writers, std::back_inserter(rules.unanswered_creations), is_movable);
    if (model.open_start()) continue;
    const bool unrecorded = has_unrecorded_rows(model, entity);
    may_be_made[entity] =
        unrecorded || (!std::ranges::all_of(writers, is_movable) &&
                       writers_cover_rows(model, writers, entity, *queries, rules));
    const auto lies_with_first = [&](CallId writer) {
      return grouping.keys()[writer] == grouping.keys()[writers[0]] &&
             grouping.is_joint(grouping.keys()[writer]);
    };
    if (!writers.empty() && std::ranges::all_of(writers, lies_with_first))
      joined[entity] = writers[0];
    const bool unprepared = !system.preconditions.empty() && !grouping.has_prepared();
    unnamed[entity] = unrecorded && unprepared ? Visibility::unsure : Visibility::hidden;
  }
  std::ranges::sort(rules.unanswered_creations);
  for (QueryId query = 0; query < rules.queries.size(); ++query) {
    if (rules.queries[query].lists_rows)
      rules.queries[query].unnamed_rows = unnamed[queries->entity(query)];
  }
  rules.maker = [=, &model](QueryId query, ValueId row) -> std::optional<ValueId> {
    const Index entity = queries->entity(query);
    CallId call = model.grouping().call_reaching(entity, row);
    if (call == no_call) call = joined[entity];
    if (!may_be_made[entity] || call == no_call) return std::nullopt;
    return model.grouping().keys()[call];
  };
}

/// What the calls of one shape have to do with the rows of one entity.
struct ShapeBearing {
  bool names = false;
  bool changes_others = false;
};

ShapeBearing bearing_of(const Model& model, const CallShape& shape, Index entity) {
  const Relevance& relevance = model.relevance(Fidelity::merged);
  const Naming& naming = model.calls().naming(shape.command);
  const bool addresses = std::ranges::count(naming.addresses, entity, &Address::entity) > 0;
  if (shape.outcome == none) return {};
  const Outcome& outcome = model.system().commands[shape.command].outcomes[shape.outcome];
  ShapeBearing bearing{addresses};
  for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
    const bool rekeys = effect.effect != Effect::deletes && removes(outcome, entity);
    bearing.changes_others |= effect.entity == entity && !relevance.is_inert(outcome) &&
                              (rows != nullptr || rekeys || shape.anonymous);
  });
  return bearing;
}

void add_bearings(const Model& model, const std::shared_ptr<const Queries>& queries,
                  ViewRules& rules) {
  const Calls& calls = model.calls();
  std::vector<std::vector<ShapeBearing>> table(model.system().entities.size());
  for (Index entity = 0; entity < table.size(); ++entity) {
    for (const CallShape& shape : calls.shapes())
      table[entity].push_back(bearing_of(model, shape, entity));
  }
  const auto subject = [&calls](CallId call) {
    return calls.shape(call).anonymous ? absent : calls.subjects()[call];
  };
  rules.subject = subject;
  rules.bearing = [=, &calls](CallId call, QueryId query, ValueId row) {
    const ShapeBearing shape =
        table[queries->entity(query)][calls.codes()[call] & ~Calls::detailed];
    // A retry whose subject was not recorded names that of the call which it repeats.
    const CallId first = subject(call) == absent ? calls.request_of(call) : no_call;
    if (shape.names && subject(first != no_call ? first : call) == row) return Bearing::names;
    return shape.changes_others ? Bearing::may_change : Bearing::unrelated;
  };
}

/// By ValueId: whether an answered call made or needed the subject's row.
std::vector<bool> attested_subjects(const Calls& calls) {
  std::vector<bool> attested(calls.history().values.size());
  for (CallId call = 0; call < calls.codes().size(); ++call) {
    if (!calls.is_command(call)) continue;
    const CallShape& shape = calls.shape(call);
    const ValueId subject = calls.subjects()[call];
    if (shape.anonymous || shape.outcome == none || subject >= attested.size()) continue;
    if (calls.command(call).outcomes[shape.outcome].subject.entity != none)
      attested[subject] = true;
  }
  return attested;
}

/// By ValueId: whether an answered call made the row, and nothing could have removed an earlier
/// one.
std::vector<bool> new_rows(const Calls& calls, Index entity) {
  std::vector<bool> made(calls.history().values.size());
  const auto may_remove = [&](const Command& command) {
    return !command.unsupported.empty() ||
           std::ranges::any_of(command.outcomes,
                               [&](const Outcome& one) { return removes(one, entity); });
  };
  if (std::ranges::any_of(calls.system().commands, may_remove)) return made;
  for (CallId call = 0; call < calls.codes().size(); ++call) {
    if (!calls.is_command(call) || calls.subjects()[call] >= made.size()) continue;
    const CallShape& shape = calls.shape(call);
    if (shape.anonymous || shape.outcome == none || calls.naming(shape.command).manifold) continue;
    if (creates(calls.command(call).outcomes[shape.outcome], entity))
      made[calls.subjects()[call]] = true;
  }
  return made;
}

void add_past(const Calls& calls, const std::shared_ptr<const Queries>& queries, ViewRules& rules) {
  std::vector<std::vector<bool>> made(calls.system().entities.size());
  for (const Index entity : queries->entities()) made[entity] = new_rows(calls, entity);
  rules.has_past = [=](QueryId query, ValueId row) { return !made[queries->entity(query)][row]; };
}

}  // namespace

ViewRules view_rules(const std::shared_ptr<const Analysis>& analysis, const Model& model,
                     std::uint64_t settle) {
  ViewRules rules{.settle = settle,
                  .has_background_steps = model.relevance(Fidelity::merged).any_fires};
  const auto queries = std::make_shared<const Queries>(model.calls(), rules);
  add_bearings(model, queries, rules);
  add_unnamed_rows(model, queries, rules);
  if (model.open_start()) add_past(model.calls(), queries, rules);
  rules.visibility = [=, attested = attested_subjects(model.calls())](
                         Machine& machine, StateId state, QueryId query, ValueId row) {
    return static_cast<StoreMachine&>(machine).visibility(state, queries->filters()[query], row,
                                                          attested[row]);
  };
  rules.candidates = [=](Machine& machine, StateId state, ValueId row, std::vector<QueryId>& out) {
    queries->add_candidates(
        [&](Index entity, Index field) {
          return static_cast<StoreMachine&>(machine).stored(state, entity, row, field);
        },
        out);
  };
  rules.observe = [=](Machine& machine, StateId state, std::span<const Observation> observations,
                      Successors& out) {
    static_cast<StoreMachine&>(machine).observe(state, queries->filters(), observations, out);
  };
  if (rules.has_background_steps || !model.system().preconditions.empty()) return rules;
  rules.row_alone = [=](const Observation& seen) {
    const Calls& calls = analysis->calls;
    const Index entity = queries->entity(seen.query);
    const TrackedRow row(entity, identity_of(calls.system(), entity, calls.name_of(seen.row)));
    return std::make_unique<Model>(analysis, std::vector{row}, calls.history().returned[seen.read]);
  };
  return rules;
}

}  // namespace plumbline::ess
