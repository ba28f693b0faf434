// Turns a user's step function and facts into kinds, and merges the states that the loaded calls
// cannot tell apart.

#include "model/typed/typed_machine.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/refusal.hpp>

#include "model/typed/audit.hpp"

namespace plumbline::typed {
namespace {

/// With more observers, asking each about every new state costs more than merging saves.
constexpr std::size_t most_observers_asked = 4096;
/// Loading counts against no budget, so it asks no more than this about the states that calls
/// leave.
constexpr std::size_t most_questions_on_loading = std::size_t{1} << 25;

std::uint64_t pair_of(std::uint32_t high, std::uint32_t low) {
  return (std::uint64_t{high} << 32) | low;
}

class TypedMachine final : public Machine {
 public:
  TypedMachine(const Rules& rules, const History& numbered, const live::Starts* carried)
      : rules_(rules), numbered_(numbered), carried_(carried), space_(rules.states(meter())) {}

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    forget(entries.size());
    number_actions(entries, kinds);
    start_subject(*space_, carried_, entries, starts_);
    if (starts_.empty()) throw Refusal("model.initial", "the model's initial() gives no state");
    kinds_.reserve(actions_.size());
    for (KindId kind = 0; kind < actions_.size(); ++kind) learn(kind);
    if (fidelity == Fidelity::merged) {
      prepare_merging();
      join_equal_kinds(kinds);
    }
    // An input holds its key, so no kind would serve the next subject.
    return Numbering::renewed;
  }

  [[nodiscard]] std::span<const Kind> kinds() const override { return kinds_; }

  void start(Successors& out) override {
    const std::size_t first = out.size();
    out.insert(out.end(), starts_.begin(), starts_.end());
    merge_from(first, out);
  }

  void step(StateId state, KindId kind, Successors& out) override {
    const Kind& facts = kinds_[kind];
    if (facts.needs != no_state && facts.needs != state) return;
    if (state == hidden_ && facts.always_legal && !facts.overwrites) {
      out.push_back({hidden_});
      return;
    }
    const std::size_t first = out.size();
    space_->step(state, actions_[kind], out);
    verify(state, kind, std::span(out).subspan(first));
    merge_from(first, out);
  }

  bool may_explain(StateId state, KindId kind) override {
    return !kinds_[kind].selective || space_->may_explain(state, actions_[kind]);
  }

  std::string describe(StateId state) override { return space_->describe(state); }
  std::optional<Value> to_value(StateId state) override { return space_->to_value(state); }
  std::any save(StateId state) override { return space_->save(state); }
  std::string objection(StateId state, KindId kind) override {
    std::string reason = space_->objection(state, actions_[kind]);
    if (!reason.empty() || kinds_[kind].needs == no_state) return reason;
    return "needs the state " + describe(kinds_[kind].needs);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return space_->bytes() + kinds_.capacity() * sizeof(Kind) +
           actions_.capacity() * sizeof(Action) + merged_.capacity() * sizeof(StateId) +
           numbers_.bucket_count() * (sizeof(decltype(numbers_)::value_type) + 1);
  }

 private:
  enum class Merging : std::uint8_t { off, by_needs, by_lookahead };

  void forget(std::size_t next_size) {
    // Clearing takes as long as the table is large.
    if (numbers_.bucket_count() > 8 * next_size + 64) numbers_ = decltype(numbers_)();
    numbers_.clear();
    space_->clear();
    actions_.clear();
    kinds_.clear();
    starts_.clear();
    observers_.clear();
    merged_.clear();
    merging_ = Merging::off;
    hidden_ = last_left_ = no_state;
  }

  void number_actions(std::span<const Entry> entries, std::span<KindId> kinds) {
    for (std::size_t at = 0; at < entries.size(); ++at) {
      const Action action = action_of(numbered_, entries[at].call, entries[at].role != Role::open);
      const auto [place, fresh] = numbers_.try_emplace(pair_of(action.input, action.output),
                                                       static_cast<KindId>(actions_.size()));
      if (fresh) actions_.push_back(action);
      kinds[at] = place->second;
    }
  }

  /// Only the steps that are taken anyway are tested here; see audit.cpp for the others.
  void verify(StateId state, KindId kind, std::span<const Successor> next) {
    Kind facts = kinds_[kind];
    if (merging_ != Merging::off) facts.leaves = no_state;
    verify_step(rules_, *space_, state, actions_[kind], facts, next);
  }

  std::span<const Successor> try_step(StateId state, KindId kind) {
    tried_.clear();
    space_->step(state, actions_[kind], tried_);
    verify(state, kind, tried_);
    return tried_;
  }

  void learn(KindId kind) {
    const Claims claims = space_->claims(actions_[kind]);
    const bool total = claims.always_legal || claims.overwrites;
    Kind& facts = kinds_.emplace_back(Kind{.read_only = claims.read_only,
                                           .overwrites = claims.overwrites,
                                           .always_legal = total,
                                           .selective = claims.selective && !total});
    if (claims.overwrites) {
      facts.leaves = try_step(starts_.front().state, kind).front().state;
      for (const StateId other : {facts.leaves, last_left_}) {
        if (other != no_state) try_step(other, kind);
      }
    } else if (claims.needs != no_state && !idle(kind)) {
      learn_need(kind, claims.needs);
    }
    if (facts.leaves != no_state && !facts.read_only) last_left_ = facts.leaves;
  }

