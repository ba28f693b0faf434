// A built-in model never joins calls of different keys, so the reader can leave other shards' keys
// out. Calls with no key may still fall into groups, as transactions do, and only the model can
// tell: every shard reads those, and drops the groups that are not its own.

#include <algorithm>

#include <plumbline/builtin.hpp>

#include "batch/share.hpp"

namespace plumbline {
namespace {

template <class T>
void retain_rows(Column<T>& column, const std::vector<bool>& kept) {
  std::size_t size = 0;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (kept[row]) column[size++] = column[row];
  }
  column = Column<T>(column.begin(), column.begin() + size);
}

/// The reader's outline of a call does not tell the empty string from no key.
bool every_shard_reads(const History& history, ValueId key) {
  return key == absent ||
         (history.values.type(key) == Value::Type::string && history.values.text(key).empty());
}

std::vector<bool> own_calls(const History& history, const std::string& model, const Shard& shard) {
  // Failed calls are in no partition, and must be counted once.
  std::vector<bool> kept(history.size());
  for (CallId call = 0; call < history.size(); ++call) {
    kept[call] = !every_shard_reads(history, history.key[call]) || shard.index == 1;
  }
  const Partitions partitions = shard.whole_subjects ? partition_by(history, history.key)
                                                     : bind_builtin(model, history)->partitions();
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    const CallId first = partitions[p].front();
    if (!every_shard_reads(history, history.key[first])) continue;
    const bool owned = owns(shard, std::to_string(history.invoked[first]));
    for (const CallId call : partitions[p]) kept[call] = owned;
  }
  return kept;
}

}  // namespace

Share read_builtin_share(const std::string& path, const FileCheck& check, const Shard& shard,
                         Watch& watch) {
  ReadOptions reading = check.reading;
  reading.keep = [&](const CallOutline& call) {
    return call.operation.empty() && (call.key.empty() || owns(shard, call.key));
  };
  History history = read_history(path, reading, watch);
  if (history.ess) {
    throw Refusal("shard.needs-specification",
                  "an ess-history is split by its specification; give --path, not --model");
  }
  if (std::any_of(history.key.begin(), history.key.end(),
                  [&](ValueId key) { return every_shard_reads(history, key); })) {
    const std::vector<bool> kept = own_calls(history, check.model, shard);
    [&](auto&... columns) { (retain_rows(columns, kept), ...); }(
        history.client, history.operation, history.key, history.input, history.output,
        history.invoked, history.returned, history.status, history.invoked_line,
        history.returned_line);
  }
  return {std::move(history)};
}

}  // namespace plumbline
