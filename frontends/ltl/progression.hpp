#pragma once

// Formula progression: rewriting a formula into what the rest of the trace must satisfy.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "residuals.hpp"

namespace plumbline::ltl {

/// A yes-or-no question about the state that is being read.
struct Question {
  enum class Kind : std::uint8_t {
    atom,        ///< does the atom `subject`, which has no variables, hold?
    bound_atom,  ///< does it hold with its variables in `registers`?
    elapsed,     ///< have `subject` states gone by since the clock in the first register began?
    recaptured,  ///< does the variable `subject` now take the value in the first register?
  };
  Kind kind = Kind::atom;
  std::uint64_t subject = 0;
  std::array<RegisterId, max_variables_in_atom> registers{};
};
using Oracle = std::function<bool(const Question&)>;

/// What the registers of a residual are used for.
struct RegisterUses {
  struct Use {
    RegisterId id;
    std::uint64_t subject;
    auto operator<=>(const Use&) const = default;
  };
  std::vector<Use> clocks;    ///< with each count that runs on them
  std::vector<Use> captures;  ///< with their variables

  [[nodiscard]] IdList ascending() const;
};
RegisterUses register_uses(const Residuals& residuals, ResidualId id);

/// The semantics: what remains of a residual after one more state. The questions and the result
/// depend on nothing but the residual and the answers so far. An atom without variables is asked
/// about at most once, and no atom is asked about behind a guard that has already decided.
class Progression {
 public:
  explicit Progression(Residuals& residuals);

  ResidualId step(ResidualId id, const RegisterUses& uses, const Oracle& oracle);

 private:
  ResidualId step_residual(ResidualId id);
  ResidualId step_rule(SubformulaId id, RegisterId clock = unstarted);
  ResidualId step_counted(SubformulaId id, RegisterId clock);
  ResidualId postpone(SubformulaId id, RegisterId clock);
  ResidualId next(Operator strength, SubformulaId id, RegisterId clock);
  ResidualId both(Residual::Kind kind, ResidualId first, ResidualId second);
  bool holds(std::uint32_t atom);
  RegisterId capture(VariableId variable);

  struct Answer {
    std::uint64_t step = 0;
    bool holds = false;
  };

  Residuals& residuals_;
  const Program& program_;
  const RegisterUses* uses_ = nullptr;
  const Oracle* oracle_ = nullptr;
  std::vector<RegisterId> register_of_;  ///< by variable
  std::vector<Answer> answers_;          ///< by atom
  std::uint64_t steps_ = 0;
};

}  // namespace plumbline::ltl
