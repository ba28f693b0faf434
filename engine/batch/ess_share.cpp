// A shard owns whole groups of subjects, which are those of the checker. If every subject stands
// alone, it streams the file and keeps its own. Otherwise it first reads the whole to find them.
//
// A view read is judged against each subject apart from the others, so every shard takes every
// read, less the rows that it does not hold. Whether a read is settled depends on when writes
// stopped, so every shard borrows the last command's group: checking a group twice cannot
// change the joined verdict.

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <plumbline/refusal.hpp>

#include "interning/disjoint_sets.hpp"
#include "ir/guard.hpp"
#include "partition/grouping.hpp"
#include "partition/links.hpp"
#include "share.hpp"

namespace plumbline {
namespace {

/// What one pass over a file shows, with no call kept.
struct Outline {
  explicit Outline(const ess::System& declared)
      : system(declared), called(declared.commands.size()) {}

  void note(const CallOutline& call) {
    const ess::Index number = ess::index_of(system.commands, call.operation);
    is_read.push_back(ess::index_of(system.views, call.operation) != ess::none);
    if (number == ess::none) return;
    const ess::Command& command = system.commands[number];
    const ess::Index answer = ess::index_of(command.outcomes, call.outcome);
    called[number] = true;
    // A command that is unsupported refuses the whole history, whatever the others come to.
    indivisible |=
        call.arranges || !command.unsupported.empty() ||
        (answer != ess::none && command.outcomes[answer].replays != ess::none && !call.retry_of);
    const bool may_address = command.subject || command.creation ||
                             ess::may_answer(system, {number, answer}, [](const ess::Outcome& one) {
                               return one.subject.entity != ess::none;
                             });
    has_ties |= call.retry_of || (call.key.empty() && may_address);
    const Instant end = call.status == Status::ok ? call.returned : call.invoked;
    if (last_writer.call == no_call || end > last_writer.end)
      last_writer = {static_cast<CallId>(is_read.size() - 1), end, std::string(call.key)};
  }

  struct Writer {
    CallId call = no_call;
    Instant end = 0;  ///< its return, or its invocation if it never answered
    std::string subject;
  };

  const ess::System& system;
  std::vector<bool> called;   ///< by command
  std::vector<bool> is_read;  ///< by call
  bool indivisible = false;
  bool has_ties = false;
  Writer last_writer;
};

/// The groups of a whole history, each named by its first call.
struct Groups {
  std::vector<CallId> of_call;
  std::unordered_map<std::string, CallId>
      of_row;  ///< for the listed rows that any call may bear on
};

/// Gives nothing if an answer rests on a row of another group.
std::optional<Groups> find_groups(const ess::System& system, const History& history,
                                  bool open_start) {
  ess::Calls calls(system, history);
  const ess::Relevance relevance = ess::find_relevance(system, calls.usage());
  ess::Grouping grouping(calls, relevance, open_start);
  if (grouping.has_vouched() || !system.preconditions.empty() || !relevance.unsupported.empty())
    return std::nullopt;
  grouping.join_writers(grouping.candidates());
  DisjointSets sets(history.size());
  std::unordered_map<ValueId, CallId> first_of_key;
  std::unordered_map<ValueId, CallId> first_of_subject;
  for (CallId call = 0; call < history.size(); ++call) {
    if (!calls.is_command(call)) continue;
    sets.join(call, first_of_key.try_emplace(grouping.keys()[call], call).first->second);
    if (!calls.shape(call).anonymous) first_of_subject.try_emplace(calls.subjects()[call], call);
  }
  // The reader needs the original of a retry, even where the checker does not.
  for (const EssDetail& detail : history.ess->details) {
    if (detail.retry_of != no_call) sets.join(detail.call, detail.retry_of);
  }
  Groups groups;
  for (CallId call = 0; call < history.size(); ++call) groups.of_call.push_back(sets.leader(call));
  for (ess::Index entity = 0; entity < system.entities.size(); ++entity) {
    const std::vector<bool> listed = calls.listed_rows(entity);
    for (ValueId row = 0; row < listed.size(); ++row) {
      if (!listed[row]) continue;
      const auto named = first_of_subject.find(row);
      CallId call =
          named != first_of_subject.end() ? named->second : grouping.call_reaching(entity, row);
      if (call == no_call && !grouping.unnamed_writers().empty())
        call = grouping.unnamed_writers()[0];
      if (call != no_call)
        groups.of_row[ess::folded_uuid(history.values.text(row)).text()] = sets.leader(call);
    }
  }
  return groups;
}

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
  Outline outline(system);
  read_where([&](const CallOutline& call) {
    outline.note(call);
    return false;
  });
  // The outline does not say what else was recorded, so all of it may have been.
  const ess::Usage usage{outline.called, outline.called, std::vector(system.views.size(), true),
                         false};
  std::optional<Groups> groups;
  if (!outline.indivisible && (outline.has_ties || !ess::subjects_stand_alone(system, usage))) {
    groups = find_groups(system, read_where(nullptr), shard.open_start);
    outline.indivisible = !groups;
  }
  if (outline.indivisible) {
    Share share = {read_where([&](const CallOutline&) { return shard.index == 1; })};
    share.history.notes.emplace_back(
        "calls of this history may reach beyond their subjects, so shard 1 checks all of it");
    return share;
  }

  const auto group_of = [&](CallId call, std::string_view subject) {
    if (groups && call != no_call) return std::to_string(groups->of_call[call]);
    std::string name =
        ess::is_capitalised_uuid(subject) ? ess::folded_uuid(subject).text() : std::string(subject);
    return groups && groups->of_row.contains(name) ? std::to_string(groups->of_row.at(name)) : name;
  };
  std::optional<std::string> borrowed;
  if (std::ranges::count(outline.is_read, true) > 0 && outline.last_writer.call != no_call)
    borrowed = group_of(outline.last_writer.call, outline.last_writer.subject);
  const auto holds = [&](const std::string& group) {
    return owns(shard, group) || group == borrowed;
  };
  Share share;
  CallId next = 0;
  share.history = read_where([&](const CallOutline& call) {
    if (next == outline.is_read.size() || (groups && next == groups->of_call.size()))
      throw Refusal("shard.changed-input", "the file changed while it was read");
    const bool is_read = outline.is_read[next];
    const std::string group = group_of(next++, call.key);
    if (!is_read && !holds(group)) return false;
    share.borrowed.push_back(is_read ? shard.index != 1 : !owns(shard, group));
    return true;
  });
  cut_rows(share.history, [&](std::string_view row) { return holds(group_of(no_call, row)); });
  return share;
}

}  // namespace plumbline
