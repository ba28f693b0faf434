// A counter: `add n` adds an integer, and `read` returns the total, which never wraps around.

#include "model/builtin/builtin_machine.hpp"

namespace plumbline::builtin {
namespace {

class CounterMachine final : public BuiltinMachine {
 public:
  explicit CounterMachine(const BuiltinModel& model) : BuiltinMachine(model), counter_(&model) {}

  void start(Successors& out) override {
    out.push_back({state_of(counter_->initial_state().integer())});
  }
  bool may_explain(StateId state, KindId kind) override {
    const Total missing = total_of(kinds()[kind].needs) - total_of(state);
    return missing == 0 || (missing > 0 ? rises_ : falls_);
  }
  std::string describe(StateId state) override {
    return to_value(state) ? BuiltinMachine::describe(state) : "a total beyond 64 bits";
  }
  std::optional<Value> to_value(StateId state) override {
    const auto total = static_cast<std::int64_t>(total_of(state));
    return total == total_of(state) ? std::optional<Value>(total) : std::nullopt;
  }
  std::string objection(StateId /*state*/, KindId kind) override {
    const StateId needs = kinds()[kind].needs;
    if (needs == no_state) return {};
    return total_of(needs) == no_total ? "found nil, which no total is"
                                       : "needs the total " + describe(needs);
  }

 private:
  /// 96 bits of it are kept. The sum of all the calls of a history needs 94.
  __extension__ using Total = __int128;
  static constexpr Total no_total = Total{1} << 94;

  StateId state_of(Total total) {
    const auto word = [&](int shift) { return static_cast<std::uint32_t>(total >> shift); };
    return totals_.number({word(64), word(32), word(0)});
  }
  [[nodiscard]] Total total_of(StateId state) const {
    const Triple words = totals_[state];
    return Total{static_cast<std::int32_t>(words.first)} << 64 | Total{words.second} << 32 |
           words.third;
  }
  [[nodiscard]] std::int64_t integer(ValueId id) const { return counter_->pool().integer(id); }

  void prepare(const Load& load) override {
    totals_.clear();
    rises_ = falls_ = false;
    for (const Request& request : load.requests) {
      rises_ |= integer(request.input) > 0;
      falls_ |= integer(request.input) < 0;
    }
  }

  Action action_of(Request request) override {
    if (request.verb == Verb::add) {
      return integer(request.input) == 0 ? idle_action : Action{Verb::add, request.input};
    }
    if (request.output == absent) return idle_action;
    return {Verb::read, state_of(request.output == null_id ? no_total : integer(request.output))};
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::add) return {.always_legal = true};
    Kind facts = Kind::reading(action.first);
    facts.selective = !rises_ || !falls_;
    return facts;
  }

  void apply(StateId state, Action add, Successors& out) override {
    out.push_back({state_of(total_of(state) + integer(add.first))});
  }

  [[nodiscard]] std::size_t state_bytes() const override { return totals_.bytes(); }

  const BuiltinModel* counter_;
  Interner totals_;
  bool rises_ = false;
  bool falls_ = false;
};

class CounterModel final : public BuiltinModel {
 public:
  using BuiltinModel::BuiltinModel;

  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<CounterMachine>(*this);
  }
  [[nodiscard]] std::optional<Value> state_seen_by(CallId call) const override {
    const ValueId total = request(call).output;
    if (total == absent || total == null_id) return std::nullopt;
    return value(total);
  }
};

constexpr Operation counter_operations[] = {
    {"add", Verb::add, Shape::integer, Shape::ignored},
    {"read", Verb::read, Shape::ignored, Shape::integer_or_nil},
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
