#include "datum.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "numbers/arithmetic.hpp"
#include "value/spelling.hpp"

namespace plumbline::ltl {
namespace {

constexpr double beyond_wholes = 0x1p127;

/// Two numbers of up to this many digits are equal if their nearest doubles are.
constexpr std::size_t digits_of_double = 15;

std::optional<Whole> exactly_whole(const Datum& number) {
  if (number.type == Datum::Type::whole) return number.whole;
  if (std::abs(number.real) >= beyond_wholes || number.real != std::floor(number.real)) return {};
  return static_cast<Whole>(number.real);
}

double nearest_real(const Datum& number) {
  if (number.type == Datum::Type::real) return number.real;
  // Converting 64 bits is one instruction, and converting 128 is a call.
  const auto low = static_cast<std::int64_t>(number.whole);
  return low == number.whole ? static_cast<double>(low) : static_cast<double>(number.whole);
}

bool is_short(const Datum& number) {
  return number.type == Datum::Type::real ? number.text.size() <= digits_of_double
                                          : std::abs(nearest_real(number)) < 1e15;
}

/// The exact value of a number; nothing for a real that was calculated.
std::optional<Value> as_written(const Datum& number) {
  return number.type == Datum::Type::real ? parse_number(number.text)
                                          : Value::number(fmt::format("{}", number.whole));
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

Datum Datum::of_number(std::string_view spelling) {
  const std::string_view digits = spelling.substr(spelling.starts_with('-') ? 1 : 0);
  if (!std::all_of(digits.begin(), digits.end(), [](char c) { return is_decimal_digit(c); })) {
    return of_real(nearest_double(spelling).value_or(HUGE_VAL), spelling);
  }
  if (const auto small = whole_number<std::int64_t>(spelling)) return of_whole(*small);
  if (digits.size() > 38) return of_fault("an integer has more than 38 digits");
  const auto part = [](std::string_view some) -> Whole {
    return whole_number<std::uint64_t>(some).value_or(0);
  };
  const std::size_t high = digits.size() - 19;
  const Whole whole =
      part(digits.substr(0, high)) * 10'000'000'000'000'000'000U + part(digits.substr(high));
  return of_whole(spelling.starts_with('-') ? -whole : whole);
}

Datum Datum::of_real(double real, std::string_view spelling) {
  if (!std::isfinite(real)) return of_fault("a number is out of range");
  return {.text = spelling, .type = Type::real, .real = real};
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
      return of_number(value.text());
    case Value::Type::string:
    case Value::Type::keyword:
    case Value::Type::symbol:
      return of_text(value.text());
    default:
      return {.composite = &value, .type = Type::composite};
  }
}

KeptDatum::KeptDatum(const Datum& datum, std::uint64_t line) : datum_(datum), line_(line) {
  if (datum.type == Datum::Type::composite) {
    datum_.composite = &(owner_ = *datum.composite);
  } else if (datum.type == Datum::Type::text || datum.type == Datum::Type::real) {
    datum_.text = (owner_ = Value(datum.text)).text();
  }
}

Value KeptDatum::value() const {
  if (datum_.type == Datum::Type::boolean) return datum_.truth;
  if (!datum_.is_number()) return owner_;
  return as_written(datum_).value_or(Value::number(fmt::format("{}", datum_.real)));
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
    // Beyond 64 bits, an integer may equal a real whose double is another integer.
    const double real = nearest_real(datum);
    const std::optional<Whole> whole =
        std::abs(real) < 0x1p64 ? exactly_whole(datum) : std::nullopt;
    return whole ? static_cast<std::uint64_t>(*whole) : std::hash<double>{}(real);
  }
  if (datum.type == Datum::Type::text) return std::hash<std::string_view>{}(datum.text);
  if (datum.type == Datum::Type::composite) return composite_hash(*datum.composite);
  return datum.type == Datum::Type::boolean && datum.truth ? 1 : 0;
}

std::optional<int> order(const Datum& a, const Datum& b) {
  if (a.type == Datum::Type::text && b.type == Datum::Type::text) return a.text.compare(b.text);
  if (!a.is_number() || !b.is_number()) return std::nullopt;
  if (a.type == Datum::Type::whole && b.type == Datum::Type::whole)
    return three_way(a.whole, b.whole);
  // Rounding keeps the order, so only numbers with the same nearest double need a closer look.
  if (const int rough = three_way(nearest_real(a), nearest_real(b))) return rough;
  if ((is_short(a) && is_short(b)) || (a.type == b.type && a.text == b.text)) return 0;
  const std::optional<Value> left = as_written(a);
  const std::optional<Value> right = as_written(b);
  if (!left || !right) return three_way(exactly_whole(a), exactly_whole(b));
  const std::strong_ordering exact = compare_numbers(*left, *right);
  return exact < 0 ? -1 : (exact > 0 ? 1 : 0);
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
