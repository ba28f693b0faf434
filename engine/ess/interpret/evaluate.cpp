#include <algorithm>
#include <utility>

#include "interpret/interpreter.hpp"
#include "interpret/leaves.hpp"
#include "interpret/unknowns.hpp"
#include "ir/guard.hpp"
#include "numbers/arithmetic.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

Truth truth_of(bool holds) { return holds ? Truth::yes : Truth::no; }

Truth opposite(Truth truth) {
  return truth == Truth::unknown ? truth : truth_of(truth == Truth::no);
}

/// `any` of `count` truths if `decisive` is yes, and `all` if it is no.
template <class Each>
Truth fold(Truth decisive, std::size_t count, Each each) {
  Truth result = opposite(decisive);
  for (std::size_t i = 0; i < count; ++i) {
    const Truth one = each(i);
    if (one == decisive) return one;
    if (one == Truth::unknown) result = one;
  }
  return result;
}

std::size_t size_of(const Value& collection) {
  return collection.items().size() + collection.members().size();
}

const Value& element_of(const Value& collection, std::size_t i) {
  return collection.is(Value::Type::array) ? collection.items()[i] : collection.members()[i].value;
}

class Evaluator {
 public:
  Evaluator(const Scope& scope, Gaps& gaps)
      : scope_(scope), unknowns_(scope.unknowns), gaps_(gaps) {}

  Truth test(const GuardNode& node) {
    const auto child = [&](std::size_t i) { return test(node.children[i]); };
    switch (node.kind) {
      case Predicate::Kind::constant:
        return truth_of(node.value);
      case Predicate::Kind::all:
        return fold(Truth::no, node.children.size(), child);
      case Predicate::Kind::any:
        return fold(Truth::yes, node.children.size(), child);
      case Predicate::Kind::negation:
        return opposite(child(0));
      default:
        break;
    }
    cause_ = Imprecision::unsolved;
    const Value left = read(node.left);
    if (node.kind == Predicate::Kind::defined && left != undetermined()) {
      return truth_of(!left.is_null() && left != unwritten());
    }
    return lacks(left, node, node.left) ? undecided(left) : leaf(node, left);
  }

 private:
  /// Whether a leaf cannot be decided for want of this value.
  bool lacks(const Value& value, const GuardNode& node, const Term& term) {
    if (value.is_null()) {
      const bool equality =
          node.kind == Predicate::Kind::any_of || node.kind == Predicate::Kind::none_of ||
          (node.kind == Predicate::Kind::compare && node.comparison <= Comparison::ne);
      if (scope_.absent_is_comparable && equality) return false;
      (term.root == Root::row || term.root == Root::subject ? gaps_.absent_field
                                                            : gaps_.absent_input) = true;
      return true;
    }
    if (is_determined(value) || is_unknown(value)) return false;
    (value == unwritten() ? gaps_.unwritten_field : gaps_.undetermined) = true;
    return true;
  }

  Truth undecided(const Value& lacking) {
    return lacking.is_null() ? Truth::unknown : guessed(Truth::unknown);
  }

  /// Among unknowns, a truth that exists but was not found is followed both ways.
  Truth guessed(Truth truth) {
    if (truth != Truth::unknown || unknowns_ == nullptr) return truth;
    return truth_of(unknowns_->guess(cause_));
  }

  Truth leaf(const GuardNode& node, const Value& left) {
    const auto among_values = [&] {
      return fold(Truth::yes, node.values.size(), [&](std::size_t i) {
        return guessed(same_value(left, node.values[i], node.instants, unknowns_));
      });
    };
    switch (node.kind) {
      case Predicate::Kind::compare: {
        const Value right = read(node.right);
        if (lacks(right, node, node.right)) return undecided(right);
        return compare(left, node.comparison, right, node.instants);
      }
      case Predicate::Kind::any_of:
        return among_values();
      case Predicate::Kind::none_of:
        return opposite(among_values());
      case Predicate::Kind::truthy:
        return fold(Truth::no, node.values.size(), [&](std::size_t i) {
          return compare(left, Comparison::ne, node.values[i], false);
        });
      case Predicate::Kind::text:
        return test_text(node, left);
      case Predicate::Kind::window: {
        const std::optional<Value> seconds = parse_instant(concrete(left).text());
        return seconds ? truth_of(lies_in(*seconds, node.window)) : guessed(Truth::unknown);
      }
      default:
        return quantify(node, is_unknown(left) ? unknowns_->elements(left) : left);
    }
  }

  Truth compare(const Value& a, Comparison comparison, const Value& b, bool instants) {
    if (comparison <= Comparison::ne) {
      const Truth same = guessed(same_value(a, b, instants, unknowns_));
      return comparison == Comparison::eq ? same : opposite(same);
    }
    if (is_unknown(a) || is_unknown(b)) return guessed(unknowns_->compare(a, comparison, b));
    const std::partial_ordering order = order_of(a, b, instants);
    if (order == std::partial_ordering::unordered) return Truth::unknown;
    return truth_of(satisfies(order, comparison));
  }

  Truth test_text(const GuardNode& node, const Value& text) {
    const auto with = [&](const Value& operand) {
      const Value current = opened(text, unknowns_);
      if (!is_unknown(current)) {
        return truth_of(passes(current.text(), node.test, node.trimmed, operand.text()));
      }
      return guessed(unknowns_->passes(current, node.test, node.trimmed, operand.text()));
    };
    if (node.right.kind == Operand::Kind::literal) {
      return fold(Truth::yes, node.values.size(),
                  [&](std::size_t i) { return with(node.values[i]); });
    }
    const Value operand = concrete(read(node.right));
    return lacks(operand, node, node.right) ? undecided(operand) : with(operand);
  }

