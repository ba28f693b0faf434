#pragma once

// Turns the parsed operations of an ess-history document into a History.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <plumbline/formats.hpp>

#include "ess_operations.hpp"
#include "growing_history.hpp"

namespace plumbline {

/// Gathers the operations of an ess-history document into a History. A fault is only noted, since
/// one that ESS reports first may lie later in the file.
class EssCalls {
 public:
  EssCalls(const ReadOptions& options, Watch& watch);

  void add(const EssBatch& batch, const PieceStart& start);

  /// Throws Refusal if an operation is misshapen, or has a key that `format` lacks.
  void require_shapes(int format) const;
  /// Throws Refusal for the first operation that breaks a rule. `header` has no columns.
  History finish(EssDocument header);

 private:
  /// The order in which ESS tests one operation.
  enum class Rule : std::uint8_t { duplicate, spelling, client, completion, retry };
  struct Fault {
    CallId position = no_call;
    Rule rule = Rule::retry;
    std::string code;
    std::string text;
  };
  struct Retry {
    CallId position;
    Uuid original;
    std::size_t detail;  ///< its place among the details, if it is kept
    bool kept;
  };
  /// The first use of a key that not every format has.
  struct NewerKey {
    CallId position = no_call;
    std::string_view name;
  };

  void note(Rule rule, CallId position, std::string_view code, std::string_view text);
  void check(const EssOperation& operation, const EssExtras& extras);
  void check_extras(const EssOperation& operation, const EssExtras& extras);
  [[nodiscard]] bool keeps(const EssBatch& batch, const EssOperation& operation,
                           const EssExtras& extras) const;
  void store(CallId call, const EssOperation& operation, const EssExtras& extras);
  void check_clients(std::uint64_t clients);
  void check_ids();
  [[nodiscard]] const History& ledger() const { return options_.keep ? ledger_ : growing_.history; }
  [[nodiscard]] std::size_t ledger_bytes() const;

  const ReadOptions& options_;
  GrowingHistory growing_;
  /// When calls are left out: the id, client and command of every one, and the positions kept.
  History ledger_;
  Column<CallId> kept_positions_;

  CallId position_ = 0;  ///< in the `operations` array
  std::uint64_t greatest_client_ = 0;
  Uuid last_id_{};
  bool ids_ascend_ = true;
  std::vector<Retry> retries_;
  std::optional<std::string> misshapen_;
  NewerKey format_2_key_;
  NewerKey format_3_key_;
  Fault fault_;
};

}  // namespace plumbline
