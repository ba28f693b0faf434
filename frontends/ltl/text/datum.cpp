#include "datum.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "value/spelling.hpp"

namespace plumbline::ltl {
namespace {

constexpr double beyond_wholes = 0x1p127;

Datum spelled_number(std::string_view spelling) {
  if (spelling.find_first_of(".eE") != std::string_view::npos) {
    return Datum::of_real(nearest_double(spelling).value_or(HUGE_VAL));
  }
  const bool negative = spelling.starts_with('-');
  spelling.remove_prefix(negative ? 1 : 0);
  if (spelling.size() > 38) return Datum::of_fault("an integer has more than 38 digits");
  Whole whole = 0;
  for (const char digit : spelling) whole = 10 * whole + (digit - '0');
  return Datum::of_whole(negative ? -whole : whole);
}

std::optional<Whole> exactly_whole(const Datum& number) {
  if (number.type == Datum::Type::whole) return number.whole;
  if (std::abs(number.real) >= beyond_wholes || number.real != std::floor(number.real)) return {};
  return static_cast<Whole>(number.real);
}

double nearest_real(const Datum& number) {
  return number.type == Datum::Type::real ? number.real : static_cast<double>(number.whole);
}

template <class T>
int three_way(T a, T b) {
  return a < b ? -1 : (b < a ? 1 : 0);
}

bool equal_items(const Value& a, const Value& b) {
  const Datum left = Datum::of(a);
  const Datum right = Datum::of(b);
  return left.is_error() || right.is_error() ? a == b : equal(left, right);
}

bool equal_composites(const Value& a, const Value& b) {
  if (a == b) return true;
  if (a.is(Value::Type::array) && b.is(Value::Type::array)) {
    return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
                      equal_items);
  }
  if (!a.is(Value::Type::object) || !b.is(Value::Type::object)) return false;
  return a.members().size() == b.members().size() &&
         std::all_of(a.members().begin(), a.members().end(), [&](const Member& member) {
           const Member& opposite = b.members()[&member - a.members().data()];
           const Value* other =
               opposite.name == member.name ? &opposite.value : b.find(member.name);
           return other != nullptr && equal_items(member.value, *other);
         });
}

std::uint64_t composite_hash(const Value& value) {
  if (value.is(Value::Type::set) || value.is(Value::Type::map)) return value.hash();
  std::uint64_t sum = 0;
  for (const Value& item : value.items()) sum = 1'000'003 * sum + hash(Datum::of(item)) + 1;
  for (const auto& [name, item] : value.members()) {
    sum += (hash(Datum::of_text(name)) | 1) * (hash(Datum::of(item)) + 1);
  }
  return sum;
}

/// Nothing where a division leaves a fraction.
std::optional<Datum> calculate_wholes(char op, Whole a, Whole b) {
  Whole result = 0;
  bool overflows = false;
  if (op == '+') {
    overflows = __builtin_add_overflow(a, b, &result);
  } else if (op == '-') {
    overflows = __builtin_sub_overflow(a, b, &result);
  } else if (op == '*' || (op == '/' && b == -1)) {
    overflows = __builtin_mul_overflow(a, b, &result);
  } else if (op == '%') {
    result = b == -1 ? 0 : a % b;
  } else if (a % b == 0) {
    result = a / b;
  } else {
    return std::nullopt;
  }
  return overflows ? Datum::of_fault("the result is beyond 128 bits") : Datum::of_whole(result);
}

}  // namespace

Datum Datum::of_real(double real) {
  if (!std::isfinite(real)) return of_fault("a number is out of range");
  return {.real = real, .type = Type::real};
}

Datum Datum::of(const Value& value) {
  switch (value.type()) {
    case Value::Type::null:
      return {};
    case Value::Type::boolean:
      return of_truth(value.boolean());
    case Value::Type::integer:
      return of_whole(value.integer());
    case Value::Type::number:
      return spelled_number(value.text());
    case Value::Type::string:
    case Value::Type::keyword:
    case Value::Type::symbol:
      return of_text(value.text());
    default:
      return {.composite = &value, .type = Type::composite};
  }
}

KeptDatum::KeptDatum(const Datum& datum) : datum_(datum) {
  if (datum.type != Datum::Type::text && datum.type != Datum::Type::composite) return;
  owner_ = datum.type == Datum::Type::text ? Value(datum.text) : *datum.composite;
  datum_ = Datum::of(owner_);
}

bool equal(const Datum& a, const Datum& b) {
  if (a.is_number()) return order(a, b) == 0;
  if (a.type != b.type) return false;
  if (a.type == Datum::Type::boolean) return a.truth == b.truth;
  if (a.type == Datum::Type::text) return a.text == b.text;
  return a.type == Datum::Type::null || equal_composites(*a.composite, *b.composite);
}

std::uint64_t hash(const Datum& datum) {
  if (datum.is_number()) {
    const std::optional<Whole> whole = exactly_whole(datum);
    return whole ? static_cast<std::uint64_t>(*whole ^ (*whole >> 64) * 31)
                 : std::hash<double>{}(datum.real);
  }
  if (datum.type == Datum::Type::text) return std::hash<std::string_view>{}(datum.text);
  if (datum.type == Datum::Type::composite) return composite_hash(*datum.composite);
  return datum.type == Datum::Type::boolean && datum.truth ? 1 : 0;
}

std::optional<int> order(const Datum& a, const Datum& b) {
  if (a.type == Datum::Type::text && b.type == Datum::Type::text) return a.text.compare(b.text);
  if (!a.is_number() || !b.is_number()) return std::nullopt;
  const std::optional<Whole> left = exactly_whole(a);
  const std::optional<Whole> right = exactly_whole(b);
  // A double with a fraction is below 2^52, so rounding the other side cannot change the order.
  return left && right ? three_way(*left, *right) : three_way(nearest_real(a), nearest_real(b));
}

Datum calculate(char op, const Datum& a, const Datum& b) {
  if (!a.is_number() || !b.is_number()) return Datum::of_fault("arithmetic needs numbers");
  if ((op == '/' || op == '%') && nearest_real(b) == 0)
    return Datum::of_fault("it divides by zero");
  if (a.type == Datum::Type::whole && b.type == Datum::Type::whole) {
    if (const std::optional<Datum> exact = calculate_wholes(op, a.whole, b.whole)) return *exact;
  }
  const double x = nearest_real(a);
  const double y = nearest_real(b);
  if (exactly_whole(Datum::of_real(x)) != exactly_whole(a) ||
      exactly_whole(Datum::of_real(y)) != exactly_whole(b)) {
    return Datum::of_fault("a large integer would be rounded; keep fractions away from it");
  }
  if (op == '+' || op == '-') return Datum::of_real(op == '+' ? x + y : x - y);
  return Datum::of_real(op == '*' ? x * y : (op == '/' ? x / y : std::fmod(x, y)));
}

Datum length_of(const Datum& datum) {
  if (datum.is_error()) return datum;
  if (datum.type == Datum::Type::text) return Datum::of_whole(count_characters(datum.text));
  if (datum.type != Datum::Type::composite) {
    return Datum::of_fault("len needs an array, an object or a string");
  }
  const Value& value = *datum.composite;
  return Datum::of_whole(value.members().size() +
                         value.items().size() / (value.is(Value::Type::map) ? 2 : 1));
}

}  // namespace plumbline::ltl
