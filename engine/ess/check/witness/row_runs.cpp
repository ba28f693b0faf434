// Interprets a step on a few cells: puts them together as one symbolic state, runs the call, and
// takes the result apart again.

#include <algorithm>

#include "check/witness/row_steps.hpp"

namespace plumbline::ess::witness {
namespace {

/// The value with the number of each unknown in it raised.
Value renumbered(const Value& value, Index by) {
  if (is_unknown(value)) return unknown(variable_of(value) + by);
  if (!is_determined(value) || is_ground(value)) return value;
  Value result = value.is(Value::Type::array) ? Value::array() : Value::object();
  for (const Value& item : value.items()) result.push(renumbered(item, by));
  for (const Member& member : value.members())
    result.put(member.name, renumbered(member.value, by));
  return result;
}

void append_unknowns(std::span<const Variable> variables, std::span<const Relation> relations,
                     SymbolicState& state) {
  const auto by = static_cast<Index>(state.variables.size());
  for (Variable variable : variables) {
    if (variable.is) variable.is = renumbered(*variable.is, by);
    if (variable.length != none) variable.length += by;
    state.variables.push_back(std::move(variable));
  }
  for (const Relation& relation : relations)
    state.relations.push_back({relation.a + by, relation.b + by, relation.offset, relation.orders});
}

}  // namespace

/// A run that sees only the rows in Setting::named. The first `names` variables stand for names.
class RowSteps::Run final : public Transition {
 public:
  Run(RowSteps& steps, const Setting& setting, const SymbolicState& start, Choices& choices,
      Index names)
      : Transition(setting, start, choices),
        steps_(steps),
        rows_(setting.named),
        numbered_(names != none),
        names_(numbered_ ? names : 0) {}

  Index find(Index entity, const Value& identity) override {
    const Index row = Transition::find(entity, identity);
    const auto is_it = [&](const auto& held) {
      return held.first == entity && is_same(held.second, identity);
    };
    if (row != none || open(identity).is_null() || std::ranges::any_of(rows_, is_it) || is_dead())
      return row;
    const Resolved wanted = resolve(system_, state_, identity);
    if (wanted.variable == none ? is_ground(wanted.value) : wanted.variable < names_) {
      names_leaked_ |= numbered_;
      if (!numbered_) steps_.missed_.emplace_back(entity, steps_.names_.intern(wanted.value));
    }
    require(false);
    return none;
  }

  /// Gives the first row any start in which it has these names.
  void open_row(std::span<const Value> names) {
    const auto& [entity, identity] = rows_[0];
    if (first_sight(entity, identity) == none) return;
    const Row row = state_.store.rows(entity)[0];
    const std::vector<Index>& fields = steps_.accesses_.entities[entity].name_fields;
    for (std::size_t i = 0; i < fields.size(); ++i) require(is_same(row[fields[i]], names[i]));
  }

  /// Whether nothing has been learnt of the names, so that any others would have done the same.
  [[nodiscard]] bool ignored_names() const {
    const auto is_untouched = [](const Variable& name) {
      return !name.is && name.length == none && !name.domain.listed &&
             name.domain.excluded.empty() && name.domain.rules.empty() &&
             name.domain.alphabet.empty();
    };
    const auto on_name = [&](const Relation& one) { return std::min(one.a, one.b) < names_; };
    return !names_leaked_ &&
           std::all_of(state_.variables.begin(), state_.variables.begin() + names_, is_untouched) &&
           std::count_if(state_.relations.begin(), state_.relations.end(), on_name) ==
               (detached_ ? 0 : names_ * (names_ - 1) / 2);
  }

  /// Ends the run, and gives a cell for each row unless the run dies.
  std::vector<Cell> cells() {
    std::vector<Cell> cells = detach_names();
    finish();
    // Cells are independent, so an unknown that two rows share must become a value.
    for (Index shared = 0; !is_dead() && !state_.anything && (shared = shared_variable()) != none;
         finish()) {
      const Value value = open(unknown(shared));
      require(is_determined(is_unknown(value) ? concretize(value) : value));
    }
    for (std::size_t i = 0; i < cells.size() && !is_dead() && imprecisions() == 0; ++i) {
      if (!after_[i].empty()) cells[i].state = number(i);
    }
    return cells;
  }

 private:
  std::vector<Cell> detach_names() {
    Store before = std::exchange(state_.store, Store(system_));
    std::vector<Cell> cells(rows_.size());
    after_.resize(rows_.size());
    std::size_t unclaimed = 0;
    for (Index entity = 0; entity < system_.entities.size(); ++entity)
      unclaimed += before.rows(entity).size();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const auto& [entity, identity] = rows_[i];
      Index at = before.find(entity, identity);
      for (Index row = 0; at == none && row < before.rows(entity).size(); ++row) {
        if (resolve(system_, state_, before.rows(entity)[row][identity_field]).value == identity)
          at = row;
      }
      if (at == none) continue;
      --unclaimed;
      Row& row = after_[i] = before.rows(entity)[at];
      row[identity_field] = undetermined();
      const std::vector<Index>& fields = steps_.accesses_.entities[entity].name_fields;
      for (std::size_t k = 0; k < fields.size(); ++k)
        cells[i].names[k] = name_of(std::exchange(row[fields[k]], undetermined()));
      state_.store.add(entity, row);
    }
    require(unclaimed == 0);
    state_.seen.clear();
    std::erase_if(state_.relations, [&](const Relation& one) { return one.a < names_; });
    detached_ = true;
    return cells;
  }

