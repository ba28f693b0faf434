// A read is explained for a row by walking the row's log backwards from when the read returned.

#include "check/witness/observations.hpp"

#include <algorithm>

namespace plumbline::ess::witness {

Observer::Observer(Board& board, const Placer& placer, const ViewRules& rules, const Reads& reads,
                   std::span<const RowFilter> filters)
    : board_(board),
      placer_(placer),
      history_(board.analysis().calls.history()),
      rules_(rules),
      reads_(reads),
      filters_(filters) {}

Visibility Observer::visibility(QueryId query, Index row, const Cell& cell) {
  if (cell.state <= unopened_row)
    return cell.state == no_row ? Visibility::hidden : Visibility::depends;
  const std::uint64_t key = std::uint64_t{query} << 32 | cell.state;
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  const Index entity = board_.entity_of(row);
  const Visibility found =
      filters_[query].of(board_.steps().row_of({entity, board_.name_of(row), cell}));
  const auto is_name = [&](const Guard::Read& read) {
    return read.root == Root::row &&
           (read.field == identity_field ||
            std::ranges::count(board_.access_to(entity).name_fields, read.field) > 0);
  };
  if (std::ranges::none_of(filters_[query].view->filter.reads, is_name)) known_.emplace(key, found);
  return found;
}

bool Observer::explains(const Claim& claim, Index row) {
  const Read& read = reads_.all[claim.read];
  const bool own_writes = rules_.queries[read.query].read_your_writes;
  const auto agrees = [&](const Cell& cell) {
    const Visibility seen = visibility(read.query, row, cell);
    return seen == Visibility::either ||
           seen == (claim.shown ? Visibility::shown : Visibility::hidden);
  };
  Cell cell = board_.nodes[row].cell;
  for (Index at = board_.nodes[row].last_entry; at != none;) {
    const Placer::LogEntry& entry = placer_.log()[at];
    const Task& task = board_.tasks[entry.task];
    // An opening is placed when it is first needed, but tells how the row was from the start.
    if (task.access->opens) break;
    if (entry.at <= read.returned) {
      if (agrees(cell)) return true;
      const bool is_own = task.call != no_call && history_.client[task.call] == read.client &&
                          task.returned < read.invoked;
      if (read.settled || (own_writes && is_own)) return false;
    }
    cell = entry.before;
    at = entry.previous;
  }
  return agrees(cell);
}

/// A row that starts hidden explains any read that leaves it out, unless the view has converged or
/// the reader has written the row.
std::optional<Observer::Claim> Observer::first_unexplained(ValueId subject, Index row,
                                                           QueryId query, Meter& meter) {
  const std::span<const ReadId> listing = reads_.listing(subject);
  const QueryReads& reads = reads_.queries[query];
  std::optional<Claim> found;
  const auto test = [&](ReadId id, bool shown) {
    meter.step();
    if (found || (!shown && std::ranges::binary_search(listing, id))) return;
    const Claim claim{id, shown};
    if (!explains(claim, row)) found = claim;
  };
  for (const ReadId id : listing) {
    if (reads_.all[id].query == query) test(id, true);
  }
  Cell start = board_.nodes[row].cell;
  std::vector<ValueId> writers;
  for (Index at = board_.nodes[row].last_entry; at != none; at = placer_.log()[at].previous) {
    const Task& task = board_.tasks[placer_.log()[at].task];
    if (task.access->opens) break;
    start = placer_.log()[at].before;
    if (task.call != no_call && std::ranges::count(writers, history_.client[task.call]) == 0)
      writers.push_back(history_.client[task.call]);
  }
  const bool starts_hidden = visibility(query, row, start) == Visibility::hidden;
  for (const ReadId id : (starts_hidden ? reads.settled : reads.by_invocation).reads)
    test(id, false);
  if (!starts_hidden || !rules_.queries[query].read_your_writes) return found;
  const auto client_of = [&](ReadId id) { return reads_.all[id].client; };
  for (const ValueId client : writers) {
    for (const ReadId id : std::ranges::equal_range(reads.by_client.reads, client, {}, client_of))
      test(id, false);
  }
  return found;
}

bool Observer::add_unexplained(std::span<const ValueId> subjects, Meter& meter) {
  const Calls& calls = board_.analysis().calls;
  const std::size_t before = claims_.size();
  for (const ValueId subject : subjects) {
    Index row = none;
    for (QueryId query = 0; query < filters_.size(); ++query) {
      meter.step();
      if (reads_.queries[query].by_invocation.reads.empty()) continue;
      const Index entity = filters_[query].view->entity;
      if (row == none || board_.entity_of(row) != entity) {
        row = board_.node(entity, identity_field,
                          board_.steps().names().intern(
                              identity_of(calls.system(), entity, calls.name_of(subject))));
      }
      const std::optional<Claim> claim = first_unexplained(subject, row, query, meter);
      if (!claim) continue;
      const Instant due = reads_.all[claim->read].returned;
      board_.tasks.push_back({no_call,
                              static_cast<Index>(claims_.size()),
                              due,
                              due,
                              &board_.access_to(entity).observation,
                              {board_.name_of(row)}});
      claims_.push_back(*claim);
      if (!board_.nodes[row].created) board_.nodes[row].first_use = beginning;
    }
  }
  return claims_.size() > before;
}

}  // namespace plumbline::ess::witness
