// Guesses where a stretch on cells starts, and orders it so that the next one can follow.

#include "cells/stretcher.hpp"

#include <algorithm>
#include <iterator>

#include <plumbline/refusal.hpp>

#include "cells/contents.hpp"
#include "cells/ordering.hpp"
#include "cells/refutation.hpp"
#include "cells/tuning.hpp"

namespace plumbline::cells {
namespace {

class CellStretcher final : public Stretcher {
 public:
  CellStretcher(const BoundModel& model, const Store& store, Watch& watch)
      : model_(model),
        history_(model.history()),
        store_(store),
        techniques_(techniques_of(model)),
        contents_(store),
        meter_(watch, unlimited_steps,
               [this] { return inference_.bytes() + ordering_.bytes() + contents_.bytes(); }),
        ordering_(inference_, techniques_, meter_) {}

  Attempt cut(const Excerpt& window, Instant boundary, std::uint64_t patience) override {
    entries_ = window.entries;
    timings_.clear();
    for (const Entry entry : entries_) {
      timings_.push_back(timing_of(history_, entry));
      timings_.back().may_be_past = timings_.back().invoked < window.begins;
    }
    Attempt attempt =
        order([&](CellId cell) { return guess(cell, window.begins); }, patience, patience);
    if (attempt.outcome != Attempt::Outcome::found) return attempt;
    const auto is_later = [&](CallId call) { return history_.invoked[call] >= boundary; };
    attempt.cut = std::ranges::find_if(attempt.order, is_later) - attempt.order.begin();
    ordering_.take_back(static_cast<std::uint32_t>(attempt.cut));
    for (const CellId cell : inference_.used()) {
      const Range value = ordering_.value(cell);
      if (value.known() && !inference_.facts(cell).start_is_arbitrary) {
        attempt.state.emplace_back(cell, value.lo);
      }
    }
    std::ranges::sort(attempt.state);
    return attempt;
  }

  // Which of two writes comes last may show only in the next stretch. So the calls that follow the
  // seam in its window are ordered too, after all of the stretch's own, and are then cut off.
  Attempt search(std::span<const Entry> entries, const Seam* from, const Seam* to,
                 std::uint64_t patience) override {
    const Seam last;
    if (to == nullptr) to = &last;
    Instant ends = least_datum;
    for (const Entry entry : entries) ends = std::max(ends, history_.invoked[entry.call]);
    entries_.clear();
    std::ranges::merge(entries, to->ahead, std::back_inserter(entries_), {}, &Entry::call,
                       &Entry::call);
    timings_.clear();
    auto ahead = to->ahead.begin();
    for (const Entry entry : entries_) {
      Timing timing = timing_of(history_, entry);
      if (ahead != to->ahead.end() && ahead->call == entry.call) {
        ++ahead;
        const Instant later = ends < never ? ends + 1 : never;
        timing = {std::max(timing.invoked, later), std::max(timing.returned, later)};
      } else if (entry.role != Role::open ||
                 std::ranges::binary_search(to->relied_on, entry.call)) {
        timing.returned = to == &last ? timing.returned : std::min(timing.returned, ends);
      }
      timings_.push_back(timing);
    }

    const auto start = [&](CellId cell) {
      if (from == nullptr) return contents_.value(cell);
      const auto known = std::ranges::lower_bound(from->state, std::pair(cell, least_datum));
      return known != from->state.end() && known->first == cell ? Range::only(known->second)
                                                                : guess(cell, from->begins);
    };
    Attempt attempt =
        order(start, patience / (from != nullptr ? patiences_of_a_guess : 1), patience);
    while (to != &last && !attempt.order.empty() &&
           timings_[member_of(attempt.order.back())].returned > ends) {
      attempt.order.pop_back();
    }
    meter_.watch()->add_progress(attempt.order.size(), 0);
    return attempt;
  }

