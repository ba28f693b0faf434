#pragma once

// The switches of the search.

#include <cstdint>
#include <memory>

#include <plumbline/detail/bound_model.hpp>

namespace plumbline {

/// The techniques of the search. None changes a verdict; tests and benchmarks switch them off
/// singly.
struct Techniques {
  bool deadline_order = true;
  bool eager_reads = true;
  bool twins = true;
  bool no_idle_steps = true;
  bool dominance = true;
  bool lazy_overwrites = true;
  bool lookahead = true;
  bool merging = true;
  bool tabulation = true;
  bool bounds = true;
  bool windows = true;
  bool monitors = true;
  /// The steps that the first strategy may spend without getting further, before the others join.
  std::uint32_t head_start = 1024;
  /// A search forgets what lies more than this many returns from where it is.
  std::uint32_t remembered_returns = 1 << 14;
};

inline void use_techniques(BoundModel& model, const Techniques& techniques) {
  model.techniques = std::make_shared<const Techniques>(techniques);
}

inline const Techniques& techniques_of(const BoundModel& model) {
  static constexpr Techniques all;
  return model.techniques ? *model.techniques : all;
}

}  // namespace plumbline
