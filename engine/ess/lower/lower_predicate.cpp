// Checks a predicate against the declarations, and settles what depends on types: whether a bare
// word is a field, and which variants pass a test of an enum's attribute.

#include <algorithm>
#include <array>
#include <compare>

#include <plumbline/refusal.hpp>

#include "ir/operand.hpp"
#include "lower/lowering.hpp"
#include "numbers/arithmetic.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// What a path leads to.
struct Reached {
  Value type;        ///< as underlying() gives it
  Value enumerated;  ///< if the last segment is an attribute, the body of its enum
  bool utf8_bytes = false;
};

Value primitive_named(std::string_view name) {
  return Value::object({{"kind", "primitive"}, {"name", name}});
}

bool is_primitive(const Value& type, std::string_view name) { return type["name"].text() == name; }

/// Whether an attribute's value, which is held as text, passes a test against literals.
bool attribute_passes(const Predicate& test, const std::string& value, bool numeric) {
  const auto order = [&](const Value& literal) -> std::partial_ordering {
    const std::string other = spelling_of(literal);
    if (!numeric) return value <=> other;
    return compare_numbers(parse_number(value).value_or(0), parse_number(other).value_or(0));
  };
  const bool listed = std::any_of(test.values.begin(), test.values.end(),
                                  [&](const Value& one) { return order(one) == 0; });
  switch (test.kind) {
    case Predicate::Kind::defined:
      return true;
    case Predicate::Kind::truthy:
      return numeric ? order(0) != 0 : !value.empty() && value != "false";
    case Predicate::Kind::any_of:
    case Predicate::Kind::none_of:
      return listed == (test.kind == Predicate::Kind::any_of);
    case Predicate::Kind::compare: {
      const std::partial_ordering by = order(test.right.literal);
      const std::array holds = {by == 0, by != 0, (by < 0), by <= 0, (by > 0), by >= 0};
      return holds[static_cast<std::size_t>(test.comparison)];
    }
    default:
      refuse_predicate("an enum's attribute can only be compared, or tested for membership");
  }
}

Comparison mirrored(Comparison comparison) {
  using enum Comparison;
  return std::array{eq, ne, gt, ge, lt, le}[static_cast<std::size_t>(comparison)];
}

/// Checks the names in a predicate, and settles what depends on types.
class PredicateTyper {
 public:
  PredicateTyper(Lowering& lowering, const Readable& readable)
      : lowering_(lowering), readable_(readable) {}

  void settle(Predicate& test) {
    using enum Predicate::Kind;
    if (!is_among(test.kind, std::array{compare, all, any, negation, defined})) {
      unconfirm("predicates other than comparisons and `defined`");
    }
    if (test.kind == compare) return settle_comparison(test);
    if (test.kind == forall || test.kind == exists || test.kind == distinct) return bind(test);
    for (Predicate& child : test.children) settle(child);
    if (test.left.kind != Operand::Kind::path) return;
    const Reached left = settle_operand(test.left);
    if (test.right.kind == Operand::Kind::path) settle_operand(test.right);
    if (test.kind != text) {
      for (const Value& value : test.values) require_fit(test.left, left.type, value);
    }
    if (!left.enumerated.is_null()) test = by_variants(test, left);
  }

 private:
  void unconfirm(const std::string& construct) { lowering_.unconfirmed.insert(construct); }

  /// The fields among which the path starts, and how many segments of prefix come before.
  [[nodiscard]] std::pair<Value, std::size_t> root_of(const Path& path) const {
    if (find_named(variables_, path[0]) != nullptr) return {variables_, 0};
    if (path.size() > 1) {
      const Value prefixed = path[0] == readable_.input_prefix ? readable_.input
                             : path[0] == "subject"            ? readable_.subject
                             : path[0] == "caller"             ? caller_fields(lowering_)
                                                               : Value();
      if (find_named(prefixed, path[1]) != nullptr) return {prefixed, 1};
      if (!prefixed.is_null() && find_named(readable_.bare, path[0]) == nullptr) {
        return {prefixed, 1};
      }
    }
    return {readable_.bare, 0};
  }

  [[nodiscard]] Reached member_of(const Value& fields, const Path& path, std::size_t at) const {
    const Value* field = find_named(fields, path[at]);
    if (field == nullptr) {
      refuse_predicate(excerpt(to_string(path)) + " reads no field " + excerpt(path[at]) +
                       suggest(path[at], names_in(fields)));
    }
    return {underlying(lowering_, (*field)["type_ref"])};
  }