  // What is inferred for a stretch rests on its guessed start, so the proof uses none of it.
  Decision refute(const Excerpt& window, const Attempt& failed, std::uint64_t patience) override {
    if (!techniques_.projections) return {};
    entries_ = window.entries;
    inference_.load(store_, entries_, false, meter_);
    Refutation refutation(model_, inference_, meter_, Refutation::Start::unknown);
    for (const Attempt::Suspects& conflict : failed.conflicts) {
      std::vector<Citation> suspects;
      for (const auto& [call, cell] : conflict) {
        const Member member = member_of(call);
        if (member < entries_.size() && entries_[member].call == call) {
          suspects.push_back({member, cell});
        }
      }
      refutation.suspect(suspects);
    }
    // It gets about as many steps as the ordering has spent.
    const std::uint64_t most = std::max(first_refuting_steps, std::min(patience, failed.steps / 2));
    for (std::uint64_t allowance = first_refuting_steps;
         refutation.has_cases() && refutation.steps() < most && allowance <= most; allowance *= 2) {
      std::optional<Refuted> refuted = refutation.take_turn(allowance, ordering_.concurrency());
      if (!refuted) continue;
      Decision decision{.verdict = Verdict::violation,
                        .steps = refutation.steps(),
                        .decided_by = "search",
                        .window = std::move(refuted->window)};
      if (refuted->obstacle != no_call) decision.suspects = {refuted->obstacle};
      return decision;
    }
    return {.limit = refutation.has_cases() ? Limit::budget : Limit::model,
            .steps = refutation.steps()};
  }

  bool join(std::span<const Entry> order) override { return contents_.replay(order, meter_); }
  void take_back() override { contents_.take_back(); }

 private:
  [[nodiscard]] Member member_of(CallId call) const {
    return static_cast<Member>(std::ranges::lower_bound(entries_, call, {}, &Entry::call) -
                               entries_.begin());
  }

  /// A cell that is first named after `begins` is still as it started.
  [[nodiscard]] Range guess(CellId cell, Instant begins) const {
    const CallId first = store_.first_call(cell);
    if (first == no_call || history_.invoked[first] >= begins) return store_.initial(cell);
    return store_.is_list(cell) ? Range{.lo = 0} : Range{};
  }

  /// It ends after `stall` steps without getting further.
  Attempt order(const Seed& start, std::uint64_t stall, std::uint64_t patience) {
    try {
      inference_.load_stretch(store_, entries_, timings_, start, techniques_.reads_from, meter_);
      return run_ordering(stall, tuning::patiences_a_stretch * patience);
    } catch (const Refusal&) {
      // A sum may leave 64 bits only because of the guess. If it really does, the search of the
      // whole subject says so.
      return {.outcome = Attempt::Outcome::hard};
    }
  }

  Attempt run_ordering(std::uint64_t stall, std::uint64_t most) {
    Attempt attempt;
    ordering_.start();
    const auto limit = [&] { return std::min(most, ordering_.steps_at_furthest() + stall); };
    Ordering::Status status = Ordering::Status::paused;
    while (status != Ordering::Status::given_up && ordering_.steps() < limit()) {
      const Rank furthest = ordering_.furthest();
      status = ordering_.run(limit());
      if (status == Ordering::Status::found) break;
      if (ordering_.furthest() > furthest) attempt.conflicts.clear();
      if (status == Ordering::Status::paused && !attempt.conflicts.empty()) continue;
      note_conflict(ordering_.first_suspects(), attempt);
      if (status != Ordering::Status::paused) note_conflict(ordering_.suspects(), attempt);
    }
    attempt.outcome = status == Ordering::Status::found ? Attempt::Outcome::found
                      : ordering_.steps() >= most       ? Attempt::Outcome::hard
                                                        : Attempt::Outcome::stuck;
    attempt.steps = ordering_.steps();
    attempt.order = ordering_.order();
    return attempt;
  }

  /// Adds the suspects, with the readers from which their deadlines and places were inferred.
  void note_conflict(std::span<const Citation> suspects, Attempt& attempt) const {
    std::vector<Citation> all = observers_of(inference_, suspects);
    all.insert(all.end(), suspects.begin(), suspects.end());
    Attempt::Suspects& named = attempt.conflicts.emplace_back();
    for (Citation cited : all) {
      for (; cited.member != nothing; cited = inference_.calls()[cited.member].reader) {
        named.emplace_back(entries_[cited.member].call, cited.cell);
      }
    }
  }

  const BoundModel& model_;
  const History& history_;
  const Store& store_;
  const Techniques& techniques_;
  Contents contents_;
  Inference inference_;
  Meter meter_;
  Ordering ordering_;
  std::vector<Entry> entries_;
  std::vector<Timing> timings_;
};

}  // namespace

std::unique_ptr<Stretcher> make_stretcher(const BoundModel& model, const Store& store,
                                          Watch& watch) {
  return std::make_unique<CellStretcher>(model, store, watch);
}

}  // namespace plumbline::cells
