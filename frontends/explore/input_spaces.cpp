// Works out, for each place in an input, the values that lie at the edges of the command's guards.

#include <algorithm>
#include <set>

#include "numbers/arithmetic.hpp"
#include "plan.hpp"
#include "value/spelling.hpp"

namespace plumbline::exploring {
namespace {

using TypeKind = ess::Type::Kind;

constexpr std::size_t deepest_input = 32;
constexpr std::size_t most_spaces = 10'000;
constexpr std::int64_t longest_text = 1024;
constexpr std::int64_t longest_list = 64;
constexpr std::int64_t exact_in_binary64 = std::int64_t{1} << 53;

/// What the guards of a command, and the constraints of the enclosing types, mention.
struct Hints {
  std::set<std::int64_t> integers{-1, 0, 1, 2, 3, 100};
  std::set<std::string> texts{"", "a", "b"};
  std::set<std::int64_t> now_offsets;
  std::vector<ess::Guard::Count> counts;  ///< an empty path stands for every path
  std::string prefix;
  std::string alphabet;
  bool reads_caller = false;

  void add_literals(const ess::Guard& guard) {
    for (const Value& literal : guard.literals) {
      if (literal.is(Value::Type::string)) texts.insert(literal.text());
      const Value number = literal.is(Value::Type::number)
                               ? parse_number(literal.text()).value_or(Value())
                               : literal;
      const std::int64_t n = number.integer();
      if (number.is(Value::Type::integer) && n > -exact_in_binary64 && n < exact_in_binary64) {
        integers.insert({n - 1, n, n + 1});
      }
    }
    now_offsets.insert(guard.now_offsets.begin(), guard.now_offsets.end());
  }

  void add_guard(const ess::Guard& guard, bool over_row) {
    add_literals(guard);
    for (const ess::Guard::Read& read : guard.reads) reads_caller |= read.root == ess::Root::caller;
    for (const auto& [path, bound] : guard.counts) {
      if (path.starts_with("input.")) counts.push_back({path.substr(6), bound});
      if (!over_row) counts.push_back({path, bound});
    }
  }

  void add_constraints(const ess::Type& type) {
    for (const ess::Guard& invariant : type.invariants) {
      add_literals(invariant);
      for (const ess::Guard::Count& count : invariant.counts) counts.push_back({"", count.bound});
    }
    if (!type.prefix.empty()) prefix = type.prefix;
    if (!type.alphabet.empty()) alphabet = type.alphabet;
  }

  [[nodiscard]] std::set<std::int64_t> sizes(const std::string& path, std::int64_t most) const {
    std::set<std::int64_t> near;
    for (const auto& [counted, bound] : counts) {
      if ((!counted.empty() && counted != path) || bound < -1 || bound > most + 1) continue;
      for (const std::int64_t size : {bound - 1, bound, bound + 1}) {
        if (size >= 0 && size <= most) near.insert(size);
      }
    }
    return near;
  }
};

/// `length` code points: those of `start`, and then those of `filler` over and over.
std::string text_of_length(std::string text, const std::string& filler, std::int64_t length) {
  for (std::size_t at = 0;; ++at) {
    if (at == text.size()) text += filler;
    if (starts_character(text[at]) && length-- == 0) return text.substr(0, at);
  }
}

std::vector<Value> text_pool(const Hints& hints, const std::string& path, const Value& example) {
  std::set<std::string> texts = hints.texts;
  if (example.is(Value::Type::string)) texts.insert(example.text());
  const std::string& filler = !hints.alphabet.empty()   ? hints.alphabet
                              : !example.text().empty() ? example.text()
                                                        : path;
  for (const std::int64_t length : hints.sizes(path, longest_text)) {
    texts.insert(text_of_length(hints.prefix, filler, length));
  }
  for (int length = 1; length <= 4 && !(hints.prefix + hints.alphabet).empty(); ++length) {
    texts.insert(hints.prefix + text_of_length("", filler, length));
  }
  return {texts.begin(), texts.end()};
}

std::vector<Value> pool_of(const ess::Type& type, const Hints& hints, const std::string& path,
                           const Value& example) {
  std::set<std::int64_t> numbers;
  switch (type.kind) {
    case TypeKind::string:
      return text_pool(hints, path, example);
    case TypeKind::enumeration:
      return type.variants;
    case TypeKind::duration:
      return {"PT0S", "PT1S", "PT1H", "P1D"};
    case TypeKind::bytes:
      return {"", "YQ==", "AP8="};
    case TypeKind::json:
      return {0, "a", true, Value::array({1}), Value::object({{"a", 1}})};
    case TypeKind::integer:
    case TypeKind::decimal:
    case TypeKind::binary64:
      numbers = hints.integers;
      if (type.kind == TypeKind::integer && example.is(Value::Type::integer)) {
        numbers.insert(example.integer());
      }
      break;
    case TypeKind::timestamp:
      numbers = hints.now_offsets;
      break;
    case TypeKind::list:
    case TypeKind::map:
      numbers = hints.sizes(path, longest_list);
      numbers.insert({0, 1, 2, 3});
      break;
    default:
      break;
  }
  return {numbers.begin(), numbers.end()};
}

class SpaceBuilder {
 public:
  SpaceBuilder(const Plan& plan, Mode mode)
      : system_(plan.system), ess_subset_(plan.options.ess_subset), mode_(mode) {}

