#pragma once

// The handles of the C API, and the translation of arguments and exceptions.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <plumbline/checker.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/plumbline.h>
#include <plumbline/recorder.hpp>
#include <plumbline/refusal.hpp>

struct plumbline_model {
  std::shared_ptr<const plumbline::Checker> checker;
  std::string name;
  std::optional<plumbline::ess::Specification> specification{};
  std::function<void(const plumbline::History&, plumbline::CallId)> on_drop{};
};

struct plumbline_recorder {
  std::shared_ptr<plumbline::Recorder> recorder;
};

struct plumbline_history {
  std::shared_ptr<const plumbline::History> calls;
};

namespace plumbline::c {

/// Carries the error of a caller's own model. It is no Refusal, because the search for an
/// explanation goes on past those.
class ModelError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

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
  } catch (const ModelError& failure) {
    report(error, "model.error", failure.what());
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

template <class T>
T or_defaults(const T* options) {
  return options != nullptr ? *options : T{};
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

/// Throws Refusal if the list or one of its paths is NULL.
std::vector<std::string> paths_of(const char* const* paths, std::size_t count);
/// Says how to read a file for a model. `options` may be NULL.
ReadOptions reading_of(const plumbline_model& model, const plumbline_read_options* options);

}  // namespace plumbline::c
