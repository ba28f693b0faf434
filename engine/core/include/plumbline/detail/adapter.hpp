#pragma once

#include <any>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <plumbline/checker.hpp>
#include <plumbline/detail/as_value.hpp>
#include <plumbline/detail/facts.hpp>
#include <plumbline/detail/interned.hpp>
#include <plumbline/detail/rules.hpp>
#include <plumbline/detail/state_store.hpp>
#include <plumbline/detail/typed_history.hpp>

namespace plumbline::typed {

/// The states that have been handed out as values, so that a shrunk history can start from one.
template <class State>
class StateNames {
 public:
  /// Gives nothing if another state has the same value.
  std::optional<Value> name(const State& state) {
    Value value = as_value(state);
    const std::lock_guard lock(mutex_);
    std::optional<State>& named = slot(value);
    if (!named) named.emplace(state);
    if (!same(*named, state)) return std::nullopt;
    return value;
  }
  std::optional<State> find(const Value& value) {
    const std::lock_guard lock(mutex_);
    return slot(value);
  }

 private:
  std::optional<State>& slot(Value value) {
    const std::uint32_t number = values_.intern(std::move(value));
    states_.resize(values_.size());
    return states_[number];
  }

  std::mutex mutex_;
  Interned<Value> values_;
  std::vector<std::optional<State>> states_;
};

template <class M>
struct KeyTable {};

template <HasKey M>
struct KeyTable<M> {
  Interned<KeyOf<M>> distinct;
};

template <class M>
struct StateOf {
  using Type = typename M::State;
};

template <CellModel M>
struct StateOf<M> {
  using Type = std::monostate;
};

/// The model and the history must outlive it.
template <class M>
class Adapter final : public Rules {
  using State = typename StateOf<M>::Type;
  using Input = typename M::Input;
  using Output = typename M::Output;

  /// What adapters that differ only in their initial state have in common.
  struct Shared : KeyTable<M> {
    std::vector<std::uint32_t> key_of_input;
    StateNames<State> names;
    std::shared_ptr<const HistoryOf<M>> owned_history;
    bool may_start_late = true;
  };

 public:
  Adapter(const M& model, const HistoryOf<M>& history)
      : model_(model), history_(history), shared_(std::make_shared<Shared>()) {
    if constexpr (HasKey<M>) {
      for (std::uint32_t number = 0; number < history.inputs().size(); ++number) {
        KeyOf<M> key = model.key(history.inputs()[number]);
        shared_->key_of_input.push_back(shared_->distinct.intern(std::move(key)));
      }
    }
  }
  /// Keeps the history alive.
  Adapter(const M& model, std::shared_ptr<const HistoryOf<M>> history) : Adapter(model, *history) {
    shared_->owned_history = std::move(history);
  }
  Adapter(const Adapter& other, std::optional<State> initial)
      : model_(other.model_),
        history_(other.history_),
        shared_(other.shared_),
        initial_(std::move(initial)) {}

  /// Makes a shrunk history keep the real initial state, as it must if no file can give another.
  void keep_to_the_start() { shared_->may_start_late = false; }

  [[nodiscard]] std::string name() const override {
    if constexpr (HasName<M>) return std::string(model_.name);
    return "user-written";
  }
  [[nodiscard]] std::unique_ptr<StateSpace> states([[maybe_unused]] Meter& meter) const override {
    if constexpr (!CellModel<M>) return std::make_unique<States>(*this, meter);
    return nullptr;
  }
  [[nodiscard]] bool on_cells() const override { return CellModel<M>; }
  Legal step([[maybe_unused]] Cells& cells, [[maybe_unused]] Action action) const override {
    if constexpr (CellModel<M>) return model_.step(cells, input(action), output(action));
    return false;
  }
  [[nodiscard]] bool read_only([[maybe_unused]] Action action) const override {
    if constexpr (HasReadOnly<M>) return ask_read_only(model_, input(action), output(action));
    return false;
  }
  [[nodiscard]] std::unique_ptr<Rules> starting_from(const Value& state) const override {
    if (!shared_->may_start_late) return nullptr;
    std::optional<State> named = shared_->names.find(state);
    return named ? std::make_unique<Adapter>(*this, std::move(named)) : nullptr;
  }

  [[nodiscard]] std::span<const std::uint32_t> keys() const override {
    return shared_->key_of_input;
  }
  [[nodiscard]] Value key([[maybe_unused]] std::uint32_t number) const override {
    if constexpr (HasKey<M>) return as_value(shared_->distinct[number]);
    return {};
  }

  [[nodiscard]] std::string describe(Action action) const override {
    if constexpr (HasDescribeCall<M>) {
      return ask_describe_call(model_, input(action), output(action));
    } else if constexpr (HasSpell<M>) {
      return describe_spelled(spell({action.input, unknown_output}), spell(action));
    } else {
      return in_words(input(action)) + (output(action) ? " -> " + in_words(*output(action)) : "");
    }
  }
  [[nodiscard]] Spelling spell(Action action) const override {
    if constexpr (HasSpell<M>) {
      return ask_spell(model_, input(action), output(action));
    } else {
      return {"call", output(action) ? as_value(*output(action)) : as_value(input(action))};
    }
  }

