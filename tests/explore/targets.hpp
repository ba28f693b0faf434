#pragma once

#include <string>

#include <plumbline/explore.hpp>

namespace plumbline::testing {

/// Plain implementations, which share no code with the interpreter, of ESS's explore.yaml,
/// restart.yaml or explore-stored-rows.yaml. `fault` is a name from pins.json.
exploring::MakeTarget planted_targets(const std::string& file, const std::string& fault);

template <class T, class... Arguments>
exploring::MakeTarget targets_of(Arguments... given) {
  return [... arguments = std::move(given)] { return std::make_unique<T>(arguments...); };
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace plumbline::testing
