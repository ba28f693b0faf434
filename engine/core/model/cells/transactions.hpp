#pragma once

// What multi-register and list-append share: Jepsen's transactions, each a list of steps that apply
// in order and at one moment.

#include <optional>
#include <span>
#include <string_view>

#include <boost/container/small_vector.hpp>

#include "model/cells/cell_builtin.hpp"

namespace plumbline::builtin {

struct TxnStep {
  bool writes;
  Pooled key;
  ValueId value;
  bool operator==(const TxnStep&) const = default;
};
using TxnSteps = boost::container::small_vector<TxnStep, 8>;

class Transactions : public CellBuiltin {
 public:
  /// With `lists`, a write is an append, and a read gives a list. Throws Refusal for an ill-shaped
  /// transaction.
  Transactions(const Definition& definition, const History& history, const Value& initial,
               bool lists);

  [[nodiscard]] bool has_lists() const { return lists_; }
  /// Without an answer, only the writes are known.
  [[nodiscard]] TxnSteps steps(CallValues asked) const;

  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override;
  [[nodiscard]] std::optional<Reason> reason_for(std::span<const Entry> entries, CallId failing,
                                                 std::span<const CallId> order) const override;

  /// What a key holds before any write.
  [[nodiscard]] virtual ValueId first_value(Pooled /*key*/) const { return null_id; }

 private:
  [[nodiscard]] std::optional<TxnStep> step_of(ValueId item) const;
  void check_transaction(CallId call) const;
  void check_keys() const;

  bool lists_;
  Names<4> functions_;
};

inline constexpr Operation transaction_operations[] = {
    {"txn", Verb::transact, ValueShape::sequence, ValueShape::sequence},
};

}  // namespace plumbline::builtin
