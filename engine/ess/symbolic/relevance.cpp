#include "symbolic/relevance.hpp"

#include <algorithm>

#include "symbolic/kind.hpp"

namespace plumbline::ess {
namespace {

bool changes_any_row(const Command& command) {
  return std::any_of(command.outcomes.begin(), command.outcomes.end(), [](const Outcome& outcome) {
    const Effect effect = outcome.subject.effect;
    return (effect != Effect::nothing && effect != Effect::preserves) || outcome.instances ||
           !outcome.affects.empty();
  });
}

bool emits(const Command& command, Index event) {
  return std::any_of(command.outcomes.begin(), command.outcomes.end(), [&](const Outcome& outcome) {
    return std::any_of(outcome.emits.begin(), outcome.emits.end(),
                       [&](const Emission& one) { return one.message == event; });
  });
}

/// Marks what is read, again and again until nothing more is.
class Marker {
 public:
  Marker(const System& system, const Usage& usage, Relevance& relevance)
      : system_(system), usage_(usage), relevance_(relevance) {}

  void run() {
    for (changed_ = true; changed_;) {
      changed_ = false;
      for (command_ = 0; command_ < system_.commands.size(); ++command_) {
        if (!relevance_.runs[command_]) continue;
        for (const Outcome& outcome : system_.commands[command_].outcomes) mark_outcome(outcome);
      }
    }
  }

 private:
  void set(std::vector<bool>& flags, Index i) {
    changed_ |= !flags[i];
    flags[i] = true;
  }

  void mark_field(Index entity, Index field) {
    if (entity == none) return;
    relevance_.identities |= field == identity_field;
    set(relevance_.kept[entity], field);
    if (field != state_field) set(relevance_.inspects, command_);
  }

  void mark_input(Index field) { set(relevance_.inputs[command_], field); }

  void mark_guard(const Guard& guard, Index entity) {
    if (!guard.now_offsets.empty()) set(relevance_.reads_clock, command_);
    for (const Guard::Read& read : guard.reads) {
      if (read.root == Root::input) mark_input(read.field);
      if (read.root == Root::row) mark_field(entity, read.field);
      if (read.root == Root::subject) mark_field(subject_, read.field);
    }
  }

  void mark_reference(const Reference& reference, Index holder) {
    if (reference.entity == none) return;
    set(relevance_.inspects, command_);
    if (reference.stored) {
      mark_field(holder, reference.path.field);
    } else {
      mark_input(reference.path.field);
    }
  }

  void mark_selection(const Selection& selection) {
    if (selection.entity != none) set(relevance_.inspects, command_);
    mark_guard(selection.filter, selection.entity);
  }

  /// Other rows are looked for even if the value is not `wanted`, as there may be no step without.
  void mark_value(const Assignment& assignment, bool wanted) {
    for_each_part(assignment, [&](const Assignment& part) {
      Index holder = subject_;
      for (const Reference& hop : part.hops) {
        mark_reference(hop, holder);
        holder = hop.entity;
      }
      mark_selection(part.selection);
      if (!wanted) return;
      using enum Assignment::Kind;
      if (part.kind == input) mark_input(part.path.field);
      if (part.kind == stored || part.kind == related) mark_field(holder, part.path.field);
      if (part.kind == selected) mark_field(part.selection.entity, part.path.field);
      relevance_.invents |= part.kind == generated || part.kind == caller || part.kind == structure;
    });
  }

  /// An invariant is checked when a field that it reads changes. A value that the step itself gives
  /// is at hand then, and need not be kept.
  void mark_invariant(const Guard& invariant, const RowEffect& effect, const SetEffect* rows) {
    const bool creating = effect.effect == Effect::creates || (rows != nullptr && rows->each);
    const auto set_of = [&](Index field) {
      return std::find_if(effect.sets.begin(), effect.sets.end(),
                          [&](const Assignment& one) { return one.field == field; });
    };
    const auto is_changed = [&](const Guard::Read& read) {
      return creating || set_of(read.field) != effect.sets.end() ||
             (read.field == state_field && effect.effect == Effect::moves);
    };
    if (std::none_of(invariant.reads.begin(), invariant.reads.end(), is_changed)) return;
    for (const Guard::Read& read : invariant.reads) {
      const auto written = set_of(read.field);
      bool stored = rows != nullptr || read.field == identity_field ||
                    (written == effect.sets.end() && !creating);
      if (written != effect.sets.end()) {
        for_each_part(*written, [&](const Assignment& part) {
          stored |= part.kind == Assignment::Kind::increment;
        });
        mark_value(*written, true);
      }
      if (stored) mark_field(effect.entity, read.field);
    }
  }

