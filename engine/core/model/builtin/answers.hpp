#pragma once

// Applies the user's choices about completions to a built-in model and to its history.

#include <memory>

#include "model/builtin/definition.hpp"

namespace plumbline::builtin {

/// A copy of `definition` that knows what its updates answer. Throws Refusal (`model.answers`) for
/// a choice that the model cannot honour.
Definition with_answers(const Definition& definition, const BuiltinOptions& options);

/// The history as the model is to see it, or null if that is the history as it stands.
///
/// In the copy, a failed call whose error shows the state is ok, so that the search must place it.
/// An unknown argument is a Mark in the call's input, and arguments are where `--answers` says.
/// Throws Refusal (`model.value`) for an unknown argument that the model cannot allow for.
std::unique_ptr<History> interpreted(const History& history, const Definition& definition,
                                     const BuiltinOptions& options, Watch& watch);

/// The choices of `--answers` that could make sense of an answer, in words for a refusal.
std::string answer_advice(const Operation& operation, Value::Type answered, bool fits_as_argument);

}  // namespace plumbline::builtin
