#include "properties.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <plumbline/checker.hpp>
#include <plumbline/report.hpp>

#include "explain/any_state.hpp"
#include "explain/replay.hpp"
#include "explain/weakening.hpp"
#include "search/decide.hpp"
#include "support/brute_force.hpp"

namespace plumbline::testing {
namespace {

using explaining::Entries;
using explaining::prefix_ending_in;
using explaining::with_open;
using explaining::with_rest_optional;

constexpr std::size_t brute_force_calls = 12;

Verdict judge(const BoundModel& model, const Entries& entries) {
  if (entries.size() <= brute_force_calls) return brute_force(model, entries);
  const Options options{.budget = 2'000'000, .witness = false};
  Watch watch(options);
  return decide(model, entries, options, watch).verdict;
}

Entries prefix_of(const BoundModel& model, const Result& result) {
  return prefix_ending_in(model.history(), entries_of(model.history(), result.subject_calls),
                          result.explanation->failing.call);
}

std::string broken_prefix_promise(const BoundModel& model, const Result& result) {
  const Explanation& explanation = *result.explanation;
  const Entries prefix = prefix_of(model, result);
  if (explanation.certainty == Certainty::guess) return {};
  if (judge(model, prefix) == Verdict::linearizable) return "the failing call's prefix passes";
  const Entries before = with_open(prefix, explanation.failing.call);
  // Only steps that the model cannot confirm may lead up to the failing call.
  if (explanation.certainty != Certainty::first || judge(model, before) == Verdict::unknown)
    return {};
  // A model on cells has no step for a read whose answer the cut has taken away.
  Watch watch({});
  explaining::Trials trials({}, 0, watch);
  const std::vector<CallId> readers = explaining::readers_among(model, before, trials);
  std::vector<CallId> order = result.order;
  std::erase_if(order, [&](CallId call) {
    return std::ranges::binary_search(readers, call) &&
           !explaining::returns_before(model.history(), call, explanation.failing.call);
  });
  const std::string fault = fault_in_order(model, before, order);
  return fault.empty() ? "" : "the order does not explain what came before: " + fault;
}

class ShrunkJudge {
 public:
  ShrunkJudge(const BoundModel& original, const Result& result)
      : shrunk_(*result.explanation->shrunk),
        failing_(result.explanation->failing),
        first_(result.explanation->certainty == Certainty::first),
        on_cells_(original.from_any_state() != nullptr),
        restarted_(shrunk_.initial ? original.starting_from(*shrunk_.initial) : nullptr),
        model_(restarted_ ? *restarted_ : original),
        any_state_(shrunk_.from_any_state ? explaining::from_any_state(original) : nullptr),
        kept_(prefix_ending_in(original.history(), entries_of(shrunk_), failing_.call)),
        background_(entries_of(original.history(), result.subject_calls)) {
    if (shrunk_.initial && shrunk_.conclusive) leave_out_the_prefix(original, result);
  }

  std::string broken_promise() {
    if (background_.empty()) return "no prefix of the order ends in the stated state";
    if (kept_.size() != shrunk_.calls.size()) return "it has a call from after the failure";
    if (!std::ranges::is_sorted(shrunk_.calls, {}, &CitedCall::invoked))
      return "it is out of order";
    if (std::ranges::count(kept_, Entry{failing_.call, Role::mandatory}) != 1) {
      return "the failing call is not kept";
    }
    const BoundModel& start = any_state_ ? *any_state_ : model_;
    if (judge(start, kept_) != Verdict::violation) return "it does not fail alone";
    if (first_ && !on_cells_ &&
        judge(start, with_open(entries_of(shrunk_), failing_.call)) == Verdict::violation) {
      return "it fails without the failing call's answer";
    }
    if (!shrunk_.conclusive) return {};
    if (among_the_dropped(kept_) == Verdict::linearizable) return "the dropped calls explain it";
    if (shrunk_.initial || any_state_ || on_cells_ || !shrunk_.minimal) return {};
    for (const Entry entry : kept_) {
      if (entry.call != failing_.call && can_go(entry)) {
        return model_.describe(entry.call, true) + " can go";
      }
    }
    return {};
  }

