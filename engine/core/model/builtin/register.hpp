#pragma once

// The model behind register and cas-register, which kv extends.

#include "model/builtin/builtin_model.hpp"

namespace plumbline::builtin {

/// What a call shows of a register and does to it. Each value may be `absent`.
struct Access {
  ValueId found = absent;
  ValueId put = absent;
  ValueId not_found = absent;  ///< the value that a failed compare-and-set expected
  Mark unknown = Mark::none;   ///< set if the call writes a value that nobody recorded
};

inline constexpr unsigned write_abilities = checks_previous | sees_key_missing | takes_unknown;
inline constexpr Operation read_operation{"read", Verb::read, ValueShape::ignored, ValueShape::any,
                                          sees_key_missing};
inline constexpr Operation write_operation{"write", Verb::write, ValueShape::any,
                                           ValueShape::success, write_abilities};
inline constexpr Operation cas_operation{"cas", Verb::cas, ValueShape::pair, ValueShape::success,
                                         sees_key_missing | sees_mismatch | takes_unknown};

/// One cell that holds any value.
class RegisterModel : public BuiltinModel {
 public:
  RegisterModel(const Definition& definition, const History& history, const Value& initial)
      : BuiltinModel(definition, history, initial), first_values_{adopt(initial)} {}

  [[nodiscard]] std::unique_ptr<Machine> machine() const override;
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override;
  void add_strategies(std::vector<std::unique_ptr<Strategy>>& schedule,
                      Watch& watch) const override;
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override;
  [[nodiscard]] std::optional<Value> state_seen_by(CallId call) const override;

  [[nodiscard]] ValueId first_value(std::span<const Entry> entries) const {
    return first_values_[start_of(entries)];
  }
  /// An append is given with no `put`, since what it leaves depends on what it finds.
  [[nodiscard]] Access access(CallValues request) const;

 protected:
  /// As monitor(), taking a read of `blank` for a read of nil.
  [[nodiscard]] std::optional<MonitorVerdict> monitor_reads_and_writes(
      std::span<const Entry> entries, ValueId blank, bool witness, Watch& watch) const;

 private:
  void add_start(const Value& state) override { first_values_.push_back(adopt(state)); }

  std::vector<ValueId> first_values_;  ///< by start_of()
};

}  // namespace plumbline::builtin
