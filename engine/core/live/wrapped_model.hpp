#pragma once

// The base of the models that a live check derives from the real one.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <plumbline/detail/bound_model.hpp>

namespace plumbline::live {

/// Owns the real model, and uses its words.
class WrappedModel : public BoundModel {
 public:
  explicit WrappedModel(std::unique_ptr<BoundModel> real)
      : BoundModel(real->history()), real_(std::move(real)) {
    techniques = real_->techniques;
  }

  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] std::string initial() const override { return real_->initial(); }
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override {
    return real_->describe(call, with_output);
  }
  [[nodiscard]] std::optional<Call> spelled(CallId call) const override {
    return real_->spelled(call);
  }
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    return real_->produces(source, observer);
  }
  [[nodiscard]] std::optional<Reason> reason_for(std::span<const Entry> entries, CallId failing,
                                                 std::span<const CallId> order) const override {
    return real_->reason_for(entries, failing, order);
  }

 protected:
  [[nodiscard]] const BoundModel& real() const { return *real_; }

 private:
  std::unique_ptr<BoundModel> real_;
};

}  // namespace plumbline::live
