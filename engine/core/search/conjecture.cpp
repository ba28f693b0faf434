#include "search/conjecture.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "search/decide.hpp"
#include "search/described_machine.hpp"

namespace plumbline {
namespace {

constexpr std::uint64_t conjectured_steps_a_call = 256;
/// How far from a call, in calls, each pass looks for the one that made the state it needs.
constexpr std::array<std::size_t, 8> probe_distances = {16, 64, 64, 256, 256, 256, 4096, 4096};
constexpr std::size_t first_pass_over_open_calls = 3;
constexpr std::size_t last_pass_for_open_calls = 5;

class GuessedModel final : public BoundModel {
 public:
  GuessedModel(const BoundModel& real, std::span<const Entry> entries, Watch& watch)
      : BoundModel(real.history()),
        real_(real.machine()),
        entries_(entries),
        watch_(&watch),
        real_kinds_(entries.size()) {
    real_->load(entries, Fidelity::exact, real_kinds_);
    real_->start(starts_);
    guesses_.resize(real_->kinds().size());
  }

  [[nodiscard]] std::string name() const override { return {}; }
  [[nodiscard]] std::string initial() const override { return {}; }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<DescribedMachine>(guesses_, starts_, kinds_);
  }

  /// False if the model is not of the sort that can be guessed.
  bool guess() {
    if (starts_.size() != 1 || !guess_overwrites()) return false;
    for (std::size_t pass = 0; pass < probe_distances.size(); ++pass) guess_needs(pass);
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
    if (++probes_ % 512 == 0) watch_->require_time();
    if (state == no_state) return no_state;
    successors_.clear();
    real_->step(state, real_kinds_[i], successors_);
    StateId found = no_state;
    for (const Successor& next : successors_) {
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
    for (std::size_t i = 0; i < entries_.size() && pass >= first_pass_over_open_calls; ++i) {
      if (entries_[i].role == Role::open) lasting.push_back(made_by(i));
    }
    const std::uint64_t most_probes = 4 * conjectured_steps_a_call * entries_.size();
    for (std::size_t i = 0; i < entries_.size() && probes_ < most_probes; ++i) {
      const bool open = entries_[i].role == Role::open;
      if (guess_for(i).leaves != no_state) continue;
      if (open && (pass > last_pass_for_open_calls || real_->kinds()[real_kinds_[i]].read_only))
        continue;
      const auto fits = [&](StateId state) {
        const StateId next = probe(state, i);
        if (next == no_state || (open && next == state)) return false;
        guess_for(i) = Kind::changing(state, next);
        return true;
      };
      bool found = false;
      for (std::size_t far = 1; far <= probe_distances.at(pass) && !found; ++far) {
        found = (far <= i && fits(made_by(i - far))) ||
                (i + far < entries_.size() && fits(made_by(i + far)));
      }
      for (std::size_t j = lasting.size(); j-- > 0 && !found;) found = fits(lasting[j]);
    }
  }

  /// Overwrites of states that no call needs become twins.
  void merge_unneeded_states() {
    std::vector<StateId> needed;
    needed.reserve(guesses_.size());
    for (const Kind& guess : guesses_) needed.push_back(guess.needs);
    std::sort(needed.begin(), needed.end());
    std::optional<KindId> unneeded;
    kinds_ = real_kinds_;
    for (KindId& kind : kinds_) {
      const Kind& guess = guesses_[kind];
      if (!guess.overwrites || std::binary_search(needed.begin(), needed.end(), guess.leaves))
        continue;
      unneeded = kind = unneeded.value_or(kind);
    }
  }

  std::unique_ptr<Machine> real_;
  std::span<const Entry> entries_;
  Watch* watch_;
  std::vector<KindId> real_kinds_;
  std::vector<KindId> kinds_;
  std::vector<Kind> guesses_;
  Successors starts_;
  Successors successors_;
  std::uint64_t probes_ = 0;
  CallId unexplained_ = no_call;
};

}  // namespace

Conjecture conjecture(const BoundModel& model, std::span<const Entry> entries,
                      const Techniques& techniques, Watch& watch, std::uint64_t& steps) {
  GuessedModel guessed(model, entries, watch);
  if (!guessed.guess()) return {.suspect = guessed.unexplained()};
  Options options{.budget = conjectured_steps_a_call * entries.size()};
  Techniques untabulated = techniques;
  untabulated.tabulation = false;
  use_techniques(guessed, untabulated);
  Decision decision = decide(guessed, entries, options, watch);
  steps += decision.steps;
  if (decision.verdict == Verdict::violation) {
    return {.suspect = decision.suspects.empty() ? decision.reach.deadline : decision.suspects[0]};
  }
  if (decision.verdict != Verdict::linearizable || !guessed.replays(decision.order)) return {};
  return {.witness = std::move(decision.order)};
}

}  // namespace plumbline
