// Writes a predicate in the one spelling that ESS's IR has for it. The digest depends on every
// byte, and parsing the result gives the same tree.

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "ir/operand.hpp"
#include "ir/predicate.hpp"

namespace plumbline::ess {
namespace {

std::string number_text(const Value& number) {
  std::string text = to_json(number);
  if (text.find('.') != std::string::npos && text.find_first_of("eE") == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return text == "-0" ? "0" : text;
}

std::string magnitude_text(const Operand& operand) {
  const std::int64_t count = operand.offset / seconds_in(operand.unit);
  return std::to_string(std::abs(count)) + (operand.unit == 0 ? "" : std::string(1, operand.unit));
}

std::string expression_text(const Operand& operand) {
  if (operand.kind == Operand::Kind::path) return to_string(operand.path);
  if (operand.kind == Operand::Kind::literal) {
    if (!operand.literal.is(Value::Type::string)) return number_text(operand.literal);
    const std::string& text = operand.literal.text();
    const char quote = split_at_connectives('"' + text + '"').joins_tests ? '\'' : '"';
    return quote + text + quote;
  }
  std::string arguments;
  for (const Operand& argument : operand.arguments) {
    arguments += (arguments.empty() ? "" : ", ") + expression_text(argument);
  }
  return operand.function + "(" + arguments + ")";
}

std::string clock_text(int minutes) {
  return fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
}

Value window_ir(const Predicate& test) {
  const WeeklyWindow& window = test.window;
  Value days = Value::array();
  for (std::size_t day = 0; day < weekday_words.size(); ++day) {
    if ((window.days >> day & 1) != 0) days.push(weekday_words[day]);
  }
  const int east = window.offset_minutes;
  return Value::object(
      {{"at", test.left.kind == Operand::Kind::now ? "now" : to_string(test.left.path)},
       {"days", days},
       {"from", clock_text(window.from_minute)},
       {"offset", east == 0 ? "Z" : (east < 0 ? "-" : "+") + clock_text(std::abs(east))},
       {"to", clock_text(window.to_minute)}});
}

class PredicatePrinter {
 public:
  Value print(const Predicate& predicate) {
    using enum Predicate::Kind;
    const std::string path = to_string(predicate.left.path);
    switch (predicate.kind) {
      case constant:
        return predicate.value;
      case all:
      case any: {
        Value children = Value::array();
        for (const Predicate& child : predicate.children) children.push(print(child));
        return keyed(predicate.kind == all ? "all" : "any", children);
      }
      case negation:
        return keyed("not", print(predicate.children[0]));
      case defined:
        return "defined(" + path + ")";
      case truthy:
        return parse_predicate(path).kind == truthy ? path : keyed(path, keyed("truthy", true));
      case compare:
        return comparison(predicate);
      case any_of:
      case none_of:
      case text:
        return keyed(path, predicate.trimmed ? keyed("trimmed", test_with_values(predicate))
                                             : test_with_values(predicate));
      case forall:
      case exists:
      case distinct:
        return quantifier(predicate, path);
      case window:
        break;
    }
    return keyed("window", window_ir(predicate));
  }

 private:
  /// Text is quoted wherever it could be read as something else.
  [[nodiscard]] std::string literal_text(const Operand& operand, Comparison comparison) const {
    const std::string& text = operand.literal.text();
    const bool bare = !text.empty() && text == trim(text) && text != "null" &&
                      text.find_first_of(".\"'&|(") == std::string::npos &&
                      !split_at_connectives("a == " + text).joins_tests;
    if (!bare) return expression_text(operand);
    const Operand read = parse_operand(text, {comparison, Dialect::ir, variables_});
    return read.kind == Operand::Kind::literal && read.literal == text ? text
                                                                       : expression_text(operand);
  }

  /// Compact text if the operand has any, and otherwise its explicit form.
  [[nodiscard]] Value operand_ir(const Operand& operand, Comparison comparison) const {
    const std::string path = to_string(operand.path);
    switch (operand.kind) {
      case Operand::Kind::literal:
        return literal_text(operand, comparison);
      case Operand::Kind::now:
        if (operand.unit == 0) return "now";
        return (operand.offset < 0 ? "now - " : "now + ") + magnitude_text(operand);
      case Operand::Kind::utf8_bytes:
        return keyed("utf8_bytes", path);
      case Operand::Kind::function:
        return keyed("expr", expression_text(operand));
      case Operand::Kind::path:
        break;
    }
    if (operand.offset == 0) {
      return operand.path.size() > 1 || is_among(path, variables_) ? path : keyed("fact", path);
    }
    const Value amount =
        operand.unit == 0 ? Value(std::abs(operand.offset)) : magnitude_text(operand);
    if (operand.offset > 0)
      return keyed("offset", Value::object({{"add", amount}, {"fact", path}}));
    return keyed("offset", Value::object({{"fact", path}, {"subtract", amount}}));
  }

  [[nodiscard]] Value comparison(const Predicate& test) const {
    const auto index = static_cast<std::size_t>(test.comparison);
    const std::string path = to_string(test.left.path);
    const bool plain_left = test.left.kind == Operand::Kind::path && test.left.offset == 0;
    Value right = operand_ir(test.right, test.comparison);
    if (plain_left && !test.as_timestamp && !is_reserved(path)) {
      if (right.is(Value::Type::object)) return keyed(path, keyed(comparison_words[index], right));
      return fmt::format("{} {} {}", path, comparison_symbols[index], right.text());
    }
    if (test.right.kind == Operand::Kind::literal && !test.right.literal.is(Value::Type::string)) {
      right = test.right.literal;
    }
    Value body = test.as_timestamp ? keyed("as", "timestamp") : Value::object();
    body.put("left", plain_left ? path : operand_ir(test.left, test.comparison));
    body.put("op", comparison_words[index]);
    body.put("right", right);
    return keyed("compare", body);
  }

  /// Whether a key of this name is a connective or a quantifier rather than a path.
  static bool is_reserved(std::string_view path) {
    return is_among(path, {"all", "and", "all_of", "any", "or", "none", "none_of_these", "not",
                           "forall", "exists"});
  }

  static Value test_with_values(const Predicate& test) {
    if (test.kind != Predicate::Kind::text) {
      return keyed(test.kind == Predicate::Kind::any_of ? "any_of" : "none_of",
                   Value::array(test.values));
    }
    const std::string_view word = text_test_words[static_cast<std::size_t>(test.test)];
    if (test.values.empty()) return keyed(word, keyed("fact", to_string(test.right.path)));
    return keyed(
        word, test.test >= TextTest::in_ignore_case ? Value::array(test.values) : test.values[0]);
  }

  Value quantifier(const Predicate& bound, const std::string& path) {
    Value body = keyed("as", bound.variable);
    if (bound.kind == Predicate::Kind::distinct) {
      if (bound.right.path.size() > 1) body.put("by", to_string(bound.right.path));
      body.put("in", path);
      if (!bound.key_kind.empty()) body.put("kind", bound.key_kind);
      return keyed("distinct", body);
    }
    body.put("in", path);
    variables_.push_back(bound.variable);
    body.put("that", print(bound.children[0]));
    variables_.pop_back();
    return keyed(bound.kind == Predicate::Kind::forall ? "forall" : "exists", body);
  }

  std::vector<std::string> variables_;
};

}  // namespace

Value to_ir(const Predicate& predicate) { return PredicatePrinter().print(predicate); }

}  // namespace plumbline::ess
