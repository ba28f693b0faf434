#include "partition/interference.hpp"

#include <algorithm>

namespace plumbline::ess {
namespace {

/// The commands that may run on a row that no subject_key names.
std::vector<bool> running_unnamed(const Calls& calls, const Relevance& relevance) {
  const System& system = calls.system();
  std::vector<bool> unnamed(system.commands.size());
  for (Index i = 0; i < calls.shapes().size(); ++i) {
    const CallShape& shape = calls.shapes()[i];
    const bool acts = shape.outcome == none ||
                      !relevance.is_inert(system.commands[shape.command].outcomes[shape.outcome]);
    if (calls.occurs(i) && acts && (shape.anonymous || calls.naming(shape.command).manifold))
      unnamed[shape.command] = true;
  }
  for (Index i = 0; i < system.bindings.size(); ++i) {
    if (relevance.fires[i]) unnamed[system.bindings[i].command] = true;
  }
  for (const Precondition& precondition : system.preconditions)
    unnamed[precondition.command] = true;
  return unnamed;
}

void add_interferences(const Entity& entity, const RowEffect& effect, const SetEffect* rows,
                       bool unnamed, std::vector<Interference>& out) {
  std::vector<Index> fields;
  fields.reserve(effect.sets.size());
  for (const Assignment& set : effect.sets) fields.push_back(set.field);
  const bool rekeys = std::erase(fields, identity_field) > 0;
  if (effect.effect == Effect::creates) {
    if (unnamed) out.push_back({effect.entity, {}, effect.to});
    return;
  }
  if (rows != nullptr && rows->each) out.push_back({effect.entity, {}, entity.initial});
  for (const Value& state : entity.states) {
    if (rekeys) out.push_back({effect.entity, {}, state});
    if (!effect.starts_from(state) || (rows == nullptr && !unnamed)) continue;
    if (rekeys || effect.effect == Effect::deletes) out.push_back({effect.entity, state, {}});
    out.push_back(
        {effect.entity, state, effect.effect == Effect::moves ? effect.to : state, fields});
  }
}

}  // namespace

std::vector<Interference> find_interferences(const Calls& calls, const Relevance& relevance) {
  const System& system = calls.system();
  const std::vector<bool> unnamed = running_unnamed(calls, relevance);
  std::vector<Interference> interferences;
  for (Index command = 0; command < system.commands.size(); ++command) {
    if (!relevance.runs[command]) continue;
    for (const Outcome& outcome : system.commands[command].outcomes) {
      for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
        if (rows != nullptr && !relevance.matters[rows->number]) return;
        add_interferences(system.entities[effect.entity], effect, rows, unnamed[command],
                          interferences);
      });
    }
  }
  return interferences;
}

}  // namespace plumbline::ess