  InputSpace space_of(Index index, const Hints& outer, const std::string& path,
                      const Value& example) {
    const ess::Type& type = system_.types[index];
    InputSpace drawn{.kind = type.kind, .type = index, .entity = identified_by(index)};
    drawn.endless = std::count(enclosing_.begin(), enclosing_.end(), index) > 0;
    const bool constrained =
        !type.invariants.empty() || !type.alphabet.empty() || !type.prefix.empty();
    if (obstacle.empty()) obstacle = obstacle_in(type, drawn.endless, constrained);
    if (drawn.endless || !obstacle.empty()) return drawn;

    has_optional |= type.kind == TypeKind::optional;
    drawn.constrained = constrained && !ess_subset_;
    Hints hints = outer;
    if (drawn.constrained) hints.add_constraints(type);
    drawn.pool = pool_of(type, hints, path, example);
    drawn.alphabet = hints.alphabet;
    enclosing_.push_back(index);
    for (const Index part : {type.of, type.key}) {
      if (part != none) drawn.parts.push_back(space_of(part, hints, path, example));
    }
    for (const ess::Field& field : type.fields) {
      drawn.parts.push_back(field.type == none
                                ? InputSpace{}
                                : space_of(field.type, hints, path + "." + field.name, Value()));
    }
    enclosing_.pop_back();
    return drawn;
  }

  std::string obstacle;
  bool has_optional = false;

 private:
  [[nodiscard]] Index identified_by(Index type) const {
    Index first = none;
    if (system_.types[type].kind != TypeKind::newtype) return none;
    for (Index i = 0; i < system_.entities.size(); ++i) {
      const ess::Entity& entity = system_.entities[i];
      if (entity.fields[ess::identity_field].type != type) continue;
      if (first == none || entity.name < system_.entities[first].name) first = i;
    }
    return first;
  }

  std::string obstacle_in(const ess::Type& type, bool endless, bool constrained) {
    using enum ess::Type::Kind;
    if (enclosing_.size() > deepest_input) return "is nested more than 32 deep";
    if (++spaces_ > most_spaces) return "has more than 10,000 parts";
    if ((type.kind == enumeration && type.variants.empty()) ||
        (type.kind == choice && type.fields.empty())) {
      return "needs a `" + type.name + "`, which has no variant";
    }
    if (!ess_subset_) return {};
    const bool ess_draws = type.kind <= decimal || type.kind == optional ||
                           (type.kind >= newtype && type.kind <= enumeration);
    const bool drawable =
        mode_ == Mode::concurrent ? ess_draws || type.kind == timestamp : ess_draws && !constrained;
    return drawable && !endless ? "" : "needs a `" + type.name + "`, which ESS does not draw";
  }

  const ess::System& system_;
  bool ess_subset_;
  Mode mode_;
  std::vector<Index> enclosing_;
  std::size_t spaces_ = 0;
};

}  // namespace

std::string plan_input(const Plan& plan, Mode mode, CommandPlan& command) {
  Hints hints;
  for (const ess::Outcome& outcome : command.command->outcomes) {
    hints.add_guard(outcome.condition.input, false);
    hints.add_guard(outcome.condition.row, true);
    hints.add_guard(outcome.condition.selection.filter, true);
  }
  command.reads_clock = !hints.now_offsets.empty();
  SpaceBuilder builder(plan, mode);
  for (const ess::Field& field : command.command->input) {
    command.input.push_back(builder.space_of(field.type, hints, field.name, field.example));
    if (!builder.obstacle.empty()) return "input `" + field.name + "` " + builder.obstacle;
  }
  command.has_optional_input = builder.has_optional;
  if (!hints.reads_caller || plan.options.ess_subset) return {};
  for (const ess::Field& field : plan.system.caller) {
    command.caller.push_back(builder.space_of(field.type, hints, "caller." + field.name, Value()));
    if (!builder.obstacle.empty()) return "the caller's `" + field.name + "` " + builder.obstacle;
  }
  return {};
}

}  // namespace plumbline::exploring