 private:
  class States;

  [[nodiscard]] const Input& input(Action action) const { return history_.inputs()[action.input]; }
  [[nodiscard]] const Output* output(Action action) const {
    return action.output == unknown_output ? nullptr : &history_.outputs()[action.output];
  }

  const M& model_;
  const HistoryOf<M>& history_;
  std::shared_ptr<Shared> shared_;
  std::optional<State> initial_;
};

template <class M>
class Adapter<M>::States final : public StateSpace {
 public:
  States(const Adapter& rules, Meter& meter) : rules_(rules), model_(rules.model_), meter_(meter) {}

  void clear() override { states_ = {}; }
  void start(Successors& out) override {
    keep(rules_.initial_ ? Next<State>(*rules_.initial_) : Next<State>(model_.initial()), {}, out);
  }
  void step(StateId state, Action action, Successors& out) override {
    keep(next(at(state), action), {state, action}, out);
  }

  Claims claims(Action action) override {
    [[maybe_unused]] const Input& input = rules_.input(action);
    const Output* output = rules_.output(action);
    meter_.step();
    Claims claimed{.selective = HasLookahead<M> && output != nullptr};
    if constexpr (HasReadOnly<M>) claimed.read_only = ask_read_only(model_, input, output);
    if constexpr (HasOverwrites<M>) claimed.overwrites = ask_overwrites(model_, input, output);
    if constexpr (HasAlwaysLegal<M>) claimed.always_legal = ask_always_legal(model_, input, output);
    if constexpr (HasNeeds<M>) {
      std::optional<State> needed = ask_needs(model_, input, output);
      if (needed) claimed.needs = intern(std::move(*needed), {});
    }
    return claimed;
  }
  bool may_explain([[maybe_unused]] StateId state, [[maybe_unused]] Action action) override {
    if constexpr (HasLookahead<M>) {
      meter_.step();
      return model_.may_explain(at(state), rules_.input(action), *rules_.output(action));
    }
    return true;
  }

  std::string describe(StateId state) override {
    if constexpr (HasDescribeState<M>) {
      return model_.describe_state(at(state));
    } else {
      return in_words(at(state));
    }
  }
  std::string objection(StateId state, Action action) override {
    return next(at(state), action).reason();
  }
  std::optional<Value> to_value(StateId state) override {
    return rules_.shared_->names.name(at(state));
  }
  std::any save(StateId state) override { return std::make_any<State>(at(state)); }
  void resume(const std::any& saved, Successors& out) override {
    out.push_back({intern(State(std::any_cast<const State&>(saved)), {})});
  }
  [[nodiscard]] std::size_t bytes() const override { return states_.bytes(); }

 private:
  Next<State> next(const State& state, Action action) {
    meter_.foreign_step();
    return model_.step(state, rules_.input(action), rules_.output(action));
  }
  auto stepper() {
    return [this](const State& state, Action action) { return next(state, action); };
  }
  const State& at(StateId state) { return states_.get(state, stepper(), meter_.watch()); }
  StateId intern(State&& state, Origin origin) {
    return states_.intern(std::move(state), origin, stepper(), meter_.watch());
  }
  void keep(Next<State>&& found, Origin origin, Successors& out) {
    keep_successors(found, origin, out,
                    [this](State&& state, Origin from) { return intern(std::move(state), from); });
  }

  const Adapter& rules_;
  const M& model_;
  Meter& meter_;
  StateStore<State> states_;
};

/// As Checker::subject_names(), given how to find the input of a call. The model must outlive it.
template <class M, class InputOf>
SubjectNames subject_names([[maybe_unused]] const M& model,
                           [[maybe_unused]] const InputOf& input_of) {
  if constexpr (HasKey<M>) {
    return [&model, input_of, keys = Interned<KeyOf<M>>()](const History& history,
                                                           CallId call) mutable {
      return small_integers + keys.intern(KeyOf<M>(model.key(input_of(history, call))));
    };
  }
  return {};
}

/// Nothing is instantiated for a faulty model beyond the one message that says what is wrong.
template <class M, class Input, class Output>
std::unique_ptr<Rules> rules_of(const M& model, const TypedHistory<Input, Output>& history) {
  if constexpr (CellModel<M>) {
    require_signatures<M>();
  } else {
    require_model<M>();
  }
  if constexpr (CellModel<M> || Model<M>) {
    constexpr bool matching = std::same_as<HistoryOf<M>, TypedHistory<Input, Output>>;
    static_assert(matching, "plumbline: the history's Input and Output must be the model's");
    if constexpr (matching) return std::make_unique<Adapter<M>>(model, history);
  }
  return nullptr;
}

}  // namespace plumbline::typed
