#include "symbolic/constraints.hpp"

#include <limits>
#include <string>

#include "interpret/leaves.hpp"
#include "numbers/arithmetic.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

constexpr int deepest_opening = 32;
constexpr std::int64_t few_values = 16;
/// Elements are followed for this many of a collection's shortest lengths, if those are modest.
constexpr std::size_t lengths_followed = 3;
constexpr std::int64_t longest_collection = 64;
/// Past either of these, a step may lead to any state.
constexpr std::size_t most_runs_a_step = 4096;
constexpr std::uint64_t most_work_a_step = std::uint64_t{1} << 18;

/// The work of copying a state. States are kept whole, so a large one is charged for its memory
/// too.
std::uint64_t weight_of(const System& system, const SymbolicState& state) {
  constexpr std::uint64_t large = 64;
  std::uint64_t rows = 0;
  for (Index entity = 0; entity < system.entities.size(); ++entity)
    rows += state.store.rows(entity).size();
  std::uint64_t rest = state.triggers.size() + state.seen.size() + state.relations.size() +
                       state.retained.size() / 16;
  for (const Variable& variable : state.variables) rest += 1 + variable.domain.points() / 16;
  return 1 + rest + rows + rows * rows / large;
}

Truth truth_in(Orders orders, std::partial_ordering order) {
  if (order == std::partial_ordering::unordered) {
    return orders == equal ? Truth::no : orders == apart ? Truth::yes : Truth::unknown;
  }
  return (orders & (order < 0 ? below : order > 0 ? above : equal)) != 0 ? Truth::yes : Truth::no;
}

}  // namespace

std::size_t Choices::choose(std::size_t count) {
  if (depth_ == path_.size()) path_.emplace_back(0, count);
  return path_[depth_++].first;
}

bool Choices::advance() {
  depth_ = 0;
  ++runs_;
  while (!path_.empty() && ++path_.back().first == path_.back().second) path_.pop_back();
  return !path_.empty();
}

void Choices::spend(std::uint64_t work) {
  work_ += work;
  meter_.step(work);
}

bool Choices::exhausted() const { return runs_ >= most_runs_a_step || work_ > most_work_a_step; }

ConstraintSolver::ConstraintSolver(const System& system, SymbolicState state, Choices& choices)
    : system_(system), state_(std::move(state)), choices_(choices) {
  choices_.spend(weight_of(system, state_));
}

void ConstraintSolver::spend_on_relations() {
  choices_.spend(1 + state_.relations.size() / 8);
  if (choices_.exhausted()) give_up(Imprecision::too_many_cases);
}

std::size_t ConstraintSolver::choose(std::size_t count) {
  return dead_ || state_.anything || count < 2 ? 0 : choices_.choose(count);
}

bool ConstraintSolver::guess(Imprecision cause) {
  note(cause);
  return choose(2) == 1;
}

void ConstraintSolver::give_up(Imprecision cause) {
  note(cause);
  state_.anything = true;
}

Value ConstraintSolver::fresh(Index type) {
  state_.variables.push_back({type});
  return unknown(static_cast<Index>(state_.variables.size() - 1));
}

const Type& ConstraintSolver::type_of(Index variable) const {
  return system_.underlying(state_.variables[variable].type);
}

Value ConstraintSolver::open(const Value& value) {
  for (;;) {
    if (dead_ || state_.anything) return undetermined();
    const Resolved now = resolved(value);
    if (now.variable == none) return now.value;
    if (domain_of(now.variable).sort != Domain::Sort::unopened) return value;
    if (++opening_ > deepest_opening) give_up(Imprecision::too_many_cases);
    open_variable(now.variable);
    --opening_;
  }
}

void ConstraintSolver::open_variable(Index variable) {
  const Type& type = system_.types[state_.variables[variable].type];
  Value shape;
  switch (type.kind) {
    case Type::Kind::optional:
      if (choose(2) == 1) shape = fresh(type.of);
      break;
    case Type::Kind::newtype:
      return open_newtype(variable, type);
    case Type::Kind::structure:
      shape = Value::object();
      for (const Field& field : type.fields) shape.put(field.name, fresh(field.type));
      break;
    case Type::Kind::choice: {
      if (type.fields.empty()) return require(false);
      const Field& variant = type.fields[choose(type.fields.size())];
      shape = Value::object({{type.tag, variant.name}});
      if (variant.type != none) shape.put(type.content, fresh(variant.type));
      break;
    }
    default:
      return open_scalar(variable, type);
  }
  state_.variables[variable].is = shape;
  for (const Guard& invariant : type.invariants) keep_invariant(invariant, {.self = &shape});
}

void ConstraintSolver::open_newtype(Index variable, const Type& type) {
  const Value inner = fresh(type.of);
  state_.variables[variable].is = inner;
  if (type.alphabet.empty() && type.prefix.empty() && type.invariants.empty()) return;
  const Value shape = open(inner);
  if (is_unknown(shape)) {
    domain_of(resolved(shape).variable).limit_alphabet(type.alphabet);
    if (!type.prefix.empty())
      require(passes(shape, TextTest::starts_with, false, type.prefix) != Truth::no);
  } else {
    require(!shape.is(Value::Type::string) ||
            (shape.text().starts_with(type.prefix) && in_alphabet(shape.text(), type.alphabet)));
  }
  for (const Guard& invariant : type.invariants) keep_invariant(invariant, {.self = &inner});
}

