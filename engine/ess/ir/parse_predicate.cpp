// Parses a predicate, from a compact string or from lists and mappings. The source and the IR write
// predicates alike, so both use this.

#include <algorithm>
#include <utility>

#include <plumbline/refusal.hpp>

#include "ir/operand.hpp"
#include "ir/predicate.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

Predicate leaf_over(Predicate::Kind kind, std::string_view path) {
  return {.kind = kind, .left = path_operand(path)};
}

void require_predicate_keys(const Value& written, std::string_view form, Words known) {
  for (const Member& member : written.members()) {
    if (is_among(member.name, known)) continue;
    refuse_predicate(excerpt(form) + " has no key " + excerpt(member.name));
  }
}

/// A list of scalars, or one.
std::vector<Value> listed_literals(const Value& written) {
  std::vector<Value> values(written.items().begin(), written.items().end());
  if (!written.is(Value::Type::array)) values.push_back(written);
  for (const Value& value : values) {
    if (value.is_null() || value.is(Value::Type::array) || value.is(Value::Type::object)) {
      refuse_predicate("expected text, a number or a boolean, found " + excerpt(to_json(value)));
    }
  }
  return values;
}

int clock_minutes(std::string_view text, int most) {
  const auto digit = [&](std::size_t i) {
    return is_decimal_digit(text[i]) ? text[i] - '0' : 9999;
  };
  if (text.size() == 5 && text[2] == ':' && digit(3) < 6) {
    const int minutes = (digit(0) * 10 + digit(1)) * 60 + digit(3) * 10 + digit(4);
    if (minutes <= most) return minutes;
  }
  refuse_predicate(excerpt(text) + " is no time for a window; write \"HH:MM\"");
}

Predicate read_window(const Value& written) {
  require_predicate_keys(written, "window", {"at", "days", "from", "to", "offset"});
  Predicate test = leaf_over(Predicate::Kind::window, written["at"].text());
  if (written["at"] == "now") test.left = {.kind = Operand::Kind::now};
  WeeklyWindow& window = test.window;
  for (const Value& day : written["days"].items()) {
    const auto number = enumerator<int>(day.text(), weekday_words);
    if (!number) refuse_predicate("a window's days are `mon` to `sun`");
    window.days |= static_cast<std::uint8_t>(1U << *number);
  }
  window.from_minute = clock_minutes(written["from"].text(), 24 * 60 - 1);
  window.to_minute = clock_minutes(written["to"].text(), 24 * 60);
  if (window.days == 0 || window.from_minute == window.to_minute) {
    refuse_predicate("a window needs a day, and two different times");
  }
  const std::string_view offset = written["offset"].text();
  if (offset == "Z") return test;
  if (!offset.starts_with('+') && !offset.starts_with('-')) {
    refuse_predicate("a window's offset is `Z` or such as \"+01:00\", and never a named zone");
  }
  window.offset_minutes = (offset[0] == '-' ? -1 : 1) * clock_minutes(offset.substr(1), 14 * 60);
  return test;
}

class PredicateParser {
 public:
  explicit PredicateParser(Dialect dialect) : dialect_(dialect) {}

  Predicate parse(const Value& written, int depth) {
    if (depth > max_predicate_depth) refuse_predicate("a predicate nests deeper than 32");
    if (written.is(Value::Type::boolean)) return {.value = written.boolean()};
    if (written.is(Value::Type::string)) return compact(trim(written.text()), depth);
    if (written.is(Value::Type::array)) return connective(all, written, depth);
    if (!written.is(Value::Type::object)) {
      refuse_predicate(excerpt(to_json(written)) + " is not a predicate");
    }
    std::vector<Predicate> children;
    const int below = depth + (written.members().size() > 1 ? 1 : 0);
    const Value sorted = sorted_by_key(written);
    for (const auto& [key, body] : sorted.members()) children.push_back(entry(key, body, below));
    return connect(all, std::move(children));
  }

 private:
  using enum Predicate::Kind;

  /// Compact text has no connectives, and reading one as part of a literal would hide the mistake.
  /// The IR leaves `rock and roll` unquoted, so there only a further test gives the mistake away.
  void refuse_connectives(std::string_view written) const {
    const Joined joined = split_at_connectives(written);
    if (joined.parts.size() == 1 || (dialect_ == Dialect::ir && !joined.joins_tests)) return;
    const std::string fault = excerpt(written) + " joins tests, which one string cannot; ";
    if (joined.has_or && joined.has_and) {
      throw Refusal("spec.connective",
                    fault + "write lists under `any` and `all`, as `{any: [{all: [a, b]}, c]}`");
    }
    // In `kind == a or b`, the later parts share the start of the first.
    const std::string_view first = joined.parts[0];
    const std::string start(
        first.substr(0, first.find_first_not_of("=!<> ", first.find_first_of("=!<>"))));
    Value parts = Value::array();
    for (const std::string_view part : joined.parts) {
      const bool shares = !joined.joins_tests && start != first && !is_test(part);
      parts.push((shares ? start : "") + std::string(part));
    }
    throw Refusal("spec.connective", fault + "write `{" + (joined.has_or ? "any: " : "all: ") +
                                         to_json(parts) + "}`" +
                                         (joined.joins_tests ? "" : ", or put one text in quotes"));
  }

