#pragma once

// A user's model as a Machine.

#include <memory>

#include <plumbline/detail/rules.hpp>

namespace plumbline::typed {

inline Action action_of(const History& numbered, CallId call, bool with_output) {
  // `absent` and the small integer n become `unknown_output` and n.
  const ValueId output = with_output ? numbered.output[call] : absent;
  return {numbered.input[call] - small_integers,
          output == absent ? unknown_output : output - small_integers};
}

/// Both arguments must outlive the machine.
std::unique_ptr<Machine> make_machine(const Rules& rules, const History& numbered);

}  // namespace plumbline::typed
