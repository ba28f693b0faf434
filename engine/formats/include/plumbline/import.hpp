#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/options.hpp>

namespace plumbline {

/// A log with one call a line, and how to turn it into an ess-history document.
struct ImportJob {
  std::string log;      ///< a file, a pipe, or `-` for standard input
  std::string adapter;  ///< an ess-history-adapter/1 file
  /// The file to write, with its gaps in `output.gaps.json`.
  std::optional<std::string> output;

  std::string spec_digest;
  /// The specification's file or directory, which is never written to.
  std::string spec_path;
  /// The names of the specification's views, whose reads ought to have rows.
  std::vector<std::string> views;

  /// Without `output`, is given the document part by part.
  std::function<void(std::string_view)> write;
  /// Is given whole lines that start `coverage-gap: `, safe for a terminal, once all is written.
  std::function<void(std::string_view)> report_gaps;
};

/// Imports a log on the caller's TBB arena, holding its calls but not its text. Of the options,
/// the timeout, the memory limit and the cancellation flag count.
///
/// Throws Refusal, whose text names the file and the line, or Interrupted. Then no file has
/// changed.
void import_history(const ImportJob& job, const Options& options = {});

}  // namespace plumbline
