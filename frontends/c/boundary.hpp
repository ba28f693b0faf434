#pragma once

// The handles of the C API, and the translation of arguments and exceptions.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <type_traits>

#include <plumbline/checker.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/plumbline.h>
#include <plumbline/refusal.hpp>

struct plumbline_model {
  std::shared_ptr<const plumbline::Checker> checker;
  std::optional<plumbline::ess::Specification> specification{};
};

struct plumbline_history {
  std::shared_ptr<const plumbline::History> calls;
};

namespace plumbline::c {

inline void report(char** error, const char* code, const char* detail) noexcept {
  if (error != nullptr && asprintf(error, "%s: %s", code, detail) < 0) *error = nullptr;
}

/// Runs `work` and lets no exception out. Gives its pointer or nullptr; or, if it returns nothing,
/// 0 or -1.
template <class Work>
auto guarded(char** error, Work work) noexcept {
  constexpr bool gives_status = std::is_void_v<decltype(work())>;
  try {
    if constexpr (gives_status) {
      work();
      return 0;
    } else {
      return work();
    }
  } catch (const Refusal& refusal) {
    report(error, refusal.code().c_str(), refusal.what());
  } catch (const std::exception& failure) {
    report(error, "failure", failure.what());
  } catch (...) {
    report(error, "failure", "an exception of an unknown type");
  }
  if constexpr (gives_status) {
    return -1;
  } else {
    return decltype(work()){};
  }
}

template <class T>
T* required(T* argument, const char* name) {
  if (argument == nullptr) throw Refusal("argument.null", std::string(name) + " must not be NULL");
  return argument;
}

inline std::optional<Value> json_argument(const char* text, const char* name) {
  if (text == nullptr) return std::nullopt;
  try {
    return parse_json(text);
  } catch (const Refusal& refusal) {
    throw Refusal(
        refusal.code(),
        std::string(name) + " must be JSON, with a string in double quotes: " + refusal.what());
  }
}

}  // namespace plumbline::c
