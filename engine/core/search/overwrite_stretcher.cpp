// Stretches for a model with overwrites. A seam lies just before one, where the state does not
// matter. So a stretch is a subject like any other, and a Solver decides it with every monitor and
// strategy.

#include <algorithm>
#include <optional>

#include "model/executor.hpp"
#include "search/solver.hpp"
#include "search/stretches.hpp"
#include "search/tuning.hpp"

namespace plumbline {
namespace {

/// A machine that starts in one more state, `blank`, which no call can observe and which only an
/// overwrite leaves. The real states are numbered from 1.
class BlankStartMachine final : public Machine {
 public:
  explicit BlankStartMachine(std::unique_ptr<Machine> real) : real_(std::move(real)) {}

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    if (meter().watch() != nullptr) real_->meter().attach(*meter().watch());
    real_->load(entries, fidelity, kinds);
    starts_.clear();
    real_->start(starts_);
    facts_.assign(real_->kinds().begin(), real_->kinds().end());
    for (Kind& facts : facts_) {
      facts.needs += facts.needs != no_state ? 1 : 0;
      facts.leaves += facts.leaves != no_state ? 1 : 0;
    }
    return Numbering::renewed;
  }
  [[nodiscard]] std::span<const Kind> kinds() const override { return facts_; }
  void start(Successors& out) override { out.push_back({blank}); }

  void step(StateId state, KindId kind, Successors& out) override {
    if (state == blank && !facts_[kind].overwrites) {
      if (facts_[kind].always_legal) out.push_back({blank});
      return;
    }
    const std::size_t first = out.size();
    real_->step(state == blank ? starts_.at(0).state : state - 1, kind, out);
    for (Successor& next : std::span(out).subspan(first)) ++next.state;
    surcharge(real_->take_surcharge());
  }
  bool may_explain(StateId state, KindId kind) override {
    if (state != blank) return real_->may_explain(state - 1, kind);
    return facts_[kind].overwrites || facts_[kind].always_legal;
  }

  std::string describe(StateId state) override {
    return state == blank ? "unknown" : real_->describe(state - 1);
  }
  [[nodiscard]] std::size_t bytes() const override {
    return real_->bytes() + facts_.capacity() * sizeof(Kind);
  }

 private:
  static constexpr StateId blank = 0;

  std::unique_ptr<Machine> real_;
  Successors starts_;
  std::vector<Kind> facts_;
};

/// A model with only the general strategies, from its own start or from a blank one.
class StretchModel final : public BoundModel {
 public:
  StretchModel(const BoundModel& real, bool blank)
      : BoundModel(real.history()), real_(real), blank_(blank) {
    techniques = real.techniques;
  }

  [[nodiscard]] std::string name() const override { return real_.name(); }
  [[nodiscard]] std::string initial() const override { return real_.initial(); }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return blank_ ? std::make_unique<BlankStartMachine>(real_.machine()) : real_.machine();
  }
  /// It starts from the real state. That makes no odds from the first overwrite on, and the calls
  /// before that are replayed when the stretch is joined.
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override {
    return real_.monitor(entries, witness, watch);
  }

 private:
  const BoundModel& real_;
  bool blank_;
};

class OverwriteStretcher final : public Stretcher {
 public:
  OverwriteStretcher(const BoundModel& model, Watch& watch)
      : history_(model.history()),
        exact_(model.machine(), watch),
        plain_(model, false),
        blank_(model, true),
        from_start_(plain_, {}, watch),
        from_blank_(blank_, {}, watch) {}

  Attempt cut(const Excerpt& window, Instant boundary, std::uint64_t patience) override {
    const std::vector<Entry> entries = anchored(window);
    if (entries.empty()) return {};
    Attempt attempt = attempt_of(solve(from_start_, entries, patience));
    if (attempt.outcome != Attempt::Outcome::found) return attempt;
    const std::vector<CallId>& order = attempt.order;
    const auto is_later = [&](CallId call) { return history_.invoked[call] >= boundary; };
    const auto latest =
        static_cast<std::size_t>(std::ranges::find_if(order, is_later) - order.begin());
    for (attempt.cut = std::min(latest + 1, order.size()); attempt.cut-- > 0;) {
      if (overwrites(*std::ranges::lower_bound(entries, order[attempt.cut], {}, &Entry::call))) {
        return attempt;
      }
    }
    return {.steps = attempt.steps};
  }

  Attempt search(std::span<const Entry> entries, const Seam* from, const Seam* /*to*/,
                 std::uint64_t patience) override {
    Solver& solver = from == nullptr && tails_.empty() ? from_start_ : from_blank_;
    return attempt_of(solve(solver, entries, patience));
  }

