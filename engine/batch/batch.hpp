#pragma once

// Checks histories that are in files: one, several joined into one, or a batch side by side.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <plumbline/checker.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/live.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

namespace plumbline {

struct CheckedFile;

/// How to check a file.
struct FileCheck {
  std::shared_ptr<const Checker> checker;
  /// What a result calls the model if a limit ends the check before the model has named itself.
  std::string model;
  /// The specification that the checker was made from, if any, by which a history is sharded.
  std::optional<ess::Specification> specification;
  ReadOptions reading;
  Options options;
  /// For a user's model, joins it to a history, which is then sharded by the model's partitions.
  std::function<std::unique_ptr<BoundModel>(const History&)> bind;
  /// A batch shows it each file that it has checked, from several threads at once.
  std::function<void(const std::string& path, const CheckedFile&)> inspect;
};

struct Timings {
  double read_seconds = 0;
  double search_seconds = 0;
  double shrink_seconds = 0;

  Timings& operator+=(const Timings& other);
};

struct CheckedFile {
  /// Either is null if a limit was reached before it was made.
  std::unique_ptr<History> history;
  std::shared_ptr<const BoundModel> model;
  Result result;
  Timings timings;
};

/// Reads and checks one history. The limits hold from the first byte, and reaching one gives
/// Unknown. Throws Refusal, whose text does not name the file.
CheckedFile check_file(const std::string& path, const FileCheck& check);

/// The same for files that are one history, as read_joined() reads them. A Refusal names its file.
CheckedFile check_joined(std::span<const std::string> paths, const FileCheck& check);

/// Checks the Jepsen events of a pipe or a growing file as they come. It ends at the first certain
/// violation, or else gives the verdict at the end of the input, or once `check.options.cancel` is
/// set. Of `live`, the limits are not used. The result has no history, but its model has one.
CheckedFile follow_file(const std::string& path, const FileCheck& check, LiveOptions live);

/// One history of a batch.
struct BatchFile {
  std::string path;
  /// Empty unless it is a regular file, which can be read twice.
  std::optional<std::uint64_t> bytes;
  /// Set if listing already showed that there is nothing to read.
  std::optional<Refusal> refusal;
  bool in_directory = false;
};

struct Listing {
  std::vector<BatchFile> files;
  /// The files in directories that were passed over: hidden ones, and the rest of a Jepsen run.
  std::size_t left_out = 0;
};

/// The paths in their order, with each directory replaced by the histories at any depth under it,
/// in the byte order of their paths. The directory of a Jepsen or Maelstrom run is one history.
/// Names that start with a dot are left out, and links to directories are not followed. Never gives
/// fewer files than paths.
Listing list_histories(std::span<const std::string> paths);

/// Takes the report of one file: `history`, then the keys of json_report() or refusal_report().
using ReportSink = std::function<void(Value report, const Timings& timings)>;

/// Checks the files together, within one memory limit; a file that reaches it beside others is
/// checked again alone. `sink` gets every file's report, in order and from one thread at a time.
/// If it throws, no further file is started, and the exception reaches the caller. The progress
/// callback is called for each file, so from several threads at once.
void check_batch(std::span<const BatchFile> files, const FileCheck& check, Detail detail,
                 const ReportSink& sink);

}  // namespace plumbline
