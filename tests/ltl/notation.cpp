#include "notation.hpp"

#include <map>
#include <stdexcept>

namespace plumbline::testing {
namespace {

using Formula = ltl::Formula<Value>;
using Names = std::map<std::string, ltl::Bound<Value>>;

Prefix take_prefix(std::string_view& rest) {
  while (rest.starts_with(' ')) rest.remove_prefix(1);
  const bool is_list = rest.starts_with('(');
  rest.remove_prefix(is_list ? 1 : 0);
  Prefix prefix{std::string(rest.substr(0, rest.find_first_of(" )")))};
  rest.remove_prefix(prefix.head.size());
  if (!is_list) return prefix;
  while (!rest.starts_with(')')) prefix.operands.push_back(take_prefix(rest));
  rest.remove_prefix(1);
  return prefix;
}

Value itself(const Value& state) { return state; }

Formula build_atom(const std::string& word, const Names& names) {
  if (word == "true" || word == "false") return word == "true";
  if (word == "same") return ltl::unchanged(itself);
  if (word == "inc") {
    return [](const Value& now, const Value& next) { return next.integer() == now.integer() + 1; };
  }
  if (word == "p" || word == "q") {
    return [word](const Value& state) { return state.text().find(word) != std::string::npos; };
  }
  if (const auto bound = names.find(word.substr(1)); bound != names.end()) {
    if (word[0] == '=') return bound->second.equals(itself);
    return bound->second.satisfies(
        [](const Value& state, const Value& held) { return state.integer() > held.integer(); });
  }
  return [op = word[0], k = std::stoll(word.substr(1))](const Value& state) {
    const std::int64_t n = state.integer();
    return op == '=' ? n == k : (op == '>' ? n > k : n % k == 0);
  };
}

Formula build_in(const Prefix& formula, const Names& names);

Formula build_match(const Prefix& formula, const Names& names) {
  auto match = ltl::match([](const Value& state) { return state.integer(); });
  for (const Prefix& clause : formula.operands) {
    const Formula body = build_in(clause.operands[0], names);
    const std::int64_t k = std::stoll(clause.head.substr(1));
    const auto test = [op = clause.head[0], k](std::int64_t n) {
      return op == '>' ? n > k : n % k == 0;
    };
    auto longer = clause.head[0] == '=' ? match.when(k, body) : match.when(test, body);
    std::swap(match, longer);
  }
  return formula.head == "match!" ? match.exhaustive() : Formula(match);
}

Formula build_in(const Prefix& formula, const Names& names) {
  using namespace ltl;
  const std::string& op = formula.head;
  const auto part = [&](std::size_t i) { return build_in(formula.operands[i], names); };
  if (formula.operands.empty()) return build_atom(op, names);
  const std::string& word = formula.operands[0].head;
  if (op == "not") return !part(0);
  if (op == "and" || op == "or") {
    auto joined = op == "and" ? all(part(0)) : any(part(0));
    for (std::size_t i = 1; i < formula.operands.size(); ++i) {
      joined = op == "and" ? joined && part(i) : joined || part(i);
    }
    return joined;
  }
  if (op == "implies") return implies(part(0), part(1));
  if (op == "next") return ltl::next(part(0));
  if (op == "weak-next") return weak_next(part(0));
  if (op == "strong-next") return strong_next(part(0));
  if (op == "required-next") return required_next(part(0));
  if (op == "eventually") return eventually(part(0), steps(formula.count()));
  if (op == "always") return always(part(0), steps(formula.count()));
  if (op == "until") return until(hold(part(0)), goal(part(1)), steps(formula.count()));
  if (op == "release") return release(releaser(part(0)), hold(part(1)), steps(formula.count()));
  if (op == "leads-to") return leads_to(part(0), part(1));
  if (op == "within") return within(part(0), formula.count());
  if (op == "throughout") return throughout(part(0), formula.count());
  if (op == "tag") return tag(word, part(1));
  if (op == "match" || op == "match!") return build_match(formula, names);
  if (op == "contramap") {
    return contramap([word](const Value& state) -> const Value& { return state[word]; }, part(1));
  }
  if (op == "bind") {
    return ltl::bind(itself, [&](const Bound<Value>& bound) {
      Names inner = names;
      inner.insert_or_assign(word, bound);
      return build_in(formula.operands[1], inner);
    });
  }
  std::vector<std::string> paths;
  paths.reserve(formula.operands.size());
  for (const Prefix& path : formula.operands) paths.push_back(path.head);
  if (op == "unchanged") return unchanged_paths(paths);
  if (op == "changed") return changed_paths(paths);
  throw std::invalid_argument("unknown operator " + op);
}

Prefix random_in(std::mt19937_64& random, int depth, bool binds, const std::string& names) {
  const auto below = [&](std::size_t n) { return random() % n; };
  if (depth == 0 || below(8) == 0) {
    if (!names.empty() && below(2) == 0) {
      return {std::string(below(4) == 0 ? ">" : "=") + names[below(names.size())]};
    }
    const char* atoms[] = {"=0", "=1",   "=2",  ">0",   ">1",   "%2",
                           "%3", "same", "inc", "true", "false"};
    return {atoms[below(std::size(atoms))]};
  }
  const char* operators[] = {"and",        "or",          "implies",       "until",      "release",
                             "eventually", "always",      "within",        "throughout", "not",
                             "weak-next",  "strong-next", "required-next", "tag"};
  const std::size_t choice = below(std::size(operators) + (binds ? 4 : 0));
  if (choice >= std::size(operators)) {
    const std::string name = below(2) == 0 ? "v" : "w";
    return {"bind", {{name}, random_in(random, depth - 1, binds, names + name)}};
  }
  Prefix formula{operators[choice]};
  if (formula.head == "tag") formula.operands.push_back({below(2) == 0 ? "a" : "b"});
  for (int i = choice < 5 ? 2 : 1; i > 0; --i) {
    formula.operands.push_back(random_in(random, depth - 1, binds, names));
  }
  const bool is_deadline = choice == 7 || choice == 8;
  if (is_deadline || (choice >= 3 && choice < 7 && below(3) == 0)) {
    formula.operands.push_back({std::to_string(below(6))});
  }
  return formula;
}

}  // namespace

std::uint64_t Prefix::count() const {
  const std::string& last = operands.back().head;
  return last[0] >= '0' && last[0] <= '9' ? std::stoull(last) : 0;
}

std::string Prefix::text() const {
  std::string text = head;
  for (const Prefix& operand : operands) text += " " + operand.text();
  return operands.empty() ? text : "(" + text + ")";
}

Prefix read_prefix(std::string_view text) { return take_prefix(text); }

Prefix random_prefix(std::mt19937_64& random, int depth, bool binds) {
  return random_in(random, depth, binds, "");
}

Formula build(const Prefix& formula) { return build_in(formula, {}); }

std::string infix(const Prefix& formula) {
  const std::string& op = formula.head;
  if (op == "true" || op == "false") return op;
  if (op == "same") return "unchanged(this)";
  if (op == "inc") return "next.this == this + 1";
  if (formula.operands.empty()) return "this " + op + (op[0] == '%' ? " == 0" : "");
  const auto part = [&](std::size_t i) { return "(" + infix(formula.operands[i]) + ")"; };
  const std::string count = std::to_string(formula.count());
  if (op == "next") return "X " + part(0);
  if (op == "tag") return "tag(" + formula.operands[0].head + ", " + part(1) + ")";
  if (op == "bind") return "bind " + formula.operands[0].head + " = this in " + part(1);
  if (op == "and" || op == "or" || op == "implies") return part(0) + op + part(1);
  if (op == "until" || op == "release") return part(0) + op + "[steps=" + count + "]" + part(1);
  if (op == "eventually" || op == "always") return op + "[steps=" + count + "]" + part(0);
  if (op == "within" || op == "throughout") return op + "[" + count + "]" + part(0);
  return (op == "not" ? op : op.substr(0, op.find('-')) + "_next") + part(0);
}

}  // namespace plumbline::testing