  Truth quantify(const GuardNode& node, const Value& collection) {
    if (!is_determined(collection)) return guessed(Truth::unknown);
    const auto on_element = [&](std::size_t i, auto work) {
      variables_.push_back(element_of(collection, i));
      auto result = work();
      variables_.pop_back();
      return result;
    };
    const std::size_t size = size_of(collection);
    if (node.kind != Predicate::Kind::distinct) {
      return fold(truth_of(node.kind == Predicate::Kind::exists), size, [&](std::size_t i) {
        return on_element(i, [&] { return test(node.children[0]); });
      });
    }
    std::vector<Value> keys;
    return fold(Truth::no, size, [&](std::size_t i) {
      const Value key = on_element(i, [&] { return read(node.right); });
      if (lacks(key, node, node.left)) return undecided(key);
      const Truth apart = fold(Truth::no, keys.size(), [&](std::size_t earlier) {
        return compare(keys[earlier], Comparison::ne, key, node.instants);
      });
      keys.push_back(key);
      return apart;
    });
  }

  Value concrete(const Value& value) {
    return is_unknown(value) ? unknowns_->concretize(value) : value;
  }

  Value read(const Term& term) {
    switch (term.kind) {
      case Operand::Kind::literal:
        return term.literal;
      case Operand::Kind::now:
        if (scope_.now != nullptr) return shifted(*scope_.now, term.offset);
        cause_ = Imprecision::clock;
        return undetermined();
      case Operand::Kind::function:
        return call(term);
      default:
        break;
    }
    Value value = opened(root_of(term), unknowns_);
    for (const Access& access : term.accesses) value = opened(descend(value, access), unknowns_);
    return term.offset == 0 ? value : shifted(value, term.offset);
  }

  [[nodiscard]] const Value& root_of(const Term& term) const {
    const auto in = [&](std::span<const Value> values) -> const Value& {
      return term.field < values.size() ? values[term.field] : undetermined();
    };
    switch (term.root) {
      case Root::input:
        return in(scope_.input);
      case Root::row:
        return in(scope_.row);
      case Root::subject:
        return in(scope_.subject);
      case Root::caller:
        return in(scope_.caller);
      case Root::self:
        return *scope_.self;
      default:
        return variables_[term.field];
    }
  }

  Value descend(Value value, const Access& access) {
    if (is_unknown(value)) {
      if (access.kind == Access::Kind::count) return unknowns_->count(value);
      value = access.kind == Access::Kind::element ? unknowns_->elements(value) : concrete(value);
    }
    if (value.is_null() || !is_determined(value)) return value;
    switch (access.kind) {
      case Access::Kind::member:
        return value[access.member];
      case Access::Kind::element:
        return access.element < value.items().size() ? value.items()[access.element] : Value();
      case Access::Kind::count:
        return size_of(value) + count_characters(value.text());
      default:
        return value.text().size();
    }
  }

  Value shifted(const Value& value, std::int64_t offset) {
    if (offset == 0) return value;
    if (is_unknown(value)) return unknowns_->shift(value, offset);
    if (is_number(value)) return add(value, offset);
    if (!value.is(Value::Type::string)) return value;
    const std::optional<Value> seconds = parse_instant(value.text());
    return seconds ? Value(format_instant(add(*seconds, offset))) : Value();
  }

  Value call(const Term& term) {
    Value argument = read(term.arguments[0]);
    if (term.function == "coalesce") {
      return argument.is_null() || argument == unwritten() ? read(term.arguments.back()) : argument;
    }
    argument = concrete(argument);
    if (!argument.is(Value::Type::string)) return argument;
    return apply_function(term.function, argument.text());
  }

  const Scope& scope_;
  Unknowns* unknowns_;
  Gaps& gaps_;
  Imprecision cause_ = Imprecision::unsolved;
  std::vector<Value> variables_;
};

}  // namespace

Truth evaluate(const Guard& guard, const Scope& scope, Gaps* gaps) {
  if (!guard) return guard.unusable.empty() ? Truth::yes : Truth::unknown;
  Gaps ignored;
  return Evaluator(scope, gaps != nullptr ? *gaps : ignored).test(*guard.root);
}

Value follow(Value value, std::span<const std::string> members, Unknowns* unknowns) {
  for (const std::string& member : members) {
    const Value outer = opened(value, unknowns);
    value = is_determined(outer) ? outer[member] : undetermined();
  }
  return value;
}

Truth same_value(const Value& a, const Value& b, bool instants, Unknowns* unknowns) {
  const Value x = opened(a, unknowns);
  const Value y = opened(b, unknowns);
  if (x.is_null() != y.is_null() && (is_unknown(x) || is_unknown(y))) return Truth::no;
  if (is_unknown(x) || is_unknown(y)) return unknowns->compare(x, Comparison::eq, y);
  if (!is_determined(x) || !is_determined(y)) return Truth::unknown;
  if (size_of(x) == 0 || x.type() != y.type()) return truth_of(order_of(x, y, instants) == 0);
  if (size_of(x) != size_of(y)) return Truth::no;
  return fold(Truth::no, size_of(x), [&](std::size_t i) {
    const Value* other = x.is(Value::Type::array) ? &y.items()[i] : y.find(x.members()[i].name);
    return other == nullptr ? Truth::no : same_value(element_of(x, i), *other, instants, unknowns);
  });
}

}  // namespace plumbline::ess
