#pragma once

// All that a harness needs: write a model (<plumbline/model.hpp>) or name a built-in one, build or
// record a history, and call check().

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <plumbline/builtin.hpp>
#include <plumbline/checker.hpp>
#include <plumbline/detail/adapter.hpp>
#include <plumbline/detail/parsed_model.hpp>
#include <plumbline/detail/typed_history.hpp>
#include <plumbline/files.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/model.hpp>
#include <plumbline/page.hpp>
#include <plumbline/recorder.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

namespace plumbline {

/// Joins a user's model to a history. Both must outlive the result, and stay unchanged.
template <class M, class Input, class Output>
std::unique_ptr<BoundModel> bind_model(const M& model, const TypedHistory<Input, Output>& history) {
  return typed::bind_rules(typed::rules_of(model, history), history.numbered(), history.numbered());
}

/// Checks a history against a user's model. An exception from the model reaches the caller, and a
/// fact that step() is seen to contradict throws Refusal (`model.fact`).
template <class M, class Input, class Output>
Result check(const M& model, const TypedHistory<Input, Output>& history,
             const Options& options = {}) {
  Watch watch(options);
  MemoryCharge held(watch.memory());
  held.set(history.numbered().bytes() + history.inputs().bytes() + history.outputs().bytes());
  return check(*bind_model(model, history), options, watch);
}

/// Makes a Checker of a user's model that has parse_input() and parse_output(). As with a built-in
/// model, a history in which no call succeeded is Unknown unless `allow_vacuous` is set.
template <typed::UserModel M>
std::unique_ptr<Checker> model_checker(M model, bool allow_vacuous = false) {
  return typed::parsed_checker(typed::parsed_model(std::move(model)), std::nullopt, allow_vacuous);
}

/// Checks a history that was read from a file against such a model, which is copied.
template <typed::UserModel M>
Result check(const M& model, const History& history, const Options& options = {}) {
  return check(*model_checker(model), history, options);
}

/// Runs the verbs `check`, `web`, `import-history` and `merge` of the plumbline command for such a
/// model, and ends the process with their exit status. Link to plumbline::command to use it.
template <typed::UserModel M>
[[noreturn]] void run_command(M model, int argc, char** argv) {
  typed::run_command(typed::parsed_model(std::move(model)), argc, argv);
}

/// Checks a history against a built-in model, such as `cas-register`, from its usual initial state.
/// For another, use builtin_checker().
inline Result check(std::string_view model, const History& history, const Options& options = {}) {
  return check(*builtin_checker(model), history, options);
}

/// Returns the status with which `plumbline check` exits: 0 for a pass, 1 for a violation and 3 for
/// unknown.
inline int exit_status(const Result& result) {
  return result ? 0 : result.verdict == Verdict::violation ? 1 : 3;
}

/// Returns the page of a result that check() gave for this model and history.
template <class M, class Input, class Output>
std::string lanes_page(const M& model, const TypedHistory<Input, Output>& history,
                       const Result& result, const PageOptions& options = {}) {
  return lanes_page(*bind_model(model, history), result, options);
}

/// Does the same for a built-in model in its usual initial state.
inline std::string lanes_page(std::string_view model, const History& history, const Result& result,
                              const PageOptions& options = {}) {
  return lanes_page(*bind_builtin(model, history), result, options);
}

/// Returns the same calls under the same ids, as the model's spell() and key() give them: for
/// save_history(), or for a built-in model.
template <class M, class Input, class Output>
History to_history(const M& model, const TypedHistory<Input, Output>& history) {
  return typed::spell_out(*typed::rules_of(model, history), history.numbered());
}

}  // namespace plumbline
