// Finds the rows and keys that a task touches at its position. A scan is given only the members of
// its keys, so a member that is left out here can give a wrong verdict.

#include <algorithm>

#include "check/witness/timeline.hpp"

namespace plumbline::ess::witness {

void Timeline::gather(const Task& task, const Position& position) {
  const CallAccess& access = *task.access;
  const Names& names = task.plan.names;
  ++gathering_;
  rows_.clear();
  held_.clear();
  keys_.clear();
  const auto add = [&](Index entity, Index field, Name name) {
    if (name > null_id || field == none) take(board_.node(entity, field, name), position);
  };
  const auto follow = [&](const Via& via, std::size_t first, std::size_t end) {
    const std::size_t k = board_.access_to(via.holder).position_of(via.stored);
    for (std::size_t i = first; i < end; ++i) {
      if (held_[i].entity == via.holder) add(via.entity, via.field, held_[i].cell.names[k]);
    }
  };
  add(access.entity, identity_field, names[0]);
  for (const CallAccess::Link& link : access.links) {
    if (link.use != Tie::Use::stores) add(link.entity, link.field, names[link.slot]);
  }
  for (const Index row : found_) take(row, position);
  for (const Via& via : access.vias) {
    follow(via, 0, rows_.size());
    // A filter may compare the key of the row that the call is creating.
    for (const CallAccess::Link& link : access.links) {
      if (via.field != identity_field && link.entity == via.entity && link.field == via.field)
        add(link.entity, link.field, names[link.slot]);
    }
  }
  for (const Index entity : access.whole) add(entity, none, absent);
  named_ = rows_.size();
  const std::size_t scanned = keys_.size();
  for (std::size_t i = 0; i < scanned; ++i) take_members(keys_[i], position);
  if (access.row_by_row) return;
  // What a set effect gives a row may be selected by a key of that row.
  for (const Via& via : access.vias) {
    if (via.field != identity_field) follow(via, named_, rows_.size());
  }
  for (std::size_t i = scanned; i < keys_.size(); ++i) take_members(keys_[i], position);
}

void Timeline::take(Index node, const Position& position) {
  if (std::exchange(life(node).gathered, gathering_) == gathering_) return;
  if (!board_.is_row(node)) return keys_.push_back(node);
  rows_.push_back(node);
  held_.push_back(
      {board_.entity_of(node), board_.name_of(node), cell_before(node, rank(node, position))});
}

/// A row that no filter or effect can select, whatever the input, is no member of its keys.
bool Timeline::is_member(Index key, const Cell& cell) const {
  if (cell.state == no_row) return false;
  const RowAccess& access = board_.access_to(board_.entity_of(key));
  const bool selectable = board_.steps().is_selectable(cell.state);
  if (board_.field_of(key) == none) return selectable || access.found_by_unknowns;
  return selectable && cell.names[access.position_of(board_.field_of(key))] == board_.name_of(key);
}

bool Timeline::is_past_use(Index row, Instant at) const {
  return board_.access_to(board_.entity_of(row)).private_rows && board_.nodes[row].last_use < at;
}

/// When a row's last time in a key ends; nothing if it has none.
std::optional<Instant> Timeline::member_until(Index key, Index row) {
  const std::span<const Visit> all = visits(row);
  std::size_t end = all.size();
  while (end > 0 && !is_member(key, all[end - 1].after)) --end;
  budget_->step((all.size() - end) / 16);
  if (end == 0) return std::nullopt;
  const Instant until = end < all.size() ? all[end].position.at : never;
  return is_past_use(row, until) ? board_.nodes[row].last_use : until;
}

/// A row is listed with no end whenever its time in a key grows. Here the ends are made exact, so
/// that later scans pass over the rows that have left.
void Timeline::take_members(Index key, const Position& position) {
  std::vector<Member>& listed = lives_[key].members;
  const auto first = std::ranges::lower_bound(listed, position.at, {}, &Member::until);
  const Instant least = first == listed.begin() ? beginning : first[-1].until;
  budget_->step(static_cast<std::size_t>(listed.end() - first) / 8);
  ++listing_;
  auto kept = first;
  for (const Member member : std::span(first, listed.end())) {
    const Index row = member.row;
    if (std::exchange(lives_[row].listed, listing_) == listing_) continue;
    const std::optional<Instant> until = member_until(key, row);
    if (until != never) std::ranges::replace(lives_[row].enlisted, key, none);
    if (until) *kept++ = {std::max(*until, least), row};
  }
  std::sort(first, kept);
  for (const auto [until, row] : std::span(first, kept)) {
    if (until >= position.at && !is_past_use(row, position.at) &&
        is_member(key, cell_before(row, rank(row, position))))
      take(row, position);
  }
  entries_ -= static_cast<std::size_t>(listed.end() - kept);
  listed.erase(kept, listed.end());
}

}  // namespace plumbline::ess::witness
