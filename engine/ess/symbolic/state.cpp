#include "symbolic/state.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "interpret/unknowns.hpp"
#include "numbers/arithmetic.hpp"

namespace plumbline::ess {
namespace {

/// Copies the live part of a state, numbering its variables in the order in which they are met.
class Renumberer {
 public:
  Renumberer(const System& system, const SymbolicState& from)
      : system_(system), from_(from), numbers_(from.variables.size(), none) {
    to_.state.store = Store(system);
  }

  Canonical run() && {
    for (Index entity = 0; entity < system_.entities.size(); ++entity) copy_rows(entity);
    copy_triggers();
    copy_seen();
    to_.state.retained = from_.retained;
    std::sort(to_.state.retained.begin(), to_.state.retained.end());
    for (const auto& [request, outcome] : to_.state.retained) {
      key_.append("R").append(std::to_string(request)).append(",").append(std::to_string(outcome));
    }
    copy_relations();
    return std::move(to_);
  }

 private:
  /// Sorts values by their text, apart from those with unknowns, which come last as they were.
  [[nodiscard]] std::string rank(const Value& value) const {
    const Resolved resolved = resolve(system_, from_, value);
    return resolved.variable == none && is_ground(resolved.value) ? to_json(resolved.value) : "~";
  }

  template <class Items, class Rank>
  static std::vector<std::pair<std::string, std::size_t>> in_order(const Items& items,
                                                                   Rank rank_of) {
    std::vector<std::pair<std::string, std::size_t>> order;
    order.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      order.emplace_back(items.size() > 1 ? rank_of(items[i]) : "", i);
    }
    if (!std::is_sorted(order.begin(), order.end())) std::sort(order.begin(), order.end());
    return order;
  }

  void copy_rows(Index entity) {
    const std::span<const Row> rows = from_.store.rows(entity);
    for (const auto& [text, i] :
         in_order(rows, [&](const Row& row) { return rank(row[identity_field]); })) {
      to_.state.store.add(entity, copy_all(rows[i]));
    }
    key_ += ';';
  }

  void copy_triggers() {
    const auto rank_of = [&](const Trigger& trigger) {
      std::string text = std::to_string(trigger.binding);
      for (const Value& value : trigger.input) text += rank(value);
      return text;
    };
    for (const auto& [text, i] : in_order(from_.triggers, rank_of)) {
      key_.append("T").append(std::to_string(from_.triggers[i].binding)).append(":");
      to_.state.triggers.push_back({from_.triggers[i].binding, copy_all(from_.triggers[i].input)});
    }
  }

  void copy_seen() {
    const auto rank_of = [&](const auto& one) {
      return rank(one.second) + std::to_string(one.first);
    };
    for (const auto& [text, i] : in_order(from_.seen, rank_of)) {
      key_.append("S").append(std::to_string(from_.seen[i].first)).append(":");
      to_.state.seen.emplace_back(from_.seen[i].first, copy(from_.seen[i].second));
    }
  }

  void copy_relations() {
    std::vector<Relation>& relations = to_.state.relations;
    for (const Relation& old : from_.relations) {
      const Index a = numbers_[old.a];
      const Index b = numbers_[old.b];
      relations.push_back(a < b ? Relation{a, b, old.offset, old.orders}
                                : Relation{b, a, negate(old.offset), mirrored(old.orders)});
    }
    std::stable_sort(relations.begin(), relations.end(), [](const Relation& x, const Relation& y) {
      return std::tie(x.a, x.b) < std::tie(y.a, y.b);
    });
    for (const Relation& relation : relations) {
      key_ += static_cast<char>('a' + relation.orders);
      key_.append(std::to_string(relation.a))
          .append(",")
          .append(std::to_string(relation.b))
          .append(",");
      append_json(key_, relation.offset);
    }
  }

  std::vector<Value> copy_all(std::span<const Value> values) {
    std::vector<Value> copies;
    copies.reserve(values.size());
    for (const Value& value : values) copies.push_back(copy(value));
    return copies;
  }

  Value copy(const Value& original) {
    if (!is_determined(original) && !is_unknown(original)) {
      key_ += "_,";
      return original;
    }
    if (is_ground(original)) {
      append_json(key_, original);
      key_ += ',';
      return original;
    }
    const Resolved resolved = resolve(system_, from_, original);
    if (resolved.variable != none) return copy_unknown(resolved);
    if (is_unknown(original)) return copy(resolved.value);
    const bool list = original.is(Value::Type::array);
    Value result = list ? Value::array() : Value::object();
    key_ += list ? '[' : '{';
    for (const Value& item : original.items()) result.push(copy(item));
    for (const Member& member : original.members()) {
      append_json_string(key_, member.name);
      result.put(member.name, copy(member.value));
    }
    key_ += ')';
    return result;
  }

  Value copy_unknown(const Resolved& resolved) {
    const Index number = copy_variable(resolved.variable);
    key_.append("?").append(std::to_string(number)).append("+");
    append_json(key_, resolved.offset);
    key_ += ',';
    if (resolved.offset == 0) return unknown(number);
    std::vector<Variable>& variables = to_.state.variables;
    variables.push_back({variables[number].type, unknown(number), resolved.offset});
    return unknown(static_cast<Index>(variables.size() - 1));
  }

