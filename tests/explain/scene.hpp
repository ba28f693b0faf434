#pragma once

#include <memory>
#include <string>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/result.hpp>

namespace plumbline::testing {

/// A history that has been checked, with its model.
struct Scene {
  std::unique_ptr<History> history;
  std::unique_ptr<BoundModel> model;
  Result result;

  [[nodiscard]] const Explanation& explanation() const { return result.explanation.value(); }
};

Scene scene_of(const std::string& model, History history, const Options& options = {});
/// `events` is a Jepsen history in any spelling.
Scene scene_of(const std::string& model, const std::string& events, const Options& options = {});

/// Appends a call that begins after all others have returned.
CallId append_call(History& history, const std::string& operation, const Value& input,
                   const Value& output, Status status = Status::ok);

/// An invoice that is created, issued, and then paid by two clients at once, among 20 declared.
Scene double_payment();

}  // namespace plumbline::testing
