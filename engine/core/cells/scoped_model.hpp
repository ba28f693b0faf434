#pragma once

// A model on cells within a scope, for the general search and the explanation.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <plumbline/detail/bound_model.hpp>

#include "cells/scope.hpp"

namespace plumbline::cells {

class ScopedModel final : public BoundModel {
 public:
  /// `whole` and its store must outlive it.
  ScopedModel(const BoundModel& whole, const Store& store, std::shared_ptr<const Scope> scope)
      : BoundModel(whole.history()), whole_(whole), store_(store), scope_(std::move(scope)) {
    techniques = whole.techniques;
  }

  [[nodiscard]] std::string name() const override { return whole_.name(); }
  [[nodiscard]] std::string initial() const override { return whole_.initial(); }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return make_machine(store_, *scope_);
  }
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override {
    return whole_.describe(call, with_output);
  }
  [[nodiscard]] std::optional<Call> spelled(CallId call) const override {
    return whole_.spelled(call);
  }
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    return whole_.produces(source, observer);
  }
  [[nodiscard]] std::optional<Reason> reason_for(std::span<const Entry> entries, CallId failing,
                                                 std::span<const CallId> order) const override {
    return whole_.reason_for(entries, failing, order);
  }

 private:
  const BoundModel& whole_;
  const Store& store_;
  std::shared_ptr<const Scope> scope_;
};

}  // namespace plumbline::cells
