#pragma once

// The built-in models whose state spans keys, written plainly on one Value and without cells. They
// serve both to simulate a correct store and as the definition that the real models are held to.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline::testing {

/// Whether PlainStore knows this built-in model.
bool is_store(std::string_view model);

class PlainStore {
 public:
  explicit PlainStore(std::string model) : model_(std::move(model)) {}

  /// What the store is to be checked with as --initial.
  [[nodiscard]] std::optional<Value> initial() const;
  [[nodiscard]] Value first_state() const;

  /// Makes up the operation and input of a call. `below(n)` rolls a die, and `draw` gives a value.
  void invent(const Value& state, Call& call, const std::function<std::size_t(std::size_t)>& below,
              const std::function<std::int64_t()>& draw) const;
  /// Changes the state as a correct store would, and gives its answer; nothing if it refuses.
  std::optional<Value> serve(Value& state, const Call& call) const;
  /// The state after a call, or nothing if the call, with its output if `answered`, is illegal.
  [[nodiscard]] std::optional<Value> step(Value state, const Call& call, bool answered) const;

 private:
  std::string model_;
};

}  // namespace plumbline::testing
