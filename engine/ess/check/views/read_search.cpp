#include "check/views/read_search.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace plumbline::ess {
namespace {

/// What one search is asked.
struct ReadQuestion {
  const BoundModel& model;
  const ViewRules& rules;
  std::vector<Observation> observations;  ///< by read
  Freshness freshness = Freshness::any;

  [[nodiscard]] std::span<const Observation> seen_by(CallId call) const {
    return std::ranges::equal_range(observations, call, {}, &Observation::read);
  }
};

/// The commands' machine, with reads among its calls.
class ReadMachine : public Machine {
 public:
  explicit ReadMachine(const ReadQuestion& question)
      : question_(question), commands_(question.model.machine()) {}

  [[nodiscard]] std::span<const Kind> kinds() const override { return facts_; }
  [[nodiscard]] std::size_t bytes() const override {
    return commands_->bytes() + facts_.size() * sizeof(Kind);
  }
  std::string describe(StateId /*state*/) override { return {}; }

 protected:
  /// Writes the commands' own kinds, and leaves those of the reads as they are.
  void load_commands(std::span<const Entry> entries, Fidelity fidelity, std::span<KindId> kinds) {
    if (meter().watch() != nullptr) commands_->meter().attach(*meter().watch());
    const auto is_read = [&](Entry entry) { return !question_.seen_by(entry.call).empty(); };
    std::vector<Entry> commands(entries.begin(), entries.end());
    std::erase_if(commands, is_read);
    std::vector<KindId> own(commands.size());
    commands_->load(commands, fidelity, own);
    for (std::size_t i = 0, next = 0; i < entries.size(); ++i) {
      if (!is_read(entries[i])) kinds[i] = own[next++];
    }
  }

  const ReadQuestion& question_;
  std::unique_ptr<Machine> commands_;
  std::vector<Kind> facts_;
};

/// Each read is a kind of its own, which is legal where its observations are true.
class SnapshotMachine final : public ReadMachine {
 public:
  using ReadMachine::ReadMachine;

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    load_commands(entries, fidelity, kinds);
    facts_.assign(commands_->kinds().begin(), commands_->kinds().end());
    reads_.clear();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (question_.seen_by(entries[i].call).empty()) continue;
      kinds[i] = static_cast<KindId>(facts_.size());
      facts_.emplace_back();
      reads_.push_back(question_.seen_by(entries[i].call));
    }
    return Numbering::renewed;
  }

  void start(Successors& out) override { commands_->start(out); }

  void step(StateId state, KindId kind, Successors& out) override {
    const std::size_t first_read = facts_.size() - reads_.size();
    if (kind < first_read) return commands_->step(state, kind, out);
    question_.rules.observe(*commands_, state, reads_[kind - first_read], out);
  }

 private:
  std::vector<std::span<const Observation>> reads_;
};

