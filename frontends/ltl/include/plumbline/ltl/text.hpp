#pragma once

// Formulas written as text, over states that are JSON or EDN values. docs/ltl.md has the syntax.

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <plumbline/checker.hpp>
#include <plumbline/ltl/monitor.hpp>
#include <plumbline/ltl/report.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/value.hpp>

namespace plumbline::ltl {

inline constexpr std::size_t max_formula_bytes = std::size_t{1} << 20;

/// The Refusal `ltl.syntax`. what() gives the column.
class SyntaxError : public Refusal {
 public:
  SyntaxError(const std::string& detail, std::string before, std::string after)
      : Refusal("ltl.syntax", detail), before_(std::move(before)), after_(std::move(after)) {}

  /// The line at fault and, under it, a caret at the column. Safe for a terminal.
  [[nodiscard]] std::string picture() const;

 private:
  std::string before_;
  std::string after_;
};

/// Throws SyntaxError, or Refusal (`ltl.limit`). A monitor of the formula throws
/// Refusal (`ltl.state`) for a missing field or a value of the wrong type.
///
///     Monitor<Value> monitor(parse_formula("G (next.n >= n)"));
///     if (monitor.step(state) == Validity::definitely_false) blame(monitor.tags());
Formula<Value> parse_formula(std::string_view text);

/// Each of the dotted paths, such as `cart.items`, is equal in this state and the next; or not.
Formula<Value> unchanged_paths(const std::vector<std::string>& paths);
Formula<Value> changed_paths(const std::vector<std::string>& paths);

/// Evaluates a formula over JSON Lines or a JSON array, in a file, a pipe, or standard input for
/// `-`. It stops reading at a definite verdict. A large file is parsed on the caller's TBB arena.
/// Throws Refusal, with the line, for a state that cannot be read or lacks a field that is needed.
Report check_trace(std::string_view formula, const std::string& path);

/// A checker that also wants, of each subject, an order along whose states the formula is never
/// definitely false. Result::formula tells that failure from plain non-linearizability. Throws
/// Refusal (`ltl.never-false`) for a formula that no finite trace can refute. If `operations` is
/// given, the formula binds only the subjects that have a call of one of them.
std::unique_ptr<Checker> keeping(std::shared_ptr<const Checker> checker, std::string_view formula,
                                 std::optional<std::set<std::string>> operations = {});

}  // namespace plumbline::ltl
