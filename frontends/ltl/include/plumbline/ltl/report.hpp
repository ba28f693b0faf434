#pragma once

// Says where and why a formula was false.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <plumbline/ltl/monitor.hpp>
#include <plumbline/value.hpp>

namespace plumbline::ltl {

/// One difference between two states. A side is missing if the path is.
struct Change {
  std::string path;  ///< as a formula would spell it
  std::optional<Value> before;
  std::optional<Value> after;
};
std::vector<Change> diff(const Value& before, const Value& after);

/// Where a formula was found false.
struct Failure {
  std::uint64_t step = 0;  ///< the first state is step 0
  std::uint64_t line = 0;  ///< in a trace file; otherwise 0
  std::string command;     ///< what led to the state, in a model run
  std::optional<Value> previous;
  std::optional<Value> state;
};

/// The outcome of a trace file or a model run.
struct Report {
  Evaluation evaluation;
  std::optional<Failure> failure;
};

/// The validity, the tags as a trail, the step, both states and their diff. Safe for a terminal.
std::string to_text(const Report& report);
Value to_value(const Report& report);

}  // namespace plumbline::ltl
