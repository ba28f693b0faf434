// A lock with no owner: `acquire` needs it free, and `release`, by any client, needs it held.

#include "model/builtin/builtin_machine.hpp"
#include "model/builtin/timeline_builder.hpp"

namespace plumbline::builtin {
namespace {

class MutexMachine final : public BuiltinMachine {
 public:
  explicit MutexMachine(const BuiltinModel& model) : BuiltinMachine(model), lock_(&model) {}

  void start(Successors& out) override { out.push_back({first_}); }
  std::string describe(StateId state) override { return state == held ? "held" : "free"; }
  std::optional<Value> to_value(StateId state) override { return state == held; }
  std::string objection(StateId /*state*/, KindId kind) override {
    return "needs the lock " + describe(kinds()[kind].needs);
  }

 private:
  static constexpr StateId free = 0;
  static constexpr StateId held = 1;

  void prepare(const Load& load) override {
    first_ = lock_->first_state(load.entries).boolean() ? held : free;
  }
  Action action_of(CallValues request) override { return {request.verb}; }
  Kind facts_of(Action action) override {
    return action.verb == Verb::acquire ? Kind::changing(free, held) : Kind::changing(held, free);
  }
  [[nodiscard]] std::size_t state_bytes() const override { return 0; }

  const BuiltinModel* lock_;
  StateId first_ = free;
};

class MutexModel final : public BuiltinModel {
 public:
  using BuiltinModel::BuiltinModel;

  [[nodiscard]] std::string initial() const override {
    return initial_state().boolean() ? "held" : "free";
  }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<MutexMachine>(*this);
  }
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override {
    TimelineBuilder timeline(history(), entries.size() + 1, watch);
    if (timeline.too_large()) return std::nullopt;
    if (first_state(entries).boolean()) timeline.begin_with();
    for (const Entry entry : entries) {
      timeline.add(entry, request(entry).verb == Verb::acquire ? Act::put : Act::take);
    }
    return timeline.decide(monitors::check_membership, witness);
  }
};

constexpr Operation mutex_operations[] = {
    {"acquire", Verb::acquire, ValueShape::ignored, ValueShape::success},
    {"release", Verb::release, ValueShape::ignored, ValueShape::success},
};

}  // namespace

constinit const Definition mutex_definition{
    .name = "mutex",
    .operations = mutex_operations,
    .usual_initial = [] { return Value(false); },
    .is_state = [](const Value& state) { return state.is(Value::Type::boolean); },
    .state_form = "true for held, or false for free",
    .bind = bind_as<MutexModel>,
};

}  // namespace plumbline::builtin
