#pragma once

// Proves that calls are a violation whatever the dropped calls did.

#include <cstdint>
#include <memory>

#include "live/suspicion.hpp"

namespace plumbline::live {

/// A result, with all that its call ids and its page refer to. The members end in reverse order.
struct Finding {
  std::unique_ptr<View> view;
  Partitions subjects;
  std::unique_ptr<Starts> starts;
  std::shared_ptr<const BoundModel> model;
  Result result;
};

enum class Effort : std::uint8_t { quick, thorough };

/// Returns an explained violation, or null. Some calls of the subject must have been dropped, and
/// no view may be alive.
std::unique_ptr<Finding> prove(Window& window, const Past& past, const Suspicion& suspicion,
                               Effort effort, const Options& options, Watch& watch);

}  // namespace plumbline::live