  [[nodiscard]] Reached descend(const Value& type, const Path& path, std::size_t at) const {
    const std::string& segment = path[at];
    const std::string& kind = type["kind"].text();
    const bool text = is_primitive(type, "string");
    if (kind == "enum") return {member_of(type["attributes"], path, at).type, type};
    if (kind == "union" && type["tag"] == segment) return {primitive_named("string")};
    if (kind == "list" && is_decimal_digit(segment[0])) return {underlying(lowering_, type["of"])};
    if (segment == "count" && (text || kind == "list" || kind == "map")) {
      return {primitive_named("integer")};
    }
    if (segment == "utf8_bytes" && text) return {primitive_named("integer"), {}, true};
    return member_of(type["fields"], path, at);
  }

  Reached settle_operand(Operand& operand) {
    if (operand.kind == Operand::Kind::literal) return {};
    if (operand.kind == Operand::Kind::now) {
      if (operand.unit != 's') unconfirm("`now` without an offset in seconds");
      return {primitive_named("timestamp")};
    }
    if (operand.kind != Operand::Kind::path || operand.offset != 0)
      unconfirm("offsets and functions in predicates");
    if (operand.kind == Operand::Kind::function) {
      const Reached inner = settle_operand(operand.arguments[0]);
      if (!inner.enumerated.is_null()) refuse_predicate("a function cannot read an attribute");
      return {operand.function == "coalesce" ? inner.type : primitive_named("string")};
    }
    Path& path = operand.path;
    const auto [fields, first] = root_of(path);
    Reached reached = member_of(fields, path, first);
    for (std::size_t at = first + 1; at < path.size(); ++at) {
      if (!reached.enumerated.is_null()) refuse_predicate("nothing may follow an enum's attribute");
      reached = descend(reached.type, path, at);
    }
    if (first == 1 && readable_.bare_is_input && path[0] == "input" &&
        find_named(variables_, path[1]) == nullptr) {
      unconfirm("`input.` in a `when`");
      path.erase(path.begin());
    }
    if (reached.utf8_bytes) {
      unconfirm("utf8_bytes");
      operand.kind = Operand::Kind::utf8_bytes;
      path.pop_back();
    }
    return operand.kind == Operand::Kind::utf8_bytes ? Reached{primitive_named("integer")}
                                                     : reached;
  }

  /// Whether unquoted text on the right, which could be read as a field or `now`, is only text.
  [[nodiscard]] bool is_only_text(const Operand& right, const Value& left) const {
    if (right.kind == Operand::Kind::literal || right.literal.is_null()) return false;
    if (right.kind == Operand::Kind::now) return !is_primitive(left, "timestamp");
    const auto [fields, first] = root_of(right.path);
    const bool known = find_named(fields, right.path[first]) != nullptr;
    if (right.literal != to_string(right.path)) {
      return !known || !(is_primitive(left, "integer") || is_primitive(left, "timestamp"));
    }
    if (right.path.size() > 1 || find_named(variables_, right.path[0]) != nullptr) return false;
    return !known || is_among(right.path[0], names_in(left["variants"]));
  }

  void require_fit(const Operand& left, const Value& type, const Value& literal) const {
    const std::string word = spelling_of(literal);
    if (fits_type(word, type)) return;
    const std::string subject = excerpt(to_string(left.path));
    if (type["kind"] == "enum") {
      refuse_predicate(subject + " has no variant " + excerpt(word) +
                       suggest(word, names_in(type["variants"])));
    }
    refuse_predicate(subject + " is " + (is_numeric(type) ? "a number" : "a boolean") + ", but " +
                     excerpt(word) + " is text" +
                     (find_named(readable_.bare, word) != nullptr
                          ? "; an unquoted word names a field from `format: ess/22`"
                          : ""));
  }