/// Lets one read lag. A state also has the flag `agreed`: some state so far agreed with the read,
/// and no call that the read must reflect has come since. The read is legal where the flag is set.
///
/// That decides the rule exactly. The read takes effect within its interval, so the state that
/// agreed has only calls invoked before it returned. Every call that it must reflect precedes it,
/// and so has had its chance to clear the flag.
class LaggingMachine final : public ReadMachine {
 public:
  using ReadMachine::ReadMachine;

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    load_commands(entries, fidelity, kinds);
    facts_.clear();
    for (const Kind& kind : commands_->kinds()) {
      // By Bearing. A call that names the row may clear the flag, even if it changes nothing.
      facts_.insert(facts_.end(),
                    {{.read_only = kind.read_only}, {.read_only = kind.read_only}, {}});
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
      kinds[i] = entries[i].call == observation().read
                     ? static_cast<KindId>(facts_.size())
                     : bearings * kinds[i] + static_cast<KindId>(bearing_of(entries[i]));
    }
    facts_.push_back({.read_only = true});
    return Numbering::renewed;
  }

  void start(Successors& out) override {
    Successors starts;
    commands_->start(starts);
    const bool saw_past = question_.freshness != Freshness::converged &&
                          question_.rules.has_past(observation().query, observation().row);
    for (const Successor next : starts)
      enter(next, [&](Visibility) { return saw_past ? Agreement::yes : Agreement::no; }, out);
  }

  void step(StateId state, KindId kind, Successors& out) override {
    const bool agreed = state % 2 == 1;
    if (kind == facts_.size() - 1) {
      if (agreed) out.push_back({state});
      return;
    }
    const StateId from = state / 2 / visibilities;
    const auto before = static_cast<Visibility>(state / 2 % visibilities);
    const auto bearing = static_cast<Bearing>(kind % bearings);
    Successors nexts;
    commands_->step(from, kind / bearings, nexts);
    // Where one successor leaves the row as it was, a binding made the change in the others.
    const bool blameless =
        question_.rules.has_background_steps && std::ranges::any_of(nexts, [&](Successor next) {
          return !flips(before, visibility_in(next.state));
        });
    const auto stays_agreed = [&](Visibility after) {
      if (!agreed || bearing == Bearing::names) return Agreement::no;
      if (bearing == Bearing::unrelated) return Agreement::yes;
      if (before == Visibility::unsure || after == Visibility::unsure) return Agreement::perhaps;
      return blameless || !flips(before, after) ? Agreement::yes : Agreement::no;
    };
    for (const Successor next : nexts) {
      if (next.state == from && bearing != Bearing::names) {
        out.push_back({state, next.certain});
      } else {
        enter(next, stays_agreed, out);
      }
    }
  }

 private:
  enum class Agreement : std::uint8_t { no, perhaps, yes };

  static constexpr KindId bearings = 3;
  static constexpr StateId visibilities = 5;

  static bool flips(Visibility before, Visibility after) {
    return before != after && before <= Visibility::shown && after <= Visibility::shown;
  }

  [[nodiscard]] const Observation& observation() const { return question_.observations[0]; }

  /// A call that the read need not reflect has no bearing, and one that it must counts as naming.
  [[nodiscard]] Bearing bearing_of(Entry entry) const {
    const History& history = question_.model.history();
    const CallId read = observation().read;
    if (question_.freshness == Freshness::any || entry.role != Role::mandatory ||
        history.returned[entry.call] >= history.invoked[read]) {
      return Bearing::unrelated;
    }
    if (question_.freshness == Freshness::converged) return Bearing::names;
    if (history.client[entry.call] != history.client[read]) return Bearing::unrelated;
    return question_.rules.bearing(entry.call, observation().query, observation().row);
  }

  Visibility visibility_in(StateId state) {
    return question_.rules.visibility(*commands_, state, observation().query, observation().row);
  }

  /// Adds a state of the commands, split into cases if unrecorded values decide what it shows.
  template <class StaysAgreed>
  void enter(Successor next, const StaysAgreed& stays_agreed, Successors& out) {
    const auto add = [&](StateId state, Visibility visibility, bool certain) {
      const Agreement earlier = stays_agreed(visibility);
      const bool agreed =
          earlier == Agreement::yes || visibility == Visibility::either ||
          visibility == (observation().shown ? Visibility::shown : Visibility::hidden);
      const StateId id = 2 * (visibilities * state + static_cast<StateId>(visibility));
      out.push_back({id + (agreed ? 1 : 0), certain});
      if (!agreed && (earlier == Agreement::perhaps || visibility == Visibility::unsure)) {
        out.push_back({id + 1, false});
      }
    };
    const Visibility visibility = visibility_in(next.state);
    if (visibility != Visibility::depends) return add(next.state, visibility, next.certain);
    for (const bool shown : {observation().shown, !observation().shown}) {
      Observation supposed = observation();
      supposed.shown = shown;
      Successors cases;
      question_.rules.observe(*commands_, next.state, {&supposed, 1}, cases);
      for (const Successor one : cases) {
        add(one.state, shown ? Visibility::shown : Visibility::hidden, one.certain && next.certain);
      }
    }
  }
};

template <class Wrapper>
class ModelWithReads final : public BoundModel {
 public:
  explicit ModelWithReads(const ReadQuestion& question)
      : BoundModel(question.model.history()), question_(question) {}

  [[nodiscard]] std::string name() const override { return question_.model.name(); }
  [[nodiscard]] std::string initial() const override { return question_.model.initial(); }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<Wrapper>(question_);
  }

 private:
  const ReadQuestion& question_;
};

template <class Wrapper>
Decision search_with_reads(const ReadQuestion& question, std::span<const Entry> commands,
                           std::uint64_t budget, Watch& watch) {
  std::vector<Entry> entries(commands.begin(), commands.end());
  for (const Observation& one : question.observations) {
    if (entries.back().call != one.read) entries.push_back({one.read, Role::mandatory});
  }
  std::ranges::inplace_merge(entries, entries.begin() + std::ssize(commands), {}, &Entry::call);
  Decision decision = decide(ModelWithReads<Wrapper>(question), entries,
                             {.budget = budget, .witness = false}, watch);
  // Setting a search up costs about a step a call, however soon it ends.
  decision.steps = std::min(budget, std::max<std::uint64_t>(decision.steps, entries.size()));
  return decision;
}

}  // namespace

Decision search_for_read(const BoundModel& model, const ViewRules& rules,
                         std::span<const Entry> entries, const Observation& observation,
                         Freshness freshness, std::uint64_t budget, Watch& watch) {
  return search_with_reads<LaggingMachine>({model, rules, {observation}, freshness}, entries,
                                           budget, watch);
}

Decision search_for_snapshots(const BoundModel& model, const ViewRules& rules,
                              std::span<const Entry> entries, std::vector<Observation> observations,
                              std::uint64_t budget, Watch& watch) {
  std::ranges::sort(observations, [&](const Observation& a, const Observation& b) {
    return a.read != b.read ? a.read < b.read : key_before(model.history().values, a.row, b.row);
  });
  return search_with_reads<SnapshotMachine>({model, rules, std::move(observations)}, entries,
                                            budget, watch);
}

}  // namespace plumbline::ess
