#pragma once

// Holds the facts that a user's model declares to its step().

#include <span>

#include <plumbline/detail/rules.hpp>

#include "live/past.hpp"

namespace plumbline::typed {

/// Throws Refusal (`model.fact`) if `next`, which step() gave in `state`, contradicts the facts.
void verify_step(const Rules& rules, StateSpace& space, StateId state, Action action,
                 const Kind& facts, std::span<const Successor> next);

/// As BoundModel::audit_facts(). Its work is linear in the entries. Throws Interrupted.
void audit(const Rules& rules, const History& numbered, const live::Starts* carried,
           std::span<const Entry> entries, std::span<const CallId> order,
           std::span<const CallId> near, Watch& watch);

}  // namespace plumbline::typed
