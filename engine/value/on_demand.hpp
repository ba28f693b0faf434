#pragma once

// Strict reading of scalars with simdjson's On-Demand interface, which validates only what it is
// asked for and would pass numbers through a double.

#include <stdexcept>
#include <string>
#include <string_view>

#include <simdjson.h>

#include <plumbline/value.hpp>

#include "value/spelling.hpp"

namespace plumbline {

namespace ondemand = simdjson::ondemand;

/// JSON that simdjson would let through and we do not.
class BadJson : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The spelling of a scalar.
inline std::string_view json_token(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && is_json_space(token.back())) token.remove_suffix(1);
  return token;
}

/// The type of a token that is not a string or a collection: null, boolean or number.
Value::Type json_literal_type(std::string_view token);

/// Throws BadJson unless a collection at `depth`, counted from 0, may be opened.
void require_json_depth(int depth);

/// Throws BadJson if anything follows the value that has been read from `document`.
void require_json_end(ondemand::document& document);

[[noreturn]] void refuse_repeated_key(std::string_view name);

/// Reads a whole value. Throws BadJson or simdjson_error.
Value json_value(ondemand::value value, int depth);

/// What is wrong, for a message.
std::string json_fault(simdjson::error_code error);

}  // namespace plumbline
