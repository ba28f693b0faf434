// A shard owns whole groups of subjects. A view read is judged against each subject apart from the
// others, so every shard takes every read, less the rows of subjects that it does not hold. Whether
// a read is settled depends on all commands, but one subject decides that, and every shard borrows
// that subject's group: checking a group twice cannot change the joined verdict.

#include "share.hpp"
#include "subject_groups.hpp"

namespace plumbline {
namespace {

template <class Holds>
void cut_rows(History& history, const Holds& holds) {
  std::vector<ValueId> rows;
  for (EssDetail& detail : history.ess->details) {
    if (detail.rows == absent) continue;
    rows.clear();
    for (const ValueId row : history.values.items(detail.rows)) {
      if (holds(history.values.text(row))) rows.push_back(row);
    }
    detail.rows = history.values.intern_items(Value::Type::array, rows);
  }
}

}  // namespace

Share read_ess_share(const std::string& path, const FileCheck& check, const Shard& shard,
                     Watch& watch) {
  const ess::System& system = check.specification->system();
  const auto read_where = [&](std::function<bool(const CallOutline&)> keep) {
    ReadOptions reading = check.reading;
    reading.keep = std::move(keep);
    return read_history(path, reading, watch);
  };
  const SubjectGroups groups(system, [&](const auto& visit) {
    read_where([&](const CallOutline& call) {
      visit(call);
      return false;
    });
  });

  if (!groups.separable()) {
    Share share = {read_where([&](const CallOutline&) { return shard.index == 1; })};
    share.history.notes.emplace_back(
        "calls of this history may reach beyond their subjects, so shard 1 checks all of it");
    return share;
  }

  const auto writer = groups.last_writer();
  const auto borrowed_group = writer ? std::optional(groups.group_of(*writer)) : std::nullopt;
  const auto holds = [&](std::string_view subject) {
    const std::string_view group = groups.group_of(subject);
    return owns(shard, group) || group == borrowed_group;
  };
  Share share;
  share.history = read_where([&](const CallOutline& call) {
    const bool is_read = ess::index_of(system.views, call.operation) != ess::none;
    if (!is_read && !holds(call.key)) return false;
    share.borrowed.push_back(is_read ? shard.index != 1 : !owns(shard, groups.group_of(call.key)));
    return true;
  });
  cut_rows(share.history, holds);
  return share;
}

}  // namespace plumbline
