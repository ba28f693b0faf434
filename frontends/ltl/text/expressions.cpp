#include "expressions.hpp"

#include <algorithm>

namespace plumbline::ltl {
namespace {

constexpr std::size_t most_fields = 1000;
constexpr std::size_t most_tests_ahead = 64;

const Value* follow(const Value& from, const PathStep& step) {
  const auto items = from.items();
  const auto* name = std::get_if<std::string>(&step);
  if (from.is(Value::Type::map)) {
    const Datum key = name != nullptr ? Datum::of_text(*name) : Datum::of_whole(std::get<1>(step));
    for (std::size_t i = 0; i < items.size(); i += 2) {
      if (equal(key, Datum::of(items[i]))) return &items[i + 1];
    }
    return nullptr;
  }
  if (name != nullptr) return from.find(*name);
  const std::size_t place = std::get<std::size_t>(step);
  return from.is(Value::Type::array) && place < items.size() ? &items[place] : nullptr;
}

const Value* follow(const Value* found, const std::vector<PathStep>& path) {
  for (const PathStep& step : path) {
    if (found != nullptr) found = follow(*found, step);
  }
  return found;
}

bool is_array(const Datum& datum) {
  return datum.type == Datum::Type::composite &&
         (datum.composite->is(Value::Type::array) || datum.composite->is(Value::Type::set));
}

Datum as_truth(const Datum& datum) {
  const bool fits = datum.is_error() || datum.type == Datum::Type::boolean;
  return fits ? datum : Datum::of_fault("a test in it is neither true nor false");
}

Datum missing_field(std::size_t field) {
  return {.absence = {static_cast<std::uint32_t>(field), false}, .type = Datum::Type::missing};
}

const Datum* fields_of(const void* row) { return static_cast<const Row*>(row)->fields; }
const Datum& kept(const void* capture) { return static_cast<const KeptDatum*>(capture)->get(); }

/// Numbers come first, then texts, and then all other values, which are alike.
bool ranks_lower(const void* a, const void* b) {
  const auto group = [](const Datum& datum) {
    return datum.is_number() ? 0 : (datum.type == Datum::Type::text ? 1 : 2);
  };
  return order(kept(a), kept(b)).value_or(group(kept(a)) - group(kept(b))) < 0;
}

ShownCapture show_capture(const void* capture) {
  const auto* datum = static_cast<const KeptDatum*>(capture);
  return {datum->value(), datum->line()};
}

}  // namespace

ExpressionId Expressions::add(Expression expression) {
  expressions_.push_back(std::move(expression));
  return expressions_.size() - 1;
}

ExpressionId Expressions::literal(Value value) {
  literals_.push_back(Datum::of(literal_values_.emplace_back(std::move(value))));
  return add({.subject = static_cast<std::uint32_t>(literals_.size() - 1)});
}

ExpressionId Expressions::field(Field field, bool in_next_state) {
  const std::uint32_t number =
      std::find_if(fields_.begin(), fields_.end(),
                   [&](const Field& known) {
                     return known.reading == field.reading && known.path == field.path;
                   }) -
      fields_.begin();
  if (number == most_fields) {
    throw Refusal("ltl.limit", "the formula reads more than 1000 fields; split it up");
  }
  if (number == fields_.size()) {
    absent_.push_back(field.from(missing_field(number)));
    fields_.push_back(std::move(field));
  }
  return add({.kind = in_next_state ? Expression::Kind::next_field : Expression::Kind::field,
              .subject = number,
              .reads_next = in_next_state});
}

ExpressionId Expressions::binary(Expression::Kind kind, ExpressionId left, ExpressionId right,
                                 char arithmetic) {
  const Expression& a = expressions_[left];
  const Expression& b = expressions_[right];
  std::vector<std::uint32_t> variables;
  std::set_union(a.variables.begin(), a.variables.end(), b.variables.begin(), b.variables.end(),
                 std::back_inserter(variables));
  const bool keeps_order = kind == Expression::Kind::less ||
                           kind == Expression::Kind::less_or_equal ||
                           (kind == Expression::Kind::arithmetic && arithmetic != '%');
  const bool monotone = (a.monotone && b.variables.empty()) ||
                        (b.monotone && a.variables.empty() && arithmetic != '/');
  return add({.kind = kind,
              .arithmetic = arithmetic,
              .left = left,
              .right = right,
              .reads_next = a.reads_next || b.reads_next,
              .monotone = keeps_order && monotone,
              .depth = std::max(a.depth, b.depth) + 1,
              .variables = std::move(variables)});
}

ExpressionId Expressions::item() { return add({.kind = Expression::Kind::item}); }

ExpressionId Expressions::quantifier(Expression::Kind kind, ExpressionId item, ExpressionId array,
                                     ExpressionId body) {
  const ExpressionId id = binary(kind, array, body);
  expressions_[id].subject = item;
  return id;
}

ExpressionId Expressions::part(ExpressionId whole, Field field) {
  const ExpressionId id = binary(Expression::Kind::part, whole, whole);
  expressions_[id].subject = parts_.size();
  std::string fault =
      "there is no `" + field.spelling + "`; check its spelling, or guard it with `exists`";
  parts_.push_back({std::move(field), std::move(fault)});
  return id;
}

std::pair<std::shared_ptr<const Variable>, ExpressionId> Expressions::variable(
    std::string_view name, ExpressionId value, const std::string& spelling) {
  const auto capture = [self = shared_from_this(), value, spelling](const void* row) -> Capture {
    const Datum datum = self->require(value, {fields_of(row)}, spelling);
    return {std::make_shared<KeptDatum>(datum, static_cast<const Row*>(row)->line), hash(datum)};
  };
  const auto made = std::make_shared<const Variable>(
      Variable{capture, [](const void* a, const void* b) { return equal(kept(a), kept(b)); },
               show_capture, std::string(name), ranks_lower});
  const auto number = static_cast<std::uint32_t>(variables_.size());
  variables_.push_back(made);
  return {made, add({.kind = Expression::Kind::variable,
                     .subject = number,
                     .monotone = true,
                     .variables = {number}})};
}

Term Expressions::test(ExpressionId id, const std::string& spelling) {
  const Expression& expression = expressions_[id];
  std::uint64_t bit = 0;
  if (expression.variables.empty() && tests_ahead_.size() < most_tests_ahead) {
    bit = std::uint64_t{1} << tests_ahead_.size();
    tests_ahead_.push_back(id);
  }
  const std::shared_ptr<const Expressions> self = shared_from_this();
  Atom atom{.name = spelling, .compares = expression.reads_next, .monotone = expression.monotone};
  atom.holds = [self, id, bit, spelling](const AtomInput& given) {
    const Row& row = *static_cast<const Row*>(given.state);
    return (row.tried & bit) != 0 ? (row.held & bit) != 0 : self->holds(id, given, spelling);
  };
  for (const std::uint32_t number : expression.variables) {
    atom.variables.push_back(variables_[number].lock());
  }
  if (expression.kind != Expression::Kind::equal || expression.reads_next) {
    return atom_term(std::move(atom));
  }
  for (const auto& [bound, other] : {std::pair(expression.left, expression.right),
                                     std::pair(expression.right, expression.left)}) {
    if (expressions_[bound].kind != Expression::Kind::variable) continue;
    if (!expressions_[other].variables.empty()) continue;
    atom.key = [self, key = other, spelling](const void* row) {
      return hash(self->require(key, {fields_of(row)}, spelling));
    };
  }
  return atom_term(std::move(atom));
}

void Expressions::read_fields(const Value& state, std::vector<Datum>& out) const {
  for (std::size_t number = 0; number < fields_.size(); ++number) {
    const Value* found = follow(&state, fields_[number].path);
    out.push_back(found == nullptr ? absent_[number] : fields_[number].from(Datum::of(*found)));
  }
}

void Expressions::try_ahead(Row& row, const Row* previous) const {
  std::uint64_t bit = 1;
  for (const ExpressionId id : tests_ahead_) {
    const Expression& test = expressions_[id];
    const auto note = [&](const Datum& result) {
      if (result.type != Datum::Type::boolean) return;
      row.tried |= bit;
      row.held |= bit * static_cast<std::uint64_t>(result.truth);
    };
    if (test.kind == Expression::Kind::field) {
      note(row.fields[test.subject]);
    } else if (!test.reads_next) {
      note(evaluate(id, {row.fields}));
    } else if (previous != nullptr) {
      note(evaluate(id, {previous->fields, row.fields}));
    }
    bit <<= 1;
  }
}

Datum Expressions::evaluate(ExpressionId id, const Inputs& inputs) const {
  const Expression& expression = expressions_[id];
  switch (expression.kind) {
    case Expression::Kind::literal:
      return literals_[expression.subject];
    case Expression::Kind::field:
      return inputs.fields[expression.subject];
    case Expression::Kind::next_field: {
      Datum datum = inputs.next_fields[expression.subject];
      if (datum.type == Datum::Type::missing) datum.absence.in_next_state = true;
      return datum;
    }
    case Expression::Kind::variable: {
      const auto& listed = inputs.whole->variables;
      return kept(inputs.bound[std::find(listed.begin(), listed.end(), expression.subject) -
                               listed.begin()]);
    }
    case Expression::Kind::item: {
      const Item* item = inputs.items;
      while (item->id != id) item = item->outer;
      return item->value;
    }
    default:
      break;
  }
  const Datum left = evaluate(expression.left, inputs);
  if (left.is_error()) return left;
  if (expression.kind >= Expression::Kind::contains) return evaluate_over(left, expression, inputs);
  const Datum right = evaluate(expression.right, inputs);
  if (right.is_error()) return right;
  if (expression.kind == Expression::Kind::equal) return Datum::of_truth(equal(left, right));
  if (expression.kind == Expression::Kind::arithmetic) {
    return calculate(expression.arithmetic, left, right);
  }
  const std::optional<int> sign = order(left, right);
  if (!sign) return Datum::of_fault("only two numbers or two strings have an order");
  return Datum::of_truth(expression.kind == Expression::Kind::less ? *sign < 0 : *sign <= 0);
}

/// The kinds that read their right operand other than exactly once, or that look inside a value.
Datum Expressions::evaluate_over(const Datum& left, const Expression& expression,
                                 Inputs inputs) const {
  using enum Expression::Kind;
  if (expression.kind == implies) {
    if (left.type != Datum::Type::boolean) return as_truth(left);
    return left.truth ? as_truth(evaluate(expression.right, inputs)) : Datum::of_truth(true);
  }
  if (expression.kind == part) {
    const auto& [field, fault] = parts_[expression.subject];
    if (field.path.empty()) return field.from(left);
    const Value* found =
        follow(left.type == Datum::Type::composite ? left.composite : nullptr, field.path);
    if (found != nullptr) return field.from(Datum::of(*found));
    return field.reading == Field::Reading::presence ? Datum::of_truth(false)
                                                     : Datum::of_fault(fault);
  }
  const Datum array = expression.kind == contains ? evaluate(expression.right, inputs) : left;
  if (!is_array(array)) return array.is_error() ? array : Datum::of_fault("it needs an array");
  Item at{expression.subject, {}, inputs.items};
  inputs.items = &at;
  Datum result = expression.kind == sum ? Datum::of_whole(0) : Datum::of_truth(false);
  for (const Value& one : array.composite->items()) {
    at.value = Datum::of(one);
    const Datum found = expression.kind == contains ? at.value : evaluate(expression.right, inputs);
    if (found.is_error()) return found;
    if (expression.kind == sum) {
      result = calculate('+', result, found);
    } else {
      result = expression.kind == any ? as_truth(found) : Datum::of_truth(ltl::equal(left, found));
    }
    if (result.is_error() || (expression.kind != sum && result.truth)) break;
  }
  return result;
}

Datum Expressions::require(ExpressionId id, const Inputs& inputs,
                           const std::string& spelling) const {
  const Datum result = evaluate(id, inputs);
  if (result.type == Datum::Type::fault) {
    throw StateFault("`" + spelling + "` has no value: " + std::string(result.text), false);
  }
  if (result.type == Datum::Type::missing) {
    const std::string& name = fields_[result.absence.field].spelling;
    throw StateFault("the state has no field `" + name +
                         "`; check its spelling, or guard it with `exists(" + name + ")`",
                     expressions_[id].reads_next && !result.absence.in_next_state);
  }
  return result;
}

bool Expressions::holds(ExpressionId id, const AtomInput& given,
                        const std::string& spelling) const {
  const Expression& test = expressions_[id];
  const Inputs inputs{fields_of(test.reads_next ? given.previous : given.state),
                      fields_of(given.state), &test, given.bound};
  const Datum result = require(id, inputs, spelling);
  if (result.type != Datum::Type::boolean) {
    throw StateFault("`" + spelling + "` is neither true nor false; compare it with a value",
                     false);
  }
  return result.truth;
}

}  // namespace plumbline::ltl