  /// An unanswered call may do nothing anyway, so it loses nothing by being illegal wherever it
  /// would have no effect.
  void learn_need(KindId kind, StateId needed) {
    Kind& facts = kinds_[kind];
    facts.needs = needed;
    for (const StateId other : {starts_.front().state, last_left_}) {
      if (other != needed && other != no_state) try_step(other, kind);
    }
    if (try_step(needed, kind).empty()) {
      facts.needs = no_state;
      return;
    }
    facts.always_legal = false;
    if (tried_.size() == 1) facts.leaves = tried_.front().state;
    facts.read_only = facts.read_only || facts.leaves == needed;
  }

  [[nodiscard]] bool answered(KindId kind) const { return actions_[kind].output != unknown_output; }
  /// It neither changes nor shows anything.
  [[nodiscard]] bool idle(KindId kind) const {
    return kinds_[kind].read_only && (kinds_[kind].always_legal || !answered(kind));
  }

  /// An observer is a call that can be illegal. A state is hidden if no observer can become legal
  /// from it before an overwrite. In hidden states every observer is illegal, an overwrite gives
  /// what it always gives, and any other call leads to a hidden state: they are all alike.
  ///
  /// If each observer needs one state, and only observers and overwrites change the state, then all
  /// states that none needs are hidden. Otherwise each observer's lookahead must rule the state
  /// out.
  void prepare_merging() {
    bool by_needs = true;
    bool by_lookahead = true;
    for (KindId kind = 0; kind < kinds_.size(); ++kind) {
      const Kind& facts = kinds_[kind];
      if (facts.overwrites || idle(kind)) continue;
      by_needs = by_needs && facts.needs != no_state;
      if (facts.always_legal) continue;
      by_lookahead = by_lookahead && facts.selective && observers_.size() < most_observers_asked;
      if (by_lookahead) observers_.push_back(actions_[kind]);
      if (facts.needs != no_state) merged_slot(facts.needs) = facts.needs;
    }
    const auto leaves_known = [](const Kind& facts) { return facts.leaves != no_state; };
    const std::size_t left = std::count_if(kinds_.begin(), kinds_.end(), leaves_known);
    by_lookahead = by_lookahead && left * observers_.size() <= most_questions_on_loading;
    if (!by_needs && !by_lookahead) return;
    merging_ = by_needs ? Merging::by_needs : Merging::by_lookahead;
    for (Kind& facts : kinds_) {
      if (facts.leaves != no_state) facts.leaves = merged(facts.leaves);
    }
  }

  StateId& merged_slot(StateId state) {
    if (state >= merged_.size()) merged_.resize(2 * std::size_t{state} + 1, no_state);
    return merged_[state];
  }

  /// The first hidden state stands for all of them.
  StateId merged(StateId state) {
    StateId& known = merged_slot(state);
    if (known != no_state) return known;
    const auto sees = [&](Action observer) { return space_->may_explain(state, observer); };
    if (merging_ == Merging::by_lookahead &&
        std::any_of(observers_.begin(), observers_.end(), sees)) {
      return known = state;
    }
    if (hidden_ == no_state) hidden_ = state;
    return known = hidden_;
  }

  /// Merges the successors from `first` on, and drops those that repeat.
  void merge_from(std::size_t first, Successors& out) {
    std::size_t kept = first;
    for (std::size_t at = first; at < out.size(); ++at) {
      const StateId state = merging_ == Merging::off ? out[at].state : merged(out[at].state);
      const auto repeats = [&](Successor earlier) { return earlier.state == state; };
      if (std::none_of(out.data() + first, out.data() + kept, repeats)) out[kept++] = {state};
    }
    out.resize(kept);
  }

  /// Calls whose facts describe them in full, and alike, become one kind, which lets the search
  /// treat them as symmetric.
  void join_equal_kinds(std::span<KindId> kinds) {
    numbers_.clear();
    std::vector<KindId> joined(kinds_.size());
    bool any = false;
    for (KindId kind = 0; kind < kinds_.size(); ++kind) {
      const Kind& facts = kinds_[kind];
      joined[kind] = kind;
      if (facts.leaves == no_state) continue;
      joined[kind] = numbers_.try_emplace(pair_of(facts.needs, facts.leaves), kind).first->second;
      any = any || joined[kind] != kind;
    }
    if (!any) return;
    for (KindId& kind : kinds) kind = joined[kind];
  }

  const Rules& rules_;
  const History& numbered_;
  const live::Starts* carried_;
  std::unique_ptr<StateSpace> space_;

  boost::unordered_flat_map<std::uint64_t, KindId> numbers_;
  std::vector<Action> actions_;
  std::vector<Kind> kinds_;
  Successors starts_;
  Successors tried_;
  /// What the latest update so far leaves. The search never steps a call that its facts describe
  /// in full, so they are tested here as well as at the start.
  StateId last_left_ = no_state;

  Merging merging_ = Merging::off;
  std::vector<Action> observers_;
  std::vector<StateId> merged_;  ///< by exact state; `no_state` until it is first met
  StateId hidden_ = no_state;
};

}  // namespace

std::unique_ptr<Machine> make_machine(const Rules& rules, const History& numbered,
                                      const live::Starts* carried) {
  return std::make_unique<TypedMachine>(rules, numbered, carried);
}

}  // namespace plumbline::typed
