// Steps a second of the sequential explorer, on ESS's desk specification if the published files are
// at hand and otherwise on the bundled library.

#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <plumbline/explore.hpp>

#include "support/model_target.hpp"
#include "support/paths.hpp"

namespace plumbline {
namespace {

ess::Specification explored_specification(benchmark::State& state, bool with_views) {
  const bool bundled = testing::no_published_files();
  state.SetLabel(bundled ? "library" : "desk");
  Value ir = ess::Specification::load(bundled ? testing::source_path("corpus/library")
                                              : testing::published_path("ess/explore/explore.yaml"))
                 .ir();
  if (!with_views) ir.put("views", Value::object());
  return ess::Specification::parse(to_json(ir));
}

/// All that a target said in one run.
struct Transcript {
  std::vector<exploring::Answer> answers;
  std::vector<std::vector<Value>> reads;
  std::size_t next_answer = 0;
  std::size_t next_read = 0;
};

class TranscribedTarget : public testing::ModelTarget {
 public:
  TranscribedTarget(const ess::Specification& specification, Transcript& transcript)
      : ModelTarget(specification), transcript_(transcript) {}

  exploring::Answer execute(const exploring::Request& request) override {
    return transcript_.answers.emplace_back(ModelTarget::execute(request));
  }
  std::vector<Value> query(const exploring::Query& query) override {
    return transcript_.reads.emplace_back(ModelTarget::query(query));
  }

 private:
  Transcript& transcript_;
};

/// Hands out answers that are already made, so that the time is the explorer's own.
class RecitingTarget : public exploring::Target {
 public:
  explicit RecitingTarget(Transcript& transcript) : transcript_(transcript) {}

  exploring::Answer execute(const exploring::Request& /*request*/) override {
    return std::move(transcript_.answers[transcript_.next_answer++]);
  }
  std::vector<Value> query(const exploring::Query& /*query*/) override {
    return std::move(transcript_.reads[transcript_.next_read++]);
  }

 private:
  Transcript& transcript_;
};

std::uint64_t explore_once(benchmark::State& state, const exploring::MakeTarget& targets,
                           const exploring::Options& options) {
  const exploring::Exploration result = explore(targets, options);
  if (!result) state.SkipWithError("the exploration did not pass");
  return result.executed;
}

void count_explored_steps(benchmark::State& state, std::uint64_t steps) {
  using benchmark::Counter;
  state.counters["steps"] = Counter(steps, Counter::kIsRate);
  state.counters["a_step"] = Counter(steps, Counter::kIsRate | Counter::kInvert);
}

void explore_own_cost(benchmark::State& state) {
  const ess::Specification specification = explored_specification(state, state.range(0) != 0);
  const exploring::Options options{.specification = specification};
  Transcript recorded;
  explore_once(
      state, [&] { return std::make_unique<TranscribedTarget>(specification, recorded); }, options);
  std::uint64_t steps = 0;
  Transcript transcript;
  while (state.KeepRunning()) {
    state.PauseTiming();
    transcript = recorded;
    state.ResumeTiming();
    steps +=
        explore_once(state, [&] { return std::make_unique<RecitingTarget>(transcript); }, options);
  }
  count_explored_steps(state, steps);
}
BENCHMARK(explore_own_cost)->ArgName("views")->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

void explore_in_memory(benchmark::State& state) {
  const ess::Specification specification = explored_specification(state, true);
  const exploring::Options options{.specification = specification,
                                   .independent_targets = true,
                                   .threads = static_cast<unsigned>(state.range(0))};
  std::uint64_t steps = 0;
  while (state.KeepRunning()) {
    steps += explore_once(state, testing::model_targets(specification), options);
  }
  count_explored_steps(state, steps);
}
BENCHMARK(explore_in_memory)
    ->ArgName("threads")
    ->Arg(1)
    ->Arg(2)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace plumbline