  Name name_of(const Value& stored) {
    const Resolved name = resolve(system_, state_, stored);
    if (name.variable < names_) return small_integers + name.variable;
    require(is_ground(name.value));
    if (name.value.is_null() || is_dead()) return null_id;
    names_leaked_ |= numbered_;
    return numbered_ ? null_id : steps_.names_.intern(name.value);
  }

  /// Notes which row holds each unknown, and returns one that ties two rows together, or `none`.
  Index shared_variable() {
    owners_.assign(state_.variables.size(), none);
    for (Index i = 0; i < after_.size() && !owners_.empty(); ++i) {
      std::vector<bool> live(owners_.size());
      for (const Value& value : after_[i]) mark_live(state_, value, live);
      for (Index variable = 0; variable < live.size(); ++variable) {
        if (!live[variable] || state_.variables[variable].is) continue;
        names_leaked_ |= variable < names_;
        if (std::exchange(owners_[variable], i) != none) return variable;
      }
    }
    for (const Relation& relation : state_.relations) {
      if (owners_[relation.a] != owners_[relation.b]) return relation.a;
    }
    return none;
  }

  Index number(std::size_t i) {
    const Index entity = rows_[i].first;
    SymbolicState alone{Store(system_), state_.variables};
    alone.store.add(entity, after_[i]);
    for (const Relation& relation : state_.relations) {
      if (owners_[relation.a] == i) alone.relations.push_back(relation);
    }
    Canonical state = canonical(system_, alone);
    const Index known = no_row + 1 + steps_.state_numbers_.number(state.key);
    if (known < steps_.states_.size()) return known;
    steps_.held_bytes_ += sizeof(RowState) + state.key.size() + after_[i].size() * sizeof(Value) +
                          state.state.variables.size() * sizeof(Variable);
    steps_.states_.push_back({state.state.store.rows(entity)[0], std::move(state.state.variables),
                              std::move(state.state.relations),
                              steps_.accesses_.entities[entity].may_select(after_[i])});
    return known;
  }

  RowSteps& steps_;
  const std::vector<std::pair<Index, Value>>& rows_;
  bool numbered_;
  Index names_;
  bool detached_ = false;
  bool names_leaked_ = false;  ///< one is held outside the name fields, or another value inside
  std::vector<Row> after_;     ///< without their names; empty for a row that does not exist
  std::vector<Index> owners_;  ///< by variable
};

/// If `variables` is not `none`, the names are numbers for that many unknowns, and nothing is
/// returned if the step depends on what they are.
std::optional<std::size_t> RowSteps::interpret(Index kind, const Names& names,
                                               std::span<const HeldRow> rows, Index variables,
                                               std::vector<Cell>& out, Meter& meter) {
  const System& system = analysis_.calls.system();
  const bool numbered = variables != none;
  const auto spell = [&](Name name) {
    return numbered && name >= small_integers ? unknown(name - small_integers) : names_.value(name);
  };
  Setting setting{.system = &system,
                  .namings = analysis_.calls.namings(),
                  .relevance = &analysis_.read,
                  .joint = true};
  SymbolicState start{Store(system)};
  for (Index name = 0; numbered && name < variables; ++name) {
    start.variables.push_back(
        {.type = primitive_type(Type::Kind::string), .domain = {.sort = Domain::Sort::text}});
    for (Index other = 0; other < name; ++other) start.relations.push_back({other, name, 0, apart});
  }
  for (const auto& [entity, identity, cell] : rows) {
    setting.named.emplace_back(entity, spell(identity));
    if (cell.state == no_row) continue;
    const RowState& state = states_[cell.state];
    Row row;
    for (const Value& value : state.row)
      row.push_back(renumbered(value, static_cast<Index>(start.variables.size())));
    append_unknowns(state.variables, state.relations, start);
    row[identity_field] = spell(identity);
    const std::vector<Index>& fields = accesses_.entities[entity].name_fields;
    for (std::size_t k = 0; k < fields.size(); ++k) row[fields[k]] = spell(cell.names[k]);
    start.store.add(entity, std::move(row));
  }

  const CallAccess& access = *kinds_[kind].access;
  CallKind call = kinds_[kind].call;
  if (call.shape.undeclared || !call.flaw.empty()) return 0;
  call.shape.anonymous = names[0] == absent;
  call.subject = spell(names[0]);
  if (!numbered && !call.subject.is(Value::Type::string)) call.subject = to_json(call.subject);
  std::vector<Value> others;
  for (std::size_t slot = 1; slot < names.size(); ++slot) {
    const FieldPath& input = access.slots[slot].input;
    others.push_back(spell(names[slot]));
    if (input.field != none && input.members.empty())
      call.given.emplace_back(input.field, others.back());
  }

  std::vector<std::vector<Cell>> successors;
  Choices choices(meter);
  for (bool more = true; more && !choices.exhausted(); more = choices.advance()) {
    Run run(*this, setting, start, choices, variables);
    access.opens ? run.open_row(others) : run.call(call);
    if (numbered && !run.ignored_names()) return std::nullopt;
    std::vector<Cell> cells = run.is_dead() ? std::vector<Cell>() : run.cells();
    if (numbered && (!run.ignored_names() || (!run.is_dead() && run.imprecisions() != 0)))
      return std::nullopt;
    if (!run.is_dead() && run.imprecisions() == 0 &&
        std::find(successors.begin(), successors.end(), cells) == successors.end()) {
      successors.push_back(std::move(cells));
    }
  }
  for (const std::vector<Cell>& cells : successors)
    out.insert(out.end(), cells.begin(), cells.end());
  return successors.size();
}

}  // namespace plumbline::ess::witness