 private:
  /// The order may pass through the stated state several times, and the report does not say when.
  /// The last time before a kept call leaves the fewest calls to put back.
  void leave_out_the_prefix(const BoundModel& original, const Result& result) {
    Watch watch({});
    explaining::Trials trials({}, 0, watch);
    const explaining::Replay replay(original, prefix_of(original, result), result.order,
                                    failing_.call, trials);
    const Entries all = std::exchange(background_, {});
    std::optional<std::size_t> last;
    for (std::size_t p = 0; p <= replay.size(); ++p) {
      if (replay.machine().to_value(replay.state(p)) == shrunk_.initial) last = p;
      if (p < replay.size() && std::ranges::count(kept_, replay.order()[p], &Entry::call) > 0)
        break;
    }
    if (last) background_ = replay.restart_at(*last, all).rest;
  }

  [[nodiscard]] Verdict among_the_dropped(const Entries& kept) const {
    return judge(model_, with_rest_optional(model_.history(), kept, background_));
  }
  [[nodiscard]] bool answer_can_arise(Entries kept) const {
    for (Entry& entry : kept) {
      if (entry.role == Role::mandatory && entry.call != failing_.call) entry.role = Role::optional;
    }
    return judge(model_, kept) != Verdict::violation;
  }

  [[nodiscard]] bool can_go(Entry entry) const {
    Entries rest = kept_;
    std::erase(rest, entry);
    const bool keeps_what_was_seen =
        answer_can_arise(kept_) ? answer_can_arise(rest)
                                : !model_.produces(entry.call, failing_.call).value_or(true);
    return keeps_what_was_seen &&
           judge(model_, with_open(rest, failing_.call)) != Verdict::violation &&
           judge(model_, rest) == Verdict::violation &&
           among_the_dropped(rest) == Verdict::violation;
  }

  const Shrunk& shrunk_;
  const CitedCall& failing_;
  bool first_;
  bool on_cells_;  ///< its calls may be shrunk for a few of their cells, and still miss others
  std::unique_ptr<BoundModel> restarted_;
  const BoundModel& model_;
  std::shared_ptr<const BoundModel> any_state_;
  Entries kept_;  ///< as they stood when the failing call returned
  Entries background_;
};

}  // namespace

Result checked(const BoundModel& model, const Options& options) {
  Watch watch(options);
  return check(model, options, watch);
}

std::string broken_promise(const BoundModel& model, const Result& result) {
  if (!result.explanation || !result.explanation->shrunk) return "nothing was shrunk";
  std::string broken = broken_prefix_promise(model, result);
  if (broken.empty()) broken = ShrunkJudge(model, result).broken_promise();
  if (broken.empty()) broken = false_sentence(model, result);
  return broken.empty() ? "" : broken + "\n" + text_report(result, &model);
}

std::string shrunk_words(const Result& result) {
  std::string words;
  for (const CitedCall& call : result.explanation.value().shrunk.value().calls) {
    words += (words.empty() ? "" : "; ") + call.description + (call.role == Role::open ? "?" : "");
  }
  return words;
}

std::size_t Sizes::median() const {
  std::vector<std::size_t> sorted = sizes_;
  std::sort(sorted.begin(), sorted.end());
  return sorted.at(sorted.size() / 2);
}

std::size_t Sizes::largest() const { return sizes_.empty() ? 0 : std::ranges::max(sizes_); }

std::string Sizes::summary() const {
  if (sizes_.empty()) return "no violations";
  return fmt::format("{} violations shrank to a median of {} calls, and at most {}", count(),
                     median(), largest());
}

}  // namespace plumbline::testing