  void mark_effect(const RowEffect& effect, const SetEffect* rows) {
    for (const Guard& invariant : system_.entities[effect.entity].invariants)
      mark_invariant(invariant, effect, rows);
    const std::vector<bool>& kept = relevance_.kept[effect.entity];
    const auto writes = [&](Index field) {
      return std::any_of(effect.sets.begin(), effect.sets.end(),
                         [&](const Assignment& one) { return one.field == field; });
    };
    bool matters = effect.effect != Effect::updates || (rows != nullptr && rows->each);
    for (Index field = 0; field < kept.size(); ++field) {
      matters |= kept[field] && writes(field);
      const bool may_create = effect.effect == Effect::creates || (rows != nullptr && rows->each);
      relevance_.invents |=
          may_create && field > state_field && kept[field] && !writes(field) &&
          !system_.is_optional(system_.entities[effect.entity].fields[field].type);
    }
    if (rows != nullptr) {
      if (!matters && !relevance_.matters[rows->number]) return;
      set(relevance_.matters, rows->number);
      set(relevance_.inspects, command_);
      mark_guard(rows->filter, effect.entity);
      if (rows->each) mark_input(rows->each->field);
    }
    for (const Assignment& one : effect.sets) {
      mark_value(one, kept[one.field] &&
                          !(one.field == identity_field && effect.effect == Effect::creates));
    }
  }

  void mark_outcome(const Outcome& outcome) {
    const Condition& condition = outcome.condition;
    subject_ = system_.commands[command_].subject.entity;
    mark_guard(condition.input, none);
    mark_reference(condition.reference, subject_);
    mark_selection(condition.selection);
    mark_guard(condition.row, condition.reference.entity != none   ? condition.reference.entity
                              : condition.selection.entity != none ? condition.selection.entity
                                                                   : subject_);
    if (outcome.subject.entity != none) subject_ = outcome.subject.entity;
    const Index addressed = subject_;
    for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
      subject_ = at_hand(outcome, effect, addressed);
      mark_effect(effect, rows);
    });
    subject_ = addressed;
    for (Index i = 0; i < outcome.emits.size(); ++i) {
      bool triggers = false;
      for (Index binding = 0; binding < system_.bindings.size(); ++binding) {
        triggers |= relevance_.fires[binding] &&
                    system_.bindings[binding].event == outcome.emits[i].message;
      }
      for (const Assignment& field : outcome.emits[i].payload) {
        const bool computes_identity = i == outcome.carrier &&
                                       field.field == outcome.carrier_field &&
                                       !is_plain_identity(field);
        relevance_.identities |= computes_identity;
        const bool checked =
            usage_.publishes[command_] &&
            needs_step(system_, usage_, system_.commands[command_], outcome, i, field);
        if (checked && outcome.instances && counts_rows(field))
          set(relevance_.matters, outcome.instances->number);
        mark_value(field, triggers || computes_identity || checked);
      }
    }
    if (!outcome.error) return;
    for (const Assignment& field : outcome.error->payload) mark_value(field, false);
  }

  /// Whether a new row's identity is a whole input, or generated, or the one for want of the other.
  static bool is_plain_identity(const Assignment& source) {
    return source.kind == Assignment::Kind::generated ||
           (source.kind == Assignment::Kind::input && source.path.members.empty() &&
            (source.parts.empty() || source.parts[0].kind == Assignment::Kind::generated));
  }

  const System& system_;
  const Usage& usage_;
  Relevance& relevance_;
  Index command_ = 0;
  Index subject_ = none;  ///< the entity of the row at hand
  bool changed_ = false;
};

/// Whether a binding can change a row, itself or through others.
bool leads_to_change(const System& system, Index binding, std::vector<bool>& visited) {
  if (visited[binding]) return false;
  visited[binding] = true;
  if (system.bindings[binding].command == none) return false;
  const Command& command = system.commands[system.bindings[binding].command];
  if (!command.unsupported.empty() || changes_any_row(command)) return true;
  for (Index next = 0; next < system.bindings.size(); ++next) {
    if (emits(command, system.bindings[next].event) && leads_to_change(system, next, visited))
      return true;
  }
  return false;
}

void add_bound_commands(const System& system, Relevance& relevance, Index emitter) {
  for (Index i = 0; i < system.bindings.size(); ++i) {
    const Binding& binding = system.bindings[i];
    std::vector<bool> visited(system.bindings.size());
    const bool triggered = binding.from_outside || binding.event == none ||
                           emits(system.commands[emitter], binding.event);
    if (relevance.fires[i] || !triggered || !leads_to_change(system, i, visited)) continue;
    const Command& command = system.commands[binding.command];
    if (!binding.unsupported.empty()) {
      relevance.unsupported = "the binding `" + binding.name + "` " + binding.unsupported;
    } else if (!command.unsupported.empty()) {
      relevance.unsupported =
          "`" + command.name + "`, which a binding runs, " + command.unsupported;
    } else {
      relevance.fires[i] = relevance.runs[binding.command] = true;
      relevance.any_fires = relevance.identities = relevance.invents = true;
      relevance.redelivers |= may_repeat(binding);
      add_bound_commands(system, relevance, binding.command);
    }
  }
}

