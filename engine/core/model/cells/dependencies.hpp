#pragma once

// What a few transactions read and wrote, who wrote what they read, and the cycles in that.

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/cells/transactions.hpp"

namespace plumbline::builtin {

class Dependencies {
 public:
  struct Writer {
    CallId call;
    bool last;  ///< the call writes nothing to this key afterwards
  };
  struct Transaction {
    CallId call;
    TxnSteps steps;
  };

  /// Looks through the whole history for the keys that the entries touch.
  Dependencies(const Transactions& model, std::span<const Entry> entries);

  [[nodiscard]] std::span<const Transaction> transactions() const { return transactions_; }
  /// Those that failed are included.
  [[nodiscard]] std::span<const Writer> writers(Pooled key, ValueId value) const;
  /// The one call that did not fail and can have made the value; otherwise null.
  [[nodiscard]] const Writer* sole_writer(Pooled key, ValueId value) const;
  /// What a transaction found under a key, if it read that before writing to it.
  [[nodiscard]] static std::optional<ValueId> found(const Transaction& reader, Pooled key);

  /// The cycle with its name, if the transactions have one.
  [[nodiscard]] std::optional<Reason> cycle(CallId failing) const;

  [[nodiscard]] std::string key_words(Pooled key) const;
  /// A value, or the end of a list.
  [[nodiscard]] std::string value_words(ValueId value) const;

 private:
  class Graph;

  const Transactions& model_;
  std::vector<Transaction> transactions_;
  std::map<std::pair<Pooled, ValueId>, std::vector<Writer>> writers_;
  std::map<Pooled, std::pair<CallId, ValueId>> longest_reads_;
};

}  // namespace plumbline::builtin
