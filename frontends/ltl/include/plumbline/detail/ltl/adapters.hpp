#pragma once

// Lets run_model() take a user's commands and models in whichever form they come.

#include <optional>
#include <type_traits>

#include <plumbline/value.hpp>

namespace plumbline::ltl::detail {

/// Calls `work`, and waits for the future if it returns one.
template <class Work>
auto awaited(Work work) {
  if constexpr (requires { work().wait(); }) {
    return work().get();
  } else {
    return work();
  }
}

template <class Command>
const auto& pointee(const Command& command) {
  if constexpr (requires { *command; }) {
    return *command;
  } else {
    return command;
  }
}

template <class Model>
std::optional<Value> shown(const Model* model) {
  if (model == nullptr) return std::nullopt;
  if constexpr (requires { to_value(*model); }) {
    return to_value(*model);
  } else if constexpr (std::is_convertible_v<Model, Value>) {
    return Value(*model);
  } else {
    return std::nullopt;
  }
}

}  // namespace plumbline::ltl::detail
