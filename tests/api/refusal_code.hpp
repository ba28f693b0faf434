#pragma once

#include <functional>
#include <string>

#include <plumbline/refusal.hpp>

namespace plumbline::testing {

inline std::string refusal_code(const std::function<void()>& work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    return refusal.code();
  }
  return "no refusal";
}

}  // namespace plumbline::testing
