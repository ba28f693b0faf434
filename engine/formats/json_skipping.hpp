#pragma once

// Passing over the parts of a JSON record that no reader uses.

#include <string_view>

#include "value/json_reader.hpp"

namespace plumbline {

/// Reads a value inside `depth` collections without decoding its strings. Loggers cut long messages
/// short, at times in the middle of an escape, and that must not spoil the fields that count.
inline void skip_unused(JsonReader& json, int depth) {
  const char opener = json.peek();
  if (opener == '"') {
    json.token();
  } else if (opener == '[') {
    require_nesting(depth, json.at());
    json.items([&] { skip_unused(json, depth + 1); });
  } else if (opener == '{') {
    require_nesting(depth, json.at());
    json.members([&](std::string_view /*name*/) { skip_unused(json, depth + 1); });
  } else {
    json.skip(depth);
  }
}

}  // namespace plumbline
