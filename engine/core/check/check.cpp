// A whole check: decide, test the facts that a violation rests on, and explain it.

#include <algorithm>
#include <vector>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <plumbline/checker.hpp>

#include "check/client_order.hpp"
#include "explain/explain.hpp"
#include "limits/system.hpp"
#include "search/decide.hpp"

namespace plumbline {
namespace {

void audit_throughout(const BoundModel& model, const Partitions& partitions,
                      std::span<const CallId> order, Watch& watch) {
  std::vector<std::uint32_t> partition_of(model.history().size());
  for (std::uint32_t p = 0; p < partitions.size(); ++p) {
    for (const CallId call : partitions[p]) partition_of[call] = p;
  }
  std::vector<std::vector<CallId>> orders(partitions.size());
  for (const CallId call : order) orders[partition_of[call]].push_back(call);
  for (std::uint32_t p = 0; p < partitions.size(); ++p) {
    model.audit_facts(entries_of(model.history(), partitions[p]), orders[p], {}, watch);
  }
}

void audit_violation(const BoundModel& model, const Result& result, Watch& watch) {
  std::vector<CallId> near = result.suspects;
  near.push_back(result.reach.deadline);
  model.audit_facts(entries_of(model.history(), result.subject_calls), result.order, near, watch);
}

/// A verdict whose audit is cut short by a limit is not given.
Result decide_and_audit(const BoundModel& model, const Options& options, Watch& watch) {
  MemoryCharge held(watch.memory());
  try {
    held.set(model.prepare(watch));
  } catch (const Interrupted& interrupted) {
    Result unknown = decide_all(model, {}, options, watch);
    unknown.verdict = Verdict::unknown;
    unknown.limit = interrupted.limit();
    return unknown;
  }
  const Partitions partitions = model.partitions();
  Options wanted = options;
  wanted.witness |= options.audit_facts;
  Result result = decide_all(model, partitions, wanted, watch);
  try {
    if (result.verdict == Verdict::violation) audit_violation(model, result, watch);
    if (options.audit_facts) audit_throughout(model, partitions, result.order, watch);
  } catch (const Interrupted& interrupted) {
    result.verdict = Verdict::unknown;
    result.limit = result.limit.value_or(interrupted.limit());
    result.decided_by.clear();
    result.notes.emplace_back("The limit was reached while the model's facts were being tested.");
  }
  if (result && !options.witness) result.order.clear();
  return result;
}

Result check_by_instants(const BoundModel& model, const Options& options, Watch& watch) {
  Result result;
  with_threads(options.threads, [&] {
    const double began = watch.elapsed_seconds();
    result = decide_and_audit(model, options, watch);
    const double decided = watch.elapsed_seconds();
    result.search_seconds = decided - began;
    if (result.verdict != Verdict::violation) return;
    explain(model, options, watch, result);
    result.shrink_seconds = watch.elapsed_seconds() - decided;
  });
  return result;
}

}  // namespace

Result check(const BoundModel& model, const Options& options, Watch& watch) {
  const std::optional<Clock>& clock = model.history().clock;
  if (!clock || !clock->client_order) return check_by_instants(model, options, watch);
  return check_in_client_order(model, options, watch, check_by_instants);
}

Result check(const Checker& checker, const History& history, const Options& options) {
  Watch watch(options);
  MemoryCharge held(watch.memory());
  held.set(history.bytes());
  Result result;
  with_threads(options.threads, [&] { result = checker.run(history, options, watch).result; });
  return result;
}

void with_threads(unsigned threads, const std::function<void()>& work) {
  // If the caller's own task group were cancelled, our parallel loops would skip their work
  // unnoticed.
  const auto uncancellable = [&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::task_group(context).run_and_wait(work);
  };
  const std::size_t present = tbb::this_task_arena::max_concurrency();
  const std::size_t most =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  std::size_t wanted = threads > 0 ? std::min<std::size_t>(threads, most) : present;
  if (wanted > 1) wanted = std::min<std::size_t>(wanted, usable_threads());
  if (wanted == present) return uncancellable();
  tbb::task_arena(static_cast<int>(wanted)).execute(uncancellable);
}

}  // namespace plumbline
