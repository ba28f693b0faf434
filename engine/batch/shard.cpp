// Checks the share of one shard, and stamps its report so that merging can tell which run it is
// from.

#include <algorithm>
#include <memory>

#include <fmt/format.h>
#include <xxhash.h>

#include <plumbline/files.hpp>

#include "check/undetermined.hpp"
#include "check_file.hpp"
#include "share.hpp"

namespace plumbline {
namespace {

std::uint64_t stable_hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::string hexadecimal(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

std::string content_fingerprint(const std::string& path, Watch& watch) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_64bits_reset(state.get());
  InputFile file(path);
  std::vector<char> block(std::size_t{1} << 18);
  while (const std::size_t bytes = file.read(block.data(), block.size())) {
    watch.require_time();
    XXH3_64bits_update(state.get(), block.data(), bytes);
  }
  return hexadecimal(XXH3_64bits_digest(state.get()));
}

std::string listing_fingerprint(std::span<const BatchFile> files) {
  std::string listing;
  for (const BatchFile& file : files) {
    listing += file.path + '\0' + std::to_string(file.bytes.value_or(0)) + '\0';
  }
  return hexadecimal(stable_hash(listing));
}

/// `input` stays null if a limit or a refusal came before the input's end.
Value shard_stamp(const Shard& shard) {
  return Value::object({{"index", shard.index},
                        {"count", shard.count},
                        {"settings", hexadecimal(stable_hash(shard.settings))},
                        {"input", nullptr}});
}

void discount(const std::vector<bool>& borrowed, CheckedFile& file) {
  if (std::find(borrowed.begin(), borrowed.end(), true) == borrowed.end() || !file.history) return;
  Result& result = file.result;
  for (CallId call = 0; call < borrowed.size(); ++call) {
    if (!borrowed[call]) continue;
    const Status status = file.history->status[call];
    --(status == Status::ok       ? result.counts.ok
       : status == Status::failed ? result.counts.failed
                                  : result.counts.unanswered);
  }
  if (!file.model) return;
  const Partitions partitions = file.model->partitions();
  for (std::size_t p = 0; p < partitions.size() && result.partitions > 0; ++p) {
    if (borrowed[partitions[p].front()]) --result.partitions;
  }
}

}  // namespace

bool owns(const Shard& shard, std::string_view subject) {
  return stable_hash(subject) % shard.count == shard.index - 1;
}

CheckedShare check_share(const std::string& path, const FileCheck& check, const Shard& shard,
                         Detail detail) {
  CheckedShare checked;
  Value stamp = shard_stamp(shard);
  try {
    with_threads(check.options.threads, [&] {
      Watch watch(check.options);
      Share share;
      const auto read = [&] {
        stamp.put("input", content_fingerprint(path, watch));
        share = check.specification ? read_ess_share(path, check, shard, watch)
                                    : read_builtin_share(path, check, shard, watch);
        return std::move(share.history);
      };
      checked.file = read_and_check(read, check, watch);
      discount(share.borrowed, checked.file);
    });
    checked.report = json_report(checked.file.result, checked.file.model.get(), detail);
  } catch (const ess::UndeterminedSubject& refusal) {
    checked.report = refusal_report(refusal);
    checked.report.put("subject_key", refusal.subject());
  } catch (const Refusal& refusal) {
    checked.report = refusal_report(refusal);
  }
  checked.report.put("history", path);
  checked.report.put("shard", std::move(stamp));
  return checked;
}

void check_batch_share(std::span<const BatchFile> files, const FileCheck& check, const Shard& shard,
                       Detail detail, const ReportSink& sink) {
  Value stamp = shard_stamp(shard);
  stamp.put("input", listing_fingerprint(files));
  stamp.put("histories", files.size());

  std::vector<BatchFile> share;
  for (std::size_t at = shard.index - 1; at < files.size(); at += shard.count) {
    share.push_back(files[at]);
  }
  if (share.empty()) sink(Value::object({{"shard", stamp}}), {});
  std::size_t position = shard.index - 1;
  check_batch(share, check, detail, [&](Value report, const Timings& timings) {
    stamp.put("position", position);
    position += shard.count;
    report.put("shard", stamp);
    sink(std::move(report), timings);
  });
}

}  // namespace plumbline
