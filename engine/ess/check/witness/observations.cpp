#include "check/witness/observations.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ess::witness {

Observer::Observer(Board& board, const Timeline& timeline, const RowReads& asked,
                   const Queries& queries, Watch& watch)
    : RowLife(board.analysis().calls.history(), asked.rules, asked.reads, watch),
      board_(board),
      timeline_(timeline),
      asked_(asked),
      queries_(queries) {}

/// Takes a row's stages from the visits of the calls that name or change it.
void Observer::follow(Index row) {
  row_ = row;
  stages_ = {{no_call, always}};
  cells_ = {Cell()};
  for (const auto& [position, after] : timeline_.visits(row)) {
    const Task& task = board_.tasks[position.task];
    if (task.access->opens) cells_[0] = after;
    const bool names_it =
        task.access->entity == board_.entity_of(row) && task.plan.names[0] == board_.name_of(row);
    if (task.call == no_call || (!names_it && after == cells_.back())) continue;
    stages_.push_back({task.call, position.at});
    cells_.push_back(after);
  }
}

void Observer::add_families(ValueId /*subject*/, std::vector<QueryId>& out) {
  const Index entity = board_.entity_of(row_);
  for (std::size_t stage = 0; stage < cells_.size(); ++stage) {
    const Cell& cell = cells_[stage];
    if (cell.state == no_row || (stage > 0 && cell == cells_[stage - 1])) continue;
    const auto stored = [&](Index of, Index field) {
      if (of != entity) return Value();
      return board_.steps().row_of({entity, board_.name_of(row_), cell})[field];
    };
    queries_.add_candidates(stored, out);
  }
}

Visibility Observer::visibility(std::size_t stage, QueryId query) {
  const Cell& cell = cells_[stage];
  const Index entity = board_.entity_of(row_);
  if (cell.state == no_row || queries_.entity(query) != entity) return Visibility::hidden;
  const std::uint64_t key = std::uint64_t{query} << 32 | cell.state;
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  const RowFilter& filter = queries_.filters()[query];
  const Visibility found = filter.of(board_.steps().row_of({entity, board_.name_of(row_), cell}));
  const auto is_name = [&](const Guard::Read& read) {
    return read.root == Root::row &&
           (read.field == identity_field ||
            std::ranges::count(board_.access_to(entity).name_fields, read.field) > 0);
  };
  if (std::ranges::none_of(filter.view->filter.reads, is_name)) known_.emplace(key, found);
  return found;
}

bool Observer::explains(const Task& task, Index row) {
  follow(row);
  return RowLife::explains(claims_[task.kind].subject, claims_[task.kind].said);
}

// One subject may name a row of each entity, and a read speaks only of that of its view.
bool Observer::add_unexplained() {
  const Calls& calls = board_.analysis().calls;
  const std::size_t before = claims_.size();
  for (const ValueId subject : asked_.rows) {
    for (const Index entity : queries_.entities()) {
      const Value identity = identity_of(calls.system(), entity, calls.name_of(subject));
      const Index row =
          board_.node(entity, identity_field, board_.steps().names().intern(identity));
      follow(row);
      for (const Doubt said : first_doubts(subject)) {
        const Read& read = reads_.all[said.read];
        if (queries_.entity(read.query) != entity) continue;
        board_.tasks.push_back({no_call,
                                static_cast<Index>(claims_.size()),
                                read.returned,
                                read.returned,
                                &board_.access_to(entity).observation,
                                {{board_.name_of(row)}}});
        claims_.push_back({subject, row, said});
      }
    }
  }
  return claims_.size() > before;
}

bool Observer::refutes(std::span<const Index> rows, Meter& meter) {
  for (Claim& claim : claims_) {
    if (std::ranges::count(rows, claim.row) == 0 || std::exchange(claim.tried, true)) continue;
    if (asked_.refutes(claim.subject, claim.said.read, meter)) return true;
  }
  return false;
}

}  // namespace plumbline::ess::witness