  Decision refute(const Excerpt& window, const Attempt& /*failed*/,
                  std::uint64_t patience) override {
    const std::vector<Entry> entries = anchored(window);
    if (entries.empty()) return {};
    Decision decision = solve(from_start_, entries, patience);
    if (decision.suspects.empty() && decision.reach.deadline != no_call) {
      decision.suspects = {decision.reach.deadline};
    }
    return decision;
  }

  // The order is legal from its first overwrite on, whatever came before. The calls before that are
  // replayed on the exact machine, from the last overwrite that was joined.
  bool join(std::span<const Entry> order) override {
    const auto is_overwrite = [&](Entry entry) { return overwrites(entry); };
    const auto first = std::ranges::find_if(order, is_overwrite);
    std::vector<Entry> bridge = tails_.empty() ? std::vector<Entry>() : tails_.back();
    bridge.insert(bridge.end(), order.begin(), first);
    if (first != order.begin() && !is_legal(bridge)) return false;
    if (first != order.end()) {
      bridge.assign(std::find_if(order.rbegin(), order.rend(), is_overwrite).base() - 1,
                    order.end());
    }
    tails_.push_back(std::move(bridge));
    return true;
  }
  void take_back() override { tails_.pop_back(); }

 private:
  /// A merged machine may take a call for an overwrite because the loaded calls do not observe it.
  bool overwrites(Entry entry) {
    const KindId kind = exact_.load({&entry, 1}, Fidelity::exact)[0];
    return exact_.kinds()[kind].overwrites;
  }

  // The window from an early mandatory overwrite on, or nothing if it has none. Calls that may come
  // before that one become optional. In any linearization of the window from any start, what
  // follows the overwrite is then a linearization of these entries from the model's own start.
  std::vector<Entry> anchored(const Excerpt& window) {
    CallId anchor = no_call;
    Instant returned = never;
    for (const Entry entry : window.entries) {
      if (entry.role != Role::mandatory || history_.returned[entry.call] >= returned ||
          !overwrites(entry)) {
        continue;
      }
      anchor = entry.call;
      returned = history_.returned[anchor];
    }
    if (anchor == no_call) return {};
    std::vector<Entry> entries = window.entries;
    for (auto& [call, role] : entries) {
      if (role == Role::mandatory && call != anchor && history_.invoked[call] <= returned) {
        role = Role::optional;
      }
    }
    return entries;
  }

  static Decision solve(Solver& solver, std::span<const Entry> entries, std::uint64_t patience) {
    solver.begin(entries);
    for (std::uint64_t turn = 1; turn <= tuning::patiences_a_stretch; ++turn) {
      const std::size_t passed = solver.calls_passed();
      solver.advance(turn * patience);
      if (solver.finished() || solver.calls_passed() == passed) break;
    }
    Decision decision = solver.decision();
    if (solver.pressed()) throw Interrupted(Limit::memory);
    if (decision.limit && decision.limit != Limit::budget && decision.limit != Limit::model) {
      throw Interrupted(*decision.limit);
    }
    return decision;
  }

  static Attempt attempt_of(Decision decision) {
    return {.outcome = decision.verdict == Verdict::linearizable ? Attempt::Outcome::found
                       : decision.verdict == Verdict::violation  ? Attempt::Outcome::stuck
                                                                 : Attempt::Outcome::hard,
            .steps = decision.steps,
            .decided_by = decision.decided_by,
            .order = std::move(decision.order)};
  }

  /// Whether certain steps lead through the order from the model's start.
  bool is_legal(std::span<const Entry> order) {
    std::vector<Entry> entries(order.begin(), order.end());
    std::ranges::sort(entries, {}, &Entry::call);
    const std::span<const KindId> kinds = exact_.load(entries, Fidelity::exact);
    std::vector<StateId> states;
    const auto add = [&](std::span<const Successor> successors) {
      for (const Successor next : successors) {
        if (next.certain) states.push_back(next.state);
      }
    };
    Successors starts;
    exact_.machine().start(starts);
    add(starts);
    for (const Entry entry : order) {
      const auto at = std::ranges::lower_bound(entries, entry.call, {}, &Entry::call);
      std::ranges::sort(states);
      states.erase(std::unique(states.begin(), states.end()), states.end());
      for (const StateId state : std::exchange(states, {})) {
        add(exact_.step(state, kinds[at - entries.begin()]));
      }
    }
    return !states.empty();
  }

  const History& history_;
  Executor exact_;
  StretchModel plain_;
  StretchModel blank_;
  Solver from_start_;
  Solver from_blank_;
  /// After each join, the calls from the last overwrite on; or all, if there has been none.
  std::vector<std::vector<Entry>> tails_;
};

}  // namespace

void add_strategies_with_stretches(const BoundModel& model, Watch& watch, Strategies& schedule) {
  schedule.push_back(make_stretches(model, watch, tuning::margins_a_stretch, [&model, &watch] {
    return std::make_unique<OverwriteStretcher>(model, watch);
  }));
  add_general_strategies(model, watch, schedule);
}

}  // namespace plumbline
