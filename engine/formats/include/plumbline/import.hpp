#pragma once

// Turns logs of calls into a history file. To check a log directly, use ReadOptions::adapter.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/options.hpp>

namespace plumbline {

/// Names a log of calls, and says how to turn it into a history.
struct ImportJob {
  std::string log;      ///< a file, a pipe, or `-` for standard input
  std::string adapter;  ///< the adapter's file
  /// The file to write, with its gaps in `output.gaps.json`.
  std::optional<std::string> output;

  /// The history is an ess-history document with this digest, or Jepsen events if this is empty.
  std::string spec_digest;
  /// The specification's file or directory, which is never written to.
  std::string spec_path;
  /// The names of the specification's views, whose reads ought to have rows.
  std::vector<std::string> views;

  /// Without `output`, this is given the document part by part.
  std::function<void(std::string_view)> write;
  /// This is given whole lines that start `coverage-gap: `, safe for a terminal, once all is
  /// written. They give the first few gaps of each field, and count the rest.
  std::function<void(std::string_view)> report_gaps;

  /// Further files of the same log, as when each process wrote its own.
  std::vector<std::string> more_logs;
};

/// Imports a log on the caller's TBB arena, holding its calls but not its text. Of the options,
/// the timeout, the memory limit and the cancellation flag count.
///
/// Throws Refusal, whose text names the file and the line, or Interrupted. Then no file has
/// changed.
void import_history(const ImportJob& job, const Options& options = {});

}  // namespace plumbline
