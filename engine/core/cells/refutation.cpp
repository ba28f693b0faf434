#include "cells/refutation.hpp"

#include <algorithm>

#include "cells/scoped_model.hpp"
#include "cells/tuning.hpp"

namespace plumbline::cells {
namespace {

// The suspects alone come first, then all the calls among them, and then ever longer stretches, on
// few cells and on all by turns.
Extent extent_of(std::size_t number, std::size_t concurrency) {
  if (number < 2) return {.from_initial = number == 1};
  if (number == 2) return {.all_calls = true};
  const std::size_t round = (number - 3) / 3;
  return {.cells = static_cast<Extent::Cells>((number - 3) % 3),
          .all_calls = true,
          .from_initial = round > 0,
          .margin = (concurrency + 4) << (2 * round)};
}

}  // namespace

void Refutation::start() {
  cases_.clear();
  returns_.clear();
  steps_ = 0;
}

void Refutation::suspect(std::span<const Citation> suspects) {
  const auto is_same = [&](const Case& known) {
    return std::ranges::equal(known.suspects, suspects);
  };
  if (suspects.empty() || !inference_.store().keys_are_known() ||
      std::ranges::any_of(cases_, is_same))
    return;
  if (cases_.size() > 2) cases_.pop_back();
  cases_.push_back({.suspects = {suspects.begin(), suspects.end()}});
}

bool Refutation::has_cases() const { return !std::ranges::all_of(cases_, &Case::closed); }

std::optional<Refuted> Refutation::take_turn(std::uint64_t allowance, std::size_t concurrency) {
  if (returns_.empty()) {
    for (const Inferred& call : inference_.calls()) {
      if (call.returned != never) returns_.push_back(call.returned);
    }
    std::ranges::stable_sort(returns_);
  }
  for (Case& open : cases_) {
    if (open.closed) continue;
    if (auto refuted = pursue(open, allowance, concurrency)) return refuted;
  }
  return std::nullopt;
}

std::optional<Refuted> Refutation::pursue(Case& open, std::uint64_t allowance,
                                          std::size_t concurrency) {
  unsigned undecided = 0;
  for (std::size_t number = 0; undecided < most_undecided_projections; ++number) {
    Extent extent = extent_of(number, concurrency);
    extent.from_initial &= start_ == Start::initial;
    if (extent.margin / 4 > returns_.size() + concurrency + 4) break;
    if (number == open.passed.size()) open.passed.push_back(false);
    if (open.passed[number]) continue;

    Projection cut = project(inference_, open.suspects, returns_, extent, meter_);
    steps_ += 1 + inference_.calls().size() / calls_a_step_of_cutting;
    if (cut.entries.size() > allowance) {
      ++undecided;
      continue;
    }
    const Decision decision = judge(std::move(cut), allowance);
    if (decision.verdict == Verdict::violation) {
      return Refuted{self_contained(open.suspects, extent, allowance),
                     decision.suspects.empty() ? decision.reach.deadline : decision.suspects[0]};
    }
    if (decision.limit == Limit::timeout || decision.limit == Limit::cancelled) {
      throw Interrupted(*decision.limit);
    }
    open.passed[number] = decision.limit != Limit::budget;
    undecided += open.passed[number] ? 0 : 1;
  }
  open.closed = undecided == 0;
  return std::nullopt;
}

Decision Refutation::judge(Projection cut, std::uint64_t allowance) {
  const auto scoped = std::make_shared<ScopedModel>(model_, inference_.store(), cut.scope);
  Decision decision =
      decide(*scoped, cut.entries, {.budget = allowance, .witness = false}, *meter_.watch());
  steps_ += decision.steps;
  if (decision.verdict == Verdict::violation) {
    decision.window = {std::move(cut.entries), scoped, cut.from_initial};
  }
  return decision;
}

// The inference draws on calls that a projection leaves out, such as the later read that shows
// where an element went. A reader can follow a proof only if it holds those calls, so this looks
// for one that needs nothing inferred: with the same suspects, and then with such reads among them.
// The window is empty if there is none.
RefutedWindow Refutation::self_contained(std::vector<Citation> suspects, Extent extent,
                                         std::uint64_t allowance) {
  extent.as_recorded = true;
  for (std::vector<Citation> observers = observers_of(inference_, suspects);; observers.clear()) {
    Projection cut = project(inference_, suspects, returns_, extent, meter_);
    cut.scope->inferred.clear();
    Decision decision = judge(std::move(cut), allowance);
    if (decision.verdict == Verdict::violation) return std::move(decision.window);
    if (observers.empty()) return {};
    suspects.insert(suspects.end(), observers.begin(), observers.end());
  }
}

std::vector<Citation> observers_of(const Inference& inference, std::span<const Citation> suspects) {
  std::vector<Citation> observers;
  for (const auto [member, cell] : suspects) {
    if (member == nothing || cell == no_cell) continue;
    const CellFacts& facts = inference.facts(cell);
    for (const Path& path : inference.calls()[member].action.paths) {
      const Datum* position = path.expected(cell);
      const auto appends = [list = cell](const Elements& part) {
        return part.appended && part.list == list;
      };
      if (position == nullptr || *position < facts.first_slot ||
          *position - facts.first_slot >= std::ssize(facts.slots) ||
          std::ranges::none_of(path.lists, appends))
        continue;
      observers.push_back({facts.slots[*position - facts.first_slot].observer, cell});
    }
  }
  return observers;
}

}  // namespace plumbline::cells
