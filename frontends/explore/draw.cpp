#include "draw.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "expect.hpp"
#include "value/spelling.hpp"

namespace plumbline::exploring {
namespace {

constexpr int draw_attempts = 20;
constexpr std::int64_t start_of_2020 = 1'577'836'800;

class Drawer {
 public:
  Drawer(const Plan& plan, const Population& population, Mulberry32& random, Move& move)
      : plan_(plan), population_(population), random_(random), uses_(move.uses) {}

  /// With `field` as `none`, the value is no part of the input.
  std::optional<Value> by_type(Index field, const InputSpace& space) {
    field_ = field;
    return value(space);
  }

  Value some_row(Index field, Index entity) {
    const std::span<const ess::Row> rows = population_.store.rows(entity);
    const Index row = random_.below(rows.size());
    if (field != none) uses_.push_back({field, path_, entity, row});
    return rows[row][ess::identity_field];
  }

  std::optional<Value> row_or_fresh(Index field, Index entity, const InputSpace& space,
                                    bool subject) {
    if (has_rows(entity) && random_.chance(0.5)) return some_row(field, entity);
    const std::vector<Value>& deleted = population_.deleted[entity];
    std::optional<Value> identity;
    if (subject && !deleted.empty() && random_.chance(0.5)) identity = random_.pick(deleted);
    const auto is_fresh = [&] {
      return identity && !identity->is_null() && population_.store.find(entity, *identity) == none;
    };
    for (int i = 0; i < draw_attempts && !is_fresh(); ++i) {
      identity = unused(entity, space, i > 0 && !plan_.options.ess_subset);
    }
    if (!is_fresh()) return std::nullopt;
    uses_.push_back({field, {}, entity, none});
    return identity;
  }

  /// A value that is not taken from a row of the entity. A pool holds only a few texts, so once one
  /// has turned out to be in use, `mint` makes up others.
  std::optional<Value> unused(Index entity, const InputSpace& space, bool mint) {
    avoided_ = entity;
    minting_ = mint;
    std::optional<Value> drawn = by_type(none, space);
    avoided_ = none;
    minting_ = false;
    return drawn;
  }

  [[nodiscard]] bool has_rows(Index entity) const {
    return !population_.store.rows(entity).empty();
  }

 private:
  std::optional<Value> value(const InputSpace& space) {
    if (space.endless) return std::nullopt;
    if (space.entity != none && space.entity != avoided_ && has_rows(space.entity) &&
        random_.chance(0.8)) {
      return some_row(field_, space.entity);
    }
    if (!space.constrained) return unconstrained(space);
    const std::size_t earlier_uses = uses_.size();
    for (int i = 0; i < draw_attempts; ++i) {
      std::optional<Value> drawn = unconstrained(space);
      if (drawn && ess::conform(plan_.system, space.type, *drawn)) return drawn;
      uses_.resize(earlier_uses);
    }
    return std::nullopt;
  }

