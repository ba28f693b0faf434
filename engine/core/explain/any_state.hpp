#pragma once

// A model that starts from any state lets a few late calls prove a violation, whatever came before.

#include <memory>

#include <plumbline/detail/bound_model.hpp>

namespace plumbline::explaining {

/// The model's own from_any_state(), or else one that is derived from its facts. Calls that it
/// refutes fail from every state. `model` must outlive it.
std::shared_ptr<const BoundModel> from_any_state(const BoundModel& model);

}  // namespace plumbline::explaining
