// A built-in model never joins calls of different keys, so the reader can leave other shards' keys
// out. Calls with no key may still fall into groups, as transactions do, and only the model can
// tell: every shard reads those, and drops the groups that are not its own. A user's model
// may join any calls, and the reader of logs cannot leave any out, so there every shard reads all.

#include <algorithm>

#include <plumbline/builtin.hpp>

#include "share.hpp"

namespace plumbline {
namespace {

bool every_shard_reads_all(const FileCheck& check) { return check.bind || check.reading.adapter; }

/// The reader's outline of a call does not tell the empty string from no key.
bool every_shard_reads(const History& history, ValueId key) {
  return key == absent ||
         (history.values.type(key) == Value::Type::string && history.values.text(key).empty());
}

/// Of the calls that were read for every shard, leaves in `kept` only this shard's groups.
void share_out_groups(const History& history, const FileCheck& check, const Shard& shard,
                      std::vector<bool>& kept) {
  const auto is_common = [&](ValueId key) {
    return every_shard_reads_all(check) || every_shard_reads(history, key);
  };
  if (std::none_of(history.key.begin(), history.key.end(), is_common)) return;
  // Failed calls are in no partition, and must be counted once.
  for (CallId call = 0; call < history.size(); ++call) {
    if (is_common(history.key[call])) kept[call] = shard.index == 1;
  }
  // Answers make no difference to the groups, and a call with an error may be in one.
  const auto bound = check.bind ? check.bind(history)
                                : bind_builtin(check.model, history, std::nullopt,
                                               {.answers = AnswerKind::ignore});
  const Partitions partitions = shard.whole_subjects && !check.bind
                                    ? partition_by(bound->history(), history.key)
                                    : bound->partitions();
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    const CallId first = partitions[p].front();
    if (!is_common(history.key[first])) continue;
    const bool owned = owns(shard, std::to_string(history.invoked[first]));
    for (const CallId call : partitions[p]) kept[call] = owned;
  }
}

/// Whether a string in `state` may stand for a keyword of the history.
bool may_name_keyword(const Value& state, const History& history) {
  if (state.is(Value::Type::string)) {
    return history.values.find(Value::keyword(state.text())).has_value();
  }
  return std::any_of(state.items().begin(), state.items().end(),
                     [&](const Value& item) { return may_name_keyword(item, history); }) ||
         std::any_of(state.members().begin(), state.members().end(), [&](const Member& member) {
           return may_name_keyword(member.name, history) || may_name_keyword(member.value, history);
         });
}

bool is_read_by(const Shard& shard, const CallOutline& call) {
  return call.operation.empty() && (call.key.empty() || owns(shard, call.key));
}

/// The whole history, in which other shards' calls only lend their values, as failed calls do.
Share read_with_bystanders(const std::string& path, const FileCheck& check, const Shard& shard,
                           Watch& watch) {
  std::vector<bool> kept;
  ReadOptions reading = check.reading;
  reading.keep = [&](const CallOutline& call) {
    kept.push_back(is_read_by(shard, call));
    return true;
  };
  History history = read_history(path, reading, watch);
  kept.resize(history.size(), true);
  share_out_groups(history, check, shard, kept);
  for (CallId call = 0; call < history.size(); ++call) {
    if (kept[call]) continue;
    history.ok_call_left_out |= history.status[call] == Status::ok;
    if (history.status[call] != Status::ok) history.output[call] = absent;
    history.status[call] = Status::failed;
  }
  kept.flip();
  return {std::move(history), std::move(kept)};
}

}  // namespace

Share read_builtin_share(const std::string& path, const FileCheck& check, const Shard& shard,
                         Watch& watch) {
  ReadOptions reading = check.reading;
  if (!every_shard_reads_all(check))
    reading.keep = [&](const CallOutline& call) { return is_read_by(shard, call); };
  History history = read_history(path, reading, watch);
  if (history.ess) {
    throw Refusal("shard.needs-specification",
                  "an ess-history is split by its specification; give --path, not --model");
  }
  // The string stands for the keyword only if no call of the whole history holds the string.
  if (may_name_keyword(shard.initial, history)) {
    history = {};
    return read_with_bystanders(path, check, shard, watch);
  }
  std::vector<bool> kept(history.size(), true);
  share_out_groups(history, check, shard, kept);
  if (std::find(kept.begin(), kept.end(), false) != kept.end()) history.keep_only(kept);
  return {std::move(history)};
}

}  // namespace plumbline
