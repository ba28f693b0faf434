#pragma once

// The built-in models: registers, key-value stores, locks, counters, sets and containers.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <plumbline/checker.hpp>
#include <plumbline/detail/bound_model.hpp>
#include <plumbline/history.hpp>
#include <plumbline/value.hpp>

namespace plumbline {

/// Returns the names of the built-in models, such as `cas-register`.
std::span<const std::string_view> builtin_names();

/// What the value on the ok completion of an update, such as a write or an add, means.
enum class AnswerKind : std::uint8_t {
  acknowledgement,  ///< It repeats the argument, or is nil, true or `ok`. Any other is refused.
  previous,         ///< It is the value that the update found.
  total,            ///< It is the counter's total after the add.
  argument,         ///< It is the update's argument, whatever the invocation says.
  ignore,           ///< It is set aside.
};

/// The choices that `--answers`, `--ignore-errors` and `--allow-vacuous` make on the command line.
struct BuiltinOptions {
  /// For each update of the model that can answer in this way.
  AnswerKind answers = AnswerKind::acknowledgement;
  /// For single operations, by name. These take precedence.
  std::map<std::string, AnswerKind> answers_of;
  /// Whether a call that failed with key-does-not-exist or precondition-failed shows nothing.
  bool ignore_errors = false;
  /// Whether a history in which no call succeeded passes. If not, it is Unknown (Limit::evidence).
  bool allow_vacuous = false;

  /// Sets the first two from text such as `previous` or `put=previous,delete=ignore`. Throws
  /// Refusal (`model.answers`) for any other text.
  void set_answers(std::string_view text);
};

/// Returns a built-in model whose every subject starts in `initial`, or in the model's usual state.
/// Throws Refusal for an unknown name (`model.unknown`), an ill-shaped state (`model.initial`) or a
/// kind of answer that the model cannot check (`model.answers`).
std::unique_ptr<Checker> builtin_checker(std::string_view name,
                                         const std::optional<Value>& initial = std::nullopt,
                                         const BuiltinOptions& options = {});

/// Joins a built-in model to a history, which must outlive it. Throws Refusal as builtin_checker()
/// does, and for a call whose operation (`model.operation`) or value (`model.value`) the model does
/// not know.
std::unique_ptr<BoundModel> bind_builtin(std::string_view name, const History& history,
                                         const std::optional<Value>& initial = std::nullopt,
                                         const BuiltinOptions& options = {});

/// Turns a pass into Unknown, with Limit::evidence, if no call of its history succeeded. Any model
/// explains such a history, so it shows nothing about the system.
void require_evidence(const History& history, Result& result);

/// Says whether bind_builtin() made the model. Its subjects are then the history's keys, although
/// it may partition them more finely.
bool is_builtin(const BoundModel& model);

}  // namespace plumbline