  Index copy_variable(Index old) {
    if (numbers_[old] != none) return numbers_[old];
    std::vector<Variable>& variables = to_.state.variables;
    const Index number = numbers_[old] = static_cast<Index>(variables.size());
    const Variable& variable = from_.variables[old];
    variables.push_back(variable);
    key_.append("(").append(std::to_string(variable.type)).append(":");
    if (variable.domain.sort != Domain::Sort::unopened) variable.domain.append_key(key_);
    if (variable.length != none) {
      Value length = copy(unknown(variable.length));
      if (!is_unknown(length)) {
        variables.push_back({primitive_type(Type::Kind::integer), std::move(length)});
        length = unknown(static_cast<Index>(variables.size() - 1));
      }
      variables[number].length = variable_of(length);
    }
    key_ += ')';
    return number;
  }

  const System& system_;
  const SymbolicState& from_;
  std::vector<Index> numbers_;
  Canonical to_;
  std::string& key_ = to_.key;
};

}  // namespace

Value unknown(Index variable) { return Value::symbol(std::to_string(variable)); }

Index variable_of(const Value& unknown) {
  Index variable = none;
  std::from_chars(unknown.text().data(), unknown.text().data() + unknown.text().size(), variable);
  return variable;
}

bool is_ground(const Value& value) {
  if (value.type() < Value::Type::symbol) return true;
  const auto members = value.members();
  return is_determined(value) &&
         std::all_of(value.items().begin(), value.items().end(), is_ground) &&
         std::all_of(members.begin(), members.end(),
                     [](const Member& one) { return is_ground(one.value); });
}

Resolved resolve(const System& system, const SymbolicState& state, const Value& value) {
  Resolved resolved{.value = value};
  while (is_unknown(resolved.value)) {
    const Index number = variable_of(resolved.value);
    const Variable& variable = state.variables[number];
    if (!variable.is) {
      resolved.variable = number;
      break;
    }
    resolved.offset = add(resolved.offset, variable.offset);
    resolved.value = *variable.is;
    if (resolved.offset == 0 || is_unknown(resolved.value)) continue;
    const Type& type = system.underlying(variable.type);
    resolved.value = from_point(type, add(to_point(type, resolved.value).value(), resolved.offset));
    resolved.offset = 0;
  }
  return resolved;
}

std::optional<Value> to_point(const Type& type, const Value& value) {
  const auto as_it_is = [&](bool fits) { return fits ? std::optional(value) : std::nullopt; };
  switch (type.kind) {
    case Type::Kind::boolean:
      if (!value.is(Value::Type::boolean)) return std::nullopt;
      return value.boolean() ? 1 : 0;
    case Type::Kind::enumeration: {
      const auto variant = std::find(type.variants.begin(), type.variants.end(), value);
      if (variant == type.variants.end()) return std::nullopt;
      return variant - type.variants.begin();
    }
    case Type::Kind::timestamp:
      return parse_instant(value.text());
    case Type::Kind::integer:
    case Type::Kind::decimal:
    case Type::Kind::binary64:
      return as_it_is(is_number(value));
    default:
      return as_it_is(value.is(Value::Type::string));
  }
}

Value from_point(const Type& type, const Value& point) {
  switch (type.kind) {
    case Type::Kind::boolean:
      return point.integer() != 0;
    case Type::Kind::enumeration:
      return type.variants[static_cast<std::size_t>(point.integer())];
    case Type::Kind::timestamp:
      return format_instant(point);
    default:
      return point;
  }
}

void mark_live(const SymbolicState& state, const Value& value, std::vector<bool>& live) {
  for (const Value& item : value.items()) mark_live(state, item, live);
  for (const Member& member : value.members()) mark_live(state, member.value, live);
  if (!is_unknown(value) || live[variable_of(value)]) return;
  live[variable_of(value)] = true;
  const Variable& variable = state.variables[variable_of(value)];
  if (variable.is) {
    mark_live(state, *variable.is, live);
  } else if (variable.length != none) {
    mark_live(state, unknown(variable.length), live);
  }
}

std::vector<bool> live_variables(const System& system, const SymbolicState& state) {
  std::vector<bool> live(state.variables.size());
  for (Index entity = 0; entity < system.entities.size(); ++entity) {
    for (const Row& row : state.store.rows(entity)) {
      for (const Value& value : row) mark_live(state, value, live);
    }
  }
  for (const Trigger& trigger : state.triggers) {
    for (const Value& value : trigger.input) mark_live(state, value, live);
  }
  for (const auto& [entity, identity] : state.seen) mark_live(state, identity, live);
  return live;
}

Canonical canonical(const System& system, const SymbolicState& state) {
  if (state.anything) return {{.store = Store(system), .anything = true}, "anything"};
  return Renumberer(system, state).run();
}

}  // namespace plumbline::ess
