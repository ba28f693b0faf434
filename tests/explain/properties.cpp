#include "properties.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <plumbline/checker.hpp>
#include <plumbline/report.hpp>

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
  const Options options{.budget = 20'000'000, .witness = false};
  Watch watch(options);
  return decide(model, entries, options, watch).verdict;
}

std::string broken_prefix_promise(const BoundModel& model, const Result& result) {
  const CallId failing = result.explanation->failing.call;
  const Entries prefix = prefix_ending_in(model.history(), result.subject_calls, failing);
  if (judge(model, prefix) != Verdict::violation) return "the failing call's prefix does not fail";
  const std::string fault = fault_in_order(model, with_open(prefix, failing), result.order);
  return fault.empty() ? "" : "the order does not explain what came before: " + fault;
}

class ShrunkJudge {
 public:
  ShrunkJudge(const BoundModel& original, const Result& result)
      : shrunk_(*result.explanation->shrunk),
        failing_(result.explanation->failing.call),
        restarted_(shrunk_.initial ? original.starting_from(*shrunk_.initial) : nullptr),
        model_(restarted_ ? *restarted_ : original),
        kept_(entries_of(shrunk_)),
        fewest_dropped_(result.subject_calls),
        most_dropped_(result.subject_calls) {
    if (shrunk_.initial) leave_out_the_prefix(original, result);
  }

  std::string broken_promise() {
    if (fewest_dropped_.empty()) return "no prefix of the order ends in the initial state";
    if (std::count(kept_.begin(), kept_.end(), Entry{failing_, Role::mandatory}) != 1) {
      return "the failing call is not kept";
    }
    if (judge(model_, kept_) != Verdict::violation) return "a: it does not fail alone";
    if (!fails_among(kept_, fewest_dropped_)) return "b: the dropped calls explain it";
    if (!mended_by_silence(kept_)) return "c: it fails without the failing call's answer";
    if (!keeps_a_producer()) return "d: what the failing call saw is gone";
    if (!shrunk_.minimal) return "it is not minimal";
    for (const Entry entry : kept_) {
      if (entry.call != failing_ && can_go(entry)) {
        return "e: " + model_.describe(entry.call, true) + " can go";
      }
    }
    return {};
  }

 private:
  /// The order may pass through the initial state several times, and the report does not say when.
  void leave_out_the_prefix(const BoundModel& original, const Result& result) {
    Watch watch({});
    explaining::Trials trials({}, 0, watch);
    const explaining::Replay replay(original,
                                    prefix_ending_in(original.history(), most_dropped_, failing_),
                                    result.order, failing_, trials);
    const std::vector<CallId> kept = explaining::calls_of(kept_);
    std::set<CallId> rest(most_dropped_.begin(), most_dropped_.end());
    fewest_dropped_.clear();
    for (std::size_t p = 0; p <= replay.size(); ++p) {
      if (replay.machine().to_value(replay.state(p)) == shrunk_.initial) {
        if (fewest_dropped_.empty()) most_dropped_.assign(rest.begin(), rest.end());
        fewest_dropped_.assign(rest.begin(), rest.end());
      }
      if (p == replay.size() || std::count(kept.begin(), kept.end(), replay.order()[p]) > 0) break;
      rest.erase(replay.order()[p]);
    }
  }

  bool fails_among(const Entries& kept, const std::vector<CallId>& calls) const {
    return judge(model_, with_rest_optional(model_.history(), kept, calls)) == Verdict::violation;
  }
  bool mended_by_silence(const Entries& kept) const {
    return judge(model_, with_open(kept, failing_)) != Verdict::violation;
  }
  bool answer_can_arise(Entries kept) const {
    for (Entry& entry : kept) {
      if (entry.role == Role::mandatory && entry.call != failing_) entry.role = Role::optional;
    }
    return judge(model_, kept) != Verdict::violation;
  }

  bool keeps_a_producer() const {
    const auto produces = [&](CallId call) {
      return call != failing_ && model_.produces(call, failing_).value_or(false);
    };
    const std::vector<CallId> kept = explaining::calls_of(kept_);
    return answer_can_arise(kept_) || std::any_of(kept.begin(), kept.end(), produces) ||
           std::none_of(fewest_dropped_.begin(), fewest_dropped_.end(), produces);
  }

  bool can_go(Entry entry) const {
    Entries rest = kept_;
    std::erase(rest, entry);
    const bool keeps_what_was_seen = answer_can_arise(kept_)
                                         ? answer_can_arise(rest)
                                         : !model_.produces(entry.call, failing_).value_or(true);
    return keeps_what_was_seen && mended_by_silence(rest) &&
           judge(model_, rest) == Verdict::violation && fails_among(rest, most_dropped_);
  }

  const Shrunk& shrunk_;
  CallId failing_;
  std::unique_ptr<BoundModel> restarted_;
  const BoundModel& model_;
  Entries kept_;
  std::vector<CallId> fewest_dropped_;
  std::vector<CallId> most_dropped_;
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

std::string Sizes::summary() const {
  return fmt::format("{} violations shrank to a median of {} calls, and at most {}", count(),
                     median(), *std::max_element(sizes_.begin(), sizes_.end()));
}

}  // namespace plumbline::testing
