#pragma once

// A check with some techniques of the search switched off.

#include <memory>

#include <plumbline/checker.hpp>

#include "search/tuning.hpp"

namespace plumbline::testing {

inline Result check_with(const Techniques& techniques, const std::unique_ptr<BoundModel>& model,
                         const Options& options = {}) {
  use_techniques(*model, techniques);
  Watch watch(options);
  return check(*model, options, watch);
}

}  // namespace plumbline::testing