void ConstraintSolver::open_scalar(Index variable, const Type& type) {
  using enum Type::Kind;
  Domain& domain = domain_of(variable);
  const auto whole = [&](std::int64_t least, std::int64_t most) {
    domain = {.sort = Domain::Sort::whole, .lower = {least}};
    restrict(variable, below | equal, most);
  };
  switch (type.kind) {
    case boolean:
      return whole(0, 1);
    case enumeration:
      return whole(0, std::ssize(type.variants) - 1);
    case integer:
      return whole(std::numeric_limits<std::int64_t>::min(),
                   std::numeric_limits<std::int64_t>::max());
    case decimal:
    case binary64:
    case timestamp:
      domain.sort = Domain::Sort::dense;
      return;
    case list:
    case map:
      domain.sort = Domain::Sort::collection;
      return;
    default:
      domain.sort = Domain::Sort::text;
      if (type.kind == uuid || type.kind == duration) domain.excluded = {""};
  }
}

void ConstraintSolver::keep_invariant(const Guard& invariant, Scope scope) {
  scope.unknowns = this;
  if (!invariant.unusable.empty()) note(Imprecision::unusable_invariant);
  require(evaluate(invariant, scope) != Truth::no);
}

bool ConstraintSolver::may_be_listed(const Value& value) const {
  const Index variable = resolved(value).variable;
  return !dead_ && variable != none &&
         state_.variables[variable].domain.sort == Domain::Sort::text &&
         state_.variables[variable].length == none;
}

bool ConstraintSolver::may_be(const Value& value, const Value& text) const {
  return text.is(Value::Type::string) &&
         state_.variables[resolved(value).variable].domain.contains(text);
}

void ConstraintSolver::require_listed(const Value& value, std::vector<Value> texts, bool within) {
  const Index variable = resolved(value).variable;
  Domain& domain = domain_of(variable);
  if (within) {
    require(domain.keep_only(std::move(texts)));
  } else {
    for (const Value& text : texts) require(domain.restrict(apart, text));
  }
  if (const std::optional<Value> only = domain.only()) restrict(variable, equal, *only);
}

Value ConstraintSolver::count(const Value& text_or_collection) {
  const Index variable = resolved(text_or_collection).variable;
  if (domain_of(variable).listed) return count_characters(concretize(text_or_collection).text());
  if (domain_of(variable).sort != Domain::Sort::collection &&
      type_of(variable).kind != Type::Kind::string) {
    return undetermined();
  }
  if (state_.variables[variable].length == none) {
    const Index length = variable_of(fresh(primitive_type(Type::Kind::integer)));
    domain_of(length) = {.sort = Domain::Sort::whole, .lower = {0}};
    state_.variables[variable].length = length;
  }
  return unknown(state_.variables[variable].length);
}

Value ConstraintSolver::elements(const Value& collection) {
  const Index variable = resolved(collection).variable;
  if (domain_of(variable).sort != Domain::Sort::collection) return undetermined();
  const Value length = count(collection);
  const std::int64_t least = lengths_of(variable)->lower.at.integer();
  if (least > longest_collection) return undetermined();
  const std::size_t more = choose(lengths_followed + 1);
  const std::int64_t size = least + static_cast<std::int64_t>(more);
  constrain(length, more == lengths_followed ? equal | above : equal, size);
  if (more == lengths_followed) return undetermined();
  const Type& type = type_of(variable);
  Value shape = type.kind == Type::Kind::list ? Value::array() : Value::object();
  for (std::int64_t i = 0; i < size; ++i) {
    if (type.kind == Type::Kind::list) {
      shape.push(fresh(type.of));
    } else {
      shape.put(std::to_string(i), fresh(type.of));
    }
  }
  state_.variables[variable].is = shape;
  return shape;
}

Value ConstraintSolver::shift(const Value& value, const Value& amount) {
  const Index variable = resolved(value).variable;
  const Type::Kind kind = type_of(variable).kind;
  if (kind < Type::Kind::integer || kind > Type::Kind::timestamp) return undetermined();
  Value moved = fresh(state_.variables[variable].type);
  state_.variables.back().is = value;
  state_.variables.back().offset = amount;
  return moved;
}

/// A few values have a run each. Otherwise one run takes a sample and is certain, and another
/// stands for all the values and is not.
Value ConstraintSolver::concretize(const Value& value) {
  const Resolved now = resolved(value);
  if (now.variable == none) return now.value;
  const Domain& domain = domain_of(now.variable);
  std::optional<Value> point;
  if (domain.listed) {
    if (dead_) return undetermined();
    point = (*domain.listed)[choose(domain.listed->size())];
  } else if (const std::optional<std::int64_t> width = domain.width();
             width && *width < few_values) {
    point = add(domain.lower.at, choose(static_cast<std::size_t>(*width) + 1));
  } else {
    point = some_point(now.variable);
    if (!point || choose(2) == 1) return undetermined();
  }
  restrict(now.variable, equal, *point);
  return open(value);
}

