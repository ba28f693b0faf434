#pragma once

#include <string_view>

#include "lower/lower_values.hpp"

namespace plumbline::ess {

/// The condition of an outcome whose IR `subject`, which may be null, is given.
Value lower_condition(Lowering& lowering, const YamlNode& outcome, const Value& subject,
                      const Sources& sources);

/// How ESS's test generator reaches an outcome with this condition.
std::string_view test_strategy(const Value& condition);

}  // namespace plumbline::ess
