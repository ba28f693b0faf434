// Guesses the facts of a register, searches the guess, and replays its order.

#include "search/inference.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "search/decide.hpp"
#include "search/described_machine.hpp"

namespace plumbline {
namespace {

class GuessedModel final : public BoundModel {
 public:
  /// Each step of the real model is counted on `meter`.
  GuessedModel(const BoundModel& real, std::span<const Entry> entries, Watch& watch, Meter& meter)
      : BoundModel(real.history()),
        real_(real.machine(), watch),
        entries_(entries),
        meter_(&meter),
        real_kinds_(real_.load(entries, Fidelity::exact)),
        guesses_(real_.kinds().size()) {
    real_.machine().start(starts_);
  }

  [[nodiscard]] std::string name() const override { return {}; }
  [[nodiscard]] std::string initial() const override { return {}; }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<DescribedMachine>(guesses_, starts_, kinds_);
  }

  /// False if the model is not of the sort that can be guessed.
  bool guess() {
    if (starts_.size() != 1 || !guess_overwrites()) return false;
    for (std::size_t pass = 0; pass < tuning::probe_distances.size(); ++pass) guess_needs(pass);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (made_by(i) != no_state || guess_for(i).read_only) continue;
      if (entries_[i].role == Role::mandatory) {
        unexplained_ = entries_[i].call;
        return false;
      }
      guess_for(i).read_only = true;
    }
    merge_unneeded_states();
    return true;
  }

  /// After guess() has failed: a call that is legal in no state nearby, if that was why.
  [[nodiscard]] CallId unexplained() const { return unexplained_; }

  bool replays(std::span<const CallId> order) {
    StateId state = starts_.front().certain ? starts_.front().state : no_state;
    for (auto call = order.begin(); call != order.end() && state != no_state; ++call) {
      const auto entry = std::partition_point(entries_.begin(), entries_.end(),
                                              [&](const Entry& each) { return each.call < *call; });
      state = probe(state, static_cast<std::size_t>(entry - entries_.begin()));
    }
    return state != no_state;
  }

 private:
  Kind& guess_for(std::size_t i) { return guesses_[real_kinds_[i]]; }
  StateId made_by(std::size_t i) { return guess_for(i).read_only ? no_state : guess_for(i).leaves; }

  /// A certain successor on the real model, one that differs from `state` if there is any.
  StateId probe(StateId state, std::size_t i) {
    if (state == no_state) return no_state;
    meter_->step(1 + real_.machine().take_surcharge());
    StateId found = no_state;
    for (const Successor& next : real_.step(state, real_kinds_[i])) {
      if (next.certain && (found == no_state || found == state)) found = next.state;
    }
    return found;
  }

  bool guess_overwrites() {
    std::vector<StateId> samples = {starts_.front().state};
    bool any = false;
    for (std::size_t i = 0; i < entries_.size() && samples.size() < 3; ++i) {
      const StateId next = probe(samples.front(), i);
      if (next != no_state && std::count(samples.begin(), samples.end(), next) == 0)
        samples.push_back(next);
    }
    for (std::size_t i = 0; i < entries_.size() && samples.size() == 3; ++i) {
      const StateId next = probe(samples[0], i);
      if (next == no_state || probe(samples[1], i) != next || probe(samples[2], i) != next)
        continue;
      guess_for(i) = Kind::writing(next);
      any = true;
    }
    return any;
  }

  void guess_needs(std::size_t pass) {
    std::vector<StateId> lasting = {starts_.front().state};
    for (std::size_t i = 0; i < entries_.size() && pass >= tuning::first_pass_over_open_calls;
         ++i) {
      if (entries_[i].role == Role::open) lasting.push_back(made_by(i));
    }
    const std::uint64_t most_probes = 4 * tuning::inferred_steps_a_call * entries_.size();
    for (std::size_t i = 0; i < entries_.size() && meter_->steps() < most_probes; ++i) {
      const bool open = entries_[i].role == Role::open;
      if (guess_for(i).leaves != no_state) continue;
      if (open &&
          (pass > tuning::last_pass_for_open_calls || real_.kinds()[real_kinds_[i]].read_only))
        continue;
      const auto fits = [&](StateId state) {
        const StateId next = probe(state, i);
        if (next == no_state || (open && next == state)) return false;
        guess_for(i) = Kind::changing(state, next);
        return true;
      };
      bool found = false;
      for (std::size_t far = 1; far <= tuning::probe_distances.at(pass) && !found; ++far) {
        found = (far <= i && fits(made_by(i - far))) ||
                (i + far < entries_.size() && fits(made_by(i + far)));
      }
      for (std::size_t j = lasting.size(); j-- > 0 && !found;) found = fits(lasting[j]);
    }
  }

  /// Overwrites of states that no call needs become one kind, so that they are symmetric.
  void merge_unneeded_states() {
    std::vector<StateId> needed;
    needed.reserve(guesses_.size());
    for (const Kind& guess : guesses_) needed.push_back(guess.needs);
    std::sort(needed.begin(), needed.end());
    std::optional<KindId> unneeded;
    kinds_.assign(real_kinds_.begin(), real_kinds_.end());
    for (KindId& kind : kinds_) {
      const Kind& guess = guesses_[kind];
      if (!guess.overwrites || std::binary_search(needed.begin(), needed.end(), guess.leaves))
        continue;
      unneeded = kind = unneeded.value_or(kind);
    }
  }

  Executor real_;
  std::span<const Entry> entries_;
  Meter* meter_;
  std::span<const KindId> real_kinds_;
  std::vector<KindId> kinds_;
  std::vector<Kind> guesses_;
  Successors starts_;
  CallId unexplained_ = no_call;
};

}  // namespace

Finding FactInference::run(std::uint64_t step_limit) {
  Meter meter(problem_->watch(), step_limit);
  try {
    const Finding finding = infer(meter, step_limit);
    steps_ = meter.steps();
    return finding;
  } catch (const Interrupted& interrupted) {
    // It has a machine of its own, so the other strategies can go on without the memory for that.
    if (interrupted.limit() == Limit::memory) return Finding::given_up;
    if (interrupted.limit() != Limit::budget) throw;
    steps_ = step_limit;
    return Finding::nothing;
  }
}

Finding FactInference::infer(Meter& meter, std::uint64_t step_limit) {
  const std::span<const Entry> entries = subject_->entries;
  GuessedModel guessed(problem_->model(), entries, problem_->watch(), meter);
  if (!guessed.guess()) {
    subject_->suspect = guessed.unexplained();
    return Finding::given_up;
  }
  Techniques techniques = problem_->techniques();
  techniques.tabulation = false;
  use_techniques(guessed, techniques);
  const std::uint64_t wanted = tuning::inferred_steps_a_call * entries.size();
  const Options options{.budget = std::min(wanted, step_limit - meter.steps())};
  Decision decision = decide(guessed, entries, options, problem_->watch());
  if (decision.limit == Limit::budget && options.budget < wanted) throw Interrupted(Limit::budget);
  meter.step(decision.steps);
  if (decision.verdict == Verdict::violation) {
    subject_->suspect = decision.suspects.empty() ? decision.reach.deadline : decision.suspects[0];
  }
  order_ = std::move(decision.order);
  const bool found = decision.verdict == Verdict::linearizable && guessed.replays(order_);
  return found ? Finding::witness : Finding::given_up;
}

}  // namespace plumbline