  void settle_comparison(Predicate& test) {
    const Reached left = settle_operand(test.left);
    if (test.right.kind == Operand::Kind::now && lowering_.format >= 22 &&
        find_named(readable_.bare, "now") != nullptr) {
      test.right.kind = Operand::Kind::path;
    }
    if (is_only_text(test.right, left.type)) test.right = {.literal = test.right.literal};
    const Reached right = settle_operand(test.right);
    if (test.right.kind == Operand::Kind::literal) {
      require_fit(test.left, left.type, test.right.literal);
      if (!left.enumerated.is_null()) test = by_variants(test, left);
    } else if (!left.enumerated.is_null() || !right.enumerated.is_null()) {
      test = by_cases(test, left, right);
    } else if (lowering_.format >= 22 && test.right.kind == Operand::Kind::path &&
               test.right.offset == 0) {
      test.as_timestamp =
          is_primitive(left.type, "timestamp") && is_primitive(right.type, "timestamp");
    }
    const Value written = to_ir(test);
    if (written.text().empty() || (written.text().ends_with('"') && test.right.literal != "") ||
        test.right.literal.is(Value::Type::number)) {
      unconfirm("comparisons with a field, a fraction or quoted text");
    }
  }

  /// A test of an enum's attribute is membership among the variants that pass it.
  static Predicate by_variants(const Predicate& test, const Reached& attribute) {
    Predicate among{.kind = Predicate::Kind::any_of, .left = test.left};
    among.left.path.pop_back();
    for (const Value& variant : attribute.enumerated["variants"].items()) {
      const Value& value = variant["attributes"][test.left.path.back()];
      if (!value.is_null() && attribute_passes(test, value.text(), is_numeric(attribute.type))) {
        among.values.push_back(variant["name"]);
      }
    }
    return among;
  }

  /// A comparison of an attribute with another field has one case a variant.
  Predicate by_cases(Predicate test, const Reached& left, const Reached& right) {
    const bool on_left = !left.enumerated.is_null();
    if (test.right.kind == Operand::Kind::now || test.right.offset != 0) {
      refuse_predicate("a comparison with an enum's attribute takes no offset");
    }
    if (on_left) {
      std::swap(test.left, test.right);
      test.comparison = mirrored(test.comparison);
    }
    const Reached& attribute = on_left ? left : right;
    const std::string name = test.right.path.back();
    Predicate is_variant{.kind = Predicate::Kind::any_of, .left = test.right};
    is_variant.left.path.pop_back();
    std::vector<Predicate> cases;
    for (const Value& variant : attribute.enumerated["variants"].items()) {
      const Value& value = variant["attributes"][name];
      if (value.is_null()) continue;
      const bool number = is_numeric(attribute.type) && is_json_number(value.text());
      is_variant.values = {variant["name"]};
      test.right = {.literal = number ? Value::number(value.text()) : value};
      Predicate other = test;
      settle_comparison(other);
      cases.push_back(connect(Predicate::Kind::all, {is_variant, other}));
    }
    return connect(Predicate::Kind::any, std::move(cases));
  }

  void bind(Predicate& test) {
    const Value collection = settle_operand(test.left).type;
    const bool map = collection["kind"] == "map";
    if (!map && collection["kind"] != "list") {
      refuse_predicate(excerpt(to_string(test.left.path)) + " is not a list or a map");
    }
    const Value outer = variables_;
    variables_ = Value::array({field_of(test.variable, collection[map ? "value" : "of"])});
    for (const Value& variable : outer.items()) variables_.push(variable);
    if (test.kind == Predicate::Kind::distinct) {
      const Value key = settle_operand(test.right).type;
      test.key_kind = key[key["kind"] == "primitive" ? "name" : "kind"].text();
    } else {
      settle(test.children[0]);
    }
    variables_ = outer;
  }

  Lowering& lowering_;
  const Readable& readable_;
  Value variables_;  ///< as fields, innermost first
};

}  // namespace

Value caller_fields(const Lowering& lowering) {
  Value fields = Value::array();
  for (const auto& actor : lowering.actors) {
    for (const Value& attribute : actor.second.ir["attributes"].items()) fields.push(attribute);
  }
  return fields;
}

Value lower_predicate(Lowering& lowering, const YamlNode& node, const Readable& readable) {
  try {
    Predicate predicate = parse_predicate(
        node.value, lowering.format >= 22 ? Dialect::source_with_fields : Dialect::source);
    PredicateTyper(lowering, readable).settle(predicate);
    return to_ir(predicate);
  } catch (const Refusal& refusal) {
    if (refusal.code() == "spec.connective") node.refuse(refusal.what());
    if (refusal.code() != "spec.predicate") throw;
    if (lowering.format <= covered_format) node.refuse(refusal.what());
    lowering.note_later(spelling_of(node.value));
    return true;
  }
}

}  // namespace plumbline::ess
