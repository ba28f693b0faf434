// Words a wrong read for the report, and shrinks the calls that show it to be wrong.

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "check/views/row_judge.hpp"
#include "explain/words.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {
namespace {

constexpr std::uint64_t read_shrink_steps = 2'000'000;

/// By Anomaly.
constexpr std::array<std::string_view, 4> anomaly_names = {"duplicate-row", "future-read",
                                                           "stale-read", "not-converged"};

std::string reason_for(const ReadViolation& read, Anomaly anomaly, bool has_calls) {
  const std::string start = fmt::format("The read of {} {} `{}`", read.view,
                                        read.shown ? "lists" : "leaves out", read.subject);
  const std::string_view seen = read.shown ? "shows" : "hides";
  switch (anomaly) {
    case Anomaly::duplicate_row:
      return start + " twice.";
    case Anomaly::future_read:
      if (!has_calls) return start + ", which no call names or can have created.";
      return fmt::format("{}, but no order of the calls invoked before it returned {} that row.",
                         start, seen);
    case Anomaly::stale_read:
      return fmt::format(
          "{}, but the view {} that row only before calls that the same client had already seen "
          "answered.",
          start, seen);
    case Anomaly::not_converged:
      break;
  }
  return fmt::format(
      "{} after writes stopped and the view had time to settle, but no order ends "
      "in a state that {} that row.",
      start, seen);
}

/// Takes calls away while the rest still has an order and the read is wrong in the same way. As in
/// ESS, a call that precedes one that stays is not taken, unless it changes nothing or lies
/// in the middle of a long life.
class ReadShrinker {
 public:
  ReadShrinker(const BoundModel& model, const ViewRules& rules, const Reads& reads, RowCalls one,
               const WrongRead& wrong, Watch& watch)
      : model_(model),
        history_(model.history()),
        read_(reads.all[wrong.read]),
        wrong_(wrong),
        watch_(watch),
        meter_(watch),
        judge_(model, rules, reads, read_shrink_steps, watch),
        kept_(std::move(one)) {}

  /// Returns whether no limit stopped it.
  bool shrink() {
    try {
      drop([&](CallId call) { return history_.invoked[call] > read_.returned; });
      // The rows of other subjects stay in the read, and nothing here would test them.
      if (names(kept_, false)) return false;
      drop_middle();
      const std::vector<CallId> idle = idle_calls();
      const auto is_idle = [&](CallId call) {
        return std::binary_search(idle.begin(), idle.end(), call);
      };
      drop(is_idle);
      for (bool dropped = true; std::exchange(dropped, false);) {
        for (std::size_t i = kept_.entries.size(); i-- > 0 && !spent();) {
          const CallId call = kept_.entries[i].call;
          if (!is_idle(call) && precedes_another(call)) continue;
          dropped |= drop([&](CallId other) { return other == call; });
        }
      }
    } catch (const Interrupted&) {
      return false;
    }
    return !spent();
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return kept_.entries; }

 private:
  [[nodiscard]] bool spent() const { return meter_.steps() + judge_.steps() >= read_shrink_steps; }

  /// Whether some call names the subject, or else another one.
  [[nodiscard]] bool names(const RowCalls& one, bool subject) const {
    return std::any_of(one.entries.begin(), one.entries.end(), [&](Entry entry) {
      const ValueId key = history_.key[entry.call];
      return !history_.values.text(key).empty() && (key == one.row) == subject;
    });
  }

  [[nodiscard]] std::vector<CallId> idle_calls() const {
    Executor executor(model_.machine(), watch_);
    const std::span<const KindId> kinds = executor.load(kept_.entries, Fidelity::merged);
    std::vector<CallId> idle;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      if (executor.kinds()[kinds[i]].read_only) idle.push_back(kept_.entries[i].call);
    }
    return idle;
  }

  /// A long life mostly goes in circles, so its first few calls can often lead straight to its
  /// last. Those are kept as they were, since they are what the read is wrong about.
  void drop_middle() {
    constexpr std::size_t most_first = 3;
    for (std::size_t last = 8; 2 * last <= kept_.entries.size(); last += last / 4) {
      const CallId until = kept_.entries[kept_.entries.size() - last].call;
      for (std::size_t first = 1; first <= most_first && !spent(); ++first) {
        const CallId from = kept_.entries[first].call;
        if (drop([&](CallId call) { return call >= from && call < until; })) return;
      }
    }
  }

