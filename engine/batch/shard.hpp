#pragma once

// Splitting one run among processes that never talk to each other, and joining their reports.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "batch.hpp"

namespace plumbline {

struct Shard {
  std::uint32_t index = 1;  ///< from 1 to `count`
  std::uint32_t count = 1;
  /// Everything besides the input that can change a verdict, in any spelling. Shards with different
  /// settings cannot be merged.
  std::string settings;
  /// Keeps together the calls of a subject that the model could split, as a formula needs.
  bool whole_subjects = false;
  /// The initial state that a built-in model was given.
  Value initial;
  /// An ESS history begins in mid-life.
  bool open_start = false;
};

struct CheckedShare {
  CheckedFile file;
  /// With `history` and `shard`. It holds a refusal too, which merging must know of.
  Value report;
};

/// Checks the shard's share of one history's subjects, against a built-in model or
/// `check.specification`. The file is read more than once, so it cannot be a pipe.
CheckedShare check_share(const std::string& path, const FileCheck& check, const Shard& shard,
                         Detail detail);

/// check_batch() for every `count`-th file, from the `index`-th on. Each report has `shard`. A
/// share with no file gives one report that has nothing else.
void check_batch_share(std::span<const BatchFile> files, const FileCheck& check, const Shard& shard,
                       Detail detail, const ReportSink& sink);

struct Merged {
  bool is_batch = false;
  /// One for each history, in the order of the unsharded run, with `history` and without `shard`.
  std::vector<Value> reports;
};

/// Joins the JSON reports of all the shards of one run, which the files hold in any order. Unless a
/// limit was reached, the verdicts are those of an unsharded run. Throws Refusal if a shard is
/// missing, unfinished, repeated or of another run.
Merged merge_shards(std::span<const std::string> report_paths);

}  // namespace plumbline
