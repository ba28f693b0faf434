#pragma once

// A user's model as a Machine.

#include <memory>

#include <plumbline/detail/rules.hpp>

#include "live/past.hpp"

namespace plumbline::typed {

inline Action action_of(const History& numbered, CallId call, bool with_output) {
  // `absent` and the small integer n become `unknown_output` and n.
  const ValueId output = with_output ? numbered.output[call] : absent;
  return {numbered.input[call] - small_integers,
          output == absent ? unknown_output : output - small_integers};
}

/// Appends the states in which the subject of some calls starts. `carried` may be null.
inline void start_subject(StateSpace& space, const live::Starts* carried,
                          std::span<const Entry> entries, Successors& out) {
  std::span<const std::any> saved;
  if (carried != nullptr && !entries.empty()) saved = carried->states_of(entries.front().call);
  if (saved.empty()) space.start(out);
  for (const std::any& state : saved) space.resume(state, out);
}

/// The arguments must outlive the machine.
std::unique_ptr<Machine> make_machine(const Rules& rules, const History& numbered,
                                      const live::Starts* carried);

}  // namespace plumbline::typed
