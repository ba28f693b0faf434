#pragma once

// Cuts a log into its records: one on each line, or the items of one JSON array.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "import/log_record.hpp"
#include "io/pieces.hpp"

namespace plumbline::importing {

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
/// Parses the log on all threads, and gives its pieces to `commit` in order.
void read_log(Source& source, const Adapter& adapter, LogTarget target, const LogCommit& commit);

}  // namespace plumbline::importing
