// A counter: `add n` adds an integer, and `read` returns the total, which never wraps around. A
// counter that starts at 0 may read as nil until the first add, as one does whose key is missing.

#include "model/builtin/builtin_machine.hpp"

namespace plumbline::builtin {
namespace {

class CounterMachine final : public BuiltinMachine {
 public:
  explicit CounterMachine(const BuiltinModel& model) : BuiltinMachine(model), counter_(&model) {}

  void start(Successors& out) override {
    out.push_back({has_nil_ ? state_of(no_total) : state_of(first_)});
  }
  bool may_explain(StateId state, KindId kind) override {
    const StateId needs = kinds()[kind].needs;
    if (held_by(needs) == no_total) return state == needs;
    const Total missing = total_of(needs) - total_of(state);
    return missing == 0 || (missing > 0 ? rises_ : falls_);
  }
  std::string describe(StateId state) override {
    return to_value(state) ? BuiltinMachine::describe(state) : "a total beyond 64 bits";
  }
  std::optional<Value> to_value(StateId state) override {
    const auto total = static_cast<std::int64_t>(total_of(state));
    return total == total_of(state) ? std::optional<Value>(total) : std::nullopt;
  }
  std::any save(StateId state) override {
    return held_by(state) == no_total ? std::make_any<Value>() : BuiltinMachine::save(state);
  }
  std::string objection(StateId /*state*/, KindId kind) override {
    const Action does = action(kind);
    if (does.verb != Verb::cas) return {};
    return held_by(does.first) == no_total ? "needs a counter that nothing has added to"
                                           : "needs the total " + describe(does.first);
  }

 private:
  /// 96 bits of it are kept. The sum of all the calls of a history needs 94.
  __extension__ using Total = __int128;
  /// Stands for nil, the state before the first add.
  static constexpr Total no_total = Total{1} << 94;

  StateId state_of(Total total) {
    const auto word = [&](int shift) { return static_cast<std::uint32_t>(total >> shift); };
    return totals_.number({word(64), word(32), word(0)});
  }
  [[nodiscard]] Total total_of(StateId state) const {
    const Total held = held_by(state);
    return held == no_total ? 0 : held;
  }
  [[nodiscard]] Total held_by(StateId state) const {
    const Triple words = totals_[state];
    return Total{static_cast<std::int32_t>(words.first)} << 64 | Total{words.second} << 32 |
           words.third;
  }
  [[nodiscard]] std::int64_t integer(ValueId id) const { return counter_->pool().integer(id); }

  void prepare(const Load& load) override {
    totals_.clear();
    first_ = counter_->first_state(load.entries).integer();
    const bool carried = counter_->start_of(load.entries) != 0;
    const bool may_be_nil = carried ? counter_->first_state(load.entries).is_null() : first_ == 0;
    rises_ = falls_ = has_nil_ = false;
    for (const CallValues& request : load.requests) {
      rises_ |= integer(request.input) > 0;
      falls_ |= integer(request.input) < 0;
      has_nil_ |= request.output == null_id && may_be_nil;
    }
  }

  /// A call with an answer needs one state and leaves one, as a compare-and-set does.
  Action action_of(CallValues request) override {
    const Total added = integer(request.input);
    const bool adds = request.verb == Verb::add && (added != 0 || has_nil_);
    if (request.output == absent) return adds ? Action{Verb::add, request.input} : idle_action;
    const Total before =
        integer(request.output) - (counter_->answer(request.verb) == AnswerKind::total ? added : 0);
    const StateId needs = state_of(request.output == null_id ? no_total : before);
    return {Verb::cas, needs, adds ? state_of(before + added) : no_state};
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::add) return {.always_legal = true};
    const bool reads = action.second == no_state;
    // A total of 0 is also found before the first add, so no one state is needed.
    if (has_nil_ && held_by(action.first) == 0) return {.read_only = reads};
    Kind facts = Kind::changing(action.first, reads ? action.first : action.second);
    facts.selective = !rises_ || !falls_;
    return facts;
  }

  void apply(StateId state, Action action, Successors& out) override {
    if (action.verb == Verb::add) {
      out.push_back({state_of(total_of(state) + integer(action.first))});
    } else if (total_of(state) == 0) {
      out.push_back({action.second == no_state ? state : action.second});
    }
  }

  [[nodiscard]] std::size_t state_bytes() const override { return totals_.bytes(); }

  const BuiltinModel* counter_;
  Interner totals_;
  std::int64_t first_ = 0;
  bool rises_ = false;
  bool falls_ = false;
  bool has_nil_ =
      false;  ///< whether the counter starts as nil, which matters only if a call finds that
};

class CounterModel final : public BuiltinModel {
 public:
  using BuiltinModel::BuiltinModel;

  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<CounterMachine>(*this);
  }
  [[nodiscard]] std::optional<Value> state_seen_by(CallId call) const override {
    const ValueId total = request(call).output;
    if (total <= null_id || answer(request(call).verb) == AnswerKind::total) return std::nullopt;
    return value(total);
  }
};

constexpr Operation counter_operations[] = {
    {"add", Verb::add, ValueShape::integer, ValueShape::success, checks_previous | checks_total},
    {"read", Verb::read, ValueShape::ignored, ValueShape::integer_or_nil, sees_key_missing},
};

}  // namespace

constinit const Definition counter_definition{
    .name = "counter",
    .operations = counter_operations,
    .usual_initial = [] { return Value(0); },
    .is_state = [](const Value& state) { return state.is(Value::Type::integer); },
    .state_form = "a 64-bit integer",
    .bind = bind_as<CounterModel>,
};

}  // namespace plumbline::builtin
