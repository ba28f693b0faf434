#pragma once

// The truth of a formula's atoms in the state that is being read.

#include <cstdint>
#include <memory>
#include <vector>

#include "automaton.hpp"

namespace plumbline::ltl {

/// A clock or a captured value.
struct Register {
  std::uint64_t start = 0;  ///< the position at which it was filled
  Capture capture;
};

/// A residual with its registers filled.
struct Obligation {
  StateId stage = no_state;
  boost::container::small_vector<Register, 2> registers;
};

/// Answers questions about the state that is being read. It works out each projection and each
/// captured value at most once a state.
class Valuation {
 public:
  explicit Valuation(const Program& program);

  void look_at(const void* state, const void* previous, std::uint64_t position) {
    input_.state = state;
    input_.previous = previous;
    position_ = position;
    ++looks_;
  }
  [[nodiscard]] std::uint64_t position() const { return position_; }

  bool answer(const Question& question, const Obligation& asking) {
    if (question.kind == Question::Kind::atom) [[likely]] {
      const Program::AtomUse& use = atoms_[question.subject];
      if (use.view == 0) [[likely]]
        return use.atom->holds(input_);
    } else if (question.kind == Question::Kind::elapsed) {
      return position_ - asking.registers[question.registers[0]].start >= question.subject;
    }
    return answer_with_values(question, asking);
  }

  /// The hash that a captured value must have for a keyed atom to hold.
  std::uint64_t key(const Program::AtomUse& use) { return use.atom->key(seen(use.view, false)); }

  /// Appends what is left of `from` by a step that reached a stage. A part without captured values
  /// comes first.
  void append_successors(const Automaton& automaton, StateId reached, const Obligation& from,
                         std::vector<Obligation>& out);

 private:
  struct Remembered {
    std::uint64_t look = 0;
    Capture result;
  };

  bool answer_with_values(const Question& question, const Obligation& asking);
  const void* seen(ProjectionId view, bool previous);
  const Capture& captured(RegisterId id, const Obligation& asking);

  const Program& program_;
  const Program::AtomUse* atoms_;
  AtomInput input_{};
  std::uint64_t position_ = 0;
  std::uint64_t looks_ = 0;
  std::vector<Remembered> projections_;  ///< two for each: of this state, and of the previous one
  std::vector<Remembered> captures_;
};

/// Whether two obligations of one automaton ask the same of the rest of a trace.
bool same_obligation(const Automaton& automaton, const Obligation& a, const Obligation& b);
/// A hash that is equal wherever same_obligation() holds.
std::uint64_t obligation_hash(const Obligation& obligation);

}  // namespace plumbline::ltl