  std::optional<Value> unconstrained(const InputSpace& space) {
    using enum ess::Type::Kind;
    switch (space.kind) {
      case optional:
        return random_.chance(0.5) || space.parts[0].endless ? Value() : value(space.parts[0]);
      case newtype:
        return value(space.parts[0]);
      case integer:
      case decimal:
      case binary64:
        return random_.chance(0.7) ? random_.pick(space.pool) : random_.between(-10, 10'000);
      case boolean:
        return random_.chance(0.5);
      case uuid:
        return fmt::format("00000000-0000-4000-8000-{:012}", random_.between(0, 999'999));
      case timestamp:
        return ess::format_instant(instant(space));
      case string:
        return minting_ ? minted(space) : random_.pick(space.pool);
      case structure:
        return members(space);
      case choice:
        return variant(space);
      case list:
      case map:
        return collection(space);
      default:
        return random_.pick(space.pool);
    }
  }

  /// A text of the pool with a new ending. Half of the time that replaces the old ending, since a
  /// guard or the type may fix the length.
  Value minted(const InputSpace& space) {
    const std::string_view letters =
        space.alphabet.empty() ? "abcdefghijklmnopqrstuvwxyz" : std::string_view(space.alphabet);
    std::string text = random_.pick(space.pool).text();
    const std::int64_t count = random_.between(1, 8);
    for (std::int64_t cut = random_.chance(0.5) ? count : 0; cut > 0 && !text.empty(); --cut) {
      text.resize(character_start(text, text.size() - 1));
    }
    for (std::int64_t i = 0; i < count; ++i) {
      const std::string_view rest =
          letters.substr(character_start(letters, random_.below(letters.size())));
      text += rest.substr(0, utf8_character_length(rest));
    }
    return text;
  }

  /// A timestamp near one of the instants that the command's guards name, and too near none.
  std::int64_t instant(const InputSpace& space) {
    if (space.pool.empty()) return start_of_2020 + random_.between(0, 86'399);
    for (int i = 0; i < draw_attempts; ++i) {
      std::int64_t offset = random_.pick(space.pool).integer();
      const std::int64_t distance = random_.between(clock_margin, 86'400);
      offset += random_.chance(0.5) ? -distance : distance;
      const auto edge = plan_.now_offsets.upper_bound(offset - clock_margin);
      if (edge == plan_.now_offsets.end() || *edge >= offset + clock_margin) {
        return population_.began + offset;
      }
    }
    return population_.began + *plan_.now_offsets.rbegin() + clock_margin;
  }

  std::optional<Value> part(const InputSpace& space, std::size_t position) {
    path_.push_back(position);
    std::optional<Value> drawn = value(space);
    path_.pop_back();
    return drawn;
  }

  std::optional<Value> members(const InputSpace& space) {
    Value object = Value::object();
    for (std::size_t i = 0; i < space.parts.size(); ++i) {
      std::optional<Value> member = part(space.parts[i], i);
      if (!member) return std::nullopt;
      object.put(plan_.system.types[space.type].fields[i].name, std::move(*member));
    }
    return object;
  }

  std::optional<Value> variant(const InputSpace& space) {
    const ess::Type& type = plan_.system.types[space.type];
    const Index chosen = random_.below(type.fields.size());
    Value object = Value::object({{type.tag, type.fields[chosen].name}});
    if (type.fields[chosen].type == none) return object;
    std::optional<Value> content = part(space.parts[chosen], 1);
    if (!content) return std::nullopt;
    object.put(type.content, std::move(*content));
    return object;
  }

  std::optional<Value> collection(const InputSpace& space) {
    const bool is_list = space.kind == ess::Type::Kind::list;
    Value whole = is_list ? Value::array() : Value::object();
    const std::int64_t size = space.parts[0].endless ? 0 : random_.pick(space.pool).integer();
    for (std::int64_t i = 0; i < size; ++i) {
      const std::optional<std::string> name = is_list ? "" : key(space.parts[1]);
      if (!name || whole.find(*name) != nullptr) continue;
      std::optional<Value> item = part(space.parts[0], is_list ? i : whole.members().size());
      if (!item) return std::nullopt;
      is_list ? whole.push(std::move(*item)) : whole.put(*name, std::move(*item));
    }
    return whole;
  }

  std::optional<std::string> key(const InputSpace& space) {
    const Index field = field_;
    const std::optional<Value> drawn = by_type(none, space);
    field_ = field;
    if (!drawn) return std::nullopt;
    return drawn->is(Value::Type::string) ? drawn->text() : to_json(*drawn);
  }

  const Plan& plan_;
  const Population& population_;
  Mulberry32& random_;
  std::vector<RowUse>& uses_;
  Index field_ = none;
  std::vector<Index> path_;
  Index avoided_ = none;  ///< the entity whose rows are not to be named
  bool minting_ = false;
};

/// Whether a creation whose identity was drawn like any other input is to get a new one if that is
/// taken. It always is, unless the command has an answer for an identity that exists.
bool must_rename(const CommandPlan& planned, Mulberry32& random) {
  const ess::Command& command = *planned.command;
  const Index field = command.creation.input.field;
  return command.creation && field != planned.creation_input && field != planned.subject_input &&
         (command.existing_instance == none || random.chance(0.5));
}

Value with_part_replaced(const Value& whole, std::span<const Index> path, const Value& part) {
  if (path.empty()) return part;
  if (whole.is(Value::Type::array)) {
    std::vector<Value> items(whole.items().begin(), whole.items().end());
    items[path[0]] = with_part_replaced(items[path[0]], path.subspan(1), part);
    return Value::array(std::move(items));
  }
  const Member& member = whole.members()[path[0]];
  Value changed = whole;
  changed.put(member.name, with_part_replaced(member.value, path.subspan(1), part));
  return changed;
}

Value object_to_send(const ess::System& system, std::span<const ess::Field> fields,
                     std::span<const Value> values);

/// The value without the absent members, at any depth, that are to be omitted.
Value value_to_send(const ess::System& system, Index type_index, const Value& value) {
  const ess::Type& type = system.underlying(type_index);
  if (value.type() < Value::Type::array || type.kind == ess::Type::Kind::json) return value;
  if (type.kind == ess::Type::Kind::structure) {
    std::vector<Value> values;
    values.reserve(type.fields.size());
    for (const ess::Field& field : type.fields) values.push_back(value[field.name]);
    return object_to_send(system, type.fields, values);
  }
  Value sent = value.is(Value::Type::array) ? Value::array() : value;
  if (type.kind == ess::Type::Kind::choice) {
    const Index of = type.fields[ess::index_of(type.fields, value[type.tag].text())].type;
    if (of != none) sent.put(type.content, value_to_send(system, of, value[type.content]));
    return sent;
  }
  for (const Value& item : value.items()) sent.push(value_to_send(system, type.of, item));
  for (const Member& member : value.members()) {
    sent.put(member.name, value_to_send(system, type.of, member.value));
  }
  return sent;
}

Value object_to_send(const ess::System& system, std::span<const ess::Field> fields,
                     std::span<const Value> values) {
  Value object = ess::to_object(fields, values);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (values[i].type() < Value::Type::array) continue;
    object.put(fields[i].name, value_to_send(system, fields[i].type, values[i]));
  }
  return object;
}

Value with_sorted_keys(const Value& value) {
  if (value.type() < Value::Type::array) return value;
  std::vector<Value> items;
  for (const Value& item : value.items()) items.push_back(with_sorted_keys(item));
  if (value.is(Value::Type::array)) return Value::array(std::move(items));
  std::vector<Member> members;
  for (const Member& member : value.members()) {
    members.push_back({member.name, with_sorted_keys(member.value)});
  }
  std::sort(members.begin(), members.end(),
            [](const Member& a, const Member& b) { return a.name < b.name; });
  return Value::object(std::move(members));
}

/// JSON as ESS's traces spell it.
std::string trace_json(const Value& value) {
  std::string text;
  for (const char c : to_json(with_sorted_keys(value))) {
    if (c == '<' || c == '>' || c == '&') {
      text += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      text += c;
    }
  }
  return text;
}

}  // namespace

std::optional<Move> draw_move(const Plan& plan, Index command, const Population& population,
                              Mulberry32& random, std::set<std::string>& exhausted) {
  const CommandPlan& planned = plan.commands[command];
  const ess::Command& declared = *planned.command;
  Move move{.command = command};
  Drawer drawer(plan, population, random, move);
  const auto give_up = [&](const std::string& name) {
    exhausted.insert(fmt::format("{}: {} draws gave no usable value for `{}`", declared.name,
                                 draw_attempts, name));
    return std::nullopt;
  };

  move.input_absent = declared.input_absent != none && random.chance(0.1);
  move.input.reserve(planned.input.size());
  for (Index i = 0; i < planned.input.size() && !move.input_absent; ++i) {
    std::optional<Value> value;
    if (i == planned.subject_input && declared.unknown_instance == none &&
        i != planned.creation_input) {
      if (!drawer.has_rows(declared.subject.entity)) return std::nullopt;
      value = drawer.some_row(i, declared.subject.entity);
    } else if (i == planned.subject_input) {
      value = drawer.row_or_fresh(i, declared.subject.entity, planned.input[i], true);
    } else if (i == planned.creation_input) {
      value = drawer.row_or_fresh(i, declared.creation.entity, planned.input[i], false);
    } else {
      value = drawer.by_type(i, planned.input[i]);
    }
    if (!value) return give_up(declared.input[i].name);
    move.input.push_back(std::move(*value));
  }
  if (!plan.options.ess_subset && !move.input_absent && must_rename(planned, random)) {
    const Index field = declared.creation.input.field;
    for (int i = 0; !addressed_row(population.store, declared.creation, move.input).empty(); ++i) {
      std::erase_if(move.uses, [&](const RowUse& use) { return use.field == field; });
      const std::optional<Value> value =
          drawer.unused(declared.creation.entity, planned.input[field], true);
      if (!value || i == draw_attempts) return give_up(declared.input[field].name);
      move.input[field] = *value;
    }
  }
  for (Index i = 0; i < planned.caller.size(); ++i) {
    std::optional<Value> value = drawer.by_type(declared.input.size() + i, planned.caller[i]);
    if (!value) return give_up("caller." + plan.system.caller[i].name);
    move.caller.push_back(std::move(*value));
  }
  if (move.input_absent) move.uses.clear();
  return move;
}

std::optional<Move> rebind_move(Move move, const ess::Store& store) {
  for (const RowUse& use : move.uses) {
    const std::size_t inputs = move.input.size();
    Value& field = use.field < inputs ? move.input[use.field] : move.caller[use.field - inputs];
    const std::span<const ess::Row> rows = store.rows(use.entity);
    if (use.row == none) {
      if (store.find(use.entity, field) != none) return std::nullopt;
    } else {
      if (use.row >= rows.size()) return std::nullopt;
      field = with_part_replaced(field, use.path, rows[use.row][ess::identity_field]);
    }
  }
  return move;
}

void fill_request(const Plan& plan, const Move& move, Request& request) {
  const CommandPlan& planned = plan.commands[move.command];
  const ess::System& system = plan.system;
  request.command = planned.command->name;
  request.actor = planned.actor;
  request.input =
      move.input_absent ? Value() : object_to_send(system, planned.command->input, move.input);
  request.caller =
      move.caller.empty() ? Value() : object_to_send(system, system.caller, move.caller);
}

std::string describe_move(const Plan& plan, const Move& move) {
  if (move.command == none) return "restart";
  Request request;
  fill_request(plan, move, request);
  std::string line = request.command + " " + trace_json(request.input);
  if (!request.caller.is_null()) line += " [caller: " + trace_json(request.caller) + "]";
  if (move.external == none) return line;
  const ess::Outcome& outcome = plan.commands[move.command].command->outcomes[move.external];
  return line + (outcome.replays != none ? " [again]" : " [external: " + outcome.name + "]");
}

}  // namespace plumbline::exploring
