// Searches stretches ahead on the pool, and joins them in order. A stretch's result depends on the
// calls alone, and only what is joined is counted, so the number of threads changes nothing.

#include "search/stretches.hpp"

#include <algorithm>
#include <cassert>
#include <limits>
#include <mutex>
#include <optional>

#include <tbb/enumerable_thread_specific.h>

#include "search/boundaries.hpp"
#include "search/in_parallel.hpp"
#include "search/tuning.hpp"

namespace plumbline {
namespace {

/// The stretches from `first` up to `end`, searched as one.
struct Part {
  std::size_t first = 0;
  std::size_t end = 0;  ///< 0 if it has no seam at one end, and so was not searched
  Attempt attempt;
  std::vector<Entry> placed;  ///< the attempt's order with its roles, until it is joined
  std::vector<Entry> open;
  /// In the order; and once it is joined, in the orders before it too.
  Instant last_invocation = std::numeric_limits<Instant>::min();
  Instant first_return = never;  ///< of its mandatory calls
};

/// The work on one subject.
class Stitching {
 public:
  Stitching(const BoundModel& model, const Subject& subject, std::size_t margin,
            const MakeStretcher& make)
      : history_(model.history()),
        entries_(subject.entries),
        make_(make),
        boundaries_(history_, entries_, techniques_of(model).stretch_calls, margin),
        patience_(tuning::least_patience +
                  tuning::patience_a_call * entries_.size() / boundaries_.stretches()),
        fewest_stretches_(techniques_of(model).fewest_stretches),
        seams_(boundaries_.stretches()) {}

  Finding run(std::uint64_t step_limit) {
    if (!boundaries_.usable() || boundaries_.stretches() < fewest_stretches_)
      return Finding::given_up;
    if (!joiner_) joiner_ = make_();
    Finding finding = Finding::nothing;
    const auto search_ahead = [&](std::size_t first) {
      std::unique_ptr<Stretcher>& worker = workers_.local();
      if (!worker) worker = make_();
      if (first > 0 && seam(*worker, first) == nullptr) return Part{.first = first};
      return search(*worker, first, first + 1, seam(*worker, first), {}, patience_);
    };
    const auto take = [&](Part& part) {
      if (part.first < next()) return true;
      count(part);
      if (part.attempt.outcome != Attempt::Outcome::found || !join(part)) finding = mend(part);
      if (next() == boundaries_.stretches()) finding = Finding::witness;
      return finding == Finding::nothing && steps_ < step_limit;
    };
    make_ahead(next(), boundaries_.stretches(), search_ahead, take, [](const Part&) {});
    return finding;
  }

  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] std::size_t bytes() const {
    return boundaries_.bytes() + joined_calls_ * sizeof(CallId);
  }
  /// A monitor is named only if it decided every stretch.
  [[nodiscard]] std::string_view name() const {
    if (refutation_) return refutation_->decided_by;
    const auto is_alike = [&](const Part& part) {
      return part.attempt.decided_by == parts_[0].attempt.decided_by;
    };
    return std::ranges::all_of(parts_, is_alike) ? parts_[0].attempt.decided_by : "search";
  }

  [[nodiscard]] std::vector<CallId> order() const {
    std::vector<CallId> calls;
    calls.reserve(joined_calls_);
    for (const Part& part : parts_) {
      calls.insert(calls.end(), part.attempt.order.begin(), part.attempt.order.end());
    }
    return calls;
  }

  void report_failure(Decision& decision) const {
    if (refutation_) {
      decision.suspects = refutation_->suspects;
      decision.window = refutation_->window;
    }
    std::vector<CallId> calls = order();
    std::vector<bool> placed(history_.size());
    for (const CallId call : calls) placed[call] = true;
    CallId due = no_call;
    CallId last = no_call;
    for (const auto [call, role] : entries_) {
      if (role != Role::mandatory) continue;
      if (last == no_call || history_.returned[call] >= history_.returned[last]) last = call;
      if (placed[call]) continue;
      if (due == no_call || history_.returned[call] < history_.returned[due]) due = call;
    }
    // The budget may have run out within the last stretch, although that has been joined.
    if (due == no_call) due = last;
    const Reach reach = reach_among(history_, entries_, due);
    if (decision.reach.deadline != no_call && reach.calls_passed <= decision.reach.calls_passed) {
      return;
    }
    const auto is_late = [&](CallId call) {
      return due != no_call && history_.invoked[call] > history_.returned[due];
    };
    calls.erase(std::ranges::find_if(calls, is_late), calls.end());
    decision.reach = reach;
    decision.order = std::move(calls);
  }

