#pragma once

// Model-based testing: runs commands, and holds the states of the model to a formula.

#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <utility>

#include <plumbline/detail/ltl/adapters.hpp>
#include <plumbline/ltl/monitor.hpp>
#include <plumbline/ltl/report.hpp>
#include <plumbline/value.hpp>

namespace plumbline::ltl {

/// When a probably false formula fails a run. A definitely false one always does at once.
enum class OnProbablyFalse : std::uint8_t {
  immediately,  ///< after the first command that leaves it so
  at_end,       ///< only after the last; an unbounded eventually, until or leads_to needs this
};

template <class Model>
struct RunResult {
  Report report;                ///< its failure shows the models if they have a `to_value(model)`
  std::optional<Model> before;  ///< on a failure, the model before the last command, if one ran
  std::optional<Model> after;

  explicit operator bool() const { return !report.failure; }
  [[nodiscard]] std::string text() const { return to_text(report); }
};

/// Runs commands against a model and the real system, and holds the model's states to a formula.
///
/// `setup()` returns the model and the real system as a pair, or any aggregate of two. A command,
/// or what it points to, has `check(const Model&)`, `run(Model&, Real&)` and, if it likes,
/// `name()`. One whose check is false is skipped and adds no state. A future from `setup` or `run`
/// is waited for. `closing` runs last and is not for shrinking: it drains the system.
template <class Setup, class Commands, class F>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a function must decay.
RunResult<StateOf<F>> run_model(Setup setup, const Commands& commands, F formula,
                                OnProbablyFalse policy = OnProbablyFalse::immediately,
                                const Commands& closing = {}) {
  using Model = StateOf<F>;
  auto [model_part, real_part] = detail::awaited(std::move(setup));
  Model& model = model_part;
  auto& real = real_part;

  Monitor<Model> monitor(formula);
  std::optional<Model> before;
  std::string last_command;
  bool failed = monitor.step(model) == Validity::definitely_false;
  for (const Commands* list : {&commands, &closing}) {
    for (const auto& item : *list) {
      const auto& command = detail::pointee(item);
      if (failed) break;
      if (!command.check(std::as_const(model))) continue;
      before.emplace(model);
      detail::awaited([&] { return command.run(model, real); });
      if constexpr (requires { command.name(); }) last_command = command.name();
      const Validity validity = monitor.step(model);
      failed = policy == OnProbablyFalse::immediately ? !is_true(validity)
                                                      : validity == Validity::definitely_false;
    }
  }

  RunResult<Model> result{.report = {.evaluation = monitor.evaluation()}};
  if (failed || (before && !is_true(monitor.validity()))) {
    if (before) result.before.emplace(std::move(*before));
    result.after.emplace(model);
    result.report.failure = {.step = monitor.states() - 1,
                             .command = last_command,
                             .previous = detail::shown(result.before ? &*result.before : nullptr),
                             .state = detail::shown(&*result.after)};
  }
  return result;
}

/// run_model() on a thread of its own, so that the caller is free to complete the futures.
template <class Setup, class Commands, class F>
std::future<RunResult<StateOf<F>>> run_model_async(
    Setup setup, Commands commands, F formula,
    OnProbablyFalse policy = OnProbablyFalse::immediately, Commands closing = {}) {
  return std::async(std::launch::async, run_model<Setup, Commands, F>, std::move(setup),
                    std::move(commands), std::move(formula), policy, std::move(closing));
}

}  // namespace plumbline::ltl
