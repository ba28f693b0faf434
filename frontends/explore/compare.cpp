#include "compare.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace plumbline::exploring {
namespace {

/// A number or a Uuid in the model's one spelling, and anything else as it is.
Value in_model_form(const ess::System& system, Index type, const Value& given) {
  using enum ess::Type::Kind;
  const ess::Type::Kind kind = system.underlying(type).kind;
  if (kind == structure) return ess::conform(system, type, given).value_or(given);
  if (kind != uuid && (kind < integer || kind > binary64)) return given;
  return ess::conform(system, ess::primitive_type(kind), given).value_or(given);
}

bool value_agrees(const ess::System& system, Index type, const Value& expected,
                  const Value& actual);

bool member_agrees(const ess::System& system, const ess::Field& field, const Value& expected,
                   const Value& object) {
  const Value* actual = object.find(field.name);
  if (actual == nullptr) {
    return !ess::is_determined(expected) ||
           (expected.is_null() && field.presence != ess::Presence::null_when_absent);
  }
  if (expected.is_null() && field.presence == ess::Presence::omitted_when_absent) return false;
  return value_agrees(system, field.type, expected, *actual);
}

bool parts_agree(const ess::System& system, const ess::Type& type, const Value& expected,
                 const Value& actual) {
  const std::span<const Member> members = actual.members();
  if (expected.type() != actual.type()) return false;
  if (type.kind == ess::Type::Kind::structure) {
    const auto agrees = [&](const ess::Field& field) {
      return member_agrees(system, field, expected[field.name], actual);
    };
    const auto declared = [&](const Member& member) {
      return ess::index_of(type.fields, member.name) != none;
    };
    return std::all_of(type.fields.begin(), type.fields.end(), agrees) &&
           std::all_of(members.begin(), members.end(), declared);
  }
  if (type.kind == ess::Type::Kind::choice) {
    const Index variant = ess::index_of(type.fields, expected[type.tag].text());
    if (variant == none || type.fields[variant].type == none) return expected == actual;
    return expected[type.tag] == actual[type.tag] && members.size() <= 2 &&
           value_agrees(system, type.fields[variant].type, expected[type.content],
                        actual[type.content]);
  }
  const auto agree = [&](const Value& a, const Value& b) {
    return value_agrees(system, type.of, a, b);
  };
  return std::equal(expected.items().begin(), expected.items().end(), actual.items().begin(),
                    actual.items().end(), agree) &&
         members.size() == expected.members().size() &&
         std::all_of(members.begin(), members.end(), [&](const Member& member) {
           const Value* entry = expected.find(member.name);
           return entry != nullptr && agree(*entry, member.value);
         });
}

/// What the model does not know agrees with anything.
bool value_agrees(const ess::System& system, Index type, const Value& expected,
                  const Value& actual) {
  if (!ess::is_determined(expected)) return true;
  if (expected.type() < Value::Type::array) {
    return expected == actual ||
           (!actual.is_null() && ess::compare(system, type, in_model_form(system, type, expected),
                                              in_model_form(system, type, actual)) == 0);
  }
  const ess::Type& underlying = system.underlying(type);
  return underlying.kind == ess::Type::Kind::json
             ? expected == actual
             : parts_agree(system, underlying, expected, actual);
}

Disagreement differs(const char* kind, const std::string& what, const std::string& actual,
                     const std::string& expected) {
  return {kind, fmt::format("{} {}, the specification says {}", what, actual, expected)};
}

Disagreement member_differs(const char* kind, const std::string& what, const ess::Field& field,
                            const Value& expected, const Value& object) {
  const Value* actual = object.find(field.name);
  const bool omitted = expected.is_null() && field.presence == ess::Presence::omitted_when_absent;
  return differs(kind, what + " is", actual != nullptr ? to_json(*actual) : "missing",
                 omitted ? "it is left out" : to_json(expected));
}

std::string name_or_none(std::string_view name) {
  return name.empty() ? "none" : fmt::format("`{}`", name);
}

Finding compare_events(const ess::System& system, const ess::Step& step, const Answer& answer) {
  const auto same_name = [&](const ess::Emitted& expected, const Event& actual) {
    return system.events[expected.message].name == actual.name;
  };
  if (!std::equal(step.events.begin(), step.events.end(), answer.events.begin(),
                  answer.events.end(), same_name)) {
    Value expected = Value::array();
    Value actual = Value::array();
    for (const ess::Emitted& event : step.events) expected.push(system.events[event.message].name);
    for (const Event& event : answer.events) actual.push(event.name);
    return differs("events", "the target published", to_json(actual), to_json(expected));
  }
  for (std::size_t i = 0; i < step.events.size(); ++i) {
    const ess::Message& event = system.events[step.events[i].message];
    for (std::size_t f = 0; f < event.fields.size(); ++f) {
      const Value& expected = step.events[i].fields[f];
      const Value& payload = answer.events[i].payload;
      if (member_agrees(system, event.fields[f], expected, payload)) continue;
      return member_differs("payload", fmt::format("`{}`.{}", event.name, event.fields[f].name),
                            event.fields[f], expected, payload);
    }
  }
  return std::nullopt;
}

bool wholly_determined(const Value& value) {
  const std::span<const Member> members = value.members();
  return ess::is_determined(value) &&
         std::all_of(members.begin(), members.end(),
                     [](const Member& member) { return wholly_determined(member.value); });
}

}  // namespace