  Predicate compact(std::string_view written, int depth) {
    refuse_connectives(written);
    if (written == "always" || written == "true") return {.value = true};
    if (written == "never" || written == "false") return {.value = false};
    if (written.starts_with("not ")) return negate(parse(written.substr(4), depth + 1));
    const std::size_t at = written.find_first_of("=!<>");
    if (at != std::string_view::npos) {
      const std::size_t length = written.substr(at + 1).starts_with('=') ? 2 : 1;
      const std::optional<Comparison> comparison = parse_comparison(written.substr(at, length));
      if (!comparison) refuse_predicate("compare with `==`, `!=`, `<`, `<=`, `>` or `>=`");
      const std::string_view right = trim(written.substr(at + length));
      if (right.empty()) refuse_predicate("nothing follows the operator; write \"\" for no text");
      return comparing(parse_expression(written.substr(0, at)), *comparison, right);
    }
    for (const std::string_view call : presence_tests) {
      if (!written.starts_with(call) || !written.ends_with(')')) continue;
      const Predicate test =
          leaf_over(defined, written.substr(call.size(), written.size() - call.size() - 1));
      return call == "missing(" ? negate(test) : test;
    }
    if (!parse_path(written)) {
      refuse_predicate(excerpt(written) + " is not a comparison, `defined(path)` or a path");
    }
    return leaf_over(truthy, written);
  }

  [[nodiscard]] Predicate comparing(Operand left, Comparison comparison, const Value& right) const {
    refuse_connectives(to_string(left.path) + " " +
                       std::string(comparison_symbols[static_cast<std::size_t>(comparison)]) + " " +
                       right.text());
    return {.kind = compare,
            .comparison = comparison,
            .left = std::move(left),
            .right = parse_operand(right, {comparison, dialect_, variables_})};
  }

  Predicate connective(Predicate::Kind kind, const Value& written, int depth) {
    if (!written.is(Value::Type::array)) return parse(written, depth + 1);
    std::vector<Predicate> children;
    for (const Value& child : written.items()) children.push_back(parse(child, depth + 1));
    return connect(kind, std::move(children));
  }

  Predicate entry(const std::string& key, const Value& body, int depth) {
    if (key == "all" || key == "and" || key == "all_of") return connective(all, body, depth);
    if (key == "any" || key == "or") return connective(any, body, depth);
    if (key == "none" || key == "none_of_these") return negate(connective(any, body, depth));
    if (key == "not") return negate(parse(body, depth + 1));
    if (body.is(Value::Type::array)) return operation(key, "any_of", body);
    if (!body.is(Value::Type::object)) {
      return {
          .kind = compare, .left = path_operand(key), .right{.literal = listed_literals(body)[0]}};
    }
    const bool binds = body.find("as") != nullptr || body.find("that") != nullptr;
    if ((key == "forall" || key == "exists") && binds) return quantifier(key, body, depth);
    if (key == "distinct" && binds) return distinctness(body);
    if (key == "compare" && body.find("left") != nullptr) return explicit_comparison(body);
    if (key == "window" && body.find("at") != nullptr) return read_window(body);
    std::vector<Predicate> children;
    const Value sorted = sorted_by_key(body);
    for (const auto& [name, operand] : sorted.members()) {
      children.push_back(operation(key, name, operand));
    }
    if (children.empty()) refuse_predicate(excerpt(key) + " needs an operator, such as `eq`");
    return connect(all, std::move(children));
  }

  static Predicate binding(Predicate::Kind kind, const Value& body) {
    if (!body["in"].is(Value::Type::string)) refuse_predicate("`in` must be the path of a list");
    Predicate bound = leaf_over(kind, body["in"].text());
    bound.variable = body["as"].text();
    const std::string& name = bound.variable;
    if (parse_path(name) != Path{name} || name == "true" || name == "false" || name == "null") {
      refuse_predicate("`as` must be a name");
    }
    return bound;
  }

