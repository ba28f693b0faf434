#include "cells/projection.hpp"

#include <algorithm>
#include <limits>

namespace plumbline::cells {
namespace {

/// A copy that outlives the inference.
Action copy_of(const Action& action, Arena& arena) {
  std::vector<Path> paths;
  for (const Path& path : action.paths) {
    std::vector<Elements> lists(path.lists.begin(), path.lists.end());
    for (Elements& part : lists) part.data = arena.keep(part.data);
    paths.push_back({arena.keep(path.guards), arena.keep(path.writes), arena.keep(lists)});
  }
  return {arena.keep(paths), action.opaque, action.read_only};
}

class Projector {
 public:
  Projector(const Inference& inference, const Extent& extent)
      : inference_(inference),
        calls_(inference.calls()),
        extent_(extent),
        all_cells_(extent.cells == Extent::Cells::all) {}

  /// An unanswered call that need not happen proves nothing, so it is no suspect.
  void suspect(Citation cited) {
    for (; cited.member != nothing; cited = calls_[cited.member].reader) {
      follow(cited.cell);
      if (calls_[cited.member].returned == never || !suspects_.insert(cited.member).second) return;
      begin_ = std::min(begin_, calls_[cited.member].invoked);
      const Instant recorded = end_of(cited.member);
      end_ = std::max({end_, calls_[cited.member].invoked,
                       recorded == never ? calls_[cited.member].returned : recorded});
      if (extent_.cells == Extent::Cells::suspected) continue;
      for_each_cell(calls_[cited.member].action, [&](CellId cell) { follow(cell); });
    }
  }

  void widen(std::span<const Instant> returns) {
    if (extent_.margin == 0 || suspects_.empty()) return;
    const auto margin = static_cast<std::ptrdiff_t>(extent_.margin);
    const auto first = std::ranges::lower_bound(returns, begin_) - returns.begin() - margin;
    const auto last = std::ranges::lower_bound(returns, end_) - returns.begin() + margin;
    begin_ = first < 0 ? std::numeric_limits<Instant>::min() : returns[first];
    end_ = std::max(end_, returns[std::min(last, std::ssize(returns) - 1)]);
  }

  Projection cut(Meter& meter) {
    for (const Member suspect : suspects_) note_needs(calls_[suspect].action);
    Projection made{.scope = std::make_shared<Scope>()};
    bool anything_earlier = false;
    for (Member member = 0; member < calls_.size(); ++member) {
      meter.step();
      const Inferred& call = calls_[member];
      if (call.invoked > end_) continue;
      const bool earlier = call.invoked < begin_;
      anything_earlier |= earlier && !call.action.read_only;
      const bool heeded = extent_.all_calls || suspects_.contains(member);
      const bool matters = helps(call.action, earlier) || (heeded && observes(call.action));
      const Instant returned = end_of(member);
      if (!matters || returned < begin_) continue;

      Entry entry = inference_.entries()[member];
      const bool inside = !earlier && returned <= end_;
      if (!inside && entry.role == Role::mandatory) entry.role = Role::optional;
      // A call that may lie outside and only looks can be left out.
      if (!inside && call.action.read_only) continue;
      made.entries.push_back(entry);
      if (!heeded) made.scope->unheeded.insert(entry.call);
      if (heeded && inside) {
        Scope::Pinned& pinned = made.scope->inferred[entry.call];
        pinned.action = copy_of(call.action, made.scope->arena);
        for (const Member reader : call.pinned_by) {
          if (suspects_.contains(reader) && inference_.entries()[reader].role != Role::open) {
            pinned.readers.push_back(inference_.entries()[reader].call);
          }
        }
      }
    }

    made.from_initial = extent_.from_initial && all_cells_ && !anything_earlier;
    made.scope->others = made.from_initial ? Scope::Others::initial
                         : all_cells_      ? Scope::Others::unknown
                                           : Scope::Others::hidden;
    for (const auto& [cell, use] : cells_) {
      const bool initial = extent_.from_initial && !use.affected_earlier && !is_loose(cell) &&
                           !(anything_earlier && !inference_.facts_hold());
      const Range first = inference_.store().initial(cell);
      Range start = inference_.store().is_list(cell) ? Range{.lo = 0} : Range{};
      if (grows(cell) && extent_.from_initial) start.lo = first.lo;
      made.scope->cells[cell] = {initial ? first : start, is_loose(cell)};
      made.from_initial |= initial;
    }
    return made;
  }

 private:
  struct Use {
    std::vector<Guard> needs;  ///< the suspects' guards
    bool every_write = false;  ///< some call may compute from it, so each of its values matters
    bool affected_earlier = false;
  };

  [[nodiscard]] Instant end_of(Member member) const {
    if (!extent_.as_recorded) return calls_[member].returned;
    const Entry entry = inference_.entries()[member];
    return entry.role == Role::open ? never : inference_.store().history().returned[entry.call];
  }
  [[nodiscard]] bool grows(CellId cell) const {
    return inference_.facts_hold() && inference_.facts(cell).grows;
  }
  [[nodiscard]] bool is_loose(CellId cell) const { return !extent_.all_calls && grows(cell); }

  void follow(CellId cell) {
    if (cell == no_cell || !cells_.try_emplace(cell).second) return;
    const CellFacts& facts = inference_.facts(cell);
    cells_[cell].every_write =
        extent_.all_calls || facts.read_by_a_write || !inference_.facts_hold();
    follow(facts.source);
  }

  void note_needs(const Action& action) {
    for (const Path& path : action.paths) {
      for (const Guard& guard : path.guards) {
        if (const auto use = cells_.find(guard.cell); use != cells_.end()) {
          use->second.needs.push_back(guard);
        }
      }
    }
  }

  /// Whether the call may write something that a heeded call depends on.
  bool helps(const Action& action, bool earlier) {
    bool found = action.writes_anywhere() || (all_cells_ && !action.read_only);
    for (const Path& path : action.paths) {
      for (const Write& write : path.writes) {
        const auto use = cells_.find(write.cell);
        if (use == cells_.end() || is_loose(write.cell)) continue;
        const auto takes = [&](const Guard& need) {
          return need.admits(Range::only(write.offset));
        };
        if (use->second.every_write || !write.is_constant() ||
            std::ranges::any_of(use->second.needs, takes)) {
          use->second.affected_earlier |= earlier;
          found = true;
        }
      }
    }
    return found;
  }

  [[nodiscard]] bool observes(const Action& action) const {
    bool found = all_cells_ || action.paths.empty();
    for_each_cell(action, [&](CellId cell) { found = found || cells_.contains(cell); });
    return found;
  }

  const Inference& inference_;
  std::span<const Inferred> calls_;
  const Extent& extent_;
  bool all_cells_;
  boost::unordered_flat_set<Member> suspects_;
  boost::unordered_flat_map<CellId, Use> cells_;
  Instant begin_ = never;
  Instant end_ = std::numeric_limits<Instant>::min();
};

}  // namespace

Projection project(const Inference& inference, std::span<const Citation> suspects,
                   std::span<const Instant> returns, const Extent& extent, Meter& meter) {
  Projector projector(inference, extent);
  for (const Citation cited : suspects) projector.suspect(cited);
  projector.widen(returns);
  return projector.cut(meter);
}

}  // namespace plumbline::cells