/// Whether the field is written, and only by the subject's own calls from their own inputs.
bool can_be_shown(const System& system, const Relevance& relevance, Index entity, Index field) {
  bool written = false;
  bool own = true;
  const auto note = [&](const RowEffect& effect, const SetEffect* rows) {
    for (const Assignment& set : effect.sets) {
      if (effect.entity != entity || set.field != field) continue;
      written = true;
      for_each_part(set, [&](const Assignment& part) {
        own &= rows == nullptr && part.kind != Assignment::Kind::stored &&
               part.kind < Assignment::Kind::related;
      });
    }
  };
  for (Index command = 0; command < system.commands.size(); ++command) {
    if (!relevance.runs[command]) continue;
    for (const Outcome& outcome : system.commands[command].outcomes) for_each_effect(outcome, note);
  }
  return written && own;
}

/// The first invariant that could not be compiled, among some and those of the types of some
/// fields.
const Guard* find_unusable(const System& system, const std::vector<Guard>& invariants,
                           std::span<const Field> fields, std::vector<bool>& visited) {
  for (const Guard& invariant : invariants) {
    if (!invariant.unusable.empty()) return &invariant;
  }
  for (const Field& field : fields) {
    if (field.type == none || visited[field.type]) continue;
    visited[field.type] = true;
    const Type& type = system.types[field.type];
    std::vector<Field> inner = type.fields;
    inner.push_back({.type = type.of});
    inner.push_back({.type = type.key});
    if (const Guard* found = find_unusable(system, type.invariants, inner, visited)) return found;
  }
  return nullptr;
}

const Guard* find_unusable(const System& system, const Command& command) {
  std::vector<bool> visited(system.types.size());
  const Guard* found = find_unusable(system, {}, command.input, visited);
  for (const Outcome& outcome : command.outcomes) {
    for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* /*rows*/) {
      const Entity& entity = system.entities[effect.entity];
      if (found == nullptr)
        found = find_unusable(system, entity.invariants, entity.fields, visited);
    });
  }
  return found;
}

}  // namespace

bool needs_step(const System& system, const Usage& usage, const Command& command,
                const Outcome& outcome, Index event, const Assignment& source) {
  using enum Assignment::Kind;
  if (publishes_subject(system, command, outcome, event, source))
    return naming_of(system, command).manifold;
  if (source.kind == literal || source.kind == generated) return false;
  return source.kind != input || !usage.all_inputs;
}

bool Relevance::is_inert(const Outcome& outcome) const {
  bool inert = true;
  for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
    if (rows != nullptr && !matters[rows->number]) return;
    inert &= effect.effect != Effect::creates && effect.effect != Effect::deletes &&
             (rows == nullptr || !rows->each);
    for (const Value& state : effect.from) inert &= state == effect.to;
    for (const Assignment& set : effect.sets) inert &= !kept[effect.entity][set.field];
  });
  return inert;
}

Relevance find_relevance(const System& system, const Usage& usage) {
  Relevance relevance{.runs = usage.called,
                      .fires = std::vector<bool>(system.bindings.size()),
                      .matters = std::vector<bool>(system.set_effects),
                      .inspects = std::vector<bool>(system.commands.size()),
                      .reads_clock = std::vector<bool>(system.commands.size()),
                      .unusable = std::vector<const Guard*>(system.commands.size())};
  for (const Entity& entity : system.entities) {
    std::vector<bool>& kept = relevance.kept.emplace_back(entity.fields.size());
    kept[identity_field] = kept[state_field] = true;
  }
  for (const Command& command : system.commands)
    relevance.inputs.emplace_back(command.input.size());
  for (const Precondition& precondition : system.preconditions) {
    const Command& command = system.commands[precondition.command];
    if (command.unsupported.empty()) {
      relevance.runs[precondition.command] = true;
      relevance.invents |= precondition.uses_fixtures;
    } else {
      relevance.unsupported =
          "`" + command.name + "`, which is a precondition, " + command.unsupported;
    }
  }
  for (Index command = 0; command < system.commands.size(); ++command) {
    if (relevance.runs[command]) add_bound_commands(system, relevance, command);
  }
  for (Index i = 0; i < usage.read.size(); ++i) {
    const View& view = system.views[i];
    if (!usage.read[i] || !view.unsupported.empty()) continue;
    for (const Guard::Read& read : view.filter.reads) {
      if (read.root != Root::row) continue;
      relevance.kept[view.entity][read.field] = true;
      relevance.identities |= read.field == identity_field;
    }
  }
  Marker(system, usage, relevance).run();
  for (Index command = 0; command < system.commands.size(); ++command) {
    if (!relevance.runs[command]) continue;
    relevance.unusable[command] = find_unusable(system, system.commands[command]);
    for (const Address& naming : naming_of(system, system.commands[command]).addresses) {
      if (naming.input.field == none) continue;
      relevance.identities |=
          relevance.inputs[command][naming.input.field] || !naming.input.members.empty();
    }
  }
  return relevance;
}

Relevance with_shown_fields(const System& system, const Usage& usage, const Relevance& relevance) {
  Relevance more = relevance;
  for (Index entity = 0; entity < system.entities.size(); ++entity) {
    for (Index field = state_field + 1; field < more.kept[entity].size(); ++field) {
      if (can_be_shown(system, relevance, entity, field)) more.kept[entity][field] = true;
    }
  }
  Marker(system, usage, more).run();
  return more;
}

}  // namespace plumbline::ess
