#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <plumbline/checker.hpp>
#include <plumbline/detail/bound_model.hpp>
#include <plumbline/history.hpp>
#include <plumbline/value.hpp>

namespace plumbline {

/// The names of the built-in models, such as `cas-register`.
std::span<const std::string_view> builtin_names();

/// A built-in model whose every subject starts in `initial`, or in the model's usual state. Throws
/// Refusal for an unknown name (`model.unknown`) or an ill-shaped state (`model.initial`).
std::unique_ptr<Checker> builtin_checker(std::string_view name,
                                         const std::optional<Value>& initial = std::nullopt);

/// Joins a built-in model to a history, which must outlive it. Throws Refusal as builtin_checker()
/// does, and for a call whose operation (`model.operation`) or value (`model.value`) the model does
/// not know.
std::unique_ptr<BoundModel> bind_builtin(std::string_view name, const History& history,
                                         const std::optional<Value>& initial = std::nullopt);

/// Whether bind_builtin() made the model. Its subjects are then the history's keys, although it may
/// partition them more finely.
bool is_builtin(const BoundModel& model);

}  // namespace plumbline