Finding compare_answer(const ess::System& system, const ess::Command& command,
                       const ess::Step& step, const Answer& answer) {
  const ess::Outcome& outcome = command.outcomes[step.outcome];
  if (answer.outcome != outcome.name) {
    return differs("outcome", "the target answered", name_or_none(answer.outcome),
                   name_or_none(outcome.name));
  }
  const std::string_view error =
      outcome.error ? system.errors[outcome.error->message].name : std::string_view();
  if (answer.error != error) {
    return differs("error", "the target's error is", name_or_none(answer.error),
                   name_or_none(error));
  }
  if (Finding finding = compare_events(system, step, answer)) return finding;
  if (!outcome.returns) return std::nullopt;
  for (const ess::Field& field : command.response) {
    if (answer.response[field.name].is_null() && !system.is_optional(field.type)) {
      return Disagreement{"response", "the target's response lacks `" + field.name + "`"};
    }
  }
  return std::nullopt;
}

Value published_identity(const ess::System& system, const ess::Outcome& outcome,
                         const Answer& answer) {
  const ess::Message& carrier = system.events[outcome.emits[outcome.carrier].message];
  const ess::Field& field = carrier.fields[outcome.carrier_field];
  for (const Event& event : answer.events) {
    if (event.name != carrier.name) continue;
    // A text is sent back to the target as the target spelled it.
    const Value& identity = event.payload[field.name];
    const Value usual = in_model_form(system, field.type, identity);
    return usual.is(Value::Type::string) ? identity : usual;
  }
  return {};
}

ExpectedView::ExpectedView(const Plan& plan, const ViewPlan& planned, const Population& population)
    : plan_(plan), view_(*planned.view), identity_column_(planned.identity_column) {
  const ess::Store& store = population.store;
  if (view_.aggregates) {
    ess::ViewAnswer answer = ess::query(plan.system, store, view_);
    known_ = !answer.undetermined;
    anonymous_ = std::move(answer.rows);
    for (const std::vector<Value>& row : anonymous_) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const bool is_key = view_.columns[i].aggregate == ess::ViewColumn::Aggregate::no;
        known_ &= !is_key || row[i] == ess::unwritten() || wholly_determined(row[i]);
      }
    }
    return;
  }
  ess::Scope scope{.now = &population.now, .absent_is_comparable = true};
  if (identity_column_ != none) shown_.reserve(store.rows(view_.entity).size());
  for (const ess::Row& row : store.rows(view_.entity)) {
    scope.row = row;
    const ess::Truth truth = evaluate(view_.filter, scope);
    known_ &= truth != ess::Truth::unknown;
    if (truth != ess::Truth::yes) continue;
    if (identity_column_ != none) {
      shown_.push_back(&row);
      continue;
    }
    std::vector<Value>& values = anonymous_.emplace_back();
    for (const ess::ViewColumn& column : view_.columns) values.push_back(row[column.source]);
  }
}