  Predicate quantifier(const std::string& key, const Value& body, int depth) {
    require_predicate_keys(body, key, {"in", "as", "that"});
    Predicate bound = binding(key == "forall" ? forall : exists, body);
    variables_.push_back(bound.variable);
    bound.children.push_back(parse(body["that"], depth + 1));
    variables_.pop_back();
    return bound;
  }

  static Predicate distinctness(const Value& body) {
    require_predicate_keys(body, "distinct", {"in", "as", "by", "kind"});
    Predicate bound = binding(distinct, body);
    bound.right = path_operand(body["by"].is_null() ? bound.variable : body["by"].text());
    bound.key_kind = body["kind"].text();
    if (bound.right.path[0] != bound.variable) refuse_predicate("`by` must start with `as`");
    return bound;
  }

  [[nodiscard]] Predicate explicit_comparison(const Value& body) const {
    require_predicate_keys(body, "compare", {"left", "op", "right", "as"});
    const std::optional<Comparison> comparison = parse_comparison(body["op"].text());
    if (!comparison) refuse_predicate("`op` is one of eq, ne, lt, lte, gt and gte");
    if (!body["as"].is_null() && body["as"] != "timestamp") {
      refuse_predicate("a comparison can only be `as: timestamp`");
    }
    const Value& left = body["left"];
    Predicate test = comparing(
        left.is(Value::Type::object) ? parse_operand(left, {}) : parse_expression(left.text()),
        *comparison, body["right"]);
    test.as_timestamp = !body["as"].is_null();
    return test;
  }

  [[nodiscard]] Predicate operation(const std::string& path, const std::string& name,
                                    const Value& operand) const {
    if (const auto comparison = parse_comparison(name)) {
      return comparing(path_operand(path), *comparison, operand);
    }
    if (name == "truthy") return leaf_over(truthy, path);
    if (name == "exists" || name == "defined") {
      if (!operand.is(Value::Type::boolean)) refuse_predicate(excerpt(name) + " takes a boolean");
      return operand.boolean() ? leaf_over(defined, path) : negate(leaf_over(defined, path));
    }
    if (name == "trimmed") return trimming(path, operand);
    const bool among = name == "any_of" || name == "in" || name == "one_of";
    if (!among && name != "none_of" && name != "not_in") return text_test(path, name, operand);
    Predicate test = leaf_over(among ? any_of : none_of, path);
    test.values = listed_literals(operand);
    return test;
  }

  static Predicate trimming(const std::string& path, const Value& body) {
    if (body.members().size() != 1) refuse_predicate("`trimmed` wraps one text operator");
    const auto& [name, operand] = body.members()[0];
    const bool exact = name == "in" || parse_comparison(name) == Comparison::eq;
    Predicate test = text_test(path, exact ? "any_of" : name, operand);
    test.trimmed = true;
    return test;
  }

  static Predicate text_test(const std::string& path, const std::string& name,
                             const Value& operand) {
    const auto named = enumerator<TextTest>(name, text_test_words);
    if (!named) {
      refuse_predicate(excerpt(name) +
                       " is no operator; there are eq, ne, lt, lte, gt, gte, any_of, none_of, "
                       "defined, truthy, starts_with, ends_with, contains, equals_ignore_case, "
                       "in_ignore_case and trimmed");
    }
    Predicate test = leaf_over(text, path);
    test.test = *named;
    if (operand.is(Value::Type::object)) {
      test.right = parse_operand(operand, {});
      if (test.right.kind == Operand::Kind::path && test.right.offset == 0) return test;
    }
    test.values = listed_literals(operand);
    const bool texts = std::all_of(test.values.begin(), test.values.end(),
                                   [](const Value& one) { return one.is(Value::Type::string); });
    const bool many = test.test >= TextTest::in_ignore_case;
    if (!texts || test.values.empty() || (!many && test.values.size() > 1)) {
      refuse_predicate(excerpt(name) + (many ? " takes a list of texts" : " takes one text"));
    }
    return test;
  }

  Dialect dialect_;
  std::vector<std::string> variables_;
};

}  // namespace

Predicate connect(Predicate::Kind kind, std::vector<Predicate> children) {
  if (children.empty()) return {.value = kind == Predicate::Kind::all};
  if (children.size() == 1) return std::move(children[0]);
  return {.kind = kind, .children = std::move(children)};
}

Predicate negate(Predicate predicate) {
  if (predicate.kind == Predicate::Kind::negation) return std::move(predicate.children[0]);
  Predicate negation{.kind = Predicate::Kind::negation};
  negation.children.push_back(std::move(predicate));
  return negation;
}

Predicate parse_predicate(const Value& written, Dialect dialect) {
  return PredicateParser(dialect).parse(written, 0);
}

}  // namespace plumbline::ess
