#pragma once

#include "model/builtin/builtin_model.hpp"

namespace plumbline::builtin {

/// The value that a call on one cell found there and the value that it put there. Either may be
/// `absent`.
struct Access {
  ValueId found = absent;
  ValueId put = absent;
};

/// For a read, a write, a compare-and-set or a clear.
Access access_of(const ValuePool& pool, Request request);

/// One cell that holds any value.
class RegisterModel : public BuiltinModel {
 public:
  RegisterModel(const Definition& definition, const History& history, const Value& initial)
      : BuiltinModel(definition, history, initial), first_value_(adopt(initial)) {}

  [[nodiscard]] std::unique_ptr<Machine> machine() const override;
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override;
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override;
  [[nodiscard]] std::optional<Value> state_seen_by(CallId call) const override;

  [[nodiscard]] ValueId first_value() const { return first_value_; }

 private:
  ValueId first_value_;
};

}  // namespace plumbline::builtin
