// The concurrent explorer: it records a history for each seed and checks it.

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <plumbline/files.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/page.hpp>
#include <plumbline/report.hpp>

#include "clients.hpp"
#include "row_monitors.hpp"

namespace plumbline::exploring {
namespace {

constexpr unsigned most_clients = 64;
constexpr unsigned most_calls = 100'000;

void require_concurrent_run(const Plan& plan, const Concurrency& concurrency) {
  const auto require = [](bool holds, const std::string& detail) {
    if (!holds) throw Refusal("explore.options", detail);
  };
  require(plan.options.restart_every == 0,
          "a concurrent run makes no restarts; ask for them in a sequential one");
  require(concurrency.clients != 1 && concurrency.clients <= most_clients,
          "a concurrent run takes 2 to 64 clients");
  require(concurrency.calls > 0 && concurrency.calls <= most_calls,
          "a client makes 1 to 100,000 calls");
  require(!concurrency.inject || !concurrency.real_threads,
          "faults are injected only by the seeded schedule, not on real threads");
  require(plan.system.preconditions.empty(),
          "a specification with preconditions can only be explored sequentially");
  std::string reasons;
  for (const auto& [name, reason] : plan.excluded_commands) reasons += "; " + name + ": " + reason;
  require(!plan.included.empty(), "the specification has no command that can be sent" + reasons);
}

/// Checks a history that did not pass once more, now with shrinking, and leaves its files.
ConcurrentFailure explain_history(const Checker& checker, const History& history,
                                  const plumbline::Options& limits, const std::string& out) {
  Watch watch(limits);
  const Checked checked = checker.run(history, limits, watch);
  const Result& result = checked.result;
  ConcurrentFailure failure{history.ess->seed, result.verdict,
                            json_report(result, checked.model.get())};
  if (out.empty()) return failure;

  std::error_code error;
  std::filesystem::create_directories(out, error);
  if (error) {
    throw Refusal("file.unwritable",
                  fmt::format("seed {} gave {}, but the directory {} cannot be made: {}",
                              failure.seed, to_string(failure.verdict), out, error.message()));
  }
  const std::string name = fmt::format("history-{}", failure.seed);
  const std::string stem = std::filesystem::path(out) / name;
  save_history(failure.history = stem + ".json", history);
  if (result.explanation && result.explanation->shrunk) {
    const std::vector<Entry> calls = entries_of(*result.explanation->shrunk);
    save_history(failure.shrunk = stem + ".shrunk.json", history, calls);
  }
  write_file(failure.page = stem + ".html",
             lanes_page(*checked.model, result, {.title = name, .limits = limits}));
  return failure;
}

std::vector<std::string> concurrent_problems(const ConcurrentExploration& result,
                                             bool allow_excluded) {
  std::vector<std::string> problems;
  for (const Verdict verdict : {Verdict::violation, Verdict::unknown}) {
    const auto count = std::count(result.verdicts.begin(), result.verdicts.end(), verdict);
    if (count == 0) continue;
    problems.push_back(fmt::format("{} of {} histories had the verdict {}", count,
                                   result.verdicts.size(), to_string(verdict)));
  }
  if (!allow_excluded && !result.excluded.empty()) {
    problems.push_back(
        fmt::format("{} command(s) or view(s) were excluded", result.excluded.size()));
  }
  if (result.calls == result.indeterminate) problems.emplace_back("no call was answered");
  return problems;
}

}  // namespace

ConcurrentExploration explore_concurrently(const MakeTarget& make_target, const Options& options,
                                           const Concurrency& concurrency) {
  const Plan plan(options, Mode::concurrent);
  require_concurrent_run(plan, concurrency);
  const std::unique_ptr<Checker> checker = checker_of(plan);
  ConcurrentExploration result{.excluded = plan.excluded_commands, .unread = plan.excluded_views};
  std::set<std::string> exhausted;
  plumbline::Options limits{
      .threads = options.threads, .cancel = options.cancel, .witness = false, .shrink = false};
  std::optional<History> worst;
  Verdict worst_verdict = Verdict::linearizable;

  for (std::uint64_t done = 0; done < plan.seeds();) {
    History history =
        record_history(plan, concurrency, make_target, plan.seed(done), result, exhausted);
    const Verdict verdict = check(*checker, history, limits).verdict;
    require_not_cancelled(options.cancel);
    result.verdicts.push_back(verdict);
    result.calls += history.size();
    result.indeterminate += history.counts().unanswered;
    if (verdict != Verdict::linearizable && verdict != worst_verdict &&
        worst_verdict != Verdict::violation) {
      worst = std::move(history);
      worst_verdict = verdict;
    }
    ++done;
    if (options.progress) options.progress(done, plan.seeds());
  }

  limits.shrink = true;
  if (worst) result.failure = explain_history(*checker, *worst, limits, concurrency.out);
  result.exhausted.assign(exhausted.begin(), exhausted.end());
  result.problems = concurrent_problems(result, options.allow_excluded);
  return result;
}

}  // namespace plumbline::exploring