Truth ConstraintSolver::compare(const Value& a, Comparison comparison, const Value& b) {
  const Resolved x = resolved(a);
  const Resolved y = resolved(b);
  const Orders wanted = orders_of(comparison);
  for (const Resolved* side : {&x, &y}) {
    if (side->variable == none) {
      if (!is_determined(side->value)) return Truth::unknown;
      continue;
    }
    const Domain::Sort sort = domain_of(side->variable).sort;
    const bool text_order = sort == Domain::Sort::text && wanted != equal && wanted != apart;
    if (sort != Domain::Sort::collection && !text_order) continue;
    const Value settled = text_order ? concretize(side->value) : elements(side->value);
    if (!is_determined(settled)) return Truth::unknown;
    return text_order ? compare(a, comparison, b) : same_value(a, b, false, this);
  }
  if (x.variable == none && y.variable == none)
    return truth_in(wanted, order_of(x.value, y.value, false));
  if (y.variable == none) return compare_with_value(x, wanted, y.value);
  if (x.variable == none) return compare_with_value(y, mirrored(wanted), x.value);
  if (x.variable == y.variable) return truth_in(wanted, compare_numbers(x.offset, y.offset));
  return compare_variables(x, wanted, y);
}

Truth ConstraintSolver::compare_with_value(const Resolved& a, Orders wanted, const Value& b) {
  std::optional<Value> point = to_point(type_of(a.variable), b);
  if (!point && type_of(a.variable).kind == Type::Kind::json) return Truth::unknown;
  if (point && a.offset != 0) point = add(*point, negate(a.offset));
  if (!point || ((wanted == equal || wanted == apart) && !domain_of(a.variable).contains(*point))) {
    return truth_in(wanted, std::partial_ordering::unordered);
  }
  const bool holds = choose(2) == 1;
  restrict(a.variable, holds ? wanted : any_order ^ wanted, *point);
  return holds ? Truth::yes : Truth::no;
}

Truth ConstraintSolver::compare_variables(const Resolved& a, Orders wanted, const Resolved& b) {
  const Type& left = type_of(a.variable);
  const Type& right = type_of(b.variable);
  const bool alike = left.kind == right.kind && left.variants == right.variants;
  if (!alike) {
    // Rare enough for a sample of one side to do.
    const Value sample = concretize(a.value);
    if (!is_determined(sample)) return Truth::unknown;
    return compare_with_value(
        b, mirrored(wanted),
        a.offset == 0 ? sample : from_point(left, add(*to_point(left, sample), a.offset)));
  }
  const Value offset = add(b.offset, negate(a.offset));
  spend_on_relations();
  const Orders known = known_orders(a.variable, b.variable, offset);
  if ((known & wanted) == 0 || (known & wanted) == known) {
    return (known & wanted) == 0 ? Truth::no : Truth::yes;
  }
  const bool holds = choose(2) == 1;
  relate(
      {a.variable, b.variable, offset, static_cast<Orders>(holds ? wanted : any_order ^ wanted)});
  return holds ? Truth::yes : Truth::no;
}

Truth ConstraintSolver::passes(const Value& text, TextTest test, bool trimmed,
                               const std::string& operand) {
  const Index variable = resolved(text).variable;
  if (domain_of(variable).listed)
    return ess::passes(concretize(text).text(), test, trimmed, operand) ? Truth::yes : Truth::no;
  if (type_of(variable).kind != Type::Kind::string) return Truth::unknown;
  if (test == TextTest::in_ignore_case) test = TextTest::equals_ignore_case;
  const bool holds = choose(2) == 1;
  require(domain_of(variable).add({test, trimmed, holds, operand}));
  if (!holds) return Truth::no;
  const bool whole_text = test == TextTest::equals_ignore_case && !trimmed;
  constrain(count(text), whole_text ? equal : equal | above, count_characters(operand));
  return Truth::yes;
}

void ConstraintSolver::constrain(const Value& a, Orders orders, const Value& b) {
  const Resolved x = resolved(a);
  const Resolved y = resolved(b);
  if (x.variable != none && y.variable != none) {
    return relate({x.variable, y.variable, add(y.offset, negate(x.offset)), orders});
  }
  if (y.variable != none) return constrain(b, mirrored(orders), a);
  if (x.variable == none)
    return require(truth_in(orders, order_of(x.value, y.value, false)) == Truth::yes);
  restrict(x.variable, orders, add(y.value, negate(x.offset)));
}

void ConstraintSolver::restrict(Index variable, Orders orders, const Value& point) {
  Domain& domain = domain_of(variable);
  std::optional<Value> only = point;
  if (orders == equal) {
    require(domain.contains(point));
  } else {
    require(domain.restrict(orders, point));
    only = domain.only();
  }
  if (dead_ || !only) return;
  state_.variables[variable].is = from_point(type_of(variable), *only);
  if (const Index length = state_.variables[variable].length; length != none) {
    constrain(unknown(length), equal, count_characters(only->text()));
  }
}

}  // namespace plumbline::ess
