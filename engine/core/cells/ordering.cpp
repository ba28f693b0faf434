#include "cells/ordering.hpp"

#include <algorithm>
#include <cassert>

#include "cells/tuning.hpp"
#include "search/boundaries.hpp"

namespace plumbline::cells {
namespace {

template <class T>
void sort_distinct(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

void Ordering::start() {
  agenda_.load(inference_, meter_);
  trail_.reset(inference_, agenda_);
  clauses_.reset(agenda_.size());
  met_.assign(agenda_.size(), 0);
  goals_.clear();
  first_suspects_.clear();
  suspects_.clear();
  furthest_order_.clear();
  round_ = restarts_ = obstacle_ = furthest_ = 0;
  steps_ = steps_at_furthest_ = conflicts_ = shared_with_furthest_ = furthest_length_ = 0;
  clauses_visited_ = waits_.clauses_visited();
  waits_.set_breadth(horizon(), static_cast<Care>(std::min(restarts_, 2U)));
}

Rank Ordering::horizon() const {
  const std::uint64_t usual = agenda_.long_span() + least_horizon;
  return static_cast<Rank>(std::min<std::uint64_t>(usual << restarts_, max_calls));
}

Ordering::Status Ordering::run(std::uint64_t step_limit) {
  if (!inference_.contradiction().empty()) {
    suspects_.assign(inference_.contradiction().begin(), inference_.contradiction().end());
    return Status::given_up;
  }
  while (trail_.due() < agenda_.deadlines()) {
    if (steps() >= step_limit) return Status::paused;
    if (!advance() && !resolve_conflict()) return start_again();
    if (trail_.due() <= furthest_) continue;

    furthest_ = trail_.due();
    furthest_length_ = trail_.placements().size();
    steps_at_furthest_ = steps();
    conflicts_ = 0;
    first_suspects_.clear();
    if (clauses_.words() > most_clause_words) clauses_.clear();
    if (restarts_ > 0 && furthest_ > obstacle_ + agenda_.concurrency()) {
      restarts_ = 0;
      waits_.set_breadth(horizon(), static_cast<Care>(std::min(restarts_, 2U)));
    }
  }
  return Status::found;
}

/// Places one call that brings the due one nearer. Returns false at a conflict.
bool Ordering::advance() {
  if (goals_.empty()) goals_.push_back(trail_.due());
  if (!find_move(nullptr)) {
    // The last goal is stuck, but an earlier one may have another way.
    if (goals_.size() == 1) return false;
    goals_.resize(1);
    return true;
  }
  trail_.place(best_.call, best_.path, best_.changes);
  if (best_.call == goals_.back()) goals_.pop_back();
  return true;
}

/// Examines a call, once a round. Returns true if it can be placed, by the move in `tried_`.
bool Ordering::meet(Rank call, std::uint32_t parent, Argument* argument) {
  if (std::exchange(met_[call], round_) == round_) return false;
  assert(!trail_.placed(call));
  ++steps_;
  meter_.step();
  const auto begin = static_cast<std::uint32_t>(awaited_.size());
  if (waits_.examine(call, tried_, awaited_, argument)) return true;
  const std::size_t cited = argument != nullptr ? argument->citations.size() : 0;
  blocked_.push_back({call, parent, begin, static_cast<std::uint32_t>(awaited_.size()),
                      static_cast<std::uint32_t>(cited)});
  return false;
}

// Breadth first from the last goal, so that the call placed is the nearest to what is needed.
bool Ordering::find_move(Argument* argument) {
  if (++round_ == 0) {
    std::ranges::fill(met_, 0);
    round_ = 1;
  }
  waits_.discard_moves();
  blocked_.clear();
  awaited_.clear();
  if (meet(goals_.back(), nothing, argument)) {
    std::swap(best_, tried_);
    return true;
  }
  for (const Rank goal : goals_) met_[goal] = round_;
  for (std::uint32_t next = 0; next < blocked_.size(); ++next) {
    const Blocked goal = blocked_[next];
    bool found = false;
    int most = 0;
    for (std::uint32_t at = goal.begin; at < goal.end; ++at) {
      if (!meet(awaited_[at], next, argument)) continue;
      const int worth = goal.end - goal.begin > 1 ? merit(tried_, goal.call) : 0;
      if (std::exchange(found, true) && worth <= most) continue;
      most = worth;
      std::swap(best_, tried_);
    }
    if (!found) continue;
    const auto known = static_cast<std::ptrdiff_t>(goals_.size());
    for (std::uint32_t on = next; on != 0; on = blocked_[on].parent) {
      goals_.push_back(blocked_[on].call);
    }
    std::reverse(goals_.begin() + known, goals_.end());
    return true;
  }
  return false;
}

// Of several calls that a goal waits for, the best meets most of its guards. A call that must
// happen anyway is better than one that need not. Of those, one with guards is taken while it can
// be, and one without is kept for later.
int Ordering::merit(const Move& move, Rank goal) {
  int met = 0;
  if (const std::span<const Path> paths = agenda_[goal].action.paths; !paths.empty()) {
    for (const Change& change : move.changes) {
      for (const Guard& guard : paths.front().guards) {
        if (guard.cell != change.cell) continue;
        met += int{guard.admits(change.value)} - int{guard.admits(trail_.value(change.cell))};
      }
    }
  }
  if (move.call < agenda_.deadlines()) return 4 * met + 6;
  return 4 * met + (move.path.guards.empty() ? 0 : 1);
}

// A whole conflict may hold many calls that could have helped and did not. The chain of calls that
// each wait for just one other is far shorter, and often shows the fault as well.
void Ordering::note_first_suspects() {
  const auto branches = [](const Blocked& call) { return call.end - call.begin != 1; };
  const auto last = std::find_if(blocked_.begin(), blocked_.end() - 1, branches);
  first_suspects_.assign(conflict_.citations.begin(), conflict_.citations.begin() + last->cited);
  sort_distinct(first_suspects_);
}

/// Learns from the conflict and jumps back. Returns false if no choice is worth taking back.
bool Ordering::resolve_conflict() {
  conflict_.clear();
  [[maybe_unused]] const bool moved = find_move(&conflict_);
  assert(!moved);
  if (first_suspects_.empty() && trail_.due() == furthest_) note_first_suspects();
  sort_distinct(conflict_.precedences);
  sort_distinct(conflict_.citations);
  if (conflict_.precedences.empty() || ++conflicts_ > conflicts_a_return * horizon()) return false;

  std::uint32_t latest = 0;
  for (const Precedence& precedence : conflict_.precedences) {
    assert(trail_.position(precedence.first) < trail_.position(precedence.second));
    latest = std::max(latest, trail_.position(precedence.first));
  }
  // A fault that lies so far back is less likely than a call that the horizon hides.
  if (trail_.placements()[latest].due + 2 * std::uint64_t{horizon()} < furthest_) return false;
  clauses_.learn(conflict_);
  take_back(latest);
  return true;
}

Ordering::Status Ordering::start_again() {
  clauses_.cite_sources(conflict_, 8 * most_suspects);
  sort_distinct(conflict_.citations);
  suspects_ = conflict_.citations;
  const Rank back = horizon();
  if (back / 4 > agenda_.size()) return Status::given_up;

  obstacle_ = furthest_;
  conflicts_ = 0;
  ++restarts_;
  waits_.set_breadth(horizon(), static_cast<Care>(std::min(restarts_, 2U)));
  clauses_.clear();
  const Rank restart = trail_.due() - std::min(trail_.due(), back);
  const std::span<const Trail::Placement> placed = trail_.placements();
  take_back(std::ranges::lower_bound(placed, restart, {}, &Trail::Placement::due) - placed.begin());
  return Status::suspicious;
}

void Ordering::take_back(std::uint32_t position) {
  if (furthest_length_ > 0) {
    furthest_order_.resize(shared_with_furthest_);
    for (; shared_with_furthest_ < furthest_length_; ++shared_with_furthest_) {
      furthest_order_.push_back(trail_.placements()[shared_with_furthest_].call);
    }
    furthest_length_ = 0;
  }
  shared_with_furthest_ = std::min<std::size_t>(shared_with_furthest_, position);
  trail_.cut(position);
  goals_.clear();
}

std::vector<CallId> Ordering::order() const {
  std::vector<CallId> calls;
  const auto add = [&](Rank call) {
    calls.push_back(inference_.entries()[agenda_[call].member].call);
  };
  if (furthest_length_ == 0) std::ranges::for_each(furthest_order_, add);
  for (const Trail::Placement& placed : trail_.placements().first(furthest_length_)) {
    add(placed.call);
  }
  return calls;
}

// A deadline may have been brought forward by a reader. The reach is told in recorded returns.
Reach Ordering::reach() const {
  CallId deadline = no_call;
  if (furthest_ < agenda_.deadlines()) {
    Member member = agenda_[furthest_].member;
    while (inference_.calls()[member].reader.member != nothing) {
      member = inference_.calls()[member].reader.member;
    }
    deadline = inference_.entries()[member].call;
  }
  return reach_among(inference_.store().history(), inference_.entries(), deadline);
}

std::size_t Ordering::bytes() const {
  return agenda_.bytes() + trail_.bytes() + clauses_.bytes() +
         (met_.capacity() + furthest_order_.capacity() + awaited_.capacity()) * sizeof(Rank);
}

}  // namespace plumbline::cells
