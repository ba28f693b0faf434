// A machine's states, as people, formulas and views see them.

#include <algorithm>

#include "check/machine.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// More states than this are not tried to say which a call needs.
constexpr std::size_t most_states_tried = 64;

/// The values that a guard reads, in words; nothing if one of them is not known.
std::optional<std::string> values_read(const Guard& guard, const Command& command,
                                       std::span<const Field> fields, const Scope& scope) {
  std::string words;
  for (const auto [root, field] : guard.reads) {
    const std::span<const Value> values = root == Root::input ? scope.input : scope.row;
    if (root > Root::row || field >= values.size() || !is_ground(values[field]))
      return std::nullopt;
    const std::string one =
        (root == Root::input ? "input." + command.input[field].name : fields[field].name) + " is " +
        to_json(values[field]);
    if (words.find(one) == std::string::npos) words += (words.empty() ? "" : ", ") + one;
  }
  return words;
}

/// Names the guard, over the input or the addressed row, that keeps a command from an outcome: its
/// own, or that of one which is tried before it. Empty if known values show none.
std::string failed_guard(const Command& command, Index answered, std::span<const Field> fields,
                         const Scope& scope) {
  const Condition::Kind own = command.outcomes[answered].condition.kind;
  for (Index i = 0; i < command.outcomes.size(); ++i) {
    const Condition& condition = command.outcomes[i].condition;
    const bool on_row = condition.kind == Condition::Kind::subject;
    const Guard& guard = on_row ? condition.row : condition.input;
    const bool tried = i == answered || own == Condition::Kind::otherwise ||
                       (i < answered && own == condition.kind);
    if (!tried || !guard || !guard.now_offsets.empty() ||
        (on_row ? bool(condition.input) : condition.kind != Condition::Kind::when))
      continue;
    const auto values = values_read(guard, command, fields, scope);
    if (!values || evaluate(guard, scope) != (i == answered ? Truth::no : Truth::yes)) continue;
    return "needs the guard `" + guard.text + "` of `" + command.outcomes[i].name + "` to be " +
           (i == answered ? "true" : "false") + " (" + *values + ")";
  }
  return {};
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

/// Whether a row whose identity is unknown may have this one.
bool may_have_identity(const SymbolicState& symbolic, const Row& row, const Value& identity) {
  if (!is_unknown(row[identity_field])) return !is_ground(row[identity_field]);
  const Domain& domain = symbolic.variables[variable_of(row[identity_field])].domain;
  return domain.sort != Domain::Sort::text || domain.contains(identity);
}

}  // namespace

/// The state and the fields whose values are known.
Value StoreMachine::row_value(Index entity, const Row& row, Fidelity fidelity) const {
  const std::vector<Field>& fields = model_.system().entities[entity].fields;
  Value value = Value::object();
  for (Index field = 0; field < row.size(); ++field) {
    if (!model_.relevance(fidelity).kept[entity][field] || !is_ground(row[field])) continue;
    if (row[field] != any_subject()) {
      value.put(fields[field].name, row[field]);
    } else if (subject_) {
      value.put(fields[field].name,
                identity_of(model_.system(), entity, calls_.name_of(*subject_)));
    }
  }
  return value;
}

std::string StoreMachine::describe(StateId state) {
  const SymbolicState& symbolic = states_[state];
  if (symbolic.anything) return "any state";
  const std::vector<Entity>& entities = model_.system().entities;
  std::vector<std::string> rows;
  for (Index entity = 0; entity < entities.size(); ++entity) {
    for (const Row& row : symbolic.store.rows(entity)) {
      std::string words;
      if (setting_.joint)
        words = is_ground(row[identity_field]) ? to_json(row[identity_field]) + ": "
                                               : "an unnamed row: ";
      words += row[state_field].text();
      Value read = row_value(entity, row, Fidelity::merged);
      read.erase(entities[entity].fields[identity_field].name);
      read.erase("state");
      if (!read.members().empty()) words.append(" ").append(to_json(read));
      rows.push_back(std::move(words));
    }
  }
  return rows.empty() ? "absent" : joined(rows, "; ");
}

/// One row is an object of its fields. No row has the state `absent`, and several are `rows`.
std::optional<Value> StoreMachine::to_value(StateId state) {
  const SymbolicState& symbolic = states_[state];
  if (symbolic.anything) return std::nullopt;
  Value rows = Value::array();
  for (Index entity = 0; entity < model_.system().entities.size(); ++entity) {
    for (const Row& row : symbolic.store.rows(entity))
      rows.push(row_value(entity, row, Fidelity::exact));
  }
  if (rows.items().empty()) return Value::object({{"state", "absent"}});
  return rows.items().size() == 1 ? rows.items()[0] : Value::object({{"rows", rows}});
}

