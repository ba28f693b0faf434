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

/// Gathers the operations of an ess-history document into a History.
class EssCalls {
 public:
  EssCalls(const ReadOptions& options, Watch& watch);

  /// Takes the operations.
  EssSink sink();

  /// Throws Refusal if an operation is misshapen, or has a key that `format` lacks.
  void require_shapes(int format) const;
  /// Throws Refusal for the first operation that breaks a rule. `header` has no columns.
  History finish(EssDocument header);

 private:
  using Rule = EssFaults::Rule;
  struct Retry {
    CallId position;
    Uuid original;
    std::size_t detail;  ///< its place among the details, if it is kept
    bool kept;
  };

  void add(EssBatch& batch, const PieceStart& start);
  void add_kept(const EssBatch& batch, CallId first_call);
  void add_extras(const EssExtras& extras, CallId call);
  [[nodiscard]] bool keeps(const EssBatch& batch, const EssOperation& operation,
                           const EssExtras& extras) const;
  void check_clients(std::uint64_t clients);
  void check_ids();
  [[nodiscard]] const History& ledger() const { return options_.keep ? ledger_ : growing_.history; }
  [[nodiscard]] std::size_t ledger_bytes() const;

  const ReadOptions& options_;
  GrowingHistory growing_;
  /// When calls are left out: the id, client and command of every one, and the positions kept.
  History ledger_;
  Column<CallId> kept_positions_;

  EssFaults faults_;
  std::vector<Retry> retries_;
  std::optional<std::string> misshapen_;
};

}  // namespace plumbline
