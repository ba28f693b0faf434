#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "import/adapter.hpp"
#include "import/instants.hpp"
#include "io/piece_values.hpp"
#include "io/pieces.hpp"

namespace plumbline::importing {

/// The fields of one line, each of the right type. Those not `found` are unset.
struct LogLine {
  LogInstant invoked = 0;
  LogInstant returned = 0;
  Uuid id{};
  Uuid retry_of{};
  ValueId correlation = absent;  ///< what `id` was derived from, if the line has no UUID
  ValueId client = absent;
  ValueId command = absent;
  ValueId subject = absent;
  ValueId outcome = absent;
  ValueId rows = absent;
  ValueId input = absent;    ///< `absent` though found, if ess-history cannot hold it
  std::uint32_t breaks = 0;  ///< before it in its piece
  FieldSet found = 0;
  Status status = Status::unanswered;
};

struct BadLine {
  std::size_t breaks;
  std::string code;
  std::string fault;
};

/// What one piece of a log held.
struct LogBatch {
  std::string_view text;
  PieceValues values;
  std::vector<LogLine> lines;
  std::optional<BadLine> bad;  ///< after the last of `lines`
};

using LogCommit = std::function<void(const LogBatch&, const PieceStart&)>;
std::unique_ptr<PieceParser> make_log_parser(const Adapter& adapter, LogCommit commit);

/// A UUID of version 8 from the SHA-256 of some bytes.
Uuid hashed_uuid(std::string_view bytes);

}  // namespace plumbline::importing