/// Tries the call with its subject in each lifecycle state, all else being as it is.
std::string StoreMachine::objection(StateId state, KindId kind) {
  const CallKind call = kind_at(kind);
  if (call.shape.undeclared) return "gave an answer that its command does not declare";
  if (!call.flaw.empty()) return call.flaw;
  const System& system = model_.system();
  const Command& command = system.commands[call.shape.command];
  if (call.shape.outcome == none || states_[state].anything) return {};
  const Outcome& outcome = command.outcomes[call.shape.outcome];
  if (outcome.replays != none)
    return "needs its request to have had the answer `" + command.outcomes[outcome.replays].name +
           "`";
  const auto& retained = states_[state].retained;
  if (std::count(retained.begin(), retained.end(), std::pair(call.request, call.shape.outcome)) >
      0) {
    return "needs its request not to have had the answer `" + outcome.name + "` already";
  }
  if (std::count(call.closed.begin(), call.closed.end(), call.shape.outcome) > 0)
    return "needs `" + outcome.name + "` to have been arranged";
  const std::vector<Address>& addresses = calls_.naming(call.shape.command).addresses;
  if (addresses.empty() || call.shape.anonymous) return {};
  const Index entity = addresses[0].entity;
  const Entity& declared = system.entities[entity];
  if (declared.states.size() > most_states_tried) return {};
  const Value identity =
      setting_.identity(entity, setting_.joint ? call.subject : setting_.subject);
  std::vector<std::string> fitting;
  for (std::size_t i = 0; i <= declared.states.size(); ++i) {
    SymbolicState symbolic = states_[state];
    Change change{entity, symbolic.store.find(entity, identity)};
    if (i < declared.states.size()) {
      change.after = change.row != none ? symbolic.store.rows(entity)[change.row]
                                        : Row(declared.fields.size(), undetermined());
      change.after[identity_field] = identity;
      change.after[state_field] = declared.states[i];
    }
    if (change.row != none || !change.after.empty()) symbolic.store.commit({change});
    // A row that was taken away may have held one side of a relation.
    symbolic.relations.clear();
    Successors next;
    step(number(canonical(system, symbolic)), kind, next);
    if (!next.empty())
      fitting.push_back(i < declared.states.size() ? declared.states[i].text() : "absent");
  }
  if (!fitting.empty()) return "needs the state " + joined(fitting, " or ");
  const Store& store = states_[state].store;
  Scope known;
  if (call.input) known.input = *call.input;
  if (const Index row = store.find(entity, identity); row != none)
    known.row = store.rows(entity)[row];
  std::string guard = failed_guard(command, call.shape.outcome, declared.fields, known);
  if (!guard.empty()) return guard;
  for (const Published& field : call.published) {
    fitting.push_back("`" + field.source->name + "` as " + excerpt(to_json(field.value)));
  }
  if (!fitting.empty())
    return "needs stored values that let it publish " + joined(fitting, " and ");
  return call.input ? "needs another input or other stored values" : "needs other stored values";
}

Value StoreMachine::identity_for(Index entity, ValueId subject) const {
  return setting_.identity(entity, setting_.joint ? calls_.name_of(subject) : setting_.subject);
}

Visibility StoreMachine::visibility(StateId state, const RowFilter& filter, ValueId subject,
                                    bool attested) {
  const SymbolicState& symbolic = states_[state];
  if (symbolic.anything) return Visibility::unsure;
  if (!setting_.joint && subject_ && *subject_ != subject) return Visibility::hidden;
  const Index entity = filter.view->entity;
  const Value identity = identity_for(entity, subject);
  const std::span<const Row> rows = symbolic.store.rows(entity);
  if (const Index row = symbolic.store.find(entity, identity); row != none) {
    const Visibility visibility = filter.of(rows[row]);
    // Another order may give the same unnamed row to another subject.
    const bool contested = !attested && had_unnamed_[entity] && !setting_.open_start;
    return contested && visibility != Visibility::hidden ? Visibility::unsure : visibility;
  }
  const std::pair wanted(entity, identity);
  if (setting_.open_start && std::ranges::count(symbolic.seen, wanted) == 0) {
    // No step has looked at the row yet, but a later one may tell how it started.
    return std::ranges::count(setting_.named, wanted) > 0 ? Visibility::depends
                                                          : Visibility::either;
  }
  const bool unnamed = std::ranges::any_of(rows, [&](const Row& row) {
    return may_have_identity(symbolic, row, identity) && filter.of(row) != Visibility::hidden;
  });
  return unnamed ? Visibility::unsure : Visibility::hidden;
}

Value StoreMachine::stored(StateId state, Index entity, ValueId subject, Index field) {
  const SymbolicState& symbolic = states_[state];
  if (symbolic.anything) return undetermined();
  const Index row = symbolic.store.find(entity, identity_for(entity, subject));
  if (row != none) return symbolic.store.rows(entity)[row][field];
  return setting_.open_start || had_unnamed_[entity] ? undetermined() : Value();
}

void StoreMachine::observe(StateId state, std::span<const RowFilter> filters,
                           std::span<const Observation> observations, Successors& out) {
  if (states_[state].anything) return out.push_back({state, false});
  const auto look = [&](Transition& run) {
    for (const Observation& observation : observations) {
      const RowFilter& filter = filters[observation.query];
      if (filter.partial && !observation.shown) continue;
      const View& view = *filter.view;
      const Index found = run.find(view.entity, identity_for(view.entity, observation.row));
      const Row row = found == none ? Row() : run.state().store.rows(view.entity)[found];
      const bool shown =
          found != none &&
          (filter.partial
               ? filter.of(row) != Visibility::hidden
               : evaluate(view.filter, {.input = filter.params, .row = row, .unknowns = &run}) ==
                     Truth::yes);
      run.require(shown == observation.shown);
      if (run.is_dead()) return;
    }
  };
  Successors next;
  branch(state, look, false, false, next);
  out.insert(out.end(), next.begin(), next.end());
}

}  // namespace plumbline::ess