Finding ExpectedView::compare(std::span<const Value> rows) {
  const std::size_t count = shown_.size() + anonymous_.size();
  if (rows.size() != count) {
    return differs("view-rows", fmt::format("`{}` holds", view_.name),
                   fmt::format("{} row(s)", rows.size()), std::to_string(count));
  }
  Finding finding;
  if (identity_column_ != none) {
    finding = compare_by_identity(rows);
  } else if (!plan_.options.ess_subset) {
    finding = compare_by_content(rows);
  }
  return finding ? finding : compare_order(rows);
}

Index ExpectedView::position_of(const Value& identity, Index guess) {
  if ((*shown_[guess])[ess::identity_field] == identity) return guess;
  const Index type = view_.columns[identity_column_].type;
  const auto key = [&](Index i) {
    return in_model_form(plan_.system, type, (*shown_[i])[ess::identity_field]);
  };
  for (; indexed_ < shown_.size(); ++indexed_) {
    index_.find_or_add(key(indexed_).hash(), indexed_, [](Index) { return false; }, [] {});
  }
  const Value wanted = in_model_form(plan_.system, type, identity);
  return index_.find(wanted.hash(), [&](Index i) { return key(i) == wanted; });
}

Finding ExpectedView::compare_by_identity(std::span<const Value> rows) {
  const ess::ViewColumn& key = view_.columns[identity_column_];
  std::vector<bool> seen(shown_.size());
  for (Index i = 0; i < rows.size(); ++i) {
    const Value& identity = rows[i][key.name];
    const Index position = position_of(identity, i);
    if (position == none || seen[position]) {
      return Disagreement{
          "view-rows",
          fmt::format("`{}` holds {}{}", view_.name, to_json(identity),
                      position == none ? ", which the specification leaves out" : " twice")};
    }
    seen[position] = true;
    for (const ess::ViewColumn& column : view_.columns) {
      const Value& expected = (*shown_[position])[column.source];
      if (&column == &key || member_agrees(plan_.system, column, expected, rows[i])) continue;
      return member_differs(
          "view-field", fmt::format("`{}`.{} of {}", view_.name, column.name, to_json(identity)),
          column, expected, rows[i]);
    }
  }
  return std::nullopt;
}

/// Rows that agree with a wholly known row are interchangeable, so it may take the first of them.
/// A partly known row could take another's match, so it only has to have one.
Finding ExpectedView::compare_by_content(std::span<const Value> rows) {
  std::vector<bool> taken(rows.size());
  for (const std::vector<Value>& expected : anonymous_) {
    const bool whole = std::all_of(expected.begin(), expected.end(), wholly_determined);
    const auto matches = [&](std::size_t row) {
      for (std::size_t i = 0; i < expected.size(); ++i) {
        if (!member_agrees(plan_.system, view_.columns[i], expected[i], rows[row])) return false;
      }
      return true;
    };
    std::size_t row = 0;
    while (row < rows.size() && (taken[row] || !matches(row))) ++row;
    if (row < rows.size()) {
      taken[row] = whole;
      continue;
    }
    Value lacking = Value::object();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (ess::is_determined(expected[i])) lacking.put(view_.columns[i].name, expected[i]);
    }
    return Disagreement{"view-field",
                        fmt::format("`{}` lacks the row {}", view_.name, to_json(lacking))};
  }
  return std::nullopt;
}

Finding ExpectedView::compare_order(std::span<const Value> rows) const {
  const ess::System& system = plan_.system;
  for (std::size_t i = 1; i < rows.size() && !view_.order.empty(); ++i) {
    for (const auto [position, descending] : view_.order) {
      const ess::ViewColumn& column = view_.columns[position];
      const Value a = in_model_form(system, column.type, rows[i - 1][column.name]);
      const Value b = in_model_form(system, column.type, rows[i][column.name]);
      const bool missing = (a.is_null() || b.is_null()) && !system.is_optional(column.type);
      const std::partial_ordering order = ess::compare(system, column.type, a, b);
      if (!missing && order == 0) continue;
      if (!missing && (descending ? order > 0 : order < 0)) break;
      return Disagreement{
          "view-order",
          fmt::format("`{}` has {} {} before {}, the specification orders it {}", view_.name,
                      column.name, to_json(a), to_json(b), descending ? "downward" : "upward")};
    }
  }
  return std::nullopt;
}

}  // namespace plumbline::exploring