 private:
  /// Whichever thread first needs a seam finds it.
  struct SharedSeam {
    std::mutex mutex;
    std::optional<Seam> found;
    std::optional<std::uint64_t> steps;
  };

  [[nodiscard]] std::size_t next() const { return parts_.empty() ? 0 : parts_.back().end; }

  /// Null at the ends of the subject, and where the window gave none.
  const Seam* seam(Stretcher& worker, std::size_t boundary) {
    if (boundary == 0 || boundary == boundaries_.stretches()) return nullptr;
    SharedSeam& shared = seams_[boundary];
    const std::lock_guard lock(shared.mutex);
    if (!shared.steps) {
      const Excerpt window = boundaries_.window_at(boundary);
      Attempt attempt = worker.cut(window, boundaries_.instant(boundary),
                                   patience_ / tuning::window_patiences_a_stretch);
      const std::uint64_t steps = attempt.steps;
      if (attempt.outcome == Attempt::Outcome::found) {
        shared.found = boundaries_.seam_of(boundary, window, std::move(attempt));
      }
      shared.steps = steps;
    }
    return shared.found ? &*shared.found : nullptr;
  }

  /// Searches from the seam at `first` to the first one from `end` on.
  Part search(Stretcher& worker, std::size_t first, std::size_t end, const Seam* guessed,
              std::span<const Entry> more, std::uint64_t patience) {
    for (unsigned missing = 0; end < boundaries_.stretches() && !seam(worker, end); ++end) {
      if (++missing > tuning::most_missing_seams) return {.first = first};
    }
    const Seam* const to = seam(worker, end);
    const std::vector<Entry> entries =
        boundaries_.between(first, seam(worker, first), end, to, more);
    Part part{.first = first, .end = end, .attempt = worker.search(entries, guessed, to, patience)};
    for (const Entry entry : entries) {
      if (entry.role == Role::open) {
        part.open.push_back(entry);
      } else {
        part.first_return = std::min(part.first_return, history_.returned[entry.call]);
      }
    }
    part.placed.reserve(part.attempt.order.size());
    for (const CallId call : part.attempt.order) {
      part.placed.push_back(boundaries_.entry(call));
      part.last_invocation = std::max(part.last_invocation, history_.invoked[call]);
    }
    return part;
  }

  void count(const Part& part) {
    steps_ += part.attempt.steps;
    for (; counted_seams_ < std::min(part.end, seams_.size() - 1); ++counted_seams_) {
      seam(*joiner_, counted_seams_ + 1);
      steps_ += seams_[counted_seams_ + 1].steps.value_or(0);
    }
  }

  /// Leaves the part as it is if it fails.
  bool join(Part& part) {
    assert(part.first == next());
    if (!parts_.empty()) {
      if (part.first_return < parts_.back().last_invocation) return false;
      part.last_invocation = std::max(part.last_invocation, parts_.back().last_invocation);
    }
    if (!joiner_->join(part.placed)) return false;
    part.placed = std::vector<Entry>();
    joined_calls_ += part.attempt.order.size();
    parts_.push_back(std::move(part));
    return true;
  }

  /// The open calls that the last part was given and did not use. No other part has them.
  [[nodiscard]] std::vector<Entry> left_over() const {
    if (parts_.empty()) return {};
    std::vector<CallId> used;
    for (const CallId call : parts_.back().attempt.order) {
      if (boundaries_.entry(call).role == Role::open) used.push_back(call);
    }
    std::ranges::sort(used);
    std::vector<Entry> unused = parts_.back().open;
    std::erase_if(unused, [&](Entry open) { return std::ranges::binary_search(used, open.call); });
    return unused;
  }

