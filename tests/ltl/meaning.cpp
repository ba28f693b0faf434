// The semantics with no residuals and no normal form. A negation is applied to the value; it is
// passed down only to tell which comparisons are strong and how a missing state is presumed.

#include <map>

#include "notation.hpp"

namespace plumbline::testing {
namespace {

using ltl::Validity;

Meaning certain(bool truth) {
  return {truth ? Validity::definitely_true : Validity::definitely_false};
}
Meaning operator!(Meaning a) { return {!a.validity, a.demands}; }
Meaning operator&(Meaning a, Meaning b) {
  const Validity both = a.validity & b.validity;
  return {both, !is_definite(both) && (a.demands || b.demands)};
}
Meaning operator|(Meaning a, Meaning b) { return !((!a) & (!b)); }

struct Reader {
  const std::vector<std::int64_t>* trace;
  bool negated = false;
  bool strong = false;
  std::map<std::string, std::int64_t> names;

  [[nodiscard]] bool is_last(std::size_t at) const { return at + 1 == trace->size(); }

  /// A value for a missing state that is `truth` once every negation above has been applied.
  [[nodiscard]] Meaning presumed(bool truth, bool demands) const {
    return {truth != negated ? Validity::probably_true : Validity::probably_false, demands};
  }

  [[nodiscard]] Meaning atom(const std::string& word, std::size_t at) const {
    const std::int64_t n = (*trace)[at];
    if (word == "true" || word == "false") return certain(word == "true");
    if (word == "same" || word == "inc") {
      if (is_last(at)) return presumed(!strong, false);
      return certain((*trace)[at + 1] == n + (word == "inc" ? 1 : 0));
    }
    const auto bound = names.find(word.substr(1));
    const std::int64_t k = bound != names.end() ? bound->second : std::stoll(word.substr(1));
    return certain(word[0] == '=' ? n == k : (word[0] == '>' ? n > k : n % k == 0));
  }

  [[nodiscard]] Meaning temporal(const Prefix& formula, std::size_t at, std::uint64_t count) const {
    const std::string& op = formula.head;
    const bool awaits = op == "until" || op == "eventually" || op == "within";
    const bool is_binary = op == "until" || op == "release";
    Reader inner = *this;
    inner.strong = awaits != negated;
    const Meaning now = inner.read(formula.operands[is_binary ? 1 : 0], at);
    if (count == 0 && (op == "within" || op == "throughout")) return now;
    const Meaning meanwhile = is_binary ? inner.read(formula.operands[0], at) : certain(awaits);
    const Meaning later = !is_last(at) ? temporal(formula, at + 1, count > 0 ? count - 1 : 0)
                          : count > 0  ? presumed(true, true)
                          : awaits     ? Meaning{Validity::probably_false}
                                       : Meaning{Validity::probably_true};
    return awaits ? now | (meanwhile & later) : now & (meanwhile | later);
  }

  [[nodiscard]] Meaning opposite(const Prefix& formula, std::size_t at) const {
    Reader inner = *this;
    inner.negated = !negated;
    return !inner.read(formula, at);
  }

  [[nodiscard]] Meaning read(const Prefix& formula, std::size_t at) const {
    const std::string& op = formula.head;
    const std::vector<Prefix>& parts = formula.operands;
    if (parts.empty()) return atom(op, at);
    if (op == "not") return opposite(parts[0], at);
    if (op == "and") return read(parts[0], at) & read(parts[1], at);
    if (op == "or") return read(parts[0], at) | read(parts[1], at);
    if (op == "implies") return opposite(parts[0], at) | read(parts[1], at);
    if (op == "tag") return read(parts[1], at);
    if (op == "bind") {
      Reader inner = *this;
      inner.names[parts[0].head] = (*trace)[at];
      return inner.read(parts[1], at);
    }
    if (!op.ends_with("next")) return temporal(formula, at, formula.count());
    if (!is_last(at)) return read(parts[0], at + 1);
    if (op == "required-next") return presumed(true, true);
    return {op == "strong-next" ? Validity::probably_false : Validity::probably_true};
  }
};

}  // namespace

Meaning meaning(const Prefix& formula, const std::vector<std::int64_t>& trace) {
  return Reader{&trace}.read(formula, 0);
}

}  // namespace plumbline::testing
