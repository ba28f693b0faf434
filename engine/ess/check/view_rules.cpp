#include "check/view_rules.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>

#include "check/machine.hpp"
#include "check/sightings.hpp"

namespace plumbline::ess {
namespace {

std::string why_unjudgeable(const System& system, const View& view) {
  if (!view.unsupported.empty()) return "the view " + view.unsupported;
  if (!view.params.empty()) return "the view has parameters";
  if (view.aggregates) return "the view is an aggregate";
  if (!has_textual_identity(system, view.entity)) return "the entity's identity is not textual";
  const Entity& entity = system.entities[view.entity];
  Row row(entity.fields.size(), undetermined());
  for (const Value& state : entity.states) {
    row[state_field] = state;
    if (evaluate(view.filter, {.row = row}) == Truth::unknown) {
      return "the view's filter cannot be decided from the state " + state.text() + " alone";
    }
  }
  return {};
}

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

Index entity_of_donor(const Model& model, CallId donor) {
  return model.calls().naming(model.calls().shape(donor).command).addresses[0].entity;
}

bool has_unshared_donors(const Model& model, const std::vector<CallId>& donors, Index entity) {
  return std::any_of(donors.begin(), donors.end(), [&](CallId donor) {
    return !model.grouping().can_be_moved(donor) && entity_of_donor(model, donor) == entity;
  });
}

/// Whether each listed row that is no call's subject can have a donor that began in time.
bool donors_cover_rows(const Model& model, const std::vector<CallId>& donors, Index entity) {
  const History& history = model.history();
  std::unordered_map<ValueId, Instant> first_listed;
  const std::vector<View>& views = model.system().views;
  for (const EssDetail& detail : history.ess->details) {
    const Index view = index_of(views, history.values.text(history.operation[detail.call]));
    if (view == none || views[view].entity != entity) continue;
    for (const ValueId row : history.values.items(detail.rows)) {
      Instant& first = first_listed.try_emplace(row, never).first->second;
      first = std::min(first, history.returned[detail.call]);
    }
  }
  const Calls& calls = model.calls();
  for (CallId call = 0; call < history.size(); ++call) {
    if (calls.is_command(call) && !calls.shape(call).anonymous)
      first_listed.erase(calls.subjects()[call]);
  }
  std::vector<Instant> needed;
  std::vector<Instant> offered;
  needed.reserve(first_listed.size());
  for (const auto& [row, first] : first_listed) needed.push_back(first);
  for (const CallId donor : donors) {
    if (entity_of_donor(model, donor) == entity) offered.push_back(history.invoked[donor]);
  }
  std::sort(needed.begin(), needed.end());
  std::sort(offered.begin(), offered.end());
  return needed.size() <= offered.size() &&
         std::equal(needed.begin(), needed.end(), offered.begin(), std::greater_equal());
}

/// One of an entity's donors, if they all lie in one joint partition; otherwise `no_call`.
CallId joined_donor(const Model& model, const std::vector<CallId>& donors, Index entity) {
  const std::span<const ValueId> keys = model.grouping().keys();
  CallId first = no_call;
  for (const CallId donor : donors) {
    if (entity_of_donor(model, donor) != entity) continue;
    if (first == no_call) first = donor;
    if (keys[donor] != keys[first] || !model.grouping().is_joint(keys[donor])) return no_call;
  }
  return first;
}

/// Adds the views, and where the rows that no call names may come from.
void add_views(const Model& model, const std::vector<CallId>& donors, ViewRules& rules) {
  struct Source {
    bool any = false;
    CallId donor = no_call;
  };
  const System& system = model.system();
  std::vector<Source> sources;
  for (const View& view : system.views) {
    ReadableView& readable = rules.views.emplace_back(
        ReadableView{view.name, view.read_your_writes, why_unjudgeable(system, view)});
    Source& source = sources.emplace_back();
    if (!readable.unjudgeable.empty()) continue;
    if (model.open_start()) {
      readable.strangers = Sight::either;
      continue;
    }
    const bool unrecorded = has_unrecorded_rows(model, view.entity);
    source = {unrecorded || (has_unshared_donors(model, donors, view.entity) &&
                             donors_cover_rows(model, donors, view.entity)),
              joined_donor(model, donors, view.entity)};
    if (unrecorded && !system.preconditions.empty() && !model.grouping().has_prepared())
      readable.strangers = Sight::unsure;
  }
  rules.maker = [&model, sources](std::size_t view, ValueId row) -> std::optional<ValueId> {
    CallId call = model.grouping().call_reaching(model.system().views[view].entity, row);
    if (call == no_call) call = sources[view].donor;
    if (!sources[view].any || call == no_call) return std::nullopt;
    return model.grouping().keys()[call];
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

}  // namespace

ViewRules view_rules(const Model& model, std::uint64_t settle) {
  std::vector<CallId> donors;
  for (CallId call = 0; call < model.history().size(); ++call) {
    if (!model.calls().is_command(call)) continue;
    const CallShape& shape = model.calls().shape(call);
    const auto writes = [&](const Outcome& one) {
      return !model.relevance(Fidelity::merged).is_inert(one);
    };
    if (shape.anonymous && !model.calls().naming(shape.command).addresses.empty() &&
        may_answer(model.system(), shape, writes))
      donors.push_back(call);
  }
  const System& system = model.system();
  const Calls& calls = model.calls();
  ViewRules rules{.crosses_rows = model.grouping().crosses_rows(),
                  .empty_is_subject = calls.is_subject(calls.nobody()),
                  .settle = settle};
  add_views(model, donors, rules);
  rules.subjects.assign(calls.subjects().begin(), calls.subjects().end());
  for (CallId call = 0; call < rules.subjects.size(); ++call) {
    if (!calls.is_command(call) || !calls.shape(call).anonymous) continue;
    rules.subjects[call] = calls.request_of(call) != no_call ? absent : left_out;
  }
  rules.sight = [&system, attested = attested_subjects(calls)](Machine& machine, StateId state,
                                                               std::size_t view, ValueId subject) {
    return static_cast<StoreMachine&>(machine).sight(state, system.views[view], subject,
                                                     attested[subject]);
  };
  rules.confirm = std::bind_front(decide_with_sightings, std::cref(model));
  std::copy_if(donors.begin(), donors.end(), std::back_inserter(rules.lost_creations),
               [&](CallId donor) { return model.grouping().can_be_moved(donor); });
  return rules;
}

}  // namespace plumbline::ess
