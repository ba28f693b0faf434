#pragma once

// The operations of an ess-history document, as its parser hands them on one piece at a time.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <plumbline/history.hpp>

#include "ess_faults.hpp"
#include "interning/pool_copier.hpp"
#include "io/piece_values.hpp"
#include "io/pieces.hpp"

namespace plumbline {

/// An operation whose keys have the right types. Nothing else about it has been checked.
struct EssOperation {
  Uuid id{};
  std::uint64_t client = 0;
  std::uint64_t invoked = 0;
  std::uint64_t returned = 0;
  ValueId client_id = absent;
  ValueId command = absent;
  ValueId subject = absent;
  ValueId outcome = absent;
  ValueId input = absent;
  bool upper_case_id = false;
  bool has_returned = false;
  bool indeterminate = false;
  bool has_extras = false;
};

/// The rarer keys of an operation.
struct EssExtras {
  std::size_t operation = 0;  ///< its position in the piece
  EssDetail detail;           ///< its values only
  std::optional<Uuid> retry_of;
  bool upper_case_retry = false;
};

/// What one piece of the `operations` array held.
struct EssBatch {
  PieceValues values;
  std::vector<EssOperation> operations;
  std::vector<EssExtras> extras;  ///< one for each operation that has any, in order
  /// What is wrong with the shape of the operation after the last of `operations`.
  std::optional<std::string> misshapen;

  // Only EssCalls uses these.
  EssFaults faults;
  CallId first_call = 0;
  std::optional<PoolCopier> copier;  ///< is set while the operations are still to be stored
};

using EssSink = PieceSink<EssBatch>;
std::unique_ptr<PieceParser> make_ess_parser(EssSink sink);

}  // namespace plumbline
