#pragma once

// The deterministic automaton of a formula, built lazily by formula progression.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "model/executor.hpp"
#include "progression.hpp"

namespace plumbline::ltl {

/// A formula's residuals as a Machine, built as far as a trace leads. A state of the machine, a
/// *stage*, is a residual with a valuation of the atoms that it has asked about so far, and a kind
/// is the next answer. So the Executor turns a step into one lookup for each atom that matters.
class Automaton {
 public:
  /// One of the independent obligations that a step leaves.
  struct Part {
    StateId stage;
    IdList registers;  ///< where each of its registers comes from
  };

  struct Stage {
    enum class Action : std::uint8_t {
      ask,
      proceed,  ///< without a question
      compute,  ///< without the cache: the residual is new, large, or has too many valuations
      split,    ///< the step is over, and leaves parts()
    };
    Question question;
    Action action = Action::compute;
    bool midway = false;  ///< the step is not over
    Validity validity = Validity::definitely_true;
    bool demands = false;
    std::uint32_t detail = 0;   ///< the place of its origin, or of its parts
    std::uint64_t answers = 1;  ///< a one, and then a bit for each answer so far
  };

  explicit Automaton(const Program& program);
  Automaton(const Automaton&) = delete;
  Automaton& operator=(const Automaton&) = delete;

  /// The stage before the first state.
  StateId start();
  StateId satisfied() { return stage_of(Residuals::satisfied); }
  /// Our stage for one at which `other` ended a step.
  StateId adopt(const Automaton& other, StateId stage);

  /// Reads one state. Gives the next residual's stage, which has the same registers, or a `split`
  /// that is valid until the next step.
  template <class Ask>
  StateId step(StateId stage, Ask&& ask) {
    do {
      const Stage& here = stages_[stage];
      if (here.action == Stage::Action::ask) [[likely]] {
        stage = executor_.next(stage, ask(here.question) ? 1 : 0);
      } else if (here.action == Stage::Action::proceed) {
        stage = executor_.next(stage, 0);
      } else {
        return compute(stage, std::ref(ask));
      }
    } while (stages_[stage].midway);
    return stage;
  }

  const Stage& operator[](StateId stage) const { return stages_[stage]; }
  [[nodiscard]] bool splits(StateId stage) const {
    return stages_[stage].action == Stage::Action::split;
  }
  [[nodiscard]] const std::vector<Part>& parts(StateId split) const {
    return splits_[stages_[split].detail];
  }
  [[nodiscard]] ResidualId residual(StateId stage) const { return origin(stage).residual; }
  [[nodiscard]] const RegisterUses& uses(StateId stage) const { return origin(stage).uses; }
  [[nodiscard]] const Residuals& residuals() const { return residuals_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_ + residuals_.bytes(); }

 private:
  class Transitions;

  /// A residual at which a step begins.
  struct Origin {
    ResidualId residual;
    RegisterUses uses;
    std::size_t registers = 0;
    std::uint32_t visits = 0;
    std::uint32_t stages = 0;
  };

  [[nodiscard]] const Origin& origin(StateId stage) const {
    return origins_[stages_[stage].detail];
  }
  StateId add(const Stage& stage);
  StateId stage_of(ResidualId residual);
  ResidualId replay(const Stage& stage, const Oracle& further);
  StateId compute(StateId stage, const Oracle& oracle);
  StateId successor(StateId from, bool answer);
  StateId conclude(ResidualId result, std::size_t registers);

  Residuals residuals_;
  Progression progression_;
  std::vector<Stage> stages_;
  std::deque<Origin> origins_;
  std::vector<std::vector<Part>> splits_;
  boost::unordered_flat_map<ResidualId, StateId> by_residual_;
  boost::unordered_flat_map<std::pair<std::uint32_t, std::uint64_t>, StateId> by_valuation_;
  Executor executor_;
  std::size_t bytes_ = 0;
};

}  // namespace plumbline::ltl
