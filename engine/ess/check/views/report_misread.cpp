#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "check/views/inquiry.hpp"
#include "explain/words.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {
namespace {

constexpr std::uint64_t misread_shrink_steps = 2'000'000;

/// By Anomaly.
constexpr std::array<std::string_view, 4> anomaly_names = {"duplicate-row", "future-read",
                                                           "stale-read", "not-converged"};

std::string misread_reason(const ReadViolation& read, Anomaly anomaly, bool has_calls) {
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
          "{}, but the view {} that row only before a call that the same client had already seen "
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
class MisreadShrinker {
 public:
  MisreadShrinker(const BoundModel& model, const ViewRules& rules, const Reads& reads, Case one,
                  const Misread& misread, Watch& watch)
      : model_(model),
        history_(model.history()),
        read_(reads.all[misread.read]),
        misread_(misread),
        watch_(watch),
        survey_(model, rules, reads, watch),
        inquiry_(survey_, misread_shrink_steps),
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
  [[nodiscard]] bool spent() const { return work_ + inquiry_.steps() >= misread_shrink_steps; }

  /// Whether some call names the subject, or else another one.
  [[nodiscard]] bool names(const Case& one, bool subject) const {
    return std::any_of(one.entries.begin(), one.entries.end(), [&](Entry entry) {
      const ValueId key = history_.key[entry.call];
      return !history_.values.text(key).empty() && (key == one.subject) == subject;
    });
  }

  [[nodiscard]] std::vector<CallId> idle_calls() const {
    Executor executor(model_.machine());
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
    const Instant returned = history_.returned[call];
    return returned < read_.invoked ||
           std::any_of(
               kept_.entries.rbegin(), kept_.entries.rend(),
               [&](Entry other) { return returned < history_.invoked[other.call]; });
  }

  template <class Test>
  bool drop(const Test& goes) {
    Case trial = kept_;
    work_ += trial.entries.size();
    if (std::erase_if(trial.entries, [&](Entry entry) { return goes(entry.call); }) == 0)
      return false;
    // A written excerpt keeps the rows of the subjects that its calls name.
    if (names(kept_, true) && !names(trial, true)) return false;
    if (!trial.entries.empty()) {
      const Options options{.budget = misread_shrink_steps, .witness = false};
      const Decision decision = decide(model_, trial.entries, options, watch_);
      work_ += decision.steps;
      if (decision.verdict != Verdict::linearizable) return false;
    }
    if (misread_.anomaly != Anomaly::duplicate_row &&
        inquiry_.decide(trial, misread_.read).misread != misread_) {
      return false;
    }
    kept_ = std::move(trial);
    return true;
  }

  const BoundModel& model_;
  const History& history_;
  const Read& read_;
  Misread misread_;
  Watch& watch_;
  Survey survey_;
  Inquiry inquiry_;
  Case kept_;
  std::uint64_t work_ = 0;
};

/// The read and, if it is settled, the reads of its client that let the view settle.
void add_reads(const ViewRules& rules, const Reads& reads, ReadId id, std::vector<Entry>& entries) {
  const Read& read = reads.all[id];
  entries.push_back({read.call, Role::mandatory});
  if (!read.settled) return;
  const std::vector<ReadId>& series = reads.views[read.view].by_client.reads;
  auto earlier = std::find(series.begin(), series.end(), id);
  for (std::uint64_t count = 0; count < rules.settle; ++count) {
    entries.push_back({reads.all[*--earlier].call, Role::mandatory});
  }
}

}  // namespace

void report_misread(const BoundModel& model, const ViewRules& rules, const Reads& reads,
                    const Case& one, const Misread& misread, const Options& options, Watch& watch,
                    Result& result) {
  const double started = watch.elapsed_seconds();
  const Read& read = reads.all[misread.read];
  const ReadableView& view = rules.views[read.view];
  result.verdict = Verdict::violation;
  result.decided_by = {"search"};
  result.subject = model.history().values.text(one.subject);
  result.read = {read.call,
                 view.name,
                 consistency_of(view),
                 *result.subject,
                 misread.shown,
                 std::string(anomaly_names[static_cast<std::size_t>(misread.anomaly)])};
  for (const Entry entry : one.entries) result.subject_calls.push_back(entry.call);
  result.order.clear();
  if (!one.entries.empty()) {
    Options with_order = options;
    with_order.witness = true;
    result.order = decide(model, one.entries, with_order, watch).order;
  }
  result.explanation = {
      .failing = explaining::cite(model, {read.call, Role::mandatory}),
      .reason = misread_reason(*result.read, misread.anomaly, !one.entries.empty())};
  if (options.shrink) {
    MisreadShrinker shrinker(model, rules, reads, one, misread, watch);
    Shrunk& shrunk = result.explanation->shrunk.emplace();
    shrunk.minimal = one.entries.empty() || shrinker.shrink();
    std::vector<Entry> entries = shrinker.entries();
    add_reads(rules, reads, misread.read, entries);
    std::sort(entries.begin(), entries.end(), [](Entry a, Entry b) { return a.call < b.call; });
    for (const Entry entry : entries) shrunk.calls.push_back(explaining::cite(model, entry));
  }
  result.shrink_seconds += watch.elapsed_seconds() - started;
}

}  // namespace plumbline::ess