  // A witness that does not join most often needs the stretch before it to end otherwise. A stretch
  // that has none may hold a violation, or need another start, an older open call or another end.
  // After those guesses the search widens on both sides, while that is cheap beside the whole.
  Finding mend(Part& part) {
    const std::uint64_t patience = patience_ + entries_.size();
    bool may_refute = true;
    for (std::size_t round = 0; part.end != 0; ++round) {
      const bool found = part.attempt.outcome == Attempt::Outcome::found;
      if (!found && may_refute) {
        may_refute = refute(part, round == 0 ? patience_ : patience) == Limit::budget && round == 0;
        if (refutation_) return Finding::refutation;
      }
      const std::size_t width = part.end - part.first;
      const bool hard = part.attempt.outcome == Attempt::Outcome::hard;
      const std::size_t spare = boundaries_.stretches() / tuning::stretches_a_widening;
      if (round > 0 && width == boundaries_.stretches()) break;
      if (round > (hard ? 0 : 1) && width > spare) break;
      if (searched_again_ >= tuning::stretches_searched_again + spare +
                                 part.first / tuning::joins_for_another_search) {
        break;
      }

      const std::size_t more = (width + 1) / 2;
      const std::size_t back = round == 0 && !found ? 0 : std::min(more, part.first);
      const std::size_t on = round == 0 && (found || hard) ? 0 : more;
      for (; next() > part.first - back; parts_.pop_back()) {
        joiner_->take_back();
        joined_calls_ -= parts_.back().attempt.order.size();
      }
      part = search(*joiner_, next(), std::min(part.end + on, boundaries_.stretches()), nullptr,
                    left_over(), patience);
      searched_again_ += std::max(part.end, part.first) - part.first;
      count(part);
      if (part.attempt.outcome == Attempt::Outcome::found && join(part)) return Finding::nothing;
    }
    return Finding::given_up;
  }

  /// Sets `refutation_`, or returns what ended the attempt.
  std::optional<Limit> refute(Part& part, std::uint64_t patience) {
    Decision decision =
        joiner_->refute(boundaries_.window_over(part.first, part.end), part.attempt, patience);
    steps_ += decision.steps;
    if (decision.verdict != Verdict::violation) return decision.limit;
    refutation_ = std::move(decision);
    // The explanation starts from the longest order, so this one is added as far as it came.
    part.end = part.first;
    join(part);
    return std::nullopt;
  }

  const History& history_;
  std::span<const Entry> entries_;
  const MakeStretcher& make_;
  Boundaries boundaries_;
  std::uint64_t patience_;
  std::size_t fewest_stretches_;
  std::vector<SharedSeam> seams_;  ///< by boundary
  tbb::enumerable_thread_specific<std::unique_ptr<Stretcher>> workers_;

  std::unique_ptr<Stretcher> joiner_;
  std::vector<Part> parts_;  ///< those that are joined
  std::size_t joined_calls_ = 0;
  std::size_t counted_seams_ = 0;
  std::size_t searched_again_ = 0;  ///< in stretches
  std::uint64_t steps_ = 0;
  std::optional<Decision> refutation_;
};

class Stretches final : public Strategy {
 public:
  Stretches(const BoundModel& model, Watch& watch, std::size_t margins, MakeStretcher make)
      : model_(model), margins_(margins), charge_(watch.memory()), make_(std::move(make)) {}

  void begin(Subject& subject) override {
    subject_ = &subject;
    drop();
    steps_ = 0;
  }

  Finding run(std::uint64_t step_limit) override {
    const Techniques& techniques = techniques_of(model_);
    if (!techniques.stretches ||
        subject_->entries.size() / techniques.fewest_stretches < techniques.stretch_calls) {
      return Finding::given_up;
    }
    Finding finding = Finding::given_up;
    try {
      const std::size_t margin = techniques.stretch_calls / margins_;
      if (!work_) work_ = std::make_unique<Stitching>(model_, *subject_, margin, make_);
      finding = work_->run(step_limit);
    } catch (const Interrupted& interrupted) {
      if (interrupted.limit() != Limit::memory) throw;
      subject_->pressed = true;
    }
    steps_ = steps();
    charge_.set(work_ ? work_->bytes() : 0);
    if (finding == Finding::given_up) drop();
    return finding;
  }

  [[nodiscard]] std::uint64_t steps() const override { return work_ ? work_->steps() : steps_; }
  [[nodiscard]] std::string_view name() const override { return work_->name(); }
  [[nodiscard]] bool precedes_monitor() const override { return true; }
  void report(Finding finding, Decision& decision) override {
    if (finding != Finding::witness) {
      if (work_) work_->report_failure(decision);
    } else if (subject_->wants_witness) {
      decision.order = work_->order();
    }
  }

 private:
  void drop() {
    work_.reset();
    charge_.set(0);
  }

  const BoundModel& model_;
  std::size_t margins_;
  MemoryCharge charge_;
  MakeStretcher make_;
  Subject* subject_ = nullptr;
  std::unique_ptr<Stitching> work_;
  std::uint64_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_stretches(const BoundModel& model, Watch& watch,
                                         std::size_t margins_a_stretch, MakeStretcher make) {
  return std::make_unique<Stretches>(model, watch, margins_a_stretch, std::move(make));
}

}  // namespace plumbline