  bool precedes_another(CallId call) {
    if (history_.status[call] != Status::ok) return false;
    meter_.step();
    const Instant returned = history_.returned[call];
    return returned < read_.invoked ||
           std::any_of(
               kept_.entries.rbegin(), kept_.entries.rend(),
               [&](Entry other) { return returned < history_.invoked[other.call]; });
  }

  template <class Test>
  bool drop(const Test& goes) {
    RowCalls trial = kept_;
    meter_.step(trial.entries.size());
    if (std::erase_if(trial.entries, [&](Entry entry) { return goes(entry.call); }) == 0)
      return false;
    // A written excerpt keeps the rows of the subjects that its calls name.
    if (names(kept_, true) && !names(trial, true)) return false;
    if (!trial.entries.empty()) {
      const Options options{.budget = read_shrink_steps, .witness = false};
      const Decision decision = decide(model_, trial.entries, options, watch_);
      meter_.step(decision.steps);
      if (decision.verdict != Verdict::linearizable) return false;
    }
    if (wrong_.anomaly != Anomaly::duplicate_row &&
        judge_.judge(trial, wrong_.read).wrong != wrong_) {
      return false;
    }
    kept_ = std::move(trial);
    return true;
  }

  const BoundModel& model_;
  const History& history_;
  const Read& read_;
  WrongRead wrong_;
  Watch& watch_;
  Meter meter_;
  RowJudge judge_;
  RowCalls kept_;
};

/// For a stale read, which has one.
Entry last_own_write(const History& history, const ViewRules& rules, const Read& read,
                     const RowCalls& calls) {
  return std::ranges::max(calls.entries, {}, [&](Entry entry) {
    const bool own = entry.role == Role::mandatory && history.client[entry.call] == read.client &&
                     history.returned[entry.call] < read.invoked &&
                     rules.bearing(entry.call, read.query, calls.row) != Bearing::unrelated;
    return std::pair(own, history.returned[entry.call]);
  });
}

/// The read and, if it is settled, the reads of its client that let the view settle.
void add_reads(const Reads& reads, ReadId id, std::vector<Entry>& entries) {
  entries.push_back({reads.all[id].call, Role::mandatory});
  if (!reads.all[id].settled) return;
  for (const ReadId earlier : reads.settling(id))
    entries.push_back({reads.all[earlier].call, Role::mandatory});
}

}  // namespace

void report_wrong_read(const BoundModel& model, const ViewRules& rules, const Reads& reads,
                       const RowCalls& one, const WrongRead& wrong, const Options& options,
                       Watch& watch, Result& result) {
  const double started = watch.elapsed_seconds();
  const Read& read = reads.all[wrong.read];
  const Query& query = rules.queries[read.query];
  result.verdict = Verdict::violation;
  result.decided_by = {"search"};
  result.subject = model.history().values.text(one.row);
  result.read = {read.call,
                 query.view,
                 consistency_of(query),
                 *result.subject,
                 wrong.shown,
                 std::string(anomaly_names[static_cast<std::size_t>(wrong.anomaly)])};
  for (const Entry entry : one.entries) result.subject_calls.push_back(entry.call);
  result.order.clear();
  if (!one.entries.empty()) {
    Options with_order = options;
    with_order.witness = true;
    result.order = decide(model, one.entries, with_order, watch).order;
  }
  result.explanation = {.failing = explaining::cite(model, {read.call, Role::mandatory}),
                        .reason = reason_for(*result.read, wrong.anomaly, !one.entries.empty())};
  if (wrong.anomaly == Anomaly::stale_read) {
    const Entry own = last_own_write(model.history(), rules, read, one);
    result.explanation->reason +=
        " The last of them is " + explaining::mention(model, own.call) + ".";
    result.explanation->conflict = {explaining::cite(model, own)};
  }
  if (options.shrink) {
    ReadShrinker shrinker(model, rules, reads, one, wrong, watch);
    Shrunk& shrunk = result.explanation->shrunk.emplace();
    shrunk.minimal = one.entries.empty() || shrinker.shrink();
    std::vector<Entry> entries = shrinker.entries();
    add_reads(reads, wrong.read, entries);
    std::ranges::sort(entries, {}, [&](Entry entry) {
      return std::pair(model.history().invoked[entry.call], entry.call);
    });
    for (const Entry entry : entries) shrunk.calls.push_back(explaining::cite(model, entry));
  }
  result.shrink_seconds += watch.elapsed_seconds() - started;
}

}  // namespace plumbline::ess
