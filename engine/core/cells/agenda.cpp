#include "cells/agenda.hpp"

#include <algorithm>

#include "cells/tuning.hpp"
#include "check/client_order.hpp"
#include "search/ranking.hpp"

namespace plumbline::cells {

void Agenda::load(const Inference& inference, Meter& meter) {
  rank(inference);
  for (const CellId cell : written_) writers_[cell] = {};
  written_.clear();
  versions_ = {};
  // Room that is reserved and never touched costs nothing.
  const std::size_t mentions = inference.guards() + 2 * inference.writes();
  versions_.reserve(inference.writes() / 2);
  rosters_.reserve(2 * mentions);
  enrolled_.reserve(mentions);
  rosters_.assign(nobody.computing() + 1, {});
  enrolled_.clear();
  for (Rank call = 0; call < calls_.size(); ++call) {
    meter.step();
    enrol(inference, call);
  }
  enrol_predecessors(inference, meter);

  // A counting sort, which keeps each roster in the order of its ranks.
  rosters_.emplace_back();
  for (const auto& [roster, call] : enrolled_) ++rosters_[roster].cursor;
  std::uint32_t begin = 0;
  for (Extent& roster : rosters_) {
    roster.begin = begin;
    begin += std::exchange(roster.cursor, begin);
  }
  ranks_.resize(begin);
  for (const auto& [roster, call] : enrolled_) ranks_[rosters_[roster].cursor++] = call;
  for (Extent& roster : rosters_) roster.cursor = roster.begin;
  enrolled_ = decltype(enrolled_)();
  note_wanted(inference);
}

void Agenda::rank(const Inference& inference) {
  const std::span<const Inferred> calls = inference.calls();
  using Timed = std::pair<Instant, Member>;
  std::vector<Timed> timed;
  std::vector<Timed> open;
  timed.reserve(calls.size());
  for (Member member = 0; member < calls.size(); ++member) {
    if (calls[member].returned != never) {
      timed.emplace_back(calls[member].returned, member);
    } else if (!calls[member].action.read_only) {
      open.emplace_back(calls[member].invoked, member);
    }
  }
  const auto instant_of = [](const Timed& call) { return call.first; };
  sort_by_instant(std::span(timed), instant_of);
  sort_by_instant(std::span(open), instant_of);
  deadlines_ = static_cast<Rank>(timed.size());

  std::vector<Instant> padded(return_padding + timed.size(), least_datum);
  const std::span<Instant> returns = std::span(padded).subspan(return_padding);
  std::ranges::transform(timed, returns.begin(), instant_of);
  calls_.clear();
  calls_.reserve(timed.size() + open.size());
  const auto add = [&](Member member) {
    const Inferred& call = calls[member];
    // A reader may have brought a deadline forward, even to before the invocation.
    const Rank from =
        calls_.size() < deadlines_ && call.invoked <= call.returned
            ? first_return_from(returns.data(), call.invoked, static_cast<Rank>(calls_.size()))
            : static_cast<Rank>(std::ranges::lower_bound(returns, call.invoked) - returns.begin());
    calls_.push_back({call.action, member, from, 0});
  };
  for (const Timed& call : timed) add(call.second);
  for (const Timed& call : open) add(call.second);

  std::uint64_t in_flight = 0;
  std::vector<Rank> spans(deadlines_ + 1);
  for (Rank call = 0; call < deadlines_; ++call) {
    const Rank first = std::min(calls_[call].from, call);
    calls_[first].reach = call;
    in_flight += spans[call] = call - first + 1;
  }
  for (Rank call = 1; call < deadlines_; ++call) {
    calls_[call].reach = std::max(calls_[call].reach, calls_[call - 1].reach);
  }
  const auto long_call = spans.end() - 1 - deadlines_ / one_call_in_so_many_is_long;
  std::ranges::nth_element(spans, long_call);
  long_span_ = *long_call;
  concurrency_ = static_cast<std::uint32_t>(in_flight / std::max(deadlines_, Rank{1}));
}

Roster Agenda::add_rosters(std::uint32_t count) {
  rosters_.resize(rosters_.size() + count);
  return static_cast<Roster>(rosters_.size() - count);
}

Version& Agenda::version_for(CellId cell, Datum value) {
  const auto [found, is_new] = versions_.try_emplace({cell, value});
  if (is_new) found->second.rosters = add_rosters(2);
  return found->second;
}

void Agenda::enrol(const Inference& inference, Rank call) {
  const Action& action = calls_[call].action;
  const bool certain = call < deadlines_ && action.paths.size() == 1;
  const std::size_t first = enrolled_.size();
  const auto add = [&](Roster roster) {
    const std::pair entry{roster, call};
    const auto own = enrolled_.begin() + static_cast<std::ptrdiff_t>(first);
    if (action.paths.size() == 1 || std::find(own, enrolled_.end(), entry) == enrolled_.end()) {
      enrolled_.push_back(entry);
    }
  };
  if (action.writes_anywhere()) add(anywhere);
  for (const Path& path : action.paths) {
    for (const Guard& guard : path.guards) {
      if (!certain || !guard.is_equality()) continue;
      Version& version = version_for(guard.cell, guard.range.lo);
      add(version.readers());
      if (version.last_reader == nothing || calls_[version.last_reader].from < calls_[call].from) {
        version.last_reader = call;
      }
    }
    for (const Write& write : path.writes) {
      if (write.cell >= writers_.size()) writers_.resize(2 * std::size_t{write.cell} + 1);
      Writers& writers = writers_[write.cell];
      if (writers.rosters == nothing) {
        writers.rosters = add_rosters(3);
        written_.push_back(write.cell);
      }
      if (!write.is_constant()) {
        add(writers.computing());
      } else if (!inference.facts(write.cell).grows) {
        add(certain ? writers.certain() : writers.doubtful());
        add(version_for(write.cell, write.offset).makers());
      } else if (!certain || path.expected(write.cell) == nullptr) {
        add(writers.doubtful());
      }
    }
  }
}

void Agenda::enrol_predecessors(const Inference& inference, Meter& meter) {
  const History& history = inference.store().history();
  first_predecessors_ = nothing;
  if (!history.clock || !history.clock->client_order) return;
  first_predecessors_ = add_rosters(static_cast<std::uint32_t>(calls_.size()));
  std::vector<Rank> ranks(inference.calls().size(), nothing);
  for (Rank call = 0; call < calls_.size(); ++call) ranks[calls_[call].member] = call;
  for (const auto [before, after] : client_edges(history, inference.entries(), meter)) {
    if (ranks[after] != nothing)
      enrolled_.emplace_back(first_predecessors_ + ranks[after], ranks[before]);
  }
}

// A row was seen with the revision 7, and no call is known to have stored that. Then whichever call
// takes the store's revision from 6 to 7 must be one that changes this row.
void Agenda::note_wanted(const Inference& inference) {
  const auto is_copy = [&](CellId cell) { return inference.facts(cell).source != no_cell; };
  if (std::ranges::none_of(written_, is_copy)) return;
  std::vector<std::pair<CellId, Datum>> unmade;
  for (const auto& [name, version] : versions_) {
    const auto [cell, value] = name;
    if (is_copy(cell) && inference.facts(inference.facts(cell).source).grows &&
        all(version.makers()).empty() && !inference.may_start_with(cell, value)) {
      unmade.push_back(name);
    }
  }
  std::ranges::sort(unmade);
  for (const auto& [cell, value] : unmade) {
    const CellFacts& facts = inference.facts(cell);
    Datum before = 0;
    if (__builtin_sub_overflow(value, facts.offset, &before)) continue;
    Version& version =
        versions_.try_emplace({facts.source, before}, Version{nobody.rosters}).first->second;
    version.wanted_cell = cell;
    version.wanted_value = value;
  }
}

std::size_t Agenda::bytes() const {
  return calls_.capacity() * sizeof(Ranked) + writers_.capacity() * sizeof(Writers) +
         versions_.bucket_count() * sizeof(Versions::value_type) +
         rosters_.size() * sizeof(Extent) + ranks_.capacity() * sizeof(Rank) +
         enrolled_.size() * sizeof(enrolled_.front());
}

}  // namespace plumbline::cells
