#pragma once

// Evaluates a formula over a trace, whole or one state at a time.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <plumbline/ltl/formula.hpp>
#include <plumbline/ltl/validity.hpp>

namespace plumbline::ltl {

/// The values that `bind` captured from one state.
struct Binding {
  std::uint64_t step = 0;  ///< the first state is step 0
  std::uint64_t line = 0;  ///< in a trace file; otherwise 0
  Value values =
      Value::object();  ///< by name; a C++ formula's are named `value`, `value2` and so on
};

/// What the states so far say of a formula.
struct Evaluation {
  /// The empty trace is definitely false, whatever the formula; it has no `states`.
  Validity validity = Validity::definitely_false;
  /// The formula demands another state: a true validity then means too short to judge.
  bool requires_next = false;
  /// For a false validity, the tags of the rules that failed, the outermost first.
  std::vector<std::string> tags;
  /// The states read, up to and including the one that gave a definite verdict.
  std::uint64_t states = 0;
  /// The tags with their nesting, as in `cart > total, cart > stock`.
  std::string trail;
  /// For a false validity, the first ten states whose captured values belong to an obligation that
  /// is not met, and how many more such states there are.
  std::vector<Binding> bindings;
  std::uint64_t more_bindings = 0;
};

/// A Monitor with its state type erased. One thread uses it at a time.
class TermMonitor {
 public:
  explicit TermMonitor(const Term& term);
  TermMonitor(TermMonitor&& other) noexcept;
  TermMonitor& operator=(TermMonitor&& other) noexcept;
  ~TermMonitor();

  /// Reads `count` states that lie `stride` bytes apart, stopping at a definite verdict. `previous`
  /// is the last state of the call before, and is needed only if compares().
  Validity read(const void* states, std::size_t stride, std::size_t count, const void* previous);
  [[nodiscard]] bool compares() const;

  [[nodiscard]] Validity validity() const;
  [[nodiscard]] bool requires_next() const;
  [[nodiscard]] std::vector<std::string> tags() const;
  [[nodiscard]] std::uint64_t states() const;
  [[nodiscard]] Evaluation evaluation() const;
  /// What the rest of the trace must satisfy, in words, cut short if it is long.
  [[nodiscard]] std::string residual() const;
  /// The obligations of binds that are still open.
  [[nodiscard]] std::size_t open_bindings() const;
  /// The memory held for residuals and their transitions.
  [[nodiscard]] std::size_t bytes() const;

  /// Starts a new trace, keeping the transitions that are cached.
  void reset();

 private:
  struct Run;
  std::unique_ptr<Run> run_;
};

/// Evaluates a formula as the states come. A definite verdict latches. An exception from an atom
/// reaches the caller, as does Refusal (`ltl.limit`); after either, only reset() is of use.
template <class State>
class Monitor : private TermMonitor {
 public:
  explicit Monitor(const Formula<State>& formula)
      : TermMonitor(formula.term()), compares_(compares()) {}

  Validity step(const State& state) { return step_all({std::addressof(state), 1}); }

  Validity step_all(std::span<const State> trace) {
    const Validity result = read(trace.data(), sizeof(State), trace.size(),
                                 previous_ ? std::addressof(*previous_) : nullptr);
    if (compares_ && !trace.empty()) previous_.emplace(trace.back());
    return result;
  }

  using TermMonitor::bytes;
  using TermMonitor::evaluation;
  using TermMonitor::open_bindings;
  using TermMonitor::requires_next;
  using TermMonitor::reset;
  using TermMonitor::residual;
  using TermMonitor::states;
  using TermMonitor::tags;
  using TermMonitor::validity;

 private:
  bool compares_;
  std::optional<State> previous_;
};

/// The last result of a monitor that reads the whole trace.
template <class F>
Evaluation evaluate(F formula, std::span<const StateOf<F>> trace) {
  TermMonitor monitor(detail::term_of(std::move(formula)));
  monitor.read(trace.data(), sizeof(StateOf<F>), trace.size(), nullptr);
  return monitor.evaluation();
}

}  // namespace plumbline::ltl
